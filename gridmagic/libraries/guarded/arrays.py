"""The memory that a raw kernel may reach through an array that it is given."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Reach:
    """The memory that a pointer may be used for."""

    name: str
    addresses: range
    own: range
    """Where a message places its elements. A view may reach beyond them, into its base array."""
    itemsize: int | None = None
    """``None`` for a variable."""


def reach_of(name: str, array: Any) -> Reach:
    """Describe a CuPy array, or ``None``, which is passed as a null pointer."""
    if array is None:
        return Reach(name, range(0), range(0))
    owner = array if array.base is None else array.base
    own = range(array.data.ptr, array.data.ptr + array.nbytes)
    return Reach(name, _addresses(owner), own, array.itemsize or None)


def _addresses(array: Any) -> range:
    start, memory = array.data.ptr, array.data.mem
    spans = [(size - 1) * stride for size, stride in zip(array.shape, array.strides, strict=True)]
    low = start + sum(span for span in spans if span < 0)
    high = start + sum(span for span in spans if span > 0) + array.itemsize if array.size else low
    if memory.size - (high - low) >= 512 or low > memory.ptr:
        # It was laid over a part of some memory, by `cupy.ndarray(memptr=...)`: a view in effect.
        return range(min(low, memory.ptr), max(high, memory.ptr + memory.size))
    return range(low, high)
