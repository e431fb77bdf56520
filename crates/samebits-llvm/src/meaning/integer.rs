//! Integer arithmetic, and when it gives poison or is undefined.

use samebits_graph::Expr;
use samebits_types::{I32, I64, U32, U64};

use super::Builder;
use super::known_bits;
use super::lanes::{Data, Lanes};
use super::logic::{and, like, mask, nonzero, not, or, pick, resized, retyped};

/// The words after an opcode that make some results poison.
#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub nsw: bool,
    pub nuw: bool,
    /// `exact`, `disjoint`, `nneg`, `samesign` or `inbounds`. No opcode has two of them.
    pub special: bool,
    pub fast: crate::FastMath,
}

/// Whether `x` is from `start` up to `end`, which may wrap round.
pub(super) fn is_in_range(x: Lanes<'_>, start: u64, end: u64) -> Expr<'_> {
    let all = x.data().mask();
    ((x.unsigned() - start) & all).lt(end.wrapping_sub(start) & all)
}

fn least(x: Lanes<'_>) -> Expr<'_> {
    like(x.signed(), u64::MAX << (x.width - 1))
}

fn wrapping<'g>(opcode: &str, a: Lanes<'g>, b: Lanes<'g>) -> Lanes<'g> {
    let (x, y) = (a.signed(), b.signed());
    let result = match opcode {
        "add" => x + y,
        "sub" => x - y,
        _ => x * y,
    };
    known_bits::of_arithmetic(opcode, Lanes::derived(a.data().wrap(result), a.width, &[a, b]), a, b)
}

/// Whether `add`, `sub` or `mul` wrapped to give `result`.
fn overflows<'g>(opcode: &str, is_signed: bool, operands: [Lanes<'g>; 3]) -> Expr<'g> {
    let [a, b, result] = operands.map(|x| x.number(is_signed));
    match (opcode, is_signed) {
        ("add", true) => ((result ^ a) & (result ^ b)).lt(0),
        ("add", false) => result.lt(a),
        ("sub", true) => ((a ^ b) & (a ^ result)).lt(0),
        ("sub", false) => a.lt(b),
        _ if operands[0].width <= 32 => {
            let wide = [[U32, I32], [U64, I64]][usize::from(operands[0].width > 16)];
            let [a, b, result] = [a, b, result].map(|x| resized(x, wide[usize::from(is_signed)]));
            (a * b).differs(result)
        }
        (_, false) => a.differs(0) & (result / a).differs(b),
        (_, true) => {
            (a.differs(0) & (result / a).differs(b)) | (a.equals(-1) & b.equals(least(operands[1])))
        }
    }
}

fn bitwise<'g>(opcode: &str, a: Lanes<'g>, b: Lanes<'g>) -> Lanes<'g> {
    let (x, y, either) = (a.value, b.value, or(a.nondet, b.nondet));
    // A bit is settled by an operand that surely has the deciding value there.
    let unsettled = |x, y| and(either, and(or(x, a.nondet), or(y, b.nondet)));
    let (value, nondet) = match opcode {
        "and" => (x & y, unsettled(x, y)),
        "or" => (x | y, unsettled(not(x), not(y))),
        _ => (x ^ y, either),
    };
    Lanes { nondet, ..Lanes::derived(value, a.width, &[a, b]) }
}

fn shifted<'g>(opcode: &str, x: Lanes<'g>, count: Lanes<'g>) -> Expr<'g> {
    x.data().wrap(match opcode {
        _ if x.value.constant() == Some(0) => x.signed(),
        "shl" => x.signed() << count.signed(),
        "ashr" => x.signed() >> count.signed(),
        _ => x.unsigned() >> count.unsigned(),
    })
}

