//! Checking a rewrite rule by machine.

mod cases;
mod instance;
#[cfg(feature = "prove")]
mod proof;
#[cfg(feature = "core-math")]
mod remembered;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::fmt;

#[cfg(feature = "threads")]
use rayon::prelude::*;
use samebits_fpenv::{Denormal, DenormalMode, FloatClass, FloatRules};
use samebits_graph::{Attributes, Graph, Kernel, Needs, Node, Rule};
use samebits_interp::{Argument, Bulk, Column, Machine, Outcome, Reference, Value};
use samebits_types::ScalarMode;

use crate::Error;
use crate::effort::Effort;
use cases::{Batch, Cases};
use instance::Instance;

/// What checking a rule found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RuleReport {
    /// The ways in which it was given types.
    pub instances: usize,
    /// The calls that were compared.
    pub cases: u64,
    /// A call that shows it to be unsound.
    pub counterexample: Option<Counterexample>,
    /// What a solver made of it, if one was asked.
    pub proof: Option<Proof>,
}

/// Whether a solver proved a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Proof {
    /// It gives the same bits for all values of f32, f64, the integers and `bool`, in all 16 modes.
    Proved,
    /// It was only sampled, for this reason.
    Sampled(String),
}

/// How to check a rule. An [`Effort`] is one.
#[derive(Clone, Copy, Debug)]
pub struct RuleCheck<'a> {
    effort: Effort,
    #[cfg(feature = "prove")]
    solver: Option<&'a samebits_smt::Solver>,
    #[cfg(not(feature = "prove"))]
    solver: Option<&'a std::convert::Infallible>,
}

impl From<Effort> for RuleCheck<'_> {
    fn from(effort: Effort) -> Self {
        Self { effort, solver: None }
    }
}

#[cfg(feature = "prove")]
impl Effort {
    /// Has [`check_rule`] also ask `solver` for a [`Proof`].
    pub fn with_proof(self, solver: &samebits_smt::Solver) -> RuleCheck<'_> {
        RuleCheck { effort: self, solver: Some(solver) }
    }
}

/// A call on which the two sides of a rule differ. It prints as a few lines.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Counterexample {
    /// The pattern, and then its replacement.
    pub kernels: [Kernel; 2],
    /// What `dynamic` stood for.
    pub mode: DenormalMode,
    /// The arguments.
    pub arguments: Vec<Value>,
    /// What each side did.
    pub outcomes: [Outcome; 2],
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments: Vec<String> =
            self.arguments.iter().map(|value| format!("{value:x}")).collect();
        writeln!(f, "on {} with --denormal {}:", arguments.join(" "), self.mode)?;
        self.kernels.iter().zip(&self.outcomes).try_for_each(|(kernel, outcome)| {
            writeln!(
                f,
                "{}gives {outcome} flags:{}",
                samebits_text::print_kernel(kernel),
                outcome.raised().unwrap_or_default()
            )
        })
    }
}

