"""The kernel's part in a click on a fix: the edits to make, and putting them into effect.

Edits come from here, never from an output, so a forged output can cause none.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from gridmagic.core.report import Report
from gridmagic.fixes.definitions import definition_of
from gridmagic.model.cells import Cell
from gridmagic.model.fix import Edit, Fix, merged
from gridmagic.notebook.history import History
from gridmagic.notebook.kept import KeptText, name_of

_INPUTS = "its inputs may need making again before you run it."


class Click:
    """Serves the buttons of one report. ``fix`` is a position in the report's fixes.

    Raises ``ValueError``, with a message for the user, where a click must change nothing.
    """

    def __init__(self, report: Report, cell: Cell, history: History, kept: KeptText) -> None:
        self._report, self._cell, self._history, self._kept = report, cell, history, kept

    @property
    def caution(self) -> str | None:
        """Say why no button offers to run the cell again, if none may."""
        launches = self._report.launches
        # A launch on the CPU may be refused for what it did as it ran.
        ran = any(launch.outcome in ("ran", "fused") or launch.on_cpu for launch in launches)
        if not ran and not any(fix.nested for fix in self._report.fixes):
            return None
        if any(launch.outcome == "refused" for launch in launches):
            return f"The cell stopped part-way, so {_INPUTS}"
        return f"The cell has done its work once, so {_INPUTS}"

    def plan(self, fix: int) -> dict[str, Any]:
        """Tell the extension which cells to edit."""
        edits = edits_of(self._fixes(fix))
        own = next(filter(self._is_of_checked_cell, edits), Edit(self._cell, ()))
        others = [_edit_data(edit) for edit in edits if edit is not own]
        return {"edits": others, "checked": _edit_data(own)}

    def bind(self, fix: int) -> str | None:
        """Catch up with the extension's edits, running no cell. Say what is left to the user."""
        fixes = self._fixes(fix)
        unbound = self._take_effect(fixes)
        for edit in edits_of(fixes):
            self._history.record(edit)
        return f"The edit takes effect when you run {_listed(unbound)}." if unbound else None

    def keep(self, fix: int) -> dict[str, Any]:
        """Do what can be done where no cell can be edited, and return the texts to paste."""
        fixes = self._fixes(fix)
        edits, fuses = edits_of(fixes), fixes[0].fuses
        unbound, own = self._take_effect(fixes), any(map(self._is_of_checked_cell, edits))
        self._kept.add(self._cell, edits, fuse=fuses and own)
        if unbound or (own and not fuses):
            message = "This front end cannot edit cells. Paste in the new text, and run it."
        else:
            message = (
                "The fix is now in effect: run this cell again. The text of the cells is "
                "unchanged, so paste in the new text to keep the fix after a restart."
            )
        return {"message": message, "cells": self._kept.texts_for(self._cell)}

    def _fixes(self, position: int) -> list[Fix]:
        """Return the fixes that a button stands for, unless their definitions were replaced."""
        fixes = together_with(self._report.fixes[position], self._report)
        edited = {edit.after.rstrip() for edit in edits_of(fixes)}
        for binding in (binding for fix in fixes for binding in fix.bindings if binding.cell):
            found = definition_of(binding.name, self._history)
            assert binding.cell is not None
            texts = {binding.cell.text.rstrip(), *edited}
            gone = binding.name not in self._history.namespace
            if gone or found is None or found.cell.text.rstrip() not in texts:
                raise ValueError(
                    f"Nothing was changed: {binding.name} has been defined anew since this "
                    "report. Run this cell again for a new offer."
                )
        return fixes

    def _take_effect(self, fixes: list[Fix]) -> list[Cell]:
        """Bind the names that the edits define. Return the other cells that have yet to run."""
        namespace = self._history.namespace
        bindings = {binding.name: binding for fix in fixes for binding in fix.bindings}
        namespace.update({name: b.new_value(namespace.get(name)) for name, b in bindings.items()})
        bound = {binding.cell for binding in bindings.values()}
        others = (edit for edit in edits_of(fixes) if not self._is_of_checked_cell(edit))
        return [edit.cell for edit in others if edit.cell not in bound]

    def _is_of_checked_cell(self, edit: Edit) -> bool:
        return edit.before == self._cell.text


def together_with(fix: Fix, report: Report) -> list[Fix]:
    """Return the fixes that one click applies."""
    return [other for other in report.fixes if other.fuses] if fix.fuses else [fix]


def edits_of(fixes: Iterable[Fix]) -> tuple[Edit, ...]:
    return merged(edit for fix in fixes for edit in fix.edits)


def _edit_data(edit: Edit) -> dict[str, Any]:
    changes = sorted(edit.splices, key=lambda splice: splice[:2])
    return {"before": edit.before, "after": edit.after, "cell_id": edit.cell.id, "changes": changes}


def _listed(cells: list[Cell]) -> str:
    return " and ".join(map(name_of, cells))
