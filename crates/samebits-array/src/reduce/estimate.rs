//! A sum in a few floats of the working format, with a bound on its error.
//!
//! The state is some words and then `spread`. Each word but the last is added to by TwoSum, which hands its error to
//! the next. An addition to the last is off by at most u times its result, where u is the unit roundoff, and `spread` is
//! the sum of the sizes of those results. So the words come to within u · `spread` of the true sum, and are exact if
//! that is zero. `spread` is itself rounded, by less than half while there are fewer than 1/16u terms.

use samebits_graph::fpenv::{Denormal, DenormalMode};
use samebits_graph::{Expr, Graph, Literal};
use samebits_types::{F64, ScalarFloatMode, Type};

use crate::loops::{Loops, Values, converted};

#[derive(Clone, Copy)]
pub(crate) struct Estimator {
    pub from: ScalarFloatMode,
    pub to: ScalarFloatMode,
    pub working: ScalarFloatMode,
    pub words: usize,
    has_fma: bool,
    /// Whether the working format may flush.
    flushes: bool,
    /// Whether a term may be flushed on its way into that, though its own mode reads it as it is.
    loses_terms: bool,
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + F64.exponent_bias()) as u64) << F64.fraction_bits())
}

fn two_sum<'g>(a: Expr<'g>, b: Expr<'g>) -> (Expr<'g>, Expr<'g>) {
    let sum = a + b;
    let share = sum - a;
    (sum, (a - (sum - share)) + (b - share))
}

/// Adds `term` to the word at `level`.
fn insert<'g>(state: &mut [Expr<'g>], level: usize, mut term: Expr<'g>) {
    let [exact @ .., last, spread] = &mut state[level..] else {
        unreachable!("the level is that of a word")
    };
    for word in exact {
        (*word, term) = two_sum(*word, term);
    }
    *last = *last + term;
    *spread = *spread + last.abs();
}

