"""Edits to a notebook's cells that cure a finding."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gridmagic.model.cells import Cell
from gridmagic.model.splices import Splice, spliced


@dataclass(frozen=True)
class Fix:
    """What one click does to the notebook."""

    title: str
    """The label of its button."""
    edits: tuple[Edit, ...]
    plain: str | None = None
    """For a fused grid: the kernel and its launch as a person would fuse them, if that is short."""
    trial: str | None = None
    """What came of trying it, such as "traced again: no race"."""
    bindings: tuple[Binding, ...] = field(default=(), compare=False)
    """What puts the edits into effect, where the cells that they are in do not run again."""
    fuses: bool = False
    """Whether it fuses a grid. One click applies all such fixes of a report."""
    nested: bool = field(default=False, compare=False)
    """Whether the launch came inside a loop or a function, and not from the cell's top level."""

    @cached_property
    def diff(self) -> str:
        return "\n".join(
            line
            for edit in self.edits
            for line in difflib.unified_diff(
                edit.before.splitlines(),
                edit.after.splitlines(),
                "before",
                "after",
                n=1,
                lineterm="",
            )
        )


@dataclass(frozen=True)
class Edit:
    """The changes to one cell."""

    cell: Cell
    splices: tuple[Splice, ...]

    @property
    def before(self) -> str:
        return self.cell.text

    @property
    def after(self) -> str:
        return spliced(self.cell.text, self.splices)


@dataclass(frozen=True)
class Binding:
    """Gives a global variable the value that its edited definition would."""

    name: str
    new_value: Callable[[Any], object]
    """Takes the variable's present value."""
    cell: Cell | None = None
    """The cell with that definition; ``None`` for an import that the edit adds."""


def merged(edits: Iterable[Edit]) -> tuple[Edit, ...]:
    """Return one edit for each cell. A change that several edits share is made once."""
    splices: dict[Cell, dict[Splice, None]] = {}
    for edit in edits:
        splices.setdefault(edit.cell, {}).update(dict.fromkeys(edit.splices))
    return tuple(Edit(cell, tuple(own)) for cell, own in splices.items())
