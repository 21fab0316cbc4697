"""What the host has to know of a guarded module: what to tell it, and what its reports mean."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from dataclasses import dataclass, field

from gridmagic.languages.ptx.guard import record
from gridmagic.languages.ptx.guard.accesses import MemoryAccess
from gridmagic.languages.ptx.syntax import Instruction, Storage

TABLE = "gridmagic_bounds"
"""The constant array in which the host gives the bounds of global memory."""


@dataclass(frozen=True)
class Origin:
    """What a pointer may point into: an array that the kernel is given, or a variable."""

    number: int
    storage: Storage
    position: int | None = None
    """Its place among the kernel's parameters, if it is one."""
    from_host: bool = False
    """Whether the host gives its bounds. A ``__device__`` variable is the original module's."""

    @property
    def space(self) -> str:
        return "global" if self.from_host else self.storage.space

    @property
    def is_dynamic(self) -> bool:
        return self.space == "shared" and self.storage.linkage == "extern"


@dataclass(frozen=True)
class Test:
    """One test, of all the accesses that some code makes by one register.

    It reports the origin's number, and the register's distance from its start.
    """

    slot: record.Slot
    accesses: tuple[MemoryAccess, ...]

    def first_outside(self, distance: int, size: int) -> MemoryAccess:
        return next(
            access
            for access in self.accesses
            if distance + access.offset < 0 or distance + access.end > size
        )


@dataclass
class Plan:
    """The facts about one guarded entry."""

    origins: list[Origin]
    layout: record.RecordLayout = field(default_factory=record.RecordLayout)
    tests: list[Test] = field(default_factory=list)
    untested: list[Instruction] = field(default_factory=list)
    words: dict[tuple[int, int | None], int] = field(default_factory=dict)
    """The offset of each word in the table, by its origin's number and its span."""

    def word(self, origin: Origin, span: int | None = None) -> str:
        """Return the address of an origin's start, or else of how many places a span has in it."""
        return f"[{TABLE}+{self.words.setdefault((origin.number, span), 8 * len(self.words))}]"

    def table(self, extents: Mapping[int, range]) -> bytes:
        """Return the table's bytes, given the addresses of each origin that is from the host."""
        words = [
            extents[number].start if span is None else max(0, len(extents[number]) - span + 1)
            for number, span in self.words
        ]
        return struct.pack(f"<{len(words)}Q", *words)
