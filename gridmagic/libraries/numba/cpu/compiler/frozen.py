"""A record of the values from outside a function that compiling it turns into constants."""

from __future__ import annotations

import dis
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType

import numpy as np

Frozen = dict[str, object]
"""Each value by the name that the source gives it: ``SIZE``, or ``settings.SIZE``."""


def frozen_by(function: FunctionType) -> Frozen:
    """Read the globals, closure variables and module attributes that a function names, as of now.

    Host arrays are copied, since a kernel keeps their contents too.
    """
    closure = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            closure[name] = cell.cell_contents
    found: Frozen = {}
    path, value = "", None
    for instruction in _instructions(function.__code__):
        kind, name = instruction.opname, instruction.argval
        if kind == "LOAD_GLOBAL" and name in function.__globals__:
            path, value = name, function.__globals__[name]
        elif kind == "LOAD_DEREF" and name in closure:
            path, value = name, closure[name]
        elif kind in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(value, ModuleType):
            path, value = f"{path}.{name}", getattr(value, name, None)
        else:
            value = None
            continue
        if path not in found:
            found[path] = value.copy("K") if isinstance(value, np.ndarray) else value
    return found


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Yield a function's instructions, and those of the functions that are defined inside it."""
    yield from (each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
