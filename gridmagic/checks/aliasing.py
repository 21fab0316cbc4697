"""Host arrays that are passed twice, to a library that copies each to the GPU and back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from gridmagic.checks.written import argument_expression
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.finding import Finding
from gridmagic.model.premises import notes_premises


@notes_premises
def aliased_arguments(call: Call, device: Device) -> Iterator[Finding]:
    """Find a result that is overwritten when a later argument is copied back."""
    copied_back, args = call.kernel.copied_back, call.args
    if copied_back is None or not call.lists_arguments:
        return
    stored = {each.position for each in call.kernel.indexing(call.block).accesses if each.stores}
    for position in sorted(stored & set(range(len(args) - 1))):
        if copied_back(args[position]) is None and not hasattr(args[position], "__array_struct__"):
            call.premises.same(args, position, type)
        elif (later := _note_overwriter(call, position, copied_back)) is not None:
            yield _finding(call, position, later)
            return


def _note_overwriter(call: Call, position: int, copied_back: Callable[[Any], Any]) -> int | None:
    """Return the first later argument that shares an argument's memory, and rely on that."""
    import numpy as np

    def overwriter(args: Sequence[Any]) -> int | None:
        result, *others = map(copied_back, args[position:])
        for later, other in enumerate(others, position + 1):
            if result is not None and other is not None and np.shares_memory(result, other):
                return later
        return None

    found = overwriter(call.args)
    call.premises.relations.append(lambda _, args: overwriter(args) == found)
    return found


def _finding(call: Call, position: int, later: int) -> Finding:
    result, other = call.arguments[position].name, call.arguments[later].name
    dialect = call.kernel.dialect
    device_copy = dialect.on_device.format(array=argument_expression(call, position))
    message = (
        f"`{result}` and `{other}` are the same host memory. {dialect.name} copies each to the "
        f"GPU and copies `{other}` back last, over what the kernel wrote to `{result}`. "
        f"Pass a copy as `{other}`, or make one device array with {device_copy} for both."
    )
    return Finding("aliased-argument", "warning", message, result, argument=later)
