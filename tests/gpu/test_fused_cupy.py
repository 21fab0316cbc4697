"""Fused CuPy kernels, run for real."""

import pickle
import random
import shutil
import subprocess
import sys

import numpy as np
import pytest

import gridmagic
from gridmagic.fusion import DeclinedError
from tests.cuda_kernels import FUSIBLE, expected
from tests.kernels import ROOT

each_fusible = pytest.mark.parametrize("case", FUSIBLE.values(), ids=FUSIBLE)
TALL = (1, 70_000)

DRAW = random.Random(0)
GRIDS = [(1, 1, 1), (1, 65_535, 1), (1, 65_536, 1), (1, 1, 65_536), (70_000, 3, 2), (2, 65_537, 3)]
GRIDS += [
    tuple(DRAW.sample([DRAW.randrange(1, n) for n in (200_000, 8, 4)], k=3)) for _ in range(20)
]

WEIGHTED = """
__constant__ float weights[2];
__device__ float offset;
template <class T> __global__ void weigh(T* out) {
    out[blockIdx.y] = weights[blockIdx.y % 2] + offset;
}
"""
FAR_SHARED = """
extern "C" __global__ void far(float* out) {
    extern __shared__ float shared[];
    if (threadIdx.x) shared[14999] = blockIdx.y;
    __syncthreads();
    if (!threadIdx.x) out[blockIdx.y] = shared[14999];
}
"""
STENCIL = """
extern "C" __global__ void smooth(const float* a, float* out, int n) {
    __shared__ float row[66];
    size_t base = ((size_t)blockIdx.z * gridDim.y + blockIdx.y) * n;
    int x = blockIdx.x * 64 + threadIdx.x;
    for (int i = threadIdx.x; i < 66; i += 64) {
        row[i] = a[base + min(max((int)blockIdx.x * 64 + i - 1, 0), n - 1)];
    }
    __syncthreads();
    float* near = row + threadIdx.x;
    if (x < n) out[base + x] = 0.3f * near[0] + 0.4f * near[1] + 0.3f * near[2];
}
"""


def build(cupy, case, code=None):
    names = case.name_expressions or None
    module = cupy.RawModule(code=code or case.code, options=case.options, name_expressions=names)
    return module.get_function(case.name)


def recorded(cupy, launcher, grid):
    out = cupy.zeros((*grid[::-1], 7), "uint32")
    launcher(grid, (32,), (out,))
    return out.get()


def view(cupy, module, name, size):
    return cupy.ndarray(size, "f", module.get_global(name))


@pytest.fixture
def weighted(cupy):
    module = cupy.RawModule(code=WEIGHTED, name_expressions=["weigh<int>", "weigh<float>"])
    view(cupy, module, "weights", 2)[:] = cupy.array([1, 2])
    view(cupy, module, "offset", 1)[:] = 10
    return module


@pytest.mark.parametrize("grid", GRIDS, ids=str)
def test_each_block_runs_once_and_sees_its_own_index(grid, cupy):
    fused = gridmagic.fuse(build(cupy, FUSIBLE["plain"]))
    np.testing.assert_array_equal(recorded(cupy, fused, grid), expected(grid))


@each_fusible
def test_every_way_of_writing_a_kernel_matches_numpy(case, cupy):
    fused, grid = gridmagic.fuse(build(cupy, case)), (2, 66_000, 2)
    np.testing.assert_array_equal(recorded(cupy, fused, grid), expected(grid))


@each_fusible
def test_both_entries_give_the_originals_bytes_on_a_legal_grid(case, cupy):
    original, grid = build(cupy, case), (5, 7, 3)
    fused = gridmagic.fuse(original)
    rewritten = build(cupy, case, fused.program.code)
    results = {recorded(cupy, each, grid).tobytes() for each in (original, fused, rewritten)}
    assert len(results) == 1


def test_floating_point_results_are_the_same_bytes(cupy):
    original = cupy.RawKernel(STENCIL, "smooth")
    a = cupy.asarray(np.random.default_rng(0).random((3, 500, 1000), "f"))
    outs = cupy.zeros((2, *a.shape), "f")
    for launcher, out in zip((original, gridmagic.fuse(original)), outs, strict=True):
        launcher((16, 500, 3), (64,), (a, out, np.int32(1000)))
    assert outs.all()
    assert outs[0].tobytes() == outs[1].tobytes()


def test_more_blocks_than_one_launch_holds(cupy):
    code = """
    extern "C" __global__ void edges(unsigned* rows, unsigned* columns) {
        if (blockIdx.x == blockIdx.y) atomicAdd(rows + blockIdx.y, gridDim.x);
        if (blockIdx.x == gridDim.x - 1) atomicAdd(columns + blockIdx.y, gridDim.y);
    }"""
    counts = cupy.zeros((2, 70_000), "uint32")
    gridmagic.fuse(cupy.RawKernel(code, "edges"))((70_000, 70_000), (1,), tuple(counts))
    assert (counts == 70_000).all()


def test_empty_grid_runs_no_block(cupy):
    out = cupy.zeros(7, "uint32")
    gridmagic.fuse(build(cupy, FUSIBLE["plain"]))((0, 70_000), (1,), (out,))
    assert not out.any()


def test_x_over_its_limit_is_refused(cupy):
    with pytest.raises(ValueError, match=r"2\*\*31 - 1"):
        gridmagic.fuse(build(cupy, FUSIBLE["plain"]))((2**32 + 5,), (1,), (None,))


