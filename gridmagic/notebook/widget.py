"""The widget, and the kernel's end of every live view.

Front ends store a widget's state in the notebook, once for each widget. So the state is only a
small loader; the view's script and the report travel as messages. The
JupyterLab extension draws the report itself, and sends the same messages over the same comm.
Their types are in ``labextension/src/widget/protocol.ts``.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Mapping
from importlib import resources
from typing import Any, ClassVar

import anywidget
import traitlets

from gridmagic.notebook import bundle

_ASSETS = resources.files("gridmagic.notebook") / "assets"
_VIEW = (_ASSETS / "view.js").read_text("utf-8")
_VIEW_VERSION = f"{zlib.crc32(_VIEW.encode()):08x}"


class ReportWidget(anywidget.AnyWidget):
    """Draws ``report``, the JSON data of a report, and follows it when it is replaced.

    ``handlers`` answer further kinds of request from the view, each by its name.
    """

    controls: ClassVar[tuple[str, ...]] = ()
    """The traits that the view may set."""

    report: Any = traitlets.Dict()
    _esm = traitlets.Unicode((_ASSETS / "loader.js").read_text("utf-8")).tag(sync=True)

    def __init__(
        self,
        handlers: Mapping[str, Callable[..., Any]] | None = None,
        outputs: bundle.Outputs | None = None,
        **traits: Any,
    ) -> None:
        self._outputs = outputs or bundle.Outputs()
        self._handlers: dict[str, Callable[..., Any]] = {
            "view": self._view,
            "explore": self._explore,
            **(handlers or {}),
        }
        super().__init__(**traits)
        self.on_msg(ReportWidget._answer)

    def close(self) -> None:
        """Close the widget, and the layout widget that ipywidgets would leave open."""
        if self.comm is not None:
            self.layout.close()
        self._handlers = {}
        super().close()
        # ipywidgets 7 shadows this with None, but a closed widget can still show its picture.
        self.__dict__.pop("_ipython_display_", None)

    def _ipython_display_(self, **kwargs: Any) -> None:
        live = self.comm is not None and not bundle.is_unattended()
        self._outputs.show(self.report, self if live else None)

    @traitlets.observe("report")
    def _redraw(self, change: Any) -> None:
        self._outputs.update(self.report)
        self.send({"report": self.report})

    def _answer(self, request: dict[str, Any], buffers: object) -> None:
        try:
            reply = {"result": self._handlers[request["kind"]](**request["arguments"])}
        except (ValueError, traitlets.TraitError) as refusal:
            reply = {"error": str(refusal)}
        except Exception as fault:  # Raised from here, it would reach nobody.
            reply = {"error": f"{type(fault).__name__}: {fault}"}
        self.send({"id": request["id"], **reply})

    def _view(self, loaded: list[str] | None = None) -> dict[str, Any]:
        """Return the report, and the script that draws it to a page that lists it as missing."""
        missing = loaded is not None and _VIEW_VERSION not in loaded
        script = {"version": _VIEW_VERSION, "script": missing and _VIEW}
        return {"report": self.report, "still": self._outputs.name, **script}

    def _explore(self, change: dict[str, Any]) -> None:
        with self.hold_trait_notifications():
            for name in self.controls:
                if name in change:
                    setattr(self, name, change[name])
