"""A fused kernel needs a few more registers, which a large block may have no room for."""

from __future__ import annotations

import math

from gridmagic.libraries.fused.grid import fused_launches
from gridmagic.model.call import Call
from gridmagic.model.errors import DeclinedError
from gridmagic.model.kernel import Fused
from gridmagic.system import driver

ALWAYS_FITS = 256
"""A block of this many threads has room for the most registers that a thread can have."""


def check_fits(call: Call, fused: Fused) -> None:
    """Decline if a fused kernel cannot run with a call's grid and block."""
    try:
        fused_launches(call.grid)
    except ValueError as excess:
        raise DeclinedError(f"even fused, a {excess}. Use a grid-stride loop.") from None
    if (threads := math.prod(call.block)) <= ALWAYS_FITS:
        return
    device = driver.default_device()
    needs = fused.as_kernel().resources(call, device)
    if needs and needs.registers and threads > (most := device.largest_block(needs.registers)):
        raise DeclinedError(
            f"fused, it uses {needs.registers} registers per thread, which leaves room for "
            f"{most:,} threads in a block, and not {threads:,}. Use a smaller block."
        )
