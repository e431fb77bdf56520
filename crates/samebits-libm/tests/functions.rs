//! CORE-MATH is the oracle for the math functions, and the `libm` crate for the exact ones and for every signature.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use samebits_libm::{self as ours, simd, slices};

const COUNT: usize = 60_003;

trait Bits: Copy {
    /// Its bits, with any NaN as the one that a kernel computes.
    fn wanted(self) -> [u64; 2];
    fn got(self) -> [u64; 2];
}

macro_rules! floats {
    ($($ty:ident $nan:literal),*) => {$(
        impl Bits for $ty {
            fn wanted(self) -> [u64; 2] {
                if self.is_nan() { [$nan, 0] } else { self.got() }
            }
            fn got(self) -> [u64; 2] {
                [self.to_bits().into(), 0]
            }
        }
    )*};
}
floats!(f32 0x7fc0_0000, f64 0x7ff8_0000_0000_0000);

impl Bits for i32 {
    fn wanted(self) -> [u64; 2] {
        self.got()
    }
    fn got(self) -> [u64; 2] {
        [self as u64, 0]
    }
}

impl<A: Bits, B: Bits> Bits for (A, B) {
    fn wanted(self) -> [u64; 2] {
        [self.0.wanted()[0], self.1.wanted()[0]]
    }
    fn got(self) -> [u64; 2] {
        [self.0.got()[0], self.1.got()[0]]
    }
}

/// Special values, any bits, everyday numbers and halves. No NaN has a payload.
macro_rules! inputs {
    ($ty:ident, $seed:expr) => {{
        let mut rng = Xoshiro256PlusPlus::seed_from_u64($seed);
        let special = [
            0.0,
            1.0,
            0.5,
            2.0,
            $ty::from_bits(1),
            $ty::MIN_POSITIVE,
            $ty::MAX,
            $ty::INFINITY,
            $ty::NAN,
        ];
        let draw = |_| {
            let x: $ty = match rng.random_range(0..8) {
                0 => special[rng.random_range(0..special.len())],
                1 | 2 => $ty::from_bits(rng.random()),
                3 => rng.random_range(0..200) as $ty / 2.0,
                4 | 5 => rng.random_range(0.0..1.0),
                _ => rng.random_range(0.0..30.0),
            };
            if x.is_nan() {
                $ty::NAN
            } else if rng.random_ratio(1, 3) {
                -x
            } else {
                x
            }
        };
        Vec::from_iter((0..COUNT).map(draw))
    }};
}

/// Compares the scalar form and the slice form of each function with the oracle's.
macro_rules! compare {
    ($oracle:ident, $ty:ident $operands:tt: $($name:ident)*) => {$(compare!(@one $oracle, $ty, $name, $operands);)*};
    (@one $oracle:ident, $ty:ident, $name:ident, ($($x:ident $seed:literal),*)) => {{
        $(let $x = inputs!($ty, $seed);)*
        let mut out = vec![0.0; COUNT];
        slices::$name($(&$x,)* &mut out);
        for (i, in_slice) in out.into_iter().enumerate() {
            let (wanted, got) = ($oracle::$name($($x[i]),*).wanted(), ours::$name($($x[i]),*).got());
            assert_eq!([got, in_slice.got()], [wanted; 2], "{} of {:?} at {} bits", stringify!($name), ($($x[i],)*), simd::bits());
        }
    }};
}

/// One test, because the limit on SIMD holds for the whole process.
#[test]
fn every_function_is_right_with_each_vector_unit() {
    for most in [512, 256, 0] {
        simd::limit(most);
        assert!(simd::bits() <= most.max(128));
        compare!(core_math, f32 (x 1): acosf acoshf asinf asinhf atanf atanhf cbrtf cosf coshf cospif erff erfcf expf exp10f
            exp2f expm1f lgammaf logf log10f log1pf log2f rsqrtf sinf sinhf sinpif tanf tanhf tgammaf);
        compare!(core_math, f64 (x 1): acos acosh asin asinh atan atanh cbrt cos cosh cospi erf erfc exp exp10
            exp2 expm1 lgamma log log10 log1p log2 rsqrt sin sinh sinpi tan tanh tgamma);
        compare!(core_math, f32 (x 1, y 2): atan2f hypotf powf);
        compare!(core_math, f64 (x 1, y 2): atan2 hypot pow);
        compare!(libm, f32 (x 1): sqrtf floorf ceilf truncf roundf rintf roundevenf fabsf);
        compare!(libm, f64 (x 1): sqrt floor ceil trunc round rint roundeven fabs);
        compare!(libm, f32 (x 1, y 2): fdimf fmodf remainderf nextafterf fminimumf fmaximumf fminimum_numf fmaximum_numf);
        compare!(libm, f64 (x 1, y 2): fdim fmod remainder nextafter fminimum fmaximum fminimum_num fmaximum_num);
        compare!(libm, f32 (x 1, y 2, z 3): fmaf);
        compare!(libm, f64 (x 1, y 2, z 3): fma);
    }
}

