"""`gridmagic.explore`, driven through its traits."""

import numpy as np
import pytest
from traitlets import TraitError

import gridmagic
from tests import reports


@pytest.fixture
def explorer():
    widget = gridmagic.explore((7, 3), (16, 16), (40, 100))
    yield widget
    widget.close()


def launch_of(explorer):
    return explorer.report["launches"][0]


def test_its_state_can_be_read(explorer):
    assert (explorer.grid, explorer.block, explorer.shape) == ((7, 3), (16, 16), (40, 100))


@pytest.mark.parametrize("given", [8, [8], np.int64(8), np.array([8])])
def test_sizes_become_tuples_of_ints(explorer, given):
    explorer.grid = given
    assert repr(explorer.grid) == "(8,)"
    assert launch_of(explorer)["grid"] == (8, 1, 1)


@pytest.mark.parametrize(
    ("grid", "block"),
    [
        ((7, 70_000), (16, 16)),
        ((7, 3), (40, 40)),
        ((7, 0), 16),
        ((-1, 3), 16),
        ((6, 2), (16, 16)),
        (7, 16),
    ],
)
def test_its_findings_are_those_of_a_real_launch(explorer, grid, block):
    explorer.grid, explorer.block = grid, block
    real = reports.plane(grid, block)["launches"][0]["findings"]
    assert str(launch_of(explorer)["findings"]) == str(real).replace("image", "a") != "[]"


def test_the_axes_are_guessed_from_the_fit(explorer):
    assert explorer.axes == "yx"
    assert launch_of(explorer)["arguments"][0]["axes"] == ("y", "x")


def test_all_six_orders_of_three_axes_are_tried(explorer):
    explorer.grid, explorer.block, explorer.shape = (10, 20, 30), 1, (20, 30, 10)
    assert explorer.axes == "yzx"


def test_the_axes_stay_while_the_sizes_change(explorer):
    explorer.grid = (3, 7)
    assert explorer.axes == "yx"


def test_the_axes_follow_the_number_of_dimensions(explorer):
    explorer.shape = 1000
    assert explorer.axes == "x"


def test_the_array_can_be_taken_away(explorer):
    explorer.shape = None
    assert launch_of(explorer)["arguments"] == []


def test_the_device_is_named_in_any_case(explorer):
    explorer.device = "h100"
    assert explorer.device == explorer.report["device"]["name"] == "H100"


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("grid", 2.5, "grid is 2.5; it must be one to three ints"),
        ("block", (1, 2, 3, 4), "one to three ints"),
        ("shape", (4, -1), "a length runs from 0"),
        ("axes", "xz", "must be 'xy' in some order"),
        ("device", "Voodoo", "no known device; choose from"),
    ],
)
def test_a_bad_value_is_refused_and_changes_nothing(explorer, name, value, message):
    before = explorer.report
    with pytest.raises(TraitError, match=message):
        setattr(explorer, name, value)
    assert explorer.report == before


def test_a_bad_argument_is_refused():
    with pytest.raises(TraitError, match="block is 'wide'"):
        gridmagic.explore(4, "wide")
