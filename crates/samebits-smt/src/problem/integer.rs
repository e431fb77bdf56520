//! The ops on integers and `bool`s.

use samebits_graph::Op;
use samebits_types::{BOOL, ScalarIntMode, ScalarMode};

use super::Problem;
use crate::terms::{Sort, Term};

impl Problem<'_> {
    /// `relation` is `lt` or `le`.
    pub(super) fn ordered(&mut self, relation: &str, element: ScalarMode, pair: [Term; 2]) -> Term {
        let sign = if element.int().is_some_and(|int| int.is_signed()) { 's' } else { 'u' };
        let pair = pair.map(|x| self.terms.resized(x, false, element.bit_size()));
        self.terms.test(&format!("bv{sign}{relation}"), &pair)
    }

    pub(super) fn on_integers(
        &mut self,
        op: Op,
        element: ScalarMode,
        operands: &[Term],
    ) -> Option<Term> {
        let (a, b, width) = (*operands.first()?, *operands.last()?, element.bit_size());
        let is_signed = element.int().is_some_and(|int| int.is_signed());
        let (signed, zero) =
            (|yes, no| if is_signed { yes } else { no }, self.constant(element, 0).term);
        Some(match op {
            Op::And | Op::Or | Op::Xor | Op::Not if element == BOOL => {
                self.terms.test(op.name(), operands)
            }
            Op::And | Op::Or | Op::Xor | Op::Not | Op::Add | Op::Sub | Op::Mul | Op::Neg => {
                self.terms.closed(format!("bv{op}"), operands)
            }
            Op::Div => {
                let (is_zero, quotient) = (
                    self.terms.equal(b, zero),
                    self.terms.closed(signed("bvsdiv", "bvudiv"), operands),
                );
                self.terms.select(is_zero, zero, quotient)
            }
            Op::Rem => self.terms.closed(signed("bvsrem", "bvurem"), operands),
            Op::Abs => {
                let (is_negative, negated) =
                    (self.ordered("lt", element, [a, zero]), self.terms.closed("bvneg", &[a]));
                self.terms.select(is_negative, negated, a)
            }
            Op::Min | Op::Max => {
                let is_first =
                    self.ordered("lt", element, if op == Op::Min { [a, b] } else { [b, a] });
                self.terms.select(is_first, a, b)
            }
            Op::Shl | Op::Shr => {
                let mask = self.constant(element, u64::from(width) - 1).term;
                let count = self.terms.closed("bvand", &[b, mask]);
                self.terms.closed(
                    if op == Op::Shl { "bvshl" } else { signed("bvashr", "bvlshr") },
                    &[a, count],
                )
            }
            Op::Bswap => (8..width).step_by(8).fold(self.terms.resized(a, false, 8), |high, at| {
                let byte =
                    self.terms.apply(Sort::Bits(8), format!("(_ extract {} {at})", at + 7), &[a]);
                self.terms.apply(Sort::Bits(at + 8), "concat", &[high, byte])
            }),
            Op::Eq => self.terms.equal(a, b),
            Op::Ne => self.terms.test("distinct", operands),
            Op::Lt | Op::Le => self.ordered(op.name(), element, [a, b]),
            _ => return None,
        })
    }

    /// The nearest value of `to`.
    pub(super) fn saturated(&mut self, from: ScalarIntMode, x: Term, to: ScalarIntMode) -> Term {
        let mut result = self.terms.resized(x, from.is_signed(), to.bit_size());
        for (limit, is_low) in [(to.min_value(), true), (to.max_value(), false)] {
            if from.holds(limit) {
                let [own, wanted] =
                    [from, to].map(|int| self.constant(int.into(), int.wrap(limit)).term);
                let is_beyond =
                    self.ordered("lt", from.into(), if is_low { [x, own] } else { [own, x] });
                result = self.terms.select(is_beyond, wanted, result);
            }
        }
        result
    }

    pub(super) fn lookup(
        &mut self,
        int: ScalarIntMode,
        index: Term,
        element: ScalarMode,
        table: &[u64],
    ) -> Option<Term> {
        let mut result = self.constant(element, *table.first()?).term;
        for (&bits, at) in table.iter().zip(0..).skip(1).take_while(|it| int.holds(it.1)) {
            let (place, entry) =
                (self.constant(int.into(), int.wrap(at)), self.constant(element, bits));
            let is_reached = self.ordered("le", int.into(), [place.term, index]);
            result = self.terms.select(is_reached, entry.term, result);
        }
        Some(result)
    }
}
