"""What the checker and the fixes may know of a notebook."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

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


class CellSpan(NamedTuple):
    """A stretch of a cell's text."""

    cell: Cell
    start: int
    end: int


def dropped_lines(cell: Cell) -> int:
    """Return by how many lines a cell's text is ahead of its code: IPython drops leading blanks."""
    code = cell.text.lstrip()
    return 0 if code.startswith("%%gridcheck") else cell.text[: -len(code) or None].count("\n")


class Notebook(Protocol):
    """The cells that have run in a shell."""

    @property
    def namespace(self) -> dict[str, Any]:
        """The globals that the cells run in."""

    def history(self) -> Sequence[Cell]:
        """Return the cells in the order in which they ran, the running one last."""

    def cell_of(self, filename: str) -> Cell | None:
        """Return the cell that code with this ``co_filename`` was compiled from."""

    def lines_run(self, cell: Cell) -> float:
        """Return the line of its text at which a cell failed, or is now; infinity if it ended."""

    def last_change(self, name: str) -> int:
        """Return the position in the history of the last cell that was seen to change a global."""

    def fuse_option(self) -> Splice:
        """Return the change that makes the running cell run with ``--fuse``."""
