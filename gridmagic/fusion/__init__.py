"""Fuse a grid of any shape into x, where the limit is 2^31-1 blocks and not 65,535.

Each library has a rewriter: a module named in ``REWRITERS`` with the functions ``fuse``,
``launcher_for``, ``offer`` and ``recheck``. What they return or write is a *launcher*: an object
with the kernel's call syntax and a method ``launch_fused(grid, block, args, ...)``, which makes the
physical launches. While ``sys.fused_launch_hook`` exists, it calls that in the method's place.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from gridmagic.call import Call
from gridmagic.cells import Notebook
from gridmagic.fusion.errors import DeclinedError, NotEditableError
from gridmagic.fusion.registers import check_block_fits
from gridmagic.launch import Rewrite

__all__ = [
    "DeclinedError",
    "fuse",
    "is_launcher",
    "is_physical",
    "launcher_for",
    "library_of",
    "offer",
    "recheck",
]

REWRITERS = {"numba": "gridmagic.fusion.numba", "cupy": "gridmagic.fusion.cupy"}

_offers: WeakKeyDictionary[Notebook, tuple[int, dict[Any, Rewrite]]] = WeakKeyDictionary()
"""The offers of a notebook's latest cell, since a dry run may ask once for each of many grids."""


def fuse(kernel: Any) -> Any:
    """Return a launcher with the kernel's call syntax that takes any grid.

    The kernel itself is left as it is. Raises :class:`DeclinedError`, with the reason and a way
    out, if the rewrite cannot be verified.
    """
    if is_launcher(kernel):
        return kernel
    return _rewriter(library_of(kernel)).fuse(kernel)


def launcher_for(call: Call) -> Any:
    """Return what runs a call's kernel fused, verified for that call, and not judged again."""
    from gridmagic.fusion.templates.grid import fused_launches

    try:
        fused_launches(call.grid)  # type: ignore[no-untyped-call]
    except ValueError as excess:
        raise DeclinedError(f"even fused, a {excess}. Use a grid-stride loop.") from None
    launcher = _rewriter(call.kernel.library).launcher_for(call)
    check_block_fits(call, launcher)
    return _Judged(launcher)


def offer(call: Call, notebook: Notebook) -> Rewrite:
    """Return the verified cell edits that fuse a call's kernel."""
    launcher_for(call)
    cells_run, offers = _offers.get(notebook, (0, {}))
    if cells_run != len(notebook.history()):
        _, offers = _offers[notebook] = len(notebook.history()), {}
    key = call.kernel.native, call.frame.f_code, call.frame.f_lasti, call.block
    if key not in offers:
        try:
            offers[key] = _rewriter(call.kernel.library).offer(call, notebook)
        except NotEditableError:
            offers[key] = Rewrite((notebook.add_fuse_option(),))
    return offers[key]


def recheck(call: Call) -> None:
    """Raise ``DeclinedError`` if a launcher's kernel has been edited to read the physical grid."""
    _rewriter(call.kernel.library).recheck(call.kernel.native)


def is_physical(call: Call) -> bool:
    """Whether a fused launcher made this call, as its way of running a logical grid."""
    code = call.frame.f_code
    return code.co_name == "launch_fused" and any("fused_" in name for name in code.co_names)


def is_launcher(kernel: object) -> bool:
    """Whether a kernel is fused already."""
    return hasattr(type(kernel), "launch_fused")


def library_of(kernel: object) -> str:
    """Return the library that a kernel belongs to."""
    for base in type(kernel).__mro__:
        if base.__name__ in ("CUDADispatcher", "FakeCUDAKernel"):
            return "numba"
        if base.__name__ == "RawKernel":
            return "cupy"
    if is_launcher(kernel):  # A Numba launcher is a dispatcher itself.
        return "cupy"
    raise TypeError(
        f"a kernel is a @cuda.jit function or a cupy.RawKernel, not a {type(kernel).__name__}"
    )


class _Judged:
    """A launcher, in either library's call syntax, that does not call the launch hook."""

    def __init__(self, launcher: Any) -> None:
        self._launch = launcher.launch_fused

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        self._launch(*args, **kwargs)

    def __getitem__(self, config: tuple[Any, ...]) -> Callable[..., None]:
        launch, (grid, block, *options) = self._launch, config
        return lambda *args: launch(grid, block, args, *options)


def _rewriter(library: str) -> Any:
    return importlib.import_module(REWRITERS[library])
