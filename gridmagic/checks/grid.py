"""The limits on a grid."""

from __future__ import annotations

import math
from collections.abc import Iterator

from gridmagic.checks.advice import larger_block
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.dimensions import AXES, Axis
from gridmagic.model.finding import Finding
from gridmagic.model.premises import notes_premises
from gridmagic.model.wording import gpu


@notes_premises
def grid_limits(call: Call, device: Device) -> Iterator[Finding]:
    """Find a grid that is too long along an axis."""
    if call.grid[0] > device.max_grid[0]:
        way_out = "Launch fewer blocks, and let each take several elements in a grid-stride loop"
        if call.grid[0] >= 2**32:
            way_out = f"{call.kernel.dialect.alone('grid past 32 bits')} {way_out}".lstrip()
    elif call.kernel.fused or not _excess(call, device):
        x, y, z = device.max_grid[:1] * 3 if call.kernel.fused else device.max_grid
        call.premises.grid_tests.append(lambda grid: grid[0] <= x and grid[1] <= y and grid[2] <= z)
        return
    else:
        way_out = f"Fuse the grid into x ({math.prod(call.grid):,} blocks)"
    call.premises.same_grid()
    if larger := larger_block(call, device):
        way_out += f", or use {larger}"
    message = f"{_excess(call, device)} {way_out}."
    yield Finding("grid-limit", "error", message, axis=_first_axis(call, device), advised=larger)


def fused_note(call: Call, device: Device) -> Finding:
    """Say what became of an over-limit grid that is fused as it is launched."""
    message = f"{_excess(call, device)} Fused into x ({math.prod(call.grid):,} blocks)."
    return Finding("grid-limit", "note", message, axis=_first_axis(call, device))


def _first_axis(call: Call, device: Device) -> Axis:
    over = list(map(int.__gt__, call.grid, device.max_grid))
    return AXES[over.index(True)]


def _excess(call: Call, device: Device) -> str:
    return " ".join(
        f"grid.{axis} is {size:,}; {gpu(device)} allows {limit:,}."
        for axis, size, limit in zip(AXES, call.grid, device.max_grid, strict=True)
        if size > limit and (axis == "x" or not call.kernel.fused)
    )
