"""The limits on a block."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from gridmagic.checks import advice
from gridmagic.checks.written import kernel_expression
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.dimensions import AXES, Axis
from gridmagic.model.finding import Finding
from gridmagic.model.premises import notes_premises
from gridmagic.model.wording import dims, gpu


@notes_premises
def block_limits(call: Call, device: Device) -> Iterator[Finding]:
    """Find a block that is too large along an axis, or in all."""
    axis: Axis | None
    for axis, size, limit in zip(AXES, call.block, device.max_block, strict=True):
        if size > limit:
            excess = f"block.{axis} is {size:,}; {gpu(device)} allows {limit:,}."
            break
    else:
        axis, threads, limit = None, math.prod(call.block), device.threads_per_block
        if threads <= limit:
            return
        excess = (
            f"block {dims(call.block)} has {threads:,} threads; {gpu(device)} allows {limit:,}."
        )
    yield from with_advice(Finding("block-limit", "error", excess, axis=axis), call, device)


def with_advice(finding: Finding, call: Call, device: Device) -> Iterator[Finding]:
    """Add the way out to the finding that a block is too large, and say if it is the grid."""
    call.premises.same_grid()
    smaller = advice.smaller_block(call, device)
    cure = f"Use {smaller}, which covers the same threads." if smaller else _rework(call, device)
    yield replace(finding, message=f"{finding.message} {cure}", advised=smaller)
    if other := advice.swapped(call, device):
        grid, block = map(dims, other)
        kernel = kernel_expression(call)
        message = (
            "The grid comes first, then the block. This launch is legal the other way round: "
            f"grid={grid}, block={block}. "
            f"Write {call.kernel.dialect.launch.format(kernel=kernel, grid=grid, block=block)}."
        )
        yield Finding("swapped-config", finding.severity, message, advised=other)


def _rework(call: Call, device: Device) -> str:
    """Say how to change a kernel for which no other block is sure to compute the same."""
    most = advice.most_threads(call, device)
    block = advice.nearest_block(call.block, device, most)
    indexing = advice.indexing_of(call, call.block)
    cut = [axis for axis in range(3) if block[axis] != call.block[axis]]
    if indexing.cooperates or len(cut) > 1:
        return (
            "The kernel may depend on its block's shape, so it has to change too: give a block "
            f"at most {most:,} threads, and make its tiles, its loops and the grid match."
        )
    axis, language = cut[0], call.kernel.dialect.language
    index, width = (
        language.built_in.format(name=f"{name}.{AXES[axis]}") for name in ("threadIdx", "blockDim")
    )
    loop = language.loop.format(start=index, stop=call.block[axis], step=width)
    return (
        "The kernel may depend on its block's shape, so it has to change too: keep the grid, give "
        f"a block at most {block[axis]:,} threads along {AXES[axis]}, and let them loop over the "
        f"row, with `{loop}`. There j stands for {index}, and {call.block[axis]} for {width}."
    )
