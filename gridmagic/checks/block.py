"""The limits on a block."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.dimensions import AXES
from gridmagic.model.finding import Finding
from gridmagic.model.premises import notes_premises
from gridmagic.model.wording import dims, gpu


@notes_premises
def block_limits(call: Call, device: Device) -> Iterator[Finding]:
    """Find a block that is too large along an axis, or in all."""
    if not (excess := _excess(call.block, device)):
        return
    advice = smaller_block(call, device, device.threads_per_block)
    yield Finding("block-limit", "error", f"{excess} {advice}")
    if _looks_swapped(call, device):
        message = (
            "The grid comes first, then the block. This launch is legal the other way round: "
            f"grid={dims(call.block)}, block={dims(call.grid)}."
        )
        yield Finding("swapped-config", "error", message)


def smaller_block(call: Call, device: Device, threads: int) -> str:
    """Offer the nearest block of at most so many threads, with a grid that covers as much."""
    call.premises.same_grid()
    block = list(map(min, call.block, device.max_block))
    long_axes = [axis for axis, size in enumerate(block) if size > 1]
    if len(long_axes) == 1:
        block[long_axes[0]] = min(block[long_axes[0]], threads)
    while math.prod(block) > threads:
        longest = max((2, 1, 0), key=block.__getitem__)  # In a tie x stays long, for coalescing.
        block[longest] = 1 << (block[longest] - 1).bit_length() - 1
    grid = [-(-g * old // new) for g, old, new in zip(call.grid, call.block, block, strict=True)]
    return f"Use block={dims(block)} with grid={dims(grid)}, which covers the same threads."


def _excess(block: Sequence[int], device: Device) -> str | None:
    for axis, size, limit in zip(AXES, block, device.max_block, strict=True):
        if size > limit:
            return f"block.{axis} is {size:,}; {gpu(device)} allows {limit:,}."
    if (threads := math.prod(block)) > device.threads_per_block:
        return (
            f"block {dims(block)} has {threads:,} threads; "
            f"{gpu(device)} allows {device.threads_per_block:,}."
        )
    return None


def _looks_swapped(call: Call, device: Device) -> bool:
    """Whether the grid would make a legal block, and is the likelier of the two to be one."""
    if _excess(call.grid, device) or any(map(int.__gt__, call.block, device.max_grid)):
        return False
    blocks, threads, warp = math.prod(call.grid), math.prod(call.block), device.warp_size
    return blocks % warp == 0 or (blocks > warp and threads % warp != 0)
