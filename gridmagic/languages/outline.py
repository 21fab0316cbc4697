"""The outline of a kernel's text, in the same terms for Python and for CUDA C++."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal[
    "block",  # Statements, loops and branches. It has no braces if its label is "bare".
    "loop",
    "branch",
    "statement",  # Labelled "jump" if it is a break or a continue.
    "assignment",  # A target, then its value if it has one; labelled with the operator.
    "element",  # Its indices, of which `*p` has none; labelled with the array.
    "call",  # Its arguments; labelled with the function's last name.
    "binary",  # Its operands; labelled with the operator.
    "name",
    "builtin",  # Labelled with its own name, such as "threadIdx.x", whatever its alias.
    "size",  # An array's size or shape; labelled with the array.
    "type",
    "other",
]


@dataclass(eq=False)
class Part:
    """A stretch of a kernel's text, and the parts within it."""

    kind: Kind
    start: int
    end: int
    parts: list[Part] = field(default_factory=list)
    label: str = ""
    parent: Part | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for part in self.parts:
            part.parent = self

    def find(self, *kinds: Kind) -> Iterator[Part]:
        """Yield the parts of these kinds, from itself down, in the order of the text."""
        if self.kind in kinds:
            yield self
        for part in self.parts:
            yield from part.find(*kinds)

    def around(self) -> Iterator[Part]:
        """Yield itself and the parts that hold it, innermost first."""
        yield self
        if self.parent:
            yield from self.parent.around()

    @property
    def is_target(self) -> bool:
        """Whether it is assigned to."""
        parent = self.parent
        return parent is not None and parent.kind == "assignment" and parent.parts[0] is self


@dataclass(frozen=True)
class Grammar:
    """How a language writes the statements that a fix adds. The fields are templates."""

    both: str
    either: str
    leave_if: str
    only_if: str
    """Its ``statement`` stands on one line."""
    choice: str
    end: str
    """What ends a simple statement."""
    indices: str
    """What stands between the indices of an element."""
