"""Reduce a kernel in Python to what the reader understands."""

from __future__ import annotations

import ast
import itertools
import math
import numbers
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from gridmagic.indexing.syntax import COOPERATION, MAX_INLINED, UNSEEN, call, inlined, shared
from gridmagic.languages.python import source as python_source
from gridmagic.model.dialect import bound
from gridmagic.model.dimensions import AXES

_VARIABLES = {
    f"{name}.{axis}" for name in ("threadIdx", "blockIdx", "blockDim", "gridDim") for axis in AXES
}
_CONVERSIONS = {"int": "<int64>", "int64": "<int64>", "uint64": "<int64>", "intp": "<int64>"} | {
    name: f"<{name}>" for name in ("int32", "uint32")
}
_COOPERATIVE = re.compile(r"shared|sync|shfl|lane|mask|fence|cg|grid|Idx|Dim")
"""Finds the names in ``numba.cuda`` whose meaning depends on how threads are grouped."""
_LIBRARIES = ("builtins", "math", "cmath", "_operator", "numpy", "numba", "numba_cuda_mlir", "cupy")
"""The packages whose other functions mean the same in any thread."""


def translate(source: python_source.Source) -> list[ast.stmt]:
    """Return a kernel's body with CUDA's names spelt out and its constants filled in."""
    return _Translator(source, itertools.count()).body()


def shared_array(source: python_source.Source, node: ast.AST) -> tuple[int, int] | None:
    """Return the elements and the itemsize that ``cuda.shared.array(...)`` declares.

    ``None`` for any other node, for records, and for a size that the kernel works out.
    """

    def constant(node: ast.expr) -> Any:
        if isinstance(node, ast.Tuple):
            return tuple(map(constant, node.elts))
        return node.value if isinstance(node, ast.Constant) else source.resolve(node)

    if not isinstance(node, ast.Call) or source.cuda_name(node.func) != "shared.array":
        return None
    given = bound(node, "shape", "dtype")
    try:
        shape, dtype = constant(given["shape"]), constant(given["dtype"])
        itemsize = np.dtype(dtype if isinstance(dtype, type | np.dtype) else str(dtype)).itemsize
        return int(math.prod(shape if isinstance(shape, tuple) else (shape,))), itemsize
    except (TypeError, ValueError, KeyError):
        return None


class _Translator(ast.NodeTransformer):
    def __init__(self, source: python_source.Source, followed: Iterator[int]) -> None:
        self.source = source
        self._followed = followed

    def body(self) -> list[ast.stmt]:
        return [self.visit(python_source.copied(part)) for part in self.source.tree.body]

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()):
                if isinstance(value := self.source.resolve(node), numbers.Integral):
                    return ast.Constant(int(value))
                if (name := self.source.cuda_name(node)) in _VARIABLES:
                    return _variable(name)
                if name and _COOPERATIVE.search(name):
                    return call(COOPERATION)
                if name is None and callable(value) and _package(value) not in _LIBRARIES:
                    return call(UNSEEN)
            case ast.Assign([ast.Name(variable)], declaration):
                match shared_array(self.source, declaration):
                    case (0, itemsize):
                        return ast.Assign(node.targets, shared(variable, itemsize))
            case ast.Call(keywords=[]):
                return self._call(node)
            case ast.Subscript(ast.Subscript(owner, first), second, context) if not isinstance(
                first, ast.Slice | ast.Tuple
            ) and isinstance(owner, ast.Name):
                return self.visit(ast.Subscript(owner, ast.Tuple([first, second]), context))
        return self.generic_visit(node)

    def _call(self, node: ast.Call) -> ast.expr:
        name, callee = self.source.cuda_name(node.func) or "", self.source.resolve(node.func)
        arguments = [self.visit(argument) for argument in node.args]
        match name, arguments:
            case "grid" | "gridsize", [ast.Constant(int() as count)] if 1 <= count <= 3:
                axes = [_overall(name, axis) for axis in AXES[:count]]
                return axes[0] if count == 1 else ast.Tuple(axes)
            case _, [array, index, value, *_] if name.startswith("atomic."):
                element: Any = ast.Subscript(array, index, ast.Store())
                return ast.NamedExpr(element, call("<atomic>", value))
        if len(arguments) == 1 and (conversion := _conversion(callee)):
            # Numba does its arithmetic in 64 bits, whatever the operands' types.
            return call("<int64>", call(conversion, *arguments))
        if callee is range or callee is len or name == "range":
            return call(name or callee.__name__, *arguments)
        if hasattr(callee, "py_func") and (followed := self._follow(callee, arguments)):
            return followed
        is_local = callee is python_source.UNKNOWN and isinstance(node.func, ast.Name)
        return call(UNSEEN if is_local else "<function>", self.visit(node.func), *arguments)

    def _follow(self, callee: Any, arguments: list[ast.expr]) -> ast.expr | None:
        """Return the call of a device function with its body, unless that is not to be had."""
        # Numba's own, such as its random number generators, take long to read and tell nothing.
        is_numbas = _package(callee.py_func) == "numba"
        if is_numbas or next(self._followed) >= MAX_INLINED:
            return None
        try:
            source = python_source.read(callee)
        except python_source.NoSourceError:
            return None
        names = [parameter.arg for parameter in source.tree.args.args]
        if len(names) != len(arguments) or any(isinstance(a, ast.Starred) for a in arguments):
            return None
        return inlined(names, _Translator(source, self._followed).body(), *arguments)


def _package(function: Any) -> str:
    function = getattr(function, "py_func", function)
    module = getattr(function, "__module__", type(function).__module__)
    return str(module).partition(".")[0]


def _variable(name: str) -> ast.expr:
    return call("<int64>", ast.Name(name))


def _overall(function: str, axis: str) -> ast.expr:
    """Spell out one axis of ``cuda.grid`` or ``cuda.gridsize``."""
    if function == "gridsize":
        return ast.BinOp(_variable(f"gridDim.{axis}"), ast.Mult(), _variable(f"blockDim.{axis}"))
    first = ast.BinOp(_variable(f"blockIdx.{axis}"), ast.Mult(), _variable(f"blockDim.{axis}"))
    return ast.BinOp(first, ast.Add(), _variable(f"threadIdx.{axis}"))


def _conversion(callee: object) -> str | None:
    """Recognise ``int``, and NumPy's and Numba's integer types."""
    kind = callee if isinstance(callee, type) else type(callee)
    if kind.__module__.partition(".")[0] not in ("builtins", "numpy", "numba"):
        return None
    return _CONVERSIONS.get(kind.__name__ if kind is callee else getattr(callee, "name", ""))
