/* Every float operation is one PTX instruction that states its rounding, so no compiler flag can fuse, approximate
   or flush it. A compiler for the host builds the same logic with its own operators, for tests. */
#ifdef __CUDACC_RTC__
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;
typedef unsigned long long uintptr_t;
#else
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#endif

#ifdef __CUDACC__
#define SB_DEVICE __device__
#define SB_GLOBAL extern "C" __global__
#define SB_PRIVATE static __device__ __noinline__
#define SB_THREAD ((size_t)blockIdx.x * blockDim.x + threadIdx.x)
#define SB_THREADS ((size_t)gridDim.x * blockDim.x)
/* Only x numbers the threads, so the others of a grid with more dimensions do nothing. */
#define SB_IS_IDLE (threadIdx.y | threadIdx.z | blockIdx.y | blockIdx.z)
#define SB_FENCE() __threadfence_system()
#pragma nv_diag_suppress 177, 186, 550 /* Unused variables, and comparisons of unsigned integers with zero. */
#else
#if defined(__FAST_MATH__) || defined(__i386__)
#error "samebits: on the host, build this for 64 bits and without -ffast-math"
#endif
#define SB_DEVICE
#define SB_GLOBAL extern "C"
#define SB_PRIVATE static __attribute__((noinline, unused))
#ifndef SB_THREAD
#define SB_THREAD ((size_t)0)
#define SB_THREADS ((size_t)1)
#endif
#define SB_IS_IDLE 0
#define SB_FENCE() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#endif

#define SB_GNU 0
#define SB_ANYWHERE
#define SB_HELPER static inline SB_DEVICE
#define SB_RARELY(x) __builtin_expect(x, 0)
#define SB_ALIGNED alignas
