"""A report in each form that an output can store; a front end shows the richest that it knows."""

from __future__ import annotations

from typing import Any

from IPython.core.getipython import get_ipython

from gridmagic.views import static, text

MIME_TYPE = "application/vnd.gridmagic.report+json"
"""Drawn by the JupyterLab extension, which needs neither a kernel nor a trusted notebook for it."""


def of(report: dict[str, Any]) -> dict[str, Any]:
    """Return the forms of a report's JSON data that need no kernel."""
    return {
        MIME_TYPE: report,
        "text/html": static.render(report),
        "text/plain": text.render(report),
    }


def is_unattended() -> bool:
    """Whether a program such as nbconvert or papermill is running the cell, with nobody to click.

    A widget would only do harm there: nbconvert prefers it to the static picture, and then
    needs the network to show it.
    """
    request = getattr(get_ipython(), "parent_header", {})
    takes_input = request.get("content", {}).get("allow_stdin", True)
    return not takes_input and "cellId" not in request["metadata"]