/// Tries `rule` on every type that it is for, under all 16 pairs of denormal modes, and with each
/// way of flushing at the least normal number. A rule that may fire in a strict kernel must raise
/// the same exceptions too.
///
/// With [`Effort::Full`] it takes every combination of up to three 8-bit operands, and every value
/// of each 16-bit operand. The rest is edges and seeded samples. Guards are asked about constants.
pub fn check_rule<'a>(rule: &Rule, how: impl Into<RuleCheck<'a>>) -> Result<RuleReport, Error> {
    let RuleCheck { effort, solver } = how.into();
    let instances = Instance::all(rule);
    if instances.is_empty() {
        return Err(Error::Signature(format!(
            "the rule `{}` cannot be checked: no types fit its pattern",
            rule.name()
        )));
    }
    let jobs: Vec<(&Instance<'_>, Vec<Option<u64>>)> = instances
        .iter()
        .flat_map(|instance| {
            constants(instance, effort).into_iter().map(move |bits| (instance, bits))
        })
        .collect();
    let run = |(instance, constants)| {
        let elements = elements_of(instance, false);
        let operands = &OnceCell::new();
        Trial { instance, constants, elements, operands, effort, cases: 0 }.run()
    };
    let merge = |a: RuleReport, b: RuleReport| -> Result<_, Error> {
        Ok(RuleReport {
            cases: a.cases + b.cases,
            counterexample: a.counterexample.or(b.counterexample),
            ..RuleReport::default()
        })
    };
    #[cfg(feature = "threads")]
    let all = jobs.into_par_iter().map(run).try_reduce(RuleReport::default, merge);
    #[cfg(not(feature = "threads"))]
    let all = jobs.into_iter().try_fold(RuleReport::default(), |all, job| merge(all, run(job)?));
    let report = RuleReport { instances: instances.len(), ..all? };
    match solver.filter(|_| report.counterexample.is_none()) {
        #[cfg(feature = "prove")]
        Some(solver) => {
            let (proof, counterexample) = proof::prove(&instances, solver)?;
            Ok(RuleReport { proof: Some(proof), counterexample, ..report })
        }
        _ => Ok(report),
    }
}

/// The choices of bits for the leaves that must be constants. A replacement may depend on them.
fn constants(instance: &Instance<'_>, effort: Effort) -> Vec<Vec<Option<u64>>> {
    let elements = elements_of(instance, true);
    let batches = match cases::is_exhaustive(&elements, effort)
        && elements_of(instance, false).iter().all(|element| element.size() == 1)
    {
        true => Cases::new(&elements, effort).batches().map(Cow::into_owned).collect(),
        false => vec![cases::of_edges(&elements, 40)],
    };
    let choice = |row: Vec<Value>| {
        let mut bits = row.iter().flat_map(Value::bits);
        instance.leaves.iter().map(|leaf| leaf.is_constant.then(|| bits.next()).flatten()).collect()
    };
    batches.iter().flat_map(|batch| rows(batch, &elements, 1)).map(choice).collect()
}

fn elements_of(instance: &Instance<'_>, constant: bool) -> Vec<ScalarMode> {
    instance
        .leaves
        .iter()
        .zip(&instance.types)
        .filter(|(leaf, _)| leaf.is_constant == constant)
        .map(|(_, ty)| ty.element())
        .collect()
}

/// One instance with its constants chosen.
struct Trial<'a> {
    instance: &'a Instance<'a>,
    constants: Vec<Option<u64>>,
    elements: Vec<ScalarMode>,
    operands: &'a OnceCell<Cases>,
    effort: Effort,
    /// The calls that were compared so far.
    cases: u64,
}

/// The replacement's nodes, and the machine. Declared modes that come to the same are run once.
type Run = (Vec<Node>, DenormalMode, FloatRules);

