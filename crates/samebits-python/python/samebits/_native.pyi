from collections.abc import Callable
from os import PathLike
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

_T = TypeVar("_T")
_Bytes: TypeAlias = NDArray[np.uint8]
_Type: TypeAlias = tuple[str, list[int | str]]

version: str
acos: np.ufunc
acosh: np.ufunc
asin: np.ufunc
asinh: np.ufunc
atan: np.ufunc
atan2: np.ufunc
atanh: np.ufunc
cbrt: np.ufunc
cos: np.ufunc
cosh: np.ufunc
cospi: np.ufunc
erf: np.ufunc
erfc: np.ufunc
exp: np.ufunc
exp10: np.ufunc
exp2: np.ufunc
expm1: np.ufunc
fma: np.ufunc
hypot: np.ufunc
lgamma: np.ufunc
log: np.ufunc
log10: np.ufunc
log1p: np.ufunc
log2: np.ufunc
rounded_pow: np.ufunc
rsqrt: np.ufunc
sin: np.ufunc
sinh: np.ufunc
sinpi: np.ufunc
sqrt: np.ufunc
tan: np.ufunc
tanh: np.ufunc
tgamma: np.ufunc

class Kernel:
    name: str
    params: list[tuple[str, bool, _Type]]
    results: list[_Type]
    def compiled(self, cache: PathLike[str] | None) -> Kernel | None: ...
    def call(self, inputs: list[_Bytes], outputs: list[_Bytes], lengths: dict[str, int], rows: int) -> None: ...

def parse(text: str) -> list[Kernel]: ...
def round_numbers(format: str, numbers: _Bytes, out: _Bytes) -> None: ...
def sums(size: int, x: _Bytes, out: _Bytes, length: int, is_mean: bool) -> None: ...
def dots(size: int, a: _Bytes, b: _Bytes, out: _Bytes, length: int) -> None: ...
def matmul(size: int, a: _Bytes, b: _Bytes, out: _Bytes, shape: tuple[int, int, int], is_transposed: bool) -> None: ...
def partials(size: int, x: _Bytes, rows: int, length: int) -> list[bytes]: ...
def merge_partials(sums: list[bytes], length: int) -> list[bytes]: ...
def round_partials(size: int, sums: list[bytes], divisor: int, out: _Bytes) -> None: ...
def sweep(
    call: Callable[[int, list[bytearray]], _Bytes],
    against: str,
    format: str,
    ranges: list[tuple[float, float]],
    samples: int | None,
    seed: int,
    progress: Callable[[int, int], object],
) -> dict[str, Any]: ...
def in_default_mode(function: Callable[[], _T]) -> _T: ...
def limit_simd(bits: int) -> int: ...
def simd_bits() -> int: ...
def get_num_threads() -> int: ...
def set_num_threads(threads: int) -> None: ...