macro_rules! others {
    ($test:ident, $ty:ident: $frexp:ident $modf:ident $ilogb:ident $ldexp:ident $scalbn:ident $remquo:ident $sincos:ident
        $lgamma_r:ident $copysign:ident $fmin:ident $fmax:ident, $sin:ident $cos:ident $lgamma:ident $least:ident $greatest:ident) => {
        #[test]
        fn $test() {
            for (i, (x, y)) in inputs!($ty, 1).into_iter().zip(inputs!($ty, 2)).enumerate() {
                let n = [i as i32 % 4400 - 2200, i as i32 % 60 - 30, i32::MIN, i32::MAX][i % 4];
                assert_eq!(ours::$frexp(x).got(), libm::$frexp(x).wanted(), "frexp {x:?}");
                assert_eq!(ours::$modf(x).got(), libm::$modf(x).wanted(), "modf {x:?}");
                assert_eq!(ours::$ilogb(x), libm::$ilogb(x), "ilogb {x:?}");
                assert_eq!(
                    [ours::$ldexp(x, n).got(), ours::$scalbn(x, n).got()],
                    [libm::$ldexp(x, n).wanted(); 2],
                    "{x:?} {n}"
                );
                assert_eq!(
                    ours::$sincos(x).got(),
                    (core_math::$sin(x), core_math::$cos(x)).wanted(),
                    "sincos {x:?}"
                );
                assert_eq!(
                    ours::$lgamma_r(x).got(),
                    (core_math::$lgamma(x), libm::$lgamma_r(x).1).wanted(),
                    "lgamma_r {x:?}"
                );
                assert_eq!(ours::$copysign(x, y).got(), x.copysign(y).got());
                // `libm` gives either zero for `fmin(0, -0)`.
                assert_eq!(
                    (ours::$fmin(x, y), ours::$fmax(x, y)).got(),
                    (libm::$least(x, y), libm::$greatest(x, y)).wanted()
                );
                let (rest, quotient) = libm::$remquo(x, y);
                assert_eq!(
                    ours::$remquo(x, y).got(),
                    (rest, quotient % (1 << 20)).wanted(),
                    "remquo {x:?} {y:?}"
                );
            }
        }
    };
}
others!(the_other_f32_functions_are_right, f32: frexpf modff ilogbf ldexpf scalbnf remquof sincosf lgammaf_r copysignf fminf fmaxf,
    sinf cosf lgammaf fminimum_numf fmaximum_numf);
others!(the_other_f64_functions_are_right, f64: frexp modf ilogb ldexp scalbn remquo sincos lgamma_r copysign fmin fmax,
    sin cos lgamma fminimum_num fmaximum_num);

#[test]
fn sums_are_those_of_exact_integers() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for length in [0, 1, 7, 64, 1001] {
        let [a, b] = [(); 2].map(|()| {
            Vec::from_iter(
                (0..length)
                    .map(|_| rng.random_range(-1i128 << 23..1 << 23) << rng.random_range(0..32)),
            )
        });
        let (total, products) =
            (a.iter().sum::<i128>(), a.iter().zip(&b).map(|(a, b)| a * b).sum::<i128>());
        let [a32, b32] = [&a, &b].map(|it| Vec::from_iter(it.iter().map(|&x| x as f32)));
        let [a64, b64] = [&a, &b].map(|it| Vec::from_iter(it.iter().map(|&x| x as f64)));
        assert_eq!((ours::sumf(&a32), ours::dotf(&a32, &b32)), (total as f32, products as f32));
        assert_eq!((slices::sum(&a64), slices::dot(&a64, &b64)), (total as f64, products as f64));
    }
}

#[test]
#[should_panic = "`out` has 2 elements, and must have 3"]
fn slices_must_have_one_length() {
    slices::sinf(&[0.0; 3], &mut [0.0; 2]);
}
