"""Fuse a grid of any shape into x, where the limit is 2^31-1 blocks and not 65,535."""

from __future__ import annotations

from typing import Any

from gridmagic import libraries
from gridmagic.libraries.fused.launcher import FusedLauncher
from gridmagic.model.errors import DeclinedError

__all__ = ["DeclinedError", "fuse"]


def fuse(kernel: Any) -> Any:
    """Return a stand-in for a kernel, with the same call syntax, that takes any grid.

    Use it as a decorator above ``@cuda.jit`` or ``@jit.rawkernel()``, or call it on a
    ``cupy.RawKernel``. The kernel itself is left as it is. Raises :class:`DeclinedError`, with the
    reason and a way out, if the rewrite cannot be verified.
    """
    if isinstance(kernel, FusedLauncher):
        return kernel
    for library in libraries.LIBRARIES:
        if found := library.kernel_of(kernel):
            return found.fuse()
    raise TypeError(
        f"a kernel is a @cuda.jit function or a cupy.RawKernel, not a {type(kernel).__name__}"
    )
