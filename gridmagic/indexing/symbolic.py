"""Follow a kernel's statements once, with symbols for values, and note each array access."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal

from gridmagic.indexing.syntax import (
    SHARED,
    UNSEEN,
    Inlined,
    UnreadableError,
)
from gridmagic.indexing.values import INT32, RANKS, UINT32, WIDE, Value
from gridmagic.model import polynomial
from gridmagic.model.access import Access, Narrowing
from gridmagic.model.dimensions import AXES, Dim3
from gridmagic.model.indexing import SharedArray
from gridmagic.model.polynomial import ONE, Polynomial, Symbol

_OPPOSITE: dict[type, type] = {
    ast.Lt: ast.GtE,
    ast.GtE: ast.Lt,
    ast.Gt: ast.LtE,
    ast.LtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
}

SHAPE_KINDS: tuple[Literal["block", "width", "count"], ...] = ("block", "width", "count")

Conditions = tuple[Polynomial, ...]

_UNDECIDED: Conditions = (Polynomial.of(Symbol("unknown", -1)),)
"""A condition that may fail, but bounds no thread's index."""


class SymbolicRun:
    """One pass over a kernel, for a block of a given shape or, with ``None``, of any."""

    def __init__(
        self, parameters: Sequence[str], block: Dim3 | None, blockless: frozenset[int]
    ) -> None:
        self.accesses: list[Access] = []
        self.names: set[str] = set()
        """All that were read, CUDA's among them."""
        self.used: set[Polynomial] = set()
        """The values that went into anything but sums, products and variables."""
        self.shared: list[SharedArray] = []
        self.shared_accesses: list[Access] = []
        self._loops = 0
        self.escaped: set[int] = set()
        self.tiled_axes: set[int] = set()
        self.conditions: Conditions = ()
        self._numbers = itertools.count()
        self._results: list[Value] = []
        self._narrow_bounds: dict[Polynomial, frozenset[Narrowing]] = {}
        self._built_ins: dict[str, Value] = {}
        for axis, name in enumerate(AXES):
            overall = Polynomial.of(polynomial.thread(axis))
            outer, width, count = (
                Polynomial.of(Symbol(k, axis, axes=(axis,))) for k in SHAPE_KINDS
            )
            if block is not None:
                width, count = Polynomial.of(block[axis]), self._unknown([outer]).sum
                outer = overall if block[axis] == 1 else outer
            # With threadIdx written in terms of the global index, the usual sum cancels to that.
            inner = overall if axis in blockless else overall - outer * width
            self._built_ins |= {
                f"threadIdx.{name}": Value(inner, UINT32),
                f"blockIdx.{name}": Value(outer, UINT32),
                f"blockDim.{name}": Value(width, UINT32),
                f"gridDim.{name}": Value(count, UINT32),
            }
        self.variables = self._built_ins | {
            name: Value(Polynomial.of(Symbol("argument", position)))
            for position, name in enumerate(parameters)
        }

    def axes_read(self, variable: str) -> frozenset[int]:
        """Return the axes along which one of CUDA's variables was read."""
        return frozenset(i for i, axis in enumerate(AXES) if f"{variable}.{axis}" in self.names)

    def uses(self, kind: str) -> bool:
        """Whether a symbol of some kind went into anything."""
        return any(symbol.kind == kind for value in self.used for symbol in value.symbols)

    def follow(self, statements: Iterable[ast.stmt]) -> bool:
        """Follow statements, and return whether control can reach their end."""
        return all(self._statement(statement) for statement in statements)

    def _statement(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Assign(targets, value):
                result = self._value(value)
                for target in targets:
                    self._assign(target, result)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, self._value(value))
            case ast.AugAssign(target, operation, value):
                self._assign(target, self._value(ast.BinOp(target, operation, value)))
            case ast.If(test, body, orelse):
                return self._branch(test, body, orelse)
            case ast.For(orelse=[]) | ast.While(orelse=[]):
                self._loop(statement)
            case ast.Assert(test):  # A thread for which it fails may go no further.
                self.conditions += self._unclear(self._test(test)[0])
            case ast.Expr(value):
                self._value(value)
            case ast.Return(ast.expr() as value):
                self._results.append(self._value(value))
                return False
            case ast.Return() | ast.Break() | ast.Continue() | ast.Raise():
                return False
            case ast.Pass() | ast.AnnAssign():
                pass
            case _:
                raise UnreadableError(type(statement).__name__)
        return True

    def _branch(self, test: ast.expr, *bodies: Sequence[ast.stmt]) -> bool:
        before, variables = self.conditions, self.variables
        ends = []
        gained: list[Polynomial] = []
        for holds, body in zip(self._test(test), bodies, strict=True):
            self.conditions, self.variables = before + holds, dict(variables)
            if self.follow(body):
                ends.append((self.conditions, self.variables))
                gained += self.conditions[len(before + holds) :]
        if len(ends) == 1:
            self.conditions, self.variables = ends[0]
        elif ends:
            (held, left), (_, right) = ends
            self.conditions, self.variables = before + self._unclear(gained), left | right
            for name in sorted(left.keys() & right.keys()):
                if (one := left[name]) != (other := right[name]):
                    self._lose_sight_of([one, other])
                    sources = (one.sum, other.sum, *held[len(before) :])
                    self.variables[name] = self._unknown(sources, max(one.rank, other.rank))
        return bool(ends)

    def _loop(self, loop: ast.For | ast.While) -> None:
        names = (node for node in ast.walk(loop) if isinstance(node, ast.Name))
        changed = sorted(
            {name.id for name in names if isinstance(getattr(name, "ctx", None), ast.Store)}
        )
        for name in changed:
            if value := self.variables.get(name):
                self._lose_sight_of([value])
                self.variables[name] = self._unknown([value.sum], value.rank, "counter")
        before = self.conditions
        self.conditions += (
            self._test(loop.test)[0] if isinstance(loop, ast.While) else self._iterate(loop)
        )
        inside = len(self.conditions)
        self._loops += 1
        self.follow(loop.body)
        self._loops -= 1
        self.conditions = before + self._unclear(self.conditions[inside:])
        for name in changed:
            if value := self.variables.get(name):
                self.variables[name] = self._unknown([value.sum], value.rank)

    def _iterate(self, loop: ast.For) -> Conditions:
        match loop.iter:
            case ast.Call(ast.Name("range"), [_, *_] as arguments):
                limits = [self._value(argument).sum for argument in arguments]
                counter = self._unknown(limits, kind="counter")
                self._assign(loop.target, counter)
                downwards = len(limits) == 3 and limits[2].offset < 0
                return _UNDECIDED if downwards else (counter.sum - limits[:2][-1],)
        self._assign(loop.target, self._unknown([self._value(loop.iter).sum]))
        return _UNDECIDED

    def _assign(self, target: ast.expr, value: Value) -> None:
        if self._loops or not isinstance(target, ast.Name):  # A later round may read the variable.
            self.used.add(value.sum)
        match target:
            case ast.Name(name):
                self.variables[name] = value
            case ast.Tuple(targets) | ast.List(targets):
                for number, part in enumerate(targets):
                    self._assign(part, self._item(value, number))
            case ast.Subscript():
                self._subscript(target, stores=True)
            case ast.Attribute(ast.Subscript() | ast.Attribute() as owner):
                self._assign(owner, value)
            case ast.Attribute(ast.Name(name)):
                self.variables[name] = self._unknown([value.sum, self._value(target).sum])

    def _test(self, test: ast.expr) -> tuple[Conditions, Conditions]:
        """Return what is known where a test is true, and where it is false."""
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                return self._test(operand)[::-1]
            case ast.BoolOp(operation, operands):
                # Each operand is evaluated only if the ones before it left the result open.
                before, open_when = self.conditions, isinstance(operation, ast.Or)
                seen: list[Polynomial] = []
                for operand in operands:
                    outcomes = self._test(operand)
                    self.conditions += outcomes[open_when]
                    seen += outcomes[not open_when]
                known, self.conditions = self.conditions[len(before) :], before
                return (self._unclear(seen), known) if open_when else (known, self._unclear(seen))
            case ast.Compare(left, [relation], [right]) if type(relation) in _OPPOSITE:
                return self._compare(self._value(left), type(relation), self._value(right))
            case ast.Compare(left, [_, _, *_] as relations, others):
                pairs = zip([left, *others], relations, others, strict=False)
                return self._test(
                    ast.BoolOp(ast.And(), [ast.Compare(a, [r], [b]) for a, r, b in pairs])
                )
            case ast.Compare():
                unclear = self._unclear(self._operands(test))
            case _:
                unclear = self._unclear([self._value(test).sum])
        return unclear, unclear

    def _compare(self, left: Value, relation: type, right: Value) -> tuple[Conditions, Conditions]:
        difference = left.sum - right.sum
        self.used.add(difference)
        true, false = (self._relate(kind, difference) for kind in (relation, _OPPOSITE[relation]))
        # The `rows * columns` of `i < rows * columns` can overflow too. A hash may be meant to.
        if difference.axes and all(symbol.kind != "unknown" for symbol in difference.symbols):
            parts = (part for part in left.settled | right.settled if part.value.is_given)
            products = frozenset(part for part in parts if not part.value.shifted_symbol)
            self._narrow_bounds |= dict.fromkeys(true + false, products)
        return true, false

    def _relate(self, relation: type, difference: Polynomial) -> Conditions:
        if relation in (ast.Lt, ast.LtE):
            return (difference if relation is ast.Lt else difference - ONE,)
        if relation in (ast.Gt, ast.GtE):
            return (-difference if relation is ast.Gt else -difference - ONE,)
        excludes_one = relation is ast.NotEq and all(
            symbol.is_given or symbol.kind == "thread" for symbol in difference.symbols
        )
        return _UNDECIDED if excludes_one else self._unclear([difference])

    def _value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(int() as number):
                return Value(Polynomial.of(int(number)), INT32 if number < 2**31 else WIDE)
            case ast.Name(name):
                self.names.add(name)
                return self.variables.get(name) or self._unknown([])
            case ast.Tuple(members):
                items = tuple(map(self._value, members))
                return replace(self._unknown([item.sum for item in items]), items=items)
            case ast.BinOp(left, operation, right):
                return self._combine(self._value(left), type(operation), self._value(right))
            case ast.UnaryOp(ast.USub(), operand):
                return self._combine(Value(Polynomial(), INT32), ast.Sub, self._value(operand))
            case ast.Call(ast.Name(name), [operand]) if name in RANKS:
                return self._value(operand).converted(RANKS[name])
            case ast.Call(ast.Name("len"), [operand]):
                return self._item(self._value(ast.Attribute(operand, "shape")), 0)
            case ast.Call(ast.Name("<offset>"), [ast.Subscript() as element]):
                return self._subscript(element, stores=False, points=True)
            case ast.Call(ast.Name("<shared>"), [ast.Constant(str(name)), ast.Constant(itemsize)]):
                return self._shared_array(name, itemsize)
            case ast.Call():
                return self._call(node)
            case ast.Attribute(owner, "shape" | "size" as attribute):
                if (position := self._value(owner).position) is not None:
                    return Value(Polynomial.of(Symbol(attribute, position)))
                return self._unknown([])
            case ast.Subscript():
                return self._subscript(node, stores=False)
            case ast.IfExp(test, body, orelse):
                result = ast.Name("<choice>", ast.Store())
                self._branch(test, [ast.Assign([result], body)], [ast.Assign([result], orelse)])
                return self.variables.pop(result.id)
            case ast.BoolOp() | ast.Compare():
                return self._unknown(itertools.chain(*self._test(node)))
            case ast.NamedExpr(ast.Subscript() as element, ast.Call(ast.Name("<offset>")) as taken):
                value = self._value(taken)
                self._subscript(element, stores=True, points=True)
                return value
            case ast.NamedExpr(target, assigned):
                self._assign(target, value := self._value(assigned))
                return value
            case ast.Lambda() | ast.ListComp() | ast.GeneratorExp():
                raise UnreadableError(type(node).__name__)
        return self._unknown(self._operands(node))

    def _shared_array(self, name: str, itemsize: Any) -> Value:
        self.names.add(SHARED)
        if (array := SharedArray(name, itemsize)) not in self.shared:
            self.shared.append(array)
        return Value(Polynomial.of(Symbol("shared", self.shared.index(array))))

    def _operands(self, node: ast.AST) -> list[Polynomial]:
        children = ast.iter_child_nodes(node)
        return [self._value(child).sum for child in children if isinstance(child, ast.expr)]

    def _combine(self, left: Value, operation: type, right: Value) -> Value:
        result = left.combined(operation, right)
        return result or self._unknown([left.sum, right.sum], max(left.rank, right.rank))

    def _call(self, node: ast.Call) -> Value:
        arguments = [self._value(argument) for argument in node.args]
        if isinstance(node, Inlined) and (result := self._enter(node, arguments)):
            return result
        arguments += [self._value(part) for part in (node.func, *(k.value for k in node.keywords))]
        self._lose_sight_of(arguments)
        return self._unknown(argument.sum for argument in arguments)

    def _enter(self, function: Inlined, arguments: Sequence[Value]) -> Value | None:
        """Follow a device function, and return its result; ``None`` if it cannot be read."""
        caller = self.conditions, self.variables, self._results
        self.variables = self._built_ins | dict(zip(function.parameters, arguments, strict=True))
        results: list[Value] = []
        self._results = results
        try:
            self.follow(function.body)
        except UnreadableError:
            self.names.add(UNSEEN)
            return None
        finally:
            self.conditions, self.variables, self._results = caller
        if len(results) == 1:
            return results[0]
        return self._unknown(value.sum for value in (*arguments, *results))

    def _subscript(self, node: ast.Subscript, *, stores: bool, points: bool = False) -> Value:
        owner, index = self._value(node.value), self._value(node.slice)
        indices = index.items or (index,)
        sums = tuple(part.sum for part in indices)
        self.used.update(sums)
        if (symbol := owner.sum.symbol) and symbol.kind == "shared":
            access = Access(symbol.number, sums, stores, self.conditions, frozenset(), points)
            self.shared_accesses.append(access)
        if owner.position is None:
            self.tiled_axes |= index.sum.axes
            number = index.sum.constant
            return self._unknown([owner.sum]) if number is None else self._item(owner, number)
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if not index.sum.axes and (points or any(isinstance(part, ast.Slice) for part in parts)):
            self._lose_sight_of([owner])  # A view that all threads share, and index as they like.
        narrowings = frozenset(found for part in indices for found in part.settled).union(
            *(self._narrow_bounds.get(condition, ()) for condition in self.conditions)
        )
        access = Access(owner.position, sums, stores, self.conditions, narrowings, points)
        self.accesses.append(access)
        return self._unknown([])

    def _lose_sight_of(self, values: Iterable[Value]) -> None:
        for value in values:
            if value.position is not None:
                self.escaped.add(value.position)
            self._lose_sight_of(value.items)

    def _item(self, owner: Value, number: int) -> Value:
        if -len(owner.items) <= number < len(owner.items):
            return owner.items[number]
        if (symbol := owner.sum.symbol) and symbol.kind == "shape":
            return Value(Polynomial.of(Symbol("extent", symbol.number, number)))
        return self._unknown([owner.sum])

    def _unknown(
        self,
        sources: Iterable[Polynomial],
        rank: int = WIDE,
        kind: Literal["counter", "unknown"] = "unknown",
    ) -> Value:
        sources = list(sources)
        self.used.update(sources)
        axes = tuple(sorted({axis for source in sources for axis in source.axes}))
        return Value(Polynomial.of(Symbol(kind, next(self._numbers), axes=axes)), rank)

    def _unclear(self, sources: Iterable[Polynomial]) -> Conditions:
        """Return a condition that says no more than which axes it depends on."""
        if not (sources := list(sources)):
            return ()
        unknown = self._unknown(sources).sum
        return (unknown,) if unknown.axes else _UNDECIDED
