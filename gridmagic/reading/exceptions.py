"""Read what a library's exception says."""

from __future__ import annotations

import re

_COLOURS = re.compile(r"\x1b\[[\d;]*m")


def gist(error: BaseException) -> str:
    """Return the line that says what went wrong, less Numba's colours and its list of steps."""
    lines = map(str.strip, _COLOURS.sub("", str(error)).splitlines())
    return next((line for line in lines if line and not line.startswith("Failed in")), "")
