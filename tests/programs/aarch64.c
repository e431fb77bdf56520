/* For each line `SIZE FPCR A B C`, prints the result and the exception flags of seven instructions. */
#include <stdio.h>

#define TRY(instruction, end)                                                                     \
    do {                                                                                          \
        unsigned long result, status;                                                             \
        __asm__ volatile("fmov d1, %3\n fmov d2, %4\n fmov d3, %5\n msr fpcr, %2\n msr fpsr, xzr\n" \
                         instruction "\n mrs %1, fpsr\n msr fpcr, xzr\n fmov %0, d0"              \
                         : "=r"(result), "=r"(status)                                             \
                         : "r"(control), "r"(a), "r"(b), "r"(c)                                   \
                         : "v0", "v1", "v2", "v3");                                               \
        printf("%lx %lx" end, result, status & 0x1f);                                             \
    } while (0)

#define TRY_ALL(r, other)                                \
    do {                                                 \
        TRY("fadd " r "0, " r "1, " r "2", " ");         \
        TRY("fsub " r "0, " r "1, " r "2", " ");         \
        TRY("fmul " r "0, " r "1, " r "2", " ");         \
        TRY("fdiv " r "0, " r "1, " r "2", " ");         \
        TRY("fmadd " r "0, " r "1, " r "2, " r "3", " "); \
        TRY("fsqrt " r "0, " r "1", " ");                \
        TRY("fcvt " other "0, " r "1", "\n");            \
    } while (0)

int main(void) {
    unsigned long size, control, a, b, c;
    while (scanf("%lx %lx %lx %lx %lx", &size, &control, &a, &b, &c) == 5) {
        if (size == 4) TRY_ALL("s", "d");
        else TRY_ALL("d", "s");
    }
}
