#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    defined(__NO_SIGNED_ZEROS__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "-ffast-math and its parts would change the results; build this file without them"
#endif
#if FLT_EVAL_METHOD == 2
#error "extended precision would round twice; build this file with -msse2 -mfpmath=sse"
#endif

/* A product and a sum are rounded separately. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#else
#pragma STDC FP_CONTRACT OFF
#endif

/* Define SB_PLAIN_C to use no extension. Then fma, sqrt and rounding need the math library. */
#if defined(__GNUC__) && !defined(SB_PLAIN_C)
#define SB_GNU 1
#define SB_UNUSED __attribute__((unused))
#define SB_ANYWHERE __attribute__((may_alias, aligned(1)))
#define SB_COPY __builtin_memcpy
#define SB_MATH(name) __builtin_##name
#else
#include <math.h>
#include <string.h>
#define SB_GNU 0
#define SB_UNUSED
#define SB_ANYWHERE
#define SB_COPY memcpy
#define SB_MATH(name) name
#endif
#if SB_GNU && defined(__has_builtin)
#define SB_HAS(name) __has_builtin(__builtin_##name)
#else
#define SB_HAS(name) 0
#endif
