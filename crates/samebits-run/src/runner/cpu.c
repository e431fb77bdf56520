/* The part of the driver that calls compiled functions. `sb_calls` has an adapter for each. */
#if SB_HAS_FENV
#include <fenv.h>
#endif

static uint64_t sb_start(void) {
    unsigned long bytes = 16;
#if SB_SCALABLE && defined(__aarch64__)
    __asm__(".arch_extension sve\n\tcntb %0" : "=r"(bytes));
#elif SB_SCALABLE && defined(__riscv)
    __asm__("csrr %0, 0xc22" : "=r"(bytes));
#endif
    return bytes / 16;
}

/* Puts the machine in a caller's mode. */
static void sb_enter(uint64_t mode) {
    (void)mode;
#if SB_HAS_CONTROL
    const sb_control flush = (mode & 1 ? SB_FLUSH_OUTPUTS : 0) | (mode & 2 ? SB_FLUSH_INPUTS : 0);
    sb_set_mode(SB_FLUSH_OUTPUTS | SB_FLUSH_INPUTS, flush);
#endif
#if SB_HAS_FENV
    const int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    fesetround(roundings[mode >> 2]);
#elif SB_HAS_CONTROL
    /* The three other roundings are 1 to 3 in some order, at bit 22, 13 or 0. */
    const int shift = SB_ROUNDING >> 22 ? 22 : SB_ROUNDING >> 13 ? 13 : 0;
    sb_set_mode(SB_ROUNDING, (sb_control)(mode >> 2 << shift) & SB_ROUNDING);
#endif
}

static uint64_t sb_mode(void) {
#if SB_HAS_CONTROL
    return sb_get_mode(SB_ROUNDING | SB_FLUSH_OUTPUTS | SB_FLUSH_INPUTS);
#else
    return 0;
#endif
}

static uint64_t sb_call(const struct request *request) {
    void **arguments = (void **)sb_allocate(request->argument_count * sizeof(void *));
    for (uint64_t i = 0; i < request->argument_count; i++) {
        const struct argument *argument = &request->arguments[i];
        arguments[i] = (void *)(uintptr_t)((uintptr_t)request->objects[argument->object].bytes + argument->offset);
    }
#if SB_HAS_FENV
    feclearexcept(FE_ALL_EXCEPT);
#endif
    sb_enter(request->caller_mode);
    const uint64_t mode = sb_mode();
    sb_calls[request->function](arguments);
    uint64_t raised = sb_mode() == mode ? 0 : SB_CHANGED_MODE;
    sb_enter(0);
#if SB_HAS_FENV
    const int flags[] = {FE_INVALID, FE_DIVBYZERO, FE_OVERFLOW, FE_UNDERFLOW, FE_INEXACT};
    for (int i = 0; i < 5; i++) raised |= (uint64_t)(fetestexcept(flags[i]) != 0) << i;
#endif
    free(arguments);
    return raised;
}
