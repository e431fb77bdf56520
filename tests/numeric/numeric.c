/* Small numeric functions, whose LLVM IR `diff` must be able to check. */
#include <math.h>
#include <stddef.h>
float dot(const float *a, const float *b, int n) { float s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i]; return s; }
void axpy(float *y, const float *x, float k, size_t n) { for (size_t i = 0; i < n; i++) y[i] += k * x[i]; }
double horner(const double *c, int degree, double x) { double r = 0; while (degree >= 0) r = r * x + c[degree--]; return r; }
void softmax(float *x, int n) {
    float top = -INFINITY, sum = 0;
    for (int i = 0; i < n; i++) top = fmaxf(top, x[i]);
    for (int i = 0; i < n; i++) sum += x[i] = expf(x[i] - top);
    for (int i = 0; i < n; i++) x[i] /= sum;
}
double kahan(const double *x, const unsigned n) {
    double sum = 0, lost = 0;
    for (unsigned i = 0; i < n; i++) { double y = x[i] - lost, t = sum + y; lost = (t - sum) - y; sum = t; }
    return sum;
}
void matvec(double *y, const double *m, const double *x, int rows, int columns) {
    for (int i = 0; i < rows; i++) { y[i] = 0; for (int j = 0; j < columns; j++) y[i] += m[i * columns + j] * x[j]; }
}
struct point { double x, y, z; };
double length(struct point p) { return sqrt(p.x * p.x + p.y * p.y + p.z * p.z); }
float newton(float a) { float x = a; for (int i = 0; i < 20 && fabsf(x * x - a) > 1e-6f; i++) x = 0.5f * (x + a / x); return x; }
double power(double x, unsigned n) { double r = 1; for (; n; n >>= 1, x *= x) if (n & 1) r *= x; return r; }
void polar(double x, double y, double *r, double *angle) { *r = hypot(x, y); *angle = atan2(y, x); }
