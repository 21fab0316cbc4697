"""The fixes that were clicked in a front end that cannot edit cells."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from gridmagic.languages.python import source as python_source
from gridmagic.languages.python import syntax as cell_syntax
from gridmagic.model.cells import Cell
from gridmagic.model.fix import Edit


class KeptText:
    """Holds each cell's new text until that cell runs with another text than it had."""

    def __init__(self) -> None:
        self._edits: dict[str, Edit] = {}
        """By the text that they change."""
        self._asked_by: dict[str, set[str]] = {}
        """For the text of each checked cell, those that its fixes change."""
        self._fused: set[str] = set()

    def add(self, checked: Cell, edits: Iterable[Edit], *, fuse: bool) -> None:
        """Keep a click's edits. With ``fuse``, the checked cell runs with ``--fuse`` as it is."""
        for edit in edits:
            earlier = self._edits.get(edit.before, edit)
            apart = [old for old in earlier.splices if not any(map(old.overlaps, edit.splices))]
            self._edits[edit.before] = Edit(
                edit.cell, tuple(dict.fromkeys([*apart, *edit.splices]))
            )
            self._asked_by.setdefault(checked.text, set()).add(edit.before)
        if fuse:
            self._fused.add(checked.text)

    def fuses(self, cell: Cell) -> bool:
        return cell.text in self._fused

    def texts_for(self, checked: Cell) -> list[dict[str, str]]:
        """Return the new text of each cell that a checked cell's fixes have changed."""
        wanted = self._asked_by.get(checked.text, ())
        edits = (edit for before, edit in self._edits.items() if before in wanted)
        return [{"name": name_of(edit.cell), "text": edit.after} for edit in edits]

    def cell_runs(self, cell: Cell) -> None:
        """Forget the edits of a cell into which they, or other changes, have been pasted."""
        for before, edit in list(self._edits.items()):
            same_cell = cell.id is not None and cell.id == edit.cell.id
            if cell.text != before and (same_cell or cell.text.strip() == edit.after.strip()):
                del self._edits[before]


def name_of(cell: Cell) -> str:
    """Name a cell by its execution count, and by the first thing that it defines."""
    syntax = cell_syntax.read(cell.text)
    statements = syntax.tree.body if syntax else []
    nodes = (node for one in statements for node in python_source.same_scope(one))
    names = (python_source.bound_name(node) for node in nodes if not isinstance(node, ast.alias))
    number = f"cell [{cell.number}]" if cell.number else "the cell"
    defined = next(filter(None, names), None)
    return f"{number}, which defines {defined}" if defined else number
