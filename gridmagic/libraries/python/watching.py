"""Notice, at the repeat of a launch, that one of a kernel's globals has changed."""

from __future__ import annotations

from types import CellType
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from gridmagic.languages.python.variables import Variable
from gridmagic.model.premises import Premises

MAX_WATCHED_BYTES = 4096
"""The largest array whose contents are compared again at every repeat of a launch."""


def watch(watched: list[Variable], premises: Premises) -> None:
    """Make a verdict rest on some variables keeping their values."""
    names = [(one.holder, one.name, one.value) for one in watched if isinstance(one.holder, dict)]
    cells = [(one.holder, one.value) for one in watched if isinstance(one.holder, CellType)]
    arrays = [
        (one.value, one.value.tobytes())
        for one in watched
        if is_host_array(one.value) and one.value.nbytes <= MAX_WATCHED_BYTES
    ]

    def unchanged(grid: object, args: object) -> bool:  # Loops, as generators take longer.
        for namespace, name, value in names:
            if namespace[name] is not value:
                return False
        for cell, value in cells:
            if cell.cell_contents is not value:
                return False
        for array, contents in arrays:  # noqa: SIM110
            if array.tobytes() != contents:
                return False
        return True

    if watched:
        premises.relations.append(unchanged)


def is_host_array(value: object) -> TypeGuard[NDArray[Any]]:
    """Whether a kernel would take an array's contents. Of a device array it takes the address."""
    return isinstance(value, np.ndarray) and not hasattr(type(value), "__cuda_array_interface__")
