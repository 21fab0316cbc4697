"""A launch's arguments as addresses and bytes, which can be moved to copies of their memory."""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gridmagic.engine import memory
from gridmagic.system import driver


@dataclass(frozen=True)
class Array:
    """Where an array's elements are. A record is an array with no axes."""

    name: str
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]
    space: Literal["global", "shared", "device"] = "global"
    """``"device"`` for global memory that is on a real GPU."""
    skew: int = 0
    """Its address on a device, modulo that device's alignment."""
    allocation: memory.Allocation | None = None
    """What a device array is a view of. A host array and a copy have none."""
    indirect: bool = False
    """Whether a kernel can reach it without being given it, as it can the base of a view."""

    @cached_property
    def extent(self) -> tuple[int, int]:
        """Its lowest address, and the one after its highest."""
        if 0 in self.shape:
            return self.address, self.address
        reaches = [(n - 1) * step for n, step in zip(self.shape, self.strides, strict=True)]
        return (
            self.address + sum(reach for reach in reaches if reach < 0),
            self.address + sum(reach for reach in reaches if reach > 0) + self.dtype.itemsize,
        )

    def index_at(self, address: int) -> tuple[int, ...] | None:
        """Return the index of the element that holds an address, if one does."""
        rest, index = address - self.extent[0], [0] * len(self.shape)
        if rest < 0 or 0 in self.shape:
            return None
        for axis in sorted(range(len(index)), key=lambda axis: -abs(self.strides[axis])):
            if (step := self.strides[axis]) and self.shape[axis] > 1:
                count, rest = divmod(rest, abs(step))
                if count >= self.shape[axis]:
                    return None
                index[axis] = count if step > 0 else self.shape[axis] - 1 - count
        return tuple(index) if rest < self.dtype.itemsize else None

    def addresses_of(self, element: int) -> range:
        """Return the addresses of an element, given its number in C order."""
        index = np.unravel_index(element, self.shape) if self.shape else ()
        start = self.address + sum(map(operator.mul, map(int, index), self.strides))
        return range(start, start + self.dtype.itemsize)

    def view(self) -> NDArray[Any]:
        """Return it as a NumPy array, which does not keep its memory alive."""
        start, end = self.extent
        buffer = (ctypes.c_char * (end - start)).from_address(start)
        return np.ndarray(self.shape, self.dtype, buffer, self.address - start, self.strides)


Packer = Callable[[Array], bytes]


@dataclass(frozen=True)
class Span:
    """A stretch of memory, and the arrays that overlap in it."""

    start: int
    end: int
    arrays: tuple[Array, ...]


def spans(arrays: Sequence[Array]) -> list[Span]:
    """Group arrays by the memory that they share."""
    found: list[Span] = []
    for array in sorted(arrays, key=lambda array: array.extent):
        start, end = array.extent
        if found and start < found[-1].end:
            last = found.pop()
            found.append(Span(last.start, max(last.end, end), (*last.arrays, array)))
        elif start < end:
            found.append(Span(start, end, (array,)))
    return found


@dataclass
class Arguments:
    """The arguments of one launch, with tuples flattened."""

    leaves: list[tuple[Packer, Array] | bytes] = field(default_factory=list)
    """A number's bytes, or an array with the function that lays out its address and shape."""
    owners: list[object] = field(default_factory=list)
    """Whatever keeps the arrays' memory alive."""
    afterwards: list[Callable[[], object]] = field(default_factory=list)

    @property
    def arrays(self) -> list[Array]:
        return [leaf[1] for leaf in self.leaves if not isinstance(leaf, bytes)]

    @property
    def nbytes(self) -> int:
        return sum(span.end - span.start for span in spans(self.arrays))

    def packed(self) -> bytes:
        """Lay the arguments out as the kernel's compiler expects them."""
        return b"".join(
            leaf if isinstance(leaf, bytes) else leaf[0](leaf[1]) for leaf in self.leaves
        )

    def copied(self) -> Arguments:
        """Return the same arguments in memory of their own, overlapping as these do."""
        moved: dict[int, int] = {}
        owners: list[object] = []
        for span in spans(self.arrays):
            skew = span.start % memory.ALIGNMENT
            owners.append(buffer := memory.aligned(skew + span.end - span.start)[skew:])
            on_gpu = span.arrays[0].space == "device"
            (driver.download if on_gpu else ctypes.memmove)(
                buffer.ctypes.data, span.start, len(buffer)
            )
            moved |= {id(array): buffer.ctypes.data - span.start for array in span.arrays}

        def move(array: Array) -> Array:
            address = array.address + moved.get(id(array), 0)
            return replace(array, address=address, space="global", allocation=None)

        leaves = [one if isinstance(one, bytes) else (one[0], move(one[1])) for one in self.leaves]
        return Arguments(leaves, owners)
