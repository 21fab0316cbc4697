"""Indices that are computed in 32 bits and do not fit."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from gridmagic.model.access import Access, Narrowing
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.dimensions import Dim3
from gridmagic.model.finding import Finding
from gridmagic.model.polynomial import UNMEASURABLE, Polynomial, Symbol, thread
from gridmagic.model.premises import notes_premises

_HEADROOM = (2**16, 2**12, 2**8, 2**6, 2**4, 4, 2, 1.25, 1)
"""Factors by which a launch may be able to grow, with every index still within its limit."""


@notes_premises
def index_overflow(call: Call, device: Device) -> Iterator[Finding]:
    """Find an index that some thread takes past the range of its type."""
    indexing = call.kernel.indexing(call.block)
    if not indexing.narrowings or not call.lists_arguments:
        return
    if _has_headroom(call, indexing.ceilings):
        return
    call.premises.same_grid()
    parts = (part for each, at in indexing.narrowings for part in (each.value, *at.conditions))
    given = _given_values(parts, call)
    for symbol in given:
        call.premises.same_measure(call.args, symbol.measure())
    x, y, z = (1 if axis in indexing.blockless_axes else call.grid[axis] for axis in range(3))
    for narrowing, access in indexing.narrowings:
        if (reached := _reached(narrowing, access, call, (x, y, z), given)) >= narrowing.limit:
            yield _finding(call, narrowing, access, reached)
            return


def _has_headroom(call: Call, ceilings: Sequence[tuple[Polynomial, int]]) -> bool:
    """Whether every index is plainly in range. If so, rely only on nothing growing too much."""
    given = _given_values((ceiling for ceiling, _ in ceilings), call)
    for factor in _HEADROOM:
        x, y, z = grid = [int(size * factor) for size in call.grid]
        grown = {symbol: int(max(abs(value), 1) * factor) for symbol, value in given.items()}
        largest = _largest(grid, call.block, grown)
        if all(ceiling.evaluate(largest) < limit for ceiling, limit in ceilings):
            break
    else:
        return False
    call.premises.grid_tests.append(lambda grid: grid[0] <= x and grid[1] <= y and grid[2] <= z)
    for symbol, most in grown.items():
        call.premises.between(symbol.number, symbol.reader(), -most, most)
    return True


def _largest(
    grid: Sequence[int], block: Sequence[int], given: dict[Symbol, int]
) -> Callable[[Symbol], int]:
    def largest(symbol: Symbol) -> int:
        if symbol.kind == "thread":
            return grid[symbol.number] * block[symbol.number]
        return grid[symbol.number] if symbol.kind == "block" else given.get(symbol, 0)

    return largest


def _given_values(parts: Iterable[Polynomial], call: Call) -> dict[Symbol, int]:
    values = {}
    for symbol in {symbol for part in parts for symbol in part.symbols if symbol.is_given}:
        try:
            values[symbol] = symbol.measure()(call.args)
        except UNMEASURABLE:
            call.premises.same(call.args, symbol.number, type)
    return values


def _reached(
    narrowing: Narrowing, access: Access, call: Call, grid: Dim3, given: dict[Symbol, int]
) -> int:
    """Return the index in the last thread and round that get to an access; 0 if that is unsure."""
    value = narrowing.value
    if (lone := value.symbol) and lone.kind == "thread":
        # Its guard is no help: the guard tests the number that has already wrapped round.
        return grid[lone.number] * call.block[lone.number] - 1
    if any(
        factor < 0 and any(symbol.kind in ("counter", "unknown") for symbol in monomial)
        for monomial, factor in value.terms
    ):
        return 0

    def last(symbol: Symbol) -> int:
        if symbol.is_given:
            return given[symbol]
        if symbol.kind == "block":
            return last(thread(symbol.number)) // call.block[symbol.number]
        if symbol.kind == "unknown":
            return 0
        ends = [end.evaluate(given.__getitem__) for end in access.bounds(symbol) or ()]
        if symbol.kind == "thread":
            ends.append(grid[symbol.number] * call.block[symbol.number])
        return max(min(ends, default=0) - 1, 0)

    def is_huge(array: Any) -> bool:
        return getattr(array, "size", 0) > narrowing.limit

    # Under a condition that is not understood, only an array that large shows the index is meant.
    axes = (symbol.number for symbol in value.symbols if symbol.kind in ("thread", "block"))
    if any(access.bounds(thread(axis)) is None for axis in axes):
        call.premises.same(call.args, access.position, is_huge)
        if not is_huge(call.args[access.position]):
            return 0
    with suppress(KeyError):  # An argument that it depends on is no integer.
        return value.evaluate(last)
    return 0


def _finding(call: Call, narrowing: Narrowing, access: Access, reached: int) -> Finding:
    kind, power = ("int", 31) if narrowing.signed else ("unsigned int", 32)
    array = call.arguments[access.position].name
    subject = "A size that bounds or enters the" if narrowing.value.is_given else "The"
    message = (
        f"{subject} index into `{array}` reaches {reached:,}, but is computed as a 32-bit {kind}: "
        f"it passes 2^{power} and wraps round. {call.kernel.dialect.language.widening}"
    )
    return Finding("index-overflow", "warning", message, array)
