//! log(x) = e · log(2) - log(c) + log(1 + r), where x = 2^e · m and r = m · c - 1.
//!
//! m is from about √½ to √2, and a table gives a c near 1/m that is so short that r is exact. The row that
//! has 1 in its middle has c = 1, so nothing cancels there.

use samebits_fpenv::Float;
use samebits_graph::{Expr, Op};
use samebits_types::{F32, F64};

use super::wide::Wide;
use super::{Approximation, Argument, Bound, Estimate, LIFT, Working};
use crate::kit::coefficients::{
    LN_2, LOG1P_16, LOG1P_16_LONG, LOG1P_256, LOG1P_256_LONG, LOG1P_NEAR,
};
use crate::kit::double_word::DoubleWord;
use crate::kit::primitives::{power_of_two, wide_float_of};
use crate::kit::real::Real;

/// No f32 has an exponent of this magnitude.
const SINGLE_BIAS: u64 = 256;

/// A number as 2^`e` · `m`, and the row for `m`.
struct Split<'g> {
    e: Expr<'g>,
    m: Expr<'g>,
    row: Expr<'g>,
}

/// The bits of the least m, and how many values of m a row has, as a power of two.
fn layout(w: Working, rows: u32) -> (u64, u32) {
    let (below_one, shift) =
        (u64::from(rows) * 150 / 256, w.p.format.fraction_bits() - rows.ilog2());
    (w.p.format.one() - ((2 * below_one + 1) << (shift - 1)), shift)
}

/// The c of a row, with `width` bits, and -log(c).
fn inverse(w: Working, rows: u32, row: u32, width: u32) -> (f64, Real) {
    let (least, shift) = layout(w, rows);
    let middle =
        Float::from_bits(w.p.format, least + (u64::from(2 * row + 1) << (shift - 1))).to_f64();
    let c = Real::from(middle).inverse().rounded(width);
    (c, -Real::from(c).log())
}

/// The bits of `x` less those of the least m, with an exponent field that is biased by the second result.
fn above_least<'g>(w: Working, x: Argument<'g>, rows: u32) -> (Expr<'g>, u64) {
    let bias = if w.is_single() { SINGLE_BIAS } else { w.pick(0, F64.exponent_bias() as u64) };
    let offset = (bias << w.p.format.fraction_bits()).wrapping_sub(layout(w, rows).0);
    (x.value.to_bits() + (offset & w.p.format.bits_type().mask()), bias)
}

fn split<'g>(w: Working, x: Argument<'g>, rows: u32) -> Split<'g> {
    let (format, (least, shift)) = (w.p.format, layout(w, rows));
    let (above, bias) = above_least(w, x, rows);
    let e = match format {
        F32 => w.p.float_of_top(above, format.exponent_bits() + 1),
        _ => wide_float_of(above >> format.fraction_bits(), bias as f64),
    };
    Split {
        e: x.is_lifted.map_or(e, |is_lifted| is_lifted.select(e - LIFT, e)),
        m: ((above & format.fraction_mask()) + least).bitcast(format),
        row: above >> shift,
    }
}

/// A small table is quicker where it is read from registers, or by selects.
fn single_rows(w: Working) -> u32 {
    if w.fits_registers(16) || !w.p.has(Op::Lookup) { 16 } else { 256 }
}

/// The logarithm of `x` in a single word.
///
/// The result is never much less than log(1 + r), so its relative error is near the polynomial's: under 2^-40,
/// or under 2^-49 if it `is_long`.
pub(crate) fn single<'g>(w: Working, x: Argument<'g>, base: Base, is_long: bool) -> Expr<'g> {
    let (p, rows) = (w.p, single_rows(w));
    let (Split { e, m, row }, factor) = (split(w, x, rows), base.factor());
    let [c, log] = w.row(base.name, rows, row, |row| {
        let (c, log) = inverse(w, rows, row, F64.significand_bits() - F32.significand_bits());
        [c, (log * factor.clone()).rounded(w.precision())]
    });
    let fitted = [[LOG1P_256, LOG1P_256_LONG], [LOG1P_16, LOG1P_16_LONG]][usize::from(rows == 16)]
        [usize::from(is_long)];
    let scaled = |term: Real| (term * factor.clone()).rounded(w.precision());
    let (r, terms) =
        (p.mul_add(m, c, -1.0), Vec::from_iter(fitted.iter().map(|&it| scaled(it.into()))));
    p.mul_add(r, p.polynomial(r, &terms), p.mul_add(e, scaled(Real::ln_2()), log))
}

