"""Raw kernels on the engine. Unless marked, a test holds on a GPU too, and runs there."""

import pickle

import numpy as np
import pytest

import gridmagic
from gridmagic.languages.cuda import compilers
from gridmagic.libraries.cupy.nvrtc import CudaProgram
from tests.libraries.cupy.cpu.kernels import CASES, NEED_HEADERS, assert_same, kernel

pytestmark = pytest.mark.skipif(not compilers.installed(), reason="no CUDA C++ compiler")


@pytest.fixture
def sizes(cupy):
    """Launch a kernel that reports its grid's and its block's sizes."""
    body = "out[0] = gridDim.x, out[1] = gridDim.y, out[2] = blockDim.x;"
    launch, out = kernel(cupy, "int* out", body), cupy.zeros(3, "i4")
    return lambda grid, block, **more: launch(grid, block, (out,), **more) or out.tolist()


def traced(launch, *configuration, **more):
    """The report's entry for a launch that may be stopped."""
    with gridmagic.check(trace=True) as report:
        try:
            launch(*configuration, **more)
        except gridmagic.LaunchError as error:
            assert error.launch is report.launches[0]  # noqa: PT017
    return report.launches[0]


@pytest.mark.parametrize("name", CASES)
def test_results_are_numpys(cupy, name):
    if name in NEED_HEADERS and compilers.installed() == "clang":
        pytest.skip("clang has none of NVIDIA's headers")
    got, expected = CASES[name](cupy)
    assert_same(got.get(), expected)


@pytest.mark.parametrize(
    ("grid", "block", "seen"),
    [
        ((0, -3), (0,), [1, 1, 1]),
        ((2**32 + 5,), (np.int64(2),), [5, 1, 2]),
        ((2, 3, 1, 9), (1.0,), [2, 3, 1]),
    ],
)
def test_outside_a_check_dimensions_are_bent_silently(sizes, grid, block, seen):
    assert sizes(grid, block) == seen


@pytest.mark.parametrize(
    ("grid", "block", "more", "error", "message"),
    [
        (1, (1,), {}, TypeError, "expected tuple"),
        ((2.0,), (1,), {}, TypeError, "integer"),
        ((1, 65536), (1,), {}, RuntimeError, "CUDA_ERROR_INVALID_VALUE"),
        ((1,), (1025,), {}, RuntimeError, "CUDA_ERROR_INVALID_VALUE"),
        ((1,), (1,), {"shared_mem": -1}, (OverflowError, RuntimeError), "negative|-1 bytes"),
        ((1,), (1,), {"shared_mem": 49153}, RuntimeError, "CUDA_ERROR_INVALID_VALUE"),
    ],
)
def test_outside_a_check_a_bad_configuration_raises(sizes, grid, block, more, error, message):
    with pytest.raises(error, match=message):
        sizes(grid, block, **more)


def test_outside_a_check_a_python_float_is_misread(cupy):
    out = cupy.ones(1, "f4")
    kernel(cupy, "float* out, float value", "*out = value;")((1,), (1,), (out, 2.0))
    assert out.tolist() == [0]


@pytest.mark.parametrize("value", [np.zeros(2), [1], "x"])
def test_what_is_no_number_or_device_array_is_refused(cupy, value):
    with pytest.raises(TypeError, match=r"Unsupported type|of shape \(2,\)"):
        kernel(cupy, "float* a", "")((1,), (1,), (value,))


def test_faults_of_the_source_raise_as_in_cupy(cupy):
    with pytest.raises(cupy.cuda.compiler.CompileException, match=r"\(4\): error.*oops"):
        kernel(cupy, "", "oops;")((1,), (1,), ())
    module = cupy.RawModule(code="__global__ void mangled() {}")
    for fetch in (module.get_function, module.get_global):
        with pytest.raises(cupy.cuda.driver.CUDADriverError, match="CUDA_ERROR_NOT_FOUND"):
            fetch("mangled")


def test_attributes_and_pickling(cupy):
    code = """extern "C" __global__ void __launch_bounds__(64) k(int* a) {
        __shared__ int held[100]; held[a[0]] = 1; __syncthreads(); a[1] = held[a[2]]; }"""
    launch = pickle.loads(pickle.dumps(cupy.RawKernel(code, "k")))
    assert (launch.max_threads_per_block, launch.attributes["shared_size_bytes"]) == (64, 400)
    with pytest.raises(RuntimeError, match="CUDA_ERROR_INVALID_VALUE"):
        launch((1,), (65,), (cupy.zeros(3, "i4"),))


