"""A fused launcher is judged as the kernel that it stands for, without its added parameter."""

import numpy as np
import pytest
from numba import cuda

import gridmagic
from tests.checks.dry import arrays, judged, only, raw

ROWS = 70_000


@pytest.fixture(params=["numba", "cupy"])
def fused(request):
    """A launcher for one block to a row, and an array for it."""
    if request.param == "cupy":
        request.getfixturevalue("cupy")
        kernel = raw("float* a, int rows", "int y = blockIdx.y; if (y < rows) a[y] = 1;")
        return gridmagic.fuse(kernel), arrays().zeros(ROWS, np.float32)

    @cuda.jit
    def by_row(a, rows):
        y = cuda.blockIdx.y
        if y < rows:
            a[y] = 1

    return gridmagic.fuse(by_row), np.zeros(ROWS, np.float32)


def test_right_launch(fused):
    launcher, a = fused
    launch = judged(launcher, (1, ROWS), 1, a, ROWS)
    assert not launch.findings
    assert [(each.name, each.axes) for each in launch.arguments] == [("a", ("y",)), ("rows", None)]


def test_missing_argument(fused):
    launcher, a = fused
    assert "takes 2 (a, rows)" in only(judged(launcher, (1, ROWS), 1, a), "argument-count", "error")


def test_logical_grid_that_is_short(fused):
    launcher, a = fused
    message = only(judged(launcher, (1, ROWS - 1), 1, a, ROWS), "uncovered", "warning")
    assert "grid=(1, 70000)" in message
