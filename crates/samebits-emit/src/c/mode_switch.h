/* Setting the denormal mode. Exception flags share the register, and are left as they are. */
#if defined(__x86_64__)
typedef uint32_t sb_control;
#define SB_GET_CONTROL(x) __asm__ volatile("stmxcsr %0" : "=m"(x) : : "memory")
#define SB_SET_CONTROL(x) __asm__ volatile("ldmxcsr %0" : : "m"(x) : "memory")
enum { SB_FLUSH_OUTPUTS = 0x8000, SB_FLUSH_INPUTS = 0x40 };
#elif defined(__aarch64__)
typedef uint64_t sb_control;
#define SB_GET_CONTROL(x) __asm__ volatile("mrs %0, fpcr" : "=r"(x) : : "memory")
#define SB_SET_CONTROL(x) __asm__ volatile("msr fpcr, %0" : : "r"(x) : "memory")
enum { SB_FLUSH_OUTPUTS = 1 << 24, SB_FLUSH_INPUTS = 1 << 24 };
#elif defined(__arm__)
typedef uint32_t sb_control;
#define SB_GET_CONTROL(x) __asm__ volatile("vmrs %0, fpscr" : "=r"(x) : : "memory")
#define SB_SET_CONTROL(x) __asm__ volatile("vmsr fpscr, %0" : : "r"(x) : "memory")
enum { SB_FLUSH_OUTPUTS = 1 << 24, SB_FLUSH_INPUTS = 1 << 24 };
#else
typedef uint32_t sb_control;
#define SB_GET_CONTROL(x) ((x) = 0)
#define SB_SET_CONTROL(x) ((void)(x))
enum { SB_FLUSH_OUTPUTS = 0, SB_FLUSH_INPUTS = 0 };
#endif

/* Sets the flush bits to `wanted`, and gives what they were. */
static inline sb_control sb_switch_mode(sb_control wanted) {
    const sb_control bits = SB_FLUSH_OUTPUTS | SB_FLUSH_INPUTS;
    sb_control before;
    SB_GET_CONTROL(before);
    sb_control after = (before & ~bits) | wanted;
    SB_SET_CONTROL(after);
    return before & bits;
}
