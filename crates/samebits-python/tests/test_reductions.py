import math

import dask.array as da
import numpy as np
import pytest
import samebits as sb
from conftest import FLOATS, exact, rounded, same, wide
from distributed import Client, LocalCluster

AXES = [None, 0, 1, -1, (0, 1), (2, 0), ()]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("axis", AXES)
def test_sums_and_means_are_rounded_once(dtype, axis):
    x = wide((3, 7, 18), dtype)
    sums = exact(x).sum(axis, keepdims=True)
    means = sums / (x.size // sums.size)
    for layout in [x, np.asfortranarray(x), x.astype(x.dtype.newbyteorder())]:
        assert same(sb.sum(layout, axis, keepdims=True), rounded(sums, dtype))
        assert same(sb.mean(layout, axis), rounded(means, dtype).squeeze(axis))
    for other in FLOATS:
        assert same(sb.sum(x, axis, other, keepdims=True), rounded(sums, other))
        assert same(sb.mean(x, axis, other, keepdims=True), rounded(means, other))


def test_the_corners_of_sums_and_means():
    most, least = np.finfo(np.float64).max, 5e-324
    assert sb.sum([1e100, 1.0, -1e100]) == 1 and sb.sum([most, most, -most]) == most == sb.mean([most, most])
    assert [sb.mean([least, 0.0]), sb.mean([3 * least, 0.0]), sb.mean([least, least, 0.0])] == [0, 2 * least, least]
    assert same(sb.mean([-least, 0.0, 0.0]), -0.0) and same(sb.sum(np.full((2, 20), -0.0), 0), np.full(20, -0.0))
    # Only the last term keeps each from being a tie.
    assert sb.mean(np.array([2, 2, 2**-22, 2**-100], np.float32)) == 1 + 2**-23
    assert sb.mean([2, 2, 2**-51, 2**-1000]) == 1 + 2**-52
    assert same(sb.sum(np.zeros((0, 20)), 0), np.zeros(20)) and same(sb.sum(np.zeros((0, 3)), 1), np.zeros(0))
    for dtype in FLOATS:
        nan = dtype(np.nan)
        assert same(sb.mean(np.zeros(0, dtype)), nan) and same(sb.mean(np.array([np.inf, -np.inf], dtype)), nan)
        assert same(sb.mean(np.array([-np.inf, 1], dtype)), dtype(-np.inf)) and same(sb.sum(dtype(3)), dtype(3))
    assert same(sb.sum(np.array([100, 100], np.int8)), np.int64(200)) and sb.mean([2**62 + 1, -(2**62)]) == 0.5


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_threads_change_nothing(threads):
    sb.set_num_threads(threads)
    x = wide((1200, 1000), np.float64)
    assert sb.sum(x) == math.fsum(x.flat) and sb.sum(x, 1).tolist() == [math.fsum(row) for row in x]
    assert sb.sum(x, 0).tolist() == [math.fsum(column) for column in x.T]
    a, b = np.random.default_rng(0).integers(-(2**20), 2**20, (2, 3, 301, 257))
    for left, right in [
        (a, b.mT),
        (a[0], b[0].T.copy()),
        (a[0, 0], b.reshape(-1, 257).T),
        (a[0, :2], b[0].T),
        (a, b[0, 0]),
    ]:
        assert same(sb.matmul(left.astype(np.float32), right.astype(np.float32)), (left @ right).astype(np.float32))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    "shapes",
    [
        ((5,), (5,)),
        ((3, 5), (5,)),
        ((5,), (5, 4)),
        ((6, 5), (5, 19)),
        ((2, 3, 5), (5, 4)),
        ((3, 5), (2, 5, 4)),
        ((5,), (2, 5, 4)),
    ]
    + [((2, 1, 3, 5), (4, 5, 2)), ((2, 3, 5), (1, 1, 5, 2)), ((3, 0), (0, 2)), ((0, 3), (3, 2)), ((0, 2, 3), (3, 2))],
)
def test_products_are_rounded_once(dtype, shapes):
    a, b = wide(shapes[0], dtype), wide(shapes[1], dtype, 1)
    for layout in [b, np.asfortranarray(b)]:
        assert same(sb.matmul(a, layout), rounded(exact(a) @ exact(b), dtype))
        assert same(sb.dot(a, layout), rounded(np.dot(exact(a), exact(b)), dtype))


