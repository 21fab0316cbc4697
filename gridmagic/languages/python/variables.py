"""The variables from outside a function that it reads. This needs no source."""

from __future__ import annotations

import dis
from collections.abc import Iterator
from functools import lru_cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from gridmagic.languages.python.source import cells_of, nested_code


class Variable(NamedTuple):
    """A global, a closure variable or a module's attribute that a function names."""

    path: str
    holder: dict[str, Any] | CellType
    """The namespace or the closure cell that it lives in."""
    name: str
    value: object


def named_by(function: FunctionType) -> Iterator[Variable]:
    """Yield those of a function's outside variables that have a value."""
    cells = cells_of(function)
    chains, loose_attributes = _names_read(function.__code__)
    for name, *attributes in chains:
        holder = cells.get(name, function.__globals__)
        try:
            value = holder.cell_contents if isinstance(holder, CellType) else holder[name]
        except (KeyError, ValueError):  # A built-in, or a name that has no value yet.
            continue
        yield (found := Variable(name, holder, name, value))
        for attribute in attributes:
            if not isinstance(found.value, ModuleType) or not hasattr(found.value, attribute):
                break
            yield (found := _attribute(found, attribute))
        else:
            # A module that is stored or passed on may have any attribute that the code names.
            if isinstance(found.value, ModuleType):
                present = (each for each in loose_attributes if each in vars(found.value))
                yield from (_attribute(found, each) for each in present)


def _attribute(module: Variable, name: str) -> Variable:
    return Variable(f"{module.path}.{name}", vars(module.value), name, getattr(module.value, name))


@lru_cache(maxsize=1024)
def _names_read(function: CodeType) -> tuple[list[tuple[str, ...]], list[str]]:
    """Return the dotted names that start outside a function, and its other attributes."""
    chains: list[list[str]] = []
    loose: list[str] = []
    for code in nested_code(function):
        current = loose
        for instruction in dis.get_instructions(code):
            kind, name = instruction.opname, instruction.argval
            if kind == "LOAD_GLOBAL" or (kind == "LOAD_DEREF" and name in function.co_freevars):
                chains.append(current := [name])
            elif kind in ("LOAD_ATTR", "LOAD_METHOD"):
                current.append(name)
            elif kind != "EXTENDED_ARG":
                current = loose
    return list(dict.fromkeys(map(tuple, chains))), list(dict.fromkeys(loose))
