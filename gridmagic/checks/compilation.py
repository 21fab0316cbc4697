"""Kernels that do not compile, which a dry run would otherwise pass."""

from __future__ import annotations

from collections.abc import Iterator

from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.finding import Finding
from gridmagic.model.premises import notes_premises


@notes_premises
def compilation(call: Call, device: Device) -> Iterator[Finding]:
    """Find a kernel that cannot be had. A real launch raises the library's own error instead."""
    if call.dry_run and (reason := call.kernel.compile_error(call, device)):
        yield Finding("compile-error", "error", reason)
