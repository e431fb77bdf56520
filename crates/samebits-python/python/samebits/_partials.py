"""Sums that are not rounded yet, as arrays of objects, and the reduction of a Dask array through them."""

import functools
import math
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, as_array, dense, float_type, raw

# The bytes of an exact accumulator, and how many terms it has had.
_PARTIAL = np.dtype([("sum", object), ("count", np.uint64)])


def axes_last(x: Array, axes: tuple[int, ...]) -> Array:
    """`x` with `axes` at its end. The order of terms does not matter, so they are put as they lie in memory."""
    kept = [one for one in range(x.ndim) if one not in axes]
    return x.transpose(kept + sorted(axes, key=lambda one: -abs(x.strides[one])))


def _packed(x: Array, axes: tuple[int, ...], sums: list[bytes], count: int) -> Array:
    result = np.empty(len(sums), _PARTIAL)
    result["sum"], result["count"] = np.array(sums, object), count
    return result.reshape([1 if one in axes else size for one, size in enumerate(x.shape)])


def of(x: Array, axes: tuple[int, ...]) -> Array:
    """The exact sums over `axes`, which are kept with the length 1."""
    terms, length = axes_last(as_array(x), axes), math.prod(x.shape[one] for one in axes)
    rows, count = math.prod(terms.shape[: x.ndim - len(axes)]), length
    if x.dtype.kind != "f" and x.itemsize == 8:
        # A float64 holds each half of an integer exactly.
        terms, length = np.stack([terms >> 32 << 32, terms & 0xFFFFFFFF], axis=-1), 2 * length
    terms = dense(terms, float_type(x.dtype if x.dtype.kind == "f" else np.float64))
    return _packed(x, axes, _native.partials(terms.itemsize, raw(terms), rows, length), count)


def merged(parts: Array, axes: tuple[int, ...]) -> Array:
    ordered, length = axes_last(parts, axes), math.prod(parts.shape[one] for one in axes)
    count = int(ordered["count"].reshape(-1)[:length].sum())
    return _packed(parts, axes, _native.merge_partials(ordered["sum"].reshape(-1).tolist(), length), count)


def rounded(parts: Array, divisor: int, dtype: np.dtype[Any]) -> Array:
    result = np.empty(parts.shape, dtype)
    _native.round_partials(dtype.itemsize, parts["sum"].reshape(-1).tolist(), divisor, raw(result))
    return result


def _start(x: Array, axis: tuple[int, ...], keepdims: bool, computing_meta: bool = False) -> Array:
    return x if computing_meta else of(x, axis)


def _combine(parts: Array, axis: tuple[int, ...], keepdims: bool, computing_meta: bool = False) -> Array:
    return parts if computing_meta else merged(parts, axis)


def _finish(
    parts: Array,
    axis: tuple[int, ...],
    keepdims: bool,
    result_type: np.dtype[Any],
    is_mean: bool,
    computing_meta: bool = False,
) -> Array:
    if computing_meta:
        return np.empty((0,) * parts.ndim, result_type)
    total = merged(parts, axis)
    result = rounded(total, int(total["count"].max(initial=0)) if is_mean else 1, result_type)
    return result if keepdims else result.squeeze(axis)[()]


def reduce_lazily(x: Any, axes: tuple[int, ...], dtype: np.dtype[Any], keepdims: bool, is_mean: bool) -> Any:
    import dask.array

    finish = functools.partial(_finish, result_type=dtype, is_mean=is_mean)
    name, meta = "samebits-mean" if is_mean else "samebits-sum", np.empty((0,) * x.ndim, dtype)
    reduction: Any = dask.array.reduction
    return reduction(
        x, _start, finish, axis=axes, keepdims=keepdims, dtype=dtype, combine=_combine, name=name, meta=meta
    )
