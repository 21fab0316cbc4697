"""The engine outside a check: what it refuses, what it prints, and how it is interrupted."""

import _thread
import math
import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import cuda, float32
from numba.core.caching import FunctionCache
from numba.core.errors import NumbaError, TypingError
from numba.cuda.cudadrv.driver import CudaAPIError
from numba.cuda.random import create_xoroshiro128p_states, xoroshiro128p_next

import gridmagic
from gridmagic.engine import machine, progress

pytestmark = pytest.mark.no_gpu


@cuda.jit
def fill(a):
    a[cuda.grid(1)] = 1


@cuda.jit
def poke(a, i, j):
    a[i, j] = 1


@pytest.mark.parametrize(
    "config",
    [((1, 65_536), 1), (2**31, 1), (1, 1025), (1, (32, 33)), (1, (1, 1, 65)), (1, 1, 0, 49_153)],
)
def test_an_illegal_launch_fails_as_on_a_gpu(config):
    with pytest.raises(CudaAPIError, match="CUDA_ERROR_INVALID_VALUE"):
        fill[config](np.zeros(1))


@pytest.mark.parametrize("config", [(0, 1), (1, -1)])
def test_a_dimension_under_one_fails_as_on_a_gpu(config):
    with pytest.raises(ValueError, match="must be positive"):
        fill[config](np.zeros(1))


def test_a_cooperative_grid_must_fit_the_device():
    @cuda.jit("void()")
    def kernel():
        cuda.cg.this_grid().sync()

    most = kernel.overloads[()].max_cooperative_grid_blocks(256)
    kernel[most, 256]()
    with pytest.raises(ValueError, match="may have 160 of them"):
        kernel[most + 1, 256]()


def test_out_of_bounds_raises_outside_a_check():
    with pytest.raises(gridmagic.LaunchError, match=r"fill: a\[5\] is out of bounds") as raised:
        fill[1, 8](np.zeros(5))
    assert raised.value.launch.site.file == __file__


@given(*[st.one_of(st.integers(-5, 5), st.integers(-(2**63), 2**63 - 1))] * 2)
def test_any_index_does_what_numpy_does_or_raises(i, j):
    whole, expected = cuda.to_device(np.zeros((5, 6))), np.zeros((5, 6))
    if -3 <= i < 3 and -4 <= j < 4:
        poke[1, 1](whole[1:4, 1:5], i, j)
        expected[1:4, 1:5][i, j] = 1
    else:
        with pytest.raises(gridmagic.LaunchError, match="out of bounds"):
            poke[1, 1](whole[1:4, 1:5], i, j)
    assert np.array_equal(whole.copy_to_host(), expected)


def test_a_huge_unsigned_index_does_not_wrap():
    with pytest.raises(gridmagic.LaunchError, match=r"a\[18446744073709551615, 0\]"):
        poke[1, 1](np.zeros((2, 2)), np.uint64(2**64 - 1), 0)


def test_an_index_made_from_an_infinity_is_caught():
    @cuda.jit
    def kernel(a):
        a[int(math.inf)] = 1

    with pytest.raises(gridmagic.LaunchError, match=r"a\[9223372036854775807\]"):
        kernel[1, 1](np.zeros(2))


def test_an_index_into_bytes_is_checked():
    @cuda.jit
    def kernel(codes):
        codes[cuda.grid(1)] = b"ACGT"[codes[cuda.grid(1)]]

    codes = cuda.to_device(np.array([2, 10**10]))
    with pytest.raises(gridmagic.LaunchError, match=r"\[10000000000\] is out of bounds"):
        kernel[1, 2](codes)
    assert codes[0] == ord("G")


def test_an_array_that_is_stored_in_a_record_must_fill_its_field():
    @cuda.jit
    def kernel(records, values):
        records[0].path = values

    records = np.zeros(1, [("path", "f8", 3)])
    kernel[1, 1](records, np.frombuffer(bytes(24)))  # Numba stores only read-only arrays so.
    with pytest.raises(gridmagic.LaunchError, match=r"values.flat\[2\] .* has 2 elements"):
        kernel[1, 1](records, np.frombuffer(bytes(16)))


