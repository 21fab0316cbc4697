"""The error for what the engine cannot run."""

from __future__ import annotations

from typing import Any

from numba.core.errors import NumbaError

from gridmagic.engine.program import Site


class UnsupportedError(NumbaError):  # type: ignore[misc]
    """The kernel uses something that a GPU can run and the CPU engine cannot."""

    def __init__(self, construct: str, loc: Any = None) -> None:
        super().__init__(construct, highlighting=False)
        self.construct = construct + (f" ({Site.at(loc).where})" if loc else "")
