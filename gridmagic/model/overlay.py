"""How an array lies over a launch's threads: as the kernel's source says, or else by a guess."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gridmagic.model.dimensions import AXES, Axis, Dim3
from gridmagic.model.launch import Launch

ArrayAxes = tuple[Axis | None, ...] | Literal["flat"]
"""The axis that indexes each dimension, or ``flat`` where x counts through all the elements."""

_GUESSED_DIMENSIONS = 4
"""Only this many leading dimensions are tried against the axes, which bounds the guesses."""


@dataclass(frozen=True, slots=True)
class Overlay:
    """One of a launch's arrays, laid over its threads."""

    argument: int
    """Its position among the arguments."""
    axes: ArrayAxes
    guessed: bool
    plausible: bool
    """``False`` for a guess with fewer dimensions than the launch, which a sum of axes indexes."""


def overlays_of(launch: Launch) -> list[Overlay]:
    """Lay out each array: first those with known axes, then those in a finding, then by fit."""
    grid, block = launch.grid, launch.block
    named, rank = {finding.array for finding in launch.findings}, _rank(grid, block)
    costs: dict[Overlay, tuple[bool, bool, bool, float]] = {}
    for position, array in enumerate(launch.arguments):
        if shape := array.shape:
            axes = array.axes or guess_axes(shape, grid, block, x_last=array.by_address)
            guessed = not array.axes
            doubtful = guessed and len(shape) < rank
            cost = doubtful, guessed, array.name not in named, _misfit(shape, axes, grid, block)
            costs[Overlay(position, axes, guessed, not doubtful)] = cost
    return sorted(costs, key=costs.__getitem__)


def guess_axes(
    shape: Sequence[int], grid: Dim3, block: Dim3, *, x_last: bool = False, every: bool = False
) -> ArrayAxes:
    """Return the axes under which the threads come closest to one for each element.

    Among equal fits ``a[x, y]`` wins, or with ``x_last`` the ``a[y * width + x]`` of a pointer.
    ``every`` gives an axis to each of up to three dimensions, however few the launch has.
    """
    dimensions = range(len(shape))
    axes = AXES[: len(shape) if every else min(_rank(grid, block), len(shape))]
    guesses: list[ArrayAxes] = [
        tuple(map(dict(zip(order, axes, strict=True)).get, dimensions))
        for order in itertools.permutations(dimensions[:_GUESSED_DIMENSIONS], len(axes))
    ]
    if len(guesses) == 1:
        return guesses[0]
    if x_last:
        guesses.reverse()
    if len(axes) == 1:
        guesses.insert(0, "flat")
    return min(guesses, key=lambda guess: _misfit(shape, guess, grid, block))


def extent(shape: Sequence[int], axes: ArrayAxes) -> list[int | None]:
    """Return an array's length along x, y and z; ``None`` along an axis that does not index it."""
    if axes == "flat":
        return [math.prod(shape), None, None]
    lengths = list(zip(axes, shape, strict=True))
    return [min((size for of, size in lengths if of == axis), default=None) for axis in AXES]


def _misfit(shape: Sequence[int], axes: ArrayAxes, grid: Dim3, block: Dim3) -> float:
    errors = (
        abs(math.log(max(blocks * threads, 1)) - math.log(length or 1))
        for blocks, threads, length in zip(grid, block, extent(shape, axes), strict=True)
    )
    return round(sum(errors), 6)  # So that equal fits tie.


def _rank(grid: Dim3, block: Dim3) -> int:
    return max((axis + 1 for axis in range(3) if grid[axis] != 1 or block[axis] != 1), default=1)
