/* The control register, which has the denormal mode and the rounding mode. With all of these bits
   clear, the machine keeps subnormals and rounds to nearest. */
#if defined(__GNUC__) && defined(__x86_64__)
typedef uint32_t sb_control;
#define SB_GET_CONTROL(x) __asm__ volatile("stmxcsr %0" : "=m"(x))
#define SB_SET_CONTROL(x) __asm__ volatile("ldmxcsr %0" : : "m"(x) : "memory")
#define SB_ROUNDING 0x6000
#define SB_FLUSH_OUTPUTS 0x8000
#define SB_FLUSH_INPUTS 0x40
#elif defined(__GNUC__) && defined(__aarch64__)
typedef uint64_t sb_control;
#define SB_GET_CONTROL(x) __asm__ volatile("mrs %0, fpcr" : "=r"(x))
#define SB_SET_CONTROL(x) __asm__ volatile("msr fpcr, %0" : : "r"(x) : "memory")
#define SB_ROUNDING 0xc00003 /* With AH and FIZ, which change what flushing means. */
#define SB_FLUSH_OUTPUTS 0x1000000
#define SB_FLUSH_INPUTS 0x1000000
#elif defined(__GNUC__) && defined(__ARM_FP) && __ARM_FP & 8 && !defined(__SOFTFP__)
typedef uint32_t sb_control;
#define SB_GET_CONTROL(x) __asm__ volatile("vmrs %0, fpscr" : "=r"(x))
#define SB_SET_CONTROL(x) __asm__ volatile("vmsr fpscr, %0" : : "r"(x) : "memory")
#define SB_ROUNDING 0xc00000
#define SB_FLUSH_OUTPUTS 0x1000000
#define SB_FLUSH_INPUTS 0x1000000
#elif defined(__GNUC__) && defined(__riscv_flen) && __riscv_flen >= 64
typedef unsigned long sb_control;
#define SB_GET_CONTROL(x) __asm__ volatile("frrm %0" : "=r"(x))
#define SB_SET_CONTROL(x) __asm__ volatile("fsrm %0" : : "r"(x) : "memory")
#define SB_ROUNDING 7
#elif defined(__GNUC__) && defined(__s390x__)
typedef uint32_t sb_control;
#define SB_GET_CONTROL(x) __asm__ volatile("efpc %0" : "=d"(x))
#define SB_SET_CONTROL(x) __asm__ volatile("sfpc %0" : : "d"(x) : "memory")
#define SB_ROUNDING 7
#elif defined(__wasm__)
typedef uint32_t sb_control;
#define SB_GET_CONTROL(x) ((x) = 0)
#define SB_SET_CONTROL(x) ((void)(x))
#define SB_ROUNDING 0
#endif
#ifndef SB_FLUSH_OUTPUTS
#define SB_FLUSH_OUTPUTS 0
#define SB_FLUSH_INPUTS 0
#endif

#ifdef SB_ROUNDING
#define SB_HAS_CONTROL 1

/* These `bits` of the control register. */
__attribute__((unused)) static inline sb_control sb_get_mode(sb_control bits) {
    sb_control control;
    SB_GET_CONTROL(control);
    return control & bits;
}

/* Sets these `bits` to `wanted`. Exception flags share the register, and are left as they are. */
__attribute__((unused)) static inline void sb_set_mode(sb_control bits, sb_control wanted) {
    const sb_control control = sb_get_mode(~bits) | wanted;
    SB_SET_CONTROL(control);
}
#else
#define SB_HAS_CONTROL 0
#endif
