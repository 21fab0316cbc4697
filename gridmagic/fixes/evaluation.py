"""Work out a grid or a block from its text, without running any of the user's code."""

from __future__ import annotations

import ast
import builtins
import math
import operator
from collections import ChainMap
from collections.abc import Callable, Mapping
from contextlib import suppress
from numbers import Real
from types import FunctionType, ModuleType
from typing import Any

from gridmagic.languages.python import source as python_source

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.USub: operator.neg,
}
_PURE_MODULES = ("builtins", "math", "numpy")
_PURE_FUNCTIONS = ("int", "float", "round", "min", "max", "tuple", "ceil", "floor", "trunc")
_MEASURES = ("shape", "size", "ndim", "itemsize", "nbytes", "dtype")
_MAX_DEPTH = 40


class UnknownError(Exception):
    """Only running the user's code would give an expression's value."""


class Evaluator:
    """Computes a name from its assignment where it can, and otherwise takes its present value."""

    def __init__(
        self, definition: Callable[[ast.Name], ast.expr | None], variables: Mapping[str, Any]
    ) -> None:
        self._definition = definition
        self._variables: Mapping[str, Any] = ChainMap(variables, vars(builtins))  # type: ignore[arg-type]
        self._depth = 0
        self.assigned: dict[ast.expr, tuple[str, Any]] = {}
        """For each assigned expression that was worked out, its variable and its value."""

    def value(self, node: ast.AST | None) -> Any:
        """Raises ``UnknownError``."""
        self._depth += 1
        try:
            if self._depth > _MAX_DEPTH:
                raise UnknownError
            return self._value(node)
        except (ArithmeticError, LookupError, TypeError, ValueError, AttributeError) as error:
            raise UnknownError from error
        finally:
            self._depth -= 1

    def number(self, node: ast.AST | None) -> Any:
        try:
            return _number(self.value(node))
        except UnknownError:
            return None

    def _value(self, node: ast.AST | None) -> Any:
        match node:
            case ast.Constant(constant):
                return constant
            case ast.Name():
                return self._name(node)
            case ast.Tuple(items):
                return tuple(map(self.value, items))
            case ast.UnaryOp(op, operand):
                return _OPERATORS[type(op)](_number(self.value(operand)))
            case ast.BinOp(left, op, right):
                return _OPERATORS[type(op)](_number(self.value(left)), _number(self.value(right)))
            case ast.Attribute(owner, attribute):
                held = self.value(owner)
                plain = attribute in _MEASURES or isinstance(held, ModuleType)
                return getattr(held, attribute) if plain else vars(held)[attribute]
            case ast.Subscript(owner, index) if type(items := self.value(owner)) in (tuple, list):
                return items[self.value(index)]
            case ast.Slice(lower, upper, step):
                return slice(*(part and self.value(part) for part in (lower, upper, step)))
            case ast.Call(function, arguments, []):
                return self._call(self.value(function), list(map(self.value, arguments)))
        raise UnknownError

    def _name(self, name: ast.Name) -> Any:
        if (written := self._definition(name)) is not None:
            with suppress(UnknownError):
                value = self.value(written)
                self.assigned[written] = name.id, value
                return value
        return self._variables[name.id]

    def _call(self, function: Any, arguments: list[Any]) -> Any:
        if function is len and hasattr(arguments[0], "shape"):
            return arguments[0].shape[0]
        if isinstance(function, FunctionType):
            return self._inlined(function, arguments)
        module = getattr(function, "__module__", None) or type(function).__module__
        if module in _PURE_MODULES and function.__name__ in (*_PURE_FUNCTIONS, "len"):
            return function(*(one if type(one) is tuple else _number(one) for one in arguments))
        raise UnknownError

    def _inlined(self, function: FunctionType, arguments: list[Any]) -> Any:
        """Work out a function that is one expression, as a ``ceil_div(n, d)`` is."""
        tree = python_source.read(function).tree
        match [one for one in tree.body if not isinstance(one, ast.Expr)]:
            case [ast.Return(result)] if not function.__closure__:
                given = dict(zip((one.arg for one in tree.args.args), arguments, strict=True))
                inner = Evaluator(lambda name: None, ChainMap(given, function.__globals__))
                inner._depth = self._depth
                return inner.value(result)
        raise UnknownError


def _number(value: Any) -> Any:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise UnknownError
    return value
