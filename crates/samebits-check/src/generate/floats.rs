//! The shapes of float code that compilers rewrite, which chance alone would seldom build.
//!
//! Vectorisers look for adjacent stores of values that are computed alike. Instruction selectors look for
//! a comparison and a select that together are a minimum or a maximum, even through casts.

use samebits_graph::{Access, Address, Error, Expr, Literal, Op};
use samebits_types::{F32, F64, ScalarFloatMode, Type};

use super::Builder;

/// How one value is computed from four. Each lane of a group of stores has other operands.
#[derive(Clone, Copy)]
enum Recipe {
    /// `a * b ± c * d`, with the sign that the lane's parity gives, as in a product of complex numbers.
    Products { alternates: bool },
    /// `a * b ± c`.
    ProductAndTerm,
    /// `a` in the other format and back.
    RoundTrip,
    /// An op on `a` and `b` in the other format, brought back.
    Elsewhere(Op),
    /// `a < b ? c : d`, where `c` and `d` are `a` and `b`.
    Choice,
}

fn other_format(x: Expr<'_>) -> ScalarFloatMode {
    if x.element() == F32.into() { F64 } else { F32 }
}

impl Recipe {
    fn apply<'g>(self, lane: usize, [a, b, c, d]: [Expr<'g>; 4]) -> Result<Expr<'g>, Error> {
        let joined = |x: Expr<'g>, y: Expr<'g>, alternates| {
            if alternates && lane.is_multiple_of(2) { x - y } else { x + y }
        };
        Ok(match self {
            Self::Products { alternates } => joined(a * b, c * d, alternates),
            Self::ProductAndTerm => joined(a * b, c, true),
            Self::RoundTrip => a.cast(other_format(a)).cast(a.element()),
            Self::Elsewhere(op) => {
                a.graph().try_apply(op, &[a, b].map(|x| x.cast(other_format(a))))?.cast(a.element())
            }
            Self::Choice => a.lt(b).select(a, b),
        })
    }
}

impl<'g> Builder<'g> {
    /// f32 or f64, in one of the kernel's shapes.
    fn real_type(&mut self) -> Type {
        let (ty, format) = (self.ty(), self.pick(&[F32, F64]));
        if ty.element().size() >= 4 && ty.element().float().is_some() {
            ty
        } else {
            ty.with_element(format)
        }
    }

    /// Two or four scalars that are computed alike, and stored side by side.
    pub(super) fn adjacent_stores(&mut self) -> Result<(), Error> {
        let (element, count) = (self.real_type().element(), self.pick(&[2, 2, 4]));
        let (op, alternates) = (self.pick(&[Op::Add, Op::Mul, Op::Div, Op::Max]), !self.one_in(4));
        let products = Recipe::Products { alternates };
        let recipe = self.pick(&[
            products,
            products,
            Recipe::ProductAndTerm,
            Recipe::RoundTrip,
            Recipe::Elsewhere(op),
            Recipe::Choice,
        ]);
        let (source, target) = (self.pick(&self.buffers.clone()), self.pick(&self.buffers.clone()));
        let access = Access::default().with_order(self.order());
        let at = |buffer: Expr<'g>, index: usize| {
            Address::new(buffer + index as u32 * element.size(), access.clone())
        };
        // A target that has some of it may lack the rest.
        let sample = [(); 4].map(|()| self.constant(element.into()));
        let needed = [recipe.apply(0, sample)?, recipe.apply(1, sample)?, at(target, 1).pointer];
        if !needed.into_iter().all(|value| self.legal(value).is_some()) {
            return Ok(());
        }
        let is_loaded = self.one_in(2);
        let mut column = Vec::new();
        for lane in 0..count + 2 {
            column.push(if is_loaded {
                self.graph.load(element, at(source, lane))?
            } else {
                self.value(element.into())
            });
        }
        for lane in 0..count {
            let operands = match recipe {
                Recipe::Products { .. } => {
                    [column[count], column[lane], column[count + 1], column[lane ^ 1]]
                }
                _ => [column[lane], column[count], column[lane ^ 1], column[count + 1]],
            };
            self.graph.store(recipe.apply(lane, operands)?, at(target, lane))?;
        }
        Ok(())
    }

    /// A few comparisons, each of which chooses between what it compares, perhaps in another format.
    pub(super) fn choices(&mut self) -> Option<Expr<'g>> {
        let ty = self.real_type();
        let mut x = self.latest(ty);
        for _ in 0..=self.below(3) {
            let (own, format) = (x.ty(), x.element().float()?);
            let signalling = format.exponent_mask() | 1;
            let bound = match self.below(6) {
                0..3 => x.literal(0.0),
                3 => x.literal(Literal::Bits(self.pick(&[
                    format.sign_mask(),
                    signalling,
                    format.quiet_nan(),
                ]))),
                _ => self.value(own),
            };
            let (op, is_swapped) =
                (self.pick(&[Op::Lt, Op::Lt, Op::Le, Op::Eq, Op::Ne]), self.one_in(2));
            let mut test =
                self.graph.try_apply(op, &if is_swapped { [bound, x] } else { [x, bound] }).ok()?;
            if self.one_in(6) {
                let also = self.value(own).lt(bound);
                test = if self.one_in(2) { test | also } else { test & also };
            }
            let arms = match self.below(6) {
                0..3 => [bound, x].map(|arm| arm.cast(other_format(x))),
                3 => [-x, x],
                _ => [bound, x],
            };
            x = if self.one_in(2) {
                test.select(arms[0], arms[1])
            } else {
                test.select(arms[1], arms[0])
            };
        }
        Some(self.shown(x))
    }

    /// An operation that makes or meets a NaN, under a sign operation or not.
    pub(super) fn nan_source(&mut self) -> Option<Expr<'g>> {
        let ty = self.real_type();
        let (x, y) = (self.latest(ty), self.value(ty));
        let signalling = Literal::Bits(ty.element().float()?.exponent_mask() | 1);
        let made = match self.below(6) {
            0 | 1 => x.sqrt(),
            2 => x.graph().try_apply(Op::Div, &[x, x]).ok()?,
            3 => x + signalling,
            4 => x.cast(other_format(x)),
            _ => x * y,
        };
        let signed = match self.below(6) {
            0 => -made,
            1 => (-made).canonicalize(),
            2 => made.literal(1.0).copysign(made),
            _ => made,
        };
        Some(self.shown(signed))
    }

    /// `x`, stored if there is a buffer, so that all of its bits are seen whatever the kernel returns.
    fn shown(&mut self, x: Expr<'g>) -> Expr<'g> {
        if !self.buffers.is_empty() && self.legal(x).is_some() {
            let address = Address::new(
                self.pick(&self.buffers.clone()),
                Access::default().with_order(self.order()),
            );
            self.graph.store(x, address).expect("any value can be stored");
        }
        x
    }
}
