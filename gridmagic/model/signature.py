"""What a kernel's parameters are known to be."""

from __future__ import annotations

from typing import NamedTuple


class Member(NamedTuple):
    """A number inside a vector or a struct."""

    offset: int
    dtype: str


class StructLayout(NamedTuple):
    """The bytes of a vector or a struct."""

    size: int
    alignment: int
    members: tuple[Member, ...]

    @property
    def end(self) -> int:
        """The size without the padding after the last member."""
        offset, dtype = self.members[-1]
        return offset + (CType("", dtype).itemsize or 0)


class CType(NamedTuple):
    """A C++ type, with its typedefs, macros and template parameters resolved."""

    name: str
    """Without qualifiers or stars: ``unsigned int``, ``float3``."""
    dtype: str | None = None
    """NumPy's code for it. ``None`` for ``void``, a vector, a struct and the like."""
    pointers: int = 0
    layout: StructLayout | None = None
    """For a vector or a struct, where the source leaves no doubt of it."""

    @property
    def itemsize(self) -> int | None:
        """The bytes of the number that this is or points to, if it is a number."""
        import numpy as np

        return np.dtype(self.dtype).itemsize if self.dtype else None

    def __str__(self) -> str:
        return self.name + "*" * self.pointers


class Parameter(NamedTuple):
    """One parameter of a kernel. ``None`` stands for what could not be established."""

    name: str | None = None
    type: CType | None = None
    size: int | None = None
    """In bytes."""
    used: bool = True
    """``False`` only if the kernel surely never reads it."""


NUMBERS = {
    "bool": "?",
    "signed char": "b",
    "unsigned char": "B",
    "char": "b",
    "short": "h",
    "unsigned short": "H",
    "int": "i",
    "unsigned int": "I",
    "long": "l",
    "unsigned long": "L",
    "long long": "q",
    "unsigned long long": "Q",
    "float": "f",
    "double": "d",
}
"""The arithmetic types of C++, and NumPy's code for each."""
