import ctypes
import subprocess
from fractions import Fraction

import numpy as np
import pytest
import samebits as sb

FLOATS = [np.float16, np.float32, np.float64]


@pytest.fixture(autouse=True)
def settings(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("SAMEBITS_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
    yield
    sb.set_num_threads(2)
    sb.limit_simd(512)


@pytest.fixture(scope="session")
def flushing(tmp_path_factory):
    """Calls a function with flush-to-zero on and rounding upwards, as a careless library leaves a thread."""
    folder = tmp_path_factory.mktemp("mode")
    (folder / "mode.c").write_text("""
        #ifdef __x86_64__
        void set(int on) { __builtin_ia32_ldmxcsr(on ? 0xdfc0 : 0x1f80); }
        #else
        void set(int on) { __asm__ volatile("msr fpcr, %0" : : "r"(on ? 0x1400000ul : 0ul)); }
        #endif
    """)
    subprocess.run(["cc", "-shared", "-fPIC", "mode.c", "-o", "mode.so"], cwd=folder, check=True)
    library, least = ctypes.CDLL(str(folder / "mode.so")), np.ones(1, np.uint32).view(np.float32)

    def call(function):
        library.set(1)
        try:
            result = function()
            assert (least + least).view(np.uint32)[0] == 0, "the caller's mode was lost"
            return result
        finally:
            library.set(0)

    return call


def same(a, b):
    a, b = np.asarray(a), np.asarray(b)
    return (a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes())


def nearest(value, dtype):
    """The fraction `value`, rounded to nearest and even by integer arithmetic."""
    info, value = np.finfo(dtype), Fraction(value)
    exponent = abs(value.numerator).bit_length() - value.denominator.bit_length()
    exponent -= abs(value) < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    rounded = round(value / unit) * unit
    size = np.inf if abs(rounded) > Fraction(float(info.max)) else float(abs(rounded))
    return dtype(-size if value < 0 else size)


def exact(x):
    """The elements of `x` as fractions."""
    return np.vectorize(lambda one: Fraction(one), otypes=[object])(np.asarray(x).astype(object))


def rounded(fractions, dtype):
    return np.vectorize(lambda one: nearest(one, dtype), otypes=[dtype])(fractions)


def wide(shape, dtype, seed=0):
    """Numbers of very different sizes, so that the order of a plain sum would show."""
    random, spread = np.random.default_rng(seed), 3 if dtype == np.float16 else 25
    return (random.standard_normal(shape) * 2.0 ** random.integers(-spread, spread, shape)).astype(dtype)
