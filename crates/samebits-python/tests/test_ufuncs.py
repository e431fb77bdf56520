import multiprocessing
import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest
import samebits as sb
from conftest import FLOATS, nearest, same, wide

UFUNCS = sorted({name for name in sb.__all__ if isinstance(getattr(sb, name), np.ufunc)})
TRUE = {
    "exp2": lambda x: 2**x,
    "exp10": lambda x: 10**x,
    "log2": lambda x: mpmath.log(x, 2),
    "rsqrt": lambda x: 1 / mpmath.sqrt(x),
    "tgamma": mpmath.gamma,
    "lgamma": mpmath.loggamma,
    "pow": mpmath.power,
    "rounded_pow": mpmath.power,
    "fma": lambda x, y, z: x * y + z,
}


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", UFUNCS)
def test_each_function_is_correctly_rounded(name, dtype):
    function, true = getattr(sb, name), TRUE.get(name) or getattr(mpmath, name.replace("arc", "a"))
    arguments = (
        np.random.default_rng(0).uniform(0.01, 0.99, (function.nin, 40)) + ("acosh" in name.replace("arc", "a"))
    ).astype(dtype)
    with mpmath.workprec(300):
        values = [true(*map(mpmath.mpf, call)) for call in arguments.T.tolist()]
        wanted = [nearest(Fraction(int(mpmath.ldexp(one, 400)), 2**400), dtype) for one in values]
    for bits in (512, 256, 0):
        sb.limit_simd(bits)
        assert same(function(*arguments), wanted)


def test_there_are_all_of_them():
    assert len({getattr(sb, name) for name in UFUNCS}) == 33
    assert sb.arctan2 is sb.atan2 and sb.power is sb.pow and "rounded once" in sb.sin.__doc__


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("threads", [1, 3])
def test_any_layout_gives_the_bits_of_a_plain_call(dtype, threads):
    sb.set_num_threads(1)
    x, y = wide(200_003, dtype), wide(200_003, dtype, 1)
    wanted = sb.atan2(x, y)
    sb.set_num_threads(threads)
    unaligned = np.frombuffer(b"." + x.tobytes(), dtype, offset=1)
    assert same(sb.atan2(x[::-2], y[::-2]), wanted[::-2])
    assert same(sb.atan2(unaligned, y.astype(y.dtype.newbyteorder())), wanted)
    assert same(sb.atan2(x, y[7]), sb.atan2(x, np.full_like(y, y[7])))
    assert same(sb.atan2(x[:50, None], y[:50]).diagonal(), wanted[:50])
    assert same(sb.atan2(x[3], y[3]), wanted[3])
    spaced, own = np.zeros(2 * x.size, dtype), x.copy()
    sb.atan2(x, y, out=spaced[::2], where=x > 0)
    assert same(spaced[::2], np.where(x > 0, wanted, dtype(0))) and not spaced[1::2].any()
    assert sb.atan2(own, y, out=own) is own and same(own, wanted)
    for source, target in [(slice(1, None), slice(-1)), (slice(-1), slice(1, None))]:
        own = x.copy()
        assert same(sb.atan2(own[source], y[source], out=own[target]), wanted[source])


def test_reduce_and_accumulate_go_in_order():
    x = np.array([3, 4, 12, 84], np.float32)
    assert sb.hypot.accumulate(x).tolist() == [3, 5, 13, 85] and sb.hypot.reduce(x) == 85
    assert sb.hypot.reduce([-3.0]) == 3 and sb.hypot.reduce([]) == 0


def test_special_values_give_one_nan_and_no_warning():
    with np.errstate(all="raise"):
        result = sb.log(np.array([-1, -np.nan, 0, np.inf], np.float32))
    assert result.view(np.uint32).tolist() == [0x7FC00000, 0x7FC00000, 0xFF800000, 0x7F800000]


def test_the_callers_float_mode_changes_nothing(flushing):
    x, y = np.linspace(-103, -80, 300_000, dtype=np.float32), wide((40, 50), np.float32) * np.float32(1e-40)
    kernel = sb.compile("fn f(x: f32) -> f32 { return x * 0.3 }").f
    bulk = sb.compile("fn f(x: f32) -> f32 { return x * 0.3 }", engine="bulk").f
    ones = np.ones((50, 9))

    def work():
        # This starts new threads, which inherit the mode.
        sb.set_num_threads(sb.get_num_threads() + 1)
        sums = [sb.sum(y), sb.sum(y, 0), sb.mean(y, 1), sb.sum(y, dtype=np.float64), sb.matmul(y, ones)]
        return [sb.exp(x), sb.sin(y), kernel(y), bulk(y), kernel(1e-40), *sums]

    assert all(map(same, flushing(work), work()))


def test_pickles_and_pandas_keep_our_function():
    assert all(pickle.loads(pickle.dumps(getattr(sb, name))) is getattr(sb, name) for name in UFUNCS)
    x = np.random.default_rng(0).uniform(0, 9, 10_000).astype(np.float32)
    assert same(sb.power(pd.Series(x), pd.Series(-x) / 3).to_numpy(), sb.power(x, -x / 3))
    assert same(sb.power(pd.Series(-x), 0.5).to_numpy(), np.full_like(x, np.nan))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_process_starts_threads_of_its_own():
    x = wide(500_000, np.float32)
    wanted = sb.sin(x)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert same(pool.apply_async(sb.sin, (x,)).get(60), wanted)


def test_wrong_calls_raise():
    x, frozen = np.ones(3), np.ones(3)
    frozen.flags.writeable = False
    for error, call in [
        (TypeError, lambda: sb.sin(np.ones(3, complex))),
        (TypeError, lambda: sb.sin(np.array(["a"]))),
        (TypeError, lambda: sb.sin(x, out=np.ones(3, int))),
        (ValueError, lambda: sb.sin(x, out=frozen)),
        (ValueError, lambda: sb.pow(x, np.ones(4))),
        (ValueError, lambda: sb.set_num_threads(0)),
    ]:
        with pytest.raises(error):
            call()
