import numpy as np
import pytest

import gridmagic
from tests.checks.dry import INDEX, XY, arrays, jitted, judged, only, raw


def judge(body, grid=4, block=256, shape=1000, n=1000):
    if ";" not in body:
        return judged(jitted(body), grid, block, np.zeros(shape, np.float32), n)
    kernel = raw("float* a, int n", body, "#define GUARD(i) if (i >= n) return")
    return judged(kernel, grid, block, arrays().zeros(shape, np.float32), n)


@pytest.mark.parametrize(
    "body",
    [
        "a[cuda.grid(1)] = 1",
        "i = cuda.grid(1)\nx = a[i]\nif i < n:\n    a[i] = x",
        f"{INDEX} a[i] = 1;",
        f"{INDEX} atomicAdd(&a[i], 1);",
    ],
)
def test_unguarded_spare_threads(body):
    launch = judge(body)
    assert "index 1,023 of `a`, which has 1,000 elements" in only(launch, "out-of-bounds", "error")
    assert (launch.findings[0].array, launch.findings[0].axis) == ("a", "x")
    assert not judge(body, shape=1024, n=1024).findings


@pytest.mark.parametrize(
    "body", ["i = cuda.grid(1)\nif i <= n:\n    a[i] = 1", f"{INDEX} if (i < n) a[i] = a[i + 1];"]
)
def test_guard_that_is_out_by_one(body):
    assert "one thread too many" in only(judge(body), "out-of-bounds", "error")


@pytest.mark.parametrize("body", ["x, y = cuda.grid(2)\na[y, x] = 1", f"{XY} a[y * n + x] = 1;"])
def test_matrix(body):
    only(judge(body, (7, 7), (16, 16), (100, 100), 100), "out-of-bounds", "error")
    assert not judge(body, (5, 5), (20, 20), (100, 100), 100).findings


@pytest.mark.parametrize(
    "body",
    [
        "i = cuda.grid(1)\nif a[0]:\n    a[i] = 1",
        "i = cuda.grid(1)\nif n != 1000:\n    a[i] = 1",
        "i = cuda.grid(1)\nif n < 0:\n    a[i] = 1",
        "i = cuda.grid(1)\nfor j in range(n, 1000, -1):\n    a[i] = 1",
        "i = min(cuda.grid(1), n - 1)\na[i] = 1",
        "i = cuda.grid(1)\nassert i < n\na[i] = 1",
        f"{INDEX} bool inside = i < n; if (inside) a[i] = 1;",
        f"{INDEX} float* at = a + i; if (i < n) *at = 1;",
        f"{INDEX} float* at = &a[i]; if (i < n) *at = 1;",
        f"{INDEX} float& at = a[i]; if (i < n) at = 1;",
        f"{INDEX} float x = i < n ? a[i] : 0; if (x) *a = 1;",
        f"{INDEX} GUARD(i); a[i] = 1;",
        f"{INDEX} if (i >= n) __trap(); a[i] = 1;",
        f"{INDEX} ((char*)a)[i] = 1;",
    ],
)
def test_silent_unless_the_thread_surely_gets_there(body):
    assert not judge(body).findings


def test_each_grid_and_length_of_a_loop_is_judged():
    kernel = jitted("a[cuda.grid(1)] = 1", "a")
    with gridmagic.check(dry_run=True) as report:
        for blocks, length in [(4, 1024), (4, 1000), (5, 1024), (2, 512)]:
            kernel[blocks, 256](np.zeros(length))
    assert [len(launch.findings) for launch in report.launches] == [0, 1, 1, 0]
