"""The exception that turns a rewrite down, and how any exception is quoted."""

from __future__ import annotations

import re

WAY_OUT = "Use a larger block, or a legal grid with a grid-stride loop."

_COLOURS = re.compile(r"\x1b\[[\d;]*m")


class DeclinedError(ValueError):
    """A kernel cannot be fused. The message gives the reason and a way out."""

    __module__ = "gridmagic.fusion"


def one_line(error: BaseException) -> str:
    """Return an exception's type and its gist."""
    return ": ".join(filter(None, [type(error).__name__, gist(error)]))


def gist(error: BaseException) -> str:
    """Return the line that says what went wrong, less Numba's colours and its list of steps."""
    lines = map(str.strip, _COLOURS.sub("", str(error)).splitlines())
    return next((line for line in lines if line and not line.startswith("Failed in")), "")
