"""A user's kernels, as functions of arrays."""

import math
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _native
from ._arrays import Array, as_array, check_output, deliver, dense, dtype_of, raw

Engine: TypeAlias = Literal["native", "bulk"]


class ParseError(ValueError):
    """A mistake in the text of a kernel. Its message shows the line, with a caret under the place."""

    def __init__(self, message: str, line: int, column: int) -> None:
        super().__init__(message, line, column)
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return str(self.args[0])


def compile(text: str, *, engine: Engine | None = None) -> "Module":
    """Reads functions in the samebits text format, and gives each as an attribute that takes arrays.

    A function is compiled when it is first called, if there is a C compiler, and the library is kept in a cache.
    Otherwise, or with `engine="bulk"`, an interpreter runs it. The bits are the same. With `engine="native"`, a function
    that cannot be compiled is an error.
    """
    if engine not in (None, "native", "bulk"):
        raise ValueError(f"the engine must be 'native' or 'bulk', not {engine!r}")
    if not isinstance(text, str):
        raise TypeError(f"the text of the kernels must be a str, not {type(text).__name__}")
    return Module(text, engine)


class Module:
    """The functions of one text. Each is an attribute, and also `module[name]`."""

    def __init__(self, text: str, engine: Engine | None) -> None:
        try:
            kernels = _native.parse(text)
        except UnicodeError:
            raise
        except ValueError as error:
            raise ParseError(*error.args) from None
        self.__source = (text, engine)
        self.__kernels = {one.name: Kernel(self, one, engine) for one in kernels}

    def __getitem__(self, name: str) -> "Kernel":
        return self.__kernels[name]

    def __getattr__(self, name: str) -> "Kernel":
        if name not in self.__kernels:
            raise AttributeError(f"there is no function `{name}`; the text has {', '.join(self) or 'none'}")
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.__kernels)

    def __dir__(self) -> list[str]:
        return list(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Module, self.__source

    def __repr__(self) -> str:
        return f"<samebits module with {', '.join(self) or 'no function'}>"


def _cache() -> Path | None:
    if chosen := os.environ.get("SAMEBITS_CACHE"):
        return Path(chosen).absolute()
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    return home / "samebits" if home.is_absolute() else None


class Kernel:
    """One function. Its parameters take the last dimensions of the arguments, and the leading ones broadcast.

    An array must have the parameter's own dtype. Python numbers, and lists of them, are rounded to it. `out` is an array
    for the result, or a tuple of them.
    """

    def __init__(self, module: Module, kernel: _native.Kernel, engine: Engine | None) -> None:
        self.__name__ = kernel.name
        self._module, self._kernel, self._wanted = module, kernel, engine
        self._params, self._results = kernel.params, kernel.results
        self._compiled: dict[int, _native.Kernel | None] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Module.__getitem__, (self._module, self.__name__)

    def __repr__(self) -> str:
        params = ", ".join(f"{name}: {_spelled(*kind)}" for name, _, kind in self._params)
        return f"<samebits kernel {self.__name__}({params}) -> {', '.join(_spelled(*one) for one in self._results)}>"

    @property
    def engine(self) -> Engine:
        """What runs it. Asking compiles it."""
        return "bulk" if self._prepared() is self._kernel else "native"

    def _prepared(self) -> _native.Kernel:
        if (bits := _native.simd_bits()) not in self._compiled:
            try:
                self._compiled[bits] = None if self._wanted == "bulk" else self._kernel.compiled(_cache())
            except ValueError as error:
                if self._wanted == "native":
                    raise RuntimeError(f"`{self.__name__}` cannot be compiled: {error}") from None
                self._compiled[bits] = None
                warnings.warn(f"`{self.__name__}` is interpreted, since it cannot be compiled: {error}", stacklevel=3)
        if self._compiled[bits] is None and self._wanted == "native":
            reason = "there is no C compiler, or it is strict or has loads or stores"
            raise RuntimeError(f"`{self.__name__}` cannot be compiled: {reason}")
        return self._compiled[bits] or self._kernel

    def __call__(self, /, *arguments: object, out: Array | tuple[Array, ...] | None = None, **named: object) -> Any:
        names = [name for name, _, _ in self._params]
        if len(arguments) > len(names) or sorted(named) != sorted(names[len(arguments) :]):
            raise TypeError(f"`{self.__name__}` takes the arguments ({', '.join(names)})")
        values = [*arguments, *(named[name] for name in names[len(arguments) :])]
        lengths: dict[str, int] = {}
        arrays, stacks = [], []
        for (name, is_uniform, (element, dimensions)), value in zip(self._params, values, strict=True):
            array = _converted(value, element, name)
            leading = array.ndim - len(dimensions)
            wanted = [
                lengths.setdefault(one, size) if isinstance(one, str) else one
                for one, size in zip(dimensions, array.shape[leading:], strict=False)
            ]
            if leading < 0 or tuple(wanted) != array.shape[leading:]:
                clashes = zip(dimensions, wanted, array.shape[leading:], strict=True) if leading >= 0 else []
                known = "".join(f" where {one} is already {n}" for one, n, size in clashes if n != size and n != one)
                raise ValueError(
                    f"`{name}` is {_spelled(element, dimensions)}{known}, but was given the shape {array.shape}"
                )
            if is_uniform and leading:
                raise ValueError(
                    f"`{name}` is uniform, so it takes no leading dimensions, but was given the shape {array.shape}"
                )
            arrays.append(array)
            stacks.append(array.shape[:leading])
        stack = np.broadcast_shapes(*stacks)
        results = [
            np.empty(
                stack + tuple(lengths[one] if isinstance(one, str) else one for one in dimensions), dtype_of(element)
            )
            for element, dimensions in self._results
        ]
        outs = [None] * len(results) if out is None else list(out) if isinstance(out, tuple) else [out]
        if len(outs) != len(results):
            raise ValueError(f"`{self.__name__}` has {len(results)} results, but `out` has {len(outs)}")
        for result, place in zip(results, outs, strict=True):
            if place is not None:
                check_output(place, result.shape, result.dtype)
        if any(result.size for result in results):
            # The loop of a scalar kernel has no strides, so a value that is shared must be repeated.
            has_rows = any(dimensions for _, _, (_, dimensions) in self._params) or any(one[1] for one in self._results)
            inputs = [
                array
                if is_uniform or (has_rows and math.prod(own) == 1)
                else np.broadcast_to(array, stack + array.shape[len(own) :])
                for array, own, (_, is_uniform, _) in zip(arrays, stacks, self._params, strict=True)
            ]
            bytes_in = [raw(dense(one, one.dtype.newbyteorder("="))) for one in inputs]
            self._prepared().call(bytes_in, [raw(one) for one in results], lengths, math.prod(stack))
        delivered = tuple(deliver(result, place) for result, place in zip(results, outs, strict=True))
        return delivered[0] if len(delivered) == 1 else delivered


def _spelled(element: str, dimensions: list[int | str]) -> str:
    return f"{element}[{', '.join(map(str, dimensions))}]" if dimensions else element


def _converted(value: object, element: str, name: str) -> Array:
    dtype, array = dtype_of(element), as_array(value)
    if dtype.kind == "b" and array.dtype == dtype:
        # NumPy lets a bool be any byte.
        return np.asarray(array.view(np.uint8) != 0)
    if array.dtype.newbyteorder("=") == dtype:
        return array
    if not isinstance(value, int | float | list | tuple) or isinstance(value, np.generic):
        raise TypeError(f"`{name}` takes {dtype}, not {array.dtype}; convert it with `astype`")
    # NumPy would round a large integer on its way to a common type.
    numbers = np.array(value, object).reshape(-1).tolist()
    kinds = int | np.integer if dtype.kind in "iu" else int | np.integer | float | np.floating
    for number in numbers:
        if not isinstance(number, kinds) or dtype.kind == "b":
            raise TypeError(f"`{name}` takes {dtype}, not {type(number).__name__}")
    if dtype.kind in "biu":
        if numbers and not np.iinfo(dtype).min <= min(numbers) <= max(numbers) <= np.iinfo(dtype).max:
            raise OverflowError(f"`{name}` is {element}, which does not hold that number")
        return np.array(numbers, dtype).reshape(array.shape)
    rounded = np.empty(array.shape, dtype)
    doubles = _native.in_default_mode(lambda: np.array([_sticky(one, dtype) for one in numbers], np.float64))
    _native.round_numbers(element, raw(doubles), raw(rounded))
    return rounded


def _sticky(number: Any, dtype: np.dtype[Any]) -> float:
    """A float64 that rounds to `dtype` as `number` does. A long integer is rounded to odd."""
    if dtype.itemsize == 8 or not isinstance(number, int | np.integer):
        return float(number)
    size = abs(int(number))
    dropped = max(size.bit_length() - 53, 0)
    kept = size >> dropped | (size % (1 << dropped) != 0)
    return float((-kept if number < 0 else kept) << dropped)
