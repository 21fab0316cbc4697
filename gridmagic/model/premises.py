"""What a verdict rests on, so that a repeated launch need not be judged again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from types import FrameType
from typing import Any, TypeVar

from gridmagic.model.dimensions import Dim3

_Check = TypeVar("_Check", bound=Callable[..., object])
_WORTH_JOINING = 4


def notes_premises(check: _Check) -> _Check:
    """Declare that a check notes in ``call.premises`` all that it reads of the arguments and grid.

    A check without this declaration is asked again at every launch.
    """
    check.notes_premises = True  # type: ignore[attr-defined]
    return check


@dataclass(slots=True)
class Premises:
    """While all of these hold, a launch of the same configuration gets the same verdict.

    They are tested at every repeat, so they must be cheap, and should rule out no more than they
    have to. They outlive the launch, so they must not hold an array. One that raises has failed.
    """

    grid: Dim3
    count: int
    """The number of arguments."""
    readings: list[tuple[int | slice, Callable[[Any], object], object]] = field(
        default_factory=list
    )
    """An argument's position, a function of it, and what that returned."""
    ranges: list[tuple[int, Callable[[Any], int], int, int]] = field(default_factory=list)
    """An argument's position, a function of it, and the least and the most that it may return."""
    covers: list[tuple[int, Callable[[Any], int], int, int, int]] = field(default_factory=list)
    """The arguments of each call of :meth:`covered`."""
    relations: list[Callable[[Dim3, Sequence[Any]], bool]] = field(default_factory=list)
    """Any other tests of the grid and the arguments; the slowest kind."""
    grid_tests: list[Callable[[Dim3], bool]] = field(default_factory=list)
    """Tests that a launch with another grid has to pass as well."""
    frame_tests: list[Callable[[FrameType], bool]] = field(default_factory=list)
    """Tests of the variables of the code that launches."""
    any_grid: bool = True
    """False if the verdict is for this very grid alone."""
    complete: bool = True
    """False if the verdict rests on something that is not noted here, and so cannot be reused."""

    def same(self, args: Sequence[Any], position: int, read: Callable[[Any], object]) -> None:
        """Rely on a function of one argument keeping its present value."""
        self.readings.append((position, read, read(args[position])))

    def between(self, position: int, read: Callable[[Any], int], least: int, most: int) -> None:
        """Rely on a function of one argument staying in a range, which includes its ends."""
        self.ranges.append((position, read, least, most))

    def covered(
        self, position: int, read: Callable[[Any], int], offset: int, axis: int, width: int
    ) -> None:
        """Rely on a function of one argument, plus an offset, being within an axis's threads."""
        self.covers.append((position, read, offset, axis, width))

    def same_measure(self, args: Sequence[Any], measure: Callable[[Sequence[Any]], int]) -> None:
        """Rely on a function of all the arguments keeping its present value."""
        value = measure(args)
        self.relations.append(lambda _, args: measure(args) == value)

    def same_grid(self) -> None:
        """Rely on this very grid, as a message that quotes it does."""
        self.any_grid = False

    def compact(self) -> None:
        """Make one reading of those that read several arguments alike, which is quicker to test."""
        alike: dict[Callable[[Any], object], dict[Any, object]] = {}
        for position, read, value in self.readings:
            alike.setdefault(read, {})[position] = value
        self.readings = []
        for read, values in alike.items():
            if len(values) < _WORTH_JOINING:
                self.readings += [(position, read, value) for position, value in values.items()]
            else:
                joined = _each(read, itemgetter(*values))
                self.readings.append((slice(None), joined, [*values.values()]))

    def for_grid(self, grid: Dim3) -> Premises:
        """Return the same premises for another grid, for which they are known to hold."""
        tests = self.readings, self.ranges, self.covers, self.relations, self.grid_tests
        return Premises(grid, self.count, *tests, self.frame_tests)

    def hold(self, args: Any, other_grid: Dim3 | None = None) -> bool:
        """Test them all. This is what a repeat costs, and even starting an empty loop shows."""
        try:
            if len(args) != self.count:
                return False
            if self.readings:
                for position, read, value in self.readings:
                    if read(args[position]) != value:
                        return False
            if self.ranges:
                for position, measure, least, most in self.ranges:
                    if not least <= measure(args[position]) <= most:
                        return False
            grid = other_grid or self.grid
            for position, measure, offset, axis, width in self.covers:
                if measure(args[position]) + offset > grid[axis] * width:
                    return False
            if self.relations:
                for relation in self.relations:
                    if not relation(grid, args):
                        return False
        except Exception:  # An argument is no longer of the kind that a premise reads.
            return False
        if other_grid:
            for test in self.grid_tests:
                if not test(other_grid):
                    return False
        return True


def _each(read: Callable[[Any], object], pick: Callable[[Any], Any]) -> Callable[[Any], object]:
    return lambda args: [*map(read, pick(args))]
