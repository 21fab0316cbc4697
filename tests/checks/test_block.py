import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numba import cuda

from tests.checks.dry import INDEX, arrays, jitted, judged, needs_nvrtc, only, raw

VOLUME = "x, y, z = cuda.grid(3)\nif x < n and y < n and z < n:\n    a[0] = 1"
VOLUME_CPP = (
    "".join(f"int {a} = blockIdx.{a} * blockDim.{a} + threadIdx.{a};" for a in "xyz")
    + "if (x < n && y < n && z < n) a[0] = 1;"
)
HELPERS = """
#define LANE threadIdx.x % 32
template <class T> __device__ T mine(T* a) { return a[threadIdx.x]; }
__device__ int at() { return blockIdx.x * blockDim.x + threadIdx.x; }
"""


@cuda.jit(device=True)
def lane(scale=1):
    return cuda.threadIdx.x % 32 * scale


def judge(body, grid, block, shape=8, n=8):
    if ";" not in body:
        kernel = jitted(body, np=np, math=math, lane=lane)
        return judged(kernel, grid, block, np.zeros(shape, np.float32), n)
    kernel = raw("float* a, int n", body, HELPERS)
    return judged(kernel, grid, block, arrays().zeros(shape, np.float32), n)


def codes(launch):
    return [found.code for found in launch.findings]


@pytest.mark.parametrize("body", [VOLUME, VOLUME_CPP], ids=["numba", "cupy"])
class TestKernelThatGoesByItsGlobalIndex:
    @pytest.mark.parametrize(
        ("grid", "block", "excess", "advice"),
        [
            ((3, 5), (64, 64), "has 4,096 threads", "block=(32, 32) with grid=(6, 10)"),
            ((1, 1, 3), (1, 1, 128), "block.z is 128", "block=(1, 1, 64) with grid=(1, 1, 6)"),
            ((3,), (1025,), "block.x is 1,025", "block=(1024,) with grid=(4,)"),
            ((1, 2), (32, 33), "has 1,056 threads", "block=(32, 32) with grid=(1, 3)"),
            ((2, 2, 2), (16, 16, 16), "has 4,096 threads", "block=(16, 8, 8) with grid=(2, 4, 4)"),
        ],
    )
    def test_large_block_gets_the_nearest_legal_one(self, body, grid, block, excess, advice):
        launch = judge(body, grid, block)
        message = only(launch, "block-limit", "error")
        assert excess in message
        assert advice in message
        assert str(launch.findings[0].advised) == advice

    @pytest.mark.parametrize("block", [(1024,), (32, 32), (1, 1, 64), (1, 1024), (16, 1, 64)])
    def test_largest_blocks_pass(self, body, block):
        assert not judge(body, (8,), block).findings

    @pytest.mark.parametrize(("grid", "block"), [((256,), (4000,)), ((16, 16), (250, 250))])
    def test_swapped_configuration(self, body, grid, block):
        limit, swapped = judge(body, grid, block).findings
        assert (limit.code, swapped.code) == ("block-limit", "swapped-config")
        assert f"legal the other way round: grid={block}, block={grid}" in swapped.message
        assert not judge(body, *swapped.advised).findings

    @pytest.mark.parametrize(("grid", "block"), [((2048,), (4000,)), ((32,), (2, 70_000))])
    def test_no_swap_is_suggested_where_that_is_illegal_too(self, body, grid, block):
        only(judge(body, grid, block), "block-limit", "error")


def test_the_axis_is_named():
    assert judge(VOLUME, 1, (1, 1, 65)).findings[0].axis == "z"


UNGUARDED = jitted("x, y, z = cuda.grid(3)\na[0] = x + y + z")


@settings(max_examples=60)
@given(st.tuples(*[st.integers(1, 9)] * 3), st.tuples(*[st.integers(1, 2000)] * 3))
def test_unguarded_kernel_is_advised_a_legal_launch_of_the_very_same_threads(grid, block):
    assume(math.prod(block) > 1024)
    advised = judged(UNGUARDED, grid, block, np.zeros(1), 1).findings[0].advised
    assert not judged(UNGUARDED, *advised, np.zeros(1), 1).findings
    assert (np.multiply(*advised) == np.multiply(grid, block)).all()


@pytest.mark.parametrize(
    ("body", "n", "advice"),
    [
        ("i = cuda.grid(1)\nif i < n:\n    a[i] = math.sqrt(np.float32(i))", 3250, (4, 1024)),
        ("int i = at(); if (i < n) a[i] = sqrtf(i);", 3250, (4, 1024)),
        ("i = cuda.grid(1)\nif i < n:\n    a[i] = 1", 2201, (3, 1024)),  # ceil(n / block).
        ("a[cuda.grid(1)] = 1", 3300, (4, 825)),
        (f"{INDEX} if (i < n) a[i] = 1; atomicAdd(&a[0], 1);", 3250, (4, 825)),
        ("for i in range(cuda.grid(1), n, cuda.gridsize(1)):\n    a[i] = 1", 9000, (4, 825)),
        (f"{INDEX} for (; i < n; i += gridDim.x * blockDim.x) a[i] = 1;", 9000, (4, 825)),
    ],
)
def test_spare_threads_are_added_only_where_they_do_nothing(body, n, advice):
    grid, block = judge(body, 3, 1100, n, n).findings[0].advised
    assert (grid[0], block[0]) == advice
    assert not judge(body, grid, block, n, n).findings


