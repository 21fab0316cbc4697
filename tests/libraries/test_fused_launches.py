"""Launches of a fused kernel, under a check."""

import inspect

import numpy as np
import pytest
from numba import cuda

import gridmagic

TALL = (1, 70_000)


@cuda.jit
def rows(out):
    _, y = cuda.grid(2)
    if y < out.size:
        out[y] = y


@pytest.fixture
def launcher():
    return gridmagic.fuse(rows)


@pytest.fixture
def out():
    return cuda.device_array(70_000)


def test_the_logical_launch_alone_is_recorded_at_the_callers_line(launcher, out):
    with gridmagic.check() as report:
        for _ in range(20):
            launcher[TALL, 1](out)
    line = inspect.currentframe().f_lineno - 1
    (launch,) = report.launches
    assert (launch.grid, launch.outcome, launch.count) == ((1, 70_000, 1), "fused", 20)
    assert (launch.site.file, launch.site.line, launch.findings) == (__file__, line, ())
    assert (out.copy_to_host() == np.arange(70_000)).all()


def test_a_configuration_saved_before_the_check(launcher, out):
    saved = launcher[TALL, 1]
    with gridmagic.check() as report:
        saved(out)
    assert [launch.outcome for launch in report.launches] == ["fused"]


def test_forall_is_recorded_at_the_callers_line(launcher):
    with gridmagic.check() as report:
        launcher.forall(1, tpb=1)(cuda.device_array(1))
    assert [(one.outcome, one.site.file) for one in report.launches] == [("ran", __file__)]


def test_an_empty_launch_is_recorded(launcher):
    with gridmagic.check() as report:
        launcher[(0, 70_000), 1](np.zeros(0))
    assert [(one.outcome, one.grid) for one in report.launches] == [("skipped", (0, 70_000, 1))]


def test_a_dry_run_launches_nothing(launcher):
    out = np.zeros(70_000)
    with gridmagic.check(dry_run=True) as report:
        for _ in range(3):
            launcher[TALL, 1](out)
    assert [(one.outcome, one.count) for one in report.launches] == [("checked", 3)]
    assert not out.any()


@pytest.mark.parametrize(
    ("grid", "block", "message"),
    [
        ((2**31, 2), 1, r"grid\.x is 2,147,483,648"),
        (TALL, 2048, "block-limit"),
        ([1, 70_000], 1, "must be a tuple"),
    ],
)
def test_other_limits_still_hold(launcher, out, grid, block, message):
    with pytest.raises(gridmagic.LaunchError, match=message), gridmagic.check():
        launcher[grid, block](out)


def test_the_added_argument_is_not_counted(launcher, out):
    with pytest.raises(gridmagic.LaunchError, match=r"takes 1 \(out\)"), gridmagic.check():
        launcher[TALL, 1](out, out)


def test_the_indexing_is_read_as_it_was_written(launcher):
    with gridmagic.check(dry_run=True) as report:
        launcher[TALL, 1](np.zeros(70_000))
    assert report.launches[0].arguments[0].axes == ("y",)
