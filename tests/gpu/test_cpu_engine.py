"""The CPU engine against a real GPU, and its verdicts against compute-sanitizer's."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from numba import cuda

import gridmagic
from gridmagic.libraries.numba.cpu import launcher
from gridmagic.model.dimensions import as_dim3
from tests.engine.planted import PLANTED
from tests.engine.racy import RACY
from tests.kernels import ROOT
from tests.libraries.numba.cpu.corpus import CASES, assert_same


def on_gpu(kernel, config, *args):
    kernel[config](*args)


def on_engine(kernel, config, *args):
    grid, block, _, shared_mem = (*config, 0, 0)[:4]
    launcher.launch(kernel, args, as_dim3(grid), as_dim3(block), shared_mem)


@pytest.mark.parametrize("name", CASES)
def test_the_engine_computes_what_the_gpu_does(name):
    gpu, engine = (CASES[name](run)[0] for run in (on_gpu, on_engine))
    assert_same(engine, gpu)


@pytest.mark.filterwarnings("ignore:.*Race in:RuntimeWarning")
@pytest.mark.parametrize("name", RACY)
def test_a_racing_kernel_gives_what_the_gpu_does(name):
    gpu, engine = (RACY[name](run)[0] for run in (on_gpu, on_engine))
    assert_same(engine, gpu)


def sanitized(tool, *names):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not installed")
    command = ["compute-sanitizer", "--tool", tool, "--report-api-errors", "no"]
    command += ["--padding", "256"] if tool == "memcheck" else []  # Else arrays may be adjacent.
    command += [sys.executable, "-m", "tests.engine.planted", *names]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert "SUMMARY" in output
    return output


@pytest.mark.parametrize("name", [name for name in PLANTED if name.startswith("bounds_")])
def test_memcheck_agrees_on_bounds(name):
    invalid = "Invalid __global__" in sanitized("memcheck", name)
    assert invalid == (PLANTED[name].code == "out-of-bounds")


def test_racecheck_agrees_on_shared_memory():
    # racecheck does not report a race between an atomic and a plain access; the tracer does.
    names = [name for name in PLANTED if name.startswith("shared_") and "others_add" not in name]
    output = sanitized("racecheck", *names)
    assert {name for name in names if name in output} == {n for n in names if PLANTED[n].code}


def test_a_replay_leaves_the_launch_to_run_once():
    @cuda.jit
    def kernel(a):
        a[cuda.grid(1)] += 1

    a = cuda.to_device(np.zeros(8))
    with gridmagic.check(trace=True) as report:
        kernel[1, 4](a[::2])
    assert a.copy_to_host().tolist() == [1, 0] * 4
    assert report.launches[0].trace.summary()["arrays"][0]["elements"]["written"] == 4


def test_a_cupy_array_is_replayed(cupy):
    with pytest.raises(gridmagic.LaunchError, match=r"a\[100\]"), gridmagic.check(trace=True):
        PLANTED["bounds_no_guard"].kernel[2, 64](cupy.zeros(100, "int32"))
