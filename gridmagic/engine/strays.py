"""The findings for an index that is negative or past the end.

They are built from plain data, and this module imports no compiler, so that a launch on a GPU
gets the same finding as one on the engine.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from gridmagic.engine.places import element, line_named, thread_named
from gridmagic.model.dialect import Dialect
from gridmagic.model.dimensions import AXES, Axis, Dim3
from gridmagic.model.finding import Culprit, Finding
from gridmagic.model.wording import counted

MAX_OF_A_KIND = 3
"""How many findings of one code a launch reports. One mistake often shows at several lines."""


@dataclass(frozen=True)
class Stray:
    """An index that was negative or past the end."""

    array: str
    shape: tuple[int, ...]
    culprit: Culprit
    """The thread and the line, with the index as the kernel computed it."""
    flat: bool = False
    """Whether the index counts all the elements, as a pointer's does, and so cannot wrap."""
    dynamic_size: int | None = None
    """The launch's bytes of dynamic shared memory, if those are what the array is made of."""
    advice: str = ""
    """The way out, where one is known that is better than the usual."""
    fault: str = ""
    """What is wrong, as a sentence, with an access that names no element, such as a null one."""
    source: str = ""
    """The text of the line, where it cannot be read from the culprit's file."""

    @property
    def outside(self) -> bool:
        """Whether it is out of bounds, and not an index that only wraps around."""
        return bool(self.fault) or self.axis_outside is not None

    @property
    def axis_outside(self) -> int | None:
        """The first axis whose index is out of bounds."""
        for axis, (index, size) in enumerate(zip(self.culprit.index, self.shape, strict=True)):
            if index is not None and not (0 if self.flat else -size) <= index < size:
                return axis
        return None


def findings(strays: Sequence[Stray], grid: Dim3, block: Dim3, dialect: Dialect) -> list[Finding]:
    """Report the first stray of each line and array, errors first. The grid is as written."""
    firsts: dict[object, Stray] = {}
    for stray in strays:
        place = stray.culprit.file, stray.culprit.line, stray.array
        firsts.setdefault((place, stray.outside), stray)
    outside = [stray for stray in firsts.values() if stray.outside]
    wrapping = [stray for stray in firsts.values() if not stray.outside]
    return [
        *(_out_of_bounds(stray, grid, block, dialect) for stray in outside[:MAX_OF_A_KIND]),
        *(_negative_index(stray, grid, block) for stray in wrapping[:MAX_OF_A_KIND]),
    ]


def _out_of_bounds(stray: Stray, grid: Dim3, block: Dim3, dialect: Dialect) -> Finding:
    axis, name, culprit = stray.axis_outside, stray.array, stray.culprit
    if axis is None:
        message = f"{stray.fault} {_place(stray, grid, block)} {stray.advice}".rstrip()
        return Finding("out-of-bounds", "error", message, name or None, None, (culprit,))
    index, size = culprit.index[axis] or 0, stray.shape[axis]
    if stray.flat:
        rule = f"{name} has {counted(size, 'element')}"
        rule += ", and does not wrap around" if index < 0 else ""
    else:
        rule = f"{name} has shape {stray.shape}"
        rule += f", so axis {axis} has only {size:,}" if len(stray.shape) > 1 else ""
    advice = "Check how the index is computed."
    if stray.dynamic_size is not None and index >= size:
        advice = (
            f"The launch gives {counted(stray.dynamic_size, 'byte')} of dynamic shared memory: "
            f"pass {dialect.shared_mem.format(size='the bytes that it needs')}."
        )
    elif index >= size:
        length = f"{size:,}" if stray.flat else f"{name}.shape[{axis}]"
        advice = f"{advice[:-1]}, or let only those threads in whose index is under {length}."
    message = (
        f"{element(name, culprit.index)} is out of bounds: {rule}. "
        f"{_place(stray, grid, block)} {stray.advice or advice}"
    )
    along = _axis_behind(index, culprit, grid, block)
    return Finding("out-of-bounds", "error", message, name, along, (culprit,))


def _negative_index(stray: Stray, grid: Dim3, block: Dim3) -> Finding:
    name, culprit = stray.array, stray.culprit
    wrapped = [part and part % size for part, size in zip(culprit.index, stray.shape, strict=True)]
    message = (
        f"{element(name, culprit.index)} wraps around to {element(name, wrapped)}, as it does on "
        f"a GPU. {_place(stray, grid, block)} "
        "Guard the edge; if wrapping is meant, say so with `%`."
    )
    return Finding("negative-index", "warning", message, name, None, (culprit,))


def _place(stray: Stray, grid: Dim3, block: Dim3) -> str:
    culprit = stray.culprit
    thread = thread_named(culprit.block, culprit.thread, grid, block)
    return f"At {line_named(culprit.file, culprit.line, stray.source)}, in {thread}."


def _axis_behind(index: int, culprit: Culprit, grid: Dim3, block: Dim3) -> Axis | None:
    """Return the axis along which the thread's global index is this index, if just one has it."""
    matching = [
        name
        for axis, name in enumerate(AXES)
        if grid[axis] * block[axis] > 1
        and culprit.block[axis] * block[axis] + culprit.thread[axis] == index
    ]
    return matching[0] if len(matching) == 1 else None
