"""Times the kernels of arrays.sb beside NumPy on one thread, as C under gcc and as LLVM IR.

python3 benches/arrays.py target/release/samebits [--target T] [--only WORDS] [--scale N]
"""

import os

# OpenBLAS reads this when it is loaded.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import ctypes
import math
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
ROUNDS = 9
SECONDS_PER_ROUND = 0.01


@dataclass
class Case:
    name: str
    kernel: str
    inputs: list[Array]
    numpy: Callable[..., Any]
    lengths: tuple[int, ...] = ()


def softmax(x: Array) -> Array:
    e: Array = np.exp(x - x.max())
    e /= e.sum()
    return e


def cancelling(rng: np.random.Generator, n: int, dtype: Any) -> Array:
    """Terms of every size that all but cancel, which only the exact accumulator can round."""
    half = np.ldexp(rng.uniform(1, 2, n // 2), rng.integers(-100, 100, n // 2))
    terms = np.concatenate([half, -half]).astype(dtype)
    terms[np.argmin(np.abs(terms))] = 0
    return rng.permutation(terms)


def cases(scale: int) -> Iterator[Case]:
    rng = np.random.default_rng(0)

    def normal(*shape: int, dtype: Any = np.float32) -> Array:
        return rng.standard_normal(shape, dtype=np.float64).astype(dtype)

    short, long = 65_536 * scale, 10**7 * scale
    for kernel, dtype in [("sum32", np.float32), ("sum64", np.float64)]:
        for n in [short, long]:
            name = f"{np.dtype(dtype).itemsize * 8}-bit sum of {n:,}"
            yield Case(name, kernel, [normal(n, dtype=dtype)], np.sum)
            yield Case(f"{name} ones", kernel, [np.full(n, 1, dtype)], np.sum)
            yield Case(f"{name} zeros", kernel, [np.full(n, 0, dtype)], np.sum)
            yield Case(f"{name} that cancel", kernel, [cancelling(rng, n, dtype)], np.sum)
    pair = [normal(short), normal(short)]
    yield Case(f"f32 dot of {short:,}", "dot32", pair, np.dot)
    # NumPy has no quick dot of these, so it is given f32.
    halves = [x.astype(np.float16) for x in pair]
    yield Case(f"f16 dot of {short:,}", "dot16", halves, lambda *_: np.dot(*pair))
    brains = [(x.view(np.uint32) >> 16).astype(np.uint16) for x in pair]
    yield Case(f"bf16 dot of {short:,}", "dotb16", brains, lambda *_: np.dot(*pair))
    for n in [100, short]:
        yield Case(f"softmax of {n:,}", "softmax", [normal(n)], softmax)
    n = round(512 * math.sqrt(scale))
    matrices: dict[str, Callable[[], Array]] = {
        "": lambda: normal(n, n),
        " of small integers": lambda: rng.integers(-3, 4, (n, n)).astype(np.float32),
        " of ones": lambda: np.ones((n, n), np.float32),
        " of identities": lambda: np.eye(n, dtype=np.float32),
    }
    for label, make in matrices.items():
        yield Case(f"matmul {n} by {n}{label}", "product", [make(), make()], np.matmul, (n, n, n))
    row = [normal(1, 4 * n), normal(4 * n, 4 * n)]
    yield Case(f"matmul 1 by {4 * n} by {4 * n}", "product", row, np.matmul, (1, 4 * n, 4 * n))


def build(samebits: str, target: str, language: str, compiler: str, folder: Path) -> ctypes.CDLL:
    source = folder / ("kernels.c" if language == "c" else "kernels.ll")
    library = folder / f"{language}.so"
    kernels = Path(__file__).with_suffix(".sb")
    source.write_bytes(subprocess.check_output([samebits, "emit", kernels, "--target", target, "--to", language]))
    march = "native" if target == "host" else target
    flags = ["-O2", f"-march={march}", "-shared", "-fPIC", "-w"]
    subprocess.run([compiler, *flags, source, "-o", library, "-lm"], check=True)
    return ctypes.CDLL(str(library))


def bound(library: ctypes.CDLL, case: Case, out: Array) -> Callable[[], Any]:
    """A call of the case's kernel. It returns a scalar, or else writes `out`."""
    function = library[case.kernel]
    function.restype = None if out.ndim else np.ctypeslib.as_ctypes_type(out.dtype)
    pointers = [ctypes.c_void_p(x.ctypes.data) for x in case.inputs + [out] * min(out.ndim, 1)]
    return partial(function, *pointers, *map(ctypes.c_size_t, case.lengths or case.inputs[0].shape))


def least_times(calls: list[Callable[[], Any]]) -> list[float]:
    """The calls take turns, so that a slow moment of the machine falls on all."""
    best = [math.inf] * len(calls)
    for _ in range(ROUNDS):
        for index, call in enumerate(calls):
            count = max(1, round(SECONDS_PER_ROUND / best[index]))
            start = time.perf_counter()
            for _ in range(count):
                call()
            best[index] = min(best[index], (time.perf_counter() - start) / count)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samebits", help="the samebits program")
    parser.add_argument("--target", default="host")
    parser.add_argument("--clang", default="clang", help="what compiles LLVM IR")
    parser.add_argument("--only", default="", help="only the cases with these words")
    parser.add_argument("--scale", type=int, default=1, help="this many times the elements")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compilers = {"c": "gcc", "llvm": options.clang}
        libraries = [build(options.samebits, options.target, *it, Path(folder)) for it in compilers.items()]
    print(f"| Case | NumPy {np.__version__}, µs | C | LLVM IR |\n|---|---|---|---|")
    for case in cases(options.scale):
        if options.only not in case.name:
            continue
        outs = [np.empty_like(case.numpy(*case.inputs)) for _ in libraries]
        calls = [bound(library, case, out) for library, out in zip(libraries, outs, strict=True)]
        if calls[0]() != calls[1]() or (outs[0].ndim and outs[0].tobytes() != outs[1].tobytes()):
            raise SystemExit(f"C and LLVM IR differ on the {case.name}")
        peer, *ours = least_times([partial(case.numpy, *case.inputs), *calls])
        print(f"| {case.name} | {peer * 1e6:,.1f} |", *(f"{it / peer:.2f} |" for it in ours), flush=True)


if __name__ == "__main__":
    main()
