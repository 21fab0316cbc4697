"""Raw kernels on the engine against the same on a real GPU."""

import pytest

import gridmagic
from gridmagic.core import cpu_mode
from tests.libraries.cupy.cpu.kernels import CASES, assert_same


@pytest.mark.parametrize("name", CASES)
def test_the_engine_computes_what_the_gpu_does(cupy, name):
    on_gpu = CASES[name](cupy)[0].get()
    gridmagic.use_cpu()
    try:
        on_engine = CASES[name](cupy)[0]
        assert on_engine.__dlpack_device__() == (1, 0)  # The CPU.
    finally:
        cpu_mode.stop()
    assert_same(on_engine.get(), on_gpu)


@pytest.mark.parametrize("name", CASES)
def test_a_replay_finds_no_error_and_changes_no_result(cupy, name):
    with gridmagic.check(trace=True) as report:
        got, expected = CASES[name](cupy)
    assert_same(got.get(), expected)
    for launch in report.launches:
        assert launch.trace or name == "arguments_by_value", launch.remarks  # It hides pointers.
