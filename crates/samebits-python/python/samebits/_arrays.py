"""Arrays as the native code takes them, and results as NumPy gives them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native

Array: TypeAlias = NDArray[Any]
Axis: TypeAlias = int | tuple[int, ...] | None

_NUMPY_NAMES = {"bool": "bool"} | {
    f"{letter}{bits}": f"{word}{bits}"
    for letter, word, widths in [
        ("f", "float", (16, 32, 64)),
        ("i", "int", (8, 16, 32, 64)),
        ("u", "uint", (8, 16, 32, 64)),
    ]
    for bits in widths
}


def dtype_of(name: str) -> np.dtype[Any]:
    """The dtype for a type of the text format."""
    if name in _NUMPY_NAMES:
        return np.dtype(_NUMPY_NAMES[name])
    width, e, layout = name[1:].partition("e")
    if name != "bf16" and not (name.startswith("f") and e and "x" not in layout):
        raise TypeError(f"no NumPy array has the type {name}; use scalars and arrays, such as f32 and f32[n]")
    try:
        import ml_dtypes
    except ImportError as error:
        raise ImportError(f"{name} needs the package ml_dtypes") from error
    found: np.dtype[Any] = np.dtype(getattr(ml_dtypes, "bfloat16" if name == "bf16" else f"float{width}_e{layout}"))
    return found


def name_of(dtype: np.dtype[Any]) -> str:
    """What the text format calls a float dtype."""
    return dtype.name.replace("float", "f").replace("_", "")


def as_array(x: object) -> Array:
    if isinstance(x, np.ma.MaskedArray):
        raise TypeError("a masked array would lose its mask; pass `x.filled(...)` or `x.compressed()`")
    return np.asarray(x)


def float_type(dtype: DTypeLike) -> np.dtype[Any]:
    """`dtype` in this machine's byte order. It must be a float type that the built-in functions have."""
    found = np.dtype(dtype)
    if found.char not in "efd":
        raise TypeError(f"the type must be float16, float32 or float64, not {found}")
    return found.newbyteorder("=")


def dense(x: Array, dtype: np.dtype[Any]) -> Array:
    """`x` as aligned elements of `dtype`, row after row."""
    if x.dtype == dtype and x.flags.c_contiguous and x.flags.aligned:
        return x
    # With flushing on, a cast would lose the subnormals.
    return _native.in_default_mode(lambda: np.array(x, dtype, order="C"))


def raw(x: Array) -> NDArray[np.uint8]:
    """The bytes of a dense array."""
    return x.reshape(-1).view(np.uint8)


def axes_of(axis: Axis, dimensions: int) -> tuple[int, ...]:
    """The dimensions that NumPy's `axis` names, in order."""
    if axis is None:
        return tuple(range(dimensions))
    # NumPy's own errors for an axis that is repeated, out of range or no integer.
    np.empty((0,) * dimensions, bool).any(axis=axis)
    return tuple(sorted({int(one) % dimensions for one in np.atleast_1d(axis)})) if dimensions else ()


def check_output(out: object, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if not isinstance(out, np.ndarray) or out.dtype.newbyteorder("=") != dtype:
        raise TypeError(f"`out` must be an array of {dtype}, not {getattr(out, 'dtype', type(out).__name__)}")
    if out.shape != shape:
        raise ValueError(f"`out` must have the shape {shape}, not {out.shape}")
    if not out.flags.writeable:
        raise ValueError("`out` is read-only")


def deliver(result: Array, out: Array | None) -> Any:
    """Copies `result` to `out` if there is one. An array of no dimensions is given as a scalar."""
    if out is None:
        return result[()] if result.ndim == 0 else result
    check_output(out, result.shape, result.dtype)
    out[...] = result
    return out
