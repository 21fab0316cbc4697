"""A report as HTML with inline SVG, for exported notebooks: no script, no network, and small."""

from __future__ import annotations

from html import escape
from typing import Any

from gridmagic.views import figures, text

MAX_ROWS = 20
"""This many entries are listed, and as many again that have something to say."""
MAX_PICTURES = 3

# Translucent colours and inherited text, so that one style suits light and dark pages.
_STYLE = (
    "<style>"
    ".gm{font:13px/1.5 system-ui,sans-serif;border:1px solid #8885;border-radius:8px}"
    ".gm>div{padding:4px 12px;overflow-wrap:anywhere}"
    ".gm-row{display:flex;flex-wrap:wrap;gap:0 16px;font:12px/1.8 monospace;"
    "border-top:1px solid #8885}"
    ".gm .gm-say{margin:0 12px 6px;border-radius:6px;background:#8882;white-space:pre-wrap}"
    ".gm .gm-error{background:#e5484d26}.gm .gm-warning{background:#f5a62333}"
    ".gm svg{margin-right:16px;vertical-align:top;font-size:11px;fill:currentColor}"
    "</style>"
)


def render(report: dict[str, Any]) -> str:
    """Draw a report's JSON data."""
    launches = report["launches"]
    if not launches:
        return f"<div>{escape(text.render(report))}</div>"
    urgent = sorted(filter(_urgency, launches), key=_urgency, reverse=True)
    listed = {id(launch) for launch in launches[:MAX_ROWS] + urgent[:MAX_ROWS]}
    pictured = {id(launch) for launch in (urgent or launches)[:MAX_PICTURES]}

    parts = [f"<div>{escape(text.title(report))}</div>", *map(_saying, report["remarks"])]
    for launch in launches:
        if id(launch) in listed:
            parts.append(_entry(launch))
        if id(launch) in pictured:
            parts.append(f"<div>{figures.draw(launch, report['device'])}</div>")
    if unlisted := len(launches) - len(listed):
        parts.append(f'<div class="gm-row">... and {unlisted:,} more entries</div>')
    return f'{_STYLE}<div class="gm">{"".join(parts)}</div>'


def _entry(launch: dict[str, Any]) -> str:
    kernel, grid, block, count, outcome, place = map(escape, text.row(launch))
    return "".join(
        [
            f'<div class="gm-row"><b>{kernel}</b><span>grid {grid}</span><span>block {block}</span>'
            f"<span>×{count}</span><b>{outcome}</b><span>{place}</span></div>",
            *(
                _saying(f"{found['message']} [{found['code']}]", found["severity"])
                for found in launch["findings"]
            ),
            *map(_saying, text.asides(launch)),
        ]
    )


def _saying(message: str, severity: str | None = None) -> str:
    if severity is None:
        return f'<div class="gm-say">{escape(message)}</div>'
    return f'<div class="gm-say gm-{severity}"><b>{severity}:</b> {escape(message)}</div>'


def _urgency(launch: dict[str, Any]) -> int:
    severities = {found["severity"] for found in launch["findings"]}
    if "error" in severities or launch["outcome"] == "refused":
        return 2
    return int("warning" in severities)
