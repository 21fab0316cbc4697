"""An array's marks as a map that is small enough to save in a notebook."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gridmagic.engine.tracing.shadow import IN_CONFLICT, WAS_READ, WAS_WRITTEN
from gridmagic.engine.tracing.tracer import Marks

MAX_CELLS = 4096
UNTOUCHED = 8

_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)


def tally(marks: Marks) -> dict[str, int]:
    """Count an array's elements in each state."""
    states = {"read": WAS_READ, "written": WAS_WRITTEN, "conflict": IN_CONFLICT}
    counts = {state: int(np.count_nonzero(marks & bit)) for state, bit in states.items()}
    return counts | {"untouched": marks.size - int(np.count_nonzero(marks))}


def as_matrix(marks: Marks) -> Marks:
    """Keep the last axis as the columns, and make rows of all the others."""
    return marks.reshape(math.prod(marks.shape[:-1]), math.prod(marks.shape[-1:]))


def draw(matrix: Marks, origin: tuple[int, int], extent: tuple[int, int]) -> dict[str, Any]:
    """Map part of a matrix. A cell has every state that one of its elements has."""
    part = matrix[origin[0] : origin[0] + extent[0], origin[1] : origin[1] + extent[1]]
    cell = _cell_size(*part.shape)
    states = part | (part == 0).view(np.uint8) * np.uint8(UNTOUCHED)
    for axis, step in enumerate(cell):
        if step > 1:
            states = np.bitwise_or.reduceat(states, np.arange(0, part.shape[axis], step), axis)
    return {
        "origin": list(origin),
        "extent": list(part.shape),
        "cell": list(cell),
        "rows": states.shape[0],
        "cols": states.shape[1],
        "states": _DIGITS[states].tobytes().decode(),
    }


def _cell_size(height: int, width: int) -> tuple[int, int]:
    """Double the cells along the axis that has more of them, until there are few enough."""
    down = across = 1
    while (rows := -(-height // down)) * (columns := -(-width // across)) > MAX_CELLS:
        down, across = (2 * down, across) if rows > columns else (down, 2 * across)
    return down, across
