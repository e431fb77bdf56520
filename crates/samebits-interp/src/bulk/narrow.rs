//! Between f64 and the narrower formats, on the bits.

use samebits_fpenv::{Denormal, Float, Overflow, Rounding, Tininess};
use samebits_types::{F32, F64, ScalarFloatMode};

use super::compile::Compiler;
use super::routine::{Routine, routine};
use super::tape::Reg;

const FRACTION_BITS: u32 = F64.fraction_bits();
const BIAS: i64 = F64.exponent_bias() as i64;

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((i64::from(exponent) + BIAS) as u64) << FRACTION_BITS)
}

impl Compiler<'_> {
    /// The same value as an f64. A signalling NaN stays one.
    pub fn widen(&mut self, format: ScalarFloatMode, a: Reg) -> Reg {
        if format == F64 {
            return a;
        }
        let (shift, sign, max_finite) =
            (FRACTION_BITS - format.fraction_bits(), format.sign_mask(), format.max_finite());
        let rebias = ((BIAS - i64::from(format.exponent_bias())) as u64) << FRACTION_BITS;
        let (min_normal, least) = (
            format.min_normal(),
            power_of_two(format.min_exponent() - format.fraction_bits() as i32),
        );
        let (special, payload) =
            if format.has_infinity() { (F64.exponent_mask(), !0) } else { (F64.quiet_nan(), 0) };
        let unsigned_nan = if format.has_unsigned_zero() { sign } else { u64::MAX };
        let routine = routine!(|a: u32| {
            let (bits, magnitude) = (u64::from(a), u64::from(a) & (sign - 1));
            let subnormal = (f64::from(magnitude as i32) * least).to_bits();
            let finite =
                if magnitude < min_normal { subnormal } else { (magnitude << shift) + rebias };
            let wide = if magnitude > max_finite {
                special | (magnitude << shift & payload)
            } else {
                finite
            };
            if bits == unsigned_nan {
                special
            } else {
                wide | if bits & sign == 0 { 0 } else { F64.sign_mask() }
            }
        });
        self.tape.emit(routine, &[a])
    }

    /// An f64 rounded to `format`, through the output mode. A NaN is quieted.
    pub fn narrow(&mut self, format: ScalarFloatMode, a: Reg, overflow: Overflow) -> Reg {
        if format.is_scale() {
            return self.narrow_to_scale(format, a, overflow);
        }
        let (shift, sign, max_finite) =
            (FRACTION_BITS - format.fraction_bits(), format.sign_mask(), format.max_finite());
        let [min_normal, beyond, stretch] =
            [format.min_exponent(), format.max_exponent() + 1, shift as i32].map(power_of_two);
        let (rule, nan) = (self.env.rules().nan(), format.quiet_nan());
        let [too_large, too_small] = [false, true].map(|it| rule.overflowed(format, overflow, it));
        let overflow_sign = too_small & sign;
        let payload = if format.has_infinity() { format.fraction_mask() } else { 0 };
        let (zero_sign, nan_sign) =
            (format.with_sign(0, true), if format.has_nan() { sign } else { 0 });

        // Below this magnitude a result is flushed.
        let (output, precision) = (self.env.mode(format).output, format.significand_bits() as i32);
        let share_of_min_normal = match self.env.rules().flush() {
            _ if output == Denormal::Ieee => 0.0,
            Tininess::BeforeRounding => 1.0,
            Tininess::AfterRounding => 1.0 - power_of_two(-precision - 1),
            Tininess::Subnormal => 1.0 - power_of_two(-precision),
        };
        let tiny = min_normal * share_of_min_normal;
        let flushed_sign = output.flush(format, sign | 1);

        let [sign, zero_sign, flushed_sign, overflow_sign, max_finite, too_large, nan, payload] =
            [sign, zero_sign, flushed_sign, overflow_sign, max_finite, too_large, nan, payload]
                .map(|it| it as u32);

        let nan_sign = nan_sign as u32;
        let general = routine!(|a: f64| {
            let magnitude = if a.abs() < beyond { a.abs() } else { beyond };
            let binade = f64::from_bits(magnitude.to_bits() & F64.exponent_mask());
            let binade = if binade > min_normal { binade } else { min_normal };
            // Its last place is the format's in this binade, so the CPU rounds the sum as wanted.
            let anchor = binade * stretch;
            let steps = (magnitude + anchor).to_bits() - anchor.to_bits();
            let narrow = (((binade.to_bits() - min_normal.to_bits()) >> shift) + steps) as u32;

            let (narrow, sign) = match narrow {
                _ if a.is_nan() => (nan | ((a.to_bits() >> shift) as u32 & payload), nan_sign),
                0 => (0, zero_sign),
                _ if magnitude < tiny => (0, flushed_sign),
                _ if narrow > max_finite => (too_large, overflow_sign),
                _ => (narrow, sign),
            };
            narrow | if a.is_sign_negative() { sign } else { 0 }
        });
        let is_plain = format == F32 && output == Denormal::Ieee && overflow == Overflow::Plain;
        let routine = if is_plain {
            Routine::screened(|a: f64, (), ()| a as f32, f32::is_nan, general)
        } else {
            general
        };
        self.tape.emit(routine, &[a])
    }

    /// Adding a half to the fraction carries into the exponent of the nearest power of two.
    fn narrow_to_scale(&mut self, format: ScalarFloatMode, a: Reg, overflow: Overflow) -> Reg {
        let [too_large, not_positive] = [false, true].map(|it| overflow.result(format, it) as u32);
        let (rebias, nan) = (BIAS - i64::from(format.exponent_bias()), format.quiet_nan() as u32);
        let routine = routine!(|a: f64| {
            let field = (a.abs().to_bits().wrapping_add(F64.quiet_mask()) >> FRACTION_BITS) as i64;
            match (field - rebias).max(0) as u32 {
                _ if a.is_nan() => nan,
                _ if a <= 0.0 => not_positive,
                bits if bits >= nan => too_large,
                bits => bits,
            }
        });
        self.tape.emit(routine, &[a])
    }

    /// The f64 `a` rounded to a multiple of the last place that it would have in `format`, in the way of a `rounding` that
    /// may take the `u32` `random`. A finite value that is rounded towards zero stays within the format.
    pub fn directed(
        &mut self,
        format: ScalarFloatMode,
        [a, random]: [Reg; 2],
        rounding: Rounding,
    ) -> Reg {
        let [min_normal, beyond, last_place] =
            [format.min_exponent(), format.max_exponent() + 1, -(format.fraction_bits() as i32)]
                .map(power_of_two);
        let greatest = Float::from_bits(format, format.max_finite()).to_f64();
        let limits =
            [false, true].map(|negative| match rounding.overflow(Overflow::Plain, negative) {
                Overflow::Plain => beyond,
                Overflow::Saturate => greatest,
            });
        // The least fraction of a last place that goes away from zero, for each sign.
        let (never, any) = (1.0, f64::from_bits(1));
        let (thresholds, weight) = match rounding {
            Rounding::Up => ([any, never], 0.0),
            Rounding::Down => ([never, any], 0.0),
            Rounding::TiesAway => ([0.5; 2], 0.0),
            Rounding::Stochastic(_) => ([never; 2], power_of_two(-32)),
            _ => ([never; 2], 0.0),
        };
        let least = if format.is_scale() { 1.0 } else { 0.0 };
        let routine = routine!(|a: f64, random: u32| {
            let [limit, threshold] =
                if a < 0.0 { [limits[1], thresholds[1]] } else { [limits[0], thresholds[0]] };
            let magnitude = if a.abs() < limit { a.abs() } else { limit };
            let binade = f64::from_bits(magnitude.to_bits() & F64.exponent_mask());
            let step = if binade > min_normal { binade } else { min_normal } * last_place;
            let (places, whole) = (magnitude / step, (magnitude / step).floor());
            let is_away = places - whole >= threshold - f64::from(random) * weight;
            let rounded = (whole + if is_away { 1.0 } else { 0.0 }).max(least) * step;
            if a.is_finite() && a != 0.0 { rounded.copysign(a) } else { a }
        });
        self.tape.emit(routine, &[a, random])
    }
}