def test_dot_along_an_axis():
    a, b = wide((4, 6), np.float32), wide((4, 6), np.float32, 1)
    for x, y, axis in [(a, b, 0), (a, b, -1), (a[0], b, -1), (a, b[:, :1], 0), (a[:, None], b, -1)]:
        assert same(
            sb.dot(x, y, axis=axis, keepdims=True), rounded((exact(x) * exact(y)).sum(axis, keepdims=True), np.float32)
        )
    assert same(sb.dot(a, 2), a * 2) and sb.dot([1, 2], [3, 4]) == 11 == sb.dot([1, 2], [3, 4], axis=0)


def test_an_output_may_be_an_input():
    a = wide((5, 5), np.float32)
    wanted = sb.matmul(a, a)
    assert sb.matmul(a, a, out=a) is a and same(a, wanted)


def test_wrong_calls_raise():
    x, frozen = np.ones((2, 3)), np.broadcast_to(0.0, (2,))
    for error, call in [
        (TypeError, lambda: sb.sum(np.ones(2, complex))),
        (TypeError, lambda: sb.sum(np.ones(2, np.longdouble))),
        (TypeError, lambda: sb.mean(["a"])),
        (TypeError, lambda: sb.sum(np.ma.array([1.0], mask=[True]))),
        (TypeError, lambda: sb.sum(x, 0.5)),
        (TypeError, lambda: sb.matmul(x, x.T, out=np.ones((2, 2), np.float32))),
        (np.exceptions.AxisError, lambda: sb.sum(x, 2)),
        (ValueError, lambda: sb.sum(x, (0, 0))),
        (ValueError, lambda: sb.sum(x, 1, out=frozen)),
        (ValueError, lambda: sb.sum(x, 1, out=np.ones(3))),
        (ValueError, lambda: sb.matmul(x, x)),
        (ValueError, lambda: sb.matmul(x, 2.0)),
        (ValueError, lambda: sb.dot(x, x.T, axis=0)),
        (MemoryError, lambda: sb.sum(np.broadcast_to(1.0, 2**55))),
    ]:
        with pytest.raises(error):
            call()


def test_dask_gives_the_same_bits_for_any_chunks_on_a_cluster():
    x = wide((60, 50, 4), np.float32)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0", host="127.0.0.1") as cluster,
        Client(cluster),
    ):
        for chunks in [(60, 50, 4), (7, 13, 3), ((1, 0, 59), 25, 4)]:
            lazy = da.from_array(x, chunks)
            for axis in [None, 0, (1, 2)]:
                total = sb.sum(sb.sin(lazy), axis)
                assert isinstance(total, da.Array) and total.dtype == np.float32
                assert same(total.compute(), sb.sum(sb.sin(x), axis))
            assert same(
                sb.mean(lazy, 1, keepdims=True).compute(), rounded(exact(x).sum(1, keepdims=True) / 50, np.float32)
            )
        assert same(sb.mean(lazy[lazy > 0]).compute(), sb.mean(x[x > 0]))
        assert same(sb.power(abs(lazy), 0.3).compute(), sb.power(abs(x), 0.3))
        assert sb.sin(lazy).name != np.sin(lazy).name
        kernel = sb.compile("fn f(x: f32[n]) -> f32[n] { return x / sum(x) }").f
        assert same(da.from_array(x, (9, 50, 4)).map_blocks(kernel, dtype=x.dtype).compute(), kernel(x))
