"""A kernel's array accesses, and what they say about the threads that it needs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from gridmagic.model.polynomial import ONE, Polynomial, Symbol, block, thread


class Narrowing(NamedTuple):
    """A part of an index that is computed in 32 bits."""

    value: Polynomial
    signed: bool

    @property
    def limit(self) -> int:
        """The first value that does not fit."""
        return 2**31 if self.signed else 2**32


@dataclass(frozen=True)
class Indexing:
    """All that is known of how a kernel indexes its arguments, for one block shape."""

    accesses: tuple[Access, ...] = ()
    strided_axes: frozenset[int] = frozenset()
    """Where the kernel reads the grid's size, as it does to spread work over any grid."""
    blockless_axes: frozenset[int] = frozenset()
    """Where it reads ``threadIdx`` and never ``blockIdx``. The accesses are the first block's."""
    threadless_axes: frozenset[int] = frozenset()
    """Where it reads ``blockIdx`` and never ``threadIdx``."""
    tiled_axes: frozenset[int] = frozenset()
    """Where a thread's index also picks from something that is no argument, such as a tile."""
    escaped: frozenset[int] = frozenset()
    """The arguments that it may also index out of sight: through a view, a cast or a function."""
    flat: bool = False
    """Whether an array is a bare pointer, with one index whatever its shape."""

    @cached_property
    def one_per_thread(self) -> dict[int, tuple[Access, ...]]:
        """For each axis on which a thread surely has one element, the accesses that show it."""
        return {axis: found for axis in range(3) if (found := self._one_per_thread(axis))}

    @cached_property
    def narrowings(self) -> tuple[tuple[Narrowing, Access], ...]:
        """Each 32-bit index with an access that uses it, once for each set of conditions."""
        distinct = {
            (narrowing, access.conditions): (narrowing, access)
            for access in reversed(self.accesses)
            for narrowing in access.narrowings
        }
        return tuple(distinct.values())

    @cached_property
    def ceilings(self) -> tuple[tuple[Polynomial, int], ...]:
        """For those indices, sums that are no smaller and grow with each symbol, and the limits."""
        found = ((access.ceiling(each.value), each.limit) for each, access in self.narrowings)
        return tuple(dict.fromkeys(found))

    @cached_property
    def idle_axes(self) -> tuple[int, ...]:
        """The axes on which surely no access depends."""
        parts = (part for access in self.accesses for part in access.indices + access.conditions)
        symbols = {symbol for part in parts for symbol in part.symbols}
        if any(symbol.kind == "unknown" for symbol in symbols):
            return ()
        used = self.strided_axes.union(*(symbol.axes for symbol in symbols))
        return tuple(axis for axis in range(3) if axis not in used)

    def suits_any_block(self, axis: int) -> bool:
        """Whether the kernel plainly goes by nothing but its guarded global index along an axis."""
        accesses = self.one_per_thread.get(axis, ())
        return (
            any(access.bounds(thread(axis)) for access in accesses)
            and axis not in self.tiled_axes | self.blockless_axes
            and all(block(axis) not in access.symbols for access in self.accesses)
        )

    def axes_of(self, position: int, args: Sequence[Any]) -> tuple[int | None, ...] | None:
        """Return the axis that runs along each dimension of an array, if its accesses agree."""
        found = [self.dimensions(access, args) for access in self._patterns.get(position, ())]
        named = [set(axes) - {None, *self.blockless_axes} for axes in zip(*found, strict=True)]
        if not any(named) or any(len(axes) > 1 for axes in named):
            return None
        return tuple(axes.pop() if axes else None for axes in named)

    def dimensions(self, access: Access, args: Sequence[Any]) -> list[int | None]:
        """Return the axis that runs along each dimension of the array in one access."""
        shape = args[access.position].shape
        found: list[int | None] = [None] * len(shape)
        for axis, step in access.steps.items():
            if not self.flat:
                if step.size == ONE and step.dimension < len(shape) and step.alone:
                    found[step.dimension] = axis
            elif step.alone and step.size == ONE and sum(length > 1 for length in shape) > 1:
                continue  # One index runs through all the dimensions.
            elif not step.alone and len(shape) == 1:
                continue  # Several run through the one.
            else:
                size = step.size.measure(args)
                fits = (d for d in range(len(shape)) if math.prod(shape[d + 1 :]) == size)
                if (dimension := max(fits, key=shape.__getitem__, default=None)) is not None:
                    found[dimension] = axis
        return found

    @cached_property
    def _patterns(self) -> dict[int, list[Access]]:
        """For each array, one access for each way in which it follows the thread index."""
        found: dict[int, dict[object, Access]] = {}
        for access in self.accesses:
            if access.steps:
                pattern = tuple((axis, *step[:3]) for axis, step in access.steps.items())
                found.setdefault(access.position, {}).setdefault(pattern, access)
        return {position: list(accesses.values()) for position, accesses in found.items()}

    def _one_per_thread(self, axis: int) -> tuple[Access, ...]:
        plain = [access for access in self.accesses if axis in access.steps]
        telling = [access for access in plain if access.stores] or self._shares(axis) or plain
        guarded = [access for access in telling if access.bounds(thread(axis))]
        # With no guard the arrays' sizes have to tell, which they do not if there is a border.
        bare = axis not in self.blockless_axes and all(
            access.bounds(thread(axis)) == () and not access.steps[axis].offset for access in plain
        )
        found = guarded or (telling + plain if bare else [])
        arrays = {access.position for access in found}
        # A thread that also stores elsewhere, or roams the same array, may do others' work.
        others = set(self.accesses).difference(telling)
        if (
            axis in self.strided_axes
            or arrays & self.escaped
            or any(other.strays(axis, same_array=other.position in arrays) for other in others)
        ):
            return ()
        return tuple(dict.fromkeys(found))

    def _shares(self, axis: int) -> list[Access]:
        """Return the accesses to what is stored, if each is to the guarded thread's own share."""
        stores = [access for access in self.accesses if access.stores]
        if not all(access.share(axis) and access.bounds(thread(axis)) for access in stores):
            return []
        stored = {access.position for access in stores}
        if len({(a.position, a.indices) for a in stores if a.share(axis) == 1}) > len(stored):
            return []  # As when a thread also fills its element's mirror image.
        return [each for each in self.accesses if each.position in stored and each.share(axis)]


class Step(NamedTuple):
    """How far an index moves from one thread to the next along an axis."""

    dimension: int
    size: Polynomial
    alone: bool
    """Whether nothing else moves that index."""
    offset: int


@dataclass(frozen=True)
class Access:
    """One place where the kernel subscripts an argument."""

    position: int
    indices: tuple[Polynomial, ...]
    stores: bool
    conditions: tuple[Polynomial, ...]
    """Each is negative in the threads that get here."""
    narrowings: frozenset[Narrowing]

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
