// Functions without loops, whose IR is read at several optimisation levels.
#include <stdint.h>

typedef float f32x4 __attribute__((vector_size(16)));
typedef int32_t i32x4 __attribute__((vector_size(16)));
typedef uint8_t u8x4 __attribute__((vector_size(4)));

static uint32_t bits_of(float x) {
    uint32_t bits;
    __builtin_memcpy(&bits, &x, sizeof bits);
    return bits;
}

float horner(float x) { return 1.0f + x * (0.5f + x * (0.16666667f + x * 0.041666668f)); }
double quotient(double x, double y) { return (x - y) / (x + 1e-310); }
float clamp(float x, float low) { return __builtin_fminf(__builtin_fmaxf(x, low), 255.0f); }
float hypotenuse(float x, float y) { return __builtin_sqrtf(x * x + y * y); }
float fused(float x, float y) { return __builtin_fmaf(x, y, -x); }
double rounded(double x) {
    return __builtin_round(x) + __builtin_floor(x * 2) - __builtin_ceil(x / 4) + __builtin_rint(x);
}
float scaled(float x, int16_t n) { return __builtin_ldexpf(x, n); }
float fraction(float x) { int e; return __builtin_frexpf(x, &e); }
int32_t binade(double x) { int e; __builtin_frexp(x, &e); return e; }
double scaled_wide(double x, int32_t n) { return __builtin_ldexp(x, n % 2300); }
float with_sign(float x, float y) { return __builtin_copysignf(__builtin_fabsf(x) + 1, -y); }
int32_t ordering(float x, float y) {
    return (x < y) + 2 * (x >= y) + 4 * (x != y) + 8 * !(x > y) + 16 * __builtin_isunordered(x, y) +
           32 * __builtin_islessgreater(x, y);
}
int32_t classes(double x) {
    return __builtin_isnormal(x) + 2 * !!__builtin_isinf(x) + 4 * __builtin_issubnormal(x) +
           8 * __builtin_issignaling(x) + 16 * !!__builtin_signbit(x) + 32 * __builtin_iszero(x);
}
int32_t truncated(float x) { return (int32_t)x; }
uint64_t truncated_wide(double x) { return (uint64_t)x; }
float widened(uint64_t a, int16_t b) { return (float)a - (float)((double)b * 0.1); }
int32_t exponent(float x) { return (int32_t)(bits_of(x) >> 23 & 0xff) - 127; }
double modulo(double x, double y) { return __builtin_fmod(x, y); }
#ifdef __x86_64__
float half_sum(float x, float y) { return (_Float16)((_Float16)x + (_Float16)y); }
#endif

int32_t average(int32_t a, int32_t b) { return (a + b) / 2; }
int32_t divided(int32_t a, int32_t b) { return a / b - a % 7; }
uint64_t remainder_of(uint64_t a, uint64_t b) { return b ? a % b + a / 10 : a; }
int64_t shifted(int64_t a, uint8_t n) { return (a >> n) ^ (int64_t)((uint64_t)a << (n & 63)); }
uint32_t rotated(uint32_t a, uint32_t n) { return a << (n & 31) | a >> (-n & 31); }
int32_t counted(uint64_t a) {
    return __builtin_popcountll(a) + 100 * __builtin_clzll(a | 1) + (a ? 10000 * __builtin_ctzll(a) : 0);
}
uint32_t mirrored(uint32_t a) { return __builtin_bswap32(a) ^ __builtin_bitreverse32(a + 1); }
uint8_t saturated(uint8_t a, uint8_t b) { return a + b > 255 ? 255 : a + b; }
int16_t saturated_signed(int16_t a, int16_t b) {
    int32_t difference = a - b;
    return difference > 32767 ? 32767 : difference < -32768 ? -32768 : difference;
}
int32_t compared(int32_t a, int32_t b) { return (a > b) - (a < b) + 4 * __builtin_abs(a); }
int32_t overflowed(int64_t a, int64_t b) {
    int64_t product, sum;
    uint64_t unsigned_product;
    return __builtin_mul_overflow(a, b, &product) + 2 * __builtin_add_overflow(a, b, &sum) +
           4 * __builtin_mul_overflow((uint64_t)a, (uint64_t)b, &unsigned_product);
}
int32_t odd_width(int32_t a, int32_t b) {
    unsigned _BitInt(13) x = a, y = b | 1;
    _BitInt(21) z = (_BitInt(21))a >> 3;
    return (int32_t)(x * y + x / y) + z;
}

int32_t days(uint8_t month) {
    switch (month) {
    case 2: return 28;
    case 4: case 6: case 9: case 11: return 30;
    case 1: case 3: case 5: case 7: case 8: case 10: case 12: return 31;
    default: return -1;
    }
}
float stepped(float x, int32_t kind) {
    switch (kind & 7) {
    case 0: x = -x; // fall through
    case 1: x += 2; break;
    case 5: if (x > 3 || x < -3) return 9; x *= x; break;
    }
    return x;
}
float from_table(uint32_t i) {
    static const float table[2][3] = {{1, 2.5f, 3.1f}, {-0.0f, 1e-40f, __builtin_inff()}};
    return table[i & 1][(i >> 1) % 3];
}
int32_t local_array(uint8_t i, int32_t a) {
    int32_t values[5] = {3, 1, 4, 1, 5}, zeros[4] = {0};
    values[i % 5] = a;
    zeros[i & 3] = 1;
    return values[(i >> 4) % 5] ^ zeros[2];
}
int32_t through_pointer(int32_t a, int32_t b) {
    int32_t *lesser = a < b ? &a : &b;
    *lesser = 0;
    return a - b;
}
uint32_t punned(float x, uint8_t byte) {
    union { float number; uint8_t bytes[4]; uint16_t halves[2]; } u = {x};
    if (byte > 9) u.bytes[1] = byte;
    return u.halves[0] * 3u + u.halves[1];
}
int32_t fields(int32_t a, uint8_t b) {
    struct record { uint8_t tag; double weight; int32_t low : 5, high : 9; } first, second;
    first.tag = b, first.weight = a, first.low = a, first.high = b;
    second = first;
    return second.low + second.high + second.tag + (second.weight > 4);
}

float across_lanes(float x, float y, uint8_t lane) {
    f32x4 v = {x, y, x - y, 3};
    v = v / __builtin_shufflevector(v, v, 3, 2, 1, 0);
    v[lane >> 2 & 3] = 7;
    return v[lane & 3];
}
int32_t any_positive(int32_t a, int32_t b) {
    i32x4 mask = (i32x4){a, b, a ^ b, a & b} > 5;
    return (mask[0] | mask[1] | mask[2] | mask[3]) + 2 * __builtin_reduce_max((i32x4){a, 1, b, -4} >> 2);
}
uint32_t bytewise(uint32_t a, uint32_t b) { return (uint32_t)((u8x4)a * (u8x4)b + (u8x4){1, 2, 3, 4}); }
