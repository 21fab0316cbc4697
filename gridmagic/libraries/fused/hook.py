"""Intercept the launches of fused kernels, so that the grid is judged as it is written."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from gridmagic.libraries.fused.launcher import FusedLauncher
from gridmagic.model.kernel import Kernel
from gridmagic.model.library import Gate, Hook, Request, Runner
from gridmagic.system.patching import replaced


class _FusedHook(Hook):
    """A request is a configuration, with the launcher as its kernel."""

    def kernel(self, request: Request) -> Kernel:
        launcher: FusedLauncher = request[0]
        return launcher.as_kernel()

    def runner(self, request: Request) -> Runner:
        return _launch


def intercept(gate: Gate) -> AbstractContextManager[None]:
    """Send every launch to the gate until the context ends."""
    return replaced(FusedLauncher, "entrance", gate.entrance(_FusedHook()))


def _launch(args: Sequence[Any], request: Request) -> None:
    launcher, grid, block, shared_mem, stream = request
    launcher.launch_fused(grid, block, args, shared_mem, stream)