impl<'a> Trial<'a> {
    fn operands(&self) -> &'a Cases {
        self.operands.get_or_init(|| Cases::new(&self.elements, self.effort))
    }

    fn run(mut self) -> Result<RuleReport, Error> {
        let counterexample = self.search()?;
        Ok(RuleReport { cases: self.cases, counterexample, ..RuleReport::default() })
    }

    fn search(&mut self) -> Result<Option<Counterexample>, Error> {
        let has_floats = self.instance.types.iter().any(|ty| ty.element().float().is_some());
        let mut suspects: HashMap<Run, Vec<Vec<Value>>> = HashMap::new();
        for declared in DenormalMode::all().take(if has_floats { 16 } else { 1 }) {
            let attributes = Attributes::default().with_denormals(declared);
            let Some(kernels) = self.sides(attributes)? else { continue };
            let computes = kernels.iter().any(Kernel::has_float_arithmetic);
            for (mode, rules) in machines(if computes { declared } else { DenormalMode::IEEE }) {
                let machine = Machine::default().with_denormal(mode).with_rules(rules);
                #[cfg(feature = "core-math")]
                let machine = machine.with_math(remembered::Remembered);
                let run = (kernels[1].nodes().map(|(_, node)| node.clone()).collect(), mode, rules);
                if !suspects.contains_key(&run) {
                    let mut found = self.differences(&kernels, &machine)?;
                    if computes && self.keeps_flags() {
                        found.extend(self.flag_differences(&kernels, &machine)?);
                    }
                    suspects.insert(run.clone(), found);
                }
                let scratch = Graph::with_attributes("guard", attributes);
                for arguments in suspects[&run].iter().filter(|it| self.is_accepted(&scratch, it)) {
                    if let Some(outcomes) = self.confirm(&kernels, &machine, arguments)? {
                        let ([pattern, replacement, _], arguments) = (kernels, arguments.clone());
                        let kernels = [pattern, replacement];
                        return Ok(Some(Counterexample { kernels, mode, arguments, outcomes }));
                    }
                }
            }
        }
        Ok(None)
    }

    /// The pattern, the replacement, and the replacement with what a strict kernel still runs beside
    /// it. `None` if the rule never fires with these attributes.
    fn sides(&self, attributes: Attributes) -> Result<Option<[Kernel; 3]>, Error> {
        let (rule, graphs) = (
            self.instance.rule,
            ["pattern", "replacement", "replacement"]
                .map(|name| Graph::with_attributes(name, attributes)),
        );
        let [Some(a), Some(b), Some(c)] =
            graphs.each_ref().map(|graph| self.instance.build(graph, &self.constants))
        else {
            return Ok(None);
        };
        let is_small =
            self.elements.len() <= 2 && cases::is_exhaustive(&self.elements, self.effort);
        // A guard is asked about edges, and about every combination if there are few enough.
        let every = is_small.then(|| self.operands().batches());
        let edges = std::iter::once_with(|| Cow::Owned(cases::of_edges(&self.elements, 2048)));
        let batches = edges.chain(every.into_iter().flatten());
        let mut probes = batches.flat_map(|batch| rows(&batch, &self.elements, 1));
        let scratch = Graph::with_attributes("guard", attributes);
        if !rule.unmet_needs(a.root, &a.captures).is_empty()
            || !probes.any(|row| self.is_accepted(&scratch, &row))
        {
            return Ok(None);
        }
        let replacement = rule.build(&b.captures);
        if replacement.ty() != a.root.ty() {
            return Err(Error::Signature(format!(
                "the rule `{}` turns {} into {}",
                rule.name(),
                a.root.ty(),
                replacement.ty()
            )));
        }
        let anchored: Vec<_> =
            [rule.build(&c.captures)].into_iter().chain(c.root.operands()).collect();
        Ok(Some([
            graphs[0].finish(&[a.root])?,
            graphs[1].finish(&[replacement])?,
            graphs[2].finish(&anchored)?,
        ]))
    }

    /// Whether the guards accept these arguments as constants. Of a vector they see the first lane.
    fn is_accepted(&self, scratch: &Graph, arguments: &[Value]) -> bool {
        let mut arguments = arguments.iter();
        let bits: Vec<Option<u64>> = self
            .constants
            .iter()
            .map(|bits| bits.or_else(|| arguments.next()?.bits().next()))
            .collect();
        self.instance
            .build(scratch, &bits)
            .is_some_and(|found| self.instance.rule.accepts(&found.captures))
    }

    fn lanes(&self) -> usize {
        self.instance.types.first().map_or(1, |ty| ty.lanes_at(1))
    }

    /// The calls on which the sides give different bits, unless that is only some hardware's choice of NaN.
    fn differences(
        &mut self,
        kernels: &[Kernel; 3],
        machine: &Machine,
    ) -> Result<Vec<Vec<Value>>, Error> {
        let (mut engines, mut found) =
            ([Bulk::new(&kernels[0], machine)?, Bulk::new(&kernels[1], machine)?], Vec::new());
        let root = kernels[0]
            .nodes()
            .next_back()
            .map(|(_, root)| root)
            .filter(|root| root.is_float_arithmetic() && has_own_nans(machine));
        let is_free_nan = |bits: u64| {
            root.and_then(|root| root.ty().element().float())
                .is_some_and(|format| FloatClass::of(format, bits) == FloatClass::QUIET_NAN)
        };
        for batch in self.operands().batches() {
            let (lanes, count) = (self.lanes(), batch.first().map_or(1, Vec::len) / self.lanes());
            let columns: Vec<Column<'_>> =
                batch.iter().map(|column| column[..count * lanes].into()).collect();
            let mut results = [(); 2].map(|()| vec![0u64; count * lanes]);
            for (engine, results) in engines.iter_mut().zip(&mut results) {
                engine.run(&columns, &mut [(&mut results[..]).into()])?;
            }
            self.cases += count as u64;
            if results[0] != results[1] {
                let differs = |&index: &usize| {
                    results[0][index] != results[1][index]
                        && !results.iter().all(|results| is_free_nan(results[index]))
                };
                found.extend(
                    (0..count * lanes)
                        .filter(differs)
                        .take(1 << 16)
                        .map(|index| row(&batch, &self.elements, lanes, index / lanes)),
                );
            }
        }
        Ok(found)
    }

    /// The calls on which the sides raise different exceptions.
    fn flag_differences(
        &self,
        kernels: &[Kernel; 3],
        machine: &Machine,
    ) -> Result<Vec<Vec<Value>>, Error> {
        let [before, after] = [0, 2].map(|side| Reference::new(&kernels[side], machine));
        let (mut before, mut after, mut found) = (before?, after?, Vec::new());
        let count = if self.effort == Effort::Quick { 40 } else { 1296 };
        for values in rows(&cases::of_edges(&self.elements, count), &self.elements, self.lanes()) {
            let arguments: Vec<Argument> = values.iter().cloned().map(Argument::from).collect();
            if before.call(&arguments)?.raised() != after.call(&arguments)?.raised() {
                found.push(values);
            }
        }
        Ok(found)
    }

    fn keeps_flags(&self) -> bool {
        !self.instance.rule.needs().contains(Needs::UNOBSERVED_FLAGS)
    }

    /// Asks the reference engine, which knows which bits a machine may choose.
    fn confirm(
        &self,
        kernels: &[Kernel; 3],
        machine: &Machine,
        values: &[Value],
    ) -> Result<Option<[Outcome; 2]>, Error> {
        let arguments: Vec<Argument> = values.iter().cloned().map(Argument::from).collect();
        let run = |index: usize| Reference::new(&kernels[index], machine)?.call(&arguments);
        let (before, after) = (run(0)?, run(1)?);
        let is_same = if has_own_nans(machine) { Outcome::admits } else { Outcome::matches };
        let is_sound = is_same(&before, &after)
            && (!self.keeps_flags() || before.raised() == run(2)?.raised());
        Ok((!is_sound).then_some([before, after]))
    }
}

