//! Every fp8 operation on every input, against the CPU's f64 and a search of the format's values.

use samebits_fpenv::{FpEnv, Overflow, ToIntegral};
use samebits_types::*;

/// A format as its specification lists it.
struct Table {
    format: ScalarFloatMode,
    /// The finite magnitudes in order of their bits, then the one that would come next.
    magnitudes: Vec<f64>,
    infinity: Option<u64>,
    unsigned_zero: bool,
}

fn tables() -> [Table; 4] {
    let rows = [
        (F8E4M3FN, 3, 7, 0x7f, None, false),
        (F8E5M2, 2, 15, 0x7c, Some(0x7c), false),
        (F8E4M3FNUZ, 3, 8, 0x80, None, true),
        (F8E5M2FNUZ, 2, 16, 0x80, None, true),
    ];
    rows.map(|(format, fraction_bits, bias, count, infinity, unsigned_zero)| {
        let magnitude = |bits: i32| {
            let field = bits >> fraction_bits;
            let fraction =
                f64::from(bits - (field << fraction_bits)) / f64::from(1 << fraction_bits);
            (fraction + f64::from(field.min(1))) * 2f64.powi(field.max(1) - bias)
        };
        Table { format, magnitudes: (0..=count).map(magnitude).collect(), infinity, unsigned_zero }
    })
}

impl Table {
    fn decode(&self, bits: u64) -> f64 {
        let magnitude = match bits & 0x7f {
            _ if self.unsigned_zero && bits == 0x80 => f64::NAN,
            low if Some(low) == self.infinity => f64::INFINITY,
            low if low as usize + 1 >= self.magnitudes.len() => f64::NAN,
            low => self.magnitudes[low as usize],
        };
        if bits & 0x80 == 0 { magnitude } else { -magnitude }
    }

    /// `None` stands for NaN.
    fn encode(&self, value: f64, overflow: Overflow) -> Option<u64> {
        if value.is_nan() {
            return None;
        }
        let last = self.magnitudes.len() - 1;
        let above = self.magnitudes.partition_point(|&m| m < value.abs()).clamp(1, last);
        let middle = (self.magnitudes[above - 1] + self.magnitudes[above]) / 2.0;
        let up = value.abs() > middle || (value.abs() == middle && above % 2 == 0);
        let bits = match above - usize::from(!up) {
            index if index < last => index as u64,
            _ if overflow == Overflow::Saturate => last as u64 - 1,
            _ => self.infinity?,
        };
        let negative = value.is_sign_negative() && !(self.unsigned_zero && bits == 0);
        Some(bits | u64::from(negative) << 7)
    }

    #[track_caller]
    fn check(&self, inputs: &[u64], got: u64, want: f64, overflow: Overflow) {
        let got = Some(got).filter(|&bits| !self.decode(bits).is_nan());
        assert_eq!(got, self.encode(want, overflow), "{} {inputs:x?}", self.format);
    }
}

#[test]
fn arithmetic_is_right_on_every_input() {
    let mut env = FpEnv::default();
    for table in tables() {
        let (format, values) =
            (table.format, (0..256).map(|bits| table.decode(bits)).collect::<Vec<_>>());
        let all = || (0..256u64).zip(values.iter().copied());
        let check = |inputs: &[u64], got, want| table.check(inputs, got, want, Overflow::Plain);
        for (a, x) in all() {
            check(&[a], env.sqrt(format, a), x.sqrt());
            check(&[a], env.canonicalize(format, a), x);
            check(&[a], env.to_integral(format, a, ToIntegral::Floor), x.floor());
            check(&[a], env.to_integral(format, a, ToIntegral::Ceil), x.ceil());
            check(&[a], env.to_integral(format, a, ToIntegral::Trunc), x.trunc());
            check(&[a], env.to_integral(format, a, ToIntegral::Rint), x.round_ties_even());
            for (b, y) in all() {
                check(&[a, b], env.add(format, a, b), x + y);
                check(&[a, b], env.sub(format, a, b), x - y);
                check(&[a, b], env.mul(format, a, b), x * y);
                check(&[a, b], env.div(format, a, b), x / y);
                let (low, high) = if x.total_cmp(&y).is_le() { (x, y) } else { (y, x) };
                let (any_nan, number) = (x.is_nan() || y.is_nan(), if x.is_nan() { y } else { x });
                check(&[a, b], env.min(format, a, b), if any_nan { number } else { low });
                check(&[a, b], env.max(format, a, b), if any_nan { number } else { high });
                check(&[a, b], env.minimum(format, a, b), if any_nan { f64::NAN } else { low });
                check(&[a, b], env.maximum(format, a, b), if any_nan { f64::NAN } else { high });
                assert_eq!(env.compare(format, a, b), x.partial_cmp(&y));
                // Each term has at most 8 bits, so an f64 sum is inexact only far from any tie.
                for (c, z) in all() {
                    check(&[a, b, c], env.fma(format, a, b, c), x.mul_add(y, z));
                }
            }
        }
    }
}

#[test]
fn casts_are_right_on_every_input() {
    let mut env = FpEnv::default();
    for (table, overflow) in
        tables().iter().flat_map(|t| [(t, Overflow::Plain), (t, Overflow::Saturate)])
    {
        let format = table.format;
        for a in 0..256 {
            let (x, wide) = (table.decode(a), env.convert(format, F64, a, Overflow::Plain));
            assert!(x.to_bits() == wide || (x.is_nan() && f64::from_bits(wide).is_nan()));
            assert_eq!(env.float_to_int(format, I8, a), u64::from(x as i8 as u8));
            assert_eq!(env.float_to_int(format, U16, a), u64::from(x as u16));
            for other in tables() {
                other.check(&[a], env.convert(format, other.format, a, overflow), x, overflow);
            }
        }
        for a in 0..1 << 16 {
            let half = half::f16::from_bits(a as u16).to_f64();
            table.check(&[a], env.convert(F16, format, a, overflow), half, overflow);
            for single in [a << 16, a << 16 | 1, a << 16 | 0xffff] {
                let x = f32::from_bits(single as u32).into();
                table.check(&[single], env.convert(F32, format, single, overflow), x, overflow);
            }
            let integer = a as i32 * 2 - 65_535;
            table.check(
                &[a],
                env.int_to_float(format, integer.into(), overflow),
                integer.into(),
                overflow,
            );
        }
    }
}
