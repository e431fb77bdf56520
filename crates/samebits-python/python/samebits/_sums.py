"""Sums and means that are rounded once."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native, _partials
from ._arrays import Array, Axis, as_array, axes_of, deliver, dense, float_type, raw
from ._products import matmul

# With so many columns side by side, a product with ones is quicker than moving each column into a row.
_MANY_COLUMNS = 16


def sum(
    a: ArrayLike, axis: Axis = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False
) -> Any:
    """The exact sum over `axis`, rounded once to `dtype`, which by default is that of `out` or of `a`.

    The order of the terms cannot change a bit, and only the result can overflow. Integers are summed as NumPy sums
    them, unless `dtype` is a float. For a Dask array it gives a Dask array, whose bits do not depend on the chunks.
    """
    return _reduce(a, axis, dtype, out, keepdims, is_mean=False)


def mean(
    a: ArrayLike, axis: Axis = None, dtype: DTypeLike | None = None, out: Array | None = None, keepdims: bool = False
) -> Any:
    """The exact sum over `axis` divided by the number of terms, rounded once. It is otherwise like `sum`.

    The mean of integers is a float64, and that of nothing is NaN.
    """
    return _reduce(a, axis, dtype, out, keepdims, is_mean=True)


def _reduce(a: Any, axis: Axis, dtype: DTypeLike | None, out: Array | None, keepdims: bool, is_mean: bool) -> Any:
    is_lazy = type(a).__module__.startswith("dask.array")
    x: Any = a if is_lazy else as_array(a)
    if is_lazy and out is not None:
        raise TypeError("a Dask array cannot be reduced into `out`")
    wanted = getattr(out, "dtype", None) if dtype is None else np.dtype(dtype)
    if x.dtype.kind not in "biu":
        float_type(x.dtype)
    elif not is_mean and (wanted is None or wanted.kind in "biu"):
        return x.sum(axis=axis, dtype=dtype, out=out, keepdims=keepdims)
    result_type = float_type(wanted if wanted is not None else x.dtype if x.dtype.kind == "f" else np.float64)
    axes = axes_of(axis, x.ndim)
    if is_lazy:
        return _partials.reduce_lazily(x, axes, result_type, keepdims, is_mean)

    length = math.prod(x.shape[one] for one in axes)
    if x.dtype.newbyteorder("=") != result_type:
        result = _partials.rounded(_partials.of(x, axes), length if is_mean else 1, result_type)
    elif not is_mean and (columns := _columns(x, axes)) >= _MANY_COLUMNS and x.size:
        result = matmul(np.ones(length, result_type), x.reshape(-1, length, columns))
    else:
        rows = dense(_partials.axes_last(x, axes), result_type)
        result = np.empty(rows.shape[: x.ndim - len(axes)], result_type)
        _native.sums(result_type.itemsize, raw(rows), raw(result), length, is_mean)
    shape = [1 if one in axes else size for one, size in enumerate(x.shape) if keepdims or one not in axes]
    return deliver(result.reshape(shape), out)


def _columns(x: Array, axes: tuple[int, ...]) -> int:
    """How many sums lie side by side in memory, if the terms of each are evenly spaced. Otherwise it is 0."""
    is_run = bool(axes) and axes[-1] - axes[0] == len(axes) - 1
    return math.prod(x.shape[axes[-1] + 1 :]) if is_run and x.flags.c_contiguous else 0
