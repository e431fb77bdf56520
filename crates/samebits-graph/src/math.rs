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
        }
    };
}
