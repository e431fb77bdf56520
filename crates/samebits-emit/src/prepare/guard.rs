//! Keeping every op away from the operands that C and LLVM leave undefined.
//!
//! A guard is left out where facts show that it is needless. Declared bounds do not count, so that
//! a caller who breaks them still cannot cause a trap or a read outside a table.

use samebits_fpenv::{DenormalMode, FloatClass};
use samebits_graph::{Expr, Graph, Kernel, Node, Op, Param, Translation, Translator};
use samebits_opt::facts;
use samebits_target::Bug;
use samebits_types::{F32, F64, ScalarFloatMode, ScalarIntMode, U32, U64};

use super::permute;
use crate::{Error, Platform};

/// Whether compiled code for `node` may raise a float exception. Compilers divide integer vectors on
/// NEON, and shift them on SSE2, by way of floats.
pub(crate) fn may_raise(node: &Node) -> bool {
    node.is_float_arithmetic() || matches!(node.op(), Op::Div | Op::Rem | Op::Shl)
}

pub(crate) fn guard(kernel: &Kernel, platform: &Platform) -> Result<Kernel, Error> {
    let scalar;
    let kernel = if kernel.attributes().is_strict() {
        scalar = samebits_legalize::scalarize(kernel, may_raise)?;
        check_strict(&scalar, platform)?;
        &scalar
    } else {
        kernel
    };
    let graph = Graph::with_attributes(kernel.name(), kernel.attributes());
    let params: Vec<Expr<'_>> = kernel
        .params()
        .iter()
        .map(|param| graph.add_param(Param::new(param.name(), param.ty())))
        .collect();
    let slots: Vec<Expr<'_>> = kernel.slots().iter().map(|&slot| graph.add_slot(slot)).collect();
    let mut guards = Guards { platform };
    Ok(Translation::new(kernel, &graph, &params, &slots)?.finish(&mut guards)?)
}

/// Compilers turn these into sequences that raise other exceptions than the op does.
fn check_strict(kernel: &Kernel, platform: &Platform) -> Result<(), Error> {
    let has_flags = platform.conventions.runs_on_cpu && platform.has_float_modes();
    let flagless = platform.cpu().filter(|cpu| !cpu.has_float_modes);
    let who = flagless.map_or(platform.conventions.name, |cpu| &cpu.family);
    let loses_flags = |node: &Node| {
        let is_hard_cast = node.op() == Op::Cast
            && (node.ty().element().int().is_some()
                || node.operand_element().int().is_some_and(|int| int.size() == 8));
        node.is_float_arithmetic() && (!has_flags || node.ty().is_vector() || is_hard_cast)
    };
    kernel.nodes().find(|(_, node)| loses_flags(node)).map_or(Ok(()), |(_, node)| {
        let (op, from, to) = (node.op(), node.operand_element(), node.ty());
        Err(Error::unsupported(kernel, format!("it is `strict`, and {who} cannot keep the exception flags of `{op}` from {from} to {to}")))
    })
}

struct Guards<'a> {
    platform: &'a Platform,
}

fn may_be(x: Expr<'_>, value: i128) -> bool {
    facts(x).integer_range().is_none_or(|range| range.contains(&value))
}

/// Whether the machine may flush the f32 or f64 `x`.
fn flushes(x: Expr<'_>) -> bool {
    let format = x.element().float().filter(|it| it.size() >= 4);
    format.is_some_and(|it| x.graph().attributes().denormals().of(it) != DenormalMode::IEEE)
}

