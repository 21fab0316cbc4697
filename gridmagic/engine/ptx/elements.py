"""Names, element types and shapes for a module's arrays, which PTX declares as bytes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from gridmagic.engine.program import Declaration
from gridmagic.engine.ptx.compiler.survey import Survey
from gridmagic.engine.ptx.sources import Sources
from gridmagic.languages.cuda import arrays
from gridmagic.languages.ptx.syntax import BITS, Address, Storage
from gridmagic.languages.ptx.variables import source_name

UNKNOWN = 0
"""Stands for the origins of all the addresses whose origin is not known."""


def accessed_types(surveys: Iterable[Survey]) -> dict[int, np.dtype[Any]]:
    """Return the narrowest type in which each origin is accessed."""
    found: dict[int, np.dtype[Any]] = {}
    for survey in surveys:
        for instruction in survey.function.instructions:
            if (
                instruction.operation in ("ld", "st", "atom", "red")
                and instruction.space != "param"
            ):
                for operand in instruction.operands:
                    if isinstance(operand, Address) and instruction.types:
                        dtype = _dtype(instruction.types[-1])
                        for number in survey.origins.numbers(instruction.scope, operand) or [
                            UNKNOWN
                        ]:
                            found[number] = min(found.get(number, dtype), dtype, key=_narrowness)
    return found


def described(
    storage: Storage, accessed: np.dtype[Any] | None, sources: Sources
) -> tuple[np.dtype[Any], tuple[int, ...]]:
    """Return a variable's element type and shape: the source's where it is plain, else flat."""
    dtype = accessed or _dtype(storage.type)
    for text in sources.texts.values():
        if found := arrays.declared(text, source_name(storage.name), storage.size, dtype):
            return found
    return flat(storage.size, dtype)


def flat(size: int, dtype: np.dtype[Any] | None) -> tuple[np.dtype[Any], tuple[int, ...]]:
    """Return a type and a shape for some bytes."""
    dtype = np.dtype("u1") if dtype is None or size % dtype.itemsize else dtype
    return dtype, (size // dtype.itemsize,)


def declaration(storage: Storage, accessed: np.dtype[Any] | None, sources: Sources) -> Declaration:
    dtype, shape = described(storage, accessed, sources)
    name = source_name(storage.name)
    return Declaration(name, "shared", dtype, shape if storage.size else None, storage.size)


def _dtype(type_: str) -> np.dtype[Any]:
    kind = "f" if type_ in ("f16", "f32", "f64") else "i" if type_.startswith("s") else "u"
    return np.dtype(f"{kind}{min(8, BITS[type_] // 8 or 1)}")


def _narrowness(dtype: np.dtype[Any]) -> tuple[int, bool]:
    """Floats are often copied as integers, but integers never as floats."""
    return dtype.itemsize, dtype.kind != "f"
