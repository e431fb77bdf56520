//! The two functions as kernels that the bulk engine can compare by itself: B reports what it did,
//! and A takes that report as arguments and judges it.

use samebits_graph::{
    Effect, Error, Expr, Graph, Kernel, Literal, Node, Op, Statement, Translation, Translator,
};
use samebits_types::{BOOL, Type, U8, U32};

use super::refinement::Compared;
use super::side::{Pair, Parts, Prepared};

/// The judge returns this, or else what was [`Compared`]. It may reject what the arbiter then
/// admits, but never the reverse.
pub(super) const REJECTED: u32 = 0;

/// How far back a result is followed to see whether arithmetic made it.
const LOOKBACK: u32 = 6;

/// Replaces what each `return` gives.
struct Returning<'g, F>(&'g Graph, F);

impl<'g, F: FnMut(&[Expr<'g>]) -> Vec<Expr<'g>>> Translator<'g> for Returning<'g, F> {
    type Error = Error;

    fn node(
        &mut self,
        graph: &'g Graph,
        node: &Node,
        operands: &[Expr<'g>],
    ) -> Result<Expr<'g>, Error> {
        // This drops the result that a choice did not take.
        match (node.op(), operands.first().and_then(|first| first.constant())) {
            (Op::Select, Some(condition)) => Ok(operands[if condition != 0 { 1 } else { 2 }]),
            _ => graph.try_copy(node, operands),
        }
    }

    fn statement(
        &mut self,
        translation: &mut Translation<'_, 'g>,
        statement: &Statement,
    ) -> Result<(), Error> {
        let Effect::Return(results) = statement.effect() else {
            return translation.copy_statement(self, statement);
        };
        let results = translation.values(self, results)?;
        self.0.ret(&self.1(&results))
    }
}

