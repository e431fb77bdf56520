//! samebits-libm beside the `libm` crate, and its loops, which are Rust output, beside LLVM output.
//!
//! An argument keeps only the functions whose name has it.

use std::hint::black_box;

use anyhow::Result;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use samebits::check::native::{NativeFunction, Toolchain};
use samebits::check::oracle::Function;
use samebits::emit::{Emitter, Language};
use samebits::fpenv::DenormalMode;
use samebits_benches::{best_of, timed};
use samebits_libm::simd;

const COUNT: usize = 4096;
const PASSES: usize = 4;
const ROUNDS: usize = 150;
const UNITS: [(u32, &str); 2] = [(512, "x86-64-v4"), (256, "x86-64-v3")];

/// Two inputs and an output. They start on cache lines, and at different places in a page.
#[repr(C, align(64))]
struct Arrays<T>([[T; COUNT + 272]; 3]);

type Loop<'a, T> = &'a mut dyn FnMut(&[T], &[T], &mut [T]) -> Result<()>;

/// The nanoseconds for one element of each of `loops`.
fn measure<T: Pod, const N: usize>(
    arrays: &mut Arrays<T>,
    loops: [Loop<'_, T>; N],
) -> Result<[f64; N]> {
    let arrays = std::cell::RefCell::new(arrays);
    let mut turns = loops.map(|run| {
        || {
            let [x, y, out] = &mut arrays.borrow_mut().0;
            let mut pass = |_| {
                run(black_box(&x[..COUNT]), black_box(&y[..COUNT]), black_box(&mut out[..COUNT]))
            };
            (0..PASSES).try_for_each(&mut pass)?;
            Ok(timed(|| (0..PASSES).try_for_each(pass))?.0 * 1e9 / (PASSES * COUNT) as f64)
        }
    });
    best_of(ROUNDS, turns.each_mut().map(|it| it as &mut dyn FnMut() -> Result<f64>))
}

/// The time of our scalar calls and of our loop against the `libm` crate's, and of our loop against LLVM output's on each unit.
type Ratios = [f64; 4];

fn row<T: Pod>(
    name: &str,
    function: Option<Function>,
    from_f64: fn(f64) -> T,
    [theirs, scalar, slice]: [Loop<'_, T>; 3],
) -> Result<Ratios> {
    let (mut rng, mut arrays) =
        (Xoshiro256PlusPlus::seed_from_u64(0), Box::new(Arrays([[T::zeroed(); _]; 3])));
    for index in 0..COUNT {
        let units = [(); 2].map(|()| rng.random_range(-1.0..1.0));
        let [x, y] = function.map_or([100.0 * units[0], 10.0 * units[1]], |it| it.everyday(units));
        (arrays.0[0][index], arrays.0[1][index]) = (from_f64(x), from_f64(y));
    }
    simd::limit(u32::MAX);
    let times = measure(&mut arrays, [theirs, scalar, slice])?;
    let mut ratios = [times[1] / times[0], times[2] / times[0], f64::NAN, f64::NAN];
    for (ratio, (bits, target)) in ratios[2..].iter_mut().zip(UNITS) {
        simd::limit(bits);
        let Some(function) = function.filter(|_| simd::bits() == bits) else { continue };
        let (ty, names) = (format!("f{}", 8 * size_of::<T>()), &["x", "y"][..function.arity()]);
        let (params, arguments) = (names.join(&format!(": {ty}, ")), names.join(", "));
        let module = samebits::text::parse(&format!(
            "fn f({params}: {ty}) -> {ty} {{ return {function}({arguments}) }}"
        ))?;
        let emitter = Emitter::new(Language::Llvm, &target.parse()?);
        let mut native = NativeFunction::build(
            &emitter,
            &module.kernels()[0],
            &Toolchain::default(),
            DenormalMode::IEEE,
        )?;
        let mut llvm = |x: &[T], y: &[T], out: &mut [T]| {
            Ok(native.run_bytes(
                &[cast_slice(x), cast_slice(y)][..function.arity()],
                cast_slice_mut(out),
            )?)
        };
        let [llvm, rust] = measure(&mut arrays, [&mut llvm, slice])?;
        *ratio = rust / llvm;
    }
    println!(
        "{name:12}{}",
        [&times[..], &ratios].concat().iter().map(|it| format!("{it:12.2}")).collect::<String>()
    );
    Ok(ratios)
}

fn summarise(label: &str, rows: &[(&str, Ratios)]) {
    println!("\n{label}");
    let columns = [
        "scalar / libm",
        "slice / libm",
        "Rust / LLVM output, AVX-512",
        "Rust / LLVM output, AVX2",
    ];
    for (column, label) in columns.iter().enumerate() {
        let ratios =
            Vec::from_iter(rows.iter().map(|it| (it.1[column], it.0)).filter(|it| !it.0.is_nan()));
        if let Some((most, name)) = ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
            let mean = ratios.iter().map(|it| it.0).sum::<f64>() / ratios.len() as f64;
            println!("  {label:30} mean {mean:.2}, at most {most:.2} ({name})");
        }
    }
}

fn main() -> Result<()> {
    let only = std::env::args().skip(1).find(|it| !it.starts_with('-')).unwrap_or_default();
    let heads =
        ["libm, ns", "scalar", "slice", "scalar/libm", "slice/libm", "/LLVM 512", "/LLVM AVX2"];
    println!("{:12}{}", "", heads.map(|it| format!("{it:>12}")).concat());
    let (mut math, mut exact) = (Vec::new(), Vec::new());
    macro_rules! rows {
        ($rows:ident $operands:tt: $($double:ident $single:ident),*) => {$(
            rows!(@ $rows $operands $double f64 $double);
            rows!(@ $rows $operands $double f32 $single);
        )*};
        (@ $rows:ident ($($x:ident)*) $function:ident $ty:ident $name:ident) => {
            if stringify!($name).contains(&only) {
                let mut theirs = rows!(@each libm::$name, $ty, $($x)*);
                let mut scalar = rows!(@each samebits_libm::$name, $ty, $($x)*);
                let mut slice = |x: &[$ty], y: &[$ty], out: &mut [$ty]| {
                    let [$($x,)* ..] = [x, y];
                    samebits_libm::slices::$name($($x,)* out);
                    Ok(())
                };
                let function = stringify!($function).parse().ok();
                let ratios = row(stringify!($name), function, |x| x as $ty, [&mut theirs, &mut scalar, &mut slice])?;
                $rows.push((stringify!($name), ratios));
            }
        };
        (@each $f:path, $ty:ident, $($x:ident)*) => {
            |x: &[$ty], y: &[$ty], out: &mut [$ty]| {
                for ((&x, &y), out) in x.iter().zip(y).zip(out) {
                    let [$($x,)* ..] = [x, y];
                    *out = $f($($x),*);
                }
                Ok(())
            }
        };
    }
    rows!(math (a): exp expf, exp2 exp2f, exp10 exp10f, expm1 expm1f, log logf, log2 log2f, log10 log10f, log1p log1pf,
        sin sinf, cos cosf, tan tanf, asin asinf, acos acosf, atan atanf, sinh sinhf, cosh coshf, tanh tanhf, asinh asinhf,
        acosh acoshf, atanh atanhf, cbrt cbrtf, erf erff, erfc erfcf, tgamma tgammaf, lgamma lgammaf);
    rows!(math (a b): pow powf, atan2 atan2f, hypot hypotf);
    rows!(exact (a): sqrt sqrtf, fabs fabsf, floor floorf, trunc truncf, round roundf, rint rintf);
    rows!(exact (a b): copysign copysignf, fmin fminf, fdim fdimf, fmod fmodf, remainder remainderf, nextafter nextafterf);
    summarise("The math functions", &math);
    summarise("The exact functions", &exact);
    summarise("All", &[math, exact].concat());
    Ok(())
}
