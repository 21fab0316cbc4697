"""The limits on a grid."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress

from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.dimensions import AXES
from gridmagic.model.finding import Finding
from gridmagic.model.indexing import Indexing
from gridmagic.model.premises import notes_premises
from gridmagic.model.wording import dims, gpu


@notes_premises
def grid_limits(call: Call, device: Device) -> Iterator[Finding]:
    """Find a grid that is too long along an axis."""
    if call.grid[0] > device.max_grid[0]:
        way_out = "Launch fewer blocks, and let each take several elements in a grid-stride loop"
        if call.kernel.clamps_to_one and call.grid[0] >= 2**32:
            way_out = f"CuPy alone would silently keep the low 32 bits of it. {way_out}"
    elif call.kernel.fused or not _excess(call, device):
        x, y, z = device.max_grid[:1] * 3 if call.kernel.fused else device.max_grid
        call.premises.grid_tests.append(lambda grid: grid[0] <= x and grid[1] <= y and grid[2] <= z)
        return
    else:
        way_out = f"Fuse the grid into x ({math.prod(call.grid):,} blocks)"
    call.premises.same_grid()
    message = f"{_excess(call, device)} {way_out}{_larger_block(call, device)}."
    yield Finding("grid-limit", "error", message)


def fused_note(call: Call, device: Device) -> Finding:
    """Say what became of an over-limit grid that is fused as it is launched."""
    message = f"{_excess(call, device)} Fused into x ({math.prod(call.grid):,} blocks)."
    return Finding("grid-limit", "note", message)


def _excess(call: Call, device: Device) -> str:
    return " ".join(
        f"grid.{axis} is {size:,}; {gpu(device)} allows {limit:,}."
        for axis, size, limit in zip(AXES, call.grid, device.max_grid, strict=True)
        if size > limit and (axis == "x" or not call.kernel.fused)
    )


def _larger_block(call: Call, device: Device) -> str:
    """Offer the smallest doubling of the block that covers the same threads legally, if any."""
    grid, block = list(call.grid), list(call.block)
    for axis, limit in enumerate(device.max_grid):
        while grid[axis] > limit:
            grid[axis] = -(-grid[axis] // 2)
            block[axis] *= 2
    fits = all(size <= limit for size, limit in zip(block, device.max_block, strict=True))
    if not fits or math.prod(block) > device.threads_per_block:
        return ""
    x, y, z = block
    indexing = Indexing()
    with suppress(Exception):  # A fault in the reading must not cost the error itself.
        indexing = call.kernel.indexing((x, y, z))
    widened = {axis for axis in range(3) if block[axis] != call.block[axis]}
    if widened & indexing.threadless_axes:
        return ""  # The further threads would only repeat the first, and blocks would be lost.
    sure = all(map(indexing.suits_any_block, widened))
    hedge = "" if sure else ", if the kernel suits any block size,"
    return f", or{hedge} use block={dims(block)} with grid={dims(grid)}"
