"""A launch's grid and block as figures, whose size does not grow with the launch."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from gridmagic.model import overlay
from gridmagic.model.dimensions import AXES
from gridmagic.model.wording import counted
from gridmagic.views.figure import Figure, Lattice

_LONGEST_AXIS = 2**40
_WARP = 32
_WARPS = ("work", "teal", "updated", "lime")


def figures(launch: dict[str, Any], device: dict[str, Any]) -> list[Figure]:
    """Draw one launch of a report's JSON data."""
    faults = [
        _fault(f"{name.title()} of {launch['kernel']}", name, launch[name])
        for name in ("grid", "block")
        if not all(1 <= size <= _LONGEST_AXIS for size in launch[name])
    ]
    return faults or [_grid(launch, device), _block(launch["block"], device)]


def leaves_uncovered(launch: dict[str, Any], array: str) -> bool:
    """Whether a finding says that the grid misses elements of an array."""
    return any(
        found["code"] in ("uncovered", "missing-axis") and found.get("array") in (array, None)
        for found in launch["findings"]
    )


def _grid(launch: dict[str, Any], device: dict[str, Any]) -> Figure:
    grid, block = launch["grid"], launch["block"]
    reach = [blocks * threads for blocks, threads in zip(grid, block, strict=True)]
    name, extent = _settled_array(launch, reach) or ("", reach)
    # An array far longer than the grid is cut short, so that the grid stays in sight.
    array = [min(extent[axis] / block[axis], 3 * grid[axis]) for axis in (0, 1)]
    columns, rows = (max(grid[axis], math.ceil(array[axis])) for axis in (0, 1))
    beyond = "missed" if leaves_uncovered(launch, name) else "beyond"
    excess, fate = ("moved", ", fused into x") if launch["outcome"] == "fused" else ("fault", "")
    limits = device["max_grid"]

    figure = Figure(f"Grid of {launch['kernel']}: {_total(grid, 'block')}")
    lattice = Lattice(figure, columns, rows, wrap=max(16, math.isqrt(2 * columns)))
    lattice.region(grid, (0, 0), "work")
    lattice.region(grid, array, "idle")
    lattice.region(array, grid, beyond)
    lattice.region(grid, limits, excess)
    lattice.rule()

    working = math.prod(map(min, reach, extent))
    figure.write(counted(working, "thread") + (f" on {name}" if name else ""), "work")
    if surplus := math.prod(reach) - working:
        figure.write(counted(surplus, "surplus thread"), "idle")
    for axis, threads, length in zip(AXES, reach, extent, strict=True):
        if threads < length:
            figure.write(f"{axis} reaches {threads:,} of {name}'s {length:,}", beyond)
    for axis, size, limit in zip(AXES, grid, limits, strict=True):
        if size > limit:
            figure.write(f"{size - limit:,} past the {axis} limit of {limit:,}{fate}", excess)
    return figure


def _block(block: Sequence[int], device: dict[str, Any]) -> Figure:
    threads, in_slice, limit = math.prod(block), block[0] * block[1], device["threads_per_block"]
    figure = Figure(f"Block: {_total(block, 'thread')}")
    lattice = Lattice(figure, block[0], block[1], wrap=_WARP)
    legal = min(in_slice, limit)
    for warp, start in enumerate(range(0, legal, _WARP)):
        lattice.span(start, min(start + _WARP, legal), _WARPS[warp % len(_WARPS)])
    lattice.span(legal, in_slice, "fault", thinnest=4)
    lattice.rule()
    shown = "; z = 0 is drawn" if block[2] > 1 else ""
    figure.write(f"{counted(-(-threads // _WARP), 'warp')}, one band each{shown}", "work")
    if threads > limit:
        figure.write(f"{threads - limit:,} past the limit of {limit:,}", "fault")
    return figure


def _fault(title: str, name: str, sizes: Sequence[int]) -> Figure:
    """Set out a grid or block that has no picture, marking each dimension that is to blame."""
    figure = Figure(title)
    for axis, size in zip(AXES, sizes, strict=True):
        value = f"{size:,}" if abs(size) < 10**15 else "too large" if size > 0 else "negative"
        figure.write(f"{name}.{axis} is {value}", "idle" if 1 <= size <= _LONGEST_AXIS else "fault")
    return figure


def _settled_array(launch: dict[str, Any], reach: Sequence[int]) -> tuple[str, list[int]] | None:
    """Return the name of an array whose axes are known, and the threads that it takes by axis."""
    named = {found.get("array") for found in launch["findings"]}
    settled = [argument for argument in launch["arguments"] if any(argument["axes"] or ())]
    if not settled:
        return None
    array = min(settled, key=lambda argument: argument["name"] not in named)
    offsets = array.get("offsets") or [0] * len(array["shape"])
    shape = [max(size - offset, 0) for size, offset in zip(array["shape"], offsets, strict=True)]
    lengths = zip(overlay.extent(shape, tuple(array["axes"])), reach, strict=True)
    return array["name"], [threads if length is None else length for length, threads in lengths]


def _total(sizes: Sequence[int], noun: str) -> str:
    rank = max((axis for axis, size in enumerate(sizes, 1) if size != 1), default=1)
    factors = " x ".join(f"{size:,}" for size in sizes[:rank])
    return (f"{factors} = " if rank > 1 else "") + counted(math.prod(sizes), noun)
