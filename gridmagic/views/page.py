"""A report as a page of its own, with its pictures inside it."""

from __future__ import annotations

import base64
from html import escape
from typing import Any

from gridmagic.views import static


def render(report: dict[str, Any]) -> str:
    """Return a whole HTML document, which needs no other file."""
    body = static.render(report)
    if picture := static.picture(report):
        source = f"data:image/png;base64,{base64.b64encode(picture.png).decode()}"
        body += f'<img src="{source}" width="{picture.width}" alt="{escape(picture.alt)}">'
    head = '<meta charset="utf-8"><title>gridcheck</title>'
    return f'<!doctype html>{head}<body style="font:14px/1.5 sans-serif">{body}</body>\n'
