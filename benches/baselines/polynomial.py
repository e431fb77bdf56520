"""Times Horner's rule in NumPy, in place. Usage: polynomial.py ELEMENTS COEFFICIENT...

It prints the best time in seconds, and the sum of the results' bits.
"""

import sys
import time

import numpy as np
from numpy.typing import NDArray


def horner(x: NDArray[np.float32], coefficients: list[np.float32], y: NDArray[np.float32]) -> float:
    started = time.perf_counter()
    np.multiply(x, coefficients[0], out=y)
    for coefficient in coefficients[1:-1]:
        y += coefficient
        y *= x
    y += coefficients[-1]
    return time.perf_counter() - started


def main() -> None:
    count = int(sys.argv[1])
    coefficients = [np.float32(word) for word in sys.argv[2:]]
    x = np.arange(count, dtype=np.float32) / np.float32(count)
    y = np.empty_like(x)
    best = min(horner(x, coefficients, y) for _ in range(30))
    print(best, y.view(np.uint32).sum(dtype=np.uint64))


main()
