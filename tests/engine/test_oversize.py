"""A launch that is too large to trace gives the same results as a smaller one would."""

import warnings

import numpy as np
import pytest
from numba import cuda

import gridmagic
from gridmagic.engine import history, launcher
from gridmagic.engine.tracing import oversize, tracer
from tests.engine.racy import RACY

pytestmark = pytest.mark.no_gpu

SIZE = 2**16
CONFIG = SIZE // 256, 256


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    monkeypatch.setattr(tracer, "MAX_ELEMENTS", 1024)
    monkeypatch.setattr(oversize, "PIECE", 64)
    monkeypatch.setattr(history, "racing", set())
    monkeypatch.setattr(history, "unproven", set())
    history.new_cell()


@pytest.mark.parametrize("limit", ["MAX_ELEMENTS", "MAX_THREADS"])
@pytest.mark.parametrize("name", RACY)
def test_a_racy_kernel_gives_a_gpus_result(name, limit, monkeypatch):
    def launch(kernel, config, *args):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Race in")
            kernel[config](*args)

    monkeypatch.setattr(tracer, limit, 0)
    np.testing.assert_array_equal(*RACY[name](launch))


@cuda.jit
def count_into(a, place):
    a[place] += 1


@pytest.mark.parametrize("place", [0, SIZE // 2 + 5, SIZE - 1])
def test_a_race_is_named_wherever_it_is_and_later_launches_run_in_step(place):
    a = np.zeros(SIZE, np.int32)
    with pytest.warns(RuntimeWarning, match=rf"writes a\[{place}\].*run in step"):
        count_into[2, 64](a, place)
    count_into[2, 64](a, place)
    assert (a[place], a.sum()) == (2, 2)


def test_a_race_between_the_first_block_and_the_last_is_found():
    @cuda.jit
    def reverse(a):
        i = cuda.grid(1)
        a[i] = a[a.size - 1 - i]

    with gridmagic.check() as report:
        reverse[CONFIG](np.arange(SIZE))
    assert [finding.code for finding in report.launches[0].findings] == ["race"]


def test_a_kernel_with_no_race_runs_and_prints_once_and_keeps_its_speed(capsys, monkeypatch):
    @cuda.jit
    def kernel(a, last):
        i = cuda.grid(1)
        a[i] += 1
        cuda.atomic.exch(last, 0, 7)
        if i == 0:
            print("once")

    a, last = np.zeros(SIZE), np.zeros(1, np.int32)
    kernel[CONFIG](a, last)
    monkeypatch.setattr(launcher._Launching, "_in_step", None)
    kernel[CONFIG](a, last)
    assert (set(a), capsys.readouterr().out) == ({2}, "once\n" * 2)


def test_the_order_of_atomics_is_no_race():
    @cuda.jit
    def total_of(a, total):
        for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
            cuda.atomic.add(total, 0, a[i])

    total_of[4, 64](np.random.default_rng(0).random(SIZE, np.float32), np.zeros(1, np.float32))
    assert not history.racing | history.unproven


def test_arrays_that_are_too_large_to_copy_always_run_in_step(monkeypatch):
    monkeypatch.setattr(oversize, "MAX_COPIED_BYTES", 1024)
    monkeypatch.setattr(launcher.Job, "on_copies", None)
    a = np.zeros(SIZE, np.int32)
    for _ in range(2):
        count_into[2, 64](a, 9)
    assert a[9] == 2
