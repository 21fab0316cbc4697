"""A symbolic value with its C type, and the arithmetic that keeps track of 32-bit parts."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from gridmagic.model.access import Narrowing
from gridmagic.model.polynomial import MAX_TERMS, Polynomial

INT32, UINT32, WIDE = range(3)
RANKS = {"<int32>": INT32, "<uint32>": UINT32, "<int64>": WIDE}

_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
}


@dataclass(frozen=True)
class Value:
    """What an expression comes to."""

    sum: Polynomial
    rank: int = WIDE
    narrowings: frozenset[Narrowing] = frozenset()
    items: tuple[Value, ...] = ()
    """The members of a tuple."""

    @property
    def position(self) -> int | None:
        """Which argument this is, if it is one."""
        symbol = self.sum.symbol
        return symbol.number if symbol and symbol.kind == "argument" else None

    @property
    def settled(self) -> frozenset[Narrowing]:
        """Its narrowings, and itself as one if it is computed in 32 bits."""
        symbol = self.sum.symbol
        if self.rank == WIDE or not self.sum.symbols or (symbol and symbol.is_given):
            return self.narrowings
        return self.narrowings | {Narrowing(self.sum, signed=self.rank == INT32)}

    def converted(self, rank: int) -> Value:
        value = Value(self.sum, rank, self.settled if self.rank < rank else self.narrowings)
        return replace(value, narrowings=value.settled)

    def combined(self, operation: type, other: Value) -> Value | None:
        """Apply an operator; ``None`` if the result is no polynomial, or too long a one."""
        rank = max(self.rank, other.rank)
        a, b = self.sum.constant, other.sum.constant
        if operation is ast.LShift and b is not None and 0 <= b < 64:
            return self.combined(ast.Mult, Value(Polynomial.of(1 << b), INT32))
        if operation is ast.FloorDiv and a is not None and b and min(a, b) >= 0:
            return Value(Polynomial.of(a // b), rank)
        if operation not in _ARITHMETIC:
            return None
        total = _ARITHMETIC[operation](self.sum, other.sum)
        if len(total.terms) > MAX_TERMS or any(
            len(monomial) > MAX_TERMS or factor.bit_length() > 64
            for monomial, factor in total.terms
        ):
            return None
        sides = [side.narrowings if side.rank == rank else side.settled for side in (self, other)]
        return Value(total, rank, sides[0] | sides[1])
