/* Optimisation barriers. What has passed through one of these empty statements is unknown to the
   compiler, so it never sees two float operations joined. */
#if defined(__x86_64__)
#define SB_FLOAT_REGISTER "+v"
#elif defined(__aarch64__) || (defined(__ARM_FP) && __ARM_FP & 8 && !defined(__SOFTFP__))
#define SB_FLOAT_REGISTER "+w"
#elif defined(__s390x__) || (defined(__riscv_flen) && __riscv_flen >= 64)
#define SB_FLOAT_REGISTER "+f"
#elif defined(__wasm__)
#define SB_FLOAT_REGISTER "+r"
#else
#define SB_FLOAT_REGISTER "+m"
#endif
#if defined(__x86_64__) || (defined(__s390x__) && defined(__VX__))
#define SB_VECTOR_REGISTER "+v"
#elif defined(__ARM_NEON)
#define SB_VECTOR_REGISTER "+w"
#elif defined(__wasm__) && __clang_major__ >= 22 /* clang 19 crashes on it. */
#define SB_VECTOR_REGISTER "+r"
#else
#define SB_VECTOR_REGISTER "+m"
#endif
#define SB_BARRIER(Type, place, x) __extension__({ Type sb_x = (x); __asm__("" : place(sb_x)); sb_x; })
