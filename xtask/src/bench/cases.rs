//! What is timed, and on which inputs.

use std::fmt;

use anyhow::{Context, Result};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use samebits::check::native::{NativeFunction, Toolchain};
use samebits::check::oracle::Function;
use samebits::check::verify::Claim;
use samebits::emit::{Emitter, Language};
use samebits::fpenv::{DenormalMode, Float};
use samebits::graph::{Graph, Op};
use samebits::math::stages;
use samebits::target::{Accuracy, Target};
use samebits::types::{F32, F64};

use super::arrays::Arrays;

/// The line of the summary that a case counts towards.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    /// The default, on everyday arguments, for one of the [`COMMONEST`] functions.
    Usual,
    /// The same, for any other.
    Other,
    AllMagnitudes,
    /// On the same unit, less its fused multiply-add.
    NoFma,
    /// On arguments that all take the slow path.
    Slow,
    Faithful,
    FaithfulAllMagnitudes,
}

pub struct Case {
    pub claim: Claim,
    pub group: Group,
}

/// The functions that the headline figures are for.
const COMMONEST: [Function; 8] = {
    use Function::*;
    [Exp2, Exp, Log2, Log, Sin, Cos, Tanh, Pow]
};

/// So many hard arguments are found, and then repeated. The slow path takes the same steps for each.
const HARD_CALLS: usize = 8;

impl Case {
    pub fn all(target: &Target) -> Vec<Self> {
        use Group::*;
        let mut cases = Vec::new();
        for claim in Claim::all(DenormalMode::IEEE) {
            let is_timed = [F32, F64].contains(&claim.format) && claim.function != Function::Sqrt;
            if !is_timed || claim.target.name() != "host" {
                continue;
            }
            let groups: &[Group] = match (claim.accuracy, claim.function) {
                (Accuracy::Correct, function) if !COMMONEST.contains(&function) => &[Other],
                (_, function) if !COMMONEST.contains(&function) => &[],
                (Accuracy::Faithful, Function::Sin) => &[Faithful, FaithfulAllMagnitudes],
                (Accuracy::Faithful, _) => &[Faithful],
                (_, Function::Sin) => &[Usual, AllMagnitudes, NoFma, Slow],
                _ => &[Usual, NoFma, Slow],
            };
            for &group in groups {
                let less_fma = |target: Target, format| {
                    let ops = target.ops(format) - Op::Fma.into();
                    if group == NoFma { target.with_ops(format, ops) } else { target }
                };
                let mut claim = claim.clone();
                claim.target = [F32, F64].into_iter().fold(target.clone(), less_fma);
                cases.push(Self { claim, group });
            }
        }
        cases.sort_by_key(|case| case.group as u8);
        cases
    }

    /// The first `count` of its seeded calls. A function of one argument ignores the second.
    pub fn calls(&self, count: usize) -> Result<Vec<[Float; 2]>> {
        let (format, mut rng) = (self.claim.format, Xoshiro256PlusPlus::seed_from_u64(0));
        let call = || {
            let [u, v]: [f64; 2] = [(); 2].map(|()| rng.random_range(-1.0..1.0));
            let arguments = match self.group {
                Group::AllMagnitudes | Group::FaithfulAllMagnitudes => {
                    [(u * f64::from(format.max_exponent() - 1)).exp2().copysign(v); 2]
                }
                _ => self.claim.function.everyday([u, v]),
            };
            arguments.map(|value| Float::from_f64(format, value))
        };
        let mut calls = std::iter::repeat_with(call);
        if self.group != Group::Slow {
            return Ok(calls.take(count).collect());
        }
        let (mut is_slow, mut hard) = (self.slow_path_filter()?, Vec::new());
        while hard.len() < HARD_CALLS {
            hard.extend(self.slow_among(&mut is_slow, calls.by_ref().take(1 << 16).collect())?);
        }
        Ok(hard.into_iter().cycle().take(count).collect())
    }

    /// How many of its first million calls take the slow path.
    pub fn slow_in_a_million(&self) -> Result<usize> {
        Ok(self.slow_among(&mut self.slow_path_filter()?, self.calls(1_000_000)?)?.len())
    }

    fn slow_among(
        &self,
        is_slow: &mut NativeFunction,
        calls: Vec<[Float; 2]>,
    ) -> Result<Vec<[Float; 2]>> {
        let mut arrays = Arrays::new(&calls);
        let [x, y, out] = arrays.parts();
        is_slow.run_bytes(&[&*x, y][..self.claim.function.arity()], out)?;
        let flags = out.chunks(self.claim.format.size() as usize);
        Ok(calls.into_iter().zip(flags).filter(|(_, flag)| flag[0] != 0).map(|it| it.0).collect())
    }

    /// A loop that gives the least subnormal where the slow path is taken, and else zero.
    fn slow_path_filter(&self) -> Result<NativeFunction> {
        let Claim { format, target, .. } = &self.claim;
        let function = self.claim.op().math_function().context("only math has a slow path")?;
        let (test, graph) = (
            stages::is_slow(function, *format, target.math_hardware(DenormalMode::IEEE)),
            Graph::new("filter"),
        );
        let params = Vec::from_iter(test.params().iter().map(|it| graph.add_param(it.clone())));
        let flag = graph.inline(&test, &params)?[0].cast(format.bits_type()).bitcast(*format);
        let emitter = Emitter::new(Language::C, target);
        Ok(NativeFunction::build(
            &emitter,
            &graph.finish(&[flag])?,
            &Toolchain::default(),
            DenormalMode::IEEE,
        )?)
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let note = match self.group {
            Group::Usual => "",
            Group::Other => ", other",
            Group::AllMagnitudes => ", any size",
            Group::NoFma => ", no fma",
            Group::Slow => ", slow path",
            Group::Faithful => ", faithful",
            Group::FaithfulAllMagnitudes => ", faithful, any size",
        };
        f.pad(&format!("{} {}{note}", self.claim.function, self.claim.format))
    }
}