pub(super) fn merge<'g>(a: &[Expr<'g>], b: &[Expr<'g>]) -> Values<'g> {
    let (mut state, last) = (a.to_vec(), a.len() - 1);
    state[last] = a[last] + b[last];
    b[..last].iter().enumerate().for_each(|(level, &word)| insert(&mut state, level, word));
    state
}

impl Estimator {
    pub fn new(loops: &Loops<'_>, from: ScalarFloatMode, to: ScalarFloatMode) -> Self {
        let (working, has_fma) = (loops.hardware.working, loops.hardware.has_fma);
        let modes = loops.graph.attributes().denormals();
        let flushes = modes.of(working) != DenormalMode::IEEE;
        let reads_subnormals = matches!(modes.of(from).input, Denormal::Ieee | Denormal::Dynamic);
        let loses_terms = flushes
            && reads_subnormals
            && from != working
            && from.min_exponent() <= working.min_exponent();
        let mut estimator = Self { from, to, working, words: 2, has_fma, flushes, loses_terms };
        estimator.words -= usize::from(estimator.is_widened() && to != working);
        estimator
    }

    /// Whether the product of two terms is exact, and no sum of those is subnormal or overflows.
    fn is_widened(self) -> bool {
        self.working == F64 && self.from != F64
    }

    /// With one more word.
    pub fn deeper(self) -> Self {
        Self { words: self.words + 1, ..self }
    }

    fn precision(self) -> i32 {
        self.working.significand_bits() as i32
    }

    pub fn initial(self, graph: &Graph, shape: Type) -> Values<'_> {
        let zero = |index| {
            graph.constant(shape.with_element(self.working), if index == 0 { -0.0 } else { 0.0 })
        };
        (0..=self.words).map(zero).collect()
    }

    /// `a * b + c`, where the product is exact.
    pub fn exact_product_plus<'g>(self, a: Expr<'g>, b: Expr<'g>, c: Expr<'g>) -> Expr<'g> {
        if self.has_fma { a.fma(b, c) } else { a * b + c }
    }

    /// What the `product` of `a` and `b` lacks. It is not finite if a step overflows.
    fn product_error<'g>(self, a: Expr<'g>, b: Expr<'g>, product: Expr<'g>) -> Expr<'g> {
        if self.has_fma {
            return a.fma(b, -product);
        }
        // Dekker's product, on Veltkamp's halves.
        let [(a, a_low), (b, b_low)] = [a, b].map(|x| {
            let scaled = x * (power_of_two((self.precision() + 1) / 2) + 1.0);
            let high = scaled - (scaled - x);
            (high, x - high)
        });
        (a * b - product) + a * b_low + a_low * b + a_low * b_low
    }

    /// Adds one operand, or the product of two. They are in the working format.
    pub fn step<'g>(self, state: &[Expr<'g>], operands: &[Expr<'g>]) -> Values<'g> {
        let (mut state, mut sizes) = (state.to_vec(), Vec::new());
        match *operands {
            [a, b] if self.words == 1 => {
                state[0] = self.exact_product_plus(a, b, state[0]);
                state[1] = state[1] + state[0].abs();
            }
            [a, b] if self.is_widened() => insert(&mut state, 0, a * b),
            [a, b] => {
                insert(&mut state, 0, a * b);
                insert(&mut state, 1, self.product_error(a, b, a * b));
                sizes.push(a * b);
                sizes.extend(operands.iter().filter(|_| !self.has_fma));
            }
            _ => {
                insert(&mut state, 0, operands[0]);
                sizes.extend((self.flushes && !self.is_widened()).then_some(operands[0]));
            }
        }
        // From a term below this, a subnormal could come that is rounded or flushed. It counts as an error of its size.
        let least = power_of_two(self.working.min_exponent() + 2 * self.precision() + 2);
        if let Some(is_tiny) = sizes.iter().map(|it| it.abs().lt(least)).reduce(|a, b| a | b) {
            let is_risk = operands.iter().fold(is_tiny, |all, it| all & it.differs(0.0));
            let size =
                operands.iter().copied().reduce(|a, b| a * b).expect("it has an operand").abs()
                    + least;
            state[self.words] =
                state[self.words] + is_risk.select(size * power_of_two(self.precision() + 2), 0.0);
        }
        state
    }

    /// The sum of `length` terms in the result's format, and whether that may be wrong.
    pub fn rounded<'g>(self, state: &[Expr<'g>], length: Expr<'g>) -> (Expr<'g>, Expr<'g>) {
        let (u, first) = (power_of_two(-self.precision()), state[0]);
        let spread = |x: Expr<'g>| if first.ty().is_vector() { x.splat(first.ty()) } else { x };
        let mut bound = state[self.words] * (4.0 * u);
        let (mut high, mut low) = (first, first.literal(0.0));
        if self.words > 1 {
            (high, low) = two_sum(first, state[1]);
            // The sum of -0 and +0 would lose the sign.
            high = state[1].equals(0.0).select(first, high);
        }
        for &word in &state[self.words.min(2)..self.words] {
            let lost;
            (low, lost) = two_sum(low, word);
            bound = bound + lost.abs() * 2.0;
        }
        let is_finite = first.abs().lt(f64::INFINITY);
        let (value, is_sure) = if self.to == self.working {
            let margin = bound.equals(0.0).select(0.0, bound + low.abs() * (2.0 * u));
            let [below, above] = [low - margin, low + margin].map(|low| high + low);
            ((low + margin).equals(0.0).select(high, above), below.equals(above) & is_finite)
        } else {
            let error = if self.words > 1 { bound + low.abs() * 2.0 } else { bound };
            let (is_exact, margin) = (error.equals(0.0), error + high.abs() * (4.0 * u));
            let [below, above] =
                [high - margin, high + margin].map(|it| it.cast(self.to).to_bits());
            (high, is_finite & (is_exact | (below.equals(above) & margin.lt(high.abs()))))
        };
        // A widened sum cannot overflow, so it has the infinities and NaNs of its terms.
        let (value, is_sure) = match self.is_widened() {
            true => (is_finite.select(value, first), is_sure | !is_finite),
            false => (value, is_sure),
        };
        let is_long =
            length.gt(Literal::Bits(length.element().mask().min(1 << (self.precision() - 4))));
        let value = converted(spread(length.equals(0)).select(0.0, value), self.to);
        (value, !is_sure | spread(is_long | self.loses_terms))
    }
}