/// The natural logarithm of `x` in a double word, from a table of 256 [32] rows.
///
/// |r| is at most R = 0.00297 [0.0245]. The term r³/3 bears up to 10 roundings, with those of a product by a
/// constant, which is under 4u · R · r². The other low parts add 2^-75 [2^-38] of the result.
///
/// It is of (`x` + `low`) · 2^`doublings`, if there are those. A low part adds u · R · r².
pub(crate) fn double<'g>(
    w: Working,
    x: Argument<'g>,
    low: Option<Expr<'g>>,
    doublings: Option<Expr<'g>>,
) -> (DoubleWord<'g>, Bound<'g>) {
    let (p, ln_2) = (w.p, w.p.pick(&LN_2));
    let Split { e, m, row } = split(w, x, w.pick(32, 256));
    let e = doublings.map_or(e, |more| e + more);
    let (c, whole) = if p.format == F32 {
        row_of_f32(w, row, e * ln_2[0])
    } else {
        row_of_f64(w, row, e, ln_2[0])
    };
    let r = p.residual(m, c, m.literal(-1.0));
    let refined = low.map(|low| {
        // This is 4/2^e, which is normal for any e.
        let unit = (m.to_bits() - x.value.to_bits() + m.literal(4.0).to_bits()).bitcast(p.format);
        DoubleWord::fast_two_sum(r, (low * unit) * (c * 0.25))
    });
    let (r, roundings) = refined.map_or((r, 4.0), |it| (it.high, 5.0));
    let linear = DoubleWord::fast_two_sum(whole.high, r);
    let (head, square) = (p.product_and_sum(r, r * -0.5, linear.high), r * r);
    let lows = (p.mul_add(e, ln_2[1], whole.low) + linear.low) + head.low;
    let lows = refined.map_or(lows, |it| lows + p.mul_add(-r, it.low, it.low));
    let low = p.mul_add(square * r, p.fitted(r, &LOG1P_NEAR), lows);
    let factor = power_of_two(w.pick(-38, -75));
    let size =
        p.mul_add(square, roundings * w.u() * w.pick(0.0245, 0.00297) / factor, head.high.abs());
    (DoubleWord { high: head.high, low }, Bound { size, factor })
}

/// c, and `doublings` - log(c).
fn row_of_f32<'g>(w: Working, row: Expr<'g>, doublings: Expr<'g>) -> (Expr<'g>, DoubleWord<'g>) {
    let [c, high, low] = w.row("log in two parts", 32, row, |row| {
        let (c, log) = inverse(w, 32, row, 6);
        let [high, low] = w.parts(log);
        [c, high, low]
    });
    let sum = DoubleWord::fast_two_sum(doublings, high);
    (c, DoubleWord { high: sum.high, low: sum.low + low })
}

/// c, and `e` · `ln_2` - log(c). Both high parts are multiples of 2^-42, so their sum is exact. To save a
/// column, the 9 bits in which c differs from 1 are the last of the low part.
fn row_of_f64<'g>(w: Working, row: Expr<'g>, e: Expr<'g>, ln_2: f64) -> (Expr<'g>, DoubleWord<'g>) {
    const WIDTH: u32 = 9;
    let (mask, shift) = ((1u64 << WIDTH) - 1, F64.significand_bits() - WIDTH);
    let [high, low] = w.row("log in two parts", 256, row, |row| {
        let (c, log) = inverse(w, 256, row, WIDTH);
        let high = (log.rounded(w.precision()) * power_of_two(42)).round() * power_of_two(-42);
        let low = (log - high).rounded(w.precision() - WIDTH);
        [high, f64::from_bits(low.to_bits() | (c.to_bits() ^ F64.one()) >> shift)]
    });
    let c = (((low.to_bits() << shift) & (mask << shift)) ^ F64.one()).bitcast(F64);
    (c, DoubleWord { high: w.p.mul_add(e, ln_2, high), low })
}

/// The base of a logarithm.
#[derive(Clone, Copy)]
pub(crate) struct Base {
    /// The name of the function.
    pub name: &'static str,
    /// The natural logarithm of the base, unless that is 1.
    pub ln: Option<fn() -> Real>,
}

