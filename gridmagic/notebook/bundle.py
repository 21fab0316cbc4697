"""The outputs that show a report: its words, its pictures and its widget.

A front end shows one form of each output. A widget's form has no fallback once its kernel is gone,
and a sanitized export keeps an image only as a form of its own. Hence three outputs. Whichever
live view draws the report, the extension or the widget, hides the others.
"""

from __future__ import annotations

import base64
import uuid
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from gridmagic.views import static, text

MIME_TYPE = "application/vnd.gridmagic.report+json"
"""Drawn by the JupyterLab extension, which needs neither a kernel nor a trusted notebook for it."""
SPARE_TYPE = "application/vnd.gridmagic.spare+json"
"""Marks an output for which the extension draws nothing."""

_SPARE = {SPARE_TYPE: {}, "text/plain": ""}


class Outputs:
    """``metadata`` is for the extension, which also finds the widget's id there."""

    def __init__(self, metadata: dict[str, Any] | None = None) -> None:
        self.name = f"gridmagic-{uuid.uuid4().hex}"
        """The class of the words' element, by which the widget finds it in the page."""
        self._metadata = dict(metadata or {})
        self._shown: dict[str, Any] | None = None

    def show(self, report: dict[str, Any], widget: Any = None) -> None:
        """Display a report's JSON data, and the widget that makes it live if there is one."""
        self._metadata["widget"] = widget and widget.model_id
        self._draw(report, update=False)
        if widget:
            forms, metadata = widget._repr_mimebundle_()
            self._display("widget", forms | _SPARE, metadata, update=False)

    def update(self, report: dict[str, Any]) -> None:
        """Replace what was shown, so that a notebook is saved with the newest report."""
        if self._shown:
            self._draw(report, update=True)

    def freeze(self) -> None:
        """Take the widget away, leaving the words and pictures."""
        if self._shown and self._metadata["widget"]:
            self._metadata["widget"] = None
            self._write(self._shown, update=True)
            self._display("widget", _SPARE, {}, update=True)

    def _draw(self, report: dict[str, Any], update: bool) -> None:
        self._shown = report
        self._write(report, update)
        if hasattr(get_ipython(), "kernel") and (picture := static.picture(report)):
            forms = {"image/png": base64.b64encode(picture.png).decode()}
            metadata = {"image/png": {"width": picture.width, "alt": picture.alt}}
            self._display("picture", forms | _SPARE, metadata, update)

    def _write(self, report: dict[str, Any], update: bool) -> None:
        forms = {
            MIME_TYPE: report,
            "text/html": f'<div class="{self.name}">{static.render(report)}</div>',
            "text/plain": text.render(report),
        }
        self._display("words", forms, {MIME_TYPE: self._metadata}, update)

    def _display(self, part: str, forms: Any, metadata: Any, update: bool) -> None:
        transient = {"display_id": f"{self.name}-{part}"}
        display(forms, metadata=metadata, raw=True, transient=transient, update=update)


def is_unattended() -> bool:
    """Whether a program such as nbconvert or papermill is running the cell, with nobody to click.

    A widget would do nothing there but make the exported page ask the network for its loader.
    """
    request = getattr(get_ipython(), "parent_header", {})
    takes_input = request.get("content", {}).get("allow_stdin", True)
    return not takes_input and "cellId" not in request["metadata"]
