"""Measuring the error of any function of arrays."""

import html
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._arrays import dense, name_of, raw

_NUMPY_NAMES = {"power": "pow", "rounded_pow": "pow"}


@dataclass(frozen=True)
class SweepReport:
    """What `sweep` found. A notebook shows it with a plot of the error against the input."""

    max_ulp: float
    """The largest error in units in the last place. It is at most 0.5 if every result is correctly rounded."""
    worst: tuple[float, ...] | None
    """The arguments with that error."""
    inputs: int
    """How many inputs were tried."""
    correct: int
    """How many of them gave the correctly rounded result."""
    wrong_specials: int
    """How many gave a wrong NaN, infinity or zero."""
    is_exhaustive: bool
    """Whether they were all the inputs in the range, and not samples."""
    text: str = field(repr=False)
    """The report as the command prints it."""
    svg: str | None = field(repr=False)
    """The plot."""

    def __str__(self) -> str:
        return self.text

    def _repr_svg_(self) -> str | None:
        return self.svg

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.text)}</pre>{self.svg or ''}"


class _Percentage:
    """One line on standard error, once a sweep has taken a second."""

    def __init__(self) -> None:
        self.start = time.monotonic()
        self.shown = ""

    def __call__(self, done: int, total: int) -> None:
        line = f"\rsweep: {100 * done // max(total, 1):3}%"
        if time.monotonic() - self.start > 1 and line != self.shown:
            self.shown = line
            print(line, end="", file=sys.stderr, flush=True)


def sweep(
    function: Callable[..., Any],
    against: str | np.ufunc,
    dtype: DTypeLike = np.float32,
    *,
    range: tuple[float, float] | None = None,
    second_range: tuple[float, float] | None = None,
    samples: int | None = None,
    seed: int = 0,
    progress: bool | Callable[[int, int], object] = True,
) -> SweepReport:
    """Measures `function`, which takes and gives arrays of `dtype`, against the true value of the function so named.

    It tries every input if there are at most 2^32, and otherwise hard cases and ten million seeded samples. `range`
    and `second_range` narrow the arguments, and `samples` sets how many are drawn. `progress` may be a function, which
    is told how many inputs are done and how many there are. Ctrl-C stops it.
    """
    kind = np.dtype(dtype).newbyteorder("=")
    if samples is not None and samples < 1:
        raise ValueError(f"the number of samples must be at least 1, not {samples}")
    words = np.dtype(f"u{kind.itemsize}") if kind.itemsize in (1, 2, 4, 8) else np.dtype(np.uint8)

    def call(size: int, columns: list[bytearray]) -> NDArray[np.uint8]:
        arguments = [np.frombuffer(one, f"u{size}").astype(words, copy=False).view(kind) for one in columns]
        result = np.asarray(function(*arguments))
        if result.dtype.newbyteorder("=") != kind:
            raise TypeError(f"the function must give {kind}, not {result.dtype}")
        if result.shape != arguments[0].shape:
            raise ValueError(f"the function must give the shape {arguments[0].shape}, not {result.shape}")
        return raw(dense(result, kind).view(words).astype(f"u{size}", copy=False))

    ranges = [range] if range else []
    if second_range:
        ranges = [range or (-np.inf, np.inf), second_range]
    name = str(getattr(against, "__name__", against))
    name = _NUMPY_NAMES.get(name, name.replace("arc", "a", 1))
    line = _Percentage()
    show = progress if callable(progress) else line if progress else lambda done, total: None
    try:
        with np.errstate(all="ignore"):
            fields = _native.sweep(call, name, name_of(kind), ranges, samples, seed, show)
    finally:
        if line.shown:
            print(file=sys.stderr)
    fields["worst"] = fields["worst"] and tuple(fields["worst"])
    return SweepReport(**fields)
