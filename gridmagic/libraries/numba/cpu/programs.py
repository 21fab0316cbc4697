"""Each kernel's compiled programs, and the choice among them for a launch's arguments."""

from __future__ import annotations

import inspect
import weakref
from collections.abc import Sequence
from typing import Any

from numba import types
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.core.registry import cpu_target

from gridmagic.engine.program import Program
from gridmagic.libraries.numba.cpu.compiler import pipeline
from gridmagic.libraries.numba.cpu.compiler.refusal import UnsupportedError
from gridmagic.libraries.numba.frozen import Frozen
from gridmagic.model.wording import counted

Argtypes = tuple[Any, ...]

_compiled: weakref.WeakKeyDictionary[Any, dict[Argtypes, Program | UnsupportedError]] = (
    weakref.WeakKeyDictionary()
)


def compiled(kernel: Any) -> dict[Argtypes, Program | UnsupportedError]:
    """Return what has come of compiling a kernel so far."""
    return _compiled.setdefault(kernel, {})


def program(kernel: Any, argtypes: Argtypes) -> Program | UnsupportedError:
    """Compile a kernel once for these types. A refusal is remembered too."""
    known = compiled(kernel)
    if argtypes not in known:
        try:
            known[argtypes] = pipeline.compile_kernel(kernel, argtypes)
        except UnsupportedError as refusal:
            known[argtypes] = UnsupportedError(refusal.construct)  # Without the frames it holds.
    return known[argtypes]


def compile_error(kernel: Any, args: Sequence[Any]) -> Exception | None:
    """Return the error that compiling a kernel for these arguments would raise on a GPU, if any.

    It leaves the kernel and its callees uncompiled, so that a launch reads their globals afresh.
    """
    try:
        argtypes = argtypes_for(kernel, args)
        if argtypes not in compiled(kernel):
            with pipeline.compiling_aside():
                pipeline.compile_kernel(kernel, argtypes)
    except UnsupportedError:  # A limit of the engine says nothing about the kernel.
        return None
    except (NumbaError, UnsupportedBytecodeError, TypeError, ValueError, RuntimeError) as error:
        return error
    return None


def frozen(function: Any, argtypes: Argtypes | None = None) -> list[Frozen]:
    """Return what each compilation of a function has frozen, or a kernel's for these types."""
    known = compiled(function)
    chosen = known.values() if argtypes is None else [known.get(argtypes)]
    results = [each.compiled for each in chosen if isinstance(each, Program)]
    if argtypes is None:
        results += pipeline.compiled_as_device_function(function)
    return [result.metadata["frozen"] for result in results]


def argtypes_for(kernel: Any, args: Sequence[Any]) -> Argtypes:
    """Return the arguments' types, or those of the kernel's stated signature that fits them."""
    code = kernel.py_func.__code__
    if len(args) != code.co_argcount and not code.co_flags & inspect.CO_VARARGS:
        raise TypeError(
            f"{code.co_name} takes {counted(code.co_argcount, 'argument')}, "
            f"but the launch gives {len(args)}"
        )
    given = tuple(map(kernel.typeof_pyval, args))
    if kernel._can_compile:
        return given
    stated = [tuple(argtypes) for argtypes in kernel.signatures]
    if given in stated:
        return given
    if kernel.specialized and all(map(_passes_for, given, stated[0])):
        return stated[0]
    plain = [t.copy(readonly=False) if isinstance(t, types.Array) else t for t in given]
    cases = [types.none(*argtypes) for argtypes in stated]
    match = cpu_target.typing_context.resolve_overload(kernel, cases, plain, {})
    if match is None:
        raise TypeError(
            f"No matching definition for argument type(s) {', '.join(map(str, given))}; "
            f"{code.co_name} is declared for {' or '.join(map(str, stated))}"
        )
    return tuple(match.args)


def _passes_for(given: Any, stated: Any) -> bool:
    """Whether a GPU, which checks nothing against a lone signature, reads an argument rightly."""
    if isinstance(given, types.Array) and isinstance(stated, types.Array):
        sizes = {_integer_bits(each.dtype) or each.dtype for each in (given, stated)}
        fits = stated.layout in ("A", given.layout)
        return len(sizes) == 1 and given.ndim == stated.ndim and fits
    if isinstance(stated, types.CPointer):
        return isinstance(given, types.Integer)
    return cpu_target.typing_context.can_convert(given, stated) is not None


def _integer_bits(type_: Any) -> int | None:
    if isinstance(type_, types.Boolean):
        return 8
    return type_.bitwidth if isinstance(type_, types.Integer) else None
