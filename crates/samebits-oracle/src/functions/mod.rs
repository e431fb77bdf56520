//! One file for each function.

mod acos;
mod acosh;
mod asin;
mod asinh;
mod atan;
mod atan2;
mod atanh;
mod cbrt;
mod cos;
mod cosh;
mod cospi;
mod erf;
mod erfc;
mod exp;
mod exp10;
mod exp2;
mod expm1;
mod hypot;
mod lgamma;
mod log;
mod log10;
mod log1p;
mod log2;
mod pow;
mod rsqrt;
mod sin;
mod sinh;
mod sinpi;
mod sqrt;
mod tan;
mod tanh;
mod tgamma;

use std::fmt;
use std::str::FromStr;

use samebits_types::ScalarFloatMode;

use crate::Error;
use crate::double::Double;

/// All that is known of one function. One of a single argument is given it twice.
struct Definition {
    arity: usize,
    nearest: fn([f64; 2]) -> f64,
    /// `(m, e)` for ±`m` × 2^`e`, to about 100 bits. The arguments are finite, not zero, and in the domain.
    precise: fn([f64; 2]) -> (Double, i32),
    /// Whether a zero or an infinity is exact at this finite argument, which is not zero.
    is_singular: fn(f64) -> bool,
    addition: Option<Addition>,
    samples: fn(Draw) -> [Option<f64>; 2],
    landmarks: fn(ScalarFloatMode) -> Vec<f64>,
    everyday: fn([f64; 2]) -> [f64; 2],
}

/// An addition formula, which gives f(a + h) from values at `a` and at `h`.
#[derive(Clone, Copy, Debug)]
pub enum Addition {
    /// f(a) · f(h).
    Product,
    /// f(a) · cos(h) + f'(a) · sin(h), with this derivative.
    Rotation(fn(f64) -> f64),
    /// (f(a) + f(h)) / (1 + f(a) · f(h)).
    Hyperbolic,
    /// f(a) + log(1 + h/a), times this factor.
    Logarithm(f64),
    /// The quotient of the rotations of the sine and the cosine.
    Tangent,
    /// There is none, but a polynomial through a few values serves wherever they show it to be smooth.
    Smooth,
    /// None is needed, since the CPU has the square root.
    Root,
}

/// Random numbers from which a function makes a sample.
#[derive(Clone, Copy, Debug)]
pub struct Draw {
    /// It is spread evenly from -1 to 1.
    pub unit: f64,
    /// `unit`, scaled down by up to the format's precision.
    pub small: f64,
    /// A little more than the number of the format's binades below 1.
    pub binades: f64,
}

macro_rules! functions {
    ($($function:ident $name:ident,)*) => {
        /// A real function that results can be measured against.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Function {
            $(#[doc = concat!("C's `", stringify!($name), "`.")] $function,)*
        }

        impl Function {
            /// Every function.
            pub const ALL: &[Self] = &[$(Self::$function),*];

            /// Its name in C, and in a kernel.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$function => stringify!($name),)* }
            }

            const fn definition(self) -> &'static Definition {
                match self { $(Self::$function => &$name::DEFINITION,)* }
            }
        }
    };
}

functions! {
    Exp2 exp2,
    Log2 log2,
    Sin sin,
    Cos cos,
    Exp exp,
    Log log,
    Log10 log10,
    Tanh tanh,
    Sqrt sqrt,
    Pow pow,
    Tan tan,
    Asin asin,
    Acos acos,
    Atan atan,
    Atan2 atan2,
    Sinh sinh,
    Cosh cosh,
    Asinh asinh,
    Acosh acosh,
    Atanh atanh,
    Exp10 exp10,
    Expm1 expm1,
    Log1p log1p,
    Cbrt cbrt,
    Hypot hypot,
    Rsqrt rsqrt,
    Erf erf,
    Erfc erfc,
    Sinpi sinpi,
    Cospi cospi,
    Tgamma tgamma,
    Lgamma lgamma,
}

impl Function {
    /// The name of every function, as a list for messages.
    pub fn names() -> String {
        Vec::from_iter(Self::ALL.iter().map(|function| function.name())).join(", ")
    }

    /// The number of its arguments.
    pub const fn arity(self) -> usize {
        self.definition().arity
    }

    /// The f64 nearest to its value. A function of one argument ignores the second.
    pub fn nearest(self, arguments: [f64; 2]) -> f64 {
        (self.definition().nearest)(arguments)
    }

    /// Its value to about 100 bits, as `([high, low], e)` for (`high` + `low`) × 2^`e`. There is none where an
    /// argument or the nearest f64 is zero, infinite or NaN. A function of one argument is given it twice.
    pub fn precise(self, arguments: [f64; 2]) -> Option<([f64; 2], i32)> {
        let nearest = self.nearest(arguments);
        [arguments[0], arguments[1], nearest].iter().all(|&it| it != 0.0 && it.is_finite()).then(
            || {
                let (value, exponent) = self.series(arguments);
                let sign = value.high.signum() * nearest.signum();
                ([value.high * sign, value.low * sign], exponent)
            },
        )
    }

    pub(crate) fn is_singular(self, x: f64) -> bool {
        (self.definition().is_singular)(x)
    }

    pub(crate) fn series(self, arguments: [f64; 2]) -> (Double, i32) {
        (self.definition().precise)(arguments)
    }

    /// Its addition formula, by which a sweep estimates it at consecutive inputs.
    pub fn addition(self) -> Option<Addition> {
        self.definition().addition
    }

    /// Up to two kinds of argument at which it does its real work.
    pub fn samples(self, draw: Draw) -> [Option<f64>; 2] {
        (self.definition().samples)(draw)
    }

    /// The magnitudes at which it changes its behaviour, or an implementation is likely to.
    pub fn landmarks(self, format: ScalarFloatMode) -> Vec<f64> {
        (self.definition().landmarks)(format)
    }

    /// Typical arguments, for benchmarks, from two numbers that are spread evenly from -1 to 1.
    pub fn everyday(self, units: [f64; 2]) -> [f64; 2] {
        (self.definition().everyday)(units)
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Function {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL
            .iter()
            .copied()
            .find(|function| function.name() == name)
            .ok_or_else(|| Error::UnknownFunction(name.into()))
    }
}
