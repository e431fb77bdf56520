//! Float arithmetic, and the choices that LLVM leaves open in it.

use samebits_fpenv::{Denormal, FloatClass, Overflow, Rounding};
use samebits_graph::{Expr, Op, exact};
use samebits_types::{I32, I64};

use super::lanes::{Data, Lanes};
use super::logic::{and, bits, format_of, is_in_class, like, nonzero, not, or, pick, resized};
use super::nan::{free_nan_bits, observed, with_nans_recognised};
use super::undef::bits_differ;
use super::{Builder, Flags};
use crate::Read;

impl<'g> Builder<'g> {
    /// `first`, or in a model whichever of the two a new parameter says.
    fn choose(&mut self, first: Expr<'g>, second: Expr<'g>, effect: &'static str) -> Expr<'g> {
        if self.role.is_none() {
            return first;
        }
        let are_nans = first.differs(first) & second.differs(second);
        self.choice(bits_differ(first, second) & !are_nans, effect).select(second, first)
    }

    /// `x` through the output mode, if the graph has left that to us.
    fn flushed(&self, x: Expr<'g>) -> Option<Expr<'g>> {
        let zero = match self.optional_flush?.of(format_of(x)).output {
            Denormal::PreserveSign => like(x, 0).copysign(x),
            Denormal::PositiveZero => like(x, 0),
            _ => return None,
        };
        Some(pick(is_in_class(x, FloatClass::SUBNORMAL), zero, x))
    }

    /// `x`, which a model may choose to flush.
    fn output(&mut self, x: Expr<'g>) -> Expr<'g> {
        self.flushed(x).map_or(x, |flushed| self.choose(flushed, x, "leaves its result unflushed"))
    }

    /// An op on floats of one type. There are as many as it takes.
    pub fn arithmetic(&mut self, op: Op, operands: &[Lanes<'g>]) -> Lanes<'g> {
        let values: Vec<Expr<'g>> = operands.iter().map(|x| x.value).collect();
        let value = self.graph.try_apply(op, &values).expect("the caller checked the operands");
        match op {
            Op::Floor | Op::Ceil | Op::Trunc | Op::Rint => self.computed(value, operands),
            Op::Canonicalize => self.canonical(self.flushed(value).unwrap_or(value), operands[0]),
            _ => self.rounded(value, operands),
        }
    }

    /// The result of arithmetic that can give a subnormal.
    pub(super) fn rounded(&mut self, value: Expr<'g>, operands: &[Lanes<'g>]) -> Lanes<'g> {
        let value = self.output(value);
        self.computed(value, operands)
    }

    /// `minnum` or `maxnum`. Of two zeros it may give either, and for a signalling NaN it may give a
    /// NaN or the other operand.
    fn legacy_extreme(&mut self, is_max: bool, a: Lanes<'g>, b: Lanes<'g>) -> Lanes<'g> {
        let (x, y) = (a.value, b.value);
        let (wanted, opposite) = if is_max { (x.max(y), x.min(y)) } else { (x.min(y), x.max(y)) };
        let signals = or(self.may_signal(a), self.may_signal(b));
        let nan = like(x, format_of(x).quiet_nan());
        let other = pick(signals, nan, x.equals(y).select(opposite, wanted));
        let chosen =
            self.choose(wanted, other, "gives the other zero, or passes on a signalling NaN");
        self.rounded(chosen, &[a, b])
    }

    /// The intrinsic `name` on floats of one type, if there is one.
    pub fn float_intrinsic(&mut self, name: &str, operands: &[Lanes<'g>]) -> Option<Lanes<'g>> {
        let sign = |x: Lanes<'g>| like(x.nondet, 1 << (x.width - 1));
        let op = match (name, operands) {
            ("fabs", &[a]) => {
                let [nondet, nan_bits] = [a.nondet, a.nan_bits].map(|bits| and(bits, not(sign(a))));
                return Some(Lanes { value: a.value.abs(), nondet, nan_bits, ..a });
            }
            ("copysign", &[a, b]) => {
                let [nondet, nan_bits] = [a.nondet, a.nan_bits].map(|bits| and(bits, not(sign(a))));
                let (mut value, mut of_b) =
                    (a.value.copysign(b.value), and(observed(b).nondet, sign(a)));
                let is_free = nonzero(and(free_nan_bits(b), sign(a)));
                if let Some(is_flipped) = self.flip(is_free, "takes the other sign from a NaN") {
                    (value, of_b) = (pick(is_flipped, -value, value), and(b.nondet, sign(a)));
                }
                let (result, nondet) = (Lanes::derived(value, a.width, operands), or(nondet, of_b));
                return Some(with_nans_recognised(Lanes { nondet, nan_bits, ..result }));
            }
            ("fmuladd", &[a, b, c]) => {
                let unfused = self.output(a.value * b.value) + c.value;
                let chosen = self.choose(unfused, a.value.fma(b.value, c.value), "is fused");
                return Some(self.rounded(chosen, operands));
            }
            ("minnum" | "maxnum", &[a, b]) => {
                return Some(self.legacy_extreme(name == "maxnum", a, b));
            }
            ("fdim", &[a, b]) => {
                let difference = pick(a.value.le(b.value), like(a.value, 0), a.value - b.value);
                return Some(self.rounded(difference, operands));
            }
            ("round", &[a]) => return Some(self.computed(exact::round(a.value).ok()?, operands)),
            ("fmod" | "remainder" | "nextafter", &[a, b]) => {
                let build = match name {
                    "fmod" => exact::fmod,
                    "remainder" => exact::remainder,
                    _ => exact::nextafter,
                };
                return Some(self.rounded(build(a.value, b.value).ok()?, operands));
            }
            ("minimumnum", _) => Op::Min,
            ("maximumnum", _) => Op::Max,
            ("nearbyint" | "roundeven", _) => Op::Rint,
            ("sqrt" | "fma" | "minimum" | "maximum" | "canonicalize", _)
            | ("floor" | "ceil" | "trunc" | "rint", _) => Op::from_name(name)?,
            _ => Op::from_name(name)?.math_function()?.op(),
        };
        (op.arity() == operands.len()).then(|| self.arithmetic(op, operands))
    }

    pub fn ldexp(&mut self, x: Lanes<'g>, exponent: Lanes<'g>) -> Option<Lanes<'g>> {
        let n = resized(exponent.signed(), I64).max(i32::MIN).min(i32::MAX).cast(I32);
        Some(self.rounded(exact::ldexp(x.value, n).ok()?, &[x, exponent]))
    }

    /// `x` to an integer power, by squaring from the exponent's low bit, as compiler-rt does.
    pub fn powi(&mut self, x: Lanes<'g>, exponent: Lanes<'g>) -> Lanes<'g> {
        let n = resized(exponent.signed(), I64);
        let (size, one) = (self.folded(n.abs()), like(x.value, format_of(x.value).one()));
        let bits = size.constant().map_or(exponent.width, |size| u64::BITS - size.leading_zeros());
        let (mut power, mut square) = (one, x.value);
        for bit in 0..bits {
            power = pick(self.folded(nonzero(size >> bit & 1)), power * square, power);
            square = square * square;
        }
        let value = pick(self.folded(n.lt(0)), one / power, power);
        self.rounded(value, &[x, exponent])
    }

    /// `lround` or `lrint` of the integral `whole`. What does not fit may give any value.
    pub fn integral_to_int(&mut self, whole: Lanes<'g>, to: Data) -> Read<Lanes<'g>> {
        let exact = self.convert("fptosi", Flags::default(), whole, to)?;
        Ok(self.freeze(exact).poisoned(whole.poison))
    }

    /// The fraction and the integral part, each with the sign of `x`.
    pub fn modf(&mut self, x: Lanes<'g>) -> [Lanes<'g>; 2] {
        let (whole, zero) = (x.value.trunc(), like(x.value, 0));
        let fraction = pick(is_in_class(x.value, FloatClass::INFINITY), zero, x.value - whole);
        let fraction =
            pick(is_in_class(x.value, FloatClass::NAN), whole, fraction.copysign(x.value));
        [self.rounded(fraction, &[x]), self.computed(whole, &[x])]
    }

    /// `llvm.fptrunc.round`.
    pub fn narrowed(&mut self, x: Lanes<'g>, to: Data, rounding: Rounding) -> Lanes<'g> {
        self.rounded(x.value.cast_rounded(to.ty.element(), rounding, Overflow::Plain), &[x])
    }

    /// The fraction, and the exponent as an `i32`. LLVM leaves that open for an infinity or a NaN.
    pub fn frexp(&mut self, x: Lanes<'g>) -> Option<[Lanes<'g>; 2]> {
        let [fraction, exponent] = exact::frexp(x.value).ok()?;
        let mut exponent = Lanes::derived(exponent, 32, &[x]);
        let is_finite = x.value.abs().lt(f64::INFINITY);
        exponent.nondet = pick(is_finite, exponent.nondet, like(exponent.nondet, u32::MAX.into()));
        Some([self.computed(fraction, &[x]), exponent])
    }

    /// `fcmp`, if `predicate` is one of its own.
    pub fn compare_floats(&self, predicate: &str, a: Lanes<'g>, b: Lanes<'g>) -> Option<Lanes<'g>> {
        let (x, y) = (a.value, b.value);
        let is_nan = |x: Expr<'g>| match x.constant() {
            Some(value) => like(a.poison, format_of(x).is_nan(value).into()),
            None => x.differs(x),
        };
        let value = match predicate {
            "false" | "true" => bits(x, a.poison.ty(), (predicate == "true").into()),
            "oeq" => x.equals(y),
            "une" => x.differs(y),
            "olt" => x.lt(y),
            "ole" => x.le(y),
            "ogt" => x.gt(y),
            "oge" => x.ge(y),
            "uge" => !x.lt(y),
            "ugt" => !x.le(y),
            "ule" => !x.gt(y),
            "ult" => !x.ge(y),
            "one" => x.lt(y) | x.gt(y),
            "ueq" => !(x.lt(y) | x.gt(y)),
            "uno" => or(is_nan(x), is_nan(y)),
            "ord" => not(or(is_nan(x), is_nan(y))),
            _ => return None,
        };
        Some(Lanes::derived(value, 1, &[a, b]))
    }
}
