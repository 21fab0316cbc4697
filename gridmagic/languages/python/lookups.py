"""Evaluate simple expressions in a running frame, calling no function and indexing no array."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from numbers import Integral
from typing import Any

Lookup = Callable[[Mapping[str, Any], Mapping[str, Any]], Any]
"""Computes a value from a frame's local and global variables; ``None`` if it cannot."""

_ARITHMETIC: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
}


@lru_cache(maxsize=1024)
def lookup(node: ast.expr) -> Lookup:
    """Turn an expression into a function of a frame's local and global variables."""
    match node:
        case ast.Constant(value=constant):
            return lambda local, outer: constant
        case ast.Name(id=name):
            return lambda local, outer: local[name] if name in local else outer.get(name)
        case ast.Attribute(value=owner, attr=attribute):
            return _applied(lambda value: getattr(value, attribute, None), owner)
        case ast.Subscript(value=owner, slice=index):
            return _applied(_item, owner, index)
        case ast.Call(func=ast.Name(id="len"), args=[sized]):
            return _applied(lambda items: len(items) if hasattr(items, "__len__") else None, sized)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return _applied(partial(_on_numbers, operator.sub, 0), operand)
        case ast.BinOp(op=op, left=left, right=right) if type(op) in _ARITHMETIC:
            return _applied(partial(_on_numbers, _ARITHMETIC[type(op)]), left, right)
    return unknown


def _applied(function: Callable[..., Any], *operands: ast.expr) -> Lookup:
    first, *others = map(lookup, operands)
    if not others:
        return lambda local, outer: function(first(local, outer))
    (second,) = others
    return lambda local, outer: function(first(local, outer), second(local, outer))


def unknown(local: object, outer: object) -> None:
    """Stand for an expression that only running the user's code could evaluate."""


def _item(items: Any, index: Any) -> Any:
    position = whole(index)
    known = isinstance(items, tuple | list) and position is not None
    return items[position] if known and -len(items) <= index < len(items) else None


def _on_numbers(function: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    left, right = whole(left), whole(right)
    return None if left is None or right is None else function(left, right)


def whole(value: Any) -> int | None:
    """Return a value as an int, if it is a whole number."""
    if value is None or type(value) is int:
        return value
    return int(value) if isinstance(value, Integral) and not isinstance(value, bool) else None
