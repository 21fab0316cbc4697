"""Run one compiled kernel over one grid."""

from __future__ import annotations

import ctypes
import itertools
import math
import struct
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridmagic.engine import machine, memory, scheduler
from gridmagic.engine.arguments import Arguments, Array
from gridmagic.engine.limits import MAX_DEPTH, resident_blocks
from gridmagic.engine.machine import STATE
from gridmagic.engine.places import thread_named, unravel
from gridmagic.engine.program import SITES, Declaration, Program, Site
from gridmagic.engine.strays import Stray
from gridmagic.model.dialect import Dialect
from gridmagic.model.dimensions import Dim3
from gridmagic.model.finding import Culprit

if TYPE_CHECKING:
    from gridmagic.engine.tracing.tracer import Tracer

MAX_CLOCK = 2**31
"""The tracer holds the clock in 32 bits."""
MAX_BYTES_IN_STEP = 2**28
"""How much the threads that run in step may take. Fewer blocks run at once to stay under it."""

_SCHEDULER = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)  # It keeps the GIL, and sees exceptions.

_machine_lock = threading.Lock()
_serials = itertools.count(1)


@dataclass(frozen=True)
class Job:
    """Everything that one launch consists of."""

    name: str
    program: Program
    arguments: Arguments
    grid: Dim3
    block: Dim3
    dynamic_size: int
    logical_grid: Dim3
    """The grid as the user wrote it, which differs for a fused kernel."""
    library: str
    unfused: Callable[[], Program] | None = None
    """For a fused kernel: compiles the original, which ignores the added argument."""
    dialect: Dialect = field(default_factory=Dialect)

    @property
    def blocks(self) -> int:
        return math.prod(self.grid)

    @property
    def threads(self) -> int:
        """The threads of one block."""
        return math.prod(self.block)

    def on_copies(self) -> Job:
        return replace(self, arguments=self.arguments.copied())

    def as_written(self) -> Job:
        """Return the job that a fused one stands for."""
        if self.unfused is None:
            return self
        return replace(self, program=self.unfused(), grid=self.logical_grid, unfused=None)

    def culprit(
        self, block: int, thread: int, site: Site, index: tuple[int | None, ...] = ()
    ) -> Culprit:
        """Describe a thread at a site, given its block's number and its own."""
        indices = unravel(block, self.logical_grid), unravel(thread, self.block)
        return Culprit(*indices, site.file, site.line, index)

    def who(self, culprit: Culprit) -> str:
        """Name a thread."""
        return thread_named(culprit.block, culprit.thread, self.logical_grid, self.block)


class Divergence(NamedTuple):
    """Two threads of a block that did not meet at a barrier."""

    block: int
    threads: tuple[int, int]
    stops: tuple[tuple[Site, ...], tuple[Site, ...]]
    """Where each waited. The second is empty if that thread had run to the kernel's end."""


class OutOfBoundsError(Exception):
    """Ends a run, before the access is made. The stray is the last of the run's."""


