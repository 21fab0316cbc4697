"""How a subscript is written in the source, read from a function's Numba IR.

Numba and numba-cuda each have their own IR classes, so nodes are told apart by their attributes.
"""

from __future__ import annotations

import operator
from typing import Any


def meant_negative(function: Any, index: Any, count: int) -> list[bool]:
    """Say, for each of a subscript's ``count`` parts, whether it starts with a minus sign.

    ``a[-1]``, ``a[-i - 1]`` and ``a[-4 + i]`` count from the end on purpose; ``a[i - 4]`` does not.
    """
    found = _definition(function, index)
    if getattr(found, "op", None) == "build_tuple" and len(found.items) == count:
        return [_starts_with_minus(function, item) for item in found.items]
    if isinstance(constant := _constant(found), tuple) and len(constant) == count:
        return list(map(_is_negative, constant))
    return [_starts_with_minus(function, index)] * count


def array_name(function: Any, variable: Any) -> str:
    """Write an array as the source does, as far as that can be told."""
    if not variable.name.startswith("$"):
        return str(variable.name.partition(".")[0])
    found = _definition(function, variable)
    match getattr(found, "op", None):
        case "getattr":
            return f"{array_name(function, found.value)}.{found.attr}".removesuffix(".flat")
        case "getitem" | "static_getitem":
            return f"{array_name(function, found.value)}[…]"
    return str(found.name) if type(found).__name__ in ("Global", "FreeVar", "Arg") else "array"


def _starts_with_minus(function: Any, variable: Any) -> bool:
    found = _definition(function, variable)
    match getattr(found, "op", None):
        case "unary":
            return found.fn in (operator.neg, operator.invert)
        case "binop" if found.fn in (operator.add, operator.sub, operator.mul):
            return _starts_with_minus(function, found.lhs)
    return _is_negative(_constant(found))


def _definition(function: Any, variable: Any) -> Any:
    """Return the one expression that a variable is assigned, or ``None``."""
    try:
        return function.get_definition(variable)
    except KeyError:
        return None


def _constant(node: Any) -> object:
    return node.value if type(node).__name__ in ("Const", "Global", "FreeVar") else None


def _is_negative(value: object) -> bool:
    return isinstance(value, int) and value < 0
