"""One place where a kernel subscripts an array, and how its index follows the threads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from gridmagic.model.dimensions import Dim3
from gridmagic.model.polynomial import ONE, UNMEASURABLE, Polynomial, Symbol, thread


class Narrowing(NamedTuple):
    """A part of an index that is computed in 32 bits."""

    value: Polynomial
    signed: bool

    @property
    def limit(self) -> int:
        """The first value that does not fit."""
        return 2**31 if self.signed else 2**32


class Step(NamedTuple):
    """How far an index moves from one thread to the next along an axis."""

    dimension: int
    size: Polynomial
    alone: bool
    """Whether nothing else moves that index."""
    offset: int


@dataclass(frozen=True)
class Access:
    """One place where the kernel subscripts an argument, or an array in dynamic shared memory."""

    position: int
    """Among the arguments, or among those arrays."""
    indices: tuple[Polynomial, ...]
    stores: bool
    conditions: tuple[Polynomial, ...]
    """Each is negative in the threads that get here."""
    narrowings: frozenset[Narrowing]
    points: bool = False
    """Whether it only takes the element's address, which may or may not be used."""

    @cached_property
    def steps(self) -> dict[int, Step]:
        """The axes whose global index picks the element, or the row, with nothing in between."""
        return {axis: step for axis in range(3) if (step := self._step(axis))}

    def strays(self, axis: int, *, same_array: bool) -> bool:
        """Whether this may do other threads' work on the array in question, or on another."""
        if axis in self.steps:
            return False
        if any(axis in symbol.axes and symbol.kind != "block" for symbol in self.symbols):
            return self.stores or same_array
        # As when one thread finishes the tail in a loop.
        return self.stores and same_array and not all(s.is_given for s in self.symbols)

    def share(self, axis: int) -> int | None:
        """Return the elements per thread in ``a[3 * i + 1]`` or ``a[i // width, i % width]``."""
        moving = {symbol for symbol in self.symbols if symbol.axes}
        if moving == {thread(axis)} and len(self.indices) == 1:
            slope = self.indices[0].split(thread(axis))[0].constant
            return slope if slope and slope > 1 else None
        unravelled = all(symbol.kind == "unknown" and symbol.axes == (axis,) for symbol in moving)
        return 1 if unravelled and len(moving) > 1 else None

    def bounds(self, symbol: Symbol) -> tuple[Polynomial, ...] | None:
        """Return what a thread index or a loop's counter stays below here.

        ``None`` if it is also held to a condition that the arguments do not settle.
        """
        if symbol not in self._bounds:
            self._bounds[symbol] = self._find_bounds(symbol)
        return self._bounds[symbol]

    def ceiling(self, index: Polynomial) -> Polynomial:
        """Make an index's terms positive, and put each loop's end in place of its counter."""
        result = abs(index)
        for counter in sorted(symbol for symbol in index.symbols if symbol.kind == "counter"):
            end = sum(map(abs, self.bounds(counter) or ()), Polynomial())
            while counter in result.symbols:
                slope, rest = result.split(counter)
                result = slope * end + rest
        return result

    def shift(self, axis: int) -> Polynomial | None:
        """Return the ``half`` of ``a[i + half]``, where the arguments settle it."""
        moved = [index for index in self.indices if axis in index.axes]
        if len(moved) != 1:
            return None
        slope, rest = moved[0].split(thread(axis))
        given = Polynomial(tuple(t for t in rest.terms if all(s.is_given for s in t[0])))
        return given if slope.terms and axis not in rest.axes else None

    def in_last_thread(
        self, threads: Sequence[int], block: Dim3, args: Sequence[Any]
    ) -> list[int | None] | None:
        """Return the indices in the last thread that the guards let through.

        ``None`` unless that thread surely gets here, and for an index that is not known.
        """

        def value(symbol: Symbol) -> int:
            if symbol.is_given:
                return symbol.measure()(args)
            if symbol.kind not in ("thread", "block"):
                raise LookupError(symbol)
            return last[symbol.number] // (block[symbol.number] if symbol.kind == "block" else 1)

        try:
            last = [
                min([count, *(end.measure(args) for end in self.bounds(thread(axis)) or ())]) - 1
                for axis, count in enumerate(threads)
            ]
            if self.points or min(last) < 0 or any(c.evaluate(value) >= 0 for c in self.conditions):
                return None
            return [index.evaluate(value) if index.is_settled else None for index in self.indices]
        except UNMEASURABLE:
            return None

    @cached_property
    def axes(self) -> frozenset[int]:
        """The axes that an index depends on."""
        return frozenset(axis for index in self.indices for axis in index.axes)

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset(symbol for index in self.indices for symbol in index.symbols)

    @cached_property
    def _bounds(self) -> dict[Symbol, tuple[Polynomial, ...] | None]:
        return {}

    def _find_bounds(self, symbol: Symbol) -> tuple[Polynomial, ...] | None:
        found = []
        for condition in self.conditions:
            bears = symbol.kind == "thread" and symbol.number in condition.axes
            if bears or symbol in condition.symbols:
                slope, rest = condition.split(symbol)
                if slope.constant not in (1, -1) or not rest.is_given:
                    return None
                if slope.constant == 1:
                    found.append(-rest)
        return tuple(found)

    def _step(self, axis: int) -> Step | None:
        moved = [d for d, index in enumerate(self.indices) if axis in index.axes]
        if len(moved) != 1:
            return None
        size, rest = self.indices[moved[0]].split(thread(axis))
        if axis in rest.axes or len(size.terms) != 1 or not size.is_given or size.terms[0][1] < 0:
            return None
        others = [{symbol.kind for symbol in monomial} for monomial, _ in rest.terms if monomial]
        # The i of a[i], either index of a[y * width + x], or the row of a[row * width + column].
        simple = size == ONE and not others
        nested = others and all("thread" in kinds and "unknown" not in kinds for kinds in others)
        row = size.constant is None and all(kinds <= {"counter", "thread"} for kinds in others)
        return Step(moved[0], size, not others, rest.offset) if simple or nested or row else None
