"""CuPy's arrays. Unless marked, a test holds for CuPy itself too, and meets it on a GPU."""

import copy
import pickle

import numpy as np
import pytest
from numba import cuda

import gridmagic


@pytest.fixture
def cp():
    return pytest.importorskip("cupy")


@pytest.fixture
def evaluate(cp):
    """Evaluate an expression of `h` on the host, and `a`, `i` and `m` on the device."""
    h = np.arange(4, dtype="f4")
    arrays = {"a": h, "i": h.astype("i4"), "m": np.arange(6.0).reshape(2, 3)}
    scope = {name: cp.asarray(values) for name, values in arrays.items()}
    scope |= {"cp": cp, "np": np, "h": h, "copy": copy, "pickle": pickle}
    return lambda text: eval(text, scope)


@pytest.mark.parametrize(
    ("text", "dtype", "values"),
    [
        ("a.sum()", "f4", 6),
        ("np.sum(a)", "f4", 6),
        ("a[1]", "f4", 1),
        ("a @ a", "f4", 14),
        ("i.argmax()", "i8", 3),
        ("cp.sqrt(4.0)", "f8", 2),
        ("cp.allclose(a, h)", "?", True),
        ("cp.count_nonzero(a)", "i8", 3),
        ("cp.linalg.norm(m[:, 0])", "f8", 3),
        ("a + 1.5", "f4", [1.5, 2.5, 3.5, 4.5]),
        ("np.float64(2) * a", "f8", [0, 2, 4, 6]),
        ("np.float32(2) > a", "?", [True, True, False, False]),
        ("a[1:] / 0", "f4", [np.inf] * 3),
        ("a[a > 1]", "f4", [2, 3]),
        ("a[np.array([3, 0])]", "f4", [3, 0]),
        ("a[i[2]:]", "f4", [2, 3]),
        ("m.T[2]", "f8", [2, 5]),
        ("m.flat[4]", "f8", 4),
        ("cp.array([a[3], a[1]])", "f4", [3, 1]),
        ("cp.asarray(np.ones(2, '>f4'))", "f4", [1, 1]),
        ("cp.concatenate([a[:1], a[3:]])", "f4", [0, 3]),
        ("cp.where(a > 1)[0]", "i8", [2, 3]),
        ("cp.add.reduce(i)", "i8", 6),
        ("cp.full(2, a[1])", "f4", [1, 1]),
        ("cp.ones_like(h[:2])", "f4", [1, 1]),
        ("cp.mgrid[0:2, 0:1][0]", "i8", [[0], [1]]),
        ("cp.fft.fft(a)[0]", "c8", 6),
        ("cp.ndarray((2,), 'f4', a.data + 4)", "f4", [1, 2]),
        ("cp.zeros((0, 2))", "f8", []),
        ("pickle.loads(pickle.dumps(a[2:]))", "f4", [2, 3]),
    ],
)
def test_results_are_device_arrays(cp, evaluate, text, dtype, values):
    result = evaluate(text)
    assert type(result) is cp.ndarray
    assert (result.dtype, result.get().tolist()) == (dtype, values)


@pytest.mark.parametrize(
    "text",
    [
        "cp.asarray(a) is a and cp.ascontiguousarray(a) is a and cp.array(a) is not a",
        "a[1:][1:].base is a and a.base is None",
        "a.data.ptr % 256 == 0 and a[1:].data.ptr - a.data.ptr == 4 and cp.empty(0).data.ptr == 0",
        "copy.copy(a).data.ptr != a.data.ptr",
        "cp.asarray(h[::2]).strides == (4,) and cp.asarray(m.get().T).strides == (8, 24)",
        "m.T.get().flags.c_contiguous and not m.T.flags.c_contiguous",
        "type(cp.asnumpy(a.sum())) is np.ndarray and cp.asnumpy([1]).shape == (1,)",
        "repr(a.sum()) == 'array(6., dtype=float32)' and f'{a[1]:.2f}' == '1.00'",
        "(int(a[1]), float(a[2]), a[3].item(), len(a), 1 in a) == (1, 2.0, 3.0, 4, True)",
        "cp.get_array_module(a) is cp and cp.get_array_module(h) is np",
        "cp.random.rand(2, 3, dtype=cp.float32).dtype == 'f4' and cp.random.rand().shape == ()",
        "cp.random.uniform(0, 1, 2, cp.float32).dtype == 'f4'",
        "cp.random.randint(0, 5, 2, dtype=cp.int32).dtype == 'i4'",
        "cp.random.default_rng(1).random(2, dtype=cp.float32).dtype == 'f4'",
    ],
)
def test_facts(evaluate, text):
    assert evaluate(text) is True


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("np.asarray(a)", TypeError, "Implicit conversion"),
        ("np.testing.assert_allclose(a, h)", TypeError, "Implicit conversion"),
        ("cp.array([a[0], 1.0])", TypeError, "Implicit conversion"),
        ("a + h", TypeError, "Unsupported type"),
        ("h * a[0]", TypeError, "Unsupported type"),
        ("a + [1, 2, 3, 4]", TypeError, "list"),
        ("cp.sqrt(h)", TypeError, "Unsupported type"),
        ("cp.concatenate([a, h])", TypeError, "Unsupported type"),
        ("cp.array_equal(a, h)", TypeError, "Unsupported type"),
        ("a.__setitem__(slice(None), h)", ValueError, "non-scalar"),
        ("a.sum(initial=1)", TypeError, "initial"),
        ("range(i[2])", TypeError, "integer"),
        ("cp.zeros(i[2])", TypeError, "integer"),
        ("float(a[1:2])", TypeError, "0-dimensional"),
        ("cp.array(['x'])", ValueError, "Unsupported dtype"),
        ("a.set(np.zeros(4))", TypeError, "float64"),
        ("a.set(h[:3])", ValueError, "Shape mismatch"),
        ("cp.random.rand(2, dtype=cp.float16)", TypeError, "float32 and float64"),
        ("cp.random.default_rng().normal()", AttributeError, "normal"),
        ("cp.cuda.Device(99).use()", RuntimeError, "invalid device"),
        ("cp.testing.assert_array_equal(a, h + 1)", AssertionError, "not equal"),
    ],
)
def test_what_cupy_refuses(evaluate, text, error, message):
    import cupy.testing  # noqa: F401

    with pytest.raises(error, match=message):
        evaluate(text)


