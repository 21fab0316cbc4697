"""What a kernel needs of a multiprocessor: registers, shared memory, and room for its blocks."""

from __future__ import annotations

import math
from collections.abc import Iterator

from gridmagic.checks.block import with_advice
from gridmagic.checks.written import kernel_expression
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.finding import Finding, Severity
from gridmagic.model.launch import Resources
from gridmagic.model.occupancy import occupancy
from gridmagic.model.premises import notes_premises
from gridmagic.model.wording import counted, gpu

_UNKNOWN = Resources()


@notes_premises
def dynamic_shared_memory(call: Call, device: Device) -> Iterator[Finding]:
    """Find an amount of dynamic shared memory that no kernel can have."""
    if call.shared_mem < 0:
        message = f"Dynamic shared memory is {call.shared_mem:,} bytes; it cannot be negative."
        yield Finding("shared-memory", "error", message)
    elif call.shared_mem > device.shared_per_block_optin:
        asked = f"A block needs {call.shared_mem:,} bytes of dynamic shared memory"
        yield Finding("shared-memory", "error", f"{asked}; {_beyond_opt_in(device)}")


@notes_premises
def shared_memory(call: Call, device: Device) -> Iterator[Finding]:
    """Find static and dynamic shared memory that together pass this kernel's limit."""
    needs = call.resources or _UNKNOWN
    static, dynamic, usual = needs.static_shared or 0, call.shared_mem, device.shared_per_block
    total, allowed = static + dynamic, needs.max_dynamic_shared
    if allowed is None:
        if call.resources is None and device.present:
            return  # It may have opted in.
        allowed = usual - static
    if dynamic <= allowed and total <= device.shared_per_block_optin:
        return
    if static > usual:
        limit = f"the static part may have {usual:,}. Use smaller arrays."
    elif total > device.shared_per_block_optin:
        limit = _beyond_opt_in(device)
    elif opt_in := call.kernel.dialect.opt_in:
        limit = (
            f"this kernel's limit is {static + allowed:,}. By opting in, a kernel may have "
            f"{device.shared_per_block_optin:,} on {gpu(device)}: "
            f"set {opt_in.format(kernel=kernel_expression(call), size=dynamic)} before the launch."
        )
    else:
        library = call.kernel.dialect.name
        limit = f"the limit is {static + allowed:,}, and {library} cannot opt in to more. Use less."
    # The compiler may drop an array that the source declares.
    compiled = needs.registers is not None or needs.max_dynamic_shared is not None
    yield Finding(
        "shared-memory",
        "error" if compiled or dynamic > usual else "warning",
        f"A block needs {total:,} bytes of shared memory ({dynamic:,} dynamic and "
        f"{'' if compiled else 'at least '}{static:,} static); {limit}",
    )


@notes_premises
def threads_per_block(call: Call, device: Device) -> Iterator[Finding]:
    """Find a block that is legal, but too large for this kernel."""
    needs, threads = call.resources or _UNKNOWN, math.prod(call.block)
    if needs.max_threads is None or threads <= needs.max_threads:
        return
    severity: Severity = "error"
    uses = f"uses {needs.registers} registers per thread"
    if needs.registers is None or needs.max_threads < device.largest_block(needs.registers):
        cause = (
            "its launch bounds allow"
            if needs.registers is None
            else f"it {uses}, and its launch bounds allow"
        )
    elif needs.blocks_per_multiprocessor is not None:
        cause = f"it {uses}, so {gpu(device)} has room for"
    else:  # Another version of the compiler may use fewer.
        cause, severity = f"as compiled here it {uses}, so {gpu(device)} has room for", "warning"
    message = (
        f"The block has {threads:,} threads, too many for this kernel: {cause} "
        f"{needs.max_threads:,}."
    )
    yield from with_advice(Finding("kernel-resources", severity, message), call, device)


@notes_premises
def cooperative_grid(call: Call, device: Device) -> Iterator[Finding]:
    """Find a grid that has to run all at once, and cannot."""
    if not device.multiprocessors or not call.kernel.is_cooperative():
        return
    needs, blocks = call.resources or _UNKNOWN, math.prod(call.grid)
    sure, likely = _resident_blocks(call, needs, device)
    if blocks <= likely * device.multiprocessors:
        call.premises.grid_tests.append(
            lambda grid: math.prod(grid) <= likely * (device.multiprocessors or 0)
        )
        return
    call.premises.same_grid()
    if not likely:
        return  # Not even one block fits, and another check says why.
    at_most = "at most " if needs.blocks_per_multiprocessor is None else ""
    alone = call.kernel.dialect.alone("cooperative grid too long") if blocks == call.grid[0] else ""
    yield Finding(
        "cooperative-limit",
        "error" if blocks > sure * device.multiprocessors else "warning",
        f"A grid-wide sync needs all {counted(blocks, 'block')} to run at once; {gpu(device)} fits "
        f"{at_most}{likely * device.multiprocessors:,} of these ({likely} on each of "
        f"{device.multiprocessors} multiprocessors).{alone} "
        "Launch no more than fit, and cover the rest with a grid-stride loop.",
    )


def _resident_blocks(call: Call, needs: Resources, device: Device) -> tuple[int, int]:
    """Return the most blocks that a multiprocessor can hold: for certain, and in all likelihood."""
    if needs.blocks_per_multiprocessor is not None:
        return needs.blocks_per_multiprocessor, needs.blocks_per_multiprocessor
    threads = math.prod(call.block)
    sure, likely = (occupancy(device, threads, call.shared_mem, known) for known in (None, needs))
    return sure.blocks, likely.blocks


def _beyond_opt_in(device: Device) -> str:
    return (
        f"{gpu(device)} allows {device.shared_per_block:,}, or {device.shared_per_block_optin:,} "
        "to a kernel that opts in. Use smaller tiles or blocks."
    )
