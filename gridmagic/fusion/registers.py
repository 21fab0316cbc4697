"""A fused kernel needs a few more registers, which a large block may have no room for."""

from __future__ import annotations

import math
from typing import Any

from gridmagic import driver
from gridmagic.call import Call
from gridmagic.fusion.errors import DeclinedError

ALWAYS_FITS = 256
"""A block of this many threads has room for the most registers that a thread can have."""


def check_block_fits(call: Call, launcher: Any) -> None:
    """Decline if the launcher's kernel cannot run with the call's block."""
    from gridmagic.hooks.fused import kernel_behind

    if (threads := math.prod(call.block)) <= ALWAYS_FITS:
        return
    device = driver.default_device()
    needs = kernel_behind(launcher).resources(call, device)
    if needs and needs.registers and threads > (most := device.largest_block(needs.registers)):
        raise DeclinedError(
            f"fused, it uses {needs.registers} registers per thread, which leaves room for "
            f"{most:,} threads in a block, and not {threads:,}. Use a smaller block."
        )
