"""cuda.core: the library itself on a GPU, and its stand-in in CPU mode."""

import ctypes
import functools
import gc
import subprocess
import sys
import weakref

import numpy as np
import pytest

import gridmagic
from gridmagic.system.redirection import redirected
from tests.launchers import CudaCore, Numba

pytestmark = pytest.mark.usefixtures("cupy")

SCALE = """
template <class T> __global__ void scale(T* out, const T* values, T factor, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = values[i] * factor * TIMES;
}
"""
FILL = """extern "C" __global__ void fill(float* out) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}"""


@pytest.fixture
def core(cupy):
    return CudaCore(cupy)


def aspects(launch):
    return {aspect.topic: (aspect.checked, aspect.note) for aspect in launch.checked}


def codes(report):
    return [finding.code for launch in report.launches for finding in launch.findings]


def test_a_lesson_runs_and_is_checked(core, cupy):
    api, device = core.api, core.api.Device()
    values, out = cupy.arange(1000, dtype="f4"), cupy.zeros(1000, "f4")
    stream = device.create_stream()
    device.sync()
    with gridmagic.check(trace=True) as report:
        arch = "sm_{}{}".format(*device.compute_capability)
        options = api.ProgramOptions(std="c++17", arch=arch, define_macro=("TIMES", "3"))
        program = api.Program(SCALE, code_type="c++", options=options)
        kernel = program.compile("cubin", ("scale<float>",)).get_kernel("scale<float>")
        config = api.LaunchConfig(grid=4, block=256)
        api.launch(stream, config, kernel, out.data.ptr, values.data.ptr, np.float32(2), 1000)
    stream.sync()
    np.testing.assert_array_equal(out.get(), 6 * np.arange(1000))
    (launch,) = report.launches
    assert (launch.library, launch.kernel, launch.findings) == ("cuda.core", "scale<float>", ())
    assert [(each.name, each.shape) for each in launch.arguments[:2]] == [
        ("out", (1000,)),
        ("values", (1000,)),
    ]
    assert {checked for checked, _ in aspects(launch).values()} == {"yes"}


def test_a_launch_under_any_earlier_name_is_held_back(core):
    out, config = core.zeros(8), core.api.LaunchConfig(grid=1, block=8)
    bound = functools.partial(core.api.launch, core.stream)
    with gridmagic.check(dry_run=True) as report:
        bound(config, core.kernel, out.data.ptr, 8)
    assert report.launches[0].site.file == __file__
    assert not core.to_host(out).any()
    bound(config, core.kernel, out.data.ptr, 8)
    assert core.to_host(out).all()


def test_numbas_own_use_of_it_is_not_counted(core):
    numba = Numba()
    out = numba.zeros(8)
    with gridmagic.check() as report:
        for _ in range(3):
            numba.launch(1, 8, out)
    assert [(launch.library, launch.count) for launch in report.launches] == [("numba", 3)]
    assert numba.to_host(out).all()


@pytest.mark.parametrize(
    ("factor", "dtype", "expected"),
    [
        (2.0, "f4", ["argument-type"]),
        (ctypes.c_double(2), "f4", ["argument-type"]),
        (ctypes.c_float(2), "f4", []),
        (np.float32(2), "f8", ["argument-type"]),
    ],
)
def test_arguments_are_judged(core, cupy, factor, dtype, expected):
    kernel = core.compiled(SCALE.replace("TIMES", "1"), "scale<float>")
    out, values = core.zeros(8), cupy.zeros(8, dtype)
    with gridmagic.check(dry_run=True) as report:
        core.call(kernel, 1, 8, out.data.ptr, values.data.ptr, factor, 8)
    assert codes(report) == expected


def test_a_missing_argument_is_refused(core):
    out = core.zeros(8)
    with gridmagic.check(), pytest.raises(gridmagic.LaunchError, match="would crash"):
        core.call(core.kernel, 1, 8, out.data.ptr)


def test_the_view_that_is_written_is_the_one_described(core):
    whole = core.zeros(64)
    head, config = whole[:8], core.api.LaunchConfig(grid=1, block=8)
    with gridmagic.check(dry_run=True) as report:
        core.api.launch(core.stream, config, core.kernel, head.data.ptr, 8)
        core.api.launch(core.stream, config, core.kernel, whole.data.ptr, 8)
    assert [launch.arguments[0].shape for launch in report.launches] == [(8,), (64,)]


def test_a_new_array_is_judged_anew_and_none_is_kept(core):
    kernel, references = core.compiled(FILL, "fill"), []

    def fill(dtype):
        out = core.arrays.zeros(32, dtype)
        references.append(weakref.ref(out))
        core.call(kernel, 1, 32, out.data.ptr)

    with gridmagic.check(dry_run=True) as report:
        for dtype in ("f4", "f4", "i4"):
            fill(dtype)
    assert [(len(launch.findings), launch.count) for launch in report.launches] == [(0, 2), (1, 1)]
    gc.collect()
    assert not any(reference() is not None for reference in references)


@pytest.mark.parametrize("fuse", [False, True])
def test_a_bad_index_is_stopped(core, fuse):
    code = FILL.replace("threadIdx.x]", "threadIdx.x + (blockIdx.y + 1) / gridDim.y * 3 % 2]")
    kernel, out = core.compiled(code, "fill"), core.zeros(8)
    with gridmagic.check(fuse=fuse), pytest.raises(gridmagic.LaunchError, match=r"out\[8\]"):
        core.call(kernel, (1, 70_000 if fuse else 1), 8, out.data.ptr)


