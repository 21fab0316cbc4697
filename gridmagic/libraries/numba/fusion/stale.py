"""Numba freezes a function's globals when it compiles it. A fused copy would read them anew."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable, Iterator
from numbers import Number
from typing import Any

import numpy as np

from gridmagic.languages.python import source as python_source
from gridmagic.languages.python.source import UNKNOWN, NoSourceError
from gridmagic.libraries.numba.fusion.graph import CallGraph, JitFunction
from gridmagic.model.errors import DeclinedError


def check_not_stale(graph: CallGraph, *, functions: bool = True) -> None:
    """Decline if a copy would see other globals than those that were compiled into the original.

    ``functions`` says whether to compare device functions as well as data.
    """
    for function in graph.rewritten:
        for name in _changed(function, {function.source.function}):
            if not functions and hasattr(function.source.lookup(name), "py_func"):
                continue
            raise DeclinedError(
                f"{name} has changed since Numba compiled it into {function.name}, so a fused "
                f"copy might compute something else. Define {function.name} again."
            )


def is_stale(functions: Iterable[JitFunction]) -> bool:
    """Whether compiling some functions again would give them other globals."""
    return any(any(_changed(one, {one.source.function})) for one in functions)


def _changed(function: JitFunction, seen: set[Any]) -> Iterator[str]:
    for name, then, compiled in _frozen(function):
        now = function.source.lookup(name)
        if now is UNKNOWN:
            continue
        if now is then:
            changed = isinstance(now, np.ndarray) and _was_overwritten(now, compiled)
        elif hasattr(then, "py_func"):
            changed = not _computes_the_same(then, now, seen)
        elif isinstance(then, np.ndarray):
            changed = not (isinstance(now, np.ndarray) and _contents(now) == _contents(then))
        else:
            changed = isinstance(then, Number | str | tuple) and repr(now) != repr(then)
        if changed:
            yield name


def _was_overwritten(array: Any, compiled: Any) -> bool:
    """Whether GPU code holds constant arrays of this one's size, but none with its values."""
    library = getattr(compiled, "_codelibrary", None) or compiled.library
    code, start = library.get_llvm_str(), f"[{array.nbytes} x i8] ["
    return start in code and not any(
        start + ", ".join(f"i8 {byte}" for byte in array.tobytes(order)) in code for order in "CF"
    )


def _computes_the_same(then: Any, now: Any, seen: set[Any]) -> bool:
    """Whether a device function has only been defined again as it was."""
    if then.py_func is getattr(now, "py_func", None) or then.py_func in seen:
        return True
    try:
        old, new = CallGraph(then).kernel, python_source.read(now)
    except (DeclinedError, NoSourceError, AttributeError):
        return False
    source = old.source
    before, after = source.function, new.function
    defaults = before.__defaults__ or ()
    return (
        ast.dump(new.tree) == ast.dump(source.tree)
        and before.__globals__ is after.__globals__
        and not before.__closure__
        and repr(defaults) == repr((after.__defaults__ or ())[: len(defaults)])
        and not any(_changed(old, seen | {before}))
    )


def _frozen(function: JitFunction) -> Iterator[tuple[str, Any, Any]]:
    """Yield a function's globals and closure variables as each of its compilations read them."""
    code = function.source.function.__code__
    for compiled in _compilations(function.target):
        annotation = getattr(compiled, "_type_annotation", getattr(compiled, "type_annotation", 0))
        for block in getattr(annotation, "blocks", {}).values():
            for statement in block.body:
                value: Any = getattr(statement, "value", None)
                if (
                    type(value).__name__ in ("Global", "FreeVar")
                    and value.name in (*code.co_names, *code.co_freevars)
                    and value.loc.filename == code.co_filename
                ):
                    yield value.name, value.value, compiled


def _compilations(dispatcher: Any) -> list[Any]:
    found = list(getattr(dispatcher, "overloads", {}).values())
    if (
        "gridmagic.libraries.numba.cpu.programs" in sys.modules
    ):  # Until then, CPU mode has compiled nothing.
        from gridmagic.libraries.numba.cpu import programs
        from gridmagic.libraries.numba.cpu.compiler import pipeline

        found += [getattr(one, "compiled", None) for one in programs.compiled(dispatcher).values()]
        found += getattr(pipeline._device_functions.get(dispatcher), "overloads", {}).values()
    return found


def _contents(array: Any) -> tuple[object, ...]:
    return array.dtype, array.shape, array.tobytes()
