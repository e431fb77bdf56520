//! The meaning of each op, which the interpreter and the constant folder share.

use samebits_fpenv::{FpEnv, Overflow, ToIntegral};
use samebits_types::{ScalarFloatMode, ScalarIntMode, ScalarMode};

use crate::{Node, Op};

impl Node {
    /// Whether each lane of the result depends only on the same lane of each operand.
    #[inline(always)]
    pub fn is_lanewise(&self) -> bool {
        match self.op() {
            Op::Select | Op::Cast | Op::CastSat | Op::Lookup | Op::PowInt => true,
            Op::Bitcast => self.operand_element().size() == self.ty().element().size(),
            op => !matches!(op.typing(), crate::op::Typing::Own | crate::op::Typing::Permute),
        }
    }

    /// One lane of the result, from that lane of each operand; lanes past the arity are ignored.
    /// `None` for a math op, and for a node that is not [lanewise](Self::is_lanewise).
    #[inline]
    pub fn evaluate(&self, operands: [u64; 3], env: &mut FpEnv) -> Option<u64> {
        let ([a, b, c], from) = (operands, self.operand_element());
        match (self.op(), from) {
            (Op::Select, _) => Some(if a != 0 { b } else { c }),
            (Op::Bitcast, _) => self.is_lanewise().then_some(a),
            (Op::Cast, _) => cast(from, self.ty().element(), a, Overflow::Plain, env),
            (Op::CastSat, _) => cast(from, self.ty().element(), a, Overflow::Saturate, env),
            (Op::Lookup, ScalarMode::Int(int)) => self
                .table()
                .map(|table| table[int.value_of(a).clamp(0, table.len() as i128 - 1) as usize]),
            (Op::PowInt, ScalarMode::Int(exponent)) => {
                self.ty().element().int().map(|int| power(int, a, exponent.value_of(b)))
            }
            (op, ScalarMode::Float(format)) => float(op, format, operands, env),
            (op, ScalarMode::Int(int)) => integer(op, int, a, b),
            (op, ScalarMode::Bool) => integer(op, ScalarIntMode::U8, a, b).map(|bits| bits & 1),
            _ => None,
        }
    }

    /// For an op that only moves lanes, the operand and the lane of it that become `lane` of the
    /// result. `lanes` has the operands' lane counts at `vscale`.
    pub fn lane_source(&self, lane: usize, lanes: &[usize], vscale: u32) -> Option<(usize, usize)> {
        let count = *lanes.first()?;
        let joined = |index: usize| (index / count, index % count);
        let interleaved = |index: usize| (index % 2, index / 2);
        let offset = || self.poly()?.eval(&[u64::from(vscale) - 1]).map(|offset| offset as usize);
        Some(match self.op() {
            Op::Splat => (0, 0),
            Op::InterleaveLo => interleaved(lane),
            Op::InterleaveHi => interleaved(count + lane),
            Op::ExtractEven => joined(2 * lane),
            Op::ExtractOdd => joined(2 * lane + 1),
            Op::Reverse => (0, count - 1 - lane),
            Op::Shuffle => joined(self.table()?[lane] as usize),
            Op::Extract => (0, offset()? + lane),
            Op::Insert => match lane.checked_sub(offset()?) {
                Some(inner) if inner < lanes[1] => (1, inner),
                _ => (0, lane),
            },
            _ => return None,
        })
    }

    /// One lane of a constant leaf at `vscale`. `None` for any other node.
    pub fn constant_lane(&self, lane: usize, vscale: u32) -> Option<u64> {
        let wrap = |value: i128| self.ty().element().int().map(|int| int.wrap(value));
        match self.op() {
            Op::Const => self.constant(),
            Op::ConstVector => self.table()?.get(lane).copied(),
            Op::Vscale => wrap(vscale.into()),
            Op::Poly => {
                let [constant, slope] = self.poly()?.coefficients().map(i128::from);
                wrap(constant + slope * (i128::from(vscale) - 1))
            }
            _ => None,
        }
    }
}

/// The ops that neither `integer` nor `float` computes. They are spelled out so that the compiler asks
/// for the meaning of a new op.
#[rustfmt::skip]
macro_rules! not_on_one_type {
    () => {
        Op::Const | Op::ConstVector | Op::Poly | Op::Vscale | Op::Param | Op::Value | Op::Slot
        | Op::Exp2 | Op::Log2 | Op::Sin | Op::Cos | Op::Exp | Op::Log | Op::Tanh | Op::Pow | Op::XPow
        | Op::Select | Op::PowInt | Op::Cast | Op::CastSat | Op::Bitcast | Op::Lookup | Op::Offset
        | Op::Splat | Op::Series | Op::FirstLanes | Op::InterleaveLo | Op::InterleaveHi
        | Op::ExtractEven | Op::ExtractOdd | Op::Reverse | Op::Shuffle | Op::Extract | Op::Insert
        | Op::Any | Op::All
    };
}

