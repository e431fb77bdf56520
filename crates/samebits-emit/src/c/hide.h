/* Compilers fold floats as if nothing were flushed and no NaN were signalling. What has passed
   through one of these empty statements is unknown to them. */
#if defined(__x86_64__)
#define SB_FLOAT_REGISTER "+v"
#define SB_VECTOR_REGISTER "+v"
#elif defined(__aarch64__) || defined(__ARM_NEON)
#define SB_FLOAT_REGISTER "+w"
#define SB_VECTOR_REGISTER "+w"
#elif defined(__s390x__) || defined(__riscv_flen)
#define SB_FLOAT_REGISTER "+f"
#define SB_VECTOR_REGISTER "+m"
#else
#define SB_FLOAT_REGISTER "+m"
#define SB_VECTOR_REGISTER "+m"
#endif
#if SB_GNU
#define SB_HIDE(Type, place, x) __extension__({ Type sb_x = (x); __asm__("" : place(sb_x)); sb_x; })
#else
#define SB_HIDE(Type, place, x) ((volatile Type){x})
#endif
#if defined(__x86_64__)
#define SB_WIDE_REGISTER "+v"
#else
#define SB_WIDE_REGISTER "+m"
#endif
#if UINTPTR_MAX > UINT32_MAX
#define SB_LONG_REGISTER "+r"
#else
#define SB_LONG_REGISTER "+m"
#endif
