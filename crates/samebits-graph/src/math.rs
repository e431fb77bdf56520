//! The table of math functions. `docs/architecture.md` says what a new one needs.

/// Calls the macro `$callback` with a row for each math function, in the form
/// `#[doc = "…"] Variant name name_for_f32(operands);`. The two names are C's.
///
/// Whatever is written for every function is generated from these rows, or matches on
/// [`MathFunction`](crate::MathFunction). So code that misses a function does not compile.
#[macro_export]
macro_rules! for_each_math_function {
    ($callback:ident) => {
        $callback! {
            /// 2 to the power `a`.
            Exp2 exp2 exp2f(a);
            /// The base-2 logarithm.
            Log2 log2 log2f(a);
            /// The sine.
            Sin sin sinf(a);
            /// The cosine.
            Cos cos cosf(a);
            /// e to the power `a`.
            Exp exp expf(a);
            /// The natural logarithm.
            Log log logf(a);
            /// The base-10 logarithm.
            Log10 log10 log10f(a);
            /// The hyperbolic tangent.
            Tanh tanh tanhf(a);
            /// `a` to the power `b`.
            Pow pow powf(a, b);
            /// The tangent.
            Tan tan tanf(a);
            /// The inverse sine.
            Asin asin asinf(a);
            /// The inverse cosine.
            Acos acos acosf(a);
            /// The inverse tangent.
            Atan atan atanf(a);
            /// The angle of the point (`b`, `a`), from -π to π.
            Atan2 atan2 atan2f(a, b);
            /// The hyperbolic sine.
            Sinh sinh sinhf(a);
            /// The hyperbolic cosine.
            Cosh cosh coshf(a);
            /// The inverse hyperbolic sine.
            Asinh asinh asinhf(a);
            /// The inverse hyperbolic cosine.
            Acosh acosh acoshf(a);
            /// The inverse hyperbolic tangent.
            Atanh atanh atanhf(a);
            /// 10 to the power `a`.
            Exp10 exp10 exp10f(a);
            /// e to the power `a`, less 1.
            Expm1 expm1 expm1f(a);
            /// The natural logarithm of 1 + `a`.
            Log1p log1p log1pf(a);
            /// The cube root.
            Cbrt cbrt cbrtf(a);
            /// √(`a`² + `b`²).
            Hypot hypot hypotf(a, b);
            /// 1 / √`a`.
            Rsqrt rsqrt rsqrtf(a);
            /// The error function.
            Erf erf erff(a);
            /// 1 - erf(`a`).
            Erfc erfc erfcf(a);
            /// The sine of π times `a`.
            Sinpi sinpi sinpif(a);
            /// The cosine of π times `a`.
            Cospi cospi cospif(a);
            /// The gamma function.
            Tgamma tgamma tgammaf(a);
            /// The natural logarithm of the magnitude of the gamma function.
            Lgamma lgamma lgammaf(a);
        }
    };
}
