//! Sets of floats: a range, narrowed by classes. Throughout, -0 is below +0.

use std::cmp::Ordering;

use samebits_fpenv::{Denormal, Float, FloatClass};
use samebits_graph::Bounds;
use samebits_types::ScalarFloatMode;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct FloatSet {
    pub format: ScalarFloatMode,
    /// Values of the format. They mean nothing if `classes` has only NaNs.
    low: f64,
    high: f64,
    classes: FloatClass,
    /// Whether it can be subnormal only if the output mode is `ieee` at run time.
    pub is_written: bool,
    /// Whether the only NaN that it can be is the one that arithmetic gives, and any padding is zero.
    pub has_one_nan: bool,
}

pub(super) fn least(a: f64, b: f64) -> f64 {
    std::cmp::min_by(a, b, f64::total_cmp)
}

pub(super) fn greatest(a: f64, b: f64) -> f64 {
    std::cmp::max_by(a, b, f64::total_cmp)
}

fn value(format: ScalarFloatMode, bits: u64) -> f64 {
    Float::from_bits(format, bits).to_f64()
}

/// Each class of numbers with its least and greatest value, in order.
fn class_ranges(format: ScalarFloatMode) -> &'static [(FloatClass, f64, f64); 8] {
    static RANGES: std::sync::LazyLock<Vec<[(FloatClass, f64, f64); 8]>> =
        std::sync::LazyLock::new(|| {
            let ranges = |&format: &ScalarFloatMode| {
                let positive = [
                    (FloatClass::POSITIVE_ZERO, 0.0, 0.0),
                    (
                        FloatClass::POSITIVE_SUBNORMAL,
                        value(format, 1),
                        value(format, format.fraction_mask()),
                    ),
                    (
                        FloatClass::POSITIVE_NORMAL,
                        value(format, format.min_normal()),
                        value(format, format.max_finite()),
                    ),
                    (FloatClass::POSITIVE_INFINITY, f64::INFINITY, f64::INFINITY),
                ];
                let mirror =
                    |(class, low, high): (FloatClass, f64, f64)| (class.mirrored(), -high, -low);
                std::array::from_fn(
                    |i| if i < 4 { mirror(positive[3 - i]) } else { positive[i - 4] },
                )
            };
            ScalarFloatMode::ALL.iter().map(ranges).collect()
        });
    &RANGES[format.index()]
}

impl FloatSet {
    /// The values of `classes` from `low` to `high`, and the NaNs in `classes`.
    pub fn new(format: ScalarFloatMode, low: f64, high: f64, classes: FloatClass) -> Self {
        let loose = Self {
            format,
            low,
            high,
            classes: classes & FloatClass::all_in(format),
            is_written: false,
            has_one_nan: false,
        };
        let none = Self {
            low: f64::INFINITY,
            high: f64::NEG_INFINITY,
            classes: loose.classes & FloatClass::NAN,
            ..loose
        };
        let set = loose.pieces().fold(none, |set, (class, low, high)| Self {
            low: least(set.low, low),
            high,
            classes: set.classes | class,
            ..set
        });
        Self {
            is_written: !set.may_be(FloatClass::SUBNORMAL),
            has_one_nan: !set.may_be(FloatClass::NAN) && format.padding_mask() == 0,
            ..set
        }
    }

    pub fn full(format: ScalarFloatMode) -> Self {
        Self::of_classes(format, FloatClass::all())
    }

    pub fn of_classes(format: ScalarFloatMode, classes: FloatClass) -> Self {
        Self::new(format, f64::NEG_INFINITY, f64::INFINITY, classes)
    }

    pub fn of_bits(format: ScalarFloatMode, bits: u64) -> Self {
        let number = value(format, bits);
        let set = Self::new(format, number, number, FloatClass::of(format, bits));
        let is_plain = !format.is_nan(bits) && bits & format.padding_mask() == 0;
        Self { has_one_nan: is_plain || bits == format.quiet_nan(), ..set }
    }

    pub fn of_bounds(format: ScalarFloatMode, bounds: Bounds) -> Self {
        let (low, high) = (value(format, bounds.low()), value(format, bounds.high()));
        Self::new(
            format,
            if low == 0.0 { -0.0 } else { low },
            if high == 0.0 { 0.0 } else { high },
            !FloatClass::NAN,
        )
    }

    /// The values from `low` to `high`, and zero, if they reach it, with whichever signs it has.
    pub fn between(format: ScalarFloatMode, low: f64, high: f64, classes: FloatClass) -> Self {
        let set = Self::new(format, low, high, classes);
        let has_lost_zero = format.has_unsigned_zero() && low.is_sign_negative() && high >= 0.0;
        if has_lost_zero { set.with(FloatClass::POSITIVE_ZERO) } else { set }
    }

    pub fn classes(self) -> FloatClass {
        self.classes
    }

    pub fn may_be(self, classes: FloatClass) -> bool {
        self.classes.intersects(classes)
    }

    pub fn range(self) -> Option<(f64, f64)> {
        self.may_be(!FloatClass::NAN).then_some((self.low, self.high))
    }

