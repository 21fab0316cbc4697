"""Lay out the native tracer's tables for one run, and read them afterwards."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridmagic.engine.arguments import Array, Span, spans
from gridmagic.engine.program import SITES, Site
from gridmagic.engine.run import Job, Run
from gridmagic.engine.scheduler import WARP
from gridmagic.engine.tracing import flags, shadow
from gridmagic.engine.tracing.log import Log, Watch

MAX_ELEMENTS = 2**24
"""The most elements that a traced launch's arrays may span. Each takes 13 to 49 bytes."""
MAX_THREADS = 2**30
MAX_FENCING_THREADS = 2**24
"""The most threads of a kernel with fences or swaps. Each takes 29 bytes."""
MAX_INCIDENTS = 128

Marks = NDArray[np.uint8]


@dataclass(frozen=True)
class Side:
    """One side of an incident."""

    block: int
    thread: int
    site: Site
    kind: int
    array: Array
    position: int
    """That array's, among the run's."""
    index: tuple[int, ...]

    @property
    def element(self) -> int:
        """Its number in C order."""
        return int(np.ravel_multi_index(self.index, self.array.shape)) if self.index else 0


class Tracer:
    """The tables that one run is traced into. Without ``judging``, it only counts and logs.

    Given ``windows``, it sees no other memory, and has incidents but no marks.
    """

    def __init__(
        self,
        run: Run,
        watch: Watch | None = None,
        *,
        judging: bool = True,
        windows: Sequence[Span] = (),
    ) -> None:
        watch = watch or Watch()
        self.log = Log(run, watch)
        self._arrays, self._threads = run.arrays, run.job.threads
        fences = judging and run.job.program.facts.fences
        self._regions = [_Region(span, judging, fences) for span in windows or spans_of(run)]
        parties = run.job.blocks * (run.job.threads + -(-run.job.threads // WARP) + 1)
        self._parties = np.zeros(parties * fences, flags.PARTY)
        self.parties = self._parties.ctypes.data if fences else 0
        self._table = np.zeros(len(self._regions) + 1, shadow.REGION)
        self._table[:-1] = sorted(region.row(self.log.counts.last) for region in self._regions)
        self._table[-1]["start"] = self._table[-1]["end"] = np.iinfo(np.int64).max
        self._incidents = np.zeros(MAX_INCIDENTS, shadow.INCIDENT)
        for name, value in {
            "stamp": shadow.stamp(),
            "examine": shadow.examine(),
            "regions": self._table.ctypes.data,
            "incidents": self._incidents.ctypes.data,
            "incident_capacity": MAX_INCIDENTS,
            "fence": fences and flags.fence(),
            "touch": fences and flags.touch(),
            "orders": fences and flags.orders(),
            "counts": self.log.counts.last.ctypes.data,
            "most": self.log.counts.most.ctypes.data,
            "totals": self.log.counts.totals.ctypes.data,
            "watched": self.log.counts.watched.ctypes.data,
            "log": self.log.entries.ctypes.data,
            "log_capacity": watch.capacity,
            "log_block": watch.block,
            "log_first": watch.threads.start,
            "log_end": watch.threads.stop,
            "log_depth": watch.depth,
            "log_start": watch.addresses.start,
            "log_stop": watch.addresses.stop,
            "log_phase": watch.phase,
        }.items():
            self.log.state[name] = value
        self.function, self.address = shadow.access(), self.log.state.ctypes.data

    @property
    def incidents(self) -> NDArray[np.void]:
        return self._incidents[: int(self.log.state["incident_count"])]

    def access(self, code: int, thread: int, address: int) -> Side | None:
        """Decode one side of an incident, unless its address is between an array's elements."""
        site = site_of(code)
        if place := self.log.locate(int(address), site.subject):
            who, kind = divmod(int(thread), self._threads), int(code) & shadow.KINDS
            return Side(*who, site, kind, self.log.arrays[place[0]], *place)
        return None

    def marks(self) -> list[Marks]:
        """Return what happened to each element of each array, as ``shadow``'s bits."""
        homes = {id(array): region for region in self._regions for array in region.span.arrays}
        return [
            homes[id(array)].marks_of(array) if id(array) in homes else np.zeros(array.shape, "u1")
            for array in self._arrays
        ]

    def finish(self) -> None:
        """Free the stamps, and tell each fresh device array which bytes have been written now."""
        del self._parties
        for region in self._regions:
            del region.stamps
            region.note_written()


def site_of(code: int) -> Site:
    """Return the site that a stamp or an incident names."""
    return SITES[int(code) >> shadow.KIND_BITS]


def run_again(job: Job, watch_for: Callable[[Run], Watch], *, keep_going: bool = False) -> Log:
    """Log a job on copies, as far as the watched block or the error that stops it."""
    run = Run(job.on_copies(), keep_going=keep_going)
    watch = watch_for(run)
    tracer = Tracer(run, watch, judging=False)
    if watch.block < 0 or run.cooperative:
        run.go(tracer)
    else:
        run.go(blocks=range(watch.block))
        if not run.stopped:
            run.go(tracer, blocks=range(watch.block, watch.block + 1))
    return tracer.log


def why_too_large(run: Run) -> str | None:
    """Say why a run is past what is traced, if it is."""
    elements = sum((span.end - span.start) >> shift_of(span) for span in spans_of(run))
    if elements > MAX_ELEMENTS:
        return f"its arrays span {elements:,} elements, and the limit is {MAX_ELEMENTS:,}"
    most = MAX_FENCING_THREADS if run.job.program.facts.fences else MAX_THREADS
    if (threads := run.job.blocks * run.job.threads) > most:
        return f"it has {threads:,} threads, and the limit is {most:,}"
    return None


class _Region:
    """The stamps and marks of one span."""

    def __init__(self, span: Span, judging: bool, fences: bool) -> None:
        self.span, self._shift = span, shift_of(span)
        count = (span.end - span.start) >> self._shift if judging else 0
        self.stamps = [np.empty(count, shadow.STAMP) for _ in range(3)]
        self.stamps.append(np.zeros(count * fences, flags.FLAG))
        self._marks = np.zeros(count, np.uint8)
        shared = span.arrays[0].space == "shared"
        allocation = span.arrays[0].allocation
        self._fresh = allocation if allocation and allocation.fresh else None
        if shared or (self._fresh and self._fresh.unwritten is None):
            self._marks[:] = shadow.UNDEFINED
        elif self._fresh and judging:
            self._marks[self._unwritten().all(axis=1)] = shadow.UNDEFINED
        self._tables = [
            table.ctypes.data if judging else 0 for table in (self._marks, *self.stamps)
        ]

    def row(self, counts: NDArray[np.int64]) -> tuple[int, ...]:
        """Return its fields as ``shadow.REGION`` has them."""
        shared = self.span.arrays[0].space == "shared"
        cells = self.span.start, self.span.end, self._shift, 1 << self._shift
        return *cells, shared, counts[int(shared)].ctypes.data, *self._tables

    def marks_of(self, array: Array) -> Marks:
        shape = (*array.shape, array.dtype.itemsize >> self._shift)
        strides = (*(stride >> self._shift for stride in array.strides), 1)
        offset = (array.address - self.span.start) >> self._shift
        cells = np.ndarray(shape, np.uint8, self._marks, offset, strides)
        merged: Marks = np.bitwise_or.reduce(cells, axis=-1) if shape[-1] > 1 else cells[..., 0]
        return np.asarray(merged & (shadow.WAS_READ | shadow.WAS_WRITTEN | shadow.IN_CONFLICT))

    def note_written(self) -> None:
        if not (self._fresh and self._fresh.fresh):
            return
        if not (written := self._marks & shadow.WAS_WRITTEN != 0).any():
            return
        whole = written.all() and self.span.end - self.span.start == self._fresh.size
        if whole or self._fresh.size > 8 * MAX_ELEMENTS:  # Or too large to keep track of.
            self._fresh.written()
            return
        if self._fresh.unwritten is None:
            self._fresh.unwritten = np.ones(self._fresh.size, bool)
        self._unwritten()[written] = False

    def _unwritten(self) -> NDArray[np.bool_]:
        assert self._fresh
        assert self._fresh.unwritten is not None
        start = self.span.start - self._fresh.address
        inside = self._fresh.unwritten[start : start + self.span.end - self.span.start]
        return inside.reshape(-1, 1 << self._shift)


def spans_of(run: Run) -> list[Span]:
    """Return the memory to trace."""
    shared = tuple(array for array in run.arrays if array.space == "shared" and all(array.shape))
    addresses = run.shared_addresses
    return [
        *([Span(addresses.start, addresses.stop, shared)] if shared else []),
        *spans(run.job.arguments.arrays),
    ]


def shift_of(span: Span) -> int:
    """Return the log of the largest cell that no element or field of the span straddles."""
    sizes = [span.end - span.start]
    for array in span.arrays:
        sizes += [array.address - span.start, *array.strides, *_field_sizes(array.dtype)]
    common = math.gcd(*sizes)
    return (common & -common).bit_length() - 1


def _field_sizes(dtype: np.dtype[Any]) -> Iterator[int]:
    yield dtype.base.itemsize
    fields: Sequence[Any] = list((dtype.base.fields or {}).values())
    for inner, offset, *_ in fields:
        yield offset
        yield from _field_sizes(inner)
