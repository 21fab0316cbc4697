"""The cells that a shell has run, as the fixes need them."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from traceback import walk_stack, walk_tb
from types import FrameType
from typing import Any

from gridmagic.languages.python.syntax import split_lines
from gridmagic.model.cells import Cell, dropped_lines
from gridmagic.model.fix import Edit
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
        self._failed_at: dict[Cell, float] = {}
        self._changed_at: dict[str, int] = {}
        self._at_start: dict[str, int] = {}
        """The ``id`` of each global's value as the running cell began."""
        for number, text in enumerate(shell.history_manager.input_hist_raw):
            if text:
                self._add(Cell(text, number))

    @property
    def namespace(self) -> dict[str, Any]:
        return self._shell.user_ns  # type: ignore[no-any-return]

    def add(self, info: Any) -> None:
        """Note the cell that is about to run."""
        self._at_start = self._identities()
        number = len(self._shell.history_manager.input_hist_raw) if info.store_history else None
        self._add(Cell(info.raw_cell, number, self._cell_id()))

    def finish(self, error: BaseException | None) -> None:
        """Note what the running cell has changed, and how far it got."""
        changed = self._identities().items() - self._at_start.items()
        self._changed_at.update((name, len(self._cells) - 1) for name, _ in changed)
        self._at_start = {}
        if error:  # Only a syntax error has no frame in the cell.
            cell = self._cells[-1]
            self._failed_at[cell] = self._line_among(walk_tb(error.__traceback__), cell) or 0

    def record(self, edit: Edit) -> None:
        """Note that a cell was edited, and put into effect without being run."""
        edited = replace(edit.cell, text=edit.after)
        self._cells = [edited if cell == edit.cell else cell for cell in self._cells]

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

    def lines_run(self, cell: Cell) -> float:
        if cell in self._failed_at:
            return self._failed_at[cell]
        if cell is not self._cells[-1]:
            return math.inf
        return self._line_among(reversed([*walk_stack(sys._getframe())]), cell) or math.inf

    def last_change(self, name: str) -> int:
        if self._at_start and self._at_start.get(name) != id(self.namespace.get(name)):
            return len(self._cells) - 1
        return self._changed_at.get(name, 0)

    def _cell_id(self) -> str | None:
        """Return the front end's name for the cell in the request that is being served."""
        metadata = getattr(self._shell, "parent_header", {}).get("metadata", {})
        return metadata.get("cellId") or metadata.get("colab", {}).get("cell_id")  # type: ignore[no-any-return]

    def _identities(self) -> dict[str, int]:
        return {name: id(value) for name, value in self.namespace.copy().items()}

    def _line_among(self, frames: Iterable[tuple[FrameType, int]], cell: Cell) -> float | None:
        """Return the line of a cell that the outermost of its frames is at."""
        for frame, line in frames:
            if (found := self.cell_of(frame.f_code.co_filename)) and found.text == cell.text:
                line += dropped_lines(cell)
                is_magic = "".join(split_lines(cell.text)[line - 1 : line]).lstrip()[:2] == "%%"
                return math.inf if is_magic else line  # The magic runs all that is below it.
        return None

    def fuse_option(self) -> Splice:
        return header.fuse_option(self._cells[-1].text, self.standing_options)
