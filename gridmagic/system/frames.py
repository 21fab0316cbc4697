"""Read a running frame's variables without keeping their values alive."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from inspect import CO_OPTIMIZED
from types import FrameType
from typing import Any

_UNSHARED = 3
"""The references to a snapshot that only its frame holds, while it is being counted."""


def locals_of(frame: FrameType) -> Mapping[str, Any]:
    """Return a frame's local variables.

    Before Python 3.13, reading those of a function leaves a snapshot in its frame, which would
    keep an array alive after its ``del``. That is emptied, unless the code holds ``locals()``.
    """
    variables = frame.f_locals
    if type(variables) is not dict or not frame.f_code.co_flags & CO_OPTIMIZED:
        return variables
    copy = variables.copy()
    if sys.getrefcount(variables) <= _UNSHARED:
        variables.clear()
    return copy