def test_a_module_from_a_ptx_file_runs(cupy, tmp_path):
    program = CudaProgram.of(kernel(cupy, "int* out", "out[i] = i;"))
    (path := tmp_path / "k.ptx").write_text(program.ptx((7, 5)).text)
    out = cupy.zeros(3, "i4")
    cupy.RawModule(path=str(path)).get_function("k")((1,), (3,), (out,))
    assert out.tolist() == [0, 1, 2]


def test_a_bad_index_names_the_parameter_and_the_line(cupy):
    launch = kernel(cupy, "float* values, const int* at", "values[at[i]] = 1;")
    entry = traced(launch, (1,), (2,), (cupy.zeros(4, "f4"), cupy.asarray([3, 4], "i4")))
    (found,) = entry.errors
    assert found.code == "out-of-bounds"
    assert "values[4]" in found.message
    assert "values[at[i]] = 1;" in found.message


def test_a_race_is_found_and_the_launch_is_made_once(cupy):
    body = "__shared__ int s[64]; s[i] = a[i]; a[i] = s[63 - i] * 0 + a[i] + 1; b[i] = s[63 - i];"
    a, b = cupy.zeros((2, 64), "i4")
    entry = traced(kernel(cupy, "int* a, int* b", body), (1,), (64,), (a, b))
    assert [found.code for found in entry.findings] == ["race"]
    assert entry.trace
    assert a.max() <= 1


def test_a_trace_sees_module_variables_and_the_base_of_a_view(cupy):
    code = """__constant__ int shift; __device__ int launches;
        extern "C" __global__ void k(int* a) { a[shift] = ++launches; }"""
    module, a = cupy.RawModule(code=code), cupy.zeros(4, "i4")
    shift, launch = cupy.ndarray(1, "i4", module.get_global("shift")), module.get_function("k")
    shift.fill(-2)
    entry = traced(launch, (1,), (1,), (a[2:],))
    assert (entry.errors, bool(entry.trace), a.tolist()) == ([], True, [1, 0, 0, 0])
    shift.fill(-3)
    assert [found.code for found in traced(launch, (1,), (1,), (a[2:],)).errors] == [
        "out-of-bounds"
    ]


def test_a_grid_past_the_limit_runs_fused(cupy):
    out = cupy.zeros(70000, "i4")
    with gridmagic.check(fuse=True) as report:
        kernel(cupy, "int* out", "out[blockIdx.y] = gridDim.y - blockIdx.y;")(
            (1, 70000), (1,), (out,)
        )
    assert report.launches[0].outcome == "fused"
    assert_same(out.get(), np.arange(70000, 0, -1))


@pytest.mark.no_gpu
def test_a_missing_argument_does_not_crash(cupy):
    with pytest.raises(TypeError, match="k takes 2 arguments, but the launch gives 1"):
        kernel(cupy, "int* a, int n", "*a = n;")((1,), (1,), (cupy.zeros(1, "i4"),))


@pytest.mark.no_gpu
@pytest.mark.skipif(compilers.installed() == "clang", reason="clang has none of NVIDIA's headers")
def test_a_barrier_for_the_grid_needs_a_cooperative_launch(cupy):
    body = "atomicAdd(a, 1); cooperative_groups::this_grid().sync(); if (!i) a[1] = a[0];"
    source, a = (cupy, "int* a", body, "#include <cooperative_groups.h>"), cupy.zeros(2, "i4")
    with pytest.raises(RuntimeError, match="enable_cooperative_groups=True"):
        kernel(*source)((2,), (2,), (a,))
    with pytest.warns(UserWarning, match="reduced from 9,999 blocks to the 640 that fit"):
        kernel(*source, enable_cooperative_groups=True)((9999,), (2,), (a,))
    assert a.tolist() == [1280, 1280]


@pytest.mark.no_gpu
def test_printf_and_assert(cupy, capsys):
    launch = kernel(cupy, "int n", 'printf("%d of %.1f\\n", i, 2.0); assert(i < n);')
    launch((1,), (2,), (2,))
    assert capsys.readouterr().out == "0 of 2.0\n1 of 2.0\n"
    with pytest.raises(RuntimeError, match="i < n"):
        launch((1,), (2,), (1,))


@pytest.mark.no_gpu
def test_what_needs_a_gpu_is_refused_before_anything_runs(cupy):
    fetch = 'asm("tex.1d.v4.s32.s32 {%0, %0, %0, %0}, [%1, {%0}];" : "+r"(i) : "l"(t));'
    launch = kernel(cupy, "int* a, unsigned long long t", f"a[0] = 1;\n{fetch}\na[1] = i;")
    a = cupy.zeros(2, "i4")
    with pytest.raises(NotImplementedError, match=r"tex.*line 5|line 5.*tex"):
        launch((1,), (1,), (a, 0))
    assert not a.any()
