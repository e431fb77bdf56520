/* The part of the driver that calls compiled functions. `sb_calls` has an adapter for each. */
#include <fenv.h>

static uint64_t sb_start(void) {
    unsigned long bytes = 16;
#if defined(__ARM_FEATURE_SVE)
    __asm__("cntb %0" : "=r"(bytes));
#elif defined(__riscv)
    __asm__("csrr %0, 0xc22" : "=r"(bytes));
#endif
    return bytes / 16;
}

static uint64_t sb_call(const struct request *request) {
    void **arguments = allocate(request->argument_count * sizeof(void *));
    for (uint64_t i = 0; i < request->argument_count; i++) {
        const struct argument *argument = &request->arguments[i];
        arguments[i] = (void *)((uintptr_t)request->objects[argument->object].bytes + argument->offset);
    }
    sb_control flush = (request->flush & 1 ? SB_FLUSH_OUTPUTS : 0) | (request->flush & 2 ? SB_FLUSH_INPUTS : 0);
    feclearexcept(FE_ALL_EXCEPT);
    sb_control saved = sb_switch_mode(flush);
    sb_calls[request->function](arguments);
    sb_switch_mode(saved);
    free(arguments);
    const int flags[] = {FE_INVALID, FE_DIVBYZERO, FE_OVERFLOW, FE_UNDERFLOW, FE_INEXACT};
    uint64_t raised = 0;
    for (int i = 0; i < 5; i++) raised |= (uint64_t)(fetestexcept(flags[i]) != 0) << i;
    return raised;
}
