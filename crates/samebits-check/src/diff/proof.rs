//! Asking a solver whether any call tells a pair apart.

use samebits_graph::Param;
use samebits_interp::{Argument, CorrectlyRounded, Value};
use samebits_smt::{Answer, Lane, Problem, Solver};
use samebits_types::BOOL;

use super::Difference;
use super::arbiter::{Arbiter, Finding};
use super::side::Pair;
use super::wrap::{REJECTED, judge};

/// The most ways of making A's choices that are put to the solver.
const MAX_WAYS: usize = 16;

pub(super) enum Proof {
    Same,
    Differs(Box<Difference>),
    /// There is none, for this reason.
    Open(String),
}

/// Covers every call with well-defined arguments, and every choice of B.
pub(super) fn prove(pair: &Pair<'_>, solver: &Solver) -> Proof {
    attempt(pair, solver).unwrap_or_else(|why| Proof::Open(why.to_string()))
}

/// B must match A for some choices of A. The solver looks for a call that none of the ways tried so far match. The
/// interpreter then finds a difference there, or one more way.
fn attempt(pair: &Pair<'_>, solver: &Solver) -> Result<Proof, Box<dyn std::error::Error>> {
    if [&pair.a, &pair.b].iter().any(|side| side.plain.attributes().is_strict()) {
        return Err("the exceptions of a strict kernel cannot be encoded".into());
    }
    let vscale = pair.machine.vscale();
    let mut problem =
        Problem::new(pair.denormal.unwrap_or_default(), vscale).with_math(&CorrectlyRounded);
    let params = [pair.a.inputs(), &pair.b.kernel().params()[pair.b.inputs().len()..]].concat();
    let lanes =
        params.iter().map(|param| problem.parameter(param)).collect::<Result<Vec<_>, _>>()?;
    let (inputs, of_b) = lanes.split_at(pair.a.inputs().len());
    let (inputs, of_b) = (inputs.concat(), of_b.concat());
    let results = problem.call(pair.b.kernel(), &[&inputs[..], &of_b].concat())?;

    let mut rest = &results[..];
    let each = pair
        .b
        .kernel()
        .results()
        .iter()
        .map(|&ty| (ty, rest.split_off(..ty.lanes_at(vscale)).unwrap_or_default()));
    let each = Vec::from_iter(each);
    let (types, report): (Vec<_>, Vec<_>) = pair.b.parts(&each).report().copied().unzip();
    let (judge, known) = (judge(pair, None, &types)?, [inputs.clone(), report.concat()].concat());
    let exclude = |problem: &mut Problem<'_>, of_a: &[Lane]| {
        if pair.is_llvm() {
            let code = problem.call(&judge, &[&known, of_a].concat())?;
            problem.require_bits(code[0], REJECTED.into());
        } else {
            let wanted = problem.call(pair.a.kernel(), &inputs)?;
            let differ = problem.differ(&wanted, &results);
            problem.require(differ);
        }
        Ok::<_, samebits_smt::Error>(())
    };
    let owners = pair.a.choice_lanes(vscale);
    if !owners.is_empty() && owners.len() == of_b.len() {
        exclude(&mut problem, &of_b)?;
    }

    let (mut arbiter, mut ways) =
        (Arbiter::new(pair, &pair.machine)?, vec![vec![false; pair.a.choices().len()]]);
    while let Some(way) = ways.last().filter(|_| ways.len() <= MAX_WAYS) {
        let of_a =
            Vec::from_iter(owners.iter().map(|&owner| problem.constant(BOOL, way[owner].into())));
        exclude(&mut problem, &of_a)?;
        let mut bits = match solver.solve(&problem) {
            Answer::Unsatisfiable => return Ok(Proof::Same),
            Answer::Satisfiable(bits) => bits.into_iter(),
            Answer::Unknown(why) => return Err(why.into()),
        };
        let value = |param: &Param| {
            Value::from_bits(param.ty().element(), bits.by_ref().take(param.ty().lanes_at(vscale)))
        };
        let mut values = Vec::from_iter(params.iter().map(value));
        let of_b =
            Vec::from_iter(values.split_off(pair.a.inputs().len()).iter().map(super::side::is_set));
        match arbiter.examine(
            &Vec::from_iter(values.into_iter().map(Argument::from)),
            way,
            &of_b,
        )? {
            Finding::Differs(difference) => return Ok(Proof::Differs(difference)),
            Finding::Same { choices, .. } if !ways.contains(&choices) => ways.push(choices),
            _ if [&pair.a, &pair.b]
                .iter()
                .any(|it| it.plain.all_nodes().any(|node| node.op().is_math())) =>
            {
                return Err("it depends on the values of a math function".into());
            }
            _ => break,
        }
    }
    Err("A allows results in more ways than the solver was told of".into())
}
