"""Run one compiled kernel over one grid."""

from __future__ import annotations

import ctypes
import itertools
import math
import struct
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gridmagic.engine import machine, memory, scheduler
from gridmagic.engine.arguments import Arguments, Array
from gridmagic.engine.limits import MAX_DEPTH, resident_blocks
from gridmagic.engine.machine import STATE
from gridmagic.engine.program import SITES, Declaration, Program, Site
from gridmagic.model.dimensions import Dim3

if TYPE_CHECKING:
    from gridmagic.engine.tracing.tracer import Tracer

MAX_CLOCK = 2**31
"""The tracer holds the clock in 32 bits."""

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

    def who(self, block: int, thread: int) -> str:
        """Name a thread, given its block's number and its own."""
        return f"thread {written(thread, self.block)} of block {written(block, self.logical_grid)}"


@dataclass(frozen=True)
class Stray:
    """An index that was negative or past the end."""

    site: Site
    index: tuple[int | None, ...]
    """``None`` for an axis that is sliced."""
    shape: tuple[int, ...]
    block: int
    thread: int

    @property
    def axis_outside(self) -> int | None:
        for axis, (index, size) in enumerate(zip(self.index, self.shape, strict=True)):
            lowest = 0 if self.site.kind == "flat" else -size
            if index is not None and not lowest <= index < size:
                return axis
        return None


class OutOfBoundsError(Exception):
    """Ends a launch, before the access is made."""

    def __init__(self, stray: Stray) -> None:
        self.stray = stray


class Run:
    """One execution of a job, with its shared memory and its threads' state."""

    def __init__(self, job: Job, *, silent: bool = False) -> None:
        facts = job.program.facts
        self.job, self._silent = job, silent
        self.negatives: list[Stray] = []
        self.threads_raised = 0
        self.divergence: tuple[int, int, int, Site, Site] | None = None
        """A block, two of its threads, and the different places where they waited."""
        self.heartbeats = 0
        self.outran_clock = False
        """Whether it ran for so long that a tracer's verdicts mean nothing."""

        self._offsets, sizes = _laid_out(facts.declarations, job.dynamic_size)
        self._local_size, self.shared_size = sizes["local"], sizes["shared"]
        fits = job.blocks <= resident_blocks(job.threads)
        self.cooperative = facts.cooperative or (facts.spins and fits)
        """Whether its blocks may wait for each other, and so are all resident at once."""
        self.resident_blocks = job.blocks if self.cooperative else 1
        self._resident = self.resident_blocks * job.threads if facts.pauses else 1
        self._shared = memory.aligned(self.resident_blocks * self.shared_size)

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
        schedule = (scheduler.run_pausing if facts.pauses else scheduler.run_straight)()
        release_lanes = scheduler.release_lanes() if facts.uses_warps else 0
        packed = ctypes.create_string_buffer(job.arguments.packed())
        stacks = np.empty(self._resident * facts.stack_size, np.uint8)
        local = np.zeros(self._resident * self._local_size, np.uint8)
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
            m.dynamic_size = job.dynamic_size
            if facts.pauses:
                slots = np.tile(_slots(job.block), self.resident_blocks).view(scheduler.SLOT)
                m.slots, m.stacks = slots.ctypes.data, stacks.ctypes.data
                m.release_lanes = release_lanes
                m.stack_size, m.cooperative = facts.stack_size, self.cooperative
            if tracer:
                m.tracer, m.shadow, m.serial = tracer.function, tracer.address, next(_serials)
            for declared, offset in self._offsets.items():
                declared.offset.value = offset
            try:
                _SCHEDULER(schedule)(machine.ADDRESS)
            except Exception as error:
                if m.raised < 0 or isinstance(error, RecursionError):
                    self._name_thread(error)
                raise
            finally:
                self._collect()

    def _answer(self, heartbeat: Callable[[int], None] | None) -> None:
        """Answer a call from the running kernel."""
        site = SITES[STATE.event]
        if site.kind in ("index", "flat"):
            self._stray(site)
        elif site.kind == "recursion":
            raise RecursionError(f"{site.where} recurses more than {MAX_DEPTH:,} deep")
        elif site.kind == "print":
            if not self._silent:
                sys.stdout.write(site.subject % _values(site))
        else:
            STATE.work = 0
            self.heartbeats += 1
            self.outran_clock |= STATE.clock > MAX_CLOCK
            if heartbeat:
                heartbeat(STATE.block)

    def _stray(self, site: Site) -> None:
        values = _values(site)
        # A sliced axis has an empty string in the place of an index.
        index = tuple(None if part == b"" else part for part in values[: len(values) // 2])
        stray = Stray(site, index, values[len(index) :], STATE.block, STATE.thread)
        if stray.axis_outside is not None:
            raise OutOfBoundsError(stray)
        site.reported.value = STATE.serial
        self.negatives.append(stray)

    def _name_thread(self, error: Exception) -> None:
        """Say where an exception came from, as a GPU does under ``debug=True``."""
        thread = list(unravel(STATE.thread, self.job.block))
        prefix = f"tid={thread} ctaid={list(unravel(STATE.block, self.job.logical_grid))}"
        error.args = (f"{prefix}: {error.args[0]}", *error.args[1:]) if error.args else (prefix,)

    def _collect(self) -> None:
        m = STATE
        self.threads_raised += max(m.raised, 0)
        if m.diverged_site:
            threads = m.diverged_block, m.diverged_first, m.diverged_second
            self.divergence = *threads, SITES[m.diverged_site], SITES[m.diverged_other]


def unravel(number: int, sizes: Dim3) -> Dim3:
    """Turn the number of a block or thread into its index."""
    rest, x = divmod(int(number), sizes[0])
    z, y = divmod(rest, sizes[1])
    return x, y, z


def written(number: int, sizes: Dim3) -> str:
    """Write the index of a block or thread, along the axes that the launch has."""
    x, y, z = unravel(number, sizes)
    return str((x, y, z) if sizes[2] > 1 else (x, y) if sizes[1] > 1 else x)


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
