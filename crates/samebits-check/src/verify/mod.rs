//! Checking the product's own claims: the accuracy of lowered math, and the optimiser's rules.

mod claim;
mod report;
mod tables;

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use samebits_fpenv::DenormalMode;
use samebits_smt::Solver;
use samebits_target::Accuracy;
use samebits_types::F32;
use serde::{Deserialize, Serialize};

pub use crate::effort::Effort;
pub use claim::Claim;
pub use report::VerifyReport;

use crate::Error;
use crate::oracle::Function;
use crate::rules::check_rule;
use crate::shard::{Shard, digest};
use report::{CheckedRule, Measurement, Results, Setup};

/// How much a [`Verification`] tries. Formats of up to 16 bits always get every input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Depth {
    /// Samples of f32 and of the rules too, and one flushing mode.
    Quick,
    /// Every f32 for `exp2`, `log2` and `sin`, and samples of the rest. Only the commonest functions get
    /// flushing modes. It needs a C compiler.
    #[default]
    Standard,
    /// Every f32 of every function and accuracy, under `preserve-sign` too, and every pair of 16-bit
    /// floats for a function of two. It adds a target for each other way in which correctly rounded f32 is lowered.
    All,
    /// The same under each of the eight flushing modes.
    EveryMode,
}

/// Is told the step in hand, how much of it is done, and how much there is.
type Progress<'a> = &'a (dyn Fn(&str, u64, u64) + Sync);

/// How to check the product's claims.
///
/// ```
/// use samebits_check::verify::{Depth, Verification};
///
/// assert!(Verification::new(Depth::Quick).only("tanh f16").run()?.holds());
/// # Ok::<(), samebits_check::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Verification<'a> {
    depth: Depth,
    only: Option<&'a str>,
    solver: Option<&'a Solver>,
    shard: Shard,
    progress: Progress<'a>,
}

/// Whether it is swept on every f32 by default.
fn is_main(claim: &Claim) -> bool {
    (claim.format, claim.mode) == (F32, DenormalMode::IEEE)
        && matches!(claim.function, Function::Exp2 | Function::Log2 | Function::Sin)
        && (claim.accuracy == Accuracy::Faithful || claim.target.name() == "host")
}

fn is_common(function: Function) -> bool {
    use Function::*;
    matches!(function, Exp2 | Exp | Log2 | Log | Log10 | Sin | Cos | Tanh | Pow | Sqrt)
}

fn is_usual(mode: DenormalMode) -> bool {
    [DenormalMode::IEEE, DenormalMode::PRESERVE_SIGN].contains(&mode)
}

/// A digest of the lowered math, in which machines differ if `host` does.
fn lowerings() -> Result<String, Error> {
    let claims = Claim::all(DenormalMode::IEEE);
    let wide = claims.par_iter().filter(|claim| claim.format.size() >= 4);
    let printed = wide.map(|claim| Ok(samebits_text::print_kernel(&claim.lowered()?)));
    printed.collect::<Result<String, _>>().map(digest)
}

impl<'a> Verification<'a> {
    /// Checks every claim and every rule.
    pub fn new(depth: Depth) -> Self {
        Self { depth, only: None, solver: None, shard: Shard::WHOLE, progress: &|_, _, _| {} }
    }

    /// Checks only the claims whose name has `text` in it, such as `tanh f32`, and no rules.
    pub fn only(self, text: &'a str) -> Self {
        Self { only: Some(text), ..self }
    }

    /// Checks no claims, but has `solver` prove the rules. [`only`](Self::only) then picks rules by their names.
    pub fn proving(self, solver: &'a Solver) -> Self {
        Self { solver: Some(solver), ..self }
    }

    /// Does only this share. [`merge`](crate::campaign::merge) joins the shares.
    pub fn with_shard(self, shard: Shard) -> Self {
        Self { shard, ..self }
    }

    /// Tells `progress`, from any thread, the step in hand, how much of it is done and how much there
    /// is.
    pub fn with_progress(self, progress: Progress<'a>) -> Self {
        Self { progress, ..self }
    }

