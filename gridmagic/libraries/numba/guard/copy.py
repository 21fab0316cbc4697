"""Build a guarded copy of a compiled Numba kernel, from the typed IR that it was compiled from.

Nothing is typed again, so the copy has the original's types and the globals that it froze. Some
values are read only when the IR is lowered, such as a global array's contents. So each function is
also lowered without tests, and that must give the original's LLVM IR to the letter.
"""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numba.cuda import compiler, lowering, utils
from numba.cuda.core import ir, ir_utils, targetconfig
from numba.cuda.core.compiler_lock import global_compiler_lock
from numba.cuda.cudadrv import nvvm
from numba.cuda.flags import CUDAFlags

from gridmagic.languages.ptx.guard import rounding
from gridmagic.languages.ptx.parser import parse
from gridmagic.libraries.numba.guard.indices import GuardedLower
from gridmagic.libraries.numba.guard.reporter import Reporter
from gridmagic.model.guard import UnguardedError

_SERIAL_NUMBER = re.compile(r"(?<=_cudapy_smem_)\d+")
"""Numba numbers the shared arrays of all kernels in one sequence."""


@dataclass(frozen=True)
class _Function:
    """A kernel or a device function, as Numba compiled it."""

    library: Any
    descriptor: Any
    context: Any
    annotation: Any


def guarded(kernel: Any, reporter: Reporter) -> Any:
    """Return a copy of a dispatcher's overload. It is compiled to machine code when it is bound."""
    original = kernel._codelibrary
    if kernel._type_annotation is None:
        raise UnguardedError("it was loaded from Numba's cache, which keeps no source")
    if not all(map(_is_stateless, original._linking_files)):
        raise UnguardedError("it is linked with other code, whose variables a copy would not share")
    entry = _Function(original, kernel.fndesc, kernel.target_context, kernel.type_annotation)
    # Callers come first, as NVVM drops a function that nothing has called by the time it is linked.
    linked = [original, *reversed(dict.fromkeys(original.linking_libraries))]
    functions = {function.library: function for function in _reached(entry, set(linked), set())}

    def lowered(function: _Function, tests: Reporter | None) -> Any:
        module = _lowered(function, tests)
        if function is entry:
            code = module.get_global(kernel.fndesc.llvm_func_name)
            compiler.kernel_fixup(code, kernel.debug)
            nvvm.set_launch_bounds(code, kernel.launch_bounds)
        for each in function.library._module.functions:  # Numba sets it as it links a caller.
            if each.name in module.globals:
                module.globals[each.name].linkage = each.linkage
        return module

    texts = []
    with global_compiler_lock, utils.numba_target_override(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The original has given them.
        for library in linked:
            if function := functions.get(library):
                _require_same(lowered(function, None), function)
            elif _is_users(library):
                reporter.gaps.append(f"those in {library.name}, whose typed IR is not at hand")
            texts.append(str(lowered(function, reporter) if function else library._module))
    support = entry.context.create_module("gridmagic")
    reporter.define_in(support)

    empty: Any = {name: {} for name in vars(original) if name.endswith("_cache")}
    library = _like(original, _llvm_strs=[*texts, str(support)], **empty)
    if not kernel.debug and rounding.multiplies(code := original.get_asm_str()):
        rounding.require_same(parse(code).functions, library.get_asm_str())
    return _like(kernel, _codelibrary=library)


def _reached(function: _Function, linked: set[Any], seen: set[Any]) -> Iterator[_Function]:
    """Yield a function, and those that it calls, but for Numba's implementations of built-ins."""
    seen.add(function.library)
    yield function
    for kind in set(function.annotation.typemap.values()):
        for dispatcher in _dispatchers(kind):
            for result in list(dispatcher.overloads.values()):
                if result.library in linked and result.library not in seen:
                    facts = result.fndesc, result.target_context, result.type_annotation
                    yield from _reached(_Function(result.library, *facts), linked, seen)


def _dispatchers(kind: Any) -> Iterator[Any]:
    """Yield what a call of a value of this type may run: a device function, or an overload."""
    if dispatcher := getattr(kind, "dispatcher", None):
        yield dispatcher
    for template in getattr(kind, "templates", ()):
        is_overload = hasattr(template, "_overload_func")
        for dispatcher, _ in template._impl_cache.values() if is_overload else ():
            if dispatcher and not dispatcher.py_func.__module__.startswith("numba."):
                yield dispatcher


def _lowered(function: _Function, reporter: Reporter | None) -> Any:
    """Return a function's LLVM module, with tests if there is a reporter."""
    annotation, context = function.annotation, function.context
    identity, blocks = annotation.func_id, annotation.blocks
    code = ir.FunctionIR(
        blocks,
        identity.is_generator,
        identity,
        ir.Loc(annotation.filename, int(annotation.linenum)),
        ir_utils.build_definitions(blocks),
        identity.arg_count,
        identity.arg_names,
    )
    library = context.codegen().create_library(function.library.name)
    flags = _flags(function.descriptor)
    with targetconfig.ConfigStack().enter(flags), context.push_code_library(library):
        kind = GuardedLower if reporter else lowering.CUDALower
        lower = kind(context, library, function.descriptor, code, metadata={})
        lower.reporter = reporter
        lower.lower()
    return lower.module


def _require_same(module: Any, function: _Function) -> None:
    again, before = (_SERIAL_NUMBER.sub("", str(one)) for one in (module, function.library._module))
    if again != before:
        raise UnguardedError(
            f"{function.descriptor.qualname} no longer compiles to the same code, "
            "as when a global has changed since"
        )


def _flags(descriptor: Any) -> Any:
    """Return the flags that a function was compiled with, which Numba keeps only in its name."""
    summary: Any = ast.parse(CUDAFlags.demangle(descriptor.abi_tags[0]), mode="eval").body
    flags = CUDAFlags()
    for keyword in summary.keywords:
        node = keyword.value  # A literal, a bare word, or a call such as FastMathOptions({'fast'}).
        node = node.args[0] if isinstance(node, ast.Call) else node
        value = node.id if isinstance(node, ast.Name) else ast.literal_eval(node)
        setattr(flags, keyword.arg, value)
    return flags


def _like(original: Any, **changes: Any) -> Any:
    """Copy an object. ``copy.copy`` would go through Numba's pickling, which drops much of it."""
    duplicate = object.__new__(type(original))
    vars(duplicate).update(vars(original), **changes)
    return duplicate


def _is_users(library: Any) -> bool:
    """Whether a library was compiled from Python outside Numba, going by its mangled names."""
    names = (each.name for each in library._module.functions if not each.is_declaration)
    return any(name.startswith("_ZN") and not name.startswith("_ZN5numba") for name in names)


def _is_stateless(linked: Any) -> bool:
    """Whether a linked file is one of Numba's own that hold functions alone."""
    if isinstance(linked, str):
        return Path(linked).name == "reshape_funcs.cu"
    from numba.cuda import _internal

    return any(getattr(module, "shim_obj", None) is linked for module in vars(_internal).values())
