"""Build a fused copy of a Numba kernel from its rewritten text, and leave the original alone."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType
from typing import Any

from numba import cuda

from gridmagic.languages.python import source as python_source
from gridmagic.languages.python import syntax as cell_syntax
from gridmagic.languages.python.source import Source
from gridmagic.languages.python.syntax import Syntax
from gridmagic.libraries.numba import simulation
from gridmagic.libraries.numba.fusion.graph import CallGraph, JitFunction
from gridmagic.libraries.numba.fusion.splices import Splicer, unused_name
from gridmagic.libraries.numba.fusion.template import fused_signature
from gridmagic.model.splices import Splice, spliced


class Copy:
    """A jitted copy of each function in a graph that takes the added parameter.

    The copies share their originals' globals and closures. They find each other and the helper
    through closure variables of their own, so no name is added to the user's namespace.
    """

    def __init__(self, graph: CallGraph, unfuse: Any, **options: Any) -> None:
        self._graph = graph
        self._unfuse = CellType(unfuse)
        self._cells = {function: CellType() for function in graph.rewritten}
        for function, cell in self._cells.items():
            cell.cell_contents = _jitted_like(function.target, self._rewritten(function), options)
        for function in graph.rewritten[:-1]:
            self.fix_signatures(function)
        self.kernel = self._cells[graph.kernel].cell_contents

    def functions(self) -> Iterator[JitFunction]:
        """Yield the copies. Each has its own variables, and its original's text."""
        for function, cell in self._cells.items():
            copy, source = cell.cell_contents, function.source
            yield JitFunction(copy, Source(copy.py_func, source.tree, source.text))

    def fix_signatures(self, function: JitFunction) -> None:
        """Give a copy its original's explicit signatures, which decide how arguments are cast."""
        signatures = declared_signatures(function.target)
        if not signatures:
            return
        copy = self._cells[function].cell_contents
        signatures = fused_signature(signatures)  # type: ignore[no-untyped-call]
        for signature in signatures:
            if function is self._graph.kernel:
                copy.compile(signature.args)
            else:
                copy.compile_device(signature.args, signature.return_type)
        copy._specialized = getattr(function.target, "_specialized", False)
        copy.disable_compile()

    def _rewritten(self, function: JitFunction) -> FunctionType:
        source, original = function.source, function.source.function
        syntax: Any = cell_syntax.read(source.text)
        splicer = Splicer(function, syntax, source.tree)
        cells = dict(zip(original.__code__.co_freevars, original.__closure__ or (), strict=True))

        def name_for(name: str, cell: CellType) -> str:
            name = unused_name(name, function)
            while cells.setdefault(name, cell) is not cell:
                name = unused_name(f"{name}_", function)
            return name

        splices = list(splicer.splices(name_for("unfuse", self._unfuse)))
        for call, callee in function.calls:
            if callee.needs_grid:
                name = name_for(f"{callee.source.tree.name}_fused", self._cells[callee])
                splices.append(splicer.replace(call.func, name))

        code = _compiled_within(list(cells), syntax, source.tree, splices)
        defaults = (*(original.__defaults__ or ()), None)
        closure = tuple(cells[name] for name in code.co_freevars)
        copy = FunctionType(code, original.__globals__, original.__name__, defaults, closure)
        copy.__qualname__, copy.__doc__ = original.__qualname__, original.__doc__
        return copy


def declared_signatures(dispatcher: Any) -> list[Any]:
    """Return the signatures that a function was given, if it takes no others."""
    return [] if getattr(dispatcher, "_can_compile", True) else [*dispatcher.nopython_signatures]


def is_device_function(dispatcher: Any) -> bool:
    """Whether a function was declared with ``device=True``."""
    simulated = simulation.made(dispatcher)
    return bool(dispatcher._device if simulated else dispatcher.targetoptions.get("device"))


def _jitted_like(original: Any, function: Callable[..., Any], overrides: dict[str, Any]) -> Any:
    if simulation.made(original):
        copy = cuda.jit(function, device=original._device, debug=original._debug)
        copy.extensions = original.extensions
        return copy
    if not hasattr(original, "forall"):  # A kernel may call what numba.njit made.
        fastmath = bool(original.targetoptions.get("fastmath"))
        return cuda.jit(function, device=True, fastmath=fastmath)
    return cuda.jit(function, **original.targetoptions | overrides)


def _compiled_within(
    variables: list[str], syntax: Syntax, definition: ast.FunctionDef, splices: list[Splice]
) -> CodeType:
    """Compile a changed definition as a closure over some variables, at its own line numbers."""
    start, end = syntax.span(definition)
    # For debug information Numba dedents the text and parses it, so a docstring is indented too.
    unused = {node.value for node in ast.walk(definition) if isinstance(node, ast.Expr)}
    in_strings = {
        line
        for node in ast.walk(definition)
        if isinstance(node, ast.Constant | ast.JoinedStr) and node not in unused
        for line in range(node.lineno + 1, (node.end_lineno or 0) + 1)
    }
    indents = (
        Splice(syntax.offset(line), syntax.offset(line), "\t")
        for line in range(definition.lineno + 1, (definition.end_lineno or 0) + 1)
        if line not in in_strings
    )
    kept = [one for one in indents if not any(s.start < one.start < s.end for s in splices)]
    text = spliced(syntax.text[:end], [*kept, *splices])[start:]
    if text.startswith("lambda"):
        text = f"({text})"
    margin = cell_syntax.indentation(syntax.lines[definition.lineno - 1])
    header = "\n" * (definition.lineno - 2) + f"def enclosing({', '.join(variables)}):\n"
    module = python_source.compiled(f"{header}\t{margin}{text}\n", f"fused {definition.name}")
    enclosing = next(one for one in module.co_consts if isinstance(one, CodeType))
    # Lambdas among the defaults, and annotations, are compiled before the function itself.
    return [one for one in enclosing.co_consts if isinstance(one, CodeType)][-1]
