"""A report for saved and exported notebooks: its words as HTML, and its pictures as a PNG.

nbconvert's sanitizer shows most tags as raw text, among them ``style``, ``svg``, ``img`` and ``p``.
So the words use only tags that it keeps, and read as well when it has dropped their styles.
"""

from __future__ import annotations

import re
from html import escape
from typing import Any, NamedTuple

from gridmagic.views import figure, levels, memory, text

MAX_ROWS = 20
"""This many entries are listed, and as many again that have something to say."""
MAX_PICTURES = 3

# Translucent colours and inherited text, so that one style suits light and dark pages.
_WASHES = {"error": "#e5484d26", "warning": "#f5a62333"}


class Picture(NamedTuple):
    png: bytes
    width: int
    """In CSS pixels."""
    alt: str


def render(report: dict[str, Any]) -> str:
    """Write out a report's JSON data."""
    launches = report["launches"]
    if not launches:
        return f"<div>{_prose(text.render(report))}</div>"
    listed = {id(launch) for launch in launches[:MAX_ROWS] + _urgent(report)[:MAX_ROWS]}
    parts = [f"<div>{escape(text.title(report))}</div>", *map(_saying, report["remarks"])]
    parts += [_entry(launch) for launch in launches if id(launch) in listed]
    if unlisted := len(launches) - len(listed):
        parts.append(f"<div>... and {unlisted:,} more entries</div>")
    return f"<div>{''.join(parts)}</div>"


def picture(report: dict[str, Any]) -> Picture | None:
    """Draw the launches that most need attention, or else the first ones."""
    groups = [
        levels.figures(launch, report["device"]) + memory.figures(launch)
        for launch in (_urgent(report) or report["launches"])[:MAX_PICTURES]
    ]
    if not groups:
        return None
    alt = ". ".join("; ".join(each.words) for group in groups for each in group)
    return Picture(*figure.png(groups), alt)


def _entry(launch: dict[str, Any]) -> str:
    kernel, grid, block, count, outcome, place = map(escape, text.row(launch))
    facts = f"<b>{kernel}</b>", f"grid {grid}", f"block {block}", f"×{count}", f"<b>{outcome}</b>"
    parts = [f'<div style="margin-top:6px">{" · ".join([*facts, place])}</div>']
    for found in launch["findings"]:
        parts.append(_saying(f"{found['message']} [{found['code']}]", found["severity"]))
    parts += map(_saying, text.asides(launch))
    if gaps := [f"{each['topic']} ({each['note']})" for each in text.gaps(launch)]:
        parts.append(f'<div style="opacity:.7">Not fully checked: {_prose(", ".join(gaps))}</div>')
    return "".join(parts)


def _saying(message: str, severity: str = "") -> str:
    style = f"margin:4px 0;padding:4px 10px;background:{_WASHES.get(severity, '#8882')}"
    label = severity and f"<b>{severity}:</b> "
    return f'<div style="{style};white-space:pre-wrap">{label}{_prose(message)}</div>'


def _prose(message: str) -> str:
    """Escape a sentence, setting what it quotes in backticks as code."""
    return re.sub("`([^`]+)`", r"<code>\1</code>", escape(message))


def _urgent(report: dict[str, Any]) -> list[dict[str, Any]]:
    return sorted(filter(_urgency, report["launches"]), key=_urgency, reverse=True)


def _urgency(launch: dict[str, Any]) -> int:
    severities = {found["severity"] for found in launch["findings"]}
    if "error" in severities or launch["outcome"] == "refused":
        return 2
    return int("warning" in severities)
