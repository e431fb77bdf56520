/* The usual way to check a float function: a scalar loop over all 2^32 inputs that compares the C
   library's float function with its double one. Usage: sweep FUNCTION THREADS. */
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK = 1 << 20, CHUNKS = 1 << 12, MAX_THREADS = 1024 };

struct job {
    int first, stride;
    double worst;
};

static inline double error_in_ulp(float got, double wanted) {
    uint64_t bits;
    memcpy(&bits, &wanted, sizeof bits);
    int64_t field = bits >> 52 & 0x7ff;
    if (field > 1023 + 127) return 0;
    if (field < 1023 - 126) field = 1023 - 126;
    bits = (uint64_t)(2 * 1023 + 23 - field) << 52;
    double per_ulp;
    memcpy(&per_ulp, &bits, sizeof per_ulp);
    return fabs(got - wanted) * per_ulp;
}

#define SWEEP(function)                                                         \
    static void *sweep_##function(void *argument) {                             \
        struct job *job = argument;                                             \
        double worst = 0;                                                       \
        for (int chunk = job->first; chunk < CHUNKS; chunk += job->stride)      \
            for (uint32_t i = 0; i < CHUNK; i++) {                              \
                uint32_t bits = (uint32_t)chunk * CHUNK + i;                    \
                float x;                                                        \
                memcpy(&x, &bits, sizeof x);                                    \
                double error = error_in_ulp(function##f(x), function(x));       \
                if (error > worst) worst = error;                               \
            }                                                                   \
        job->worst = worst;                                                     \
        return NULL;                                                            \
    }

SWEEP(exp2)
SWEEP(log2)
SWEEP(sin)

int main(int count, char **arguments) {
    static struct job jobs[MAX_THREADS];
    static pthread_t threads[MAX_THREADS];
    int cores = count == 3 ? atoi(arguments[2]) : 0;
    if (cores < 1 || cores > MAX_THREADS) return 2;
    const char *name = arguments[1];
    void *(*sweep)(void *) = !strcmp(name, "exp2") ? sweep_exp2 : !strcmp(name, "log2") ? sweep_log2 : sweep_sin;
    for (int i = 0; i < cores; i++) {
        jobs[i] = (struct job){i, cores, 0};
        if (pthread_create(&threads[i], NULL, sweep, &jobs[i])) return 2;
    }
    double worst = 0;
    for (int i = 0; i < cores; i++) {
        pthread_join(threads[i], NULL);
        worst = fmax(worst, jobs[i].worst);
    }
    printf("%.4f\n", worst);
    return 0;
}
