//! Proving a rule with a solver.

use std::collections::HashSet;
use std::sync::{Mutex, OnceLock};

use rayon::prelude::*;
use samebits_fpenv::DenormalMode;
use samebits_graph::{Attributes, Expr, Graph, Kernel, Literal, Op};
use samebits_interp::{Argument, CorrectlyRounded, Machine, Reference, Value};
use samebits_smt::{Answer, Problem, Solver};
use samebits_types::{BOOL, F32, F64, ScalarMode};

use super::instance::{Instance, Match};
use super::{Counterexample, Proof, cases};
use crate::Error;

/// A rule whose guard lists more constants than this is not proved for each.
const MAX_CONSTANTS: usize = 64;

/// The constant that each leaf is, if it is one.
type Constants = Vec<Option<u64>>;

enum Finding {
    Sound,
    Open(String),
    Unsound(Box<Counterexample>),
}

/// One instance, with its constants chosen, in a kernel that declares one mode.
struct Obligation<'a> {
    instance: &'a Instance<'a>,
    constants: Constants,
    declared: DenormalMode,
}

/// Whether the rule is proved for each of `instances` that has only f32, f64, integers and `bool`s.
pub(super) fn prove(
    instances: &[Instance<'_>],
    solver: &Solver,
) -> Result<(Proof, Option<Counterexample>), Error> {
    let is_wide = |element: ScalarMode| element.float().is_none_or(|it| it == F32 || it == F64);
    let (mut obligations, open) = (Vec::new(), OnceLock::new());
    for instance in instances.iter().filter(|it| it.types.iter().all(|ty| is_wide(ty.element()))) {
        let has_floats = instance.types.iter().any(|ty| ty.element().float().is_some());
        let all = constants(instance).unwrap_or_else(|why| {
            open.get_or_init(|| why);
            Vec::new()
        });
        for (constants, declared) in all.iter().flat_map(|it| {
            DenormalMode::all().take(if has_floats { 16 } else { 1 }).map(move |mode| (it, mode))
        }) {
            obligations.push(Obligation { instance, constants: constants.clone(), declared });
        }
    }
    if obligations.is_empty() {
        open.get_or_init(|| "it is for none of f32, f64 and the integers".into());
    }
    // Many modes come to the same question. Once one has no answer, each other could take as long.
    let (asked, unsound) = (Mutex::default(), OnceLock::new());
    obligations.par_iter().try_for_each(|obligation| {
        for mode in obligation
            .declared
            .concrete()
            .filter(|_| open.get().is_none() && unsound.get().is_none())
        {
            match obligation.decide(mode, solver, &asked)? {
                Finding::Sound => {}
                Finding::Open(why) => _ = open.set(why),
                Finding::Unsound(found) => _ = unsound.set(*found),
            }
        }
        Ok::<_, Error>(())
    })?;
    let why = unsound.get().map(|_| "it is unsound".into()).or(open.into_inner());
    Ok((why.map_or(Proof::Proved, Proof::Sampled), unsound.into_inner()))
}

/// The choices of constants that cover `instance`. A leaf that a guard does not list stays unknown.
fn constants(instance: &Instance<'_>) -> Result<Vec<Constants>, String> {
    let (graph, free) = (Graph::new("constants"), vec![None; instance.leaves.len()]);
    let Some(found) = instance.build(&graph, &free) else { return Ok(Vec::new()) };
    let listed =
        instance.rule.conditions().find_map(|it| Some((it, it.constants(&found.captures)?)));
    let leaf = |capture: usize| instance.leaves.iter().position(|leaf| leaf.capture == capture);
    let Some((condition, leaf, values)) =
        listed.and_then(|(it, (capture, values))| Some((it, leaf(capture)?, values)))
    else {
        return match builds_alike(instance) {
            true => Ok(vec![free]),
            false => Err("its replacement depends on the value of a constant".into()),
        };
    };
    if values.len() > MAX_CONSTANTS {
        return Err(format!("it is another rule for each of more than {MAX_CONSTANTS} constants"));
    }
    let with = |bits| Vec::from_iter((0..free.len()).map(|at| (at == leaf).then_some(bits)));
    let is_known = |it: &Constants| {
        instance.build(&graph, it).is_some_and(|found| condition.is_known(&found.captures))
    };
    Ok(values.into_iter().map(with).filter(is_known).collect())
}

/// Whether the replacement of each edge case is that of unknown operands, with the case put in.
fn builds_alike(instance: &Instance<'_>) -> bool {
    fn substituted<'g>(x: Expr<'g>, leaves: &[(Expr<'g>, Expr<'g>)]) -> Expr<'g> {
        let operands = Vec::from_iter(x.operands().into_iter().map(|it| substituted(it, leaves)));
        let own = || if operands.is_empty() { x } else { x.with_operands(&operands) };
        leaves.iter().find(|leaf| leaf.0 == x).map_or_else(own, |leaf| leaf.1)
    }
    let (graph, count) = (Graph::new("replacement"), instance.leaves.len());
    let Some(general) = instance.build(&graph, &vec![None; count]) else { return false };
    let replacement = instance.rule.build(&general.captures);
    let elements = Vec::from_iter(instance.types[..count].iter().map(|ty| ty.element()));
    let edges = cases::of_edges(&elements, 256);
    (0..edges.first().map_or(0, Vec::len)).all(|row| {
        let found =
            instance.build(&graph, &Vec::from_iter(edges.iter().map(|column| Some(column[row]))));
        found.filter(|it| instance.rule.accepts(&it.captures)).is_none_or(|found| {
            let leaves = instance
                .leaves
                .iter()
                .map(|it| (general.captures[it.capture], found.captures[it.capture]));
            instance.rule.build(&found.captures)
                == substituted(replacement, &Vec::from_iter(leaves))
        })
    })
}

