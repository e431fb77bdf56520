//! The meaning of each op, which the interpreter and the constant folder share.

use samebits_fpenv::{FpEnv, Overflow, ToIntegral};
use samebits_types::{ScalarFloatMode, ScalarIntMode, ScalarMode};

use crate::Lanewise::{self, *};
use crate::{Node, Op, View};

impl Node {
    /// Whether each lane of the result depends only on the same lane of each operand.
    #[inline(always)]
    pub fn is_lanewise(&self) -> bool {
        match self.op().view() {
            View::Lanewise(Bitcast) => self.operand_element().size() == self.ty().element().size(),
            View::Lanewise(_) | View::Math(_) => true,
            View::Leaf(_) | View::CrossLane(_) | View::Array(_) | View::Reduction(_) => false,
        }
    }

    /// One lane of the result, from that lane of each operand; lanes past the arity are ignored.
    /// `None` for a math op, and for a node that is not [lanewise](Self::is_lanewise).
    #[inline(always)]
    pub fn evaluate(&self, operands: [u64; 3], env: &mut FpEnv) -> Option<u64> {
        let View::Lanewise(op) = self.op().view() else { return None };
        let ([a, b, c], from) = (operands, self.operand_element());
        match (op, from) {
            (Select, _) => Some(if a != 0 { b } else { c }),
            (Call, _) if c == 0 => Some(0),
            (Call, _) => self.callee().map(|callee| callee.evaluate([a, b], env)),
            (Bitcast, _) => self.is_lanewise().then_some(a),
            (ToWord | FromWord, _) => Some(a & self.ty().element().mask()),
            (Cast | CastSat | CastRounded | CastStochastic, _) => cast(self, a, b as u32, env),
            (Lookup, ScalarMode::Int(int)) => self
                .table()
                .map(|table| table[int.value_of(a).clamp(0, table.len() as i128 - 1) as usize]),
            (PowInt, ScalarMode::Int(exponent)) => {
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

#[inline(always)]
fn integer(op: Lanewise, int: ScalarIntMode, a: u64, b: u64) -> Option<u64> {
    let (x, y, count) = (int.value_of(a), int.value_of(b), b & u64::from(int.bit_size() - 1));
    Some(int.wrap(match op {
        Add => x + y,
        Sub => x - y,
        Mul => x.wrapping_mul(y),
        Div => x.checked_div(y).unwrap_or(0),
        Rem => x.checked_rem(y).unwrap_or(x),
        Neg => -x,
        Abs => x.abs(),
        Min => x.min(y),
        Max => x.max(y),
        And => x & y,
        Or => x | y,
        Xor => x ^ y,
        Not => !x,
        Shl => x << count,
        Shr => x >> count,
        Bswap => (a.swap_bytes() >> (64 - int.bit_size())).into(),
        Eq => (x == y).into(),
        Ne => (x != y).into(),
        Lt => (x < y).into(),
        Le => (x <= y).into(),
        Fma | Sqrt | CopySign | Minimum | Maximum => return None,
        Floor | Ceil | Trunc | Rint | Canonicalize => return None,
        Select | XPow | RcpEstimate | RsqrtEstimate | PowInt | Lookup | Call => return None,
        Cast | CastSat | CastRounded | CastStochastic | ToWord | FromWord | Bitcast => return None,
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
fn float(
    op: Lanewise,
    format: ScalarFloatMode,
    [a, b, c]: [u64; 3],
    env: &mut FpEnv,
) -> Option<u64> {
    Some(match op {
        Add => env.add(format, a, b),
        Sub => env.sub(format, a, b),
        Mul => env.mul(format, a, b),
        Div => env.div(format, a, b),
        Neg => format.negate(a),
        Abs => format.with_sign(a, false),
        CopySign => format.with_sign(a, format.is_negative(b)),
        Min => env.min(format, a, b),
        Max => env.max(format, a, b),
        Minimum => env.minimum(format, a, b),
        Maximum => env.maximum(format, a, b),
        Eq => env.equal(format, a, b).into(),
        Ne => (!env.equal(format, a, b)).into(),
        Lt => env.less(format, a, b).into(),
        Le => env.less_equal(format, a, b).into(),
        Fma => env.fma(format, a, b, c),
        Sqrt => env.sqrt(format, a),
        Floor => env.to_integral(format, a, ToIntegral::Floor),
        Ceil => env.to_integral(format, a, ToIntegral::Ceil),
        Trunc => env.to_integral(format, a, ToIntegral::Trunc),
        Rint => env.to_integral(format, a, ToIntegral::Rint),
        Canonicalize => env.canonicalize(format, a),
        Rem | And | Or | Xor | Not | Shl | Shr | Bswap => {
            return None;
        }
        Select | XPow | RcpEstimate | RsqrtEstimate | PowInt | Lookup | Call => return None,
        Cast | CastSat | CastRounded | CastStochastic | ToWord | FromWord | Bitcast => return None,
    })
}

fn cast(node: &Node, a: u64, random: u32, env: &mut FpEnv) -> Option<u64> {
    let (from, to) = (node.operand_element(), node.ty().element());
    let (overflow, rounding) = (node.overflow(), node.rounding(random));
    let integer = from.int().map_or(a.into(), |int| int.value_of(a));
    Some(match (from.float(), to) {
        (Some(from), ScalarMode::Float(to)) => env.convert_rounded(from, to, a, overflow, rounding),
        (Some(from), ScalarMode::Int(to)) => env.float_to_int_rounded(from, to, a, rounding),
        (None, ScalarMode::Float(to)) => env.int_to_float_rounded(to, integer, overflow, rounding),
        (None, ScalarMode::Int(to)) if overflow == Overflow::Saturate => to.saturate(integer),
        (None, ScalarMode::Int(to)) => to.wrap(integer),
        _ => return None,
    })
}