    /// Checks them, on all cores.
    pub fn run(self) -> Result<VerifyReport, Error> {
        let claims = if self.solver.is_some() { Vec::new() } else { self.claims() };
        let is_chosen =
            |name: &str| self.only.is_none_or(|text| self.solver.is_some() && name.contains(text));
        let rules = Vec::from_iter(
            samebits_opt::rules().rules().iter().filter(|rule| is_chosen(rule.name())),
        );
        if claims.is_empty() && rules.is_empty() {
            let kind = if self.solver.is_some() { "rule" } else { "claim" };
            return Err(Error::Input(format!("no {kind} has that text in its name")));
        }
        let job = Setup {
            depth: self.depth,
            only: self.only.map(String::from),
            lowerings: lowerings()?,
            total_claims: claims.len(),
            total_rules: rules.len(),
            solver: self.solver.map(Solver::to_string),
        };
        let mut results = Results { claims: self.measure_all(&claims)?, ..Results::default() };
        let effort = if self.depth == Depth::Quick { Effort::Quick } else { Effort::Full };
        for number in self.shard.tasks(rules.len() as u64) {
            (self.progress)("rules", number, rules.len() as u64);
            let (rule, how) = (
                rules[number as usize],
                self.solver.map_or(effort.into(), |it| Effort::Quick.with_proof(it)),
            );
            results.rules.push(CheckedRule::new(number as usize, rule, check_rule(rule, how)?));
        }
        Ok(VerifyReport { job, results })
    }

    fn claims(self) -> Vec<Claim> {
        let is_flushing = |&mode: &DenormalMode| {
            mode != DenormalMode::IEEE && (self.depth != Depth::Quick || is_usual(mode))
        };
        let flushing = DenormalMode::DYNAMIC.concrete().filter(is_flushing);
        let is_thorough = matches!(self.depth, Depth::All | Depth::EveryMode);
        let others = if is_thorough { Claim::on_other_targets() } else { Vec::new() };
        let claims = Claim::all(DenormalMode::IEEE)
            .into_iter()
            .chain(others)
            .chain(flushing.flat_map(Claim::all));
        // Flushing is done by code that all functions share, and so by default has only the commonest.
        let is_tried = |claim: &Claim| {
            is_thorough || claim.mode == DenormalMode::IEEE || is_common(claim.function)
        };
        claims
            .filter(|it| is_tried(it) && it.to_string().contains(self.only.unwrap_or("")))
            .collect()
    }

    fn effort(self, claim: &Claim) -> Effort {
        let is_full = match self.depth {
            Depth::Quick => false,
            Depth::Standard => is_main(claim),
            Depth::All => is_usual(claim.mode),
            Depth::EveryMode => true,
        };
        if is_full { Effort::Full } else { Effort::Quick }
    }

    /// A quick sweep cannot keep every core busy, so those run side by side.
    fn measure_all(self, claims: &[Claim]) -> Result<Vec<Measurement>, Error> {
        let (quick, full): (Vec<_>, Vec<_>) =
            claims.iter().enumerate().partition(|(_, claim)| self.effort(claim) == Effort::Quick);
        let (done, silent) = (AtomicU64::new(0), self.with_progress(&|_, _, _| {}));
        let measure = |&(number, claim): &(usize, &Claim)| {
            (self.progress)("samples", done.fetch_add(1, Ordering::Relaxed), quick.len() as u64);
            silent.measure(number, claim).transpose()
        };
        let mut found: Vec<_> = quick.par_iter().filter_map(measure).collect::<Result<_, _>>()?;
        for (number, claim) in full {
            found.extend(self.measure(number, claim)?);
        }
        found.sort_by_key(|measurement| measurement.number);
        Ok(found)
    }

    /// Every shard takes some inputs of a long sweep, and a short one goes whole to one shard.
    fn measure(self, number: usize, claim: &Claim) -> Result<Option<Measurement>, Error> {
        let (name, effort) = (claim.to_string(), self.effort(claim));
        let input_bits = claim.format.bit_size() as usize * claim.function.arity();
        let shard = match effort == Effort::Full && input_bits >= 32 {
            true => self.shard,
            false if self.shard.owns(number as u64) => Shard::WHOLE,
            false => return Ok(None),
        };
        let progress = |done, total| (self.progress)(&name, done, total);
        progress(0, 1);
        let sweep =
            claim.sweep(effort).with_label(&name).with_shard(shard).with_progress(&progress);
        let report = if effort == Effort::Full && input_bits == 32 {
            claim.compiled(sweep)?
        } else {
            claim.interpreted(sweep)?
        };
        Ok(Some(Measurement::new(number, claim, report)))
    }
}
