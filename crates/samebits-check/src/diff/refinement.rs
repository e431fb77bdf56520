//! Whether one run of A allows what B did. [`judge`](super::wrap::judge) asks the same in bulk.

use samebits_interp::{Outcome, Value};

use super::side::{Pair, Parts, is_set};

/// How much of B's result a run of A constrains. Each is a judge's code, and `|` gives the greater.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Compared {
    All = 1,
    /// Some lanes of A are poison, or some bits are nondeterministic.
    Part = 3,
    /// A has undefined behaviour, or each lane is poison or has only nondeterministic bits.
    Nothing = 7,
}

impl Parts<'_, Value> {
    pub fn is_undefined(&self) -> bool {
        self.undefined.is_some_and(is_set)
    }

    fn compared(&self) -> Compared {
        let is_free = |(poison, nondet): (&Value, &Value)| {
            let mut lanes = poison.bits().zip(nondet.bits());
            lanes.all(|(is_poison, bits)| is_poison != 0 || bits == nondet.element().mask())
        };
        match self.poison.iter().chain(self.nondet).any(is_set) {
            _ if self.is_undefined() => Compared::Nothing,
            true if self.poison.iter().zip(self.nondet).all(is_free) => Compared::Nothing,
            true => Compared::Part,
            false => Compared::All,
        }
    }
}

impl Pair<'_> {
    /// Whether A is a kernel whose path depends on which NaN it computed, and B is not held to that NaN.
    fn is_steered_by_nan(&self, a: &Outcome) -> bool {
        self.is_llvm() && self.a.model.is_none() && a.is_steered_by_nan()
    }

    pub fn compared(&self, a: &Outcome) -> Compared {
        if self.is_steered_by_nan(a) {
            Compared::Nothing
        } else {
            self.a.parts(a.results()).compared()
        }
    }

    /// How many lanes that B gives are not allowed by this run of A.
    pub fn mismatches(&self, a: &Outcome, b: &Outcome) -> usize {
        if !self.is_llvm() {
            return usize::from(!a.matches(b));
        }
        let (wanted, got) = (self.a.parts(a.results()), self.b.parts(b.results()));
        if wanted.is_undefined() || self.is_steered_by_nan(a) {
            return 0;
        } else if got.is_undefined() {
            return usize::MAX;
        }
        let in_result = |(index, (x, y)): (usize, (&Value, &Value))| {
            let lanes = |part: &[Value]| {
                part.get(index).map_or(vec![0; x.bits().len()], |value| value.bits().collect())
            };
            let [may_be_poison, nondet, nan_bits, is_poison] =
                [wanted.poison, wanted.nondet, wanted.nan_bits, got.poison].map(lanes);
            // Where a kernel computes a NaN, LLVM IR may give any quiet one.
            let is_admitted =
                self.a.model.is_none() && x.admits(&Value::from_bits(x.element(), y.bits()));
            let is_nan = |bits| x.element().float().is_some_and(|format| format.is_nan(bits));
            let is_wrong = |&(lane, (x, y)): &(usize, (u64, u64))| {
                let free = nondet[lane] | if is_nan(y) { nan_bits[lane] } else { 0 };
                let is_same = is_admitted || (x ^ y) & !free == 0;
                may_be_poison[lane] == 0 && (is_poison[lane] != 0 || !is_same)
            };
            x.bits().zip(y.bits()).enumerate().filter(is_wrong).count()
        };
        wanted.values.iter().zip(got.values).enumerate().map(in_result).sum()
    }
}
