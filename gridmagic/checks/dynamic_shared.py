"""Dynamic shared memory that a kernel uses and its launch does not give, or that it uses twice."""

from __future__ import annotations

from collections.abc import Iterator

from gridmagic.model.access import Access
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.finding import Finding
from gridmagic.model.indexing import Indexing
from gridmagic.model.premises import notes_premises


@notes_premises
def missing_shared_memory(call: Call, device: Device) -> Iterator[Finding]:
    """Find a launch that gives a kernel no dynamic shared memory, or less than it surely uses."""
    arrays = call.kernel.indexing(call.block).shared_arrays
    needed = bytes_needed(call)
    if not arrays or call.shared_mem >= (needed or 1):
        return
    given = f"only {call.shared_mem:,} bytes" if call.shared_mem else "none"
    uses = f"uses at least {needed:,} bytes of" if needed else "declares"
    size = call.kernel.dialect.shared_mem.format(size=needed or "SIZE")
    message = (
        f"The kernel {uses} dynamic shared memory as `{arrays[0].name}`, and the launch gives "
        f"{given}. The size is in bytes: pass {size}{', or more' if needed else ''}."
    )
    yield Finding("shared-memory", "warning", message)


def bytes_needed(call: Call) -> int:
    """Return the dynamic shared memory that the first block surely uses, whatever the arguments."""
    indexing = call.kernel.indexing(call.block)
    ends = [0]
    for access in indexing.shared_accesses:
        itemsize = indexing.shared_arrays[access.position].itemsize
        match access.in_last_thread(call.block, call.block, ()):
            case [int(index)] if itemsize:
                ends.append((index + 1) * itemsize)
    return max(ends)


@notes_premises
def overlapping_shared_arrays(call: Call, device: Device) -> Iterator[Finding]:
    """Find an array that is read after another has been written over it."""
    indexing = call.kernel.indexing(call.block)
    if len(indexing.shared_arrays) > 1 and (pair := _overwritten(indexing)):
        first, second = (indexing.shared_arrays[position].name for position in pair)
        message = (
            f"`{first}` and `{second}` start at the same address, as all dynamic shared arrays "
            f"do, so writing `{second}` destroys what is later read from `{first}`. Declare one "
            "array for both, and start the second part past the end of the first."
        )
        yield Finding("shared-memory", "warning", message)


def _overwritten(indexing: Indexing) -> tuple[int, int] | None:
    """Return an array whose start is written, overwritten through another, and then read."""
    written: dict[int, Access] = {}
    for access in indexing.shared_accesses:
        own = written.get(access.position)
        if access.points:
            continue
        if access.stores and _starts_at_zero(access):
            written.pop(access.position, None)
            written[access.position] = access
        elif own and not access.stores and (last := next(reversed(written.values()))) is not own:
            # The two may be alternatives, of which the arguments choose one.
            choices = {condition for condition in last.conditions if not condition.axes}
            unclear = any(s.kind == "unknown" for choice in choices for s in choice.symbols)
            if not unclear and choices <= {*own.conditions, *access.conditions}:
                return own.position, last.position
    return None


def _starts_at_zero(access: Access) -> bool:
    """Whether the first thread's index is 0."""
    return all(
        any(symbol.axes for symbol in monomial) and index.is_settled
        for index in access.indices
        for monomial, _ in index.terms
    )
