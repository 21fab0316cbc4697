"""Fill in the buffer that a compiled kernel reads its parameters and its arrays' bounds from."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gridmagic.engine import memory
from gridmagic.engine.arguments import Arguments, Array, Packer
from gridmagic.engine.ptx import addresses, elements
from gridmagic.engine.ptx.addresses import HEADER, ROW
from gridmagic.languages.ptx.syntax import Storage


@dataclass(frozen=True)
class Row:
    """Packs the row of a far origin, given the array that holds its memory now."""

    number: int
    start: int
    size: int
    named: Array
    """The array that a message names: for a view, the view and not its base."""

    def __call__(self, array: Array) -> bytes:
        return ROW.pack(self.start, self.size, array.extent[0])


class Buffer:
    """Collects the rows in the order of their numbers."""

    def __init__(self, layout: addresses.Layout, *, on_gpu: bool) -> None:
        self._on_gpu = on_gpu
        self._parameters, self._layout = bytearray(layout.parameters_size), layout
        self._leaves: list[tuple[Packer, Array] | bytes] = []
        self._extents: list[tuple[int, int]] = []
        self._holders: list[tuple[str, Array | bytes]] = []
        """What pointers may be stored in, and has not been searched for them yet."""
        self.owners: list[object] = []

    def set_parameter(self, parameter: Storage, name: str, value: bytes) -> None:
        start, value = self._layout.offsets[parameter], value[: parameter.size]
        self._parameters[start : start + len(value)] = value
        self._holders.append((name, value))

    def add_bytes(self, start: int = 0, size: int = 0) -> None:
        """Add a row for memory that no kernel writes and no finding names."""
        self._leaves.append(ROW.pack(start, size, start))
        self._extents.append((start, start + size))

    def add_array(self, array: Array, base: Array | None = None) -> None:
        """Add a row for an array. Its pointer may reach all of its base."""
        start, end = (base or array).extent
        if base:
            self._leaves.append((_nothing, array))
        row = Row(
            addresses.FAR + len(self._extents), start, end - start, replace(array, allocation=None)
        )
        self._leaves.append((row, base or array))
        self._extents.append((start, end))
        self._holders.append((array.name, base or array))

    def add_what_is_pointed_to(self, dtype: np.dtype[Any] | None) -> None:
        """Add each live array that a pointer in the parameters or the arrays leads into."""
        listed = set(self._extents)
        live = sorted(memory.live(), key=lambda allocation: allocation.address)
        starts, sizes = np.array([(one.address, one.size) for one in live], "u8").reshape(-1, 2).T
        while self._holders and live:
            name, holder = self._holders.pop()
            words = _words(holder)
            places = np.flatnonzero((words >= starts[0]) & (words <= starts[-1] + sizes[-1]))
            homes = np.searchsorted(starts, words[places], "right") - 1
            inside = words[places] - starts[homes] <= sizes[homes]
            homes, firsts = np.unique(homes[inside], return_index=True)
            for home, place in zip(homes.tolist(), places[inside][firsts].tolist(), strict=True):
                allocation = live[home]
                extent = allocation.address, allocation.address + allocation.size
                if extent not in listed:
                    listed.add(extent)
                    self.owners.append(allocation)
                    self.add_array(whole(_pointer_name(name, holder, place), allocation, dtype))

    def finished(self) -> Arguments:
        searched = list(self._searched())
        head = HEADER.pack(len(self._extents), len(searched), 0, self._on_gpu) + self._parameters
        listed = struct.pack(f"{len(searched)}q", *searched)
        arrays = [leaf[1] for leaf in self._leaves if not isinstance(leaf, bytes)]
        owners = [*self.owners, *(array.allocation for array in arrays)]
        return Arguments([head, *self._leaves, listed], owners)

    def _searched(self) -> Iterator[int]:
        """Yield the rows in order of address, less those that lie inside an earlier one."""
        reached = -1
        rows = sorted((start, -end, row) for row, (start, end) in enumerate(self._extents))
        for _, end, row in rows:
            if -end > reached:
                reached = -end
                yield addresses.FAR + row


def whole(name: str, allocation: memory.Allocation, dtype: np.dtype[Any] | None) -> Array:
    """Return all of an allocation as an array that the kernel was not given."""
    dtype, shape = elements.flat(allocation.size, dtype)
    where = allocation.address, shape, (dtype.itemsize,), dtype
    return Array(name, *where, allocation=allocation, indirect=True)


def _nothing(array: Array) -> bytes:
    return b""


def _words(holder: Array | bytes) -> Any:
    """Return what could be pointers."""
    if isinstance(holder, bytes):
        return np.frombuffer(holder, "u8", len(holder) // 8)
    start, end = holder.extent
    start = addresses.rounded_up(start, 8)
    count = max(0, end - start) // 8
    return Array("", start, (count,), (8,), np.dtype("u8")).view() if count else np.zeros(0, "u8")


def _pointer_name(name: str, holder: Array | bytes, place: int) -> str:
    if isinstance(holder, Array) and holder.dtype.itemsize == 8 and holder.shape != (1,):
        return f"{holder.name}[{place}]"
    if len(_words(holder)) == 1:
        return name
    return f"(the pointer at byte {8 * place:,} of {name})"
