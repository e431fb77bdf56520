#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef __FAST_RELAXED_MATH__
#error "-cl-fast-relaxed-math would change the results; build this program without it"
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
