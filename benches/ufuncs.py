"""Times the Python package on one thread, beside NumPy and beside the C that `samebits.compile` builds."""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import mean

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["SAMEBITS_NUM_THREADS"] = "1"

import numpy as np
import samebits as sb

COUNT = 10**6
# The range of each function's arguments.
RANGES = {
    "exp": (-30, 30), "exp2": (-30, 30), "expm1": (-5, 5), "log": (0, 1000), "log2": (0, 1000), "log10": (0, 1000),
    "log1p": (0, 10), "sin": (-10, 10), "cos": (-10, 10), "tan": (-10, 10), "asin": (-1, 1), "acos": (-1, 1),
    "atan": (-10, 10), "sinh": (-5, 5), "cosh": (-5, 5), "tanh": (-5, 5), "asinh": (-10, 10), "acosh": (1, 10),
    "atanh": (-1, 1), "cbrt": (-100, 100), "pow": (0, 10), "atan2": (-10, 10), "hypot": (-10, 10),
}  # fmt: skip


def least(calls: list[Callable[[], object]], rounds: int, repeats: int = 1) -> list[float]:
    """The least seconds for one of each of `calls`, which take turns."""
    best = [float("inf")] * len(calls)
    for _ in range(rounds):
        for index, call in enumerate(calls):
            start = time.perf_counter()
            for _ in range(repeats):
                call()
            best[index] = min(best[index], (time.perf_counter() - start) / repeats)
    return best


def row(name: str, element: str) -> list[float]:
    """The ns for an element of ours, emitted C and NumPy, and then the ns for a call of ours and NumPy on one."""
    ours, theirs = getattr(sb, name), getattr(np, name)
    arrays = np.random.default_rng(0).uniform(*RANGES[name], (ours.nin, COUNT)).astype(element.replace("f", "float"))
    out, names = np.empty_like(arrays[0]), "xy"[: ours.nin]
    params = ", ".join(f"{one}: {element}" for one in names)
    kernel = sb.compile(f"fn f({params}) -> {element} {{ return {name}({', '.join(names)}) }}", engine="native").f
    # This is the compiled loop alone, with no new array for its result.
    emitted = partial(kernel._prepared().call, list(arrays.view(np.uint8)), [out.view(np.uint8)], {}, COUNT)
    long = least([partial(ours, *arrays, out=out), emitted, partial(theirs, *arrays, out=out)], 9)
    short = least([partial(ours, *arrays[:, :1]), partial(theirs, *arrays[:, :1])], 9, 1000)
    return [1e9 * one / COUNT for one in long] + [1e9 * one for one in short]


def reductions() -> None:
    x = np.random.default_rng(0).standard_normal((2048, 2048))
    single, square = x.astype(np.float32), x[:512, :512].astype(np.float32)
    for label, name, arguments in [
        ("f32 sum of 2^22", "sum", (single,)),
        ("f64 sum of 2^22", "sum", (x,)),
        ("f32 sums of rows", "sum", (single, 1)),
        ("f32 sums of columns", "sum", (single, 0)),
        ("f32 mean of 2^22", "mean", (single,)),
        ("f64 mean of 2^22", "mean", (x,)),
        ("f32 matmul 512", "matmul", (square, square)),
        ("f32 row times transposed matrix", "matmul", (single[0], single.T)),
        ("f32 row times matrix", "matmul", (single[0], single)),
        ("f32 sum of 10", "sum", (single[0, :10],)),
    ]:
        ours, theirs = least([partial(getattr(module, name), *arguments) for module in (sb, np)], 15)
        print(f"{label:32} {1e6 * ours:9.1f} µs, NumPy {1e6 * theirs:9.1f} µs, ratio {ours / theirs:.2f}")


def main() -> None:
    print(f"{'ns':12}" + "".join(f"{one:>12}" for one in ["ufunc", "emitted C", "NumPy", "one element", "NumPy"]))
    np.seterr(all="ignore")
    for element in ["f16", "f32", "f64"]:
        rows = []
        for name in [name for name in RANGES if name in sys.argv[1:] or len(sys.argv) == 1]:
            rows.append(row(name, element))
            print(f"{element} {name:8}" + "".join(f"{one:12.2f}" for one in rows[-1]), flush=True)
        for label, column in [("emitted C", 1), ("NumPy", 2)]:
            ratios = [one[0] / one[column] for one in rows]
            print(f"{element} against {label}: mean {mean(ratios):.2f}, at most {max(ratios):.2f}")
        print(
            f"{element} one element: at most {max(one[3] for one in rows):.0f} ns, NumPy {max(one[4] for one in rows):.0f}"
        )
    reductions()


if __name__ == "__main__":
    main()
