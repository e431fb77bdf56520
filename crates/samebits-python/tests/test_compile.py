import pickle

import ml_dtypes
import numpy as np
import pytest
import samebits as sb
from conftest import same, wide

TEXT = """
fn softmax(x: f32[n]) -> f32[n] {
  e = exp(x - max(x))
  return e / sum(e)
}
fn wave(x: f32, k: f32 in [-4, 4] uniform) -> f32 { return sin(x * k) }
fn scale(x: bf16[n], w: bf16[n], by: f32) -> bf16[n] { return cast<bf16>(cast<f32>(x) * cast<f32>(w) * by) }
fn cube(a: f64[n, n]) -> f64[n, n] { return matmul(matmul(a, a), a) }
fn stats(x: f64[n]) -> (f64, u64) { return sum(x), argmax(x) }
fn total(x: f16[3]) -> f16 { return sum(x) }
fn narrow(x: f32, negate: bool) -> (f8e4m3fn, bool) { return cast<f8e4m3fn>(select(negate, -x, x)), x < 0.0 }
fn shift(x: i8) -> i8 { return x >> 1 }
fn keep(x: bf16) -> bf16 { return x }
fn whole(x: f32, y: u64) -> (f32, u64) { return x, y }
fn constant() -> f32 { return 1.5 }
fn careful(x: f32) -> f32 strict { return x + x }
fn lanes(x: f32x4) -> f32x4 { return x }
fn peek(p: global) -> u8 { return load<u8>(p, little) }
"""


@pytest.fixture(params=["native", "bulk"])
def module(request):
    return sb.compile(TEXT, engine=request.param)


def test_leading_dimensions_broadcast(module):
    x = np.random.default_rng(0).standard_normal((3, 200, 130)).astype(np.float32)
    e = sb.exp(x - x.max(-1, keepdims=True))
    assert same(module.softmax(x), e / sb.sum(e, -1, keepdims=True))
    assert same(module.softmax(x[0, ::-3, :5].astype(">f4")), module.softmax(x[0, ::-3, :5].copy()))
    assert same(module.wave(x, k=3), sb.sin(x * 3)) and same(module.wave(0.5, 2), sb.sin(np.float32(1)))
    halves, by = x[:2, :4].astype(ml_dtypes.bfloat16), x[0, 0, :4]
    wanted = halves.astype(np.float32) * halves[0, 0].astype(np.float32) * by[:, None]
    assert same(module.scale(halves, halves[0, 0], by), wanted.astype(ml_dtypes.bfloat16))
    assert module.softmax(x[:0]).shape == (0, 200, 130) and module.softmax(x[..., :0]).shape == (3, 200, 0)


def test_each_kind_of_signature(module):
    a = wide((2, 9, 9), np.float64)
    assert same(module.cube(a), sb.matmul(sb.matmul(a, a), a))
    total, best = module.stats(a)
    assert same(total, sb.sum(a, -1)) and same(best, a.argmax(-1).astype(np.uint64))
    assert same(module.total([[1, 2, 3], [4, 5, 6]]), np.array([6, 15], np.float16))
    narrowed, signs = module.narrow([1.3, -200.0], np.array([[2], [0]], np.uint8).view(bool))
    assert same(narrowed, np.array([[-1.25, 192], [1.25, -192]], ml_dtypes.float8_e4m3fn))
    assert signs.tolist() == [[False, True]] * 2 and same(module.shift(-7), np.int8(-4))
    assert same(module.constant(), np.float32(1.5))
    # By way of f32 this would be a tie, and give 1.
    assert float(module.keep(1 + 2**-8 + 2**-40)) == 1 + 2**-7
    floats, words = module.whole([2**60 + 2**36 + 1, -(2**70)], [2**64 - 1, 1])
    assert floats.tolist() == [2**60 + 2**37, -(2**70)] and words.tolist() == [2**64 - 1, 1]
    out = np.zeros(4, np.float32)
    assert module.softmax([1, 1], out=out[::2]).base is out and out.tolist() == [0.5, 0, 0.5, 0]
    assert same(pickle.loads(pickle.dumps(module.total))([1, 2, 3]), np.float16(6))