/// The bits of the unsigned `x`, which has `width` of them, in reverse order.
fn reversed(x: Expr<'_>, width: u32) -> Expr<'_> {
    let swap = |x, (step, low): (u32, u64)| {
        let low = like(x, low);
        (x & low) << step | (x >> step & low)
    };
    let steps = [(1, u64::MAX / 3), (2, u64::MAX / 5), (4, u64::MAX / 17)];
    steps.into_iter().fold(x.bswap(), swap) >> (x.element().precision() - width)
}

fn population(x: Expr<'_>) -> Expr<'_> {
    let pairs = x - (x >> 1 & like(x, u64::MAX / 3));
    let nibbles = (pairs & like(x, u64::MAX / 5)) + (pairs >> 2 & like(x, u64::MAX / 5));
    let bytes = (nibbles + (nibbles >> 4)) & like(x, u64::MAX / 17);
    (bytes * like(x, u64::MAX / 255)) >> (x.element().precision() - 8)
}

impl<'g> Builder<'g> {
    /// An instruction on two integers of one type.
    pub fn integer(&mut self, opcode: &str, flags: Flags, a: Lanes<'g>, b: Lanes<'g>) -> Lanes<'g> {
        let (result, broken) = match opcode {
            "add" | "sub" | "mul" => {
                let result = wrapping(opcode, a, b);
                let wrapped = |is_signed| overflows(opcode, is_signed, [a, b, result]);
                (result, [flags.nsw.then(|| wrapped(true)), flags.nuw.then(|| wrapped(false))])
            }
            "and" | "or" | "xor" => {
                (bitwise(opcode, a, b), [flags.special.then(|| nonzero(a.value & b.value)), None])
            }
            "shl" | "lshr" | "ashr" => {
                let result = self.shift(opcode, a, b);
                let loses_bits = |back| shifted(back, result, b).differs(a.value);
                let signed = flags.nsw.then(|| loses_bits("ashr"));
                let other = flags.nuw.then(|| loses_bits("lshr"));
                (result, [signed, other.or(flags.special.then(|| loses_bits("shl")))])
            }
            _ => {
                let is_signed = opcode.starts_with('s');
                self.check_divisor(is_signed, a, b);
                let (x, y) = (a.number(is_signed), b.number(is_signed));
                let value = a.data().wrap(if opcode.ends_with("div") { x / y } else { x % y });
                let inexact = flags.special.then(|| nonzero(x % y));
                let result = Lanes::derived(value, a.width, &[a, b]);
                (known_bits::of_arithmetic(opcode, result, a, b), [inexact, None])
            }
        };
        broken.into_iter().flatten().fold(result, |result, is| self.poison_if(result, is, &[a, b]))
    }

    fn shift(&self, opcode: &str, x: Lanes<'g>, count: Lanes<'g>) -> Lanes<'g> {
        let result = Lanes::derived(shifted(opcode, x, count), x.width, &[x, count]);
        let nondet =
            or(shifted(opcode, x.nondet_bits(), count), mask(count.is_nondet(), x.nondet.ty()));
        let is_oversized = match count.known() {
            Some(count) => like(x.poison, (count >= x.width.into()).into()),
            None => {
                known_bits::greatest(Lanes { nondet: self.open_bits(count), ..count }).ge(x.width)
            }
        };
        Lanes { nondet, ..result }.poisoned(is_oversized)
    }

    fn check_divisor(&mut self, is_signed: bool, a: Lanes<'g>, b: Lanes<'g>) {
        self.forbid(or(b.poison, self.may_equal(b, like(b.value, 0))));
        if is_signed {
            let may_be_least =
                or(a.poison, self.may_equal(a, like(a.value, u64::MAX << (a.width - 1))));
            self.forbid(and(self.may_equal(b, like(b.value, u64::MAX)), may_be_least));
        }
    }

    /// `icmp`, if `predicate` is one of its own.
    pub fn compare_integers(
        &self,
        predicate: &str,
        flags: Flags,
        a: Lanes<'g>,
        b: Lanes<'g>,
    ) -> Option<Lanes<'g>> {
        let [x, y] = [a, b].map(|operand| operand.number(predicate.starts_with('s')));
        let value = match predicate {
            "eq" => a.value.equals(b.value),
            "ne" => a.value.differs(b.value),
            "slt" | "ult" => x.lt(y),
            "sle" | "ule" => x.le(y),
            "sgt" | "ugt" => x.gt(y),
            "sge" | "uge" => x.ge(y),
            _ => return None,
        };
        let result = known_bits::of_comparison(predicate, Lanes::derived(value, 1, &[a, b]), a, b);
        Some(match flags.special {
            true => self.poison_if(result, (a.signed() ^ b.signed()).lt(0), &[a, b]),
            false => result,
        })
    }

    /// The wrapped result of `add`, `sub` or `mul`, and whether it did wrap.
    pub fn with_overflow(
        &self,
        opcode: &str,
        is_signed: bool,
        a: Lanes<'g>,
        b: Lanes<'g>,
    ) -> [Lanes<'g>; 2] {
        let result = wrapping(opcode, a, b);
        [result, Lanes::derived(overflows(opcode, is_signed, [a, b, result]), 1, &[a, b])]
    }

    /// `scmp` or `ucmp`: -1, 0 or 1.
    pub fn three_way(&self, is_signed: bool, a: Lanes<'g>, b: Lanes<'g>, to: Data) -> Lanes<'g> {
        let (x, y) = (a.number(is_signed), b.number(is_signed));
        Lanes::derived(mask(x.lt(y), to.ty) - mask(x.gt(y), to.ty), to.width, &[a, b])
    }

    /// `abs`, `ctlz` or `cttz`, whose one awkward input may be declared poison.
    pub fn with_awkward_input(&self, name: &str, a: Lanes<'g>, is_poison: bool) -> Lanes<'g> {
        let (x, all) = (a.unsigned(), a.data().mask());
        let trailing_zeros = |x: Expr<'g>| population(!x & (x - 1) & all);
        let (value, awkward) = match name {
            "abs" => (a.signed().abs(), u64::MAX << (a.width - 1)),
            "cttz" => (trailing_zeros(x), 0),
            _ => (trailing_zeros(reversed(x, a.width)), 0),
        };
        let mut result = Lanes::derived(a.data().wrap(value), a.width, &[a]);
        if name != "abs" {
            result = known_bits::at_most(result, || like(x, a.width.into()));
        }
        if is_poison { result.poisoned(self.may_equal(a, like(a.value, awkward))) } else { result }
    }

    /// The intrinsic `name` on integers of one type, if there is one.
    pub fn integer_intrinsic(&self, name: &str, operands: &[Lanes<'g>]) -> Option<Lanes<'g>> {
        let (&first, is_signed) = (operands.first()?, name.starts_with('s'));
        let (width, x) = (first.width, first.number(is_signed));
        let value = match (name, operands) {
            ("smin" | "umin", &[_, b]) => x.min(b.number(is_signed)),
            ("smax" | "umax", &[_, b]) => x.max(b.number(is_signed)),
            ("ctpop", [_]) => {
                let count = Lanes::derived(first.data().wrap(population(x)), width, operands);
                return Some(known_bits::at_most(count, || like(x, width.into())));
            }
            ("bitreverse", [_]) => reversed(x, width),
            ("bswap", [_]) if width == x.element().precision() => first.signed().bswap(),
            ("bswap", [_]) if width % 16 == 0 => x.bswap() >> (x.element().precision() - width),
            ("sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat", &[a, b]) => {
                let [result, wrapped] = self.with_overflow(&name[1..4], is_signed, a, b);
                let limit = match name {
                    "uadd.sat" => like(x, u64::MAX),
                    "usub.sat" => like(x, 0),
                    _ => pick(x.lt(0), least(a), not(least(a))),
                };
                pick(wrapped.value, limit, retyped(result.signed(), x.element()))
            }
            ("fshl" | "fshr", &[_, low, count]) => {
                let count = count.unsigned() % width;
                let (low, rest) = (low.unsigned(), x.literal(width) - count);
                match name {
                    "fshl" => pick(count.equals(0), x, x << count | low >> rest),
                    _ => pick(count.equals(0), low, x << rest | low >> count),
                }
            }
            _ => return None,
        };
        Some(Lanes::derived(first.data().wrap(value), width, operands))
    }
}
