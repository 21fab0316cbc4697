"""Answers about a fused Numba kernel: the original's, but for what the copy has of its own."""

from __future__ import annotations

from typing import Any

from gridmagic.libraries.numba import stale
from gridmagic.libraries.numba.kernel import NumbaKernel
from gridmagic.model.call import Call
from gridmagic.model.stale import StaleGlobal


class FusedNumbaKernel(NumbaKernel):
    """The original kernel, behind a launcher."""

    fused = True

    def __init__(self, launcher: Any) -> None:
        super().__init__(launcher.original)
        self.launcher = launcher
        self.numpy_dimensions = "accepted"  # The launcher converts them.

    def stale_globals(self, call: Call) -> list[StaleGlobal]:
        return stale.in_launch(self.native, call, self.launcher.changes)

    def _compile(self, args: tuple[Any, ...]) -> Any:
        return self.launcher.overload_for(args)
