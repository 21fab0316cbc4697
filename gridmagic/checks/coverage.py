"""Grids that leave elements without a thread, in kernels that give each thread one element."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from numbers import Integral
from operator import itemgetter
from typing import Any, NamedTuple

from gridmagic.model.access import Access
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.dimensions import AXES, Dim3, as_dim3
from gridmagic.model.finding import Code, Finding, Geometry
from gridmagic.model.indexing import Indexing
from gridmagic.model.polynomial import ONE, UNMEASURABLE, Polynomial, Symbol, thread
from gridmagic.model.premises import notes_premises
from gridmagic.model.wording import counted, dims

_FAR = 32
"""No stencil's border is this wide, so such an offset in an index picks a part of the array."""


class _Need(NamedTuple):
    """How many threads an axis needs."""

    threads: int
    position: int
    """The array that needs them."""
    guarded: bool
    """Whether the kernel tests the index against a bound, and so expects to reach it."""
    blockless: bool
    """Whether further blocks only repeat the first."""
    limit: Polynomial
    """The least of the limits on the index, which comes to ``threads``."""
    lasts: bool
    """Whether that is a limit whatever shapes the arrays have."""

    def reach(self, blocks: int, width: int) -> int:
        return width if self.blockless else blocks * width


@notes_premises
def coverage(call: Call, device: Device) -> Iterator[Finding]:
    """Find an axis with fewer threads than the kernel has elements."""
    if not call.lists_arguments or call.kernel.tasks is not None:
        return
    indexing, block = call.kernel.indexing(call.block), call.block
    needs = _needs(call, indexing)
    short = _short_axes(needs, call.grid, block)
    for axis, accesses in indexing.one_per_thread.items():
        need = needs.get(axis)
        if short or not need or not need.lasts:
            _rely_on_inputs(call, indexing, axis, accesses)
        if need and not short:
            _rely_on_cover(call, axis, need)
    if faulty := short and _faulty_axes(needs, call.grid, block):
        call.premises.same_grid()
        yield _finding(call, device, indexing, needs, faulty)
    elif short:
        call.premises.grid_tests.append(lambda grid: not _faulty_axes(needs, grid, block))


def covering(call: Call) -> Geometry | None:
    """Return a launch that gives each element a thread, if this one is found to leave some out.

    A kernel that never reads ``blockIdx`` has to be changed to do so as well.
    """
    indexing = call.kernel.indexing(call.block)
    needs = _needs(call, indexing) if call.lists_arguments else {}
    return _covering(call, indexing, needs) if _faulty_axes(needs, call.grid, call.block) else None


def works_on_a_part(call: Call) -> bool:
    """Whether the kernel shifts its index to a part of an array, so that the rest is not its job.

    That is a chunk, as in ``a[i + offset]``, or one pass of a reduction, ``a[i] += a[i + half]``,
    unless a guard on ``i`` says how long the part is and the grid falls short of that. A trace,
    which sees only that more threads would write more, has to ask.
    """
    indexing = call.kernel.indexing(call.block)
    stored = {access.position for access in indexing.accesses if access.stores}
    shifts = [
        (access, axis, shift)
        for access in indexing.accesses
        for axis in access.axes
        if access.position in stored and (shift := access.shift(axis))
        if shift.symbols or shift.offset >= _FAR
    ]
    for access, axis, shift in shifts:
        guards = access.bounds(thread(axis)) or ()
        # The `n - offset` of `i + offset < n` is the rest of the array, and not this part.
        lengths = [guard for guard in guards if all(factor > 0 for _, factor in guard.terms)]
        with suppress(*UNMEASURABLE):
            threads = call.grid[axis] * call.block[axis]
            room = call.args[access.position].size - shift.measure(call.args)
            if lengths and threads < min(guard.measure(call.args) for guard in guards) <= room:
                return False
    return bool(shifts)


