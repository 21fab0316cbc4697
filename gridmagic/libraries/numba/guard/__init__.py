"""A guarded copy of a Numba kernel, which tests each index against its axis on a GPU."""

from __future__ import annotations

from typing import Any

from gridmagic.libraries.guarded.flight import as_launched
from gridmagic.libraries.numba.kernel import NumbaKernel
from gridmagic.model.call import Call
from gridmagic.model.guard import Guard, UnguardedError


def prepared(overload: Any, config: Any, call: Call, keep_going: bool) -> Guard:
    """Prepare a launch. ``config`` is Numba's own object for its configuration."""
    try:
        from gridmagic.libraries.numba.guard import launch
    except ImportError:
        raise UnguardedError("a guarded copy takes numba-cuda 0.22 or later") from None
    args = tuple(call.args)
    if call.kernel.fused:
        dispatcher, grid, args = as_launched(call)
        config = dispatcher.configure(grid, call.block, call.stream, call.shared_mem)
        overload = NumbaKernel(dispatcher, config=config)._compile(args)
    if overload is None or config is None:
        raise UnguardedError("Numba rejects the launch")
    return launch.prepared(overload, config, args, call, keep_going)
