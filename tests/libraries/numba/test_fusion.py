"""``gridmagic.fuse`` and ``fuse=True`` on Numba kernels."""

import gc
import math
import re
import weakref

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numba import cuda, float32

import gridmagic
from gridmagic.libraries.numba.fusion.unfuse import NUMBERS
from tests.libraries.numba.kernels import KERNELS, TALL, make_rows, record, result


@pytest.mark.parametrize("name", KERNELS)
def test_the_fused_kernel_gives_the_originals_bytes(name):
    launcher = gridmagic.fuse(KERNELS[name])
    fused = result(launcher)
    assert fused.any()
    assert fused.tobytes() == result(KERNELS[name]).tobytes()
    assert gridmagic.fuse(KERNELS[name]) is launcher


@settings(max_examples=60)
@given(st.lists(st.integers(1, 40) | st.sampled_from([1, 2, 63, 64, 65]), min_size=1, max_size=3))
@example([1, 65_536])
@example([3, 65_537, 2])
@example([2, 1, 70_001])
@example([100_003, 2])
def test_each_block_runs_once_and_sees_its_own_index(grid):
    shape = (*grid, 1, 1)[2::-1]
    seen = cuda.to_device(np.zeros((*shape, 3), np.int64))
    gridmagic.fuse(record)[tuple(grid), 1](seen)
    runs, number, depth = seen.copy_to_host().reshape(-1, 3).T
    assert (runs == 1).all()
    assert (number == np.arange(math.prod(grid))).all()
    assert (depth == shape[0]).all()


def test_it_compiles_once_for_all_shapes():
    kernel, out = make_rows(), cuda.device_array(70_000)
    with gridmagic.check(fuse=True):
        for height in (70_000, 70_001, 80_000):
            kernel[(1, height), 1](out)
    assert (out.copy_to_host() == np.arange(70_000)).all()
    assert len(gridmagic.fuse(kernel).signatures) == 1


def test_a_fused_launcher_is_not_fused_again():
    launcher = gridmagic.fuse(record)
    assert gridmagic.fuse(launcher) is launcher


def test_an_empty_grid_compiles_nothing():
    launcher = gridmagic.fuse(make_rows())
    launcher[(0, 70_000), 1](cuda.device_array(1))
    assert launcher.signatures == []


def test_forall():
    out = cuda.to_device(np.zeros(64, np.int64))
    gridmagic.fuse(KERNELS["grids"]).forall(6, tpb=2)(out)
    assert (out.copy_to_host() == result(KERNELS["grids"], 3, 2)).all()


def test_stream_and_dynamic_shared_memory():
    @cuda.jit
    def sizes(out):
        out[cuda.blockIdx.y] = cuda.shared.array(0, np.int64).size

    stream, out = cuda.stream(), cuda.device_array(70_000)
    gridmagic.fuse(sizes)[TALL, 1, stream, 40](out)
    stream.synchronize()
    assert (out.copy_to_host() == 5).all()


def test_an_offer_leaves_a_called_kernel_launchable():
    @cuda.jit
    def mark(out):
        out[cuda.threadIdx.x] = 1

    @cuda.jit
    def kernel(out):
        if cuda.blockIdx.y == 0:
            mark(out)

    with pytest.raises(gridmagic.LaunchError, match="grid-limit"), gridmagic.check():
        kernel[TALL, 1](cuda.to_device(np.zeros(64, np.int64)))
    assert mark.signatures == []
    assert result(mark).sum() == 2


def test_a_kernel_is_freed_with_its_launcher():
    kernel = make_rows()
    launcher = weakref.ref(gridmagic.fuse(kernel))
    del kernel
    gc.collect()
    assert launcher() is None


def test_a_debug_kernel_with_a_long_docstring():
    @cuda.jit(debug=True, opt=False)
    def kernel(out):
        """Numba parses this function's text again,

        to find its first line.
        """
        out[cuda.blockIdx.y] = 1

    fused = gridmagic.fuse(kernel)
    assert result(fused).sum() == 5


@cuda.jit
def copy(a, out):
    x, y = cuda.grid(2)
    out[y, x] = a[y, x]


@cuda.jit
def difference(a, out):
    x, y = cuda.grid(2)
    if x > 0 and y > 0:
        out[y, x] = a[y, x - 1] - a[y - 1, x]


@pytest.mark.usefixtures("nvvm")
@pytest.mark.parametrize("kernel", [copy, difference])
def test_a_fused_kernel_has_no_code_to_wrap_negative_indices(kernel):
    def wraps(kernel, *added):
        code, _ = cuda.compile_ptx(kernel.py_func, (float32[:, ::1],) * 2 + added, cc=(7, 5))
        return re.findall(r"selp\.b64|shr\.s64.*63", code)

    assert wraps(copy)
    assert not wraps(gridmagic.fuse(kernel).copy_for([np.zeros((1, 1), np.float32)] * 2), NUMBERS)
