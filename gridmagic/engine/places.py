"""How a message names a line, a thread and an element."""

from __future__ import annotations

import linecache
from collections.abc import Sequence
from pathlib import PurePath

from gridmagic.model.dimensions import Dim3


def line_named(file: str, line: int, source: str = "") -> str:
    """Name a line, and quote it if its source is at hand."""
    source = source or linecache.getline(file, line).strip()
    return f"line {line}, `{source}`" if source else f"line {line} of {PurePath(file).name}"


def thread_named(block_index: Dim3, thread_index: Dim3, grid: Dim3, block: Dim3) -> str:
    """Name a thread of a launch that has this grid and block."""
    return f"thread {written(thread_index, block)} of block {written(block_index, grid)}"


def written(index: Dim3, sizes: Dim3) -> str:
    """Write the index of a block or thread, along the axes that the launch has."""
    return str(index if sizes[2] > 1 else index[:2] if sizes[1] > 1 else index[0])


def element(name: str, index: Sequence[int | None]) -> str:
    """Write an element as the source would. ``None`` stands for a slice."""
    return f"{name}[{', '.join(':' if part is None else str(part) for part in index) or '()'}]"


def unravel(number: int, sizes: Dim3) -> Dim3:
    """Turn the number of a block or thread into its index."""
    rest, x = divmod(int(number), sizes[0])
    z, y = divmod(rest, sizes[1])
    return x, y, z


def ravel(index: Dim3, sizes: Dim3) -> int:
    """Turn the index of a block or thread into its number, which counts x fastest."""
    x, y, z = index
    return x + sizes[0] * (y + sizes[1] * z)
