//! Comparisons, and the minimum and maximum operations.

use std::cmp::Ordering;

use samebits_types::ScalarFloatMode;

use crate::{Exceptions, FpEnv};

impl FpEnv {
    /// The order of `a` and `b`, or `None` for a NaN. Only a signalling NaN raises invalid.
    pub fn compare(&mut self, format: ScalarFloatMode, a: u64, b: u64) -> Option<Ordering> {
        self.raise_if(format.is_signalling(a) || format.is_signalling(b), Exceptions::INVALID);
        let rank = |bits| (!format.is_nan(bits)).then(|| format.rank(self.read(format, bits)));
        Some(rank(a)?.cmp(&rank(b)?))
    }

    /// `a == b`. Only a signalling NaN raises invalid.
    pub fn equal(&mut self, format: ScalarFloatMode, a: u64, b: u64) -> bool {
        self.compare(format, a, b) == Some(Ordering::Equal)
    }

    /// `a < b`. Any NaN raises invalid.
    pub fn less(&mut self, format: ScalarFloatMode, a: u64, b: u64) -> bool {
        self.compare_numbers(format, a, b).is_some_and(Ordering::is_lt)
    }

    /// `a <= b`. Any NaN raises invalid.
    pub fn less_equal(&mut self, format: ScalarFloatMode, a: u64, b: u64) -> bool {
        self.compare_numbers(format, a, b).is_some_and(Ordering::is_le)
    }

    fn compare_numbers(&mut self, format: ScalarFloatMode, a: u64, b: u64) -> Option<Ordering> {
        let order = self.compare(format, a, b);
        self.raise_if(order.is_none(), Exceptions::INVALID);
        order
    }

    /// The lesser operand, where -0 is below +0. A NaN of either kind is ignored.
    pub fn min(&mut self, format: ScalarFloatMode, a: u64, b: u64) -> u64 {
        self.pick_number(format, a, b, Ordering::Less)
    }

    /// The greater operand, where +0 is above -0. A NaN of either kind is ignored.
    pub fn max(&mut self, format: ScalarFloatMode, a: u64, b: u64) -> u64 {
        self.pick_number(format, a, b, Ordering::Greater)
    }

    /// The lesser operand, where -0 is below +0. A NaN is passed on.
    pub fn minimum(&mut self, format: ScalarFloatMode, a: u64, b: u64) -> u64 {
        self.pick(format, a, b, Ordering::Less)
    }

    /// The greater operand, where +0 is above -0. A NaN is passed on.
    pub fn maximum(&mut self, format: ScalarFloatMode, a: u64, b: u64) -> u64 {
        self.pick(format, a, b, Ordering::Greater)
    }

    fn pick_number(&mut self, format: ScalarFloatMode, a: u64, b: u64, wanted: Ordering) -> u64 {
        self.raise_if(format.is_signalling(a) || format.is_signalling(b), Exceptions::INVALID);
        match (format.is_nan(a), format.is_nan(b)) {
            (true, false) => self.canonicalize(format, b),
            (false, true) => self.canonicalize(format, a),
            _ => self.pick(format, a, b, wanted),
        }
    }

    fn pick(&mut self, format: ScalarFloatMode, a: u64, b: u64, wanted: Ordering) -> u64 {
        if format.is_nan(a) || format.is_nan(b) {
            return self.nan(format, &[a, b]);
        }
        let (a, b) = (self.read(format, a), self.read(format, b));
        let key = |bits| (format.rank(bits), !format.is_negative(bits));
        self.write(format, if key(a).cmp(&key(b)) == wanted { a } else { b })
    }
}
