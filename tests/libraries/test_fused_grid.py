"""The arithmetic, at sizes that no test could launch."""

import math

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from gridmagic.libraries.fused.grid import block_index, fused_launches

MAX = 2**31 - 1
NEAR_POWERS = [2**power + step for power in range(1, 31) for step in (-1, 0, 1)]
SIZES = st.sampled_from([*NEAR_POWERS, MAX - 1, MAX]) | st.integers(1, 100) | st.integers(1, MAX)


@settings(max_examples=400)
@given(st.tuples(SIZES, SIZES, SIZES), st.floats(0, 1))
@example((70_000, 70_000, 1), 0.5)
@example((1, MAX, 3), 0.5)
@example((MAX, 2, 2), 0.5)
@example((1, MAX - 1, 5), 0.5)
def test_launches_number_every_block_once_in_order(grid, fraction):
    assume(math.prod(grid) < 2**40)
    nx, ny, _ = grid
    done = 0
    for blocks, fused in fused_launches(grid):
        assert 0 < blocks <= MAX
        inner = int(fraction * (blocks - 1))
        edges = {inner - inner % size + step for size in (nx, nx * ny) for step in (-1, 0)}
        for number in {0, inner, blocks - 1} | edges - {-1}:
            rows, x = divmod(done + number, nx)
            assert block_index(number, fused) == (x, rows % ny, rows // ny)
        done += blocks
    assert done == math.prod(grid)


@pytest.mark.parametrize("grid", [(1, MAX), (1, 1, MAX), (2, 65_537, 16_383)])
def test_a_grid_that_fits_takes_one_launch(grid):
    assert [blocks for blocks, _ in fused_launches(grid)] == [math.prod(grid)]


@given(st.tuples(SIZES, SIZES, SIZES))
def test_a_huge_grid_takes_few_launches(grid):
    assume(math.prod(grid) < 2**40)
    assert len(fused_launches(grid)) <= 1 + 2 * math.prod(grid) // 2**30


@pytest.mark.parametrize("grid", [0, (0,), (0, 70_000), (70_000, 0), (4, 70_000, 0)])
def test_an_empty_grid_takes_no_launch(grid):
    assert fused_launches(grid) == []


def test_numpy_sizes_do_not_overflow():
    assert sum(blocks for blocks, _ in fused_launches((np.int32(70_001),) * 2)) == 70_001**2


@pytest.mark.parametrize("grid", [(2**31,), (1, 2**31), (-1, 4), (MAX, MAX, MAX)])
def test_a_size_out_of_range_is_refused(grid):
    with pytest.raises(ValueError, match=r"0 to 2\*\*31 - 1 blocks an axis"):
        fused_launches(grid)


def test_a_float_is_refused():
    with pytest.raises(TypeError, match="'float' object"):
        fused_launches((2.5, 3))
