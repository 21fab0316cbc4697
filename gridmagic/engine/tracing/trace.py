"""What the view draws of a traced launch.

No list of accesses is kept. A question about one thread, warp or element is answered by running
the launch again, on a copy of its arguments as they were, and logging only what was asked for.
"""

from __future__ import annotations

import itertools
import math
import weakref
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gridmagic.engine.places import ravel, unravel
from gridmagic.engine.run import Job, Run
from gridmagic.engine.scheduler import WARP
from gridmagic.engine.tracing import maps, phases, requests
from gridmagic.engine.tracing.log import Log, LoggedAccess, Watch
from gridmagic.engine.tracing.tracer import Marks, run_again
from gridmagic.model.dimensions import Dim3

MAX_ARRAYS = 16
MAX_KEPT_BYTES = 256 * 2**20
"""How much all traces together keep for answering questions. The oldest give theirs up."""

_ACCESSES, _REQUESTS = 2048, 256
"""How many a live answer lists."""
_SAVED_ACCESSES, _SAVED_REQUESTS = 200, 48
_SPACES = ("global", "shared")

_kept: weakref.WeakValueDictionary[int, RecordedTrace] = weakref.WeakValueDictionary()
_numbers = itertools.count()

Json = dict[str, Any]


class RecordedTrace:
    """Which thread touched which element. ``job`` holds copies of the arguments as they were."""

    def __init__(
        self,
        job: Job,
        log: Log,
        marks: Sequence[Marks],
        shown: tuple[int, int],
        *,
        complete: bool,
        keep_going: bool,
    ) -> None:
        """``shown`` is the block and thread that a saved notebook shows, with its warp."""
        self.job: Job | None = job
        self._keep_going, self._float64 = keep_going, _needless_float64(job, log)
        self._grid, self._block, self._complete = job.logical_grid, job.block, complete
        self._arrays, self._counts = log.arrays[:MAX_ARRAYS], log.counts
        self._marks = [maps.as_matrix(each) for each in marks[:MAX_ARRAYS]]
        self._shown, watch = shown, sample_watch(*shown)
        self._sample = log if log.watch == watch else self._again(lambda _: watch)
        tables: list[Any] = [*self._marks, *self._counts, self._sample.entries]
        self.nbytes = job.arguments.nbytes + sum(table.nbytes for table in tables)
        """How much it keeps in memory."""
        _keep(self)

    def summary(self) -> Json:
        """Return the JSON data that is saved with the report."""
        return self._summary

    def detail(self, query: Json) -> Json:
        """Answer a question about a thread, a warp, an element, a phase or part of a map."""
        if self.job is None:
            raise ValueError("Newer traces have taken this one's memory. Run the cell again.")
        match query:
            case {"kind": "thread", "block": block, "thread": thread}:
                number, first = _number(block, self._grid), _number(thread, self._block)
                watch = Watch.of_threads(number, range(first, first + 1), _ACCESSES)
                return self._thread(self._again(lambda _: watch), number, first)
            case {"kind": "warp", "block": block, "warp": warp}:
                number = _number(block, self._grid)
                first = WARP * _below(warp, -(-math.prod(self._block) // WARP))
                watch = Watch.of_threads(number, range(first, first + WARP), _REQUESTS)
                return self._warp(self._again(lambda _: watch), _REQUESTS)
            case {"kind": "element", "array": array, "element": element}:
                position = _below(array, len(self._arrays))
                block = _number(query.get("block") or (0, 0, 0), self._grid)
                return self._element(position, _below(element, self._marks[position].size), block)
            case {"kind": "phase", "block": block, "phase": phase}:
                return self._phase(_number(block, self._grid), _below(phase, 2**31))
            case {"kind": "map", "array": array, "origin": [row, col], "extent": [height, width]}:
                marks = self._marks[_below(array, len(self._arrays))]
                origin = _below(row, marks.shape[0]), _below(col, marks.shape[1])
                extent = _below(height, 2**63), _below(width, 2**63)
                return {"kind": "map", "array": array, "map": maps.draw(marks, origin, extent)}
        raise ValueError("Ask about a thread, a warp, an element, a phase or a map.")

    @cached_property
    def _summary(self) -> Json:
        threads = math.prod(self._grid) * math.prod(self._block)
        counts = self._counts
        totals = (counts.totals + counts.last).sum(axis=-1)
        most = np.maximum(counts.most, counts.last).max(axis=-1)
        return {
            "threads": threads,
            "complete": self._complete,
            "arrays": [
                {
                    "name": array.name,
                    "space": array.space,
                    "dtype": array.dtype.name,
                    "shape": list(array.shape),
                    "itemsize": array.dtype.itemsize,
                    "elements": maps.tally(marks),
                    "map": maps.draw(marks, (0, 0), marks.shape),
                }
                for array, marks in zip(self._arrays, self._marks, strict=True)
            ],
            "per_thread": _by_sort(
                lambda *sort: {"mean": int(totals[sort]) / threads, "max": int(most[sort])}
            ),
            "float64": self._float64,
            "sample": {
                "thread": self._thread(self._sample, *self._shown),
                "warp": self._warp(self._sample, _SAVED_REQUESTS),
            },
        }

    def _again(self, watch_for: Callable[[Run], Watch]) -> Log:
        assert self.job
        return run_again(self.job, watch_for, keep_going=self._keep_going)

    def _thread(self, log: Log, block: int, thread: int) -> Json:
        accesses = _drawn(log, thread)
        counts = log.counts.watched[..., thread]
        return {
            "kind": "thread",
            "block": list(unravel(block, self._grid)),
            "thread": list(unravel(thread, self._block)),
            "counts": _by_sort(lambda *sort: int(counts[sort])),
            "accesses": [
                _described(access) | {"array": access.array, "element": access.element}
                for access in accesses
            ],
            "truncated": int(counts.sum()) > len(accesses),
            "lines": _lines(accesses),
        }

    def _warp(self, log: Log, limit: int) -> Json:
        watch = log.watch
        accesses = (each for thread in watch.threads for each in _drawn(log, thread, limit))
        shown = sorted(requests.grouped(accesses), key=lambda lanes: lanes[0].phase)[:limit]
        made = int(log.counts.watched[..., watch.threads.start : watch.threads.stop].sum())
        return {
            "kind": "warp",
            "block": list(unravel(watch.block, self._grid)),
            "warp": watch.threads.start // WARP,
            "requests": [self._request(lanes) for lanes in shown],
            "truncated": made > sum(map(len, shown)),
            "lines": _lines([lanes[0] for lanes in shown]),
        }

    def _request(self, accesses: Sequence[LoggedAccess]) -> Json:
        lanes = {access.thread % WARP: access for access in accesses}
        ordered = [lanes.get(lane) for lane in range(WARP)]
        first = accesses[0]
        shared = self._arrays[first.array].space == "shared"
        return _described(first) | {
            "array": first.array,
            "elements": [access and access.element for access in ordered],
            "offsets": [access and access.offset for access in ordered],
            "sectors": None if shared else requests.sectors(accesses),
            "ideal": None if shared else requests.fewest_sectors(accesses),
            "bank_ways": requests.bank_ways(accesses) if shared else None,
        }

    def _phase(self, block: int, phase: int) -> Json:
        log = self._again(lambda run: phases.watch(run, block, phase))
        accesses = _drawn(log)
        return {
            "kind": "phase",
            "phase": phase,
            "phases": max(log.phases, 1),
            "statements": phases.statements(accesses),
            "truncated": log.total > len(accesses),
            "lines": _lines(accesses),
        }

    def _element(self, position: int, element: int, block: int) -> Json:
        def watch_for(run: Run) -> Watch:
            array = run.arrays[position]
            addresses = array.addresses_of(element)
            if array.space != "shared":
                return Watch(_ACCESSES, addresses=addresses)
            shift = block % run.resident_blocks * run.shared_size
            return Watch(
                _ACCESSES, block, addresses=range(addresses.start + shift, addresses.stop + shift)
            )

        log = self._again(watch_for)
        accesses = _drawn(log)
        return {
            "kind": "element",
            "array": position,
            "element": element,
            "accesses": [
                _described(access)
                | {
                    "block": list(unravel(access.block, self._grid)),
                    "thread": list(unravel(access.thread, self._block)),
                }
                for access in accesses
            ],
            "total": log.total,
            "truncated": log.total > len(accesses),
            "lines": _lines(accesses),
        }


def sample_watch(block: int, thread: int) -> Watch:
    """Return what to log for the warp that a saved notebook shows."""
    first = thread - thread % WARP
    return Watch.of_threads(block, range(first, first + WARP), _SAVED_ACCESSES)


def _needless_float64(job: Job, log: Log) -> Json | None:
    """Name the first line that computes in ``float64``, if no array has more than ``float32``."""
    floats = {array.dtype.name for array in log.arrays if array.dtype.kind in "fc"}
    site = job.program.facts.float64
    return {"line": site.line, "source": site.source} if site and floats == {"float32"} else None


def _keep(newest: RecordedTrace) -> None:
    """Make room for a trace, by taking the oldest ones' means of answering questions."""
    room = MAX_KEPT_BYTES - newest.nbytes
    for number, trace in sorted(_kept.items(), reverse=True):
        room -= trace.nbytes
        if room < 0:
            trace.summary()
            trace.job, trace.nbytes = None, 0
            del trace._marks, trace._counts, trace._sample
            del _kept[number]
    _kept[next(_numbers)] = newest


def _drawn(log: Log, thread: int | None = None, limit: int | None = None) -> list[LoggedAccess]:
    return [
        access
        for access in itertools.islice(log.accesses(thread), limit)
        if access.array < MAX_ARRAYS
    ]


def _described(access: LoggedAccess) -> Json:
    return {"phase": access.phase, "op": access.op, "line": access.site.line}


def _lines(accesses: Sequence[LoggedAccess]) -> dict[str, str]:
    return {str(access.site.line): access.site.source[:200] for access in accesses}


def _by_sort(value: Callable[[int, int], object]) -> Json:
    return {
        space: {"reads": value(position, 0), "writes": value(position, 1)}
        for position, space in enumerate(_SPACES)
    }


def _number(index: Any, sizes: Dim3) -> int:
    if not isinstance(index, list | tuple) or len(index) != len(sizes):
        raise ValueError(f"{index!r} is no index; give [x, y, z].")
    x, y, z = map(_below, index, sizes)
    return ravel((x, y, z), sizes)


def _below(number: Any, end: int) -> int:
    if type(number) is not int or not 0 <= number < end:
        raise ValueError(f"{number!r} is out of range; give a whole number under {end:,}.")
    return number
