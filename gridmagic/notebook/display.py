"""Put a report into a cell's output, and keep it live for as long as that is of use."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gridmagic.core.report import Report
from gridmagic.model.cells import Cell
from gridmagic.model.launch import Trace
from gridmagic.notebook import bundle, underlines
from gridmagic.notebook.click import Click
from gridmagic.notebook.history import History
from gridmagic.notebook.kept import KeptText

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

MAX_LIVE = 100
"""Past this many live reports, the oldest become still pictures."""


class Display:
    """Shows the reports of one shell."""

    def __init__(self, shell: InteractiveShell, history: History, kept: KeptText) -> None:
        self._shell = shell
        self._history = history
        self._kept = kept
        self._live: list[_LiveReport] = []
        # A terminal has no use for widgets. A kernel imports them now, not to delay a report.
        self._widgets = (
            importlib.import_module("gridmagic.notebook.widget")
            if hasattr(shell, "kernel")
            else None
        )

    def show(self, report: Report) -> Callable[[], None]:
        """Show the report of the cell that has just run. Return a function that redraws it."""
        cell = self._running_cell()
        click = Click(report, cell, self._history, self._kept)
        data = self._data(report, cell, click)
        outputs = bundle.Outputs({"underlines": underlines.of(report, self._history)})
        if self._widgets is None or bundle.is_unattended():
            outputs.show(data)
            return lambda: outputs.update(self._data(report, cell, click))
        traces = {at: launch.trace for at, launch in enumerate(report.launches) if launch.trace}
        live = _LiveReport(cell, outputs, traces)
        live.widget = self._widgets.ReportWidget(
            {"detail": live.detail, "plan": click.plan, "bind": click.bind, "keep": click.keep},
            outputs,
            report=data,
        )
        outputs.show(data, live.widget)
        self._live.append(live)
        self._release_older(cell)
        return lambda: live.widget.set_trait("report", self._data(report, cell, click))

    def close(self) -> None:
        """Release whatever the shown reports still hold. Their pictures stay."""
        while self._live:
            self._live.pop().freeze()

    def _data(self, report: Report, cell: Cell, click: Click) -> dict[str, Any]:
        """Return a report's JSON data, with what its buttons need to say."""
        data = report.to_dict(edits=False)  # Whole cells are too much to save.
        return data | {"caution": click.caution, "kept": self._kept.texts_for(cell)}

    def _running_cell(self) -> Cell:
        history = self._history.history()
        return history[-1] if history else Cell("")

    def _release_older(self, cell: Cell) -> None:
        for position, older in enumerate(self._live[::-1]):
            ran_again = older.cell is not cell and (
                older.cell.id == cell.id if cell.id else older.cell.text == cell.text
            )
            if ran_again and cell.id:
                older.widget.close()  # Its output is gone.
            elif ran_again or position >= MAX_LIVE:
                older.freeze()
            else:
                continue
            self._live.remove(older)


@dataclass(eq=False)
class _LiveReport:
    """A report whose view can ask the kernel."""

    cell: Cell
    outputs: bundle.Outputs
    traces: dict[int, Trace]
    widget: Any = None

    def detail(self, launch: int, query: dict[str, Any]) -> dict[str, Any]:
        return self.traces[launch].detail(query)

    def freeze(self) -> None:
        """Close the widget, leaving a picture where its view would vanish with it."""
        self.outputs.freeze()
        self.widget.close()
