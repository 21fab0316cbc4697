"""Where the extension underlines each finding."""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

from gridmagic.core.report import Report
from gridmagic.languages.python.syntax import split_lines
from gridmagic.model.cells import CellSpan, Notebook, dropped_lines
from gridmagic.model.launch import CallSite

MAX_UNDERLINES = 50


def of(report: Report, notebook: Notebook) -> list[dict[str, Any]]:
    """Return one underline for each span and kind of finding."""
    found: dict[tuple[object, ...], dict[str, Any]] = {}
    for position, launch in enumerate(report.launches):
        for number, (finding, span) in enumerate(zip_longest(launch.findings, launch.spans)):
            key = launch.site, finding.code, span
            known = (launch.site, finding.code) in {other[:2] for other in found}
            if (span is None and known) or key in found or len(found) == MAX_UNDERLINES:
                continue
            if span := span or _line(launch.site, notebook):
                place = {"cell_id": span.cell.id, "cell_text": span.cell.text}
                offsets = {"start": span.start, "end": span.end}
                found[key] = {"launch": position, "finding": number, **place, **offsets}
    return list(found.values())


def _line(site: CallSite, notebook: Notebook) -> CellSpan | None:
    """Return a launch's whole line, where its parts cannot be told apart, as under ``%time``."""
    if (cell := notebook.cell_of(site.file)) is None:
        return None
    *above, line = split_lines(cell.text)[: site.line + dropped_lines(cell)]
    start = sum(map(len, above))
    return CellSpan(cell, start + len(line) - len(line.lstrip()), start + len(line.rstrip()))
