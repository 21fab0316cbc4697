"""The kernel's part in a click on a fix."""

from __future__ import annotations

from typing import Any

from gridmagic.core.report import Report
from gridmagic.model.cells import Cell


class Click:
    """Serves the buttons of one report. ``launch`` is a position in its launches."""

    def __init__(self, report: Report, cell: Cell, fused_cells: set[str]) -> None:
        self._cell, self._fused_cells = cell, fused_cells
        self._edits = {at: e.rewrite.edits[0] for at, e in enumerate(report.launches) if e.rewrite}

    def plan(self, launch: int) -> dict[str, Any]:
        edit = self._edits[launch]
        checked = {"before": edit.before, "after": edit.after, "cell_id": edit.cell.id}
        return {"definitions": [], "checked": checked, "run_definitions": False, "work_done": None}

    def rebind(self, launch: int) -> None:
        """``--fuse`` needs no name bound."""

    def fuse(self, launch: int) -> list[str]:
        self._fused_cells.add(self._cell.text)
        return [self._edits[launch].after]
