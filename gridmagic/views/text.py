"""A report as a text table, for terminals, logs and front ends that show nothing richer."""

from __future__ import annotations

from pathlib import PurePath
from typing import Any

from gridmagic.model.wording import counted

NO_LAUNCHES = "gridcheck: no launches. CuPy's built-in and elementwise kernels are not checked."
MAX_ROWS = 40
"""Past this many entries, only those with something to say are listed."""


def render(report: dict[str, Any]) -> str:
    """Draw a report's JSON data."""
    launches = report["launches"]
    if not launches:
        return "\n".join(report["remarks"]) or NO_LAUNCHES
    listed = [
        launch
        for position, launch in enumerate(launches)
        if position < MAX_ROWS or launch["findings"] or launch["outcome"] != "ran"
    ]
    rows = [(*row(launch), _unchecked(launch)) for launch in listed]
    heading, *texts = _aligned(
        [("kernel", "grid", "block", "count", "outcome", "where", "not checked"), *rows]
    )
    lines = [title(report), *report["remarks"], heading]
    for launch, line in zip(listed, texts, strict=True):
        lines += [line, *(f"    {comment}" for comment in _comments(launch))]
    if unlisted := len(launches) - len(listed):
        lines.append(f"... and {unlisted:,} more entries that ran with no finding")
    return "\n".join(lines)


def title(report: dict[str, Any]) -> str:
    """Head a report that has launches."""
    total = sum(launch["count"] for launch in report["launches"])
    launches = f"{total:,} launch{'' if total == 1 else 'es'}"
    found = [each["severity"] for launch in report["launches"] for each in launch["findings"]]
    tallies = [counted(found.count(kind), kind) for kind in ("error", "warning") if kind in found]
    return ", ".join([f"gridcheck: {launches}", f"limits of {report['device']['name']}", *tallies])


def row(launch: dict[str, Any]) -> tuple[str, ...]:
    """Return a launch's kernel, grid, block, count, outcome and place."""
    site = launch["site"]
    place = f"In[{site['cell']}]" if site["cell"] else PurePath(site["file"]).name
    outcome = "checked, not run" if launch["outcome"] == "checked" else launch["outcome"]
    return (
        launch["kernel"],
        str(tuple(launch["grid"])) + (" and others" if launch["summary"] else ""),
        str(tuple(launch["block"])),
        f"{launch['count']:,}",
        outcome + (" on the CPU" if launch["on_cpu"] else ""),
        f"{place}:{site['line']}",
    )


def asides(launch: dict[str, Any]) -> list[str]:
    """Return what there is to say of a launch besides its findings."""
    fixable = launch["rewrite"] or any(found.get("fixes") for found in launch["findings"])
    return [*launch["remarks"], *(["%gridfix shows how to fix it."] if fixable else [])]


def gaps(launch: dict[str, Any]) -> list[dict[str, Any]]:
    """Return what was not fully checked of a launch that was not stopped."""
    stopped = launch["outcome"] in ("refused", "skipped")
    return (
        [] if stopped else [each for each in launch.get("checked", ()) if each["checked"] != "yes"]
    )


def _unchecked(launch: dict[str, Any]) -> str:
    topics = (each["topic"] + " (in part)" * (each["checked"] != "no") for each in gaps(launch))
    return ", ".join(topics) or "-"


def _comments(launch: dict[str, Any]) -> list[str]:
    findings = [f"{f['severity']} [{f['code']}]: {f['message']}" for f in launch["findings"]]
    return findings + asides(launch)


def _aligned(rows: list[tuple[str, ...]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
