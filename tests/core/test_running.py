"""What an entry says was checked, and what becomes of a trace's findings."""

import numpy as np
import pytest
from numba import cuda

import gridmagic
from gridmagic.libraries.cpp.kernel import CppKernel
from gridmagic.libraries.cupyx_jit.kernel import JitKernel
from gridmagic.libraries.mlir.kernel import MlirKernel
from gridmagic.libraries.numba.kernel import NumbaKernel
from gridmagic.system import driver

ON_GPU = not driver.why_no_gpu()


def checked(launch):
    return {aspect.topic: aspect.checked for aspect in launch.checked}


def zeros(*shape):
    return cuda.to_device(np.zeros(shape, np.float32))


def test_entry_of_a_launch_that_ran(guarded_library):
    with gridmagic.check() as report:
        guarded_library.launch((1,), (32,), guarded_library.zeros(32))
    races = "no" if ON_GPU else "yes"
    assert checked(report.launches[0]) == {
        "configuration": "yes",
        "arguments": "yes",
        "bounds": "yes",
        "races": races,
    }


@pytest.mark.parametrize(("block", "arguments"), [(32, "yes"), (2000, "no")])
def test_dry_run_claims_nothing_of_the_kernels_accesses(guarded_library, block, arguments):
    with gridmagic.check(dry_run=True) as report:
        guarded_library.launch((1,), (block,), guarded_library.zeros(32))
    assert list(checked(report.launches[0]).values()) == ["yes", arguments, "no", "no"]


def test_fault_in_a_check_is_not_green(library, monkeypatch):
    for kernel in (NumbaKernel, CppKernel, JitKernel, MlirKernel):
        monkeypatch.setattr(kernel, "resources", lambda *_: 1 / 0)
    with gridmagic.check(dry_run=True) as report:
        library.launch((1,), (32,), library.zeros(32))
    aspect = report.launches[0].checked[0]
    assert (aspect.checked, "ZeroDivisionError" in aspect.note) == ("partly", True)


def test_trace_leaves_the_diagnosis_from_the_source():
    @cuda.jit
    def fill(image):
        x, y = cuda.grid(2)
        if y < image.shape[0] and x < image.shape[1]:
            image[y, x] = 1

    messages = []
    for options in ({"dry_run": True}, {"trace": True}):
        with gridmagic.check(**options) as report:
            fill[(2, 8), (16, 16)](zeros(32, 128))
        messages.append([finding.message for finding in report.launches[0].findings])
    assert messages[0] == messages[1] != []


def test_work_on_a_part_of_an_array_is_not_uncovered():
    @cuda.jit
    def chunk(a, offset):
        i = cuda.grid(1) + offset
        if i < a.size:
            a[i] = 1

    @cuda.jit
    def one_pass(a, half):
        i = cuda.grid(1)
        a[i] += a[i + half]

    with gridmagic.check(trace=True) as report:
        chunk[1, 256](zeros(1024), 256)
        one_pass[1, 256](zeros(1024), 256)
    assert [launch.findings for launch in report.launches] == [(), ()]


def test_keep_going_reaches_the_later_kernels_and_stops_at_other_errors():
    @cuda.jit
    def fill(a):
        a[cuda.grid(1)] = 1

    short, whole = zeros(3), zeros(4)
    with gridmagic.check(keep_going=True) as report:
        fill[1, 4](short)
        fill[1, 4](whole)
        with pytest.raises(gridmagic.LaunchError, match="block-limit"):
            fill[1, 2000](whole)
    assert [launch.outcome for launch in report.launches] == ["ran", "ran", "refused"]
    assert report.launches[0].errors[0].code == "out-of-bounds"
    assert short.copy_to_host().all()
    assert whole.copy_to_host().all()