impl<'g> Translator<'g> for Guards<'_> {
    type Error = samebits_graph::Error;

    fn node(
        &mut self,
        graph: &'g Graph,
        node: &Node,
        operands: &[Expr<'g>],
    ) -> Result<Expr<'g>, Self::Error> {
        let plain = graph.try_copy(node, operands)?;
        Ok(match (node.op(), operands, node.ty().element().int()) {
            (Op::Div | Op::Rem, &[a, b], Some(int)) => division(plain, a, b, int),
            (Op::Shl | Op::Shr, &[a, count], Some(int)) => {
                let last = i128::from(int.bit_size()) - 1;
                match count.constant() {
                    _ if clamped(count, last) == count => plain,
                    Some(bits) => plain.with_operands(&[a, count.literal(i128::from(bits) & last)]),
                    None => plain.with_operands(&[a, count & last]),
                }
            }
            (Op::ToWord | Op::FromWord, ..) => samebits_legalize::without_word(plain),
            // A hook need not know the mode, but its operands and its result obey that.
            (op, ..) if op.is_math() && flushes(plain) => {
                plain.with_operands(&Vec::from_iter(operands.iter().map(|&x| x * 1.0))) * 1.0
            }
            // LLVM's own intrinsic crashes most of its back ends.
            (Op::Canonicalize, &[x], _) => x * 1.0,
            (Op::Lookup, &[index], _) => {
                let last = node.table().map_or(1, <[u64]>::len) as i128 - 1;
                let lookup = plain.with_operands(&[clamped(index, last)]);
                permute::split(self.platform, lookup).unwrap_or(lookup)
            }
            (Op::Cast, &[x], Some(int)) if x.element().float().is_some() => {
                let crashes = self.platform.has_bug(Bug::TruncatingCastCrashes);
                saturated(x, int, if crashes { truncated_by_bits } else { Expr::cast })
            }
            (Op::Cast, &[x], None)
                if x.ty().is_vector()
                    && x.element().int().is_some_and(|int| int.size() == 8)
                    && node.ty().element() == F32.into()
                    && self.platform.may_have_bug(Bug::VectorCastRoundsTwice) =>
            {
                rounded_to_odd(x).cast(F32)
            }
            (Op::Lt | Op::Le, &[a, b], _)
                if node.is_float_arithmetic() && graph.attributes().is_strict() =>
            {
                // A compiler may pick a quiet comparison, so ∞ × 0 raises invalid in its place.
                let infinity = (a.differs(a) | b.differs(b)).select(a.literal(f64::INFINITY), 0.0);
                plain & (infinity * 0.0).equals(0.0)
            }
            _ => plain,
        })
    }
}

/// `x`, brought into the range from 0 to `last`.
fn clamped(x: Expr<'_>, last: i128) -> Expr<'_> {
    let Some(range) = facts(x).integer_range() else { return x };
    let x = if *range.start() < 0 { x.lt(0).select(0, x) } else { x };
    if *range.end() > last { x.lt(last + 1).select(x, last) } else { x }
}

/// The 64-bit integer `x` as one that an f64 holds, and that rounds to the same f32.
fn rounded_to_odd(x: Expr<'_>) -> Expr<'_> {
    let is_exact = (x >> 53).equals(0) | (x >> 53).equals(!x.literal(0)) | (x & 0x7ff).equals(0);
    is_exact.select(x, (x >> 11 | 1) << 11)
}

fn division<'g>(plain: Expr<'g>, a: Expr<'g>, b: Expr<'g>, int: ScalarIntMode) -> Expr<'g> {
    let is_quotient = plain.op() == Op::Div;
    let by_zero = may_be(b, 0).then(|| (b.equals(0), if is_quotient { a.literal(0) } else { a }));
    let overflows = (may_be(b, -1) && may_be(a, int.min_value()))
        .then(|| (b.equals(-1), if is_quotient { -a } else { a.literal(0) }));
    let cases = || by_zero.into_iter().chain(overflows);
    let divisor = cases().fold(b, |divisor, (holds, _)| holds.select(1, divisor));
    cases().fold(plain.with_operands(&[a, divisor]), |result, (holds, value)| {
        holds.select(value, result)
    })
}

/// The integer part of an f32 or f64 `x`, which `int` holds.
fn truncated_by_bits(x: Expr<'_>, int: ScalarIntMode) -> Expr<'_> {
    let format: ScalarFloatMode = x.element().float().unwrap_or(F64);
    let word = if format.size().max(int.size()) == 8 { U64 } else { U32 };
    let (bits, last) = (x.to_bits().cast(word), word.bit_size() - 1);
    let field = (bits & format.exponent_mask()) >> format.fraction_bits();
    let significand = bits << (last - format.fraction_bits()) | 1u64 << last;
    let count = (field.literal(last + format.exponent_bias() as u32) - field) & last;
    let magnitude = field.lt(format.exponent_bias()).select(0, significand >> count);
    (bits & format.sign_mask()).equals(0).select(magnitude, -magnitude).cast(int)
}

fn saturated<'g>(
    x: Expr<'g>,
    int: ScalarIntMode,
    cast: fn(Expr<'g>, ScalarIntMode) -> Expr<'g>,
) -> Expr<'g> {
    // Both are zero or powers of two, so f32 and f64 hold them.
    let (low, above) = (int.min_value() as f64, (int.max_value() + 1) as f64);
    let is_inside =
        facts(x).float_range().is_some_and(|range| *range.start() >= low && *range.end() < above);
    if is_inside && facts(x).is_never(FloatClass::NAN) {
        return cast(x, int);
    }
    let whole = cast((x.ge(low) & x.lt(above)).select(x, 0.0), int);
    x.ge(above).select(
        int.max_value(),
        if int.is_signed() { x.lt(low).select(int.min_value(), whole) } else { whole },
    )
}
