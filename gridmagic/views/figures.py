"""A launch's grid and block as small SVG pictures, whose size does not grow with the launch."""

from __future__ import annotations

import math
from collections.abc import Sequence
from html import escape
from typing import Any

from gridmagic.model.dimensions import AXES
from gridmagic.model.wording import counted

_WIDTH, _HEIGHT, _TOP, _LINE = 300, 132, 20, 15
_LARGEST_CELL, _SMALLEST_RULED_CELL, _THINNEST = 28, 3.5, 3
_LONGEST_AXIS = 2**40
_WARP = 32
_WORK, _SURPLUS, _BEYOND, _OVER, _MOVED = "#4c94eb99", "#8884", "#f5a62377", "#e5484d", "#30a46c"
_WARPS = (_WORK, "#2bb5a399", "#9378e699", "#8ab93c99")


class _Figure:
    """A titled lattice of cells, with a legend. A lattice one cell high is wrapped into rows."""

    def __init__(self, title: str, columns: int, rows: int, wrap: int) -> None:
        self._title = title
        self._wrapped = rows == 1
        if self._wrapped:
            columns, rows = min(columns, wrap), math.ceil(columns / wrap)
        self._size = columns, rows
        square = min(_WIDTH / columns, _HEIGHT / rows, _LARGEST_CELL)
        # A thin lattice is stretched, or 2 x 70,000 blocks would be a hair.
        self._scale = [
            max(square, min(room / 2 / cells, _LARGEST_CELL))
            for room, cells in ((_WIDTH, columns), (_HEIGHT, rows))
        ]
        self._shapes: list[str] = []
        self._legend: list[tuple[str, str]] = []

    def region(self, outer: Sequence[float], inner: Sequence[float], colour: str) -> None:
        """Fill the points that are below ``outer`` but not below ``inner``."""
        if self._wrapped:
            if outer[1]:
                self.spans([(inner[0] if inner[1] else 0, outer[0])], colour)
            return
        x, y = min(inner[0], outer[0]), min(inner[1], outer[1])
        self._fill(self._box(x, 0, outer[0], y) + self._box(0, y, *outer[:2]), colour)

    def spans(self, spans: Sequence[tuple[float, float]], colour: str) -> None:
        """Fill runs of cells, counted row by row."""
        columns, path = self._size[0], ""
        for start, end in spans:
            (top, left), (bottom, right) = divmod(start, columns), divmod(end, columns)
            if top == bottom:
                path += self._box(left, top, right, top + 1)
            elif top < bottom:
                whole = top + bool(left)
                path += self._box(left, top, columns, whole) + self._box(0, whole, columns, bottom)
                path += self._box(0, bottom, right, bottom + 1)
        self._fill(path, colour)

    def explain(self, colour: str, meaning: str) -> None:
        self._legend.append((colour, meaning))

    def __str__(self) -> str:
        bottom = _TOP + round(self._size[1] * self._scale[1])
        legend = "".join(
            f'<path d="M0 {y - 9}h10v10H0" fill="{colour}"/>'
            f'<text x="15" y="{y}">{escape(meaning)}</text>'
            for line, (colour, meaning) in enumerate(self._legend, 1)
            for y in [bottom + line * _LINE]
        )
        return (
            f'<svg width="{_WIDTH}" height="{bottom + _LINE * len(self._legend) + 6}" role="img">'
            f"<title>{self._title}</title>"
            f'<text y="12" font-weight="700">{self._title}</text>'
            f"{''.join(self._shapes)}{self._rules()}{legend}</svg>"
        )

    def _rules(self) -> str:
        """Part the cells with two dashed lines, each as thick as the picture."""
        across, down = self._scale
        width, height = self._size[0] * across, self._size[1] * down
        lines = (
            (f"M0 {_TOP + height / 2:.4g}h{width:.4g}", height, across),
            (f"M{width / 2:.4g} {_TOP}v{height:.4g}", width, down),
        )
        return "".join(
            f'<path d="{path}" stroke="#fff6" stroke-width="{thickness:.4g}" '
            f'stroke-dasharray="0 {cell - 1:.5g} 1 0"/>'
            for path, thickness, cell in lines
            if cell >= _SMALLEST_RULED_CELL
        )

    def _box(self, left: float, top: float, right: float, bottom: float) -> str:
        if right <= left or bottom <= top:
            return ""
        across, down = self._scale
        width = max((right - left) * across, _THINNEST)
        height = max((bottom - top) * down, _THINNEST)
        x, y = max(right * across - width, 0), _TOP + max(bottom * down - height, 0)
        return f"M{x:.4g} {y:.4g}h{width:.4g}v{height:.4g}h{-width:.4g}"

    def _fill(self, path: str, colour: str) -> None:
        if path:
            self._shapes.append(f'<path d="{path}" fill="{colour}"/>')


