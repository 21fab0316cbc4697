"""Small titled drawings, and the PNG that sets them out in rows."""

from __future__ import annotations

import functools
import io
import math
import textwrap
from collections.abc import Sequence

from PIL import Image, ImageColor, ImageDraw, ImageFont

WIDTH = 280
"""Of a figure, in CSS pixels."""
DENSITY = 2
"""Image pixels to a CSS pixel. The browser's scaling smooths the text, so 16 colours suffice."""

_COLOURS = {
    "paper": "#fff",
    "ink": "#1b2330",
    "work": "#9cc3f2",
    "idle": "#dce1e8",
    "beyond": "#e6dffa",
    "missed": "#f5b93d",
    "fault": "#e5484d",
    "moved": "#3f9e6d",
    "written": "#8fd6b0",
    "updated": "#b7a5ee",
    "teal": "#7ad0c5",
    "lime": "#b5d585",
}
_INDEX = {name: index for index, name in enumerate(_COLOURS)}
_PALETTE = [part for colour in _COLOURS.values() for part in ImageColor.getrgb(colour)]
_COLUMNS, _GAP, _LINE, _CHARACTERS = 3, 12, 15, 52
_TALLEST_LATTICE, _LARGEST_CELL, _SMALLEST_RULED_CELL = 132, 28, 3.5

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""


class Figure:
    """A drawing that grows downwards from its title."""

    def __init__(self, title: str) -> None:
        self.height = 0.0
        self.words: list[str] = []
        """All that is written in it."""
        self._boxes: list[tuple[Box, str]] = []
        self._texts: list[tuple[float, float, str, int]] = []
        self.write(title, size=12)
        self.height += 3

    def write(self, words: str, swatch: str | None = None, size: int = 11) -> None:
        """Add a line of text; with a ``swatch``, a line of the legend."""
        self.words.append(words)
        if swatch:
            self.paint((0, self.height + 2, 10, self.height + 12), swatch)
        for line in textwrap.wrap(words, _CHARACTERS, max_lines=3, placeholder="..."):
            self._texts.append((15 if swatch else 0, self.height, line, size))
            self.height += _LINE

    def paint(self, box: Box, colour: str) -> None:
        self._boxes.append((box, colour))

    def draw(self, pen: ImageDraw.ImageDraw, x: float, y: float) -> None:
        for (left, top, right, bottom), colour in self._boxes:
            x0, y0, x1, y1 = (
                round(DENSITY * at) for at in (x + left, y + top, x + right, y + bottom)
            )
            pen.rectangle((x0, y0, max(x1 - 1, x0), max(y1 - 1, y0)), _INDEX[colour])
        for left, top, line, size in self._texts:
            pen.text((DENSITY * (x + left), DENSITY * (y + top)), line, _INDEX["ink"], _font(size))


class Lattice:
    """Cells at the foot of a figure. A lattice one cell high is wrapped into rows."""

    def __init__(self, figure: Figure, columns: int, rows: int, wrap: int) -> None:
        self._figure, self._top, self._wrapped = figure, figure.height, rows == 1
        if self._wrapped:
            columns, rows = min(columns, wrap), -(-columns // wrap)
        self._size = columns, rows
        square = min(WIDTH / columns, _TALLEST_LATTICE / rows, _LARGEST_CELL)
        # A thin lattice is stretched, or 2 x 70,000 blocks would be a hair.
        self._scale = [
            max(square, min(room / 2 / cells, _LARGEST_CELL))
            for room, cells in ((WIDTH, columns), (_TALLEST_LATTICE, rows))
        ]
        figure.height += math.ceil(rows * self._scale[1]) + 4

    def fill(self, box: Box, colour: str, thinnest: float = 0) -> None:
        """Fill the points in a box, at least ``thinnest`` pixels thick so that a sliver shows."""
        if not self._wrapped:
            self._paint(box, colour, thinnest)
        elif box[1] < min(box[3], 1):
            self.span(box[0], box[2], colour, thinnest)

    def region(self, outer: Sequence[float], inner: Sequence[float], colour: str) -> None:
        """Fill the points that are below ``outer`` but not below ``inner``, however few."""
        x, y = min(inner[0], outer[0]), min(inner[1], outer[1])
        self.fill((x, 0, outer[0], y), colour, 4)
        self.fill((0, y, outer[0], outer[1]), colour, 4)

    def span(self, start: float, end: float, colour: str, thinnest: float = 0) -> None:
        """Fill a run of cells, counted row by row."""
        columns = self._size[0]
        (top, left), (bottom, right) = divmod(start, columns), divmod(end, columns)
        if top == bottom:
            self._paint((left, top, right, top + 1), colour, thinnest)
        elif top < bottom:
            whole = top + bool(left)
            self._paint((left, top, columns, whole), colour, thinnest)
            self._paint((0, whole, columns, bottom), colour, thinnest)
            self._paint((0, bottom, right, bottom + 1), colour, thinnest)

    def rule(self) -> None:
        """Part the cells with lines, along each axis on which they are large enough."""
        (columns, rows), (across, down), top = self._size, self._scale, self._top
        for x in range(1, columns) if across >= _SMALLEST_RULED_CELL else ():
            self._figure.paint((x * across - 0.5, top, x * across, top + rows * down), "paper")
        for y in range(1, rows) if down >= _SMALLEST_RULED_CELL else ():
            self._figure.paint((0, top + y * down - 0.5, columns * across, top + y * down), "paper")

    def _paint(self, box: Box, colour: str, thinnest: float) -> None:
        (left, top, right, bottom), (across, down) = box, self._scale
        if right <= left or bottom <= top:
            return
        width, height = max((right - left) * across, thinnest), max((bottom - top) * down, thinnest)
        x, y = max(right * across - width, 0), self._top + max(bottom * down - height, 0)
        self._figure.paint((x, y, x + width, y + height), colour)


def png(groups: Sequence[Sequence[Figure]]) -> tuple[bytes, int]:
    """Set figures out, each group starting a row. Return the file and its width in CSS pixels."""
    rows = [group[at : at + _COLUMNS] for group in groups for at in range(0, len(group), _COLUMNS)]
    heights = [math.ceil(max(figure.height for figure in row)) + _GAP for row in rows]
    width = max(map(len, rows)) * (WIDTH + _GAP) + _GAP
    image = Image.new("P", (DENSITY * width, DENSITY * (sum(heights) + _GAP)))
    image.putpalette(_PALETTE)
    pen = ImageDraw.Draw(image)
    for number, row in enumerate(rows):
        for place, figure in enumerate(row):
            figure.draw(pen, _GAP + place * (WIDTH + _GAP), _GAP + sum(heights[:number]))
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue(), width


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(DENSITY * size)