class Run:
    """One execution of a job, with its shared memory and its threads' state."""

    def __init__(
        self,
        job: Job,
        output: Callable[[str], object] = lambda text: None,
        *,
        keep_going: bool = False,
        in_step: bool = False,
    ) -> None:
        """``output`` takes what the kernel prints. ``in_step`` needs a program made for that."""
        facts = job.program.facts
        self.job, self._output, self.keep_going, self.in_step = job, output, keep_going, in_step
        self.strays: list[Stray] = []
        self.stopped = False
        """Whether a stray has ended it."""
        self.threads_raised = 0
        self.divergence: Divergence | None = None
        self.heartbeats = 0
        self.outran_clock = False
        """Whether it ran for so long that a tracer's verdicts mean nothing."""

        self._offsets, sizes = _laid_out(facts.declarations, job.dynamic_size)
        self._local_size, self.shared_size = sizes["local"], sizes["shared"]
        self.cooperative = facts.cooperative or (facts.spins and job.blocks <= self._room())
        """Whether its blocks may wait for each other, and so are all resident at once."""
        self.resident_blocks = job.blocks if self.cooperative else 1
        if in_step and not self.cooperative:
            each = job.threads * (facts.stack_size + self._local_size) + self.shared_size
            self.resident_blocks = min(
                job.blocks, self._room(), MAX_BYTES_IN_STEP // (each + 1) + 1
            )
        self._shared = memory.aligned(self.resident_blocks * self.shared_size)

    def _room(self) -> int:
        """Return how many of the job's blocks a GPU holds at once."""
        return max(resident_blocks(self.job.threads, self.shared_size), 1)

    @property
    def shared_addresses(self) -> range:
        """Those of every resident block's shared memory."""
        return range(self._shared.ctypes.data, self._shared.ctypes.data + len(self._shared))

    @cached_property
    def arrays(self) -> list[Array]:
        """The arguments' arrays, then the first block's shared ones."""
        base, dynamic_size = self._shared.ctypes.data, self.job.dynamic_size
        shared = []
        for declared, offset in self._offsets.items():
            if declared.space == "shared":
                size = declared.dtype.itemsize
                shape = declared.shape or (dynamic_size // size,)
                strides = tuple(size * math.prod(shape[i + 1 :]) for i in range(len(shape)))
                where = base + offset, shape, strides, declared.dtype
                shared.append(Array(declared.name, *where, "shared", offset))
        return [*self.job.arguments.arrays, *shared]

    def go(
        self,
        tracer: Tracer | None = None,
        *,
        blocks: range | None = None,
        skip: Dim3 = (0, 0, 0),
        heartbeat: Callable[[int], None] | None = None,
    ) -> None:
        """Run these blocks, less those inside the grid ``skip``.

        ``heartbeat`` is called now and then with the running block's number, and may raise.
        """
        job, facts = self.job, self.job.program.facts
        blocks = range(job.blocks) if blocks is None else blocks
        usual = scheduler.run_pausing if facts.pauses else scheduler.run_straight
        schedule = (scheduler.run_in_step if self.in_step else usual)()
        release_lanes = scheduler.release_lanes() if facts.uses_warps else 0
        packed = ctypes.create_string_buffer(job.arguments.packed())
        pauses = facts.pauses or self.in_step
        resident_threads = self.resident_blocks * job.threads if pauses else 1
        stacks = np.empty(resident_threads * facts.stack_size, np.uint8)
        local = np.zeros(resident_threads * self._local_size, np.uint8)
        host = partial(self._answer, heartbeat)
        m = STATE
        with _machine_lock:
            ctypes.memset(machine.ADDRESS, 0, machine.MACHINE.itemsize)
            m.blockDim_x, m.blockDim_y, m.blockDim_z = job.block
            m.gridDim_x, m.gridDim_y, m.gridDim_z = job.grid
            m.skip_x, m.skip_y, m.skip_z = skip
            m.first_block, m.end_block, m.threads = blocks.start, blocks.stop, job.threads
            m.entry, m.arguments, m.host = job.program.entry, ctypes.addressof(packed), id(host)
            m.shared = m.shareds = self._shared.ctypes.data
            m.local = m.locals = local.ctypes.data
            m.shared_size, m.local_size = self.shared_size, self._local_size
            m.dynamic_size, m.serial = job.dynamic_size, next(_serials)
            if pauses:
                slots = np.tile(_slots(job.block), self.resident_blocks)
                residents = np.zeros(self.resident_blocks, scheduler.RESIDENT)
                m.slots, m.stacks = slots.ctypes.data, stacks.ctypes.data
                m.residents, m.resident_count = residents.ctypes.data, self.resident_blocks
                m.release_lanes = release_lanes
                m.stack_size, m.cooperative = facts.stack_size, self.cooperative
            if tracer:
                m.tracer, m.shadow, m.parties = tracer.function, tracer.address, tracer.parties
            for declared, offset in self._offsets.items():
                declared.offset.value = offset
            try:
                _SCHEDULER(schedule)(machine.ADDRESS)
            except OutOfBoundsError:
                self.stopped = True
            except Exception as error:
                if m.raised < 0 or isinstance(error, RecursionError):
                    self._name_thread(error)
                raise
            finally:
                self._collect()

    def strayed(
        self,
        site: Site,
        array: str,
        index: tuple[int | None, ...],
        shape: tuple[int, ...],
        *,
        flat: bool = False,
        fault: str = "",
        advice: str = "",
    ) -> None:
        """Take note of the running thread's stray. If this returns, the thread goes on."""
        named = SITES[STATE.caller] if site.in_library else site
        array = named.subject if site.in_library else array
        dynamic = [declared.name for declared in self._offsets if declared.shape is None]
        size = self.job.dynamic_size if array in dynamic or (dynamic and 0 in shape) else None
        culprit = self.job.culprit(STATE.block, STATE.thread, named, index)
        stray = Stray(
            array, shape, culprit, flat, size, advice or named.advice, fault, named.source
        )
        # A row that was dropped is an empty array from then on, and indexing it is no new fault.
        if fault or any(shape) or not any(earlier.outside for earlier in self.strays):
            self.strays.append(stray)
        (site.dropped if stray.outside else site.reported).value = STATE.serial
        if stray.outside and not self.keep_going:
            raise OutOfBoundsError

    def _answer(self, heartbeat: Callable[[int], None] | None) -> None:
        """Answer a call from the running kernel."""
        site = SITES[STATE.event]
        if site.handler:
            self._output(site.handler(self, *_values(site)))
        elif site.kind in ("index", "flat"):
            values = _values(site)
            # A sliced axis has an empty string in the place of an index.
            index = tuple(None if part == b"" else part for part in values[: len(values) // 2])
            self.strayed(site, site.subject, index, values[len(index) :], flat=site.kind == "flat")
        elif site.kind == "recursion":
            raise RecursionError(f"{site.where} recurses more than {MAX_DEPTH:,} deep")
        elif site.kind == "print":
            self._output(site.subject % _values(site))
        else:
            STATE.work = 0
            self.heartbeats += 1
            self.outran_clock |= STATE.clock > MAX_CLOCK
            if heartbeat:
                wave = self.resident_blocks if self.in_step else 1
                heartbeat(STATE.block // wave * wave)

    def _name_thread(self, error: Exception) -> None:
        """Say where an exception came from, as a GPU does under ``debug=True``."""
        thread = list(unravel(STATE.thread, self.job.block))
        prefix = f"tid={thread} ctaid={list(unravel(STATE.block, self.job.logical_grid))}"
        error.args = (f"{prefix}: {error.args[0]}", *error.args[1:]) if error.args else (prefix,)

    def _collect(self) -> None:
        m, stops = STATE, self.job.program.facts.stops
        self.threads_raised += max(m.raised, 0)
        if m.diverged:
            other = stops[m.diverged_other_at] if m.diverged_other_at >= 0 else ()
            threads = m.diverged_first, m.diverged_second
            self.divergence = Divergence(m.diverged_block, threads, (stops[m.diverged_at], other))


def _laid_out(
    declarations: dict[Declaration, None], dynamic_size: int
) -> tuple[dict[Declaration, int], dict[str, int]]:
    """Give each array an offset in its space, and return those and the spaces' sizes."""
    offsets, sizes = {}, {"local": 0, "shared": _rounded(dynamic_size)}
    for declared in declarations:
        offsets[declared] = sizes[declared.space] if declared.shape else 0
        sizes[declared.space] += _rounded(declared.size)
    return offsets, sizes


def _rounded(size: int) -> int:
    return -(-size // 16) * 16


@lru_cache(maxsize=32)
def _slots(block: Dim3) -> NDArray[np.int64]:
    slots = np.zeros(math.prod(block), scheduler.SLOT)
    slots["z"], slots["y"], slots["x"] = np.unravel_index(np.arange(len(slots)), block[::-1])
    return slots.view(np.int64)


def _values(site: Site) -> tuple[Any, ...]:
    size = struct.calcsize(site.layout)
    return struct.unpack(site.layout, ctypes.string_at(STATE.values, size) if size else b"")
