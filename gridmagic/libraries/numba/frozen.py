"""The values from outside a function that compiling it turns into constants."""

from __future__ import annotations

import dis
from collections.abc import Iterator
from functools import lru_cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, TypeGuard

import numpy as np
from numpy.typing import NDArray

from gridmagic.languages.python.source import nested_code

Frozen = dict[str, object]
"""Each value by its path: ``SIZE``, ``settings.SIZE``, or ``helper:SIZE`` for an inlined helper."""


class Variable(NamedTuple):
    """A global, a closure variable or a module's attribute that a function names."""

    path: str
    holder: dict[str, Any] | CellType
    """The namespace or the closure cell that it lives in."""
    name: str
    value: object


def frozen_by(function: FunctionType) -> Frozen:
    """Return what compiling a function now would freeze, with copies of host arrays."""
    return {variable.path: kept(variable.value) for variable in variables(function)}


def variables(function: FunctionType, callers: tuple[object, ...] = ()) -> Iterator[Variable]:
    """Yield a function's outside variables that have a value, and those of what it inlines."""
    for variable in _own_variables(function):
        yield variable
        callee: Any = variable.value
        if is_jitted(callee) and _is_inlined(callee) and callee not in callers:
            for inner in variables(callee.py_func, (*callers, callee)):
                yield inner._replace(path=f"{variable.path}:{inner.path}")


def kept(value: object) -> object:
    """Copy what can change in place after a kernel has taken its contents."""
    if is_host_array(value):
        return value.copy("K")
    if isinstance(value, tuple) and holds_array(value):
        return tuple.__new__(type(value), map(kept, value))
    return value


def is_host_array(value: object) -> TypeGuard[NDArray[Any]]:
    """Whether a kernel would take an array's contents. Of a device array it takes the address."""
    return isinstance(value, np.ndarray) and not hasattr(type(value), "__cuda_array_interface__")


def holds_array(value: object) -> bool:
    """Whether a value is a host array, or a tuple with one in it."""
    return any(map(holds_array, value)) if isinstance(value, tuple) else is_host_array(value)


def is_jitted(value: object) -> bool:
    """Whether a value is a ``@cuda.jit`` or ``@njit`` function."""
    return not isinstance(value, type) and hasattr(type(value), "get_call_template")


def _is_inlined(function: Any) -> bool:
    return function.targetoptions.get("inline") not in (None, False, "never")


def _own_variables(function: FunctionType) -> Iterator[Variable]:
    code = function.__code__
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    chains, loose_attributes = _names_read(code)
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
