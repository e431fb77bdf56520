//! What is claimed of each lowered function.

use std::fmt;

use samebits_emit::{Emitter, Language};
use samebits_fpenv::DenormalMode;
use samebits_graph::{Attributes, Graph, Kernel, MathFunction, Op, OpSet};
use samebits_target::{Accuracy, Lowering, MathOptions, Target};
use samebits_types::{F32, F64, I64, ScalarFloatMode, ScalarMode, U64};

use crate::effort::Effort;
use crate::native::{NativeFunction, Toolchain};
use crate::oracle::Function;
use crate::sweep::{Sweep, SweepReport};
use crate::{Error, machine_of};

/// The oracle's function for an op. This does not compile if the oracle lacks one.
fn true_function(function: MathFunction) -> Function {
    macro_rules! by_name {
        ($($(#[$doc:meta])* $op:ident $name:ident $single:ident $operands:tt;)*) => {
            match function { $(MathFunction::$op => Function::$op,)* }
        };
    }
    samebits_graph::for_each_math_function!(by_name)
}

/// The claim that one lowered function has an accuracy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Claim {
    /// The function.
    pub function: Function,
    /// Its type.
    pub format: ScalarFloatMode,
    /// What is claimed of it.
    pub accuracy: Accuracy,
    /// What it is lowered for.
    pub target: Target,
    /// The concrete denormal mode that it runs in.
    pub mode: DenormalMode,
}

impl Claim {
    /// The claims about every function, type and accuracy in a concrete `mode`, on `minimal` and on
    /// `host`.
    pub fn all(mode: DenormalMode) -> Vec<Self> {
        let narrow = ScalarFloatMode::ALL
            .iter()
            .copied()
            .filter(|it| it.size() < 4 && !it.is_microscaling());
        let mut claims = Vec::new();
        for format in [F32, F64].into_iter().chain(narrow) {
            let each =
                |accuracy| MathFunction::ALL.iter().map(move |&it| (true_function(it), accuracy));
            let root = [(Function::Sqrt, Accuracy::Correct)];
            for (function, accuracy) in
                each(Accuracy::Correct).chain(root).chain(each(Accuracy::Faithful))
            {
                let claim = |target| Self { function, format, accuracy, target, mode };
                claims.extend([Target::minimal(), Target::host()].map(claim));
            }
        }
        claims
    }

    /// The claims about correctly rounded f32 in each way of lowering it that `host` and `minimal` lack.
    pub(super) fn on_other_targets() -> Vec<Self> {
        let built_in = |name: &str| name.parse::<Target>().expect("it is built in");
        let wide = [F64.into(), I64.into(), U64.into()];
        let narrowed = |name: &str, of: Target| {
            let no_ops =
                |target: Target, element: ScalarMode| target.with_ops(element, OpSet::empty());
            wide.into_iter().fold(of.with_name(name), no_ops)
        };
        let unfused = [F32, F64].into_iter().fold(
            built_in("aarch64").with_name("no-fma"),
            |target, format| {
                let ops = target.ops(format) - Op::Fma.into();
                target.with_ops(format, ops)
            },
        );
        let mut targets = Vec::from(["x86-64-v4", "x86-64-v3", "aarch64"].map(built_in));
        targets.extend([
            narrowed("32-bit-fma", built_in("aarch64")),
            narrowed("32-bit", unfused.clone()),
            unfused,
        ]);
        targets.retain(|it| {
            it.math_hardware(DenormalMode::IEEE) != Target::host().math_hardware(DenormalMode::IEEE)
        });
        let each = |&function: &MathFunction| {
            let (function, mode) = (true_function(function), DenormalMode::IEEE);
            let claim = move |target| Self {
                function,
                format: F32,
                accuracy: Accuracy::Correct,
                target,
                mode,
            };
            targets.iter().cloned().map(claim)
        };
        MathFunction::ALL.iter().flat_map(each).collect()
    }

    /// The op that computes the function.
    pub fn op(&self) -> Op {
        Op::from_name(self.function.name()).expect("each function has an op of its name")
    }

    /// The function as it is written, and how it is lowered.
    pub fn source(&self) -> Result<(Kernel, Lowering), Error> {
        let attributes = Attributes::default().with_denormals(self.mode);
        let graph = Graph::with_attributes(self.function.name(), attributes);
        let names = &["x", "y"][..self.function.arity()];
        let params: Vec<_> = names.iter().map(|&name| graph.param(name, self.format)).collect();
        let kernel = graph.finish(&[graph.try_apply(self.op(), &params)?])?;
        Ok((
            kernel,
            Lowering::default().with_math(MathOptions::default().with_accuracy(self.accuracy)),
        ))
    }

    pub(super) fn lowered(&self) -> Result<Kernel, Error> {
        let (kernel, lowering) = self.source()?;
        Ok(lowering.run(&kernel, &self.target)?)
    }

    /// The sweep that measures it, which a caller may adjust.
    pub fn sweep<'a>(&self, effort: Effort) -> Sweep<'a> {
        let sweep = Sweep::new(self.function).with_denormal(self.mode);
        if effort == Effort::Quick { sweep.with_samples(200_000) } else { sweep }
    }

    /// Measures the lowered function on the bulk engine.
    pub fn interpreted(&self, sweep: Sweep<'_>) -> Result<SweepReport, Error> {
        sweep.kernel(&self.lowered()?, &machine_of(&self.target))
    }

    /// Measures the lowered function as C on this machine. That is several times as fast for long
    /// kernels and under flushing, which the CPU then does itself if it can.
    pub fn compiled(&self, sweep: Sweep<'_>) -> Result<SweepReport, Error> {
        let (emitter, toolchain) =
            (Emitter::new(Language::C, &Target::host()), Toolchain::default());
        let function = NativeFunction::build(&emitter, &self.lowered()?, &toolchain, self.mode)?;
        sweep.subject(&function, self.format, &vec![None; self.function.arity()], self.mode)
    }

    /// Whether `report` bears it out.
    pub fn holds(&self, report: &SweepReport) -> bool {
        bears_out(report, self.accuracy)
    }
}

pub(super) fn bears_out(report: &SweepReport, accuracy: Accuracy) -> bool {
    report.is_faithful() && (accuracy == Accuracy::Faithful || report.correct() == report.inputs())
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {} on {}", self.accuracy, self.function, self.format, self.target.name())?;
        if self.mode == DenormalMode::IEEE { Ok(()) } else { write!(f, " under {}", self.mode) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_claims_on_other_targets_hold_on_samples() {
        let claims = Claim::on_other_targets();
        let sines = Vec::from_iter(claims.iter().filter(|it| it.function == Function::Sin));
        assert!(sines.len() >= 5);
        for claim in sines {
            let report = claim.compiled(claim.sweep(Effort::Quick)).unwrap();
            assert!(claim.holds(&report), "{claim}: {report}");
        }
    }
}
