"""Tell which indices cannot be negative, so that a loop over them needs no code to report that."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

_COUNTS = ("x", "y", "z", "shape", "size", "ndim")
_COUNTING_CALLS = (".grid", ".gridsize", "builtins.len")
_PARTS = ("getiter", "iternext", "pair_first", "exhaust_iter", "static_getitem", "cast")
_KEEP_THE_SIGN = {
    *(operator.add, operator.mul, operator.floordiv, operator.mod, operator.rshift),
    *(operator.iadd, operator.imul, operator.ifloordiv, operator.imod, operator.irshift),
}


class Signs:
    """Reads one function's typed IR. ``callee`` names the function that a call is of."""

    def __init__(self, function: Any, typeof: Callable[[str], Any], callee: Callable[[Any], str]):
        self._definitions, self._typeof, self._callee = function._definitions, typeof, callee

    def never_negative(self, variable: Any, part: int) -> bool:
        """Whether a part of a subscript is made of counts alone, such as a thread's index."""
        match self._definitions[variable.name]:
            case [found] if getattr(found, "op", None) == "build_tuple":
                variable = found.items[part]
        seen, waiting = set(), [variable]
        while waiting:
            if (name := waiting.pop().name) in seen:
                continue
            seen.add(name)
            for definition in self._definitions[name] or [None]:
                if (sources := self._sources(definition)) is None:
                    return False
                waiting += sources
        return True

    def _sources(self, node: Any) -> list[Any] | None:
        """Return the variables that keep a value from being negative, if any do."""
        kind = getattr(node, "op", type(node).__name__)
        if kind in ("Const", "Global", "FreeVar"):
            return [] if isinstance(node.value, int) and node.value >= 0 else None
        if kind == "Var":
            return [node]
        if kind in _PARTS:
            return [node.value]
        if kind == "getattr":
            owner = type(self._typeof(node.value.name)).__name__
            return [] if owner in ("Dim3", "Array") and node.attr in _COUNTS else None
        if kind in ("binop", "inplace_binop") and node.fn in _KEEP_THE_SIGN:
            return [node.lhs, node.rhs]
        if kind == "call" and self._callee(node) == "builtins.range" and not node.vararg:
            return list(node.args[::2] if node.args[1:] else [])  # Its start and its step.
        return [] if kind == "call" and self._callee(node).endswith(_COUNTING_CALLS) else None
