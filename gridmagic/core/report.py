"""The record of one check, and its versioned JSON."""

from __future__ import annotations

import json
from collections.abc import Hashable
from dataclasses import asdict, fields
from typing import Any

from gridmagic.model.devices import Device
from gridmagic.model.finding import Finding
from gridmagic.model.fix import Fix
from gridmagic.model.launch import Launch
from gridmagic.model.occupancy import occupancy_of
from gridmagic.model.options import Options
from gridmagic.model.overlay import overlays_of
from gridmagic.views import text

FORMAT = 2
"""The version of the JSON. Notebooks store it, so a change of meaning needs a migration."""

MAX_ENTRIES = 1000
"""Past this many entries, new configurations are summarised per call site."""

MAX_TRACES = 16
"""How many traces are kept to be drawn; launches with findings may use as many again."""


class Report:
    """Every launch of one checked cell or ``with`` block, in order of first occurrence."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.launches: list[Launch] = []
        self.device: Device | None = None
        """What the launches were judged against; ``None`` until there is one."""
        self.remarks: list[str] = []
        """What could not be checked at all."""
        self.hook_failed = False
        """Whether the launches of a library that gridmagic supports went unseen."""
        self._entries: dict[Hashable, Launch] = {}
        self._traces = 0
        self._fixes: dict[Fix, None] = {}  # One that arrives late must not renumber the others.

    def add(self, launch: Launch) -> Launch:
        """Count a launch, and return the entry that now stands for it."""
        site = launch.site  # Its fields are quicker to hash than it is.
        place = (site.file, site.line, site.cell, launch.kernel, launch.library, launch.outcome)
        key: Hashable = (place, launch.grid, launch.block, launch.shared_mem, launch.findings)
        if len(self.launches) >= MAX_ENTRIES and key not in self._entries:
            # Each kind of finding keeps an entry of its own, so no error is ever dropped.
            key = (place, frozenset((found.code, found.severity) for found in launch.findings))
            launch.summary = True
        entry = self._entries.setdefault(key, launch)
        if entry is launch:
            self.launches.append(launch)
            if launch.trace is not None:
                self._limit_traces(launch)
        else:
            entry.count += launch.count
        return entry

    def _limit_traces(self, launch: Launch) -> None:
        if self._traces < MAX_TRACES * (2 if launch.findings else 1):
            self._traces += 1
        else:
            launch.trace = None

    @property
    def needs_attention(self) -> bool:
        """Whether there is a warning, an error, or a library that went unchecked."""
        return self.hook_failed or any(
            launch.outcome == "refused" or any(f.severity != "note" for f in launch.findings)
            for launch in self.launches
        )

    @property
    def fixes(self) -> list[Fix]:
        """Every fix that is offered, once. A fix's position is its ``id`` in the JSON."""
        findings = (finding for launch in self.launches for finding in launch.findings)
        self._fixes |= dict.fromkeys(fix for finding in findings for fix in finding.fixes)
        return list(self._fixes)

    def to_dict(self, *, edits: bool = True) -> dict[str, Any]:
        """Return the data that every view is drawn from; without ``edits``, no cell's text."""
        fix_data = _FixWriter(self.fixes, edits)
        return {
            "format": FORMAT,
            "device": self.device and asdict(self.device),
            "options": asdict(self.options),
            "remarks": list(self.remarks),
            "launches": [_launch_data(launch, self.device, fix_data) for launch in self.launches],
        }

    def to_json(self) -> str:
        """Return :meth:`to_dict` as JSON text."""
        return json.dumps(self.to_dict())

    def __str__(self) -> str:
        return text.render(self.to_dict())

    __repr__ = __str__


def _launch_data(launch: Launch, device: Device | None, fix_data: _FixWriter) -> dict[str, Any]:
    occupancy = device and occupancy_of(launch, device)
    return _fields(launch) | {
        "site": _fields(launch.site),
        "rewrite": launch.rewrite and fix_data(launch.rewrite),
        "findings": [_finding_data(finding, fix_data) for finding in launch.findings],
        "arguments": [_fields(argument) for argument in launch.arguments],
        "checked": [_fields(aspect) for aspect in launch.checked],
        "resources": launch.resources and _fields(launch.resources),
        "occupancy": occupancy and _fields(occupancy),
        "overlays": [_fields(overlay) for overlay in overlays_of(launch)],
        "trace": launch.trace and launch.trace.summary(),
    }


def _finding_data(finding: Finding, fix_data: _FixWriter) -> dict[str, Any]:
    return _fields(finding) | {
        "culprits": [_fields(culprit) for culprit in finding.culprits],
        "fixes": list(map(fix_data, finding.fixes)),
    }


class _FixWriter:
    """Gives a fix in full where it first occurs, and by its ``id`` alone after that."""

    def __init__(self, fixes: list[Fix], with_edits: bool) -> None:
        self._ids = {fix: position for position, fix in enumerate(fixes)}
        self._written: set[int] = set()
        self._with_edits = with_edits

    def __call__(self, fix: Fix) -> dict[str, Any]:
        number = self._ids[fix]
        if number in self._written:
            return {"id": number}
        self._written.add(number)
        edits = [
            {"before": edit.before, "after": edit.after, "cell_id": edit.cell.id}
            for edit in (fix.edits if self._with_edits else ())
        ]
        texts = {"title": fix.title, "diff": fix.diff, "plain": fix.plain, "trial": fix.trial}
        return {"id": number, **texts, "edits": edits}


def _fields(record: Any) -> dict[str, Any]:
    """Like ``asdict``, less the deep copy, which would take most of a long report's time."""
    return {field.name: getattr(record, field.name) for field in fields(record) if field.repr}