@pytest.mark.parametrize(
    ("body", "shape"),
    [
        ("a[cuda.blockIdx.x, cuda.threadIdx.x] = 1", (32, 1100)),
        ("a[blockIdx.x * n + threadIdx.x] = 1;", (32, 1100)),
        ("if (threadIdx.x < n) a[threadIdx.x] = 1;", 1100),
    ],
)
def test_kernel_with_a_block_for_each_row_is_told_to_loop(body, shape):
    launch = judge(body, 32, 1100, shape, 1100)
    loop = "for (int j = threadIdx.x; j < 1100; j += blockDim.x)"
    if ";" not in body:
        loop = "for j in range(cuda.threadIdx.x, 1100, cuda.blockDim.x):"
    assert loop in only(launch, "block-limit", "error")
    assert launch.findings[0].advised is None


@pytest.mark.parametrize(
    "body",
    [
        "a[cuda.grid(1)] = cuda.threadIdx.x",
        "a[cuda.grid(1)] = cuda.blockDim.x",
        "a[cuda.grid(1)] = cuda.gridDim.x",
        "a[cuda.grid(1)] = cuda.laneid",
        "a[cuda.grid(1)] = lane(scale=2)",
        "a[cuda.blockIdx.x * 1100 + cuda.threadIdx.x] = 1",
        "i = cuda.grid(1)\na[i] = 1\ncuda.syncthreads()\na[i] += 1",
        "i = cuda.grid(1)\nif cuda.threadIdx.x == 0:\n    a[i] = 1",
        f"{INDEX} a[i] = LANE * 2;",
        f"{INDEX} a[i] = mine(a);",
        f"{INDEX} a[i] = __shfl_down_sync(~0u, a[i], 1);",
        f"{INDEX} __shared__ float s; s = 1; a[i] = s;",
        f"{INDEX} uint3 t = threadIdx; a[i] = t.x;",
        f"{INDEX} int j = 0; while (a[j]) {{ if (n) {{ j = threadIdx.x; break; }} }} a[i] = j;",
        f"{INDEX} again: a[i] = 1; if (n < 0) goto again;",
    ],
)
def test_no_other_block_is_advised_unless_the_block_surely_does_not_matter(body):
    launch = judge(body, 3, 1100, 3300, 3300)
    assert "block=" not in only(launch, "block-limit", "error")


def test_arrays_show_that_a_kernel_with_a_block_for_each_row_is_swapped():
    launch = judge("a[cuda.blockIdx.x, cuda.threadIdx.x] = 1", 32, 1100, (1100, 32))
    assert codes(launch) == ["block-limit", "swapped-config"]
    assert "Write kernel[(1100,), (32,)](...)" in launch.findings[1].message


def test_row_length_shows_that_a_raw_kernel_is_swapped():
    launch = judge("a[blockIdx.x * n + threadIdx.x] = 1;", 32, 1100, (1100, 32), 32)
    assert codes(launch) == ["block-limit", "swapped-config"]


def test_tiled_kernel_is_swapped():
    body = (
        "__shared__ float s[256]; int i = blockIdx.x * 256 + threadIdx.x; s[threadIdx.x] = a[i];"
        "__syncthreads(); a[i] = s[255 - threadIdx.x];"
    )
    limit, swapped = judge(body, 256, 4000, 256 * 4000).findings
    assert "tiles" in limit.message
    assert "Write kernel((4000,), (256,), ...)" in swapped.message


@needs_nvrtc
class TestLaunchBounds:
    @staticmethod
    def judge(grid, block):
        kernel = raw("float* a, int n", f"{INDEX} if (i < n) a[i] = 1;")
        code = kernel.code.replace("void k", "void __launch_bounds__(128) k")
        return judged(type(kernel)(code, "k"), grid, block, arrays().zeros(8, np.float32), 8)

    @pytest.mark.parametrize(("grid", "block"), [(128, 512), (64, 1000)])
    def test_swapped_launch_that_breaks_only_the_bounds(self, grid, block):
        assert codes(self.judge(grid, block)) == ["kernel-resources", "swapped-config"]

    @pytest.mark.parametrize(("grid", "block"), [(64, 256), (4, 1000), (256, 512)])
    def test_block_that_is_just_too_large(self, grid, block):
        assert codes(self.judge(grid, block)) == ["kernel-resources"]

    def test_advice_on_an_illegal_block_keeps_within_them(self):
        launch = self.judge(256, 2048)
        assert codes(launch) == ["block-limit"]
        assert not self.judge(*launch.findings[0].advised).findings
