#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#if defined(__FAST_RELAXED_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "samebits: -cl-fast-relaxed-math and its parts would change the results; build without them"
#endif

typedef char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef uint uint32_t;
typedef ulong uint64_t;

#define SB_GNU 0
#define SB_HAS(name) 0
#define SB_HELPER static inline
#define SB_ANYWHERE __attribute__((may_alias, aligned(1)))
#define SB_MATH(name) name
#define SB_RARELY(x) (x)
#define SB_PRIVATE static __attribute__((noinline))
#define SB_ALIGNED(bytes) __attribute__((aligned(bytes)))