impl Base {
    pub const E: Self = Self { name: "log", ln: None };
    pub const TWO: Self = Self { name: "log2", ln: Some(Real::ln_2) };

    fn factor(self) -> Real {
        self.ln.map_or(1.0.into(), |ln| ln().inverse())
    }
}

/// Its top bit is set if `x` is anything but a positive, finite number that is normal in the working format.
pub(crate) fn unusual<'g>(w: Working, x: Argument<'g>) -> Expr<'g> {
    let (bits, unit) = (x.value.to_bits(), w.p.format.min_normal());
    let small = if w.is_single() { above_least(w, x, single_rows(w)).0 } else { bits - unit };
    small | (bits + unit)
}

pub(crate) fn logarithm<'g>(w: Working, x: Argument<'g>, base: Base) -> Estimate<'g> {
    let approximation = if w.is_single() {
        Approximation::Single { value: single(w, x, base, false), error: -40 }
    } else {
        let (natural, error) = double(w, x, None, None);
        let [high, low] = w.parts(base.factor());
        let value = if base.ln.is_some() {
            w.p.multiply(natural, DoubleWord::literal(x.value, &[high, low]))
        } else {
            natural
        };
        Approximation::Double { value, error: Bound { factor: error.factor * high, ..error } }
    };
    Estimate::new(approximation, unusual(w, x))
        .with_special(x.value.equals(f64::INFINITY), f64::INFINITY)
        .with_special(x.value.equals(0.0), f64::NEG_INFINITY)
        .with_special(x.value.lt(0.0), f64::NAN)
}

/// A number, and a bound on its absolute error.
#[derive(Clone, Copy)]
pub(crate) struct Absolute<'g> {
    pub value: Wide<'g>,
    pub error: Expr<'g>,
}

/// The natural logarithm of (`x` + `low`) · 2^`doublings`. A single word has neither of those, and is as
/// [`single`] says; without fma, an `x` that is no f32 adds u.
pub(crate) fn absolute<'g>(
    w: Working,
    x: Argument<'g>,
    low: Option<Expr<'g>>,
    doublings: Option<Expr<'g>>,
    is_long: bool,
) -> Absolute<'g> {
    if w.is_single() {
        let (value, error) =
            (single(w, x, Base::E, is_long), power_of_two(if is_long { -48 } else { -40 }));
        return Absolute { value: w.single(value, error), error: value.abs() * error };
    }
    let (value, bound) = double(w, x, low, doublings);
    Absolute { value: w.double(value.normalised(), w.u(), 0.0), error: bound.size * bound.factor }
}

/// The natural logarithm of `x` · 2^`doublings`. The error of `x` is absolute in that, and so a single word needs to
/// know the `least` magnitude of a result that is not exact.
pub(crate) fn of_wide<'g>(
    w: Working,
    x: Wide<'g>,
    doublings: Option<Expr<'g>>,
    least: f64,
) -> Approximation<'g> {
    let high = Argument { value: x.high, is_lifted: None };
    if w.is_single() {
        let error = 0.75 * power_of_two(-40) + x.error / least + w.u() * 1024.0;
        return Approximation::single(single(w, high, Base::E, false), error);
    }
    let (value, bound) = double(w, high, x.low, doublings);
    let size = if x.error == 0.0 { bound.size } else { bound.size + 1.5 * x.error / bound.factor };
    Approximation::Double { value, error: Bound { size, ..bound } }
}

/// The logarithm of `sum`, which is a + √(a² ± 1). From a of 1/u on, this is log(2a), and the square may overflow.
pub(crate) fn of_hyperbola<'g>(w: Working, a: Expr<'g>, sum: Wide<'g>, least: f64) -> Estimate<'g> {
    let most = if w.is_single() { f64::MAX } else { 1.0 / w.u() };
    let is_large = w.needs_scaling().then(|| a.gt(most));
    let sum = is_large.map_or(sum, |it| Wide::select(it, w.exact(a), sum));
    let doublings = is_large.map(|it| it.select(a.literal(1.0), 0.0));
    Estimate::new(of_wide(w, sum, doublings, least), w.p.excess(a, most))
        .with_special(a.equals(f64::INFINITY), f64::INFINITY)
}
