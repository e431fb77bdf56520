//! `fmod`, `remainder`, `round`, `ldexp`, `frexp` and `nextafter`, against `rustc_apfloat`.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float as _, Round};
use samebits::fpenv::{DenormalMode, Float};
use samebits::interp::{Bulk, Machine};
use samebits::types::ScalarFloatMode;

use crate::common::{kernel, scale};

/// The bits of each result, and last the exponent of `frexp`.
fn wanted(format: ScalarFloatMode, mode: DenormalMode, call: [u64; 2], n: i32) -> [u64; 7] {
    let read = call.map(|bits| mode.input.flush(format, bits));
    let [x, y] = read.map(|bits| Float::from_bits(format, bits).to_f64());
    let [a, b] = [x, y].map(|it| Double::from_bits(it.to_bits().into()));
    let written = |value: Double| match Float::from_f64(
        format,
        f64::from_bits(value.to_bits() as u64),
    )
    .bits()
    {
        bits if format.is_nan(bits) => format.quiet_nan(),
        bits => mode.output.flush(format, bits),
    };
    let next = match x.partial_cmp(&y) {
        None => format.quiet_nan(),
        Some(std::cmp::Ordering::Equal) => read[1],
        _ if x == 0.0 => format.with_sign(1, y < 0.0),
        _ => {
            let size = format.with_sign(read[0], false);
            format.with_sign(if (y > x) == (x > 0.0) { size + 1 } else { size - 1 }, x < 0.0)
        }
    };
    let mut exponent = 0;
    let fraction = a.frexp(&mut exponent);
    [
        written(a.c_fmod(b).value),
        written(a.ieee_rem(b).value),
        written(a.round_to_integral(Round::NearestTiesToAway).value),
        written(a.scalbn(n)),
        mode.output.flush(format, next),
        written(fraction),
        if x.is_finite() { exponent as u32 as u64 } else { 0 },
    ]
}

/// Every pair of 8-bit floats. Otherwise the ends of the range, and pairs at every distance, many with short significands.
fn calls(format: ScalarFloatMode, rng: &mut Xoshiro256PlusPlus) -> Vec<[u64; 2]> {
    let (mask, unit, top) = (format.bits_type().mask(), format.min_normal(), format.max_finite());
    let ends = [0, 1, 2, 3, unit - 1, unit, unit + 1, format.one(), top - 1, top, top + 1, top + 2];
    let ends = match format.size() {
        1 => Vec::from_iter(0..256),
        _ => Vec::from_iter(ends.iter().flat_map(|&it| [it, it | format.sign_mask()])),
    };
    let mut calls = Vec::from_iter(ends.iter().flat_map(|&x| ends.iter().map(move |&y| [x, y])));
    for _ in 0..10_000 * scale() {
        let x = (rng.random::<u64>() & mask)
            >> [0, 0, 0, format.exponent_bits() - 2][rng.random_range(0..4)];
        let reach = [4 * unit, 2 * u64::from(format.significand_bits()) * unit, mask]
            [rng.random_range(0..3)];
        let y = x.wrapping_sub(rng.random_range(0..reach)).wrapping_add(2 * unit) & mask;
        calls.push([x, y].map(|it| {
            it & !0 << (rng.random_range(0..2) * rng.random_range(0..format.significand_bits()))
        }));
    }
    calls
}

#[test]
fn exact_operations_are_exact_in_every_type_and_mode() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for &format in ScalarFloatMode::ALL.iter().filter(|format| !format.is_microscaling()) {
        let (calls, word) = (calls(format, &mut rng), format.bits_type());
        let reach = 3 * format.max_exponent();
        let exponents = Vec::from_iter((0..calls.len()).map(|at| match at % 64 {
            0 => i32::MIN,
            1 => i32::MAX,
            _ => rng.random_range(-reach..reach) >> rng.random_range(0..6),
        }));
        let results =
            ["fmod(x, y)", "remainder(x, y)", "round(x)", "ldexp(x, n)", "nextafter(x, y)", "m"];
        let results = results.map(|it| format!("cast<u64>(bitcast<{word}>({it}))")).join(", ");
        for mode in DenormalMode::DYNAMIC.concrete() {
            let source = kernel(&format!(
                "fn f(a: u64, b: u64, n: i32) -> (u64, u64, u64, u64, u64, u64, u64) denormal({}, {}) {{
                    x = bitcast<{format}>(cast<{word}>(a)); y = bitcast<{format}>(cast<{word}>(b))
                    m, e = frexp(x)
                    return {results}, cast<u64>(bitcast<u32>(e))
                }}",
                mode.output, mode.input
            ));
            let [a, b] = [0, 1].map(|at| Vec::from_iter(calls.iter().map(|it| it[at])));
            let mut got = vec![vec![0u64; calls.len()]; 7];
            let mut columns = Vec::from_iter(got.iter_mut().map(|it| it.as_mut_slice().into()));
            let inputs = [a.as_slice().into(), b.as_slice().into(), exponents.as_slice().into()];
            Bulk::new(&source, &Machine::default()).unwrap().run(&inputs, &mut columns).unwrap();
            for (at, (&call, &n)) in calls.iter().zip(&exponents).enumerate() {
                let got: [u64; 7] = std::array::from_fn(|column| got[column][at]);
                assert_eq!(
                    got,
                    wanted(format, mode, call, n),
                    "{format} under {mode}: {call:x?}, {n}"
                );
            }
        }
    }
}
