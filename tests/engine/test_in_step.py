"""A kernel that races gives what a GPU typically gives, and says so."""

import numpy as np
import pytest
from numba import cuda, int32

import gridmagic
from gridmagic.engine import history, launcher, limits
from gridmagic.engine.tracing import oversize, tracer
from tests.engine.racy import RACY, increment
from tests.libraries.numba.cpu.corpus import CASES, assert_same

pytestmark = pytest.mark.no_gpu


@pytest.fixture(autouse=True)
def new_cell():
    history.new_cell()


def checked(kernel, config, *args):
    with gridmagic.check() as report:
        kernel[config](*args)
    [launch] = report.launches
    assert "race" in [finding.code for finding in launch.findings]
    assert any("run in step" in remark for remark in launch.remarks)


@pytest.mark.parametrize("name", RACY)
def test_the_launch_that_shows_the_race_gives_a_gpus_result(name):
    np.testing.assert_array_equal(*RACY[name](checked))


@pytest.mark.parametrize("name", list(CASES)[::6])
def test_a_kernel_with_no_race_gives_the_same_in_step(name, monkeypatch):
    def in_step(kernel, config, *args):
        with gridmagic.check() as report:
            kernel[config](*args)
        assert any("run in step" in remark for remark in report.launches[0].remarks)

    monkeypatch.setattr(tracer, "MAX_ELEMENTS", -1)
    monkeypatch.setattr(oversize, "MAX_COPIED_BYTES", -1)
    assert_same(*CASES[name](in_step))


def test_threads_join_up_after_a_loop_though_a_gpus_lanes_need_not():
    @cuda.jit
    def kernel(a, out):
        box, t = cuda.shared.array(1, int32), cuda.threadIdx.x
        if t == 31:
            total = 0
            for j in range(a.size):
                total += a[j]
            box[0] = total
        out[t] = box[0]

    out = np.zeros(32, np.int32)
    checked(kernel, (1, 32), np.arange(100), out)
    assert out.tolist() == [4950] * 32


def test_an_unchecked_cell_is_told_once_and_every_launch_runs_in_step():
    total = np.zeros(1, np.int32)
    for cell in range(2):
        history.new_cell()
        with pytest.warns(RuntimeWarning, match="increment: Race in global.*in step") as told:
            [increment[2, 64](total) for _ in range(3)]
        assert (len(told), told[0].filename, total[0]) == (1, __file__, 3 * cell + 3)


def test_blocks_past_those_that_a_gpu_holds_wait_for_the_next_wave():
    total = np.zeros(1, np.int32)
    checked(increment, (2 * limits.resident_blocks(1024) + 1, 1024), total)
    assert total[0] == 3


def test_a_larger_launch_in_the_same_cell_is_traced_too():
    kernel, total = cuda.jit(increment.py_func), np.zeros(1, np.int32)
    kernel[1, 1](total)
    with pytest.warns(RuntimeWarning, match="Race"):
        kernel[1, 64](total)
    assert total[0] == 2


def test_a_kernel_with_no_race_is_traced_once_and_never_run_in_step(monkeypatch):
    @cuda.jit
    def kernel(a):
        a[cuda.grid(1)] += 1

    traced, a = [], np.zeros(64)
    finish = tracer.Tracer.finish
    monkeypatch.setattr(tracer.Tracer, "finish", lambda self: traced.append(finish(self)))
    monkeypatch.setattr(launcher._Launching, "_in_step", None)
    for _ in range(3):
        kernel[2, 32](a)
    assert (len(traced), a.tolist()) == (1, [3] * 64)


@pytest.mark.parametrize(("held", "values"), [(100, [0, 0, 0]), (1, [0, 1, 2])])
def test_each_line_is_printed_once(held, values, capsys, monkeypatch):
    @cuda.jit
    def kernel(total):
        seen = total[0]
        print(seen)
        total[0] = seen + 1

    monkeypatch.setattr(launcher, "MAX_HELD_LINES", held)
    checked(kernel, (1, 3), np.zeros(1, np.int32))
    assert [int(line) for line in capsys.readouterr().out.splitlines() if line.isdigit()] == values


def test_an_index_that_is_bad_only_when_threads_take_turns_is_no_error():
    @cuda.jit
    def kernel(slot, out):
        mine = slot[0]
        slot[0] = mine + 1
        cuda.atomic.add(out, mine, 1)

    out = np.zeros(4, np.int32)
    checked(kernel, (1, 32), np.zeros(1, np.int32), out)
    assert out.tolist() == [32, 0, 0, 0]


SCALE = 2


def test_running_in_step_keeps_the_globals_that_were_compiled(monkeypatch):
    @cuda.jit
    def kernel(total):
        total[0] += SCALE

    total = np.zeros(1, np.int32)
    kernel[1, 1](total)
    monkeypatch.setitem(globals(), "SCALE", 100)
    checked(kernel, (1, 32), total)
    assert total[0] == 4


def test_locks_waits_recursion_and_grid_barriers_work_in_step():
    @cuda.jit("int64(int64[:], int64)", device=True)
    def prefix(a, n):
        return a[n - 1] + prefix(a, n - 1) if n else 0

    @cuda.jit
    def kernel(racing, lock, counter, ones, out):
        i, flag = cuda.grid(1), cuda.shared.array(1, int32)
        racing[0] += 1
        while cuda.atomic.cas(lock, 0, 0, 1):
            pass
        counter[0] += 1
        cuda.atomic.exch(lock, 0, 0)
        cuda.cg.this_grid().sync()
        flag[0] = 0
        cuda.syncthreads()
        while cuda.threadIdx.x == 1 and not flag[0]:
            cuda.nanosleep(1)
        if cuda.threadIdx.x == 0:
            flag[0] = 1
        out[i] = counter[0] + prefix(ones, 3)

    racing, lock, counter = np.zeros((3, 1), np.int32)
    out = np.zeros(80, np.int64)
    checked(kernel, (2, 40), racing, lock, counter, np.ones(3, np.int64), out)
    assert (racing[0], out.tolist()) == (1, [83] * 80)
