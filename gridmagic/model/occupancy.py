"""How many blocks a multiprocessor holds at once, and what stops it holding more."""

from __future__ import annotations

import math
from dataclasses import dataclass

from gridmagic.model.devices import Device
from gridmagic.model.launch import Launch, Resources


@dataclass(frozen=True, slots=True)
class Occupancy:
    """How one kernel, with one size of block, fills a multiprocessor."""

    blocks: int
    warps_per_block: int
    warp_slots: int
    allowed: tuple[tuple[str, int], ...]
    """The blocks that each known resource would allow by itself."""
    from_driver: bool
    """Whether ``blocks`` is the driver's figure, and not the least of ``allowed``."""


def occupancy(
    device: Device, threads: int, shared_mem: int = 0, needs: Resources | None = None
) -> Occupancy:
    """Work it out for blocks of so many threads, with so many bytes of dynamic shared memory."""
    needs = needs or Resources()
    warps = -(-threads // device.warp_size)
    slots = device.threads_per_multiprocessor // device.warp_size
    allowed = {"threads": slots // warps, "block slots": device.blocks_per_multiprocessor}
    if shared := shared_mem + (needs.static_shared or 0):
        unit = 128 if device.compute_capability >= (8, 0) else 256
        each = -(-(shared + device.shared_reserved_per_block) // unit) * unit
        allowed["shared memory"] = device.shared_per_multiprocessor // each
    if needs.registers:
        allowed["registers"] = device.warps_that_fit(needs.registers) // warps
    # The driver speaks for the GPU that is present, which a named device is not.
    measured = needs.blocks_per_multiprocessor if device.present else None
    blocks = min(allowed.values()) if measured is None else measured
    return Occupancy(blocks, warps, slots, tuple(allowed.items()), measured is not None)


def occupancy_of(launch: Launch, device: Device) -> Occupancy | None:
    """Return a launch's occupancy; ``None`` if no GPU takes its block or its shared memory."""
    threads = math.prod(launch.block)
    if min(launch.block) < 1 or threads > device.threads_per_block or launch.shared_mem < 0:
        return None
    return occupancy(device, threads, launch.shared_mem, launch.resources)
