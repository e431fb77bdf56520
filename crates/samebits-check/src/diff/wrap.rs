//! The two functions as kernels that the bulk engine can compare by itself: B reports what it did,
//! and A takes that report as arguments and judges it.

use samebits_graph::{
    Effect, Error, Expr, Graph, Kernel, Literal, Node, Op, Statement, Translation, Translator,
};
use samebits_types::{BOOL, Type, U8, U32};

use super::side::{Pair, Prepared};

/// What the judge returns. It may reject what the arbiter then admits, but never the reverse.
pub(super) const REJECTED: u32 = 0;
pub(super) const ADMITTED: u32 = 1;
/// Admitted, where A left something open.
pub(super) const OPEN: u32 = 3;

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

/// Copies `function` into `graph`, with these arguments and choices.
fn copy<'g>(
    function: &Prepared<'_>,
    graph: &'g Graph,
    arguments: &[Expr<'g>],
    choices: &[bool],
    returning: impl FnMut(&[Expr<'g>]) -> Vec<Expr<'g>>,
) -> Result<Kernel, Error> {
    let choices =
        function.choice_types().zip(choices).map(|(ty, &choice)| graph.constant(ty, choice));
    let params: Vec<Expr<'g>> = arguments.iter().copied().chain(choices).collect();
    Translation::new(function.kernel(), graph, &params, &[])?
        .finish(&mut Returning(graph, returning))
}

fn flag(beside: Expr<'_>, value: bool) -> Expr<'_> {
    beside.graph().constant(beside.ty().with_element(BOOL), value)
}

/// Lanes of a kernel's value where a NaN would surely be the machine's choice.
fn is_computed(x: Expr<'_>, lookback: u32) -> Expr<'_> {
    let earlier = |operand: usize| is_computed(x.operands()[operand], lookback - 1);
    match x.op() {
        _ if x.element().float().is_none() => flag(x, false),
        Op::Select if lookback > 0 => x.operands()[0].select(earlier(1), earlier(2)),
        Op::Neg if lookback > 0 => earlier(0),
        op => flag(x, op.is_arithmetic() && op != Op::Canonicalize),
    }
}

/// `None` is false.
fn either<'g>(flags: impl IntoIterator<Item = Expr<'g>>) -> Option<Expr<'g>> {
    flags.into_iter().filter(|flag| flag.constant() != Some(0)).reduce(|a, b| a | b)
}

fn any(lanes: Expr<'_>) -> Expr<'_> {
    if lanes.ty().is_vector() { lanes.any() } else { lanes }
}

fn bits(x: Expr<'_>) -> Expr<'_> {
    if x.element() == BOOL { x.cast(U8) } else { x.to_bits() }
}

/// B, giving each result, then for each a `bool` for its lanes, and then whether the call is
/// undefined. The lanes are those that are poison in a model, and those that are computed in a kernel.
pub(super) fn reporter(pair: &Pair<'_>, choices: &[bool]) -> Result<Kernel, Error> {
    let graph = Graph::with_attributes("report", pair.b.kernel().attributes());
    let arguments: Vec<Expr<'_>> =
        pair.b.plain.params().iter().map(|param| graph.add_param(param.clone())).collect();
    copy(&pair.b, &graph, &arguments, choices, |results| {
        let parts = pair.b.parts(results);
        let lanes = |(index, &value)| {
            parts.poison.get(index).copied().unwrap_or_else(|| is_computed(value, LOOKBACK))
        };
        let undefined = parts.undefined.copied().unwrap_or(graph.constant(BOOL, false));
        parts
            .values
            .iter()
            .copied()
            .chain(parts.values.iter().enumerate().map(lanes))
            .chain([undefined])
            .collect()
    })
}

/// A, taking its arguments and then the results of a [`reporter`], whose types are `report`.
pub(super) fn judge(pair: &Pair<'_>, choices: &[bool], report: &[Type]) -> Result<Kernel, Error> {
    let graph = Graph::with_attributes("judge", pair.a.kernel().attributes());
    let types = pair.a.plain.params().iter().map(|param| param.ty()).chain(report.iter().copied());
    let params: Vec<Expr<'_>> =
        types.enumerate().map(|(index, ty)| graph.param(format!("p{index}"), ty)).collect();
    let (arguments, report) = params.split_at(pair.a.plain.params().len());
    let (count, is_b_a_model) = (report.len() / 2, pair.b.model.is_some());
    copy(&pair.a, &graph, arguments, choices, |results| {
        let parts = pair.a.parts(results);
        let (mut wrong, mut open) =
            (Vec::from_iter(is_b_a_model.then_some(report[2 * count])), Vec::new());
        for (index, &x) in parts.values.iter().enumerate() {
            let (y, lanes_of_b) = (report[index], report[count + index]);
            let loose = parts
                .loose
                .get(index)
                .copied()
                .filter(|loose| loose.constant() != Some(0))
                .map(bits);
            let mut is_wrong = match loose {
                Some(loose) => ((bits(x) ^ bits(y)) & !loose).differs(0),
                None => bits(x).differs(bits(y)),
            };
            if let Some(format) = x.element().float() {
                let mut are_alike = x.differs(x) & y.differs(y);
                if !pair.is_llvm() {
                    let quiet = Literal::Bits(format.quiet_nan());
                    let are_quiet = (bits(x) & bits(y) & quiet).equals(quiet);
                    are_alike = are_alike & are_quiet & (is_computed(x, LOOKBACK) | lanes_of_b);
                }
                is_wrong = is_wrong & !are_alike;
            }
            is_wrong = if is_b_a_model { is_wrong | lanes_of_b } else { is_wrong };
            let poison = either(parts.poison.get(index).copied());
            wrong.push(any(poison.map_or(is_wrong, |poison| is_wrong & !poison)));
            open.extend(poison.into_iter().chain(loose.map(|loose| loose.differs(0))).map(any));
        }
        let [rejected, admitted, left_open] =
            [REJECTED, ADMITTED, OPEN].map(|code| graph.constant(U32, code));
        let cases = [
            (either(open), left_open),
            (either(wrong), rejected),
            (either(parts.undefined.copied()), left_open),
        ];
        vec![
            cases.into_iter().fold(admitted, |rest, (when, code)| {
                when.map_or(rest, |when| when.select(code, rest))
            }),
        ]
    })
}
