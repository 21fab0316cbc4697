"""Where a Numba kernel, and each function that it can reach, reads its place in the grid.

This holds for every signature, since it goes by the source alone. Whatever could carry the
physical grid past it is declined here, or listed as opaque and left to the PTX check.
"""

from __future__ import annotations

import ast
import dis
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from gridmagic.languages.python import source as python_source
from gridmagic.languages.python.source import UNKNOWN, NoSourceError, Source
from gridmagic.libraries.numba.stale import LIBRARY_MODULES, as_written
from gridmagic.model.errors import WAY_OUT, DeclinedError


class Read(NamedTuple):
    """An expression that depends on the grid."""

    node: ast.expr
    name: str
    """``blockIdx``, ``gridDim``, ``grid`` or ``gridsize``."""
    ndim: int = 3
    """The argument of ``grid`` or ``gridsize``."""


@dataclass(eq=False)
class JitFunction:
    """A kernel or a device function."""

    target: Any
    source: Source
    reads: list[Read] = field(default_factory=list)
    calls: list[tuple[ast.Call, JitFunction]] = field(default_factory=list)
    passed: list[JitFunction] = field(default_factory=list)
    """The functions that it uses as values."""
    needs_grid: bool = False
    """Whether it, or anything that it calls, depends on the grid."""

    @property
    def name(self) -> str:
        return self.source.function.__name__

    @property
    def names(self) -> set[str]:
        """A new set of all the variables that its text has."""
        nodes = ast.walk(self.source.tree)
        found = (n.id if isinstance(n, ast.Name) else python_source.bound_name(n) for n in nodes)
        return set(filter(None, found))

    def reachable(self, seen: set[JitFunction] | None = None) -> Iterator[JitFunction]:
        """Yield the functions that it reaches, each after its own callees, and then itself."""
        seen = set() if seen is None else seen
        seen.add(self)
        for callee in (*(callee for _, callee in self.calls), *self.passed):
            if callee not in seen:
                yield from callee.reachable(seen)
        yield self


class CallGraph:
    """A kernel and its device functions. Raises ``DeclinedError`` if they cannot be rewritten."""

    def __init__(self, kernel: Any) -> None:
        self.opaque: list[str] = []
        """The functions that are called, but whose source says nothing of what they compile to."""
        self.undefined: list[str] = []
        """A sentence on each name that has no value yet. With any, the graph is incomplete."""
        self._functions: dict[int, JitFunction] = {}
        try:
            self.kernel = self._function(kernel)
        except NoSourceError as missing:
            raise DeclinedError(
                f"{missing}. Define it in a cell or a file, or use a grid-stride loop."
            ) from None
        _check_parameters(self.kernel)
        self.functions = functions = list(self.kernel.reachable())
        for function in functions:
            function.needs_grid = any(one.reads for one in function.reachable())
        self.rewritten = [
            function for function in functions if function is self.kernel or function.needs_grid
        ]
        """Those that take the added parameter, callees first."""
        for function in functions:
            _check_can_be_passed_on(function)

    def _function(self, target: Any) -> JitFunction:
        target = as_written(target)
        if id(target) not in self._functions:
            source = python_source.read(target)
            function = self._functions[id(target)] = JitFunction(target, source)
            _check_scopes(function)
            defaults = source.function.__defaults__ or ()
            for node, value in zip(source.tree.args.defaults, defaults, strict=False):
                self._passed(function, node, value)
            for statement in source.tree.body:
                self._visit(function, statement, source.tree)
        return self._functions[id(target)]

    def _visit(self, function: JitFunction, node: ast.AST, parent: ast.AST) -> None:
        if isinstance(node, ast.Assign) and _only_names_aliases(function.source, node):
            self._alias(function, node.value)
        elif not (isinstance(node, ast.Name | ast.Attribute) and self._use(function, node, parent)):
            for child in ast.iter_child_nodes(node):
                self._visit(function, child, node)

    def _alias(self, function: JitFunction, value: ast.AST) -> None:
        """An alias counts where it is used, but one of blockIdx or gridDim is rewritten here."""
        for part in value.elts if isinstance(value, ast.Tuple) else [value]:
            name = function.source.cuda_name(part) or ""
            if name.startswith(("blockIdx", "gridDim")):
                self._visit(function, part, value)

    def _use(self, function: JitFunction, node: ast.Name | ast.Attribute, parent: ast.AST) -> bool:
        """Take note of a dotted name, and return whether there is no more to it."""
        source = function.source
        if not isinstance(node.ctx, ast.Load):
            return False
        name, value = source.cuda_name(node), source.resolve(node)
        call = parent if isinstance(parent, ast.Call) and parent.func is node else None
        if name in ("blockIdx", "gridDim"):
            if source.unaliased(node) is node:
                function.reads.append(Read(node, name))
        elif name in ("grid", "gridsize"):
            self._grid_read(function, name, call)
        elif name and name.startswith(("blockIdx.", "gridDim.")):
            return False
        elif name and name.partition(".")[0] == "cg":
            raise DeclinedError(
                f"{function.name} uses a grid group, so all of its blocks must be resident at "
                "once. Launch fewer blocks, with a grid-stride loop."
            )
        elif name == "" or isinstance(value, ModuleType):
            if not isinstance(parent, ast.Attribute):
                raise _declined(function, f"uses the module {ast.unparse(node)} as a value")
            self._note_undefined(function, parent)
        elif value is not UNKNOWN and (name is None or hasattr(value, "py_func")):
            self._value(function, node, value, call)
        elif name is None:
            variables = source.bindings.keys() - source.aliases
            if isinstance(node, ast.Name) and node.id not in variables:
                self._note_undefined(function, source.unaliased(node))
            return False
        return True

    def _grid_read(self, function: JitFunction, name: str, call: ast.Call | None) -> None:
        source = function.source
        given = [*call.args, *(keyword.value for keyword in call.keywords)] if call else []
        if call is None or len(given) != 1:
            raise _declined(function, f"uses cuda.{name} as a value")
        assigned = source.bindings.get(getattr(given[0], "id", ""), [])
        written = assigned[0] if len(assigned) == 1 and assigned[0] else given[0]
        ndim = written.value if isinstance(written, ast.Constant) else source.resolve(written)
        if isinstance(ndim, int) and ndim in (1, 2, 3):
            function.reads.append(Read(call, name, ndim))
        elif ndim is not UNKNOWN or getattr(written, "id", None) in (None, *source.bindings):
            raise _declined(function, f"calls {ast.unparse(call)}, where 1, 2 or 3 is needed")
        # Otherwise it is a global with no value yet, which the visit of the argument notes.

    def _note_undefined(self, function: JitFunction, node: ast.AST) -> None:
        self.undefined.append(f"{function.name} uses {ast.unparse(node)}, which is not defined.")

    def _value(
        self, function: JitFunction, node: ast.expr, value: Any, call: ast.Call | None
    ) -> None:
        if isinstance(value, tuple | list | dict):
            for member in value.values() if isinstance(value, dict) else value:
                self._passed(function, node, member)
        elif hasattr(value, "py_func") or not _is_plain(value):
            callee = self._callee(value)
            jitted = hasattr(value, "py_func")
            if callee is None or not jitted:
                self.opaque.append(ast.unparse(node))
            if callee and call and jitted:
                function.calls.append((call, callee))
            elif callee:
                function.passed.append(callee)

    def _passed(self, function: JitFunction, node: ast.expr, value: Any) -> None:
        """Take note of a value that the function gets under no name of its own."""
        name = python_source.cuda_name_of(value) or ""
        if isinstance(value, ModuleType) or name.startswith(("block", "grid", "cg")):
            raise _declined(function, f"takes a part of CUDA from {ast.unparse(node)}")
        self._value(function, node, value, None)

    def _callee(self, value: Any) -> JitFunction | None:
        try:
            has_code = isinstance(getattr(value, "py_func", value), FunctionType)
            return self._function(value) if has_code else None
        except NoSourceError:
            return None


