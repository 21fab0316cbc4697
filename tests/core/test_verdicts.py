"""A repeated launch is not judged again, unless something that bears on its verdict has changed."""

import gc
import tracemalloc
import weakref
from unittest import mock

import numpy as np
import pytest
from numba import cuda
from numba.cuda.dispatcher import CUDADispatcher

import gridmagic
from gridmagic.checks import stages
from gridmagic.core.checker import Checker
from gridmagic.core.report import MAX_ENTRIES
from gridmagic.model.finding import Finding
from tests.checks.dry import INDEX, arrays, raw
from tests.checks.hungry import GRID_SYNC, with_shared


@pytest.fixture
def judgements():
    """Counts the launches that take the slow path."""
    with mock.patch.object(Checker, "submit", autospec=True, side_effect=Checker.submit) as spy:
        yield spy


def step():
    return raw("float* a, float dt, int round, int n", f"{INDEX} if (i < n) a[i] += dt * round;")


def floats(shape=1024):
    return arrays().zeros(shape, np.float32)


@cuda.jit
def numba_step(a, dt, n):
    i = cuda.grid(1)
    if i < n:
        a[i] += dt


def codes(report):
    return [[found.code for found in launch.findings] for launch in report.launches]


def test_time_step_and_loop_index_stay_on_the_fast_path(judgements):
    kernel = step()
    with gridmagic.check(dry_run=True) as report:
        for number in range(200):
            kernel((4,), (256,), (floats(), np.float32(number / 7), number, 1024 - number))
    assert judgements.call_count == 1
    assert report.launches[0].count == 200


def test_numba_time_step_stays_on_the_fast_path(judgements):
    with gridmagic.check(dry_run=True):
        for number in range(200):
            numba_step[4, 256](np.zeros(1024), number / 7, 1024 - number)
    assert judgements.call_count == 1


def test_more_grids_take_turns_than_numba_remembers(judgements):
    a = np.zeros(8)
    with gridmagic.check(dry_run=True):
        for blocks in [*range(200, 400)] * 3:
            numba_step[blocks, 256](a, 0.1, 8)
    assert judgements.call_count == 1


def test_loop_index_in_an_array_index_is_seldom_judged(judgements):
    kernel = raw("float* a, int row", f"{INDEX} a[row * 1024 + i] = 1;")
    with gridmagic.check(dry_run=True):
        for row in range(5000):
            kernel((4,), (256,), (floats(), row))
    assert judgements.call_count <= 4


def test_kinds_of_arguments_may_take_turns(judgements):
    kernel = step()
    with gridmagic.check(dry_run=True):
        for n in [1024, np.int32(1024)] * 20:
            kernel((4,), (256,), (floats(), np.float32(1), 0, n))
    assert judgements.call_count == 2


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda a, dt, k, n: (a.astype("f8"), dt, k, n), "argument-type"),
        (lambda a, dt, k, n: (floats(2048)[::2], dt, k, n), "argument-layout"),
        (lambda a, dt, k, n: (a, 0.5, k, n), "argument-type"),
        (lambda a, dt, k, n: (a, dt, float(k), n), "argument-type"),
        (lambda a, dt, k, n: (a, dt, 2**31, n), "argument-type"),
        (lambda a, dt, k, n: (dt, a, k, n), "argument-type"),
        (lambda a, dt, k, n: (floats(2048), dt, k, 1025), "uncovered"),
        (lambda a, dt, k, n: (a, dt, k), "argument-count"),
        (lambda a, dt, k, n: a, "argument-count"),
    ],
)
def test_changed_argument_is_judged(change, code):
    kernel, good = step(), (floats(), np.float32(1), 3, 1024)
    with gridmagic.check(dry_run=True) as report:
        for args in (good, good, change(*good), good):
            kernel((4,), (256,), args)
    assert [set(found) for found in codes(report)] == [set(), {code}]
    assert [launch.count for launch in report.launches] == [3, 1]


def test_zero_for_a_float_does_not_vouch_for_other_values():
    kernel = step()
    with gridmagic.check(dry_run=True) as report:
        for dt in (0.0, 0.5):
            kernel((4,), (256,), (floats(), dt, 0, 1024))
    assert codes(report) == [[], ["argument-type"]]


def test_float_grid_does_not_pass_for_the_equal_int():
    kernel = step()
    with gridmagic.check(dry_run=True) as report:
        for blocks in (4, 4.0):
            kernel((blocks,), (256,), (floats(), np.float32(1), 0, 1024))
    assert codes(report) == [[], ["bad-dimension"]]


def test_numba_array_that_outgrows_the_grid():
    with gridmagic.check(dry_run=True) as report:
        for size in (1000, 1024, 1025):
            numba_step[4, 256](np.zeros(size), 0.1, 5000)
    assert codes(report) == [[], ["uncovered"]]


def test_lowered_shared_memory_limit_is_judged():
    kernel = with_shared(24)
    with gridmagic.check(dry_run=True) as report:
        for limit in (60_000, 50_000):
            kernel.max_dynamic_shared_size_bytes = limit
            kernel((1,), (32,), (floats(),), shared_mem=60_000)
    assert codes(report) == [[], ["shared-memory"]]


