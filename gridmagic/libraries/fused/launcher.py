"""The base of what :func:`gridmagic.fuse` returns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gridmagic.model.kernel import Kernel
from gridmagic.model.library import Entrance


class FusedLauncher:
    """Has its kernel's call syntax. While a check is in progress, that leads to ``entrance``."""

    entrance: Entrance | None = None
    """Takes the configuration ``(launcher, grid, block, shared_mem, stream)`` as its request."""

    def launch_fused(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int, stream: Any
    ) -> None:
        """Launch a grid along x, unchecked."""
        raise NotImplementedError

    def as_kernel(self) -> Kernel:
        """Describe it for the checks."""
        raise NotImplementedError
