"""Everything that knows IPython. Its modules are imported only once they are needed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from gridmagic.core.report import Report
    from gridmagic.notebook.magics import GridMagics

_loaded: GridMagics | None = None


def load_ipython_extension(shell: InteractiveShell) -> None:
    """Add the magics to a shell, and turn CPU mode on where there is no GPU."""
    from gridmagic.notebook.magics import GridMagics

    global _loaded
    unload_ipython_extension(shell)
    _loaded = GridMagics(shell)


def unload_ipython_extension(shell: InteractiveShell) -> None:
    """Leave the shell and the libraries as they were before the extension was loaded."""
    global _loaded
    if _loaded is not None:
        _loaded.unload()
        _loaded = None


def last_report() -> Report | None:
    """Return the report of the last checked cell that has finished, if there is one."""
    return _loaded.session.last_report if _loaded else None


def explore(
    grid: int | Sequence[int], block: int | Sequence[int], shape: int | Sequence[int] | None = None
) -> Any:
    """Return the launch widget with live controls for grid, block, array shape and device."""
    from gridmagic.notebook.explorer import Explorer

    return Explorer(grid, block, shape)
