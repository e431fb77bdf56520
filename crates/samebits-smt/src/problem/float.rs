//! The ops on floats. Arithmetic reads bits as a number, and writes a number as bits, each through the denormal mode.

use samebits_fpenv::{Denormal, Float, Overflow, Rounding};
use samebits_graph::{Node, Op};
use samebits_types::{ScalarFloatMode, ScalarIntMode, ScalarMode};

use super::Problem;
use crate::terms::{Function, Sort, Term, sizes};

fn rounding_name(rounding: Rounding) -> Option<&'static str> {
    Some(match rounding {
        Rounding::TiesToEven => "RNE",
        Rounding::TiesAway => "RNA",
        Rounding::TowardZero => "RTZ",
        Rounding::Up => "RTP",
        Rounding::Down => "RTN",
        _ => return None,
    })
}

impl Problem<'_> {
    /// The number that `bits` stand for.
    pub(super) fn number(&mut self, format: ScalarFloatMode, bits: Term) -> Term {
        let known = self
            .numbers
            .get(&bits)
            .copied()
            .filter(|&it| self.terms.sort(it) == Sort::Float(format));
        known.unwrap_or_else(|| self.decoded(format, bits))
    }

    fn decoded(&mut self, format: ScalarFloatMode, bits: Term) -> Term {
        self.terms.apply(Sort::Float(format), format!("(_ to_fp {})", sizes(format)), &[bits])
    }

    fn literal(&mut self, format: ScalarFloatMode, value: f64) -> Term {
        let bits = self.constant(format.into(), Float::from_f64(format, value).bits());
        self.decoded(format, bits.term)
    }

    /// The bits of `number`. SMT-LIB has no such function, so they are a variable that is held to it.
    fn encoded(&mut self, format: ScalarFloatMode, number: Term) -> Term {
        if let Some(&bits) = self.encodings.get(&number) {
            return bits;
        }
        let (bits, nan) = (
            self.terms.variable(format.bit_size()),
            self.constant(format.into(), format.quiet_nan()),
        );
        let (decoded, is_nan) =
            (self.decoded(format, bits), self.terms.test("fp.isNaN", &[number]));
        let (is_the_nan, is_equal) =
            (self.terms.equal(bits, nan.term), self.terms.equal(decoded, number));
        let axiom = self.terms.select(is_nan, is_the_nan, is_equal);
        self.terms.attach(bits, axiom);
        self.numbers.insert(bits, number);
        self.encodings.insert(number, bits);
        bits
    }

    fn flushed(&mut self, format: ScalarFloatMode, x: Term, mode: Denormal) -> Term {
        let [zero, negative] = [0.0, -0.0].map(|it| self.literal(format, it));
        let is_negative = self.terms.test("fp.isNegative", &[x]);
        let zero = match mode {
            Denormal::PreserveSign => self.terms.select(is_negative, negative, zero),
            Denormal::PositiveZero => zero,
            _ => return x,
        };
        let is_subnormal = self.terms.test("fp.isSubnormal", &[x]);
        self.terms.select(is_subnormal, zero, x)
    }

    fn read(&mut self, format: ScalarFloatMode, bits: Term) -> Term {
        let mode = self.modes.of(format).input;
        if let Some(bits) = self.terms.value(bits) {
            let flushed = self.constant(format.into(), mode.flush(format, bits));
            return self.decoded(format, flushed.term);
        }
        let number = self.number(format, bits);
        self.flushed(format, number, mode)
    }

    fn write(&mut self, format: ScalarFloatMode, number: Term) -> Term {
        let flushed = self.flushed(format, number, self.modes.of(format).output);
        self.encoded(format, flushed)
    }

    pub(super) fn selected(
        &mut self,
        element: ScalarMode,
        condition: Term,
        a: Term,
        b: Term,
    ) -> Term {
        let bits = self.terms.select(condition, a, b);
        if let Some(format) = element.float().filter(|_| bits != a && bits != b) {
            let [a, b] = [a, b].map(|bits| self.number(format, bits));
            let number = self.terms.select(condition, a, b);
            self.numbers.insert(bits, number);
        }
        bits
    }

    /// `neg`, `abs` or `copysign`.
    fn with_sign(&mut self, op: Op, format: ScalarFloatMode, a: Term, b: Term) -> Term {
        let [sign, rest] = [format.sign_mask(), !format.sign_mask()]
            .map(|it| self.constant(format.into(), it).term);
        let magnitude = self.terms.closed("bvand", &[a, rest]);
        let (bits, operator) = match op {
            Op::Neg => (self.terms.closed("bvxor", &[a, sign]), "fp.neg"),
            Op::Abs => (magnitude, "fp.abs"),
            _ => {
                let sign = self.terms.closed("bvand", &[b, sign]);
                return self.terms.closed("bvor", &[magnitude, sign]);
            }
        };
        let number = self.number(format, a);
        self.numbers.insert(bits, self.terms.closed(operator, &[number]));
        bits
    }

    pub(super) fn on_floats(
        &mut self,
        op: Op,
        format: ScalarFloatMode,
        operands: &[Term],
    ) -> Option<Term> {
        if matches!(op, Op::Neg | Op::Abs | Op::CopySign) {
            return Some(self.with_sign(op, format, operands[0], *operands.last()?));
        }
        let mut x = Vec::from_iter(operands.iter().map(|&bits| self.read(format, bits)));
        let number = match op {
            Op::Eq | Op::Ne => {
                let is_equal = self.terms.test("fp.eq", &x);
                return Some(if op == Op::Eq {
                    is_equal
                } else {
                    self.terms.test("not", &[is_equal])
                });
            }
            Op::Lt => return Some(self.terms.test("fp.lt", &x)),
            Op::Le => return Some(self.terms.test("fp.leq", &x)),
            Op::Sub => {
                x[1] = self.terms.closed("fp.neg", &x[1..]);
                self.arithmetic(Op::Add, format, x)
            }
            Op::Add | Op::Mul | Op::Div | Op::Fma | Op::Sqrt => self.arithmetic(op, format, x),
            Op::Min | Op::Max | Op::Minimum | Op::Maximum => self.extreme(op, x[0], x[1]),
            Op::Floor => self.terms.closed("fp.roundToIntegral RTN", &x),
            Op::Ceil => self.terms.closed("fp.roundToIntegral RTP", &x),
            Op::Trunc => self.terms.closed("fp.roundToIntegral RTZ", &x),
            Op::Rint => self.terms.closed("fp.roundToIntegral RNE", &x),
            Op::Canonicalize => x[0],
            _ if op.math_function().is_some() || op.is_estimate() => {
                self.math(op, format, operands, &x)
            }
            _ => return None,
        };
        Some(self.write(format, number))
    }

    fn named(
        &mut self,
        op: Op,
        format: ScalarFloatMode,
        meaning: Option<String>,
        operands: &[Term],
    ) -> Term {
        let (name, sort) = (format!("{op}_{format}"), Sort::Float(format));
        self.terms
            .functions
            .insert(name.clone(), Function { sort, arity: operands.len(), meaning });
        self.terms.apply(sort, name, operands)
    }

    fn arithmetic(&mut self, op: Op, format: ScalarFloatMode, mut operands: Vec<Term>) -> Term {
        if op.is_commutative() {
            operands[..2].sort();
        }
        self.named(op, format, Some(format!("fp.{op} RNE")), &operands)
    }

    /// SMT-LIB's own `fp.min` may give either zero.
    fn extreme(&mut self, op: Op, a: Term, b: Term) -> Term {
        let [low, high] = if matches!(op, Op::Min | Op::Minimum) { [a, b] } else { [b, a] };
        let (is_equal, is_less) =
            (self.terms.test("fp.eq", &[a, b]), self.terms.test("fp.lt", &[low, high]));
        let is_negative = self.terms.test("fp.isNegative", &[low]);
        let is_first = self.terms.select(is_equal, is_negative, is_less);
        let ordered = self.terms.select(is_first, a, b);
        [(a, b), (b, a)].into_iter().fold(ordered, |rest, (x, other)| {
            let is_nan = self.terms.test("fp.isNaN", &[x]);
            self.terms.select(is_nan, if matches!(op, Op::Min | Op::Max) { other } else { x }, rest)
        })
    }

    /// An uninterpreted function of `numbers`, which are read from `operands`.
    fn math(
        &mut self,
        op: Op,
        format: ScalarFloatMode,
        operands: &[Term],
        numbers: &[Term],
    ) -> Term {
        let result = self.named(op, format, None, numbers);
        let Some(math) = self.math.filter(|math| math.has(op, format)) else { return result };
        let special = [0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        let special = special.map(|it| Float::from_f64(format, it).bits());
        let input = self.modes.of(format).input;
        let as_read =
            |bits| if format.is_nan(bits) { format.quiet_nan() } else { input.flush(format, bits) };
        let points =
            |&x: &Term| self.terms.value(x).map_or(special.to_vec(), |bits| vec![as_read(bits)]);
        let mut points = Vec::from_iter(operands.iter().map(points));
        points.resize(2, vec![0]);
        for point in points[0].iter().flat_map(|&x| points[1].iter().map(move |&y| [x, y])) {
            let value = math.evaluate(op, format, &point[..numbers.len()]);
            let axiom = self.is_number(format, result, value);
            let axiom = numbers.iter().zip(point).fold(axiom, |axiom, (&x, bits)| {
                let is_there = self.is_number(format, x, bits);
                self.terms.test("=>", &[is_there, axiom])
            });
            self.terms.attach(result, axiom);
        }
        if op == Op::Pow {
            let one = self.literal(format, 1.0);
            for (x, at, value) in
                [(1, 0.0, one), (1, -0.0, one), (0, 1.0, one), (1, 1.0, numbers[0])]
            {
                let is_there =
                    self.is_number(format, numbers[x], Float::from_f64(format, at).bits());
                let has_value = self.terms.equal(result, value);
                let axiom = self.terms.test("=>", &[is_there, has_value]);
                self.terms.attach(result, axiom);
            }
        }
        result
    }

    fn is_number(&mut self, format: ScalarFloatMode, x: Term, bits: u64) -> Term {
        let bits = self.constant(format.into(), bits);
        let wanted = self.decoded(format, bits.term);
        self.terms.equal(x, wanted)
    }

    pub(super) fn cast(&mut self, node: &Node, x: Term) -> Option<Term> {
        let (from, to) = (node.operand_element(), node.ty().element());
        let (rounding, saturates) =
            (rounding_name(node.rounding(0))?, node.overflow() == Overflow::Saturate);
        let is_signed = from.int().is_some_and(|int| int.is_signed());
        let Some(format) = to.float() else {
            return Some(match (from.float(), from.int().filter(|_| saturates)) {
                (Some(format), _) => self.as_integer(format, x, rounding, to.int()?),
                (None, Some(from)) => self.saturated(from, x, to.int()?),
                (None, None) => self.terms.resized(x, is_signed, to.bit_size()),
            });
        };
        let (operand, operator) = match from.float() {
            Some(from) => (self.read(from, x), "to_fp"),
            None if is_signed => (x, "to_fp"),
            None => (self.terms.resized(x, false, from.bit_size()), "to_fp_unsigned"),
        };
        let mut number = match from == to {
            true => operand,
            false => self.terms.apply(
                Sort::Float(format),
                format!("(_ {operator} {}) {rounding}", sizes(format)),
                &[operand],
            ),
        };
        for is_negative in [false, true].into_iter().filter(|_| saturates) {
            let is_infinite = self.is_number(
                format,
                number,
                format.with_sign(format.exponent_mask(), is_negative),
            );
            let limit = self.constant(to, format.with_sign(format.max_finite(), is_negative));
            let limit = self.decoded(format, limit.term);
            number = self.terms.select(is_infinite, limit, number);
        }
        Some(self.write(format, number))
    }

    /// SMT-LIB leaves the result open for a NaN, and beyond the range.
    fn as_integer(
        &mut self,
        format: ScalarFloatMode,
        x: Term,
        rounding: &str,
        int: ScalarIntMode,
    ) -> Term {
        let number = self.read(format, x);
        let whole = self.terms.closed(format!("fp.roundToIntegral {rounding}"), &[number]);
        let operator = format!(
            "(_ fp.to_{}bv {}) RTZ",
            if int.is_signed() { 's' } else { 'u' },
            int.bit_size()
        );
        let inside = self.terms.apply(Sort::Bits(int.bit_size()), operator, &[whole]);
        // In a narrow format an end may round to an infinity, which is itself beyond it.
        let [low, high] =
            [int.min_value(), int.max_value() + 1].map(|end| self.literal(format, end as f64));
        let cases = [
            ("fp.leq", &[whole, low][..], int.min_value()),
            ("fp.geq", &[whole, high], int.max_value()),
            ("fp.isNaN", &[whole], 0),
        ];
        cases.into_iter().fold(inside, |rest, (test, operands, value)| {
            let (is_beyond, value) =
                (self.terms.test(test, operands), self.constant(int.into(), int.wrap(value)));
            self.terms.select(is_beyond, value.term, rest)
        })
    }
}
