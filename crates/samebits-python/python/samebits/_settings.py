"""Choices that change the speed, and never a result."""

import os

from . import _native


def get_num_threads() -> int:
    """The most threads that one call uses. By default it is `SAMEBITS_NUM_THREADS`, or else the number of cores."""
    return _native.get_num_threads()


def set_num_threads(threads: int) -> None:
    """Sets the most threads that one call uses."""
    _native.set_num_threads(threads)


def simd_bits() -> int:
    """The bits of the widest vectors in use: 512 for AVX-512, 256 for AVX2, 128 for NEON, or 64 for none."""
    return _native.simd_bits()


def limit_simd(bits: int) -> int:
    """On x86-64, keeps later calls to vectors of at most `bits`, so 0 turns SIMD off. Gives the new `simd_bits()`."""
    if bits < 0:
        raise ValueError(f"the number of bits cannot be {bits}")
    return _native.limit_simd(min(bits, 512))


if _threads := os.environ.get("SAMEBITS_NUM_THREADS", "").strip():
    try:
        set_num_threads(int(_threads))
    except (ValueError, OverflowError):
        raise ValueError(f"SAMEBITS_NUM_THREADS must be a number from 1 to 1024, not {_threads!r}") from None
