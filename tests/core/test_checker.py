import gc
import json
import pickle
import subprocess
import sys
import weakref
from contextlib import ExitStack

import numpy as np
import pytest
from numba import cuda

import gridmagic
from gridmagic.checks import stages
from gridmagic.core import report
from tests.kernels import ROOT
from tests.launchers import Numba


@pytest.fixture
def numba():
    return Numba()


def test_repeats_are_one_entry_in_order_of_first_occurrence(library):
    out = library.zeros(8)
    with gridmagic.check() as checked:
        for blocks in (2, 1, 2, 2, 1):
            library.launch((blocks,), (8,), out)
    assert [(launch.grid, launch.count) for launch in checked.launches] == [
        ((2, 1, 1), 3),
        ((1, 1, 1), 2),
    ]
    first = checked.launches[0]
    assert (first.kernel, first.library, first.block) == ("mark", library.name, (8, 1, 1))


def test_a_dry_run_launches_nothing_and_raises_nothing(library):
    out = library.zeros(8)
    with gridmagic.check(dry_run=True) as checked:
        library.launch((1,), (8,), out)
        library.launch((1,), (8,), out)
        library.launch((1,), (2048,), out)
    assert [launch.outcome for launch in checked.launches] == ["checked", "checked"]
    assert checked.launches[1].errors[0].code == "block-limit"
    assert not library.to_host(out).any()


def test_strict_raises_for_a_warning(library):
    with gridmagic.check(strict=True), pytest.raises(gridmagic.LaunchError, match="empty-grid"):
        library.launch((0,), (8,), library.zeros(8))


def test_ignore_drops_a_warning_before_strict_sees_it(library):
    with gridmagic.check(strict=True, ignore=["empty-grid"]) as checked:
        library.launch((0,), (8,), library.zeros(8))
    assert (checked.launches[0].outcome, checked.launches[0].findings) == ("skipped", ())


def test_ignore_never_drops_an_error(library):
    with (
        gridmagic.check(ignore="block-limit"),
        pytest.raises(gridmagic.LaunchError, match="block-limit"),
    ):
        library.launch((1,), (64, 64), library.zeros(8))


@pytest.mark.parametrize(
    ("option", "valid"),
    [({"empty": "raise"}, "skip, error"), ({"device": "T5"}, "T4"), ({"ignore": ["x"]}, "race")],
)
def test_a_bad_option_lists_the_valid_values(option, valid):
    with pytest.raises(ValueError, match=valid), gridmagic.check(**option):
        pass


def test_a_script_is_told_of_warnings(numba, caplog):
    with gridmagic.check():
        numba.launch(0, 8, numba.zeros(8))
    assert "warning [empty-grid]" in caplog.text


def test_a_fault_in_a_check_does_not_cost_the_launch(numba, monkeypatch):
    def broken_rule(call, device):
        raise KeyError("oops")

    monkeypatch.setattr(stages, "KERNEL", (broken_rule,))
    out = numba.zeros(8)
    with gridmagic.check() as checked:
        numba.launch(1, 8, out)
    assert numba.to_host(out).all()
    assert "Not checked: broken rule (KeyError: 'oops')" in str(checked)


def test_the_librarys_own_error_comes_through_and_is_recorded():
    broken = cuda.jit(lambda out: undefined)  # noqa: F821
    with gridmagic.check() as checked, pytest.raises(Exception, match="undefined") as raised:
        broken[1, 1](cuda.device_array(1))
    assert not isinstance(raised.value, gridmagic.LaunchError)
    assert checked.launches[0].outcome == "refused"


def test_an_outer_check_learns_of_an_inner_ones_launches(numba):
    out = numba.zeros(8)
    with gridmagic.check(strict=True) as outer:
        with gridmagic.check(dry_run=True) as inner:
            numba.launch(1, 8, out)
        assert not numba.to_host(out).any()
        numba.launch(1, 8, out)
    assert [launch.outcome for launch in inner.launches] == ["checked"]
    assert [launch.outcome for launch in outer.launches] == ["checked", "ran"]


def test_inner_checks_may_end_in_any_order(numba):
    with gridmagic.check() as outer, ExitStack() as first, ExitStack() as second:
        first.enter_context(gridmagic.check())
        second.enter_context(gridmagic.check())
        first.close()
        numba.launch(1, 8, numba.zeros(8))
    assert [launch.count for launch in outer.launches] == [1]


@pytest.mark.parametrize("grid", [(1,), (0,), (1, 70_000)])
def test_the_report_keeps_no_array_alive(numba, grid):
    out = np.zeros(8, np.float32)
    alive = weakref.ref(out)
    with gridmagic.check(dry_run=len(grid) > 1) as checked:
        numba.launch(grid, 8, out)
    del out
    gc.collect()
    assert len(checked.launches) == 1
    assert alive() is None


def test_a_full_report_summarises_by_site_and_keeps_every_kind_of_error(library, monkeypatch):
    monkeypatch.setattr(report, "MAX_ENTRIES", 10)
    out = library.zeros(1)
    with gridmagic.check(dry_run=True) as checked:
        for blocks in range(1, 101):
            library.launch((blocks,), (1,), out)
        for blocks in range(1, 6):
            library.launch((-blocks,), (1,), out)
        library.launch((1,), (64, 64), out)
    summaries = [(e.count, [f.code for f in e.errors]) for e in checked.launches if e.summary]
    assert summaries == [(90, []), (5, ["bad-dimension"]), (1, ["block-limit"])]
    assert sum(launch.count for launch in checked.launches) == 106


def test_an_error_gives_its_own_numbers_when_the_report_is_full(numba, monkeypatch):
    monkeypatch.setattr(report, "MAX_ENTRIES", 0)
    with gridmagic.check():
        for blocks in (-1, -2):
            with pytest.raises(gridmagic.LaunchError, match=f"grid.x is {blocks}"):
                numba.launch(blocks, 8, numba.zeros(8))


def test_the_json_is_versioned_and_plain(numba):
    with gridmagic.check(device="T4") as checked:
        numba.launch(1, 8, numba.zeros(8))
    data = json.loads(checked.to_json())
    assert (data["format"], data["device"]["name"]) == (2, "T4")
    assert data["launches"][0]["arguments"][0]["shape"] == [8]


def test_an_error_survives_pickling_as_between_test_workers(numba):
    with gridmagic.check(), pytest.raises(gridmagic.LaunchError, match="negative") as raised:
        numba.launch(-1, 8, numba.zeros(8))
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_importing_and_checking_load_no_heavy_library():
    heavy = {"numba", "cupy", "numpy", "IPython", "tree_sitter", "ipywidgets"}
    code = "import sys, gridmagic\nwith gridmagic.check(): pass\nprint(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert heavy.isdisjoint(loaded)
