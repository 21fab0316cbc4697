"""Find elements that were left unwritten only because of how the grid is sized or used.

The source is not asked: the launch is tried again on copies, with a larger grid.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gridmagic.engine.places import element
from gridmagic.engine.run import Job, Run
from gridmagic.engine.tracing.log import Watch
from gridmagic.engine.tracing.shadow import WAS_READ, WAS_WRITTEN
from gridmagic.engine.tracing.tracer import Marks, Tracer
from gridmagic.model.dimensions import AXES, Dim3
from gridmagic.model.finding import Finding
from gridmagic.model.wording import counted, dims

SEARCH_HEARTBEATS = 4096
"""The work, beyond that of the launch itself, that may go into finding a grid that covers."""
SEARCH_RUNS = 48


def uncovered(run: Run, marks: Sequence[Marks], unfused: Callable[[], Job]) -> Iterator[Finding]:
    """Judge a finished run. ``unfused`` gives its job as it began, on its logical grid."""
    arrays = run.job.arguments.arrays
    given = (position for position, array in enumerate(arrays) if not array.indirect)
    gaps = [each for each in given if 0 < _written(marks[each]) < marks[each].size]
    if not gaps or run.job.program.facts.cooperative:
        return
    job = unfused()
    if finding := _too_small(job, run, marks, gaps) or _blocks_alike(job, run, marks, gaps):
        yield finding


def _too_small(job: Job, run: Run, marks: Sequence[Marks], gaps: Sequence[int]) -> Finding | None:
    for axis in sorted(job.program.facts.axes):
        larger = _grown(job, axis, 1)
        # The added blocks alone are quick to run. Only if they write something new is the whole
        # grid needed, since with a grid-stride loop the others would then have written less.
        added = _attempt(larger, run, skip=job.grid).marks()
        if not _gained(added, marks, gaps, WAS_WRITTEN):
            continue
        grown = _attempt(larger, run).marks()
        gains = {
            position: gain
            for position, gain in _gained(grown, marks, gaps, WAS_WRITTEN).items()
            # One pass of a reduction reads the elements that it leaves, and so has not missed them.
            if not (marks[position].flat[gain] & WAS_READ).all()
        }
        if gains and not _only_fills_slots(job, larger, marks, grown, gains):
            position, gain = next(iter(gains.items()))
            if not _is_a_chunk(job, run, position):
                return _finding(job, run, axis, position, marks[position], int(gain[0]))
    return None


def _only_fills_slots(
    job: Job, larger: Job, before: Sequence[Marks], after: Sequence[Marks], gains: dict[int, Any]
) -> bool:
    """Whether the added blocks read no new input, and each just stored a result of its own.

    That is a reduction with room for more partial sums than it has blocks.
    """
    inputs = range(len(job.arguments.arrays))
    reads = any((before[position] & WAS_READ).any() for position in inputs)
    one_each = all(len(gain) <= larger.blocks - job.blocks for gain in gains.values())
    sparse = all(_written(before[each]) <= job.blocks for each in gains)
    return reads and one_each and sparse and not _gained(after, before, inputs, WAS_READ)


def _is_a_chunk(job: Job, run: Run, position: int) -> bool:
    """Whether a number among the arguments moves all that a block writes, as an offset does."""

    def span(leaves: list[Any]) -> Any:
        changed = replace(job, arguments=replace(job.arguments, leaves=leaves))
        marks = _attempt(changed, run, blocks=range(1)).marks()[position]
        elements = np.flatnonzero(marks & WAS_WRITTEN)
        return elements[[0, -1]] if len(elements) else np.array([np.nan, np.nan])

    leaves = job.arguments.leaves
    for place, leaf in enumerate(leaves):
        if isinstance(leaf, bytes):
            more = (int.from_bytes(leaf, "little") + 1) % 256 ** len(leaf)
            bumped = [*leaves[:place], more.to_bytes(len(leaf), "little"), *leaves[place + 1 :]]
            if (span(bumped) > span(leaves)).all():
                return True
    return False


def _finding(job: Job, run: Run, axis: int, position: int, marks: Marks, first: int) -> Finding:
    larger, array = _grown(job, axis, 1), job.arguments.arrays[position]
    index = tuple(int(part) for part in np.unravel_index(first, array.shape))
    log = _attempt(larger, run, watched=(position, first)).log
    write = next(access for access in log.accesses() if access.op != "read")
    culprit = larger.culprit(write.block, write.thread, write.site, index)
    grid, overshoots = _covering_grid(job, run, position, marks)
    short = [name for each, name in enumerate(AXES) if grid and grid[each] > job.grid[each]]
    message = (
        f"The grid is too small in {' and '.join(short) or AXES[axis]}: "
        f"{_missed(array.name, marks)}. "
        f"With {f'grid={dims(grid)}' if grid else 'a larger one'}, {larger.who(culprit)} would "
        f"write {element(array.name, index)} at {write.site.where}. "
        "Round the grid up: (size + block - 1) // block."
        f"{' Then guard the threads that are past the end.' if overshoots else ''}"
    )
    return Finding("uncovered", "warning", message, array.name, AXES[axis], (culprit,))


def _covering_grid(job: Job, run: Run, position: int, marks: Marks) -> tuple[Dim3 | None, bool]:
    """Return the smallest grid that writes all that any grid would, if it is quick to find.

    Also return whether that grid has threads which go out of bounds.
    """
    search, grown = _Search(run, position), job
    try:
        for axis in sorted(job.program.facts.axes):
            grown, marks = search.along(axis, grown, marks)
        strays = [stray for stray in search.run(grown, job.grid)[0].strays if stray.outside]
    except TimeoutError:
        return None, False
    # A smaller array ends first, and it is not known which of the two the kernel is meant to cover.
    fits = all(math.prod(stray.shape) >= marks.size for stray in strays)
    return grown.grid if fits else None, bool(strays)


class _Search:
    """Grows a grid until more blocks write no more of one array."""

    def __init__(self, run: Run, position: int) -> None:
        self._position, self._runs = position, 0
        self._heartbeats = SEARCH_HEARTBEATS + 4 * run.heartbeats

    def along(self, axis: int, job: Job, marks: Marks) -> tuple[Job, Marks]:
        """Double the blocks that are added for as long as that gains, then halve the last gain."""
        short, enough, best = 0, 0, marks
        while _written(best) < best.size:
            more = self._marks(axis, job, 2 * enough or 1) | marks
            if _written(more) == _written(best):
                break
            short, enough, best = enough, 2 * enough or 1, more
        while enough - short > 1:
            middle = (short + enough) // 2
            covers = _written(self._marks(axis, job, middle) | marks) == _written(best)
            short, enough = (short, middle) if covers else (middle, enough)
        return _grown(job, axis, enough), best

    def run(self, job: Job, skip: Dim3) -> tuple[Run, Tracer]:
        """Trace the blocks outside a smaller grid, dropping accesses that are out of bounds."""
        run = Run(job.on_copies(), keep_going=True)
        tracer = _traced(run, Watch(), self._heartbeats, skip=skip)
        self._runs, self._heartbeats = self._runs + 1, self._heartbeats - run.heartbeats
        if self._heartbeats < 0 or self._runs > SEARCH_RUNS:
            raise TimeoutError
        return run, tracer

    def _marks(self, axis: int, job: Job, added: int) -> Marks:
        return self.run(_grown(job, axis, added), job.grid)[1].marks()[self._position]


def _blocks_alike(
    job: Job, run: Run, marks: Sequence[Marks], gaps: Sequence[int]
) -> Finding | None:
    """Report a grid with several blocks along an axis, which the kernel does not tell apart."""
    unread = [axis for axis in range(3) if axis not in job.program.facts.axes]
    axis = next((axis for axis in unread if job.grid[axis] > 1 and job.block[axis] > 1), None)
    if axis is None:
        return None
    for position in gaps:
        array = job.arguments.arrays[position]
        first = int(np.flatnonzero(marks[position] & WAS_WRITTEN)[0])
        log = _attempt(job, run, watched=(position, first)).log
        writes = [access for access in log.accesses() if access.op == "write"]
        each_its_own = _written(marks[position]) >= job.block[axis]
        if each_its_own and len({write.block for write in writes}) > 1:
            index = tuple(int(part) for part in np.unravel_index(first, array.shape))
            last, name, language = writes[-1], AXES[axis], job.dialect.language
            message = (
                f"The kernel never reads blockIdx.{name}, so the {job.grid[axis]:,} blocks along "
                f"{name} all write the same elements at {last.site.where}: "
                f"{_missed(array.name, marks[position])}. "
                f"Index with {language.global_index.format(axis=name)}."
            )
            culprit = job.culprit(last.block, last.thread, last.site, index)
            return Finding("uncovered", "warning", message, array.name, name, (culprit,))
    return None


def _missed(name: str, marks: Marks) -> str:
    missed = marks.size - _written(marks)
    verb = "is" if missed == 1 else "are"
    return f"{missed:,} of {name}'s {counted(marks.size, 'element')} {verb} never written"


def _grown(job: Job, axis: int, added: int) -> Job:
    x, y, z = (size + added * (each == axis) for each, size in enumerate(job.grid))
    return replace(job, grid=(x, y, z), logical_grid=(x, y, z))


def _attempt(
    job: Job, original: Run, watched: tuple[int, int] | None = None, **part: Any
) -> Tracer:
    """Run a job, or a part of it, on copies."""
    run = Run(job.on_copies())
    addresses = run.arrays[watched[0]].addresses_of(watched[1]) if watched else range(0)
    watch = Watch(capacity=2**16 if watched else 0, addresses=addresses)
    return _traced(run, watch, 4 * original.heartbeats + 16, **part)


def _traced(run: Run, watch: Watch, heartbeats: int, **part: Any) -> Tracer:
    """Trace a run as far as it gets. One that would not end is cut short."""
    tracer = Tracer(run, watch)

    def heartbeat(block: int) -> None:
        if run.heartbeats > heartbeats:
            raise TimeoutError

    with suppress(Exception):
        run.go(tracer, heartbeat=heartbeat, **part)
    tracer.finish()
    return tracer


def _written(marks: Marks) -> int:
    return int(np.count_nonzero(marks & WAS_WRITTEN))


def _gained(
    after: Sequence[Marks], before: Sequence[Marks], positions: Sequence[int], bit: int
) -> dict[int, Any]:
    """Return, for those of the arrays that have any, the elements that newly have a mark."""
    gains = {each: np.flatnonzero(after[each] & ~before[each] & bit) for each in positions}
    return {position: gain for position, gain in gains.items() if len(gain)}
