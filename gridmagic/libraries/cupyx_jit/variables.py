"""The user's variables that CuPy turns into constants when it translates a kernel."""

from __future__ import annotations

from collections.abc import Iterator
from types import ModuleType
from typing import Any

from gridmagic.languages.python.variables import Variable, named_by

_LIBRARIES = ("cupy", "cupyx", "numpy", "math")


def variables(native: Any, callers: tuple[object, ...] = ()) -> Iterator[Variable]:
    """Yield those of a kernel and of its device functions."""
    for variable in named_by(native._func):
        home = variable.holder.get("__name__", "") if isinstance(variable.holder, dict) else ""
        if isinstance(variable.value, ModuleType) or home.partition(".")[0] in _LIBRARIES:
            continue
        yield variable
        if type(variable.value) is type(native) and variable.value not in callers:
            yield from variables(variable.value, (*callers, variable.value))
