"""The base of what :func:`gridmagic.fuse` returns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gridmagic.model.kernel import Kernel
from gridmagic.model.library import Entrance


class FusedLauncher:
    """Stands in for a kernel. While a check is in progress, its launches go to ``entrance``."""

    entrance: Entrance | None = None
    """Takes the configuration ``(launcher, grid, block, shared_mem, stream)`` as its request."""

    original: Any
    """The kernel that it stands in for."""

    def launch_fused(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int, stream: Any
    ) -> None:
        """Launch a grid along x, past every hook."""
        raise NotImplementedError

    def as_launched(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int, stream: Any
    ) -> tuple[Any, tuple[int], tuple[Any, ...]] | None:
        """Return the ordinary kernel, grid and arguments of that launch, if it takes just one.

        Counting x fastest, a block has the same number there as in the grid as written.
        """
        return None

    def as_kernel(self) -> Kernel:
        """Describe it for the checks."""
        raise NotImplementedError
