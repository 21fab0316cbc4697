"""Run a kernel of cupyx.jit on the engine, by way of its twin."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gridmagic.system.patching import one_at_a_time


def launch(
    native: Any, grid: Any, block: Any, args: Sequence[Any], shared_mem: int = 0, stream: Any = None
) -> None:
    """Stand in for a kernel's ``__call__``."""
    from gridmagic.libraries.cupy.cpu import launcher  # The engine takes a while to import.
    from gridmagic.libraries.cupyx_jit.twin import twin_of

    with one_at_a_time:  # The stand-in for CuPy is away while a kernel is transpiled.
        twin = twin_of(native, args)
        together, values = twin.result.enable_cooperative_groups, twin.arguments(args)
        launcher.launch(twin.kernel, grid, block, values, shared_mem, stream, together)
