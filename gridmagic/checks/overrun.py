"""Spare threads that run off an array, as far as the source shows. A run checks every index."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gridmagic.checks.coverage import counts_alike, covering, shape_or_value
from gridmagic.model.access import Access
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.dimensions import AXES, Dim3
from gridmagic.model.finding import Finding
from gridmagic.model.indexing import Indexing
from gridmagic.model.polynomial import thread
from gridmagic.model.premises import notes_premises
from gridmagic.model.wording import counted


class _Overrun(NamedTuple):
    access: Access
    dimension: int
    reached: int
    length: int


@notes_premises
def spare_threads(call: Call, device: Device) -> Iterator[Finding]:
    """In a dry run, find an index that the last thread surely takes past its array's end."""
    if not call.dry_run or not call.lists_arguments or call.kernel.tasks is not None:
        return
    indexing, block = call.kernel.indexing(call.block), call.block
    if indexing.has_unseen_code:  # It may end the thread.
        return
    suspects = [
        access
        for access in indexing.accesses
        if _is_suspect(access) and (not indexing.flat or _is_plain_array(call, access.position))
    ]
    if not suspects:
        return
    found = _overrun(indexing, suspects, call.grid, block, call.args)
    judged = call.grid, [*map(shape_or_value, call.args)]

    def holds(grid: Dim3, args: Sequence[Any]) -> bool:
        unchanged = (grid, [*map(shape_or_value, args)]) == judged
        return unchanged or _overrun(indexing, suspects, grid, block, args) == found

    call.premises.relations.append(holds)
    if found:
        call.premises.same_grid()
        if not covering(call):  # A grid for the transpose also overruns, but that is the cause.
            yield _finding(call, found)


def _is_suspect(access: Access) -> bool:
    """Whether it lacks a guard, or has one that may be out by one, as ``i <= n`` is."""
    if not access.axes or not all(part.is_settled for part in access.conditions):
        return False
    guards = (guard for axis in access.axes for guard in access.bounds(thread(axis)) or ())
    return bool(_unguarded(access)) or any(part.offset > 0 for part in (*guards, *access.indices))


def _unguarded(access: Access) -> frozenset[int]:
    return frozenset(axis for axis in access.axes if access.bounds(thread(axis)) == ())


def _is_plain_array(call: Call, position: int) -> bool:
    """Whether a pointer's index counts through its array's elements."""

    def layout(array: Any) -> object:
        return hasattr(array, "flags") and array.flags.c_contiguous and array.dtype.itemsize

    call.premises.same(call.args, position, layout)
    return bool(layout(call.args[position])) and counts_alike(call, position)


def _overrun(
    indexing: Indexing, suspects: list[Access], grid: Dim3, block: Dim3, args: Sequence[Any]
) -> _Overrun | None:
    threads = [
        block[axis] * (1 if axis in indexing.blockless_axes else grid[axis]) for axis in range(3)
    ]
    for access in suspects:
        array = args[access.position]
        lengths = (array.size,) if indexing.flat else getattr(array, "shape", ())
        indices = access.in_last_thread(threads, block, args)
        if indices is None or len(indices) != len(lengths):
            continue
        firsts = access.in_last_thread((1, 1, 1), block, args) or [0] * len(indices)
        for dimension, (index, length) in enumerate(zip(indices, lengths, strict=True)):
            axes = access.indices[dimension].axes
            # A short array may just stand in for the real one, unless it is spare threads that
            # overrun it: those that have no guard, or the one that a guard lets slip.
            if not axes or index is None or (firsts[dimension] or 0) >= length:
                continue
            if index == length or (index > length and axes & _unguarded(access)):
                return _Overrun(access, dimension, index, length)
    return None


def _finding(call: Call, found: _Overrun) -> Finding:
    access, dimension, reached, length = found
    array, axes = call.arguments[access.position].name, access.indices[dimension].axes
    unguarded = axes & _unguarded(access)
    where = f" along dimension {dimension}" if len(access.indices) > 1 else ""
    guard = call.kernel.dialect.language.guard.format(index="i", length="n")
    message = (
        f"The last thread {'writes' if access.stores else 'reads'} index {reached:,} of `{array}`, "
        f"which has {counted(length, 'element')}{where}. "
        + (
            f"No guard holds the spare threads back: test the index first, as in `{guard}`."
            if unguarded
            else "Its guard lets one thread too many through."
        )
    )
    axis = AXES[min(unguarded or axes)]
    return Finding("out-of-bounds", "error", message, array, axis, argument=access.position)
