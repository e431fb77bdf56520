/* For each line `SIZE HIGH LOW`, prints the bits of that decimal float times 1. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define TIMES_ONE(Decimal, Bits)           \
    do {                                   \
        Bits word = (Bits)bits;            \
        Decimal x;                         \
        volatile Decimal one = 1;          \
        memcpy(&x, &word, sizeof x);       \
        x = x * one;                       \
        memcpy(&word, &x, sizeof x);       \
        bits = word;                       \
    } while (0)

int main(void) {
    unsigned long size, high, low;
    while (scanf("%lx %lx %lx", &size, &high, &low) == 3) {
        unsigned __int128 bits = (unsigned __int128)high << 64 | low;
        if (size == 4) TIMES_ONE(_Decimal32, uint32_t);
        if (size == 8) TIMES_ONE(_Decimal64, uint64_t);
        if (size == 16) TIMES_ONE(_Decimal128, unsigned __int128);
        printf("%016lx%016lx\n", (unsigned long)(bits >> 64), (unsigned long)bits);
    }
}
