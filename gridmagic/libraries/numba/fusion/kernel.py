"""Answers about a fused Numba kernel: the original's, but for what the copy needs more."""

from __future__ import annotations

from typing import Any

from gridmagic.libraries.numba.fusion.launcher import SAMPLE_ARGUMENT
from gridmagic.libraries.numba.kernel import NumbaKernel


class FusedNumbaKernel(NumbaKernel):
    """The original kernel, behind a launcher."""

    fused = True

    def __init__(self, launcher: Any) -> None:
        super().__init__(launcher.original)
        self.numpy_dimensions = "accepted"  # The launcher converts the grid's.
        self._copy = NumbaKernel(launcher)

    def _compile(self, args: tuple[Any, ...]) -> Any:
        return self._copy._compile((*args, SAMPLE_ARGUMENT))
