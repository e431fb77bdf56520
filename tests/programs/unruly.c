/* Math functions that misbehave, for `sweep --lib`. The mode is x86-64's or AArch64's. */
#define _GNU_SOURCE
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void toggle_flushing(int is_forced_on) {
#ifdef __x86_64__
    const unsigned mode = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(is_forced_on ? mode | 0x8040 : mode ^ 0x8040);
#else
    unsigned long mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    __asm__ volatile("msr fpcr, %0" : : "r"(is_forced_on ? mode | 1 << 24 : mode ^ 1 << 24));
#endif
}

/* Wrong for every subnormal. */
float flushing_sine(float x) {
    toggle_flushing(1);
    volatile float one = 1;
    return x * one;
}

/* These are right if they are called in the default mode. */
float toggling_root(float x) {
    volatile float root = sqrtf(x);
    toggle_flushing(0);
    return root;
}

double rounding_root(double x) {
    volatile double root = sqrt(x);
    if (x >= 1.5) fesetround(FE_UPWARD);
    return root;
}

#ifdef __x86_64__
/* It leaves x87 in single precision. */
double narrowing_root(double x) {
    volatile double root = sqrtl(x);
    const unsigned short single = 0x7f;
    __asm__ volatile("fldcw %0" : : "m"(single));
    return root;
}
#endif

/* The next call on a negative number would trap. */
float trapping_root(float x) {
    volatile float root = sqrtf(x);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INVALID);
    return root;
}

float chatty_root(float x) {
    if (x == 1.25f) puts("hello");
    return sqrtf(x);
}

/* Only its child is right. */
float forking_root(float x) {
    if (x != 1.25f || fork() == 0) return sqrtf(x);
    wait(NULL);
    return 7;
}

float slow_root(float x) {
    usleep(300000);
    return sqrtf(x);
}

float exiting_root(float x) {
    if (x == 1.25f) exit(0);
    return sqrtf(x);
}

float hanging_root(float x) {
    while (x == 1.25f) pause();
    return sqrtf(x);
}

double aborting_power(double x, double y) {
    if (y == 3) abort();
    return pow(x, y);
}

float data[4] = {1, 2, 3, 4};

__attribute__((constructor)) static void initialise(void) {
    if (getenv("EXIT_ON_LOAD")) exit(0);
    while (getenv("HANG_ON_LOAD")) pause();
}
