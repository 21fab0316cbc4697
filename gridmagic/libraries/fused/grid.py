"""Number a grid's blocks along x, and give the kernel what it needs to undo that.

For ``n < 2**31``, ``n // d == n * m >> s`` exactly, where ``s = 31 + ceil(log2(d))`` and
``m = ceil(2**s / d)``, which is under ``2**32``.

Every thread repeats the recovery, so the added argument is laid out to keep it short. A launch
holds whole planes, or whole rows of one plane, which makes the two divisions independent. Two sizes
come negated, as the GPU multiplies and adds in one instruction but cannot multiply and subtract.
The order of the numbers, and of the kernel's additions, is worth about 1% in the benchmark.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gridmagic.model.dimensions import Dim3

MAX_BLOCKS = 2**31 - 1
"""The most blocks along x, and so in one fused launch."""


class FusedLaunch(NamedTuple):
    """One launch along x."""

    blocks: int
    numbers: tuple[np.int32, ...]
    """The argument that fusing adds; :func:`block_index` names its nine members."""


def fused_launches(grid: Any) -> list[FusedLaunch]:
    """Return the launches that a grid takes: one, unless it is empty or has 2**31 blocks."""
    sizes = grid if isinstance(grid, tuple) else (grid,)
    nx, ny, nz = map(operator.index, (*sizes, 1, 1)[:3])
    if (
        len(sizes) > 3
        or min(nx, ny, nz) < 0
        or max(nx, ny, nz) > MAX_BLOCKS
        or nx * ny * nz > 2**48
    ):
        raise ValueError(f"grid {sizes} must have 0 to 2**31 - 1 blocks an axis, and 2**48 in all")
    launches, rows_done = [], 0
    while nx and rows_done < ny * nz:
        z0, y0 = divmod(rows_done, ny)
        max_rows = MAX_BLOCKS // nx
        rows, planes = min(ny - y0, max_rows), min(nz - z0, max_rows // ny or 1)
        numbers = [nz, z0, y0, -ny, -nx, *_divisor(nx * rows), *_divisor(nx)]
        launches.append(
            FusedLaunch(nx * rows * planes, tuple(np.array(numbers, np.int64).astype(np.int32)))
        )
        rows_done += rows * planes
    return launches


def block_index(block: int, numbers: Sequence[Any]) -> Dim3:
    """Return the index as written of a launch's block, computed as the kernel computes it."""
    _, z0, y0, minus_ny, minus_nx, plane_shift, plane_factor, row_shift, row_factor = map(
        int, numbers
    )
    rows = block * (row_factor % 2**32) >> row_shift
    planes = block * (plane_factor % 2**32) >> plane_shift
    return block + rows * minus_nx, y0 + rows + planes * minus_ny, z0 + planes


def _divisor(size: int) -> tuple[int, int]:
    """Return the shift and the factor that stand for a division by ``size``."""
    shift = 31 + (size - 1).bit_length()
    return shift, -(-(2**shift) // size)