def _covering(call: Call, indexing: Indexing, needs: dict[int, _Need]) -> Geometry:
    grid, block = list(call.grid), list(call.block)
    for axis, need in needs.items():
        grid[axis] = max(1, -(-need.threads // block[axis]))
    for axis in set(indexing.idle_axes) - set(needs):
        if axis in indexing.shape_free_axes():
            grid[axis] = block[axis] = 1
    return Geometry(as_dim3(grid), as_dim3(block))


def _needs(call: Call, indexing: Indexing) -> dict[int, _Need]:
    return {
        axis: need
        for axis, accesses in indexing.one_per_thread.items()
        if (need := _need(call, indexing, axis, accesses))
    }


def _need(call: Call, indexing: Indexing, axis: int, accesses: Sequence[Access]) -> _Need | None:
    if any(each.steps[axis].offset >= _FAR for each in accesses if axis in each.steps):
        return None
    try:
        limits = [
            (limit.measure(call.args), limit, access)
            for access in accesses
            for limit in _limits(call, indexing, axis, access)
        ]
    except UNMEASURABLE:
        return None
    if not limits:
        return None
    threads, limit, access = min(limits, key=itemgetter(0))
    # With no step to go by, a guard is believed only if it shares out the whole array.
    if axis not in access.steps and threads > call.grid[axis] * call.block[axis]:
        sizes = {
            getattr(call.args[each.position], "size", 0) / (each.share(axis) or 1)
            for each in accesses
        }
        if sizes != {threads}:
            return None
    guarded = bool(access.bounds(thread(axis)))
    lasts = not (indexing.flat and any(symbol.kind == "extent" for symbol in limit.symbols))
    return _Need(threads, access.position, guarded, axis in indexing.blockless_axes, limit, lasts)


def _limits(call: Call, indexing: Indexing, axis: int, access: Access) -> list[Polynomial]:
    """Return an access's guards, and the thread at which it would run off its array if plain."""
    guards, step = list(access.bounds(thread(axis)) or ()), access.steps.get(axis)
    if step is None:
        return guards
    if not step.alone:  # Its array may not show that `x <= width` lets one too many through.
        guards = [guard - ONE if guard.offset == 1 else guard for guard in guards]
    if indexing.flat and not counts_alike(call, access.position):
        return guards
    if indexing.flat and step.alone and step.size == ONE:
        length = Symbol("size", access.position)
    elif axis in (dimensions := indexing.dimensions(access, call.args)):
        length = Symbol("extent", access.position, dimensions.index(axis))
    else:
        return guards
    return [*guards, _less(length, step.offset if step.alone else 0)]


def counts_alike(call: Call, position: int) -> bool:
    """Whether a pointer steps from one of its array's elements to the next; float4* does not."""
    parameters = call.kernel.parameters()
    kind, dtype = parameters and parameters[position].type, call.args[position].dtype
    return bool(kind and dtype.itemsize == kind.itemsize)


@lru_cache(maxsize=256)
def _less(length: Symbol, offset: int) -> Polynomial:
    return Polynomial.of(length) - Polynomial.of(offset)


def _rely_on_inputs(call: Call, indexing: Indexing, axis: int, accesses: Sequence[Access]) -> None:
    """Rely on all that an axis's need is worked out from."""
    parts = [bound for access in accesses for bound in access.bounds(thread(axis)) or ()]
    if indexing.flat:
        parts += [step.size for access in accesses for step in access.steps.values()]
    numbers = {symbol.number for part in parts for symbol in part.symbols}
    for position in numbers.union(access.position for access in accesses):
        if position < len(call.args):
            call.premises.same(call.args, position, shape_or_value)


def shape_or_value(value: Any) -> object:
    """Return an array's shape or an integer's value; of anything else, only the type."""
    return value if isinstance(value, Integral) else getattr(value, "shape", type(value))


def _rely_on_cover(call: Call, axis: int, need: _Need) -> None:
    """Rely on the least limit staying within the threads, in the cheapest way there is."""
    width, offset, premises = call.block[axis], need.limit.offset, call.premises
    symbol, measure = need.limit.shifted_symbol, need.limit.measure
    if need.blockless:
        premises.relations.append(lambda _, args: measure(args) <= width)
    elif symbol:
        premises.covered(symbol.number, symbol.reader(), offset, axis, width)
    elif need.limit.symbols:
        premises.relations.append(lambda grid, args: measure(args) <= grid[axis] * width)
    else:
        premises.grid_tests.append(lambda grid: offset <= grid[axis] * width)


def _short_axes(needs: dict[int, _Need], grid: Dim3, block: Dim3) -> list[int]:
    return [
        axis for axis, need in needs.items() if need.reach(grid[axis], block[axis]) < need.threads
    ]


def _faulty_axes(needs: dict[int, _Need], grid: Dim3, block: Dim3) -> list[int]:
    """Return the short axes, less those of an unguarded kernel that may mean to do only a part."""
    return [
        axis
        for axis in _short_axes(needs, grid, block)
        if needs[axis].guarded
        or (
            grid[axis] > 1
            if needs[axis].blockless
            else grid[axis] == needs[axis].threads // block[axis]
        )
        or (axis > 0 and grid[axis] == block[axis] == 1)
        or _is_transposed(needs, grid, block)
    ]


def _is_transposed(needs: dict[int, _Need], grid: Dim3, block: Dim3) -> bool:
    """Whether the grid is just the one for the array's transpose."""
    if len(needs) < 2 or any(need.blockless for need in needs.values()):
        return False
    wanted = [need.threads for need in needs.values()]
    return wanted != wanted[::-1] and all(
        grid[axis] == -(-threads // block[axis]) or grid[axis] * block[axis] == threads
        for axis, threads in zip(needs, reversed(wanted), strict=True)
    )


def _finding(
    call: Call, device: Device, indexing: Indexing, needs: dict[int, _Need], faulty: list[int]
) -> Finding:
    grid, block = call.grid, call.block
    missing = [axis for axis in faulty if axis > 0 and grid[axis] == block[axis] == 1]
    axis = (missing or faulty)[0]
    need, name, width = needs[axis], AXES[axis], block[axis]
    array, lost = call.arguments[need.position].name, _lost(call, indexing, needs, need.position)
    right = _covering(call, indexing, needs)
    cure = f"grid={dims(right.grid)}"
    if right.block != block:
        cure += f" with block={dims(right.block)}"
    if right.grid[0] <= device.max_grid[0] and max(right.grid[1:]) > device.max_grid[1]:
        cure += ", which is so long that it has to be fused"
    if any(not each.guarded and each.threads % block[at] for at, each in needs.items()):
        cure += ", and have the kernel test its index, since some threads will be spare"
    if need.blockless:
        language = call.kernel.dialect.language
        message = (
            f"The kernel never reads blockIdx.{name}, so it "
            f"reaches only the first {width:,} along {name} of the {need.threads:,} in `{array}`: "
            f"{lost}. Index with {language.global_index.format(axis=name)}, and use {cure}."
        )
    elif missing:
        message = (
            f"The kernel indexes `{array}` along {name} up to {need.threads:,}, but neither the "
            f"grid nor the block has a {name} axis, so only index 0 of {name} is reached: {lost}. "
            f"Give them as tuples, one entry to an axis: this block needs {cure}."
        )
    else:
        message = (
            f"The launch has {counted(grid[axis] * width, 'thread')} along {name}, and the kernel "
            f"needs {need.threads:,} for `{array}`: {lost}. {_cause(call, indexing, needs, axis)}"
            f"Use {cure}."
        )
    code: Code = "missing-axis" if missing else "uncovered"
    return Finding(code, "warning", message, array, name, advised=right)


def _cause(call: Call, indexing: Indexing, needs: dict[int, _Need], axis: int) -> str:
    grid, block, width = call.grid, call.block, call.block[axis]
    if idle := [each for each in indexing.idle_axes if grid[each] * block[each] > 1]:
        return f"The kernel ignores the {AXES[idle[0]]} axis, so threads along it add nothing. "
    if _is_transposed(needs, grid, block):
        return "A grid is (x, y), and this one has its axes the other way round. "
    if grid[axis] == needs[axis].threads // width:
        return f"Round up: (n + {width - 1}) // {width}, not n // {width}. "
    return ""


def _lost(call: Call, indexing: Indexing, needs: dict[int, _Need], position: int) -> str:
    """Count the elements that get no thread, where a thread may have several, such as a pixel's."""
    total = reached = _elements_per_thread(call, indexing, needs, position)
    for axis, need in needs.items():
        total *= max(need.threads, 1)
        reached *= min(max(need.threads, 1), need.reach(call.grid[axis], call.block[axis]))
    return f"{total - reached:,} of {total:,} elements get no thread"


def _elements_per_thread(
    call: Call, indexing: Indexing, needs: dict[int, _Need], position: int
) -> int:
    accesses = (each for axis in needs for each in indexing.one_per_thread[axis])
    access = next(each for each in accesses if each.position == position)
    with suppress(*UNMEASURABLE):
        axes = indexing.dimensions(access, call.args)
        if needs.keys() <= set(axes):
            lengths = zip(axes, call.args[position].shape, strict=True)
            return math.prod(max(length, 1) for axis, length in lengths if axis not in needs)
    return math.prod(access.share(axis) or 1 for axis in needs)
