"""One launch of a guarded copy, from the blanking of its record to the findings."""

from __future__ import annotations

import math
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from gridmagic.engine import strays
from gridmagic.engine.places import ravel
from gridmagic.engine.strays import Stray
from gridmagic.languages.ptx.guard import record
from gridmagic.model.call import Call
from gridmagic.model.errors import gist
from gridmagic.model.guard import UnguardedError
from gridmagic.model.observation import Observation
from gridmagic.system import driver, streams

WAIT_TO_LOAD = 3.0
"""The seconds that earlier work is waited for, before a copy is loaded."""

Reader = Callable[[bytes], Iterable[Stray]]
"""Tells what a record means. It must not hold the launch's arguments."""


class BusyError(UnguardedError):
    """A copy cannot be loaded now, though it may be later."""


@dataclass
class LoadedCopy:
    """A guarded copy in one CUDA context."""

    function: int
    original: int
    """The ``CUfunction`` that it stands in for."""
    needs_all_resident: bool
    """Whether a block may wait for another one, which then has to be running too."""
    gaps: list[str]
    """The accesses that it does not test."""
    in_use: threading.Lock = field(default_factory=threading.Lock)
    """Held from a launch until its record is read, as there is only one."""


def require_guardable(call: Call, stream: int) -> None:
    """Refuse a launch that no copy could stand in for, before one is built."""
    if streams.is_capturing(stream):
        raise UnguardedError("the launch is being captured into a graph")
    if min(call.grid + call.block) < 1:
        raise UnguardedError("it has a dimension under 1, which is left to the library")
    if math.prod(call.grid) > record.MAX_BLOCKS:
        raise UnguardedError("the grid has too many blocks")


@contextmanager
def loading() -> Iterator[None]:
    """Make it safe to load a module, which waits for every running kernel, without a limit."""
    if not streams.falls_idle(WAIT_TO_LOAD):
        raise BusyError("the GPU was busy, and a kernel on it may be waiting for this launch")
    with streams.beside_captures():
        yield


@contextmanager
def or_the_original() -> Iterator[None]:
    """Leave the launch to the original if the driver rejects a step before anything runs."""
    try:
        yield
    except RuntimeError as error:
        raise UnguardedError(f"its guarded copy could not be launched ({gist(error)})") from error


def as_launched(call: Call) -> tuple[Any, tuple[int, ...], tuple[Any, ...]]:
    """Return the library's kernel, the grid and the arguments that the GPU gets."""
    if not call.kernel.fused:
        return call.kernel.native, call.grid, tuple(call.args)
    fused: Any = call.kernel
    configuration = call.grid, call.block, call.args, call.shared_mem, call.stream
    if (launch := fused.launcher.as_launched(*configuration)) is None:
        raise UnguardedError("the fused grid takes several launches")
    return launch  # type: ignore[no-any-return]


class Flight:
    """Implements ``Guard``, given a function that launches the copy on a stream."""

    def __init__(
        self, copy: LoadedCopy, call: Call, stream: int, start: Callable[[], object], read: Reader
    ) -> None:
        driver.copy_attributes(copy.function, copy.original)
        _require_fit(copy, call)
        self._copy, self._stream, self._read = copy, stream, read
        self._start = [start]  # It holds the arguments, so it is taken out when it is used.
        self._geometry = call.grid, call.block, call.kernel.dialect
        self._record = driver.variable(copy.function, record.SYMBOL)

    def launch(self) -> None:
        if not self._copy.in_use.acquire(blocking=False):
            raise UnguardedError("its guarded copy was still running an earlier launch")
        self._release = weakref.finalize(self, self._copy.in_use.release)
        try:
            with or_the_original():
                streams.fill(self._record, record.BLANK_BYTE, self._stream)
            self._start.pop()()
            self._marker = streams.Marker(self._stream)
        except BaseException:
            self._release()
            raise

    def wait(self, seconds: float) -> bool:
        return self._marker.wait(seconds)

    def collect(self, seen: Observation) -> None:
        try:
            data = self._marker.download(self._record)
        finally:
            self._release()
        grid, block, dialect = self._geometry
        found = sorted(
            self._read(data),
            key=lambda one: (ravel(one.culprit.block, grid), ravel(one.culprit.thread, block)),
        )
        if not seen.keep_going:  # As in CPU mode: what follows a bad access is in doubt.
            outside = [each for each in found if each.outside]
            found = outside[:1] + [each for each in found if not each.outside]
        seen.findings += strays.findings(found, grid, block, dialect)
        gaps = list(dict.fromkeys(self._copy.gaps))
        if record.met_untraced(data):
            gaps.append("an access by a pointer that could not be traced to an array")
        if gaps:
            others = f", and {len(gaps) - 1} more" if gaps[1:] else ""
            seen.unchecked["bounds"] = f"all but {gaps[0]}{others}"
        if record.was_cut_short(data):
            seen.remarks.append(
                f"Threads that still used bad indices after {record.PATIENCE} s were ended, "
                "since a loop that reads 0 in place of its data may never stop."
            )


def _require_fit(copy: LoadedCopy, call: Call) -> None:
    threads = math.prod(call.block)
    needs = driver.resources(copy.function, threads, call.shared_mem)
    if not needs.blocks_per_multiprocessor or threads > (needs.max_threads or threads):
        raise UnguardedError(
            f"its guarded copy takes {needs.registers} registers, too many for {threads:,} threads"
        )
    if copy.needs_all_resident:
        before = driver.resources(copy.original, threads, call.shared_mem)
        wanted = math.ceil(math.prod(call.grid) / (driver.default_device().multiprocessors or 1))
        if call.kernel.is_cooperative():  # CuPy shrinks such a grid to what fits.
            wanted = min(wanted, before.blocks_per_multiprocessor or 0)
        if needs.blocks_per_multiprocessor < wanted <= (before.blocks_per_multiprocessor or 0):
            raise UnguardedError(
                "its blocks may wait for each other, and a guarded copy's would not all fit at once"
            )