def draw(launch: dict[str, Any], device: dict[str, Any]) -> str:
    """Return the pictures of one launch of a report's JSON data."""
    faults = [
        _fault(name, launch[name])
        for name in ("grid", "block")
        if not all(1 <= size <= _LONGEST_AXIS for size in launch[name])
    ]
    return "".join(faults) or f"{_grid(launch, device)}{_block(launch['block'], device)}"


def _grid(launch: dict[str, Any], device: dict[str, Any]) -> _Figure:
    grid, block = launch["grid"], launch["block"]
    reach = [blocks * threads for blocks, threads in zip(grid, block, strict=True)]
    name, extent = _settled_array(launch["arguments"], reach) or ("", reach)
    # An array far longer than the grid is cut short, so that the grid stays in sight.
    array = [min(extent[axis] / block[axis], 3 * grid[axis]) for axis in (0, 1)]
    columns, rows = (max(grid[axis], math.ceil(array[axis])) for axis in (0, 1))
    wrap = max(16, math.isqrt(2 * columns))
    figure = _Figure(f"Grid: {_total(grid, 'block')}", columns, rows, wrap)

    figure.region([min(grid[axis], array[axis]) for axis in (0, 1)], (0, 0), _WORK)
    figure.region(grid, array, _SURPLUS)
    figure.region(array, grid, _BEYOND)
    working = math.prod(map(min, reach, extent))
    figure.explain(_WORK, counted(working, "thread") + (f" on {name}" if name else ""))
    if surplus := math.prod(reach) - working:
        figure.explain(_SURPLUS, counted(surplus, "surplus thread"))
    if working < math.prod(extent):
        figure.explain(_BEYOND, f"{name} goes on beyond the grid")

    limits = device["max_grid"]
    colour, fate = (_MOVED, ", fused into x") if launch["outcome"] == "fused" else (_OVER, "")
    figure.region(grid, limits, colour)
    for axis, size, limit in zip(AXES, grid, limits, strict=True):
        if size > limit:
            figure.explain(colour, f"{size - limit:,} past the {axis} limit of {limit:,}{fate}")
    return figure


def _block(block: Sequence[int], device: dict[str, Any]) -> _Figure:
    threads, in_slice, limit = math.prod(block), block[0] * block[1], device["threads_per_block"]
    figure = _Figure(f"Block: {_total(block, 'thread')}", block[0], block[1], _WARP)
    legal = min(in_slice, limit)
    warps = [(start, min(start + _WARP, legal)) for start in range(0, legal, _WARP)]
    for first, colour in enumerate(_WARPS):
        figure.spans(warps[first :: len(_WARPS)], colour)
    figure.spans([(legal, in_slice)], _OVER)
    shown = "; z = 0 is drawn" if block[2] > 1 else ""
    figure.explain(_WORK, f"{counted(-(-threads // _WARP), 'warp')}, one band each{shown}")
    if threads > limit:
        figure.explain(_OVER, f"{threads - limit:,} past the limit of {limit:,}")
    return figure


def _fault(name: str, sizes: Sequence[int]) -> str:
    """Set out a grid or block that has no picture, ringing each dimension that is to blame."""
    boxes = ""
    for place, (axis, size) in enumerate(zip(AXES, sizes, strict=True)):
        x, ring = 1 + 100 * place, f'fill="none" stroke="{_OVER}" stroke-dasharray="4"'
        paint = f'fill="{_SURPLUS}"' if 1 <= size <= _LONGEST_AXIS else ring
        value = f"{size:,}" if abs(size) < 10**9 else "too large" if size > 0 else "negative"
        boxes += (
            f'<rect x="{x}" y="1" width="92" height="46" rx="7" {paint}/>'
            f'<text x="{x + 46}" y="17">{name}.{axis}</text>'
            f'<text x="{x + 46}" y="37" font-size="14" font-weight="700">{value}</text>'
        )
    return f'<svg width="{_WIDTH}" height="54" text-anchor="middle">{boxes}</svg>'


def _settled_array(
    arguments: Sequence[dict[str, Any]], reach: Sequence[int]
) -> tuple[str, list[int]] | None:
    """Return the name of an array whose axes are known, and its length along x, y and z."""
    for argument in arguments:
        if any(argument["axes"] or ()):
            lengths = dict(zip(argument["axes"], argument["shape"], strict=True))
            return argument["name"], [lengths.get(*pair) for pair in zip(AXES, reach, strict=True)]
    return None


def _total(sizes: Sequence[int], noun: str) -> str:
    rank = max((axis for axis, size in enumerate(sizes, 1) if size != 1), default=1)
    factors = " × ".join(f"{size:,}" for size in sizes[:rank])
    return (f"{factors} = " if rank > 1 else "") + counted(math.prod(sizes), noun)