def test_variables_filled_before_and_after_fusing_hold(cupy, weighted):
    fused, outs = (
        gridmagic.fuse(weighted.get_function("weigh<float>")),
        cupy.zeros((2, 70_000), "f"),
    )
    fused(TALL, (1,), (outs[0],))
    view(cupy, weighted, "weights", 2)[:] = cupy.array([3, 4])
    view(cupy, weighted, "offset", 1)[:] = 20
    fused(TALL, (1,), (outs[1],))
    np.testing.assert_array_equal(outs.get(), np.tile([[11, 12], [23, 24]], 35_000))


def test_variables_are_read_when_a_captured_graph_runs(cupy, weighted):
    fused, out = gridmagic.fuse(weighted.get_function("weigh<float>")), cupy.zeros(70_000, "f")
    fused(TALL, (1,), (out,))
    with cupy.cuda.Stream() as stream:
        stream.begin_capture()
        fused(TALL, (1,), (out,))
        graph = stream.end_capture()
    view(cupy, weighted, "offset", 1)[:] = 20
    graph.launch()
    np.testing.assert_array_equal(out.get(), np.tile([21, 22], 35_000))


def test_argument_that_points_into_a_variable_is_declined(cupy, weighted):
    fused = gridmagic.fuse(weighted.get_function("weigh<float>"))
    with pytest.raises(DeclinedError, match="points into the module's variable offset"):
        fused((1,), (1,), (view(cupy, weighted, "offset", 1),))


@pytest.mark.parametrize("set_on", ["original", "launcher"])
def test_shared_memory_limit_raised_after_a_launch_holds(set_on, cupy):
    original = cupy.RawKernel(f"{FAR_SHARED}// {set_on}", "far")
    fused, out = gridmagic.fuse(original), cupy.zeros(70_000, "f")
    fused((0,), (2,), (out,))
    (original if set_on == "original" else fused).max_dynamic_shared_size_bytes = 60_000
    fused(TALL, (2,), (out,), shared_mem=60_000)
    np.testing.assert_array_equal(out.get(), np.arange(70_000))


def test_option_compiles_once_for_all_shapes(cupy, monkeypatch):
    original, compiled = build(cupy, FUSIBLE["plain"]._replace(options=("-DONCE",))), []
    compile_program = cupy.cuda.compiler._NVRTCProgram.compile
    with gridmagic.check(fuse=True) as report:
        out = cupy.zeros((70_005, 7), "uint32")
        original(TALL, (1,), (out,))
        monkeypatch.setattr(
            cupy.cuda.compiler._NVRTCProgram,
            "compile",
            lambda *args: compiled.append(args) or compile_program(*args),
        )
        for rows in range(70_001, 70_005):
            original((1, rows), (1,), (out,))
    assert ([launch.outcome for launch in report.launches], compiled) == (["fused"] * 5, [])


def test_pickled_launcher_runs(cupy):
    fused = pickle.loads(pickle.dumps(gridmagic.fuse(build(cupy, FUSIBLE["template"]))))
    np.testing.assert_array_equal(recorded(cupy, fused, (*TALL, 1)), expected((*TALL, 1)))


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")
def test_nvcc_backend(cupy):
    fused = gridmagic.fuse(cupy.RawKernel(FUSIBLE["plain"].code, "k", backend="nvcc"))
    np.testing.assert_array_equal(recorded(cupy, fused, (*TALL, 1)), expected((*TALL, 1)))


def test_row_wise_kernel_is_refused_and_then_equals_numpy(cupy, kernel):
    definition = '''
import cupy as cp
running_sum = cp.RawKernel(r"""
extern "C" __global__ void running_sum(const int* x, int* out, int width) {
    if (blockIdx.x * blockDim.x + threadIdx.x) return;
    long long row = (long long)blockIdx.y * width;
    for (int i = 0, sum = 0; i < width; i++) out[row + i] = sum += x[row + i];
}
""", "running_sum")
'''
    launch = """%%gridcheck
host = np.random.default_rng(0).integers(0, 100, (60, 1000, 1000), "int32")
x, out = cp.asarray(host), cp.zeros(host.shape, "int32")
running_sum((1, 240_000), (32,), (x, out, np.int32(250)))
"""
    kernel.ok(definition)
    (error,) = kernel.run(launch).errors
    assert "grid.y is 240,000; this GPU allows 65,535" in error["evalue"]
    (edit,) = kernel.report()["launches"][0]["rewrite"]["edits"]
    kernel.ok(edit["after"])
    kernel.ok(launch)
    (entry,) = kernel.report()["launches"]
    assert (entry["grid"], entry["outcome"]) == ([1, 240_000, 1], "fused")
    assert kernel.value(
        "np.array_equal(out.get().reshape(-1, 250), host.reshape(-1, 250).cumsum(1))"
    )


@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="no compute-sanitizer")
@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "synccheck", "initcheck"])
def test_compute_sanitizer_is_clean(tool, cupy):
    script = f"""
import cupy, gridmagic
cupy.cuda.set_allocator(None)  # A pool would hide a stray access.
a, out = cupy.ones((66_000, 50), "f"), cupy.empty((66_000, 50), "f")
smooth = gridmagic.fuse(cupy.RawKernel({STENCIL!r}, "smooth"))
smooth((1, 66_000), (64,), (a, out, cupy.int32(50)))
assert abs(out.get() - 1).max() < 1e-6
"""
    command = ["compute-sanitizer", "--tool", tool, "--error-exitcode=1", sys.executable, "-c"]
    done = subprocess.run([*command, script], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "0 errors" in done.stdout
