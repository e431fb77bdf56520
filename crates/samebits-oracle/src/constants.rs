//! π and ln 2, by other formulas than `samebits-math` uses.

use std::sync::LazyLock;

use num_bigint::BigUint;

use crate::double::Double;

/// The binary places of the fixed-point numbers here.
const PLACES: u32 = 1500;

fn fixed_one() -> BigUint {
    BigUint::from(1u8) << PLACES
}

/// π/2 = Σ n! / (2n + 1)!!.
static HALF_PI_FIXED: LazyLock<BigUint> = LazyLock::new(|| {
    let terms = (1..PLACES)
        .scan(fixed_one(), |term, n| Some(std::mem::replace(term, &*term * n / (2 * n + 1))));
    terms.sum()
});

fn to_double(fixed: &BigUint) -> Double {
    Double::of_integer(i128::try_from(fixed >> (PLACES - 120)).expect("it is below 2")).scaled(-120)
}

pub(crate) static HALF_PI: LazyLock<Double> = LazyLock::new(|| to_double(&HALF_PI_FIXED));

/// ln 2 = Σ 1 / (n · 2^n).
static LN_2_FIXED: LazyLock<BigUint> =
    LazyLock::new(|| (1..PLACES).map(|n| (fixed_one() >> n) / n).sum());

pub(crate) static LN_2: LazyLock<Double> = LazyLock::new(|| to_double(&LN_2_FIXED));

/// ln 2 in fixed point.
pub(crate) fn ln_2_with(places: u32) -> BigUint {
    &*LN_2_FIXED >> (PLACES - places)
}

/// 2^`exponent` · 2/π modulo 4, with 254 binary places. The lowest word comes first.
pub(crate) fn two_over_pi(exponent: i32) -> [u64; 4] {
    const LEAST: i32 = -60;
    static WINDOWS: LazyLock<Vec<[u64; 4]>> = LazyLock::new(|| {
        let whole = (fixed_one() << PLACES) / &*HALF_PI_FIXED;
        let window = |exponent: i32| {
            let words = (&whole >> (PLACES as i32 - 254 - exponent)).to_u64_digits();
            std::array::from_fn(|i| words.get(i).copied().unwrap_or(0))
        };
        (LEAST..f64::MAX_EXP).map(window).collect()
    });
    WINDOWS[(exponent - LEAST) as usize]
}