#[inline]
fn integer(op: Op, int: ScalarIntMode, a: u64, b: u64) -> Option<u64> {
    let (x, y, count) = (int.value_of(a), int.value_of(b), b % u64::from(int.bit_size()));
    Some(int.wrap(match op {
        Op::Add => x + y,
        Op::Sub => x - y,
        Op::Mul => x.wrapping_mul(y),
        Op::Div => x.checked_div(y).unwrap_or(0),
        Op::Rem => x.checked_rem(y).unwrap_or(x),
        Op::Neg => -x,
        Op::Abs => x.abs(),
        Op::Min => x.min(y),
        Op::Max => x.max(y),
        Op::And => x & y,
        Op::Or => x | y,
        Op::Xor => x ^ y,
        Op::Not => !x,
        Op::Shl => x << count,
        Op::Shr => x >> count,
        Op::Bswap => (a.swap_bytes() >> (64 - int.bit_size())).into(),
        Op::Eq => (x == y).into(),
        Op::Ne => (x != y).into(),
        Op::Lt => (x < y).into(),
        Op::Le => (x <= y).into(),
        Op::Fma | Op::Sqrt | Op::CopySign | Op::Minimum | Op::Maximum => return None,
        Op::Floor | Op::Ceil | Op::Trunc | Op::Rint | Op::Canonicalize => return None,
        not_on_one_type!() => return None,
    }))
}

fn power(int: ScalarIntMode, base: u64, exponent: i128) -> u64 {
    if exponent < 0 && int.value_of(base).abs() != 1 {
        return 0;
    }
    let step = |power: u64, place: u32| {
        let factor = if exponent.unsigned_abs() >> place & 1 == 1 { base } else { 1 };
        power.wrapping_mul(power).wrapping_mul(factor)
    };
    (0..u64::BITS).rev().fold(1, step) & int.mask()
}

#[inline]
fn float(op: Op, format: ScalarFloatMode, [a, b, c]: [u64; 3], env: &mut FpEnv) -> Option<u64> {
    Some(match op {
        Op::Add => env.add(format, a, b),
        Op::Sub => env.sub(format, a, b),
        Op::Mul => env.mul(format, a, b),
        Op::Div => env.div(format, a, b),
        Op::Neg => format.negate(a),
        Op::Abs => format.with_sign(a, false),
        Op::CopySign => format.with_sign(a, format.is_negative(b)),
        Op::Min => env.min(format, a, b),
        Op::Max => env.max(format, a, b),
        Op::Minimum => env.minimum(format, a, b),
        Op::Maximum => env.maximum(format, a, b),
        Op::Eq => env.equal(format, a, b).into(),
        Op::Ne => (!env.equal(format, a, b)).into(),
        Op::Lt => env.less(format, a, b).into(),
        Op::Le => env.less_equal(format, a, b).into(),
        Op::Fma => env.fma(format, a, b, c),
        Op::Sqrt => env.sqrt(format, a),
        Op::Floor => env.to_integral(format, a, ToIntegral::Floor),
        Op::Ceil => env.to_integral(format, a, ToIntegral::Ceil),
        Op::Trunc => env.to_integral(format, a, ToIntegral::Trunc),
        Op::Rint => env.to_integral(format, a, ToIntegral::Rint),
        Op::Canonicalize => env.canonicalize(format, a),
        Op::Rem | Op::And | Op::Or | Op::Xor | Op::Not | Op::Shl | Op::Shr | Op::Bswap => {
            return None;
        }
        not_on_one_type!() => return None,
    })
}

fn cast(
    from: ScalarMode,
    to: ScalarMode,
    a: u64,
    overflow: Overflow,
    env: &mut FpEnv,
) -> Option<u64> {
    let integer = from.int().map_or(a.into(), |int| int.value_of(a));
    Some(match (from.float(), to) {
        (Some(from), ScalarMode::Float(to)) => env.convert(from, to, a, overflow),
        (Some(from), ScalarMode::Int(to)) => env.float_to_int(from, to, a),
        (None, ScalarMode::Float(to)) => env.int_to_float(to, integer, overflow),
        (None, ScalarMode::Int(to)) if overflow == Overflow::Saturate => to.saturate(integer),
        (None, ScalarMode::Int(to)) => to.wrap(integer),
        _ => return None,
    })
}