/// Each mode that `declared` can turn out to be, with each way of flushing if it flushes results.
fn machines(declared: DenormalMode) -> impl Iterator<Item = (DenormalMode, FloatRules)> {
    declared.concrete().flat_map(|mode| {
        let all = [FloatRules::PORTABLE, FloatRules::ARM, FloatRules::X86].map(|it| (mode, it));
        all.into_iter().take(if mode.output == Denormal::Ieee { 1 } else { 3 })
    })
}

/// Whether `machine` models hardware, on which a rule may change which quiet NaN arithmetic gives.
fn has_own_nans(machine: &Machine) -> bool {
    machine.rules().nan().keeps_payloads()
}

fn row(batch: &Batch, elements: &[ScalarMode], lanes: usize, index: usize) -> Vec<Value> {
    batch
        .iter()
        .zip(elements)
        .map(|(column, &element)| {
            Value::from_bits(element, column[index * lanes..][..lanes].iter().copied())
        })
        .collect()
}

fn rows(
    batch: &Batch,
    elements: &[ScalarMode],
    lanes: usize,
) -> impl Iterator<Item = Vec<Value>> + use<> {
    let (batch, elements) = (batch.clone(), elements.to_vec());
    (0..batch.first().map_or(1, |column| column.len() / lanes))
        .map(move |index| row(&batch, &elements, lanes, index))
}