def test_wrong_calls_raise(module):
    x = np.ones(3, np.float32)
    for error, message, call in [
        (TypeError, "`x` takes float32, not float64", lambda: module.softmax(np.ones(3))),
        (TypeError, "`x` takes int8, not float", lambda: module.shift(1.5)),
        (TypeError, r"takes the arguments \(x, k\)", lambda: module.wave(x)),
        (TypeError, "f32x4", lambda: module.lanes(x)),
        (TypeError, "global", lambda: module.peek(x)),
        (OverflowError, "i8", lambda: module.shift(300)),
        (ValueError, r"`x` is f32\[n\], but was given the shape \(\)", lambda: module.softmax(1.0)),
        (ValueError, r"n is already 2, but was given the shape \(2, 3\)", lambda: module.cube(np.ones((2, 3)))),
        (ValueError, r"f16\[3\]", lambda: module.total([1, 2])),
        (ValueError, "uniform", lambda: module.wave(x, x)),
        (ValueError, "bounds", lambda: module.wave(x, 5)),
        (ValueError, "broadcast", lambda: module.narrow(x, [True, False])),
        (ValueError, "read-only", lambda: module.softmax(x, out=np.broadcast_to(x, 3))),
        (AttributeError, "no function `soft`; the text has softmax", lambda: module.soft),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_a_mistake_has_a_caret():
    with pytest.raises(sb.ParseError) as caught:
        sb.compile("fn f(x: f32) -> f32 {\n  return x % 2\n}")
    assert (caught.value.line, caught.value.column) == (2, 12) and "return x % 2\n  |            ^" in str(caught.value)


def test_the_cache_spares_the_compiler_and_the_bulk_engine_stands_in(tmp_path, monkeypatch):
    monkeypatch.setenv("SAMEBITS_CACHE", str(tmp_path))
    assert sb.compile(TEXT).shift.engine == "native" and sb.compile(TEXT).careful.engine == "bulk"
    monkeypatch.setenv("SAMEBITS_CC", "no-such-compiler")
    module = sb.compile(TEXT)
    assert (module.shift.engine, module.total.engine, module.total([1, 2, 3])) == ("native", "bulk", 6)
    (library,) = tmp_path.glob("*.so")
    start = library.read_bytes()[:5000]
    library.unlink()
    library.write_bytes(start)
    assert sb.compile(TEXT).shift.engine == "bulk"
    monkeypatch.setenv("SAMEBITS_CC", "false")
    with pytest.warns(UserWarning, match="cannot be compiled"):
        assert sb.compile(TEXT).shift(4) == 2


@pytest.mark.parametrize("name", ["float4_e2m1fn", "float6_e2m3fn", "float6_e3m2fn", "float8_e8m0fnu"])
def test_the_mx_formats_agree_with_ml_dtypes(name):
    dtype, own = np.dtype(getattr(ml_dtypes, name)), name.replace("float", "f").replace("_", "")
    module = sb.compile(
        f"fn narrow(x: f32) -> {own} {{ return cast<{own}>(x) }}\nfn widen(x: {own}) -> f32 {{ return cast<f32>(x) }}"
    )
    values = np.arange(1 << ml_dtypes.finfo(dtype).bits, dtype=np.uint8).view(dtype)
    assert same(module.widen(values), values.astype(np.float32))

    every = np.arange(1 << 16, dtype=np.uint16)
    with np.errstate(all="ignore"):
        x = np.concatenate([every.view(it).astype(np.float32) for it in (np.float16, ml_dtypes.bfloat16)])
        # ml_dtypes takes a NaN to -0 where there is none.
        x = x[~np.isnan(x)]
        assert np.array_equal(module.narrow(x).view(np.uint8), x.astype(dtype).view(np.uint8))
