"""cupyx.jit: on a GPU, and in CPU mode where CuPy is installed."""

import inspect
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pytest

import gridmagic
from gridmagic.libraries.cupy import cpu
from gridmagic.libraries.cupy.cpu.modules import set_aside
from gridmagic.libraries.cupyx_jit.transpiling import types_of
from tests.launchers import CupyxJit

SCALE = 2


@pytest.fixture
def lib(cupy):
    return CupyxJit(cupy)


def codes(report):
    return [finding.code for launch in report.launches for finding in launch.findings]


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(number for number, line in enumerate(lines) if text in line)


def test_both_call_forms_are_checked_at_the_users_line(lib):
    out = lib.zeros(8)
    with gridmagic.check() as report:
        lib.kernel((1,), (8,), (out, 8))
        lib.kernel[2, 4](out, 8)
    first, second = report.launches
    assert (first.site.file, second.site.file) == (__file__, __file__)
    assert (second.site.line, second.grid) == (first.site.line + 1, (2, 1, 1))
    assert lib.to_host(out).all()


@pytest.mark.parametrize("options", [{}, {"trace": True}, {"fuse": True}])
def test_views_device_functions_and_shared_memory(lib, cupy, options):
    jit, rows = lib.jit, 70_000 if "fuse" in options else 5

    def twice(value):
        return value * SCALE

    double = lib.jitted(twice, device=True)

    def flip(out, values, total):
        x, y = jit.grid(2)
        tile = jit.shared_memory(np.float32, 4)
        if y >= values.shape[0]:
            return
        tile[x] = values[y, x]
        jit.syncthreads()
        out[y, x] = double(cupy.abs(tile[3 - x]))
        jit.atomic_add(total, 0, 1)

    host = np.arange(8 * rows, dtype="f4").reshape(rows, 8)
    values, out, total = cupy.asarray(-host)[:, ::2], lib.zeros((rows, 4)), cupy.zeros(1, "i4")
    with gridmagic.check(**options) as report:
        lib.jitted(flip)[(1, rows), (4, 1)](out, values, total)
    np.testing.assert_array_equal(out.get(), 2 * host[:, ::2][:, ::-1])
    assert int(total[0]) == 4 * rows
    (launch,) = report.launches
    assert [found.severity for found in launch.findings] == ["note"] * ("fuse" in options)
    assert launch.arguments[0].axes == ("y", "x")
    assert {one.topic: one.checked for one in launch.checked}["bounds"] == "yes"


def test_a_bad_index_is_placed_in_the_python_source(lib):
    jit = lib.jit

    def shift(out):
        i = jit.grid(1)
        out[i + i // 7] = 1

    with gridmagic.check(), pytest.raises(gridmagic.LaunchError, match=r"out\[8\]") as refusal:
        lib.jitted(shift)[1, 8](lib.zeros(8))
    (culprit,) = refusal.value.launch.findings[-1].culprits
    assert (culprit.file, culprit.line) == (__file__, line_of(shift, "// 7"))


def test_a_race_is_explained_in_its_own_language(lib):
    def count(out):
        out[0] += 1

    with gridmagic.check(trace=True) as report:
        lib.jitted(count)[1, 8](lib.zeros(1))
    assert codes(report) == ["race"]
    assert "jit.atomic_add" in report.launches[0].findings[0].message


def test_a_dry_run_finds_a_compile_error_and_a_wrong_count(lib):
    def broken(out):
        out[0] = [1]

    with gridmagic.check(dry_run=True) as report:
        lib.jitted(broken)[1, 1](lib.zeros(1))
        lib.kernel[1, 8](lib.zeros(8))
    assert codes(report) == ["compile-error", "argument-count"]


def test_globals_freeze_at_the_first_real_launch_as_in_cupy(lib, monkeypatch):
    def store(out):
        out[0] = SCALE

    kernel, out = lib.jitted(store), lib.zeros(1)
    with gridmagic.check(dry_run=True):
        kernel[1, 1](out)
    monkeypatch.setitem(globals(), "SCALE", 3)
    kernel[1, 1](out)
    monkeypatch.setitem(globals(), "SCALE", 4)
    with gridmagic.check():
        kernel[1, 1](out)
    assert out.get()[0] == 3


@pytest.mark.parametrize("wrap", [lambda kernel: kernel, gridmagic.fuse], ids=["plain", "fused"])
def test_a_changed_global_is_reported_from_the_launch_that_misses_it(lib, monkeypatch, wrap):
    def scaled(x):
        return x * SCALE

    scaled, offset = lib.jitted(scaled, device=True), 1000

    def store(out):
        out[0] = scaled(1) + offset

    kernel, out = wrap(lib.jitted(store)), lib.zeros(1)
    with gridmagic.check() as report:
        for step in range(30):
            offset = int("1000")  # Another object with the same value.
            monkeypatch.setitem(globals(), "SCALE", 2 if step < 20 else 3)
            kernel[1, 1](out)
    assert [launch.count for launch in report.launches] == [20, 10]
    assert codes(report) == ["stale-global"]
    assert report.launches[1].findings[0].message.startswith("SCALE has changed since")
    assert out.get()[0] == 1002


@pytest.mark.parametrize(("now", "found"), [(2, []), (3, ["stale-global"]), ("", ["stale-global"])])
def test_a_kernel_that_cupy_translated_by_itself_is_compared_too(lib, monkeypatch, now, found):
    def store(out):
        out[0] = SCALE

    kernel, out = lib.jitted(store), lib.zeros(1)
    compiler, types = sys.modules["cupyx.jit._compile"], types_of(kernel, [out])
    with set_aside() if cpu.is_on() else nullcontext():
        kind, void = ['extern "C"', "__global__"], compiler._cuda_types.void
        kernel._cached_codes[types] = compiler.transpile(store, kind, "cuda", types, void)
    monkeypatch.setitem(globals(), "SCALE", now)
    with gridmagic.check() as report:
        kernel[1, 1](out)
    assert (codes(report), out.get()[0]) == (found, 2)


def test_a_fused_kernel_takes_both_call_forms_outside_a_check(lib):
    jit = lib.jit

    def rows(out, value):
        out[jit.blockIdx.y] += np.float32(value) + np.float32(jit.gridDim.y)

    fused, out = gridmagic.fuse(lib.jitted(rows)), lib.zeros(70_000)
    fused[(1, 70_000), 1](out, 1)
    fused((1, 70_000), (1,), (out, 0.5))
    assert (out.get() == 140_001.5).all()


@pytest.mark.no_gpu
@pytest.mark.usefixtures("lib")
@pytest.mark.parametrize("first", ["", "import cupy"])
def test_cpu_mode_has_it_whether_or_not_cupy_came_first(tmp_path, first):
    (script := tmp_path / "script.py").write_text(f"""{first}
import gridmagic
gridmagic.use_cpu()
with gridmagic.check() as report:
    from cupyx import jit
    import cupy as cp

    @jit.rawkernel()
    def fill(out):
        out[jit.grid(1)] = 1

    out = cp.zeros(8)
    fill[1, 8](out)
    cp.RawKernel('extern "C" __global__ void k() {{}}', "k")((1,), (1,), ())
assert out.sum() == 8 and [one.library for one in report.launches] == ["cupyx.jit", "cupy"]
""")
    subprocess.run([sys.executable, script], check=True)
