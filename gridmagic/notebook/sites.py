"""Find the line of a cell on which a launch is written."""

from __future__ import annotations

from types import FrameType

from gridmagic.model.cells import Notebook
from gridmagic.model.launch import CallSite

_TIMED = {
    ("<timed exec>", "<module>"),
    ("<timed eval>", "<module>"),
    ("<magic-timeit>", "inner"),
}
"""The file and function names under which ``%time`` and ``%timeit`` run what they are given."""


def locate(notebook: Notebook, frame: FrameType) -> CallSite:
    """Return the site of the launch that a frame is making."""
    code, line = frame.f_code, frame.f_lineno
    if cell := notebook.cell_of(code.co_filename):
        return CallSite(code.co_filename, line, cell.number)
    caller = frame.f_back if (code.co_filename, code.co_name) in _TIMED else None
    while caller:
        if cell := notebook.cell_of(caller.f_code.co_filename):
            magic = "".join(cell.text.splitlines()[caller.f_lineno - 1 : caller.f_lineno])
            below = line if magic.lstrip().startswith("%%") else 0
            return CallSite(caller.f_code.co_filename, caller.f_lineno + below, cell.number)
        caller = caller.f_back
    return CallSite(code.co_filename, line)
