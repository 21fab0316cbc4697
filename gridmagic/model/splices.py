"""Change text in places, so that all else stays as it was typed."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterable
from typing import NamedTuple


class Splice(NamedTuple):
    """Text to put in the place of ``[start:end]``."""

    start: int
    end: int
    text: str

    def overlaps(self, other: Splice) -> bool:
        return self.start < other.end and other.start < self.end


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """Apply splices that do not overlap. Insertions at one place keep their order."""
    parts, position = [], 0
    for start, end, replacement in sorted(splices, key=lambda splice: splice[:2]):
        if start < position:
            raise ValueError(f"two changes overlap at offset {start}")
        parts += [text[position:start], replacement]
        position = end
    return "".join([*parts, text[position:]])


def fresh_name(name: str, taken: Container[str]) -> str:
    """Return the first of ``name``, ``name_2``, ``name_3`` and so on that is not taken."""
    numbered = (f"{name}_{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)
