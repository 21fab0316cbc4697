"""The cells that a shell has run, as the rewriters need them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gridmagic.model.cells import Cell
from gridmagic.model.splices import Splice
from gridmagic.notebook import header


class History:
    """A :class:`gridmagic.model.cells.Notebook` over IPython's input history."""

    def __init__(self, shell: Any) -> None:
        self.standing_options = ""
        """The options of ``%gridcheck on``, as typed."""
        self._shell = shell
        # Cells from before the extension was loaded have no id, and have lost trailing newlines.
        self._cells: list[Cell] = []
        self._by_number: dict[int | None, Cell] = {}
        self._by_file: dict[str, Cell] = {}
        for number, text in enumerate(shell.history_manager.input_hist_raw):
            if text:
                self._add(Cell(text, number))

    @property
    def namespace(self) -> dict[str, Any]:
        return self._shell.user_ns  # type: ignore[no-any-return]

    def add(self, info: Any) -> None:
        """Note the cell that is about to run."""
        number = len(self._shell.history_manager.input_hist_raw) if info.store_history else None
        self._add(Cell(info.raw_cell, number, getattr(info, "cell_id", None)))

    def _add(self, cell: Cell) -> None:
        self._cells.append(cell)
        self._by_number[cell.number] = cell
        # A Jupyter kernel names a cell's file after its text alone.
        self._by_file[self._shell.compile.get_code_name(cell.text, cell.text, 0)] = cell

    def history(self) -> Sequence[Cell]:
        return self._cells

    def cell_of(self, filename: str) -> Cell | None:
        numbers = getattr(self._shell.compile, "_filename_map", {})  # New in IPython 8.
        return self._by_file.get(filename) or self._by_number.get(numbers.get(filename, -1))

    def fuse_option(self) -> Splice:
        return header.fuse_option(self._cells[-1].text, self.standing_options)
