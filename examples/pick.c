// docs/differential-testing.md checks what LLVM's optimiser makes of these.
float pick(float x, float y) { return x == 0 ? x * 1.0f : y; }
double quarter(double x) { return x / 4; }
float distance(float x, float y) { return __builtin_fabsf(-(x - y)); }
signed char midpoint(signed char a, signed char b) { return (a * 2 + b * 2) / 4; }