def test_too_little_dynamic_shared_memory_is_named_as_the_cause():
    @cuda.jit
    def kernel():
        cuda.shared.array(0, float32)[0] = 1

    with pytest.raises(gridmagic.LaunchError, match="gives 0 bytes of dynamic shared memory"):
        kernel[1, 1]()


def test_a_fault_in_a_library_function_is_named_at_the_users_line():
    @cuda.jit
    def kernel(states):
        xoroshiro128p_next(states, cuda.grid(1))

    with pytest.raises(gridmagic.LaunchError, match=r"`xoroshiro128p_next.*its own state"):
        kernel[1, 3](create_xoroshiro128p_states(2, seed=1))


def test_local_arrays_must_fit_a_thread():
    @cuda.jit
    def kernel():
        cuda.local.array(131_073, float32)[0] = 1

    with pytest.raises(CudaAPIError, match="524,292 bytes of local arrays, and may have 524,288"):
        kernel[1, 1]()


def test_an_argument_that_no_kernel_takes_is_named():
    with pytest.raises(NotImplementedError, match="unused is a str"):
        cuda.jit(lambda unused: None)[1, 1]("text")


def test_an_atomic_on_a_captured_array_is_refused():
    counts = np.zeros(4)

    @cuda.jit
    def kernel():
        cuda.atomic.add(counts, 0, 1)

    with pytest.raises(TypeError, match="cannot update a constant array"):
        kernel[1, 1]()


def test_freeing_a_device_array_runs_no_python_that_could_swallow_an_interrupt():
    array, events = cuda.device_array(8), []
    sys.setprofile(lambda frame, event, arg: events.append(event))
    del array
    sys.setprofile(None)
    assert "call" not in events


def test_a_cache_that_cannot_be_written_costs_no_launch(monkeypatch):
    def save(*args):
        raise OSError("Disk quota exceeded")

    monkeypatch.setattr(FunctionCache, "save_overload", save)
    assert machine.native()(lambda m: None)()


def test_a_device_array_can_be_transposed():
    a = np.arange(12.0).reshape(3, 4)
    assert np.array_equal(cuda.to_device(a).T.copy_to_host(), a.T)


def test_a_missing_argument_is_named():
    with pytest.raises(TypeError, match="poke takes 3 arguments, but the launch gives 1"):
        poke[1, 1](np.zeros((2, 2)))


def test_an_array_that_a_signature_would_misread_is_refused():
    with pytest.raises(
        TypeError, match=r"No matching definition .*float32.* declared for .*float64"
    ):
        cuda.jit("void(float64[:])")(fill.py_func)[1, 4](np.zeros(4, np.float32))


def allocates(a):
    a[0] = np.zeros(3)[0]


def returns(a):
    return a[0]


def draws(a):
    a[0] = random.random()


def takes_numpys_root(a):
    a[0] = np.sqrt(a[0])


def sizes_shared_memory_late(a):
    a[0] = cuda.shared.array(a.size, float32)[0]


def indexes_with_a_floor(a):
    a[math.floor(a[0])] = 1


def forgets_the_index(a):
    a += 1


def subscripts_its_block(a):
    a[0] = cuda.blockDim[0]


def prints_an_array(a):
    print(a)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (forgets_the_index, "arithmetic on a whole array"),
        (subscripts_its_block, "cuda.blockDim is no tuple"),
        (prints_an_array, "prints only real numbers"),
        (allocates, r"NRT required|built-in function zeros"),
        (returns, "void return type"),
        (takes_numpys_root, "no np.sqrt for a GPU. Use math.sqrt"),
        (draws, "cannot use random"),
        (sizes_shared_memory_late, "must be a constant"),
        (indexes_with_a_floor, "Unsupported array index type float64"),
    ],
)
def test_code_that_a_gpu_rejects_is_rejected(function, reason):
    with pytest.raises(NumbaError, match=reason):
        cuda.jit(function)[1, 1](np.zeros(4))


def test_a_device_function_cannot_be_launched():
    with pytest.raises(RuntimeError, match="Cannot compile a device function as a kernel"):
        cuda.jit(device=True)(lambda: None)[1, 1]()


