"""Dot products and matrix products that are rounded once."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, as_array, axes_of, deliver, dense, float_type, raw


def _common_type(a: Array, b: Array) -> np.dtype[Any] | None:
    """The type of the product, or `None` for integers, which NumPy multiplies exactly."""
    return None if a.dtype.kind in "biu" and b.dtype.kind in "biu" else float_type(np.result_type(a.dtype, b.dtype))


def _stacked(x: Array, stack: tuple[int, ...], dtype: np.dtype[Any], core: int) -> Array:
    """`x` with a row or a matrix for each place in `stack`, or with only one."""
    is_single = math.prod(x.shape[:-core]) == 1
    return dense(x if is_single else np.broadcast_to(x, stack + x.shape[-core:]), dtype)


def matmul(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Any:
    """The matrix product, as NumPy's `a @ b`. Each element is the exact sum of the exact products, rounded once.

    So a row's result does not depend on the other rows of its batch.
    """
    x, y = as_array(a), as_array(b)
    if x.ndim == 0 or y.ndim == 0 or x.shape[-1] != y.shape[-min(2, y.ndim)]:
        raise ValueError(f"arrays of the shapes {x.shape} and {y.shape} cannot be multiplied")
    if (dtype := _common_type(x, y)) is None:
        return np.matmul(x, y, out=out)
    stack = np.broadcast_shapes(x.shape[:-2], y.shape[:-2]) if max(x.ndim, y.ndim) > 2 else ()
    result = np.empty(stack + x.shape[-2:-1] + (y.shape[-1:] if y.ndim > 1 else ()), dtype)
    x, y = x if x.ndim > 1 else x[None], y if y.ndim > 1 else y[:, None]
    (m, k), n = x.shape[-2:], y.shape[-1]
    if math.prod(y.shape[:-2]) == 1:
        m *= math.prod(stack)
    is_transposed = abs(y.strides[-2]) < abs(y.strides[-1])
    x, y = _stacked(x, stack, dtype, 2), _stacked(y.swapaxes(-1, -2) if is_transposed else y, stack, dtype, 2)
    _native.matmul(dtype.itemsize, raw(x), raw(y), raw(result), (m, k, n), is_transposed)
    return deliver(result, out)


def dot(
    a: ArrayLike, b: ArrayLike, out: Array | None = None, *, axis: int | None = None, keepdims: bool = False
) -> Any:
    """NumPy's `dot`, with each element rounded once.

    With `axis`, it is instead the sum of `a * b` along that dimension of each, and the other dimensions broadcast, as
    in NumPy's `vecdot`. `keepdims` then leaves that dimension in, with the length 1.
    """
    x, y = as_array(a), as_array(b)
    if axis is not None or (keepdims and x.ndim == y.ndim == 1):
        return deliver(_along(x, y, -1 if axis is None else axis, keepdims), out)
    if keepdims:
        raise ValueError("`keepdims` needs an `axis`")
    if x.ndim == 0 or y.ndim == 0:
        # A Python number takes the type of the array.
        dtype = np.result_type(*(one if isinstance(one, int | float) else as_array(one) for one in (a, b)))
        return deliver(_along(dense(x, dtype)[..., None], dense(y, dtype)[..., None], -1, False), out)
    if y.ndim <= 2:
        return matmul(x, y, out)
    columns = np.moveaxis(y, -2, 0)
    product = matmul(x, columns.reshape(len(columns), math.prod(columns.shape[1:])))
    return deliver(product.reshape(x.shape[:-1] + columns.shape[1:]), out)


def _along(a: Array, b: Array, axis: int, keepdims: bool) -> Array:
    x, y = np.moveaxis(a, axis, -1), np.moveaxis(b, axis, -1)
    if x.shape[-1] != y.shape[-1]:
        raise ValueError(f"arrays of the shapes {a.shape} and {b.shape} differ along the axis {axis}")
    stack = np.broadcast_shapes(x.shape[:-1], y.shape[:-1])
    if (dtype := _common_type(x, y)) is None:
        result = np.asarray(np.matmul(x[..., None, :], y[..., None])[..., 0, 0])
    else:
        x, y = (x, y) if x.size >= y.size else (y, x)
        rows, result = dense(np.broadcast_to(x, stack + x.shape[-1:]), dtype), np.empty(stack, dtype)
        _native.dots(dtype.itemsize, raw(rows), raw(_stacked(y, stack, dtype, 1)), raw(result), x.shape[-1])
    return np.expand_dims(result, axes_of(axis, result.ndim + 1)) if keepdims else result
