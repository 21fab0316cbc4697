"""The accesses that a tracer was asked to log, and which elements they touched."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridmagic.engine.program import SITES, Site
from gridmagic.engine.run import Run
from gridmagic.engine.tracing import shadow

_OPERATIONS = {shadow.READ: "read", shadow.SWEEP_READ: "read"}
_OPERATIONS |= {shadow.WRITE: "write", shadow.SWEEP_WRITE: "write"}


@dataclass(frozen=True)
class Watch:
    """Which accesses to log: some threads' of one block, or all those to some addresses."""

    capacity: int = 0
    block: int = -1
    threads: range = range(0)
    depth: int = 0
    """How many accesses to log for each thread."""
    addresses: range = range(0)
    phase: int = -1
    """The one phase to log, counted in barriers; -1 for all."""

    @classmethod
    def of_threads(cls, block: int, threads: range, depth: int) -> Watch:
        return cls(len(threads) * depth, block, threads, depth)


class LoggedAccess(NamedTuple):
    block: int
    thread: int
    phase: int
    site: Site
    op: str
    array: int
    """Its position among the run's arrays."""
    element: int
    offset: int
    """In bytes, from an address that a device would have aligned."""
    size: int


class Counts(NamedTuple):
    """Numbers of accesses: by global or shared, then reads or writes, then thread of a block."""

    last: NDArray[np.int64]
    """In the last block. The next two are over all the others."""
    most: NDArray[np.int64]
    totals: NDArray[np.int64]
    watched: NDArray[np.int64]


class Log:
    """The small part of a tracer, which a trace may keep. It keeps no array's memory alive."""

    def __init__(self, run: Run, watch: Watch) -> None:
        self.watch = watch
        self.arrays = [replace(array, allocation=None) for array in run.arrays]
        self.entries = np.zeros(watch.capacity, shadow.ENTRY)
        self.counts = Counts(*np.zeros((4, 2, 2, run.job.threads), np.int64))
        self.state = np.zeros((), shadow.SHADOW)
        self._shared, self._shared_size = run.shared_addresses, run.shared_size

    @property
    def total(self) -> int:
        """How many accesses were watched, which may be more than were logged."""
        return int(self.state["log_count"])

    @property
    def phases(self) -> int:
        """One more than the last phase in which the watched block made an access."""
        return int(self.state["phases"])

    def accesses(self, thread: int | None = None) -> Iterator[LoggedAccess]:
        """Yield what was logged, in the order that it happened."""
        entries = self.entries[: self.total]
        if thread is not None:
            entries = entries[entries["thread"] == thread]
        for block, who, phase, number, kind, address, size in entries.tolist():
            site = SITES[number]
            if place := self.locate(address, site.subject):
                array, element = self.arrays[place[0]], 0
                for index, length in zip(place[1], array.shape, strict=True):
                    element = element * length + index
                offset = self._in_first_block(address) - array.address + array.skew
                operation = _OPERATIONS.get(kind, "atomic")
                yield LoggedAccess(
                    block, who, phase, site, operation, place[0], element, offset, size
                )

    def locate(self, address: int, name: str) -> tuple[int, tuple[int, ...]] | None:
        """Return the position of an array that holds an address, and the index into it.

        Of several views, the one with the given name is preferred.
        """
        address, found = self._in_first_block(address), None
        for position, array in enumerate(self.arrays):
            start, end = array.extent
            if start <= address < end and (not found or array.name == name):
                index = array.index_at(address)
                found = found if index is None else (position, index)
        return found

    def _in_first_block(self, address: int) -> int:
        """In a cooperative launch each block has shared memory of its own. Use the first's."""
        if address not in self._shared:
            return address
        return self._shared.start + (address - self._shared.start) % self._shared_size
