"""A kernel's array accesses, and what they say about the threads that it needs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from gridmagic.model.access import Access, Narrowing
from gridmagic.model.dimensions import AXES, Axis
from gridmagic.model.polynomial import ONE, Measure, Polynomial, thread


class SharedArray(NamedTuple):
    """An array in dynamic shared memory. All of a kernel's start at the same address."""

    name: str
    itemsize: int | None


class Placement(NamedTuple):
    """How an array lies over the threads; see the fields of ``Argument``."""

    axes: tuple[Axis | None, ...] | None = None
    offsets: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Indexing:
    """All that is known of how a kernel indexes its arguments, for one block shape."""

    accesses: tuple[Access, ...] = ()
    strided_axes: frozenset[int] = frozenset()
    """Where the kernel reads the grid's size, as it does to spread work over any grid."""
    blockless_axes: frozenset[int] = frozenset()
    """Where it reads ``threadIdx`` and never ``blockIdx``. The accesses are the first block's."""
    tiled_axes: frozenset[int] = frozenset()
    """Where a thread's index also picks from something that is no argument, such as a tile."""
    escaped: frozenset[int] = frozenset()
    """The arguments that it may also index out of sight: through a view, a cast or a function."""
    flat: bool = False
    """Whether an array is a bare pointer, with one index whatever its shape."""
    cooperates: bool = False
    """Whether a block's threads work together: by shared memory, barriers or warp operations."""
    has_unseen_code: bool = False
    """Whether it calls a function, or uses a macro, that could not be followed."""
    shared_arrays: tuple[SharedArray, ...] = ()
    """Those that it uses."""
    shared_accesses: tuple[Access, ...] = ()
    """The accesses to them, in the order of the source."""
    shape_free_axes: Callable[[], frozenset[int]] = field(default=frozenset, compare=False)
    """Returns the axes on which it goes by the global index alone, so that any block will do."""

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

    def placement(self, position: int, args: Sequence[Any], shape: Sequence[int]) -> Placement:
        """Return how an array lies over the threads. Each new grid asks, so answers are kept."""
        key: tuple[object, ...] = position, len(shape)
        if self.flat:
            steps = _dimensions_by_step(shape)
            key += (len(shape) - shape.count(1) - shape.count(0) > 1,)
            for measure in self._step_sizes.get(position, ()):
                key += (steps.get(measure(args)),)
        if (found := self._placements.get(key)) is None:
            found = self._placements[key] = self._placement(position, args)
        return found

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
                dimension = _dimensions_by_step(shape).get(step.size.measure(args))
                if dimension is not None:
                    found[dimension] = axis
        return found

    def _placement(self, position: int, args: Sequence[Any]) -> Placement:
        own = [access for access in self.accesses if access.position == position]
        found = [self.dimensions(access, args) for access in own if access.steps]
        named = [set(axes) - {None, *self.blockless_axes} for axes in zip(*found, strict=True)]
        if not any(named) or any(len(axes) > 1 for axes in named):
            return Placement()
        axes = [each.pop() if each else None for each in named]
        telling = [access for access in own if access.stores] or own
        offsets = {_offsets(access, axes) for access in telling}
        return Placement(
            tuple(None if axis is None else AXES[axis] for axis in axes),
            offsets.pop() if len(offsets) == 1 else None,
        )

    @cached_property
    def _placements(self) -> dict[Hashable, Placement]:
        return {}

    @cached_property
    def _step_sizes(self) -> dict[int, list[Measure]]:
        """For each array, the functions that compute how far its index moves along an axis."""
        sizes: dict[int, set[Polynomial]] = {}
        for access in self.accesses:
            sizes.setdefault(access.position, set()).update(s.size for s in access.steps.values())
        return {position: [size.measure for size in own] for position, own in sizes.items()}

    def _one_per_thread(self, axis: int) -> tuple[Access, ...]:
        plain = [access for access in self.accesses if axis in access.steps]
        telling = [access for access in plain if access.stores] or self._shares(axis) or plain
        guarded = [access for access in telling if access.bounds(thread(axis))]
        # With no guard the arrays' sizes have to tell, which they do not if there is a border.
        bare = all(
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


def _offsets(access: Access, axes: Sequence[int | None]) -> tuple[int, ...] | None:
    """Return the constant that an access adds to the thread's index along each dimension."""
    steps = [None if axis is None else access.steps.get(axis) for axis in axes]
    if steps.count(None) > axes.count(None) or any(s and s.offset and not s.alone for s in steps):
        return None
    return tuple(step.offset if step else 0 for step in steps)


def _dimensions_by_step(shape: Sequence[int]) -> dict[int, int]:
    """Return which dimension each stride of a C-ordered array steps along; the longest in a tie."""
    found: dict[int, int] = {}
    stride = 1
    for dimension in range(len(shape) - 1, -1, -1):
        if stride not in found or shape[dimension] >= shape[found[stride]]:
            found[stride] = dimension
        stride *= shape[dimension]
    return found
