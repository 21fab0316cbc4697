"""Find elements that were left unwritten only because the grid was too small.

The source is not asked: the launch is tried again on copies, with a larger grid.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gridmagic.engine.run import Job, Run
from gridmagic.engine.tracing.findings import element
from gridmagic.engine.tracing.log import Watch
from gridmagic.engine.tracing.shadow import WAS_READ, WAS_WRITTEN
from gridmagic.engine.tracing.tracer import Marks, Tracer
from gridmagic.model.dimensions import AXES, Dim3
from gridmagic.model.finding import Finding
from gridmagic.model.wording import counted, dims


def uncovered(run: Run, marks: Sequence[Marks], unfused: Callable[[], Job]) -> Iterator[Finding]:
    """Judge a finished run. ``unfused`` gives its job as it began, on its logical grid."""
    arrays = run.job.arguments.arrays
    gaps = [
        position
        for position in range(len(arrays))
        if 0 < np.count_nonzero(marks[position] & WAS_WRITTEN) < marks[position].size
    ]
    if not gaps or run.job.program.facts.cooperative:
        return
    job = unfused()
    for axis in sorted(job.program.facts.axes):
        x, y, z = (size + (each == axis) for each, size in enumerate(job.grid))
        larger = replace(job, grid=(x, y, z), logical_grid=(x, y, z))
        # The added blocks alone are quick to run. Only if they write something new is the whole
        # grid needed, since with a grid-stride loop the others would then have written less.
        added = _attempt(larger, run, skip=job.grid).marks()
        if not _gained(added, marks, gaps, WAS_WRITTEN):
            continue
        grown = _attempt(larger, run).marks()
        gains = _gained(grown, marks, gaps, WAS_WRITTEN)
        if gains and not _only_fills_slots(job, larger, marks, grown, gains):
            position, gain = next(iter(gains.items()))
            yield _finding(larger, run, axis, position, marks[position], int(gain[0]))
            return


def _only_fills_slots(
    job: Job, larger: Job, before: Sequence[Marks], after: Sequence[Marks], gains: dict[int, Any]
) -> bool:
    """Whether the added blocks read no new input, and each just stored a result of its own.

    That is a reduction with room for more partial sums than it has blocks.
    """
    inputs = range(len(job.arguments.arrays))
    reads = any((before[position] & WAS_READ).any() for position in inputs)
    one_each = all(len(gain) <= larger.blocks - job.blocks for gain in gains.values())
    sparse = all(np.count_nonzero(before[each] & WAS_WRITTEN) <= job.blocks for each in gains)
    return reads and one_each and sparse and not _gained(after, before, inputs, WAS_READ)


def _finding(
    larger: Job, original: Run, axis: int, position: int, marks: Marks, first: int
) -> Finding:
    array = larger.arguments.arrays[position]
    index = [int(part) for part in np.unravel_index(first, array.shape)]
    log = _attempt(larger, original, watched=(position, first)).log
    write = next(access for access in log.accesses() if access.op != "read")
    missed = marks.size - np.count_nonzero(marks & WAS_WRITTEN)
    message = (
        f"The grid is too small in {AXES[axis]}: {missed:,} of {array.name}'s "
        f"{counted(marks.size, 'element')} {'is' if missed == 1 else 'are'} never written. "
        f"With grid={dims(larger.grid)}, {larger.who(write.block, write.thread)} would "
        f"write {element(array.name, index)} at {write.site.where}. "
        "Round the grid up: (size + block - 1) // block."
    )
    return Finding("uncovered", "warning", message)


def _attempt(
    job: Job, original: Run, skip: Dim3 = (0, 0, 0), watched: tuple[int, int] | None = None
) -> Tracer:
    """Run a job on copies, as far as it gets. One that would not end is cut short."""
    run = Run(job.on_copies(), silent=True)
    addresses = run.arrays[watched[0]].addresses_of(watched[1]) if watched else range(0)
    tracer = Tracer(run, Watch(capacity=2**16, addresses=addresses))

    def heartbeat(block: int) -> None:
        if run.heartbeats > 4 * original.heartbeats + 16:
            raise TimeoutError

    with suppress(Exception):
        run.go(tracer, skip=skip, heartbeat=heartbeat)
    tracer.finish()
    return tracer


def _gained(
    after: Sequence[Marks], before: Sequence[Marks], positions: Sequence[int], bit: int
) -> dict[int, Any]:
    """Return, for those of the arrays that have any, the elements that newly have a mark."""
    gains = {each: np.flatnonzero(after[each] & ~before[each] & bit) for each in positions}
    return {position: gain for position, gain in gains.items() if len(gain)}
