"""Fused Numba kernels at sizes that only a GPU can run."""

import math
import shutil
import subprocess
import sys

import numpy as np
import pytest
from numba import cuda, float32

import gridmagic
from gridmagic.core import cpu_mode
from tests.kernels import ROOT
from tests.libraries.numba.kernels import TALL, make_rows

TILE = 4


@cuda.jit
def tally(runs_by_x, runs_by_row):
    """Count the blocks of each column and of each row, so that no count takes much memory."""
    block = cuda.blockIdx
    cuda.atomic.add(runs_by_x, block.x, 1)
    cuda.atomic.add(runs_by_row, (block.z, block.y, block.x % 32), 1)


@cuda.jit
def transpose(a, out):
    tile = cuda.shared.array((TILE, TILE), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    x, y = cuda.grid(2)
    tile[ty, tx] = a[y, x]
    cuda.syncthreads()
    out[cuda.blockIdx.x * TILE + ty, cuda.blockIdx.y * TILE + tx] = tile[tx, ty]


@pytest.mark.parametrize("grid", [(70_016, 70_000, 1), (32_768, 7, 10_000)])
def test_more_blocks_than_one_launch_takes(grid):
    nx, ny, nz = grid
    assert math.prod(grid) > 2**31
    by_x = cuda.to_device(np.zeros(nx, np.int32))
    by_row = cuda.to_device(np.zeros((nz, ny, 32), np.int32))
    gridmagic.fuse(tally)[grid, 1](by_x, by_row)
    assert (by_x.copy_to_host() == ny * nz).all()
    assert (by_row.copy_to_host() == nx // 32).all()


def test_a_tiled_kernel_over_the_limit_matches_numpy():
    a = np.random.default_rng(0).random((70_000 * TILE, 3 * TILE), np.float32)
    out = cuda.device_array(a.T.shape, np.float32)
    gridmagic.fuse(transpose)[(3, 70_000), (TILE, TILE)](cuda.to_device(a), out)
    assert out.copy_to_host().tobytes() == a.T.tobytes()


@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "synccheck"])
def test_compute_sanitizer_is_clean(tool):
    sanitizer = shutil.which("compute-sanitizer") or pytest.skip("needs compute-sanitizer")
    test = test_a_tiled_kernel_over_the_limit_matches_numpy.__name__
    program = f"from tests.gpu.test_fused_numba import *; {test}()"
    # Numba looks for driver functions that may not be there; that is no fault of a kernel.
    command = [sanitizer, "--tool", tool, "--error-exitcode", "1", "--report-api-errors", "no"]
    done = subprocess.run(
        [*command, sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert " 0 errors" in done.stdout or "(0 errors" in done.stdout


def test_an_argument_of_the_added_parameters_own_type_is_still_converted():
    @cuda.jit("void(int64[:], UniTuple(int32, 9))")
    def pick(out, numbers):
        out[cuda.blockIdx.y] = numbers[cuda.blockIdx.y % 9]

    out = cuda.device_array(70_000, np.int64)
    gridmagic.fuse(pick)[(1, 70_000), 1](out, tuple(range(9)))
    assert np.array_equal(out.copy_to_host(), np.arange(70_000) % 9)


@pytest.mark.parametrize("signature", [None, "void(int64[::1])"])
def test_a_kernel_that_was_fused_in_cpu_mode_moves_to_the_gpu(signature):
    gridmagic.use_cpu()
    try:
        rows = gridmagic.fuse(cuda.jit(signature)(make_rows().py_func))
        rows[TALL, 1](np.zeros(70_000, np.int64))
    finally:
        cpu_mode.stop()
    rows[TALL, 1](out := np.zeros(70_000, np.int64))
    assert np.array_equal(out, np.arange(70_000))


def test_a_fused_launch_is_traced_as_written():
    @gridmagic.fuse
    @cuda.jit
    def past(out):
        out[cuda.blockIdx.y + 1] = 1

    with (
        pytest.raises(gridmagic.LaunchError, match=r"block \(0, 69999"),
        gridmagic.check(trace=True),
    ):
        past[TALL, 1](cuda.device_array(70_000))