    pub fn contains(self, bits: u64) -> bool {
        let number = value(self.format, bits);
        self.may_be(FloatClass::of(self.format, bits))
            && match number.is_nan() {
                true => !self.has_one_nan || bits == self.format.quiet_nan(),
                false => (self.low..=self.high).contains(&number),
            }
            && !(self.has_one_nan && bits & self.format.padding_mask() != 0)
    }

    /// The part of it in each class of numbers, in order.
    pub fn pieces(self) -> impl Iterator<Item = (FloatClass, f64, f64)> + Clone {
        let ranges = class_ranges(self.format).iter().filter(move |range| self.may_be(range.0));
        let clipped = ranges.map(move |&(class, low, high)| {
            (class, greatest(low, self.low), least(high, self.high))
        });
        clipped.filter(|(_, low, high)| low.total_cmp(high).is_le())
    }

    pub fn union(self, other: Self) -> Self {
        let (low, high) = (least(self.low, other.low), greatest(self.high, other.high));
        Self {
            low,
            high,
            classes: self.classes | other.classes,
            is_written: self.is_written && other.is_written,
            has_one_nan: self.has_one_nan && other.has_one_nan,
            ..self
        }
    }

    pub fn with(self, classes: FloatClass) -> Self {
        self.union(Self::of_classes(self.format, classes))
    }

    pub fn only(self, classes: FloatClass) -> Self {
        let set = Self::new(self.format, self.low, self.high, self.classes & classes);
        Self {
            is_written: set.is_written || self.is_written,
            has_one_nan: set.has_one_nan || self.has_one_nan,
            ..set
        }
    }

    pub fn negated(self) -> Self {
        let numbers = Self::new(self.format, -self.high, -self.low, self.classes.mirrored());
        let kept_zero = if self.format.has_negative_zero() {
            FloatClass::empty()
        } else {
            self.classes & FloatClass::ZERO
        };
        Self { is_written: self.is_written, ..numbers.with(kept_zero) }
    }

    /// What it becomes through `mode`, where the classes in `tiny` may be flushed.
    fn flushing(self, mode: Denormal, tiny: FloatClass) -> Self {
        let zero = |mode: Denormal, bits: u64| {
            FloatClass::of(self.format, mode.flush(self.format, bits)) & FloatClass::ZERO
        };
        let signs =
            [(FloatClass::POSITIVE, 1), (FloatClass::NEGATIVE, self.format.sign_mask() | 1)];
        let zeros = signs
            .into_iter()
            .filter(|sign| tiny.intersects(sign.0))
            .flat_map(|(_, bits)| mode.concrete().map(move |mode| zero(mode, bits)));
        let is_sure = !matches!(mode, Denormal::Ieee | Denormal::Dynamic);
        (if is_sure { self.only(!FloatClass::SUBNORMAL) } else { self }).with(zeros.collect())
    }

    /// What an operation sees of it.
    pub fn read(self, input: Denormal) -> Self {
        if input == Denormal::Ieee {
            self
        } else {
            self.flushing(input, self.classes & FloatClass::SUBNORMAL)
        }
    }

    /// What an operation writes, if these are its rounded results. On some machines one that rounds
    /// to the least normal number is flushed too.
    pub fn written(self, output: Denormal) -> Self {
        if output == Denormal::Ieee {
            return Self { is_written: true, has_one_nan: true, ..self };
        }
        let mut tiny = self.classes & FloatClass::SUBNORMAL;
        let least_normal = self.format.min_normal();
        for bits in [least_normal, self.format.negate(least_normal)]
            .into_iter()
            .filter(|&bits| self.contains(bits))
        {
            tiny |= FloatClass::of(self.format, bits);
        }
        Self { is_written: true, has_one_nan: true, ..self.flushing(output, tiny) }
    }

    /// The part of it whose order against `constant` satisfies `holds`, when both are read through
    /// `input`.
    pub fn given(
        self,
        constant: u64,
        input: Denormal,
        holds: impl Fn(Option<Ordering>) -> bool,
    ) -> Self {
        let mut kept = self.only(if holds(None) { FloatClass::NAN } else { FloatClass::empty() });
        for mode in input.concrete() {
            let limit = value(self.format, mode.flush(self.format, constant));
            for (class, low, high) in self.pieces() {
                let is_flushed = mode != Denormal::Ieee && FloatClass::SUBNORMAL.contains(class);
                let [from, to] = [low, high]
                    .map(|end| holds(if is_flushed { 0.0 } else { end }.partial_cmp(&limit)));
                let is_split = !is_flushed && low < high && (low..=high).contains(&limit);
                let (from, to) = match (from, to) {
                    (false, false) if !(is_split && holds(Some(Ordering::Equal))) => continue,
                    _ if is_split => {
                        (if from { low } else { limit }, if to { high } else { limit })
                    }
                    _ => (low, high),
                };
                kept = kept.union(Self::new(self.format, from, to, class));
            }
        }
        Self { is_written: kept.is_written || self.is_written, ..kept }
    }
}
