"""The values from outside a function that compiling it turns into constants."""

from __future__ import annotations

from collections.abc import Iterator
from types import FunctionType
from typing import Any

from gridmagic.languages.python.variables import Variable, named_by
from gridmagic.libraries.python.watching import is_host_array

Frozen = dict[str, object]
"""Each value by its path: ``SIZE``, ``settings.SIZE``, or ``helper:SIZE`` for an inlined helper."""


def frozen_by(function: FunctionType) -> Frozen:
    """Return what compiling a function now would freeze, with copies of host arrays."""
    return {variable.path: kept(variable.value) for variable in variables(function)}


def variables(function: FunctionType, callers: tuple[object, ...] = ()) -> Iterator[Variable]:
    """Yield a function's outside variables that have a value, and those of what it inlines."""
    for variable in named_by(function):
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


def holds_array(value: object) -> bool:
    """Whether a value is a host array, or a tuple with one in it."""
    return any(map(holds_array, value)) if isinstance(value, tuple) else is_host_array(value)


def is_jitted(value: object) -> bool:
    """Whether a value is a ``@cuda.jit`` or ``@njit`` function."""
    return not isinstance(value, type) and hasattr(type(value), "get_call_template")


def _is_inlined(function: Any) -> bool:
    return function.targetoptions.get("inline") not in (None, False, "never")
