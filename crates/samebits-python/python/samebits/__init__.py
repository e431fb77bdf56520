"""NumPy functions that give the same bits on every CPU.

Each math function is a ufunc for float16, float32 and float64. It, `sum`, `mean`, `dot` and `matmul` give the exact
result rounded once. `compile` does the same for kernels of your own, and `sweep` measures any function's error.
"""

from . import _native
from ._compile import Kernel, Module, ParseError, compile
from ._native import (
    acos,
    acosh,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    cbrt,
    cos,
    cosh,
    cospi,
    erf,
    erfc,
    exp,
    exp2,
    exp10,
    expm1,
    fma,
    hypot,
    lgamma,
    log,
    log1p,
    log2,
    log10,
    rounded_pow,
    rsqrt,
    sin,
    sinh,
    sinpi,
    sqrt,
    tan,
    tanh,
    tgamma,
)
from ._products import dot, matmul
from ._settings import get_num_threads, limit_simd, set_num_threads, simd_bits
from ._sums import mean, sum
from ._sweep import SweepReport, sweep

__version__: str = _native.version

arcsin = asin
arccos = acos
arctan = atan
arctan2 = atan2
arcsinh = asinh
arccosh = acosh
arctanh = atanh
pow = rounded_pow
power = rounded_pow

__all__ = [
    "Kernel",
    "Module",
    "ParseError",
    "SweepReport",
    "acos",
    "acosh",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "compile",
    "cos",
    "cosh",
    "cospi",
    "dot",
    "erf",
    "erfc",
    "exp",
    "exp2",
    "exp10",
    "expm1",
    "fma",
    "get_num_threads",
    "hypot",
    "lgamma",
    "limit_simd",
    "log",
    "log1p",
    "log2",
    "log10",
    "matmul",
    "mean",
    "pow",
    "power",
    "rounded_pow",
    "rsqrt",
    "set_num_threads",
    "simd_bits",
    "sin",
    "sinh",
    "sinpi",
    "sqrt",
    "sum",
    "sweep",
    "tan",
    "tanh",
    "tgamma",
]
