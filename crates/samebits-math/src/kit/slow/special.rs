//! The error function and the gamma function.

use std::sync::OnceLock;

use super::elementary::{exp, log, reciprocal, sin_pi_of};
use super::float::{Scaled, Unpacked};
use super::multiword::{Fixed, Multiword};
use crate::kit::fit::interpolated;
use crate::kit::pi::pi;
use crate::kit::real::Real;
use crate::kit::special::{erfcx, stirling_constant, stirling_terms};

/// erfc|`x`| for |`x`| up to 28, to three quarters of the places.
///
/// It is e^-x² times a polynomial in t = (9x - 28) / (7x + 28), which is from -1 to 1.
pub(crate) fn erfc<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    static FITTED: [OnceLock<Vec<Real>>; 2] = [const { OnceLock::new() }; 2];
    let terms = FITTED[usize::from(m.word.bit_size() == 64)].get_or_init(|| {
        let count = m.places() as usize * 3 / 8;
        interpolated(count, |t| erfcx((t.clone() + 1.0) * 28.0 / (-t * 7.0 + 9.0)))
    });
    let size = x.size().fixed();
    let below: Scaled<'g> = (&size + &m.constant(4.0)).into();
    let t = &m.constant(Real::from(9.0) / 7.0)
        - &(&Scaled::from(m.constant(Real::from(64.0) / 7.0)) / &below).fixed();
    &exp(m, &-&(&size * &size)) * &m.polynomial(&t, terms).into()
}

/// log|Γ(`x`)|, to four fifths of the places.
///
/// Stirling's series is for y from N on. Below that, Γ(a) = Γ(a + N) / D, where D = a (a + 1) … (a + N - 1). A
/// negative x has log|Γ(x)| = -log(Γ(a) · a · |sin(πa)| / π), and so only changes D and the sign.
pub(crate) fn log_gamma<'g>(m: Multiword<'g>, x: &Unpacked<'g>) -> Scaled<'g> {
    let bits: u32 = if m.word.bit_size() == 64 { 5 } else { 4 };
    let (a, one, is_small) = (x.size(), Scaled::from(m.constant(1.0)), x.exponent.lt(bits));
    let u = a.doubled(-(bits as i32)).fixed();
    let shifted = Scaled::from(&u + &one.value).doubled(bits as i32);
    let y = Scaled::select(is_small, &shifted, &a);

    // The factors are paired, as (a + i)(a + N - i) / N². Their product is from 2^-42 [2^-20] to 2^17 [2^9].
    let (count, shared) = (1i32 << bits, &(&u * &u) + &u);
    let pairs = m.repeat(count as usize / 2 - 1, &u + &m.constant(0.5), |product, trip| {
        let own = ((trip + 1) * (count - 1 - trip)) << (m.limb_bits() - 2 * bits);
        &product * &(&shared + &m.of_limbs([m.integer(0), own]))
    });
    let rising = &Scaled::from(pairs).normalised().doubled(bits as i32 * (count - 1)) * &a;
    let divisor = Scaled::select(is_small, &rising, &one);
    let reflected = &(&divisor * &m.constant(pi()).into()) / &(&a * &sin_pi_of(m, x).normalised());
    let divisor = Scaled::select(x.is_negative, &reflected, &divisor);

    let z = reciprocal(m, &y.value).scaled(bits as i32 - y.exponent);
    let terms =
        Vec::from_iter(stirling_terms(1 << bits).take_while(|it| !it.is_below(m.places() * 4 / 5)));
    let rest = &(&m.constant(stirling_constant()) + &(&z * &m.polynomial(&(&z * &z), &terms)))
        - &log(m, &divisor);
    let log = log(m, &y);
    let main: Fixed<'g> = &y.value * &(&log - &one.value);
    let value = &main + &(&rest - &log.shifted_down(1)).scaled(-y.exponent);
    Scaled::new(value.negated_if(x.is_negative), y.exponent)
}
