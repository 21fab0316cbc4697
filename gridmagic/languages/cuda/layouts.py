"""Where the numbers lie in CUDA's vector types and in plain structs."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np

from gridmagic.model.signature import CType, Member, StructLayout

_VECTOR = re.compile(r"(u?)(char|short|int|long|longlong|float|double|(?:__)?half)([1-4])")
_CODES = {"char": "b", "short": "h", "int": "i", "long": "l", "longlong": "q"}
_CODES |= {"float": "f", "double": "d", "half": "e", "__half": "e"}
_ALIASES = {"dim3": "uint3", "cuDoubleComplex": "double2"}
_ALIASES |= dict.fromkeys(["cuComplex", "cuFloatComplex"], "float2")
_MAX_MEMBERS = 4096


def of_vector(name: str) -> StructLayout | None:
    """Return the layout of a type such as ``float3``; ``None`` for any other name."""
    if not (found := _VECTOR.fullmatch(_ALIASES.get(name, name))):
        return None
    code = _CODES[found[2]]
    return _repeated(code.upper() if found[1] else code, int(found[3]))


def of_struct(fields: Iterable[tuple[CType, int]]) -> StructLayout | None:
    """Lay out fields, each with its number of elements; ``None`` if one's layout is not known."""
    members: list[Member] = []
    size, alignment = 0, 1
    for kind, count in fields:
        field = _of_type(kind)
        if field is None or len(members) + count * len(field.members) > _MAX_MEMBERS:
            return None
        size, alignment = size + -size % field.alignment, max(alignment, field.alignment)
        for _ in range(count):
            members += (Member(size + offset, dtype) for offset, dtype in field.members)
            size += field.size
    return StructLayout(size + -size % alignment, alignment, tuple(members)) if members else None


def _of_type(kind: CType) -> StructLayout | None:
    if kind.pointers:
        return _repeated("Q", 1)
    if kind.dtype in ("F", "D"):
        return _repeated(kind.dtype.lower(), 2)
    return _repeated(kind.dtype, 1) if kind.dtype else kind.layout


def _repeated(code: str, count: int) -> StructLayout:
    """Lay out a vector. CUDA aligns one of two or four numbers to its size, up to 16 bytes."""
    each = np.dtype(code).itemsize
    members = tuple(Member(each * number, code) for number in range(count))
    return StructLayout(each * count, each if count == 3 else min(each * count, 16), members)
