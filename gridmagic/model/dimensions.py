"""Grids and blocks as three numbers."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from typing import Any, Literal, get_args

Dim3 = tuple[int, int, int]
Axis = Literal["x", "y", "z"]

AXES: tuple[Axis, ...] = get_args(Axis)


def as_dim3(given: object) -> Dim3:
    """Read a grid or block as three numbers, however badly it is written.

    Fractions are rounded up and what is no number becomes 0. The dimension checks read the
    original, and refuse a launch for which that makes a difference.
    """
    x, y, z, *_ = *map(as_int, components(given)[:3]), 1, 1, 1
    return x, y, z


def components(given: Any) -> Sequence[Any]:
    """Return the values that a grid or block lists; a lone value lists itself."""
    if isinstance(given, tuple | list) or getattr(given, "ndim", 0) == 1:
        return given  # type: ignore[no-any-return]
    return (given,)


def as_int(value: Any) -> int:
    """Read one number, however badly it is written."""
    if isinstance(value, int) or (hasattr(value, "__index__") and not getattr(value, "ndim", 0)):
        return int(value)
    finite = isinstance(value, numbers.Real) and math.isfinite(value)
    return math.ceil(float(value)) if finite else 0