impl Obligation<'_> {
    /// A kernel of the unknown leaves that gives what `result` makes of a match. `None` if the rule cannot fire.
    fn kernel(
        &self,
        name: &str,
        result: impl for<'g> Fn(&Match<'g>) -> Expr<'g>,
    ) -> Result<Option<Kernel>, Error> {
        let graph =
            Graph::with_attributes(name, Attributes::default().with_denormals(self.declared));
        let found = self.instance.build(&graph, &self.constants);
        let fired =
            found.filter(|it| self.instance.rule.unmet_needs(it.root, &it.captures).is_empty());
        Ok(fired.map(|found| graph.finish(&[result(&found)])).transpose()?)
    }

    fn decide(
        &self,
        mode: DenormalMode,
        solver: &Solver,
        asked: &Mutex<HashSet<String>>,
    ) -> Result<Finding, Error> {
        let rule = self.instance.rule;
        let guard = self.kernel("guard", |found| {
            let meanings = rule.conditions().filter_map(|it| it.meaning(&found.captures));
            let scalars = meanings.map(|it| if it.ty().is_vector() { it.all() } else { it });
            scalars.fold(found.root.graph().constant(BOOL, Literal::Bool(true)), |a, b| a & b)
        })?;
        let sides = (
            self.kernel("pattern", |it| it.root)?,
            self.kernel("replacement", |it| rule.build(&it.captures))?,
        );
        let (Some(guard), (Some(pattern), Some(replacement))) = (guard, sides) else {
            return Ok(Finding::Sound);
        };
        let encode = || {
            let mut problem = Problem::new(mode, 1).with_math(&CorrectlyRounded);
            let lanes = pattern.params().iter().map(|param| problem.parameter(param));
            let arguments = lanes.collect::<Result<Vec<_>, _>>()?.concat();
            let (a, b) =
                (problem.call(&pattern, &arguments)?, problem.call(&replacement, &arguments)?);
            let (differ, is_guarded) =
                (problem.differ(&a, &b), problem.call(&guard, &arguments)?[0]);
            [differ, is_guarded].into_iter().for_each(|it| problem.require(it));
            Ok::<_, samebits_smt::Error>(problem)
        };
        let problem = match encode() {
            Ok(problem) => problem,
            Err(error) => return Ok(Finding::Open(error.to_string())),
        };
        if !asked.lock().is_ok_and(|mut asked| asked.insert(problem.script(false))) {
            return Ok(Finding::Sound);
        }
        match solver.solve(&problem) {
            Answer::Unsatisfiable => Ok(Finding::Sound),
            Answer::Unknown(why) => Ok(Finding::Open(why)),
            Answer::Satisfiable(bits) => self.replay([pattern, replacement], mode, &bits),
        }
    }

    /// Believes the solver only if the guards accept its input, and the interpreter shows a difference there.
    fn replay(
        &self,
        kernels: [Kernel; 2],
        mode: DenormalMode,
        bits: &[u64],
    ) -> Result<Finding, Error> {
        let mut lanes = bits.iter().copied();
        let value = |ty: samebits_types::Type| {
            Value::from_bits(ty.element(), lanes.by_ref().take(ty.lanes_at(1)))
        };
        let arguments = Vec::from_iter(kernels[0].params().iter().map(|it| it.ty()).map(value));
        let mut unknown = arguments.iter();
        let leaves = Vec::from_iter(
            self.constants.iter().map(|bits| bits.or_else(|| unknown.next()?.bits().next())),
        );
        let scratch = Graph::with_attributes("guard", kernels[0].attributes());
        if !self
            .instance
            .build(&scratch, &leaves)
            .is_some_and(|it| self.instance.rule.accepts(&it.captures))
        {
            return Ok(Finding::Open("it relies on a guard that a solver cannot read".into()));
        }
        let (machine, call) = (
            Machine::default().with_denormal(mode),
            Vec::from_iter(arguments.iter().cloned().map(Argument::from)),
        );
        let [a, b] = kernels.each_ref().map(|kernel| Reference::new(kernel, &machine)?.call(&call));
        let (outcomes, has_math) =
            ([a?, b?], kernels.iter().any(|it| it.nodes().any(|(_, node)| Op::is_math(node.op()))));
        Ok(match outcomes[0].results() == outcomes[1].results() {
            true if has_math => Finding::Open("it relies on the values of a math function".into()),
            true => Finding::Open(
                "the interpreter does not bear out the solver's counterexample".into(),
            ),
            false => {
                Finding::Unsound(Box::new(Counterexample { kernels, mode, arguments, outcomes }))
            }
        })
    }
}
