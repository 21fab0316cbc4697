"""Device memory that lives on the host."""

from __future__ import annotations

import weakref

import numpy as np
from numpy.typing import NDArray

ALIGNMENT = 256
"""What the CUDA driver aligns every allocation to."""

_allocations: set[weakref.ref[Allocation]] = set()
"""No ``WeakSet``: its callback is Python code, and an interrupt that arrives there is lost."""


class Allocation:
    """A stretch of host memory that stands for one allocation on a device."""

    def __init__(self, owner: object, address: int, size: int) -> None:
        self.owner, self.address, self.size = owner, address, size
        self.fresh = False
        """Whether parts of it may never have been written."""
        self.unwritten: NDArray[np.bool_] | None = None
        """Which bytes of a fresh allocation those are; ``None`` for all of them."""
        _allocations.add(weakref.ref(self, _allocations.discard))

    @classmethod
    def new(cls, size: int) -> Allocation:
        """Allocate memory that nothing has written yet. It holds zeros."""
        buffer = aligned(size)
        allocation = cls(buffer, buffer.ctypes.data, size)
        allocation.fresh = True
        return allocation

    def written(self) -> None:
        """Take all of it as written from now on."""
        self.fresh, self.unwritten = False, None


def aligned(size: int) -> NDArray[np.uint8]:
    """Return zeroed bytes that are aligned as a device's would be."""
    buffer = np.zeros(size + ALIGNMENT, np.uint8)
    start = -buffer.ctypes.data % ALIGNMENT
    return buffer[start : start + size]


def in_use() -> int:
    """Return the bytes that live device arrays hold."""
    return sum(allocation.size for allocation in live())


def allocation_of(start: int, end: int, likely: Allocation | None = None) -> Allocation:
    """Find the allocation that holds these addresses. ``likely`` spares the search."""
    for found in [likely] if likely else live():
        if found.address <= start and end <= found.address + found.size:
            return found
    raise ValueError(
        "This device array is not in memory that CPU mode allocated. "
        "Make it again from a NumPy array, with cuda.to_device."
    )


def live() -> list[Allocation]:
    """Return the allocations that something still refers to, in no order."""
    return [allocation for reference in _allocations.copy() if (allocation := reference())]
