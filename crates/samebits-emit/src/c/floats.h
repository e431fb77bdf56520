#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    defined(__NO_SIGNED_ZEROS__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "samebits: -ffast-math and its parts would change the results; build this file without them"
#endif
#if defined(__i386__) || defined(_M_IX86) || defined(__m68k__) || FLT_EVAL_METHOD < 0 || \
    FLT_EVAL_METHOD == 2 || FLT_EVAL_METHOD > 64
#error "samebits: extended precision rounds twice and quiets NaNs; on x86, build for 64 bits and SSE2"
#endif
#if FLT_MANT_DIG != 24 || DBL_MANT_DIG != 53
#error "samebits: float and double must be IEEE's binary32 and binary64"
#endif

/* Barriers keep float operations apart. These keep each one as it is written. */
#if defined(__clang__)
#if __has_warning("-Wnan-infinity-disabled")
#pragma clang diagnostic push
#pragma clang diagnostic error "-Wnan-infinity-disabled"
__attribute__((unused)) static inline double sb_special_values(void) {
    return __builtin_nan("") + __builtin_inf(); /* samebits: build with NaNs and infinities honoured */
}
#pragma clang diagnostic pop
#endif
#if __has_attribute(__error__) /* `-w` silences the test above, but not the optimiser's. */
__attribute__((__error__("samebits: build with NaNs and infinities honoured"))) void sb_refuse(void);
__attribute__((used)) static void sb_needs_special_values(double x) {
    if (__builtin_constant_p(__builtin_isnan(x)) || __builtin_constant_p(__builtin_isinf(x))) sb_refuse();
}
#endif
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wignored-pragmas"
#pragma float_control(precise, on)
#pragma clang diagnostic pop
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off")
#else
#pragma STDC FP_CONTRACT OFF
#endif
