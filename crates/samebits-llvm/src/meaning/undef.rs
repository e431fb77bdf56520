//! `undef` and `freeze`, and the places where a value must be well defined.
//!
//! An original tracks which bits are nondeterministic, and so allows at least all that LLVM does. A replacement
//! has one value that LLVM allows, which it draws if it has a seed.

use samebits_graph::Expr;

use super::Builder;
use super::lanes::{Data, Lanes};
use super::logic::{and, is_zero, like, mask, nonzero, not, or, pick};
use crate::{ArgumentState, Role};

/// `undef` in a model with no seed: a value that an original is unlikely to give by chance.
const ARBITRARY: u64 = 0x5a5a_5a5a_5a5a_5a5b;
/// The most nondeterministic bits of one function that become choices. Each can double the search.
const MAX_SEARCHED_BITS: u32 = 8;

/// The lanes in which two values of one type have other bits.
pub(super) fn bits_differ<'g>(a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    match a.element().float() {
        Some(_) => a.to_bits().differs(b.to_bits()),
        None => a.differs(b),
    }
}

impl<'g> Builder<'g> {
    pub fn undef(&self, data: Data) -> Lanes<'g> {
        let x = Lanes::constant(self.graph, data, if self.role.is_some() { ARBITRARY } else { 0 });
        let value = self.draws.as_ref().map_or(x.value, |draws| draws.undef(data));
        Lanes { value, nondet: like(x.nondet, u64::MAX), undef: like(x.undef, 1), ..x }
    }

    /// The argument `x`, whose lanes are in the [`ArgumentState`]s that `states` has.
    pub fn in_states(&self, x: Lanes<'g>, states: Expr<'g>) -> Lanes<'g> {
        let [is_poison, is_undef] =
            [ArgumentState::Poison, ArgumentState::Undef].map(|state| states.equals(state as u32));
        Lanes::merge(is_undef, self.undef(x.data()), x).poisoned(is_poison)
    }

    /// What one use of `x` sees.
    pub fn used(&self, x: Lanes<'g>) -> Lanes<'g> {
        match &self.draws {
            Some(draws) if !is_zero(x.undef) => {
                Lanes { value: pick(draws.coin(), draws.twin(x.value), x.value), ..x }
            }
            _ => x,
        }
    }

    pub fn freeze(&mut self, x: Lanes<'g>) -> Lanes<'g> {
        let frozen = match &self.draws {
            _ if self.role.is_none() || is_zero(or(x.poison, x.undef)) => x,
            Some(draws) => Lanes { value: draws.frozen(x.value, x.poison, x.data()), ..x },
            None => Lanes::merge(x.poison, self.undef(x.data()), x),
        };
        let frozen = Lanes { poison: x.no_lanes(), undef: x.no_lanes(), ..frozen };
        if x.width > 1 {
            return frozen;
        }
        match self.flip(frozen.nondet, "freezes to the other value") {
            Some(is_flipped) => Lanes::exact(frozen.value ^ is_flipped, 1),
            None => frozen,
        }
    }

    /// Whether an original flips a scalar's bit, which it may where that `is_free`. Unlike a nondeterministic bit,
    /// this leaves what is computed from it exact. It is `None` if the bit must stay nondeterministic.
    pub(super) fn flip(&mut self, is_free: Expr<'g>, effect: &'static str) -> Option<Expr<'g>> {
        let is_worthwhile =
            self.role == Some(Role::Original) && !is_zero(is_free) && !is_free.ty().is_vector();
        (is_worthwhile && self.searched_bits < MAX_SEARCHED_BITS).then(|| {
            self.searched_bits += 1;
            and(is_free, self.choice(is_free, effect))
        })
    }

    /// `x` as both operands of `sub`, `xor` or `icmp`. Its nondeterministic bits cancel, unless they are `undef`.
    pub fn against_itself(&self, x: Lanes<'g>) -> Lanes<'g> {
        Lanes { nondet: and(x.nondet, mask(x.undef, x.nondet.ty())), ..x }
    }

    /// The bits of `x` that the original may give another value, to excuse a replacement. A
    /// replacement is judged by the value that it has.
    pub fn open_bits(&self, x: Lanes<'g>) -> Expr<'g> {
        if self.role == Some(Role::Original) { x.nondet } else { like(x.nondet, 0) }
    }

    /// The lanes that have [open bits](Self::open_bits).
    pub fn open(&self, x: Lanes<'g>) -> Expr<'g> {
        nonzero(self.open_bits(x))
    }

    /// Whether the integer `x` is `wanted`, or is for some value of its open bits.
    pub(super) fn may_equal(&self, x: Lanes<'g>, wanted: Expr<'g>) -> Expr<'g> {
        let differences = if is_zero(wanted) { x.value } else { x.value ^ wanted };
        not(nonzero(and(differences, not(self.open_bits(x)))))
    }

    /// The lanes that are not well defined: poison, or not the same at every use.
    pub fn is_ill_defined(&self, x: Lanes<'g>) -> Expr<'g> {
        let varies = match &self.draws {
            Some(draws) if !is_zero(x.undef) => bits_differ(x.value, draws.twin(x.value)),
            _ => and(x.undef, self.open(x)),
        };
        or(x.poison, varies)
    }

    /// The lanes of `x` that cannot be a part of an address. An original does not follow a frozen
    /// value to each place, but allows anything.
    pub fn is_bad_in_address(&self, x: Lanes<'g>) -> Expr<'g> {
        or(self.is_ill_defined(x), self.open(x))
    }

    /// A branch on `x` is undefined behaviour unless `x` is well defined.
    pub fn steer(&mut self, x: Lanes<'g>) {
        self.forbid(self.is_ill_defined(x));
    }

    /// Whether a branch is taken, if it is when `x` is `case` and no earlier case was taken. On bits
    /// that are frozen, or are those of a NaN, an original may go either way.
    pub fn takes(&mut self, x: Lanes<'g>, case: Expr<'g>, is_first: Expr<'g>) -> Expr<'g> {
        let is_equal =
            if x.width == 1 && case.constant() == Some(1) { x.value } else { x.value.equals(case) };
        let is_frozen = and(self.open(x), not(x.undef));
        if is_zero(is_frozen) {
            return is_equal;
        }
        let is_free = and(and(is_frozen, self.may_equal(x, case)), is_first);
        let is_turned = and(is_free, self.choice(is_free, "goes the other way"));
        and(is_equal ^ is_turned, is_first)
    }
}
