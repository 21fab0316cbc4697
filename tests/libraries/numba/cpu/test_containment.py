"""No kernel writes read-only memory, crashes the process or escapes an interrupt."""

import ctypes
import signal

import numpy as np
import pytest
from numba import cuda, njit
from numba.core.errors import TypingError
from numba.extending import overload

from gridmagic.engine import progress

pytestmark = pytest.mark.no_gpu

POINT = np.dtype([("x", "f8")])


@pytest.fixture
def read_only(tmp_path):
    """Map an array from a file, so that the operating system forbids a write."""

    def load(array):
        np.save(tmp_path / "array.npy", array)
        return np.load(tmp_path / "array.npy", mmap_mode="r")

    return load


@cuda.jit
def set_field(point, out):
    point.x += 5
    out[0] = point.x


@cuda.jit("void(float64[:, :], float64[:])")
def set_element(a, out):
    a[0, 1] += 5
    out[0] = a[1, 1]


def test_a_read_only_record_is_copied(read_only):
    points = read_only(np.ones(2, POINT))
    set_field[1, 1](points[1], out := np.zeros(1))
    assert (out[0], points[1]["x"]) == (6, 1)


def test_a_broadcast_view_of_read_only_memory_is_copied(read_only):
    row = read_only(np.ones(2))
    set_element[1, 1](np.broadcast_to(row, (3, 2)), out := np.zeros(1))
    assert (out[0], row[1]) == (6, 1)


def test_an_in_record_is_not_written_back():
    points = np.ones(1, POINT)
    set_field[1, 1](cuda.In(points[0]), out := np.zeros(1))
    assert (out[0], points[0]["x"]) == (6, 1)


@pytest.mark.parametrize("dtype", ["f8", "M8[s]", POINT])
def test_nothing_is_copied_or_mapped_into_read_only_memory(read_only, dtype):
    host = read_only(np.zeros(2, dtype))
    with pytest.raises(ValueError, match="read-only"):
        cuda.to_device(host).copy_to_host(host)
    with pytest.raises((ValueError, BufferError, TypeError), match=r"read-only|writable"):
        cuda.mapped(host).__enter__()


def test_a_write_to_a_constant_stays_in_the_kernels_copy():
    constant = np.zeros(2)

    @cuda.jit
    def kernel():
        constant.flat[0] = 1

    kernel[1, 1]()
    assert constant[0] == 0


def reshapes(a, n):
    a.reshape(n // -2 + 2, 4)[10**9, 0] = 1


def counts_down(a, n):
    a[0] = len(range(0, n, n // 2**62 + 1))


def forgets_a_record(a, n):
    if n > 0:
        point = cuda.local.array(1, POINT)[0]
    point.x = 1


WIDE = tuple(range(300))


@cuda.jit(device=True)
def deeper(values, n):
    return 0 if n < 0 else deeper(values, n + 1) * 3 + values[n % 300]


def recurses_with_large_frames(a, n):
    a[0] = deeper(WIDE, 0)


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (reshapes, OverflowError, r"`a.reshape.* gives a shape whose size overflows"),
        (counts_down, OverflowError, "gives a range whose length overflows"),
        (forgets_a_record, UnboundLocalError, "`point.x = 1` uses point before it is assigned"),
        (recurses_with_large_frames, RecursionError, "beyond 1,048,576 bytes of stack"),
    ],
)
def test_what_would_be_a_fault_is_an_exception(function, error, message):
    with pytest.raises(error, match=message):
        cuda.jit(function)[1, 1](np.zeros(8), -(2**63))


def test_a_host_function_cannot_be_called():
    callback = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 1)
    with pytest.raises(TypingError, match="cannot call callback, a host function"):
        cuda.jit(lambda: print(callback()))[1, 1]()


def test_reductions_of_ranges_and_iterators():
    @cuda.jit
    def kernel(a):
        a[0] = sum(range(5), 0.5) + 100 * max(range(4)) + 1000 * min(enumerate(a[1:]))[1]

    kernel[1, 1](a := np.array([0.0, 7, 2]))
    assert a[0] == 7310.5


def halve_for_ever(x):
    while x > -1:
        x *= 0.5
    return x


def overloaded(x):
    raise NotImplementedError


overload(overloaded)(lambda x: halve_for_ever)


@pytest.mark.parametrize(
    "endless",
    [overloaded, njit(halve_for_ever), njit(lambda x: sum(range(2**62), x))],
    ids=["overload", "njit", "sum"],
)
def test_an_endless_loop_lets_an_interrupt_in(endless, monkeypatch):
    @cuda.jit
    def kernel(a):
        a[0] = endless(a[0])

    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "print", interrupt, raising=False)
    with pytest.raises(KeyboardInterrupt, match=r"^$"):
        kernel[1, 1](np.ones(1))


def interrupt(*args, **kwargs):
    signal.raise_signal(signal.SIGINT)


def test_an_interrupt_in_a_finaliser_of_the_compiler_is_not_lost():
    class Interrupting:
        __del__ = interrupt

    def twice(x):
        raise NotImplementedError

    pending = [Interrupting()]

    @overload(twice)
    def _(x):
        pending.clear()
        return lambda x: 2 * x

    @cuda.jit
    def kernel(a):
        a[0] = twice(a[0])

    with pytest.raises(KeyboardInterrupt, match=r"^$"):
        kernel[1, 1](a := np.ones(1))
    assert a[0] == 1
    kernel[1, 1](a)
    assert a[0] == 2
