"""What the checker and the fixes may know of a notebook."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from gridmagic.model.splices import Splice


@dataclass(frozen=True)
class Cell:
    """One execution of a cell."""

    text: str
    """As the user typed it, magics and all."""
    number: int | None = None
    """Its execution count."""
    id: str | None = None
    """The front end's name for it, where the front end sent one."""


class Notebook(Protocol):
    """The cells that have run in a shell."""

    @property
    def namespace(self) -> dict[str, Any]:
        """The globals that the cells run in."""

    def history(self) -> Sequence[Cell]:
        """Return the cells in the order in which they ran, the running one last."""

    def cell_of(self, filename: str) -> Cell | None:
        """Return the cell that code with this ``co_filename`` was compiled from."""

    def fuse_option(self) -> Splice:
        """Return the change that makes the running cell run with ``--fuse``."""
