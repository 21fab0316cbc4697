"""A thread that waits on plain reads lets the thread that it waits for run."""

import numpy as np
import pytest
from numba import cuda

from gridmagic.libraries.numba.cpu import programs

pytestmark = pytest.mark.no_gpu

KERNEL = """
from numba import cuda

@cuda.jit(device=True)
def is_set(flag):
    return flag[0] != 0

@cuda.jit
def kernel(flag, out):
    i, n, seen = cuda.grid(1), 0, 0
    if i == 0:
{loop}
        out[0] = flag[0]
    if i == cuda.gridsize(1) - 1:
        flag[:] = 7
"""


@pytest.fixture
def kernel_with(run_file):
    def define(loop):
        lines = (f"        {line}" for line in loop.splitlines())
        return run_file(KERNEL.format(loop="\n".join(lines)))["kernel"]

    return define


@pytest.mark.parametrize(
    "loop",
    [
        "while flag[0] == 0: pass",
        "while not is_set(flag): n += 1",
        "while not seen: seen = flag[0]",
        "while flag[0] == 0: cuda.syncwarp(1)",
        "while True:\n n = 0\n for j in range(2): n += flag[j]\n if n == 14: break",
    ],
)
def test_a_loop_of_plain_reads_ends_and_is_a_race(loop, kernel_with):
    kernel, out = kernel_with(loop), np.zeros(2, np.int32)
    with pytest.warns(RuntimeWarning, match="Race in global memory"):
        kernel[2, 40](np.zeros(2, np.int32), out)
    kernel[1, 40](np.zeros(2, np.int32), out[1:])
    assert out.tolist() == [7, 7]


def test_a_loop_that_counts_never_pauses(kernel_with):
    kernel = kernel_with("while n < 2 and not flag[n]: n += 1")
    kernel[1, 1](cuda.to_device(np.zeros(2)), np.zeros(1))
    [program] = programs.compiled(kernel).values()
    assert not program.facts.pauses
