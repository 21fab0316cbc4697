"""What a check or a trace finds."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from gridmagic.model.dimensions import Axis, Dim3
from gridmagic.model.fix import Fix
from gridmagic.model.wording import dims

Severity = Literal["error", "warning", "note"]
Code = Literal[
    "empty-grid",
    "bad-dimension",
    "grid-limit",
    "block-limit",
    "swapped-config",
    "compile-error",
    "shared-memory",
    "kernel-resources",
    "cooperative-limit",
    "argument-count",
    "argument-type",
    "argument-layout",
    "aliased-argument",
    "stale-global",
    "index-overflow",
    "missing-axis",
    "uncovered",
    "out-of-bounds",
    "negative-index",
    "race",
    "divergent-barrier",
    "uninitialized-read",
]

CODES: tuple[Code, ...] = get_args(Code)


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that is wrong with a launch, likely wrong, or worth knowing.

    The message is for people. What code needs to know is in the other fields.
    """

    code: Code
    severity: Severity
    message: str
    array: str | None = None
    """The name of the array that it is about."""
    axis: Axis | None = None
    """The axis of the grid or block that it is about."""
    culprits: tuple[Culprit, ...] = field(default=(), compare=False)
    """The thread that was seen to do it; for a race, both."""
    fixes: list[Fix] = field(default_factory=list, compare=False)
    argument: int | None = None
    """The position of the argument that is at fault."""
    advised: Geometry | None = None
    """The grid and block that the message names as the cure."""

    def __str__(self) -> str:
        return f"{self.message} [{self.code}]"


class Geometry(NamedTuple):
    """A grid and a block."""

    grid: Dim3
    block: Dim3

    def __str__(self) -> str:
        return f"block={dims(self.block)} with grid={dims(self.grid)}"


@dataclass(frozen=True, slots=True)
class Culprit:
    """A thread, the line of the kernel that it had reached, and the element that it touched."""

    block: Dim3
    """In the grid as the user wrote it."""
    thread: Dim3
    file: str
    line: int
    index: tuple[int | None, ...] = ()
    """``None`` for an axis that is sliced."""
