#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Define SB_PLAIN_C to use no extension. Then the code needs the math library. */
#if defined(__GNUC__) && !defined(SB_PLAIN_C)
#define SB_GNU 1
#define SB_ANYWHERE __attribute__((may_alias, aligned(1)))
#define SB_COPY __builtin_memcpy
#define SB_MATH(name) __builtin_##name
#define SB_RARELY(x) __builtin_expect(x, 0)
#define SB_READS_MODE __asm__ volatile("") /* Or a call could be merged with one in another float mode. */
#else
#include <math.h>
#include <string.h>
#define SB_GNU 0
#define SB_ANYWHERE
#define SB_COPY memcpy
#define SB_MATH(name) name
#define SB_RARELY(x) (x)
#define SB_READS_MODE (void)0
#endif
#ifdef __GNUC__
#define SB_UNUSED __attribute__((unused))
#define SB_NOINLINE __attribute__((noinline))
#else
#define SB_UNUSED
#define SB_NOINLINE
#endif
#if SB_GNU && defined(__has_builtin)
#define SB_HAS(name) __has_builtin(__builtin_##name)
#else
#define SB_HAS(name) 0
#endif
#ifdef __cplusplus
#define SB_PUBLIC extern "C"
#define SB_ALIGNED alignas
#else
#define SB_PUBLIC
#define SB_ALIGNED _Alignas
#endif
#define SB_PRIVATE static SB_UNUSED SB_NOINLINE
