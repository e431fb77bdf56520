//! The two stages that a module has once: the general one, and the slow one that it calls.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use samebits_fpenv::DenormalModes;
use samebits_graph::exact::as_result;
use samebits_graph::{Attributes, Expr, Graph, MathFunction, Op, Subroutine};
use samebits_types::{F64, ScalarFloatMode, ScalarMode};

use super::Instance;
use super::rounding::{Rounded, round};
use crate::kit::fast::{Argument, Estimate, LIFT, Working};
use crate::kit::primitives::{one_nan, power_of_two};
use crate::kit::slow::float::Unpacked;
use crate::kit::slow::multiword::Multiword;

pub(super) fn params<'g>(instance: Instance, graph: &'g Graph, ty: ScalarMode) -> Vec<Expr<'g>> {
    ["x", "y"][..instance.function.op().arity()].iter().map(|name| graph.param(*name, ty)).collect()
}

fn finished(graph: &Graph, result: Expr<'_>) -> Subroutine {
    graph.finish(&[result]).and_then(Subroutine::new).expect("a stage is a subroutine")
}

pub(super) fn estimate<'g>(instance: Instance, operands: &[Expr<'g>]) -> (Working, Estimate<'g>) {
    let (w, format) = (instance.hardware.working(instance.format, true), instance.format);
    let argument = |&x: &Expr<'g>| {
        let is_lifted = (format.min_exponent() == w.p.format.min_exponent())
            .then(|| x.abs().to_bits().lt(format.min_normal()));
        let value = is_lifted.map_or(x, |is_lifted| is_lifted.select(x * power_of_two(LIFT), x));
        Argument { value: value.cast(w.p.format), is_lifted }
    };
    let arguments = Vec::from_iter(operands.iter().map(argument));
    let mut estimate = (instance.definition().fast)(w, &arguments);
    let nans = arguments.iter().map(|x| (x.value.differs(x.value), x.value));
    estimate.specials.splice(..0, nans);
    (w, estimate)
}

/// The function for any arguments. With `is_always_slow`, it trusts no estimate.
pub(super) fn subroutine(
    instance: Instance,
    modes: DenormalModes,
    is_always_slow: bool,
) -> Subroutine {
    let graph =
        Graph::with_attributes(instance.to_string(), Attributes::default().with_denormals(modes));
    finished(
        &graph,
        stage(instance, &params(instance, &graph, instance.format.into()), is_always_slow).0,
    )
}

/// The result, and whether it is the slow stage's.
pub(super) fn stage<'g>(
    instance: Instance,
    operands: &[Expr<'g>],
    is_always_slow: bool,
) -> (Expr<'g>, Expr<'g>) {
    let (format, graph, (w, estimate)) =
        (instance.format, operands[0].graph(), estimate(instance, operands));
    let Rounded { sign, ends: [below, above] } = round(w, &estimate, format);

    let is_special = estimate
        .specials
        .iter()
        .map(|&(condition, _)| condition)
        .reduce(|a, b| a | b)
        .expect("NaN is one");
    let is_exempt =
        instance.is_kept(operands[0]).map_or(is_special, |is_kept| is_special | is_kept);
    let (is_settled, settled) = match estimate.is_short {
        Some(is_short) => {
            (below.equals(above) | is_short, (below & 1).equals(0).select(below, above))
        }
        None => (below.equals(above), above),
    };
    // The slow stage cannot tell a zero from a small number.
    let is_slow =
        !(is_exempt | if is_always_slow { above.equals(0) & below.equals(0) } else { is_settled });
    let word = w.result.bits_type().signed();
    let magnitude = if instance.has_slow_path() {
        // A flushed argument is a zero, which matters where the other one is not.
        let read = |x: Expr<'g>| {
            if operands.len() == 2 { x.equals(0.0).select(0, x.to_bits()) } else { x.to_bits() }
        };
        let words = Vec::from_iter(operands.iter().map(|&x| read(x).cast(word)));
        let slow = slow(instance).call(&words, Some(is_slow)).expect("it takes these words");
        is_slow.select_rare(slow.bitcast(w.result.bits_type()).cast(settled.element()), settled)
    } else {
        settled
    };

    // Zeros, infinities and NaNs are cast, since not every format has them all.
    let (is_zero, overflows) = (magnitude.equals(0), magnitude.gt(format.max_finite()));
    let signed = |value: Expr<'g>| estimate.sign.map_or(value, |sign| w.p.flipped(value, sign));
    let extreme = w.p.flipped(is_zero.select(graph.constant(w.p.format, 0.0), f64::INFINITY), sign);
    let (first, others) = (estimate.specials[0].1, estimate.specials[1..].iter());
    let special = others.fold(first, |before, &(condition, value)| condition.select(value, before));
    let [extreme, special] = [extreme, special].map(|it| one_nan(signed(it).cast(format)));
    let sign = estimate.sign.map_or(sign, |other| sign ^ other)
        >> (w.p.format.bit_size() - format.bit_size());
    let ordinary =
        as_result(format, (sign & format.sign_mask() | magnitude).cast(format.bits_type()));
    // Masked and missing data is all special, and then needs no estimate.
    let result =
        (!is_special).select_rare((is_zero | overflows).select(extreme, ordinary), special);
    (instance.with_small_kept(operands[0], result), is_slow)
}

/// The precision of the slow stage.
///
/// The hardest known cases of one f64 need 158 bits, and those of two are expected to need under 190. After
/// cancellation, at least 160 and 210 are left. Two f32 are expected to need under 100, and 110 are left.
pub(super) fn multiword(instance: Instance, graph: &Graph) -> Multiword<'_> {
    let w = instance.hardware.working(instance.format, true);
    let is_long = instance.definition().is_long || instance.function.op().arity() == 2;
    let places = [[104, 156], [232, 290]][usize::from(w.result == F64)][usize::from(is_long)];
    Multiword::new(graph, w.result.bits_type().signed(), places, w.p.has(Op::Lookup))
}

/// From the bits of the arguments to those of the result's magnitude.
fn slow(instance: Instance) -> Subroutine {
    type Key = (MathFunction, ScalarFloatMode, bool);
    static KNOWN: LazyLock<Mutex<HashMap<Key, Arc<OnceLock<Subroutine>>>>> =
        LazyLock::new(Mutex::default);
    let has_lookup = instance.hardware.working(instance.format, true).p.has(Op::Lookup);
    let key = (instance.function, instance.format, has_lookup);
    let cell =
        Arc::clone(KNOWN.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
    cell.get_or_init(|| build_slow(instance)).clone()
}

fn build_slow(instance: Instance) -> Subroutine {
    let graph = Graph::new(format!("{instance}_slow"));
    let m = multiword(instance, &graph);
    let unpack = |bits| Unpacked::new(m, instance.format, bits);
    let arguments = Vec::from_iter(params(instance, &graph, m.word.into()).into_iter().map(unpack));
    finished(&graph, (instance.definition().slow)(m, &arguments).rounded(m, instance.format))
}