/// Copies `function` into `graph`, with these arguments and choices. With none, the choices are new parameters.
fn copy<'g>(
    function: &Prepared<'_>,
    graph: &'g Graph,
    arguments: &[Expr<'g>],
    choices: Option<&[bool]>,
    returning: impl FnMut(&[Expr<'g>]) -> Vec<Expr<'g>>,
) -> Result<Kernel, Error> {
    let choices = function.choice_types().enumerate().map(|(at, ty)| match choices {
        Some(choices) => graph.constant(ty, choices[at]),
        None => graph.param(format!("choice{at}"), ty),
    });
    let params: Vec<Expr<'g>> = arguments.iter().copied().chain(choices).collect();
    Translation::new(function.kernel(), graph, &params, &[])?
        .finish(&mut Returning(graph, returning))
}

fn flag(beside: Expr<'_>, value: bool) -> Expr<'_> {
    beside.graph().constant(beside.ty().with_element(BOOL), value)
}

/// Lanes of a kernel's value where a NaN was surely computed, so that LLVM IR may give another.
fn is_computed(x: Expr<'_>, lookback: u32) -> Expr<'_> {
    let earlier = |operand: usize| is_computed(x.operands()[operand], lookback - 1);
    match x.op() {
        _ if x.element().float().is_none() => flag(x, false),
        Op::Select if lookback > 0 => x.operands()[0].select(earlier(1), earlier(2)),
        Op::Neg if lookback > 0 => earlier(0),
        op => flag(x, op.is_arithmetic()),
    }
}

/// `None` is false.
fn either<'g>(flags: impl IntoIterator<Item = Expr<'g>>) -> Option<Expr<'g>> {
    flags.into_iter().filter(|flag| flag.constant() != Some(0)).reduce(|a, b| a | b)
}

fn any(lanes: Expr<'_>) -> Expr<'_> {
    if lanes.ty().is_vector() { lanes.any() } else { lanes }
}

fn all(lanes: Expr<'_>) -> Expr<'_> {
    if lanes.ty().is_vector() { lanes.all() } else { lanes }
}

fn bits(x: Expr<'_>) -> Expr<'_> {
    if x.element() == BOOL { x.cast(U8) } else { x.to_bits() }
}

/// B, giving its [report](Parts::report).
pub(super) fn reporter(pair: &Pair<'_>, choices: &[bool]) -> Result<Kernel, Error> {
    let graph = Graph::with_attributes("report", pair.b.kernel().attributes());
    let arguments: Vec<Expr<'_>> =
        pair.b.inputs().iter().map(|param| graph.add_param(param.clone())).collect();
    copy(&pair.b, &graph, &arguments, Some(choices), |results| {
        pair.b.parts(results).report().copied().collect()
    })
}

/// The part of a model's results at `index`, unless it is missing or zero.
fn part_at<'g>(part: &[Expr<'g>], index: usize) -> Option<Expr<'g>> {
    either(part.get(index).copied())
}

/// The lanes in which B's `y` has bits that A's result at `index` does not allow.
fn wrong_bits<'g>(pair: &Pair<'_>, a: &Parts<'_, Expr<'g>>, index: usize, y: Expr<'g>) -> Expr<'g> {
    let x = a.values[index];
    let differences = bits(x) ^ bits(y);
    let fixed = part_at(a.nondet, index).map_or(differences, |nondet| differences & !bits(nondet));
    let is_allowed_nan = match (part_at(a.nan_bits, index), x.element().float()) {
        (Some(free), _) => y.differs(y) & (fixed & !bits(free)).equals(0),
        (None, Some(format)) if pair.a.model.is_none() && pair.is_llvm() => {
            let quiet = Literal::Bits(format.quiet_nan());
            (bits(x) & bits(y) & quiet).equals(quiet) & is_computed(x, LOOKBACK)
        }
        _ => return fixed.differs(0),
    };
    fixed.differs(0) & !is_allowed_nan
}

/// A, taking the pair's inputs and then the results of a [`reporter`], whose types are `report`.
pub(super) fn judge(
    pair: &Pair<'_>,
    choices: Option<&[bool]>,
    report: &[Type],
) -> Result<Kernel, Error> {
    let (graph, inputs) =
        (Graph::with_attributes("judge", pair.a.kernel().attributes()), pair.params());
    let types = inputs.iter().map(|param| param.ty()).chain(report.iter().copied());
    let params: Vec<Expr<'_>> =
        types.enumerate().map(|(index, ty)| graph.param(format!("p{index}"), ty)).collect();
    let (count, report) = (pair.a.plain.results().len(), &params[inputs.len()..]);
    copy(&pair.a, &graph, &params[..pair.a.inputs().len()], choices, |results| {
        let parts = pair.a.parts(results);
        let mut wrong = Vec::from_iter(report.get(2 * count).copied());
        let (mut open, mut free) = (Vec::new(), Vec::new());
        for index in 0..count {
            let is_wrong = wrong_bits(pair, &parts, index, report[index]);
            let is_wrong =
                report.get(count + index).map_or(is_wrong, |&is_poison| is_wrong | is_poison);
            let (poison, nondet) = (part_at(parts.poison, index), part_at(parts.nondet, index));
            wrong.push(any(poison.map_or(is_wrong, |poison| is_wrong & !poison)));
            open.extend(
                poison.into_iter().chain(nondet.map(|nondet| bits(nondet).differs(0))).map(any),
            );
            let is_all_nondet = nondet.map(|nondet| bits(!nondet).equals(0));
            free.push(either(poison.into_iter().chain(is_all_nondet)).map(all));
        }
        let is_all_free = free.into_iter().reduce(|a, b| Some(a? & b?)).flatten();
        let cases = [
            (either(open), Compared::Part as u32),
            (is_all_free, Compared::Nothing as u32),
            (either(wrong), REJECTED),
            (
                either(parts.undefined.into_iter().chain(report.get(2 * count + 1)).copied()),
                Compared::Nothing as u32,
            ),
        ];
        let admitted = graph.constant(U32, Compared::All as u32);
        vec![cases.into_iter().fold(admitted, |rest, (when, code)| {
            when.map_or(rest, |when| when.select(graph.constant(U32, code), rest))
        })]
    })
}
