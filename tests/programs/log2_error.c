// Prints the largest error of the C library's log2f against its log2, from one bit pattern to another.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **words) {
    if (count != 3) return 2;
    uint32_t last = strtoul(words[2], NULL, 0), worst_bits = 0;
    double worst = 0;
    for (uint32_t bits = strtoul(words[1], NULL, 0); bits <= last; bits++) {
        float x;
        memcpy(&x, &bits, sizeof x);
        int exponent;
        double wanted = log2(x);
        frexp(wanted, &exponent);
        double error = ldexp(fabs(log2f(x) - wanted), 24 - exponent);
        if (error > worst) worst = error, worst_bits = bits;
    }
    printf("%.4f 0x%08x", worst, worst_bits);
}