@pytest.mark.parametrize("bounds", ["first", "off"])
def test_a_fused_launch_sees_the_grid_as_written_and_the_modules_variables(core, bounds):
    code = """__device__ float offset;
    extern "C" __global__ void set(float value) { offset = value; }
    extern "C" __global__ void rows(float* out) { out[blockIdx.y] += blockIdx.y + offset; }"""
    out = core.zeros(70_000)
    with gridmagic.check(fuse=True, bounds=bounds) as report:
        binary = core.api.Program(code, "c++").compile("cubin")
        rows = binary.get_kernel("rows")
        core.call(binary.get_kernel("set"), 1, 1, np.float32(5))
        for _ in range(12):
            core.call(rows, (1, 70_000), 1, out.data.ptr)
    assert (report.launches[1].outcome, report.launches[1].count) == ("fused", 12)
    np.testing.assert_array_equal(core.to_host(out), 12 * (np.arange(70_000) + 5))


def test_an_address_with_no_array_runs_and_the_entry_says_so(core):
    out = core.zeros(16)
    with gridmagic.check() as report:
        core.call(core.kernel, 1, 8, out.data.ptr + 32, 8)
    assert core.to_host(out).tolist() == [0] * 8 + [1] * 8
    assert aspects(report.launches[0])["arguments"] == (
        "partly",
        "no CuPy array was found at `out`",
    )


def test_buffers_and_events(core):
    pinned = core.api.LegacyPinnedMemoryResource().allocate(32)
    on_device = core.api.Device().allocate(32, stream=core.stream)
    timed = (
        "timing_enabled" if hasattr(core.api.EventOptions, "timing_enabled") else "enable_timing"
    )
    start = core.stream.record(options={timed: True})
    with gridmagic.check() as report:
        core.call(core.kernel, 1, 8, on_device, 8)
    on_device.copy_to(pinned, stream=core.stream)
    end = core.stream.record(options={timed: True})
    end.sync()
    assert np.from_dlpack(pinned).view(np.float32).tolist() == [1] * 8
    assert end - start > 0
    assert aspects(report.launches[0])["arguments"][0] == "partly"


def test_an_array_in_place_of_its_address_is_refused(core):
    with gridmagic.check(), pytest.raises(TypeError, match="unsupported type"):
        core.call(core.kernel, 1, 8, core.zeros(8), 8)


def test_a_cooperative_grid_that_is_too_large_is_refused(core):
    name = "is_cooperative" if not hasattr(core.api.LaunchConfig, "cooperative_launch") else None
    config = core.api.LaunchConfig(grid=10**6, block=256, **{name or "cooperative_launch": True})
    out = core.zeros(8)
    with gridmagic.check(dry_run=True) as report:
        core.api.launch(core.stream, config, core.kernel, out.data.ptr, 8)
    assert codes(report) == ["cooperative-limit"]


@pytest.mark.gpu
def test_a_kernel_compiled_outside_a_check_gets_the_configuration_checks(core):
    kernel = core.api.Program(FILL + "//", "c++").compile("cubin").get_kernel("fill")
    out = core.zeros(8)
    with gridmagic.check(fuse=True) as report:
        core.call(kernel, 1, 8, out.data.ptr)
        with pytest.raises(gridmagic.LaunchError, match=r"grid\.y is 70,000"):
            core.call(kernel, (1, 70_000), 8, out.data.ptr)
    assert core.to_host(out).all()
    assert report.launches[0].kernel == "fill"
    for topic in ("arguments", "bounds"):
        assert "source is unknown" in aspects(report.launches[0])[topic][1]


def test_a_notebook_that_imported_launch_earlier_is_offered_the_option(kernel):
    home = "cuda.core.experimental" if "experimental" in CudaCore.home().__name__ else "cuda.core"
    kernel.ok(f"import cupy as cp\nfrom {home} import Device, LaunchConfig, Program, launch")
    kernel.ok(
        f"%%gridcheck\nDevice().set_current()\nbinary = Program({FILL!r}, 'c++').compile('cubin')"
    )
    reply = kernel.run(
        "%%gridcheck\nfill, out = binary.get_kernel('fill'), cp.zeros(8, 'f4')\n"
        "launch(Device().default_stream, LaunchConfig((1, 70000), block=8), fill, out.data.ptr)"
    )
    assert reply.status == "error"
    assert "+%%gridcheck --fuse" in kernel.value("gridmagic.last_report().launches[0].rewrite.diff")


@pytest.mark.no_gpu
def test_numba_keeps_the_installed_names_and_the_end_of_cpu_mode_restores_them(tmp_path):
    script = """
import sys, gridmagic
gridmagic.use_cpu()
from cuda.core import Program
from numba import cuda
assert Program.__module__.startswith("gridmagic")
from numba.cuda.cudadrv import nvrtc
assert getattr(nvrtc, "Program", None) is not Program
gridmagic.core.cpu_mode.stop()
for name in ("cuda.core", "cuda.core.experimental"):
    assert getattr(sys.modules.get(name), "Program", None) is not Program
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.no_gpu
def test_a_child_process_has_the_stand_in(kernel):
    script = "from cuda.core import Device; print(Device().name)"
    run = f"subprocess.check_output([sys.executable, '-c', {script!r}], text=True)"
    reply = kernel.ok(f"import subprocess, sys\nprint({run})")
    assert "CPU (standing in" in reply.stdout


def test_a_compiled_function_is_redirected_and_restored():
    function, calls = np.random.default_rng, []
    if type(function).__name__ != "cython_function_or_method":
        pytest.skip("this NumPy compiles its functions otherwise")

    def wrap(original, depth):
        return lambda *args, **named: calls.append(sys._getframe(depth)) or original(*args, **named)

    with redirected(function, wrap):
        assert function(seed=1).random() == function(1).random()
    function(1)
    assert calls == [sys._getframe()] * 2