def test_kernel_that_is_fetched_for_each_launch_stays_on_the_fast_path(cupy, judgements):
    module = cupy.RawModule(code=step().code)
    with gridmagic.check(dry_run=True) as report:
        for _ in range(20):
            module.get_function("k")((4,), (256,), (floats(), np.float32(1), 0, 1024))
    assert judgements.call_count == 1
    assert report.launches[0].count == 20


def test_kernel_of_the_same_name_with_other_options_is_judged():
    with gridmagic.check(dry_run=True) as report:
        for kind in ("double", "float"):
            raw("REAL x, float* a", "*a = x;", options=(f"-DREAL={kind}",))(
                (1,), (1,), (2.0, floats())
            )
    assert codes(report) == [[], ["argument-type"]]


class TestEverNewGrids:
    """Once the report is full, one ruling serves for many grids."""

    @staticmethod
    def last_codes(launch, last):
        with gridmagic.check(dry_run=True) as report:
            for blocks in range(10, MAX_ENTRIES + 20):
                launch((blocks,), blocks * 32)
            assert report.launches[-1].summary
            launch(*last)
        return codes(report)[-1]

    def test_return_to_the_fast_path(self, library, judgements):
        out = library.zeros(8)
        with gridmagic.check(dry_run=True) as report:
            for blocks in range(1, 3 * MAX_ENTRIES):
                library.launch((blocks,), (32,), out)
        assert judgements.call_count < MAX_ENTRIES + 5
        assert sum(launch.count for launch in report.launches) == 3 * MAX_ENTRIES - 1

    @pytest.mark.parametrize(
        ("last", "code"),
        [
            (((5,), 1000), "uncovered"),
            (((2**27,), 1000), "index-overflow"),
            (((2**31,), 1000), "grid-limit"),
            (((5000, 65_536), 1000), "grid-limit"),
            (((5000.0,), 1000), "bad-dimension"),
            (((5000, 1, 1, 1), 1000), "bad-dimension"),
            (((0,), 1000), "empty-grid"),
        ],
    )
    def test_faulty_grid_is_still_judged(self, last, code):
        kernel, a = step(), floats(2**16)

        def launch(grid, n):
            kernel(grid, (32,), (a, np.float32(1), 0, n))

        assert self.last_codes(launch, last) == [code]

    def test_cooperative_limit_is_still_judged(self):
        kernel, a = raw("float* a", *GRID_SYNC, enable_cooperative_groups=True), floats()
        with gridmagic.check(dry_run=True, device="H100") as report:
            for blocks in [*range(1, MAX_ENTRIES + 20), 10**5]:
                kernel((blocks,), (32,), (a,))
        assert codes(report)[-1] == ["cooperative-limit"]

    def test_memory_stays_bounded(self, library):
        out = library.zeros(8)
        with gridmagic.check(dry_run=True):
            library.launch((1,), (32,), out)
            tracemalloc.start()
            for blocks in range(1, 10 * MAX_ENTRIES):
                library.launch((blocks,), (32,), out)
            gc.collect()  # Each of numba-cuda's configurations leaves a class behind.
            held, _ = tracemalloc.get_traced_memory()
            tracemalloc.stop()
        assert held < 5 * 2**20


@pytest.mark.no_gpu
def test_no_cache_keeps_a_kernel_or_its_arguments_alive():
    table, out = np.zeros(4), np.zeros(4)

    def make(table):
        @cuda.jit
        def copy(a):
            i = cuda.grid(1)
            if i < a.size:
                a[i] = table[i]

        return copy

    references = weakref.ref(table), weakref.ref(out)
    with gridmagic.check(dry_run=True):
        make(table)[1, 4](out)
    CUDADispatcher.configure.cache_clear()
    del table, out
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_a_check_that_declares_no_premises_is_asked_again(library, monkeypatch):
    def odd_size(call, device):
        if call.args[1] % 2:
            yield Finding("argument-type", "warning", "It is odd.")

    monkeypatch.setattr(stages, "ARGUMENTS", (odd_size,))
    with gridmagic.check(dry_run=True) as report:
        for size in (8, 8, 7):
            library.launch((1,), (8,), library.zeros(size))
    assert codes(report) == [[], ["argument-type"]]


def test_a_new_grid_gets_its_own_entry_and_arguments_without_being_judged(library, judgements):
    with gridmagic.check(dry_run=True) as report:
        for blocks in (4, 5, 6, 5):
            library.launch((blocks,), (8,), library.zeros(8 * blocks))
    assert judgements.call_count == 1
    listed = [(one.grid[0], one.arguments[0].shape, one.count) for one in report.launches]
    assert listed == [(4, (32,), 1), (5, (40,), 2), (6, (48,), 1)]


class TestSkippedLaunches:
    @staticmethod
    def launch(a, n):
        numba_step[n // 256, 256](a, 0.1, n)

    def test_a_repeat_is_not_judged(self, judgements):
        with gridmagic.check() as report:
            for _ in range(50):
                self.launch(np.zeros(4), 0)
        assert (judgements.call_count, report.launches[0].count) == (1, 50)

    @pytest.mark.parametrize("first", [np.zeros(0), np.zeros(4)])
    def test_work_that_is_rounded_away_is_still_an_error(self, first):
        with gridmagic.check(dry_run=True) as report:
            for a, n in [(first, 0), (first, 0), (np.zeros(100), 100)]:
                self.launch(a, n)
        assert [one.findings[0].severity for one in report.launches] == ["note", "error"]
