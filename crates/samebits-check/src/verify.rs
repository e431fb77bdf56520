//! The checks behind the product's own claims.

use samebits_fpenv::DenormalMode;
use samebits_graph::{Attributes, Graph};

use samebits_target::Target;
use samebits_types::{F32, F64, ScalarFloatMode};

use crate::{Error, Function, Report, Sweep, machine_of};

/// How much a verification tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effort {
    /// Samples of f32 and f64, which take seconds.
    Quick,
    /// Every f32, and ten million samples of f64.
    Full,
}

/// The claim that one lowered function is under 1 ulp.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Accuracy {
    /// The function.
    pub function: Function,
    /// Its type.
    pub format: ScalarFloatMode,
    /// What it is lowered for.
    pub target: Target,
    /// The concrete denormal mode that it runs in.
    pub mode: DenormalMode,
}

impl Accuracy {
    /// The claims about every lowered function and type in a concrete `mode`, on `minimal` and on
    /// `host`.
    pub fn claims(mode: DenormalMode) -> Vec<Self> {
        let narrow = ScalarFloatMode::ALL.iter().copied().filter(|format| format.size() < 4);
        let mut claims = Vec::new();
        for format in [F32, F64].into_iter().chain(narrow) {
            for function in [
                Function::Exp2,
                Function::Log2,
                Function::Sin,
                Function::Exp,
                Function::Log,
                Function::Cos,
            ] {
                claims.extend([Target::minimal(), Target::host()].map(|target| Self {
                    function,
                    format,
                    target,
                    mode,
                }));
            }
        }
        claims
    }

    /// Measures the function. The claim holds if the report [is faithful](Report::is_faithful).
    pub fn measure(
        &self,
        effort: Effort,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Report, Error> {
        let graph = Graph::with_attributes(
            self.function.name(),
            Attributes::default().with_denormals(self.mode),
        );
        let result = graph.try_apply(self.function.op(), &[graph.param("x", self.format)])?;
        let kernel = self.target.lower(&graph.finish(&[result])?)?;
        let sweep = Sweep::new(self.function).mode(self.mode).progress(progress);
        let sweep = if effort == Effort::Quick { sweep.samples(200_000) } else { sweep };
        sweep.kernel(&kernel, &machine_of(&self.target))
    }
}
