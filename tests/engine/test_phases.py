"""A block's shared accesses, barrier by barrier."""

import numpy as np
import pytest

from tests import reports


@pytest.fixture(scope="module")
def trace():
    values, out = np.zeros(512, np.float32), np.zeros(4, np.float32)
    return reports.traced(reports.total, 4, 128, values, out).launches[0].trace


@pytest.mark.parametrize(("phase", "ways"), [(1, 2), (2, 4), (3, 4), (6, 2), (7, 1)])
def test_each_round_of_a_reduction_has_its_own_pairs_and_conflicts(trace, phase, ways):
    detail = trace.detail({"kind": "phase", "block": [2, 0, 0], "phase": phase})
    (write,) = (each for each in detail["statements"] if each["op"] == "write")
    pairs = sorted(zip(write["threads"], write["elements"], strict=True))
    assert pairs == list(enumerate(range(0, 128, 2**phase)))
    assert write["bank_ways"] == max(write["banks"]) == ways
    assert (detail["phases"], detail["truncated"]) == (8, False)


def test_a_phase_that_the_block_never_reaches_is_empty(trace):
    assert trace.detail({"kind": "phase", "block": [0, 0, 0], "phase": 8})["statements"] == []