def test_a_signature_is_compiled_at_once():
    with pytest.raises(TypingError, match="void return type"):
        cuda.jit("(float64[:],)")(returns)


def test_print_formats_as_printf_does(capsys):
    @cuda.jit
    def kernel():
        print("100%", cuda.threadIdx.x, 0.5, True, (1, 2.0))

    kernel[1, 2]()
    assert capsys.readouterr().out == "".join(
        f"100% {t} 0.500000 True (1, 2.000000)\n" for t in "01"
    )


def fails_in_thread_two(a):
    if cuda.threadIdx.x == 2:
        raise ValueError("two")
    a[cuda.threadIdx.x] = 1


def test_an_exception_only_ends_its_thread_and_a_check_says_so():
    a = np.zeros(4)
    with gridmagic.check() as report:
        cuda.jit(fails_in_thread_two)[1, 4](a)
    assert a.tolist() == [1, 1, 0, 1]
    assert "1 thread ended on an exception" in report.launches[0].remarks[0]


def test_with_debug_an_exception_names_its_thread():
    with pytest.raises(ValueError, match=r"tid=\[2, 0, 0\] ctaid=\[0, 0, 0\]: two"):
        cuda.jit(debug=True, opt=False)(fails_in_thread_two)[1, 4](np.zeros(4))


def test_endless_recursion_raises():
    @cuda.jit(device=True)
    def deeper(n):
        return 0 if n < 0 else deeper(n + 1) * 3 + n

    @cuda.jit
    def kernel(a):
        a[0] = deeper(0)

    with pytest.raises(RecursionError, match="recurses more than 1,000 deep"):
        kernel[1, 1](np.zeros(1))


def test_an_endless_loop_can_be_interrupted():
    @cuda.jit
    def spin(flags):
        flags[1] = 1
        while flags[0] == 0:
            pass

    def interrupt_once_it_runs():
        while not flags[1]:
            pass
        _thread.interrupt_main()

    flags = np.zeros(2)
    threading.Thread(target=interrupt_once_it_runs, daemon=True).start()
    with pytest.raises(KeyboardInterrupt, match=r"^$"):
        spin[1, 1](flags)
    fill[1, 2](flags)
    assert flags.all()


@cuda.jit(device=True)
def short_loop(a):
    for _ in range(1000):
        a[0] = a[0] / 2 + 1


@cuda.jit(device=True)
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def nests_short_loops(a):
    for _ in range(1000):
        short_loop(a)


def recurses_widely(a):
    a[0] = fibonacci(30)


def sums_the_array(a):
    a[0] = a.sum()


@pytest.mark.parametrize("function", [nests_short_loops, recurses_widely, sums_the_array])
def test_work_with_no_long_loop_still_lets_python_in(function, monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    cuda.jit(function)[1, 1](np.zeros(100_000))
    assert "block 1 of 1" in capsys.readouterr().err


def test_a_long_launch_shows_progress_and_erases_it(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    fill[100, 100](np.zeros(10_000))
    shown = capsys.readouterr().err
    assert "fill on the CPU: block 41 of 100" in shown
    assert shown.endswith(" \r")


def test_launches_from_several_threads_take_turns():
    arrays = [np.zeros(size * 20_000) for size in range(1, 9)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda a: fill[a.size // 100, 100](a), arrays))
    assert all(a.all() for a in arrays)


def test_every_float16_converts_as_numpy_does():
    @cuda.jit
    def convert(source, target):
        target[cuda.grid(1)] = source[cuda.grid(1)]

    halves, wide = np.arange(2**16, dtype=np.uint16).view(np.float16), np.zeros(2**16)
    convert[256, 256](halves, wide)
    assert np.array_equal(wide, halves, equal_nan=True)
    with np.errstate(all="ignore"):
        between = np.concatenate([(wide + np.roll(wide, 1)) / 2, wide * 1.0003, wide * 3])
        expected, narrow = between.astype(np.float16), np.zeros(between.size, np.float16)
    convert[768, 256](between, narrow)
    assert np.array_equal(narrow, expected, equal_nan=True)