def _only_names_aliases(source: Source, node: ast.Assign) -> bool:
    names = (name for target in node.targets for name in getattr(target, "elts", [target]))
    return all(isinstance(name, ast.Name) and name.id in source.aliases for name in names)


def _is_plain(value: Any) -> bool:
    """Whether a value is data, a type, or a function for which Numba needs no user's code."""
    if "Extern" in type(value).__name__:  # From declare_device.
        return False
    if isinstance(value, type):
        return issubclass(value, BaseException | tuple | Enum) or _from_library(value)
    # An intrinsic is an instance of Numba's class, but takes its author's module.
    return not callable(value) or _from_library(value)


def _from_library(value: Any) -> bool:
    module = getattr(value, "__module__", None) or type(value).__module__
    return LIBRARY_MODULES.match(module) is not None


def _check_scopes(function: JitFunction) -> None:
    """Decline a function in which one name means several things."""
    source, code = function.source, function.source.function.__code__
    outer = {
        instruction.argval
        for nested in python_source.nested_code(code)
        for instruction in dis.get_instructions(nested)
        if instruction.opname == "LOAD_GLOBAL"
    }
    for name in sorted((outer | set(code.co_freevars)) & source.bindings.keys()):
        if callable(source.lookup(name)) or isinstance(source.lookup(name), ModuleType | tuple):
            raise _declined(function, f"has both a local and an outer variable named {name}")
    if any(isinstance(node, ast.Import | ast.ImportFrom) for node in source.walk()):
        raise _declined(function, "has an import in its body")


def _check_parameters(kernel: JitFunction) -> None:
    """Decline a kernel that has no room for a last parameter, or is given a function to call."""
    declared = kernel.source.tree.args
    if declared.vararg or declared.kwonlyargs or declared.kwarg:
        raise _declined(kernel, "has a * in its parameters, so that none can be added")
    parameters = {parameter.arg for parameter in declared.args}
    for node in kernel.source.walk():
        if isinstance(node, ast.Call) and ast.unparse(node.func) in parameters:
            raise _declined(kernel, f"calls its argument {ast.unparse(node.func)}")


def _check_can_be_passed_on(function: JitFunction) -> None:
    for callee in function.passed:
        if callee.needs_grid:
            raise _declined(
                function,
                f"reaches {callee.name}, which reads the block index, other than by a direct "
                "call to a jitted function",
            )


def _declined(function: JitFunction, what: str) -> DeclinedError:
    return DeclinedError(f"{function.name} {what}. {WAY_OUT}")
