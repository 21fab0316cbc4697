"""Build a fused copy of a Numba kernel, and leave the original alone.

The kernel gains a last parameter, and the device functions that read the grid a first one. Each
copy keeps its original's file and line numbers, so errors and traces point at the user's own text.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from types import CellType, CodeType, FunctionType
from typing import Any

from numba import cuda

from gridmagic.languages.python import source as python_source
from gridmagic.libraries.numba import internals
from gridmagic.libraries.numba.fusion.graph import CallGraph, JitFunction, Read
from gridmagic.libraries.numba.fusion.unfuse import NUMBERS
from gridmagic.model.splices import fresh_name

Spelling = Callable[[str, Read], str]


def fused_copy(
    graph: CallGraph, unfuse: Any, jit: Any = None, spelt: Spelling | None = None, **options: Any
) -> Any:
    """Return a ``@cuda.jit`` kernel that reads the grid through ``unfuse``.

    The copies find each other and ``unfuse`` through closure variables, so no name is added to the
    user's namespace. ``options`` override those of ``@cuda.jit``. Another library gives its own
    ``jit``, and says how a read is ``spelt`` for its ``unfuse``.
    """
    cells = {function: CellType() for function in graph.rewritten}
    for function, cell in cells.items():
        rewriter = _Rewriter(function, graph.kernel, CellType(unfuse), cells, spelt or _member)
        rewritten = rewriter.function()
        cell.cell_contents = _jitted_like(function.target, rewritten, jit or cuda.jit, options)
    for function, cell in cells.items():
        if function is not graph.kernel:
            _declare_like(cell.cell_contents, function.target)
    return cells[graph.kernel].cell_contents


class _Rewriter(ast.NodeTransformer):
    """Rewrites one function."""

    def __init__(
        self,
        function: JitFunction,
        kernel: JitFunction,
        unfuse: CellType,
        copies: dict[JitFunction, CellType],
        spelt: Spelling,
    ) -> None:
        self._spelt = spelt
        self._original = original = function.source.function
        self._kernel, self._copies, self._is_kernel = kernel, copies, function is kernel
        self._taken = function.names
        self._closure = python_source.cells_of(original)
        self._numbers = self._new_name("fused")
        self._unfuse = self._enclosed("unfuse", unfuse)
        self._tree: ast.FunctionDef = python_source.copied(function.source.tree)
        twins = dict(zip(ast.walk(function.source.tree), ast.walk(self._tree), strict=True))
        self._reads = {twins[read.node]: read for read in function.reads}
        self._calls = {twins[call]: callee for call, callee in function.calls if callee in copies}

    def function(self) -> FunctionType:
        original, code = self._original, self._compiled()
        closure = tuple(self._closure[name] for name in code.co_freevars)
        defaults = None if self._is_kernel else original.__defaults__  # A launch uses none.
        copy = FunctionType(code, original.__globals__, original.__name__, defaults, closure)
        copy.__qualname__, copy.__doc__ = original.__qualname__, original.__doc__
        copy.__kwdefaults__ = original.__kwdefaults__
        return copy

    def visit(self, node: ast.AST) -> Any:
        if read := self._reads.get(node):
            return _parsed(self._spelt(f"{self._unfuse}({self._numbers})", read), node)
        self.generic_visit(node)
        match node:
            case ast.Attribute(ast.Tuple(axes), "x" | "y" | "z" as axis):  # A read, spelt out.
                return axes["xyz".index(axis)]
        if isinstance(node, ast.Call) and (callee := self._calls.get(node)):
            node.func = _parsed(self._enclosed("callee", self._copies[callee]), node.func)
            position = len(node.args) if callee is self._kernel else 0
            node.args.insert(position, _parsed(self._numbers, node))
        return node

    def _compiled(self) -> CodeType:
        """Compile the rewritten definition inside a function that holds its closure variables."""
        tree, code = self.visit(self._tree), self._original.__code__
        tree.lineno, tree.col_offset = python_source.first_line(tree), 0
        tree.name, tree.decorator_list = self._new_name("copy"), []
        added = ast.copy_location(ast.arg(self._numbers), tree)
        if self._is_kernel:
            tree.args.args.append(added)
            tree.args.defaults = []
        else:
            (tree.args.posonlyargs or tree.args.args).insert(0, added)
        ast.increment_lineno(tree, code.co_firstlineno - tree.lineno)  # The text may have moved.
        module: Any = ast.parse(f"def enclosing({', '.join(self._closure)}): pass")
        module.body[0].body = [tree]
        compiled = compile(module, code.co_filename, "exec", dont_inherit=True)
        copy = next(one for one in python_source.nested_code(compiled) if one.co_name == tree.name)
        return copy.replace(co_name=code.co_name)

    def _enclosed(self, name: str, cell: CellType) -> str:
        """Add a closure variable, and return its name."""
        self._closure[name := self._new_name(name)] = cell
        return name

    def _new_name(self, name: str) -> str:
        self._taken.add(name := fresh_name(name, self._taken))
        return name


def _member(place: str, read: Read) -> str:
    """Return the part of a ``Place`` that a read gives."""
    return f"{place}.{read.name}" + {1: "[0]", 2: "[:2]"}.get(read.ndim, "")


def _parsed(expression: str, at: ast.AST) -> ast.expr:
    tree = ast.parse(expression, mode="eval").body
    for node in ast.walk(tree):
        ast.copy_location(node, at)
    return tree


def _jitted_like(original: Any, function: FunctionType, jit: Any, overrides: dict[str, Any]) -> Any:
    if not hasattr(original, "forall"):  # A kernel may call what numba.njit made.
        fastmath = bool(original.targetoptions.get("fastmath"))
        return jit(function, device=True, fastmath=fastmath)
    return jit(function, **original.targetoptions | overrides)


def _declare_like(copy: Any, original: Any) -> None:
    """Give a device function its original's signatures, which decide how arguments are cast."""
    if signatures := internals.declared_signatures(original):
        for signature in signatures:
            copy.compile_device((NUMBERS, *signature.args), signature.return_type)
        internals.close_like(copy, original)
