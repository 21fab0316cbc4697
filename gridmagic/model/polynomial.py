"""Integer expressions over a launch's unknowns, in a form where equal ones compare equal."""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple

MAX_TERMS = 32
"""No index is this long. A longer expression is taken as unknown, which bounds the work."""

Measure = Callable[[Sequence[Any]], int]
"""Computes a number from a launch's arguments."""
UNMEASURABLE = (AttributeError, LookupError, TypeError)
"""What it raises if an argument is no integer, or no array with such a dimension."""


class Symbol(NamedTuple):
    """One unknown.

    ====================  ===========================================================
    ``thread``            the global thread index along axis ``number``
    ``block``             ``blockIdx`` along that axis
    ``width``, ``count``  ``blockDim`` and ``gridDim``, where the block is left open
    ``shared``            an array in dynamic shared memory
    ``argument``          the argument at position ``number``
    ``size``, ``extent``  that argument's size, and its length along ``dimension``
    ``shape``             that argument's shape, not yet subscripted
    ``counter``           a variable that a loop changes
    ``unknown``           anything else
    ====================  ===========================================================
    """

    kind: Literal[
        "thread",
        "block",
        "width",
        "count",
        "shared",
        "argument",
        "size",
        "extent",
        "shape",
        "counter",
        "unknown",
    ]
    number: int
    dimension: int = 0
    axes: tuple[int, ...] = ()
    """The axes whose thread or block index it is computed from."""

    @property
    def is_given(self) -> bool:
        """Whether the arguments settle its value."""
        return self.kind in ("argument", "size", "extent")

    def reader(self) -> Callable[[Any], int]:
        """Return the function that reads a given symbol from its argument."""
        if self.kind == "extent":
            dimension = self.dimension
            return lambda array: array.shape[dimension]
        return operator.attrgetter("size") if self.kind == "size" else operator.index

    def measure(self) -> Measure:
        """Return the function that reads a given symbol from all the arguments."""
        position, read = self.number, self.reader()
        return lambda args: read(args[position])


@cache
def thread(axis: int) -> Symbol:
    return Symbol("thread", axis, axes=(axis,))


def block(axis: int) -> Symbol:
    return Symbol("block", axis, axes=(axis,))


Monomial = tuple[Symbol, ...]


@dataclass(frozen=True)
class Polynomial:
    """A sum of products of symbols, each with a whole coefficient. Make one with :meth:`of`."""

    terms: tuple[tuple[Monomial, int], ...] = ()

    @classmethod
    def of(cls, value: int | Symbol) -> Polynomial:
        return _collected([((value,), 1) if isinstance(value, Symbol) else ((), value)])

    def __add__(self, other: Polynomial) -> Polynomial:
        return _collected(self.terms + other.terms)

    def __neg__(self) -> Polynomial:
        return Polynomial(tuple((monomial, -factor) for monomial, factor in self.terms))

    def __abs__(self) -> Polynomial:
        return Polynomial(tuple((monomial, abs(factor)) for monomial, factor in self.terms))

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + -other

    def __mul__(self, other: Polynomial) -> Polynomial:
        return _collected(
            (tuple(sorted(left + right)), a * b)
            for left, a in self.terms
            for right, b in other.terms
        )

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset(symbol for monomial, _ in self.terms for symbol in monomial)

    @cached_property
    def axes(self) -> frozenset[int]:
        """The axes whose thread or block index it depends on."""
        return frozenset(axis for symbol in self.symbols for axis in symbol.axes)

    @cached_property
    def offset(self) -> int:
        """The term that has no symbol."""
        return dict(self.terms).get((), 0)

    @property
    def constant(self) -> int | None:
        return None if self.symbols else self.offset

    @property
    def symbol(self) -> Symbol | None:
        """The symbol that this is, if it is no more than one."""
        match self.terms:
            case [([symbol], 1)]:
                return symbol
        return None

    @cached_property
    def shifted_symbol(self) -> Symbol | None:
        """The symbol that this is, but for its offset."""
        return (self - Polynomial.of(self.offset)).symbol

    @property
    def is_given(self) -> bool:
        """Whether the arguments settle its value."""
        return all(symbol.is_given for symbol in self.symbols)

    @property
    def is_settled(self) -> bool:
        """Whether the arguments and a thread's place in the launch settle its value."""
        return all(symbol.is_given or symbol.kind in ("thread", "block") for symbol in self.symbols)

    def split(self, symbol: Symbol) -> tuple[Polynomial, Polynomial]:
        """Return the ``a`` and ``b`` of ``a * symbol + b``, where ``b`` lacks the symbol."""
        slope = _collected(
            (monomial[:at] + monomial[at + 1 :], factor)
            for monomial, factor in self.terms
            if symbol in monomial
            for at in [monomial.index(symbol)]
        )
        return slope, Polynomial(tuple(term for term in self.terms if symbol not in term[0]))

    def evaluate(self, value_of: Callable[[Symbol], int]) -> int:
        return sum(factor * math.prod(map(value_of, monomial)) for monomial, factor in self.terms)

    @cached_property
    def measure(self) -> Measure:
        """The function that computes a given polynomial."""
        terms = [(factor, [s.measure() for s in monomial]) for monomial, factor in self.terms]

        def total(args: Sequence[Any]) -> int:
            result = 0
            for product, reads in terms:
                for read in reads:
                    product *= read(args)
                result += product
            return result

        return total


ONE = Polynomial((((), 1),))


def _collected(terms: Iterable[tuple[Monomial, int]]) -> Polynomial:
    factors: Counter[Monomial] = Counter()
    for monomial, factor in terms:
        factors[monomial] += factor
    return Polynomial(tuple(sorted(term for term in factors.items() if term[1])))