def test_views_write_through_and_copies_do_not(cp):
    a = cp.zeros((2, 3), "i4")
    host, column, element = a.get(), a[:, 1], a[1, 2]
    column += 5
    element.fill(7)
    a[[0], [0]] = 1
    assert a.tolist() == [[1, 5, 0], [0, 5, 7]]
    assert not host.any()


def test_a_seed_repeats_the_numbers_and_leaves_numpys_alone(cp):
    before = np.random.get_state()[1].copy()
    drawn = [cp.random.seed(3) or cp.random.randn(4).tolist() for _ in range(2)]
    assert drawn[0] == drawn[1] != cp.random.randn(4).tolist()
    assert (np.random.get_state()[1] == before).all()


def test_streams_events_and_timings(cp):
    from cupyx.profiler import benchmark

    start, end = cp.cuda.Event(), cp.cuda.Event()
    with cp.cuda.Device(0), cp.cuda.Stream(non_blocking=True) as stream:
        assert cp.cuda.get_current_stream() is stream
        start.record()
        timings = benchmark(cp.sin, (cp.ones(1000),), n_repeat=3, name="sine")
        end.record()
        stream.synchronize()
    assert cp.cuda.get_current_stream().ptr == cp.cuda.Stream.null.ptr == 0
    assert cp.cuda.get_elapsed_time(start, end) >= timings.gpu_times.sum() * 1000 > 0
    assert (timings.gpu_times.shape, str(timings)[:4]) == ((1, 3), "sine")


def test_the_pool_counts_an_array_until_its_last_view_goes(cp):
    import gc

    gc.collect()
    pool = cp.get_default_memory_pool()
    before = pool.used_bytes()
    view = cp.zeros(1000, "u1")[5:]
    assert pool.used_bytes() - before == 1024
    del view
    assert pool.used_bytes() == before


@cuda.jit
def increment(source, target):
    i = cuda.grid(1)
    if i < target.size:
        target[i] = source[i] + 1


def test_numba_and_cupy_share_their_arrays(cp):
    a, on_numba = cp.arange(8.0), cuda.to_device(np.zeros(4))
    increment[1, 4](a[::2], a[1::2])
    cp.asarray(on_numba)[...] = a[4:]
    assert on_numba.copy_to_host().tolist() == [4, 5, 6, 7]
    increment[1, 4](on_numba, a[:4])
    assert a[:4].tolist() == [5, 6, 7, 8]


@pytest.mark.no_gpu
@pytest.mark.parametrize(
    ("making", "found"),
    [
        ("a = cp.empty(4)", True),
        ("a = cp.empty_like(b)", True),
        ("a = cp.empty(4); a.sum(); a.get(); a = cp.ascontiguousarray(a.reshape(4))", True),
        ("a = cp.zeros(4)", False),
        ("a = cp.empty(4); a[:] = 1", False),
        ("a = cp.empty(4); a.set(b.get())", False),
        ("a = cp.empty(4); cp.copyto(a, b)", False),
        ("a = cp.empty(4); cp.add(b, b, a)", False),
        ("a = cp.empty(4); cp.cumsum(b, out=a)", False),
        ("a = cp.empty(4); a.data.memset(0, 32)", False),
    ],
)
def test_empty_counts_as_unwritten_until_something_writes_it(cp, making, found):
    exec(making, scope := {"cp": cp, "b": cp.ones(4)})
    with gridmagic.check() as report:
        increment[1, 4](scope["a"], cp.zeros(4))
    assert [finding.code for finding in report.launches[0].findings] == [
        "uninitialized-read"
    ] * found


@pytest.mark.no_gpu
def test_a_dlpack_tensor_on_the_cpu_is_shared(cp):
    class Tensor:
        values = np.zeros((2, 2))
        __dlpack__, __dlpack_device__ = values.T.__dlpack__, values.__dlpack_device__

    cp.from_dlpack(Tensor())[0] = 1
    assert Tensor.values.tolist() == [[1, 0], [1, 0]]


@pytest.mark.no_gpu
@pytest.mark.parametrize(
    "text",
    ["cp.ndarray((5,), 'f4', a.data)", "(a.data + 8).memset(0, 9)", "(a.data - 1).memset(0, 1)"],
)
def test_pointers_stay_inside_their_allocation(evaluate, text):
    with pytest.raises(ValueError, match="not inside an allocation of 16 bytes"):
        evaluate(text)


@pytest.mark.no_gpu
@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("import cupy; cupy.ElementwiseKernel", "cupy.ElementwiseKernel"),
        ("from cupy import ReductionKernel", "cupy.ReductionKernel"),
        ("import cupy; cupy.cuda.texture.TextureObject", "cupy.cuda.texture"),
        ("from cupyx.scipy import ndimage", "cupyx.scipy"),
        ("import cupy; cupy.ones(1).scatter_add", "cupy.ndarray.scatter_add"),
    ],
)
def test_the_rest_is_named_as_needing_a_gpu(statement, name):
    with pytest.raises((AttributeError, ImportError), match=f"^{name} .* needs a GPU"):
        exec(statement)
