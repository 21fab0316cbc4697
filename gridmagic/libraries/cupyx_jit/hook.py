"""Intercept the launches of ``cupyx.jit.rawkernel``, in both call forms."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any

from gridmagic.model.kernel import Kernel
from gridmagic.model.library import Gate, Hook, Request, Runner
from gridmagic.system.patching import replaced


class _JitHook(Hook):
    """A request is a configuration."""

    def __init__(self, launch: Callable[..., None]) -> None:
        self._run: Runner = lambda args, it: launch(it[0], it[1], it[2], args, it[3], it[4])

    def kernel(self, request: Request) -> Kernel:
        from gridmagic.libraries.cupyx_jit.kernel import JitKernel  # CuPy may still be loading.

        return JitKernel(request[0])

    def runner(self, request: Request) -> Runner:
        return self._run


def intercept(gate: Gate, kind: Any) -> AbstractContextManager[None]:
    """Send every launch of a class of kernels to the gate until the context ends."""
    launch, getframe = kind.__call__, sys._getframe
    enter, own_globals = gate.entrance(_JitHook(launch)), kind.__getitem__.__globals__

    @wraps(launch)  # So that a TypeError names the method that was called.
    def checked_launch(
        kernel: Any, grid: Any, block: Any, args: Any, shared_mem: int = 0, stream: Any = None
    ) -> None:
        frame: Any = getframe(1)
        if frame.f_globals is own_globals:  # The function that `kernel[grid, block]` returns.
            frame = frame.f_back
        enter(frame, (kernel, grid, block, shared_mem, stream), args)

    return replaced(kind, "__call__", checked_launch)
