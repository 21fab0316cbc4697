"""A global that has changed since its value was compiled into the kernel."""

from __future__ import annotations

from collections.abc import Iterator

from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.finding import Finding
from gridmagic.model.premises import notes_premises
from gridmagic.model.stale import what_changed


@notes_premises
def stale_globals(call: Call, device: Device) -> Iterator[Finding]:
    """Find a launch that runs with the old value of a global."""
    if not (stale := call.kernel.stale_globals(call)):
        return
    first, *others = stale
    used = "the old value" if first.old is None or others else f"the old value, {first.old}"
    functions = dict.fromkeys([*(one.function for one in stale), call.kernel.name])
    yield Finding(
        "stale-global",
        "warning",
        f"{what_changed(stale)}, so this launch uses {used}. A compiled kernel keeps its globals "
        f"as constants. Pass the value as an argument, or define {' and '.join(functions)} again.",
    )
