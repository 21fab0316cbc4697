"""Read, from the code that made a launch, why its grid is zero.

The grid's expression is followed back through the assignments before it. Values are looked up in
the running frame; none of the user's functions is called, and no array is indexed.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from numbers import Integral
from types import FrameType
from typing import Any

from gridmagic.model.call import Call

_ARITHMETIC: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
}
_ROUND_DOWN = {"int", "floor", "trunc", "round"}
_KEEP_ZERO = {"int", "ceil", "min"}
"""Functions that hand a zero on, as in ``math.ceil(n // 256)``."""
_LOOPS = ast.For | ast.AsyncFor | ast.While
_BRANCHING = _LOOPS | ast.If | ast.ExceptHandler | ast.match_case
_SCOPES = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef | ast.Module


@dataclass(frozen=True)
class ZeroSize:
    """The grid is computed from a size that is zero."""

    size: str


@dataclass(frozen=True)
class RoundedDown:
    """The grid is a positive size, divided by something larger and rounded down."""

    written: str
    size: str
    value: int
    ceiling: str
    """The same division, rounding up."""


Cause = ZeroSize | RoundedDown
_Lookup = Callable[[Mapping[str, Any], Mapping[str, Any]], Any]


def cause_of_zero(call: Call, axis: int) -> Cause | None:
    """Explain the zero along one axis of a launch, if its code shows."""
    import executing

    node = executing.Source.executing(call.frame).node
    grid = _grid_of(node) if isinstance(node, ast.Call) else None
    if grid is None:
        return None
    match _followed(grid):
        case ast.Tuple(elts=sizes) if axis < len(sizes):
            grid = sizes[axis]
    reader, cause = _ZeroReader(call.frame), None
    try:
        cause = reader.cause(grid)
    except Exception:  # The user's properties and `__len__` run here.
        call.premises.complete = False
    call.premises.frame_tests.append(partial(_numbers_hold, tuple(reader.numbers.items())))
    return cause


def _numbers_hold(numbers: Sequence[tuple[_Lookup, int | None]], frame: FrameType) -> bool:
    """Whether each expression that a cause was read from still has its value."""
    local, outer = frame.f_locals, frame.f_globals
    for lookup, number in numbers:  # noqa: SIM110 - A generator takes longer than the lookups.
        if _whole(lookup(local, outer)) != number:
            return False
    return True


class _ZeroReader:
    """Reads expressions in the light of one frame's variables."""

    def __init__(self, frame: FrameType) -> None:
        self._locals, self._globals = frame.f_locals, frame.f_globals
        self.numbers: dict[_Lookup, int | None] = {}
        """Each expression that was evaluated, and its value if that is a whole number."""

    def cause(self, node: ast.expr) -> Cause | None:
        """Explain an expression that is known to be zero."""
        if rounded := self._rounded_down(node):
            return rounded
        match node:
            case ast.Name() if definition := _definition(node):
                return self.cause(definition)
            case ast.Call(
                func=ast.Name(id=function) | ast.Attribute(attr=function), args=parts
            ) if function in _KEEP_ZERO:
                pass
            case ast.BinOp(op=ast.Mult(), left=left, right=right):
                parts = [left, right]
            case _:
                parts = []
        # A lone zero of unknown origin may be a size, or a count of blocks that lost its work.
        sizes = [node] if _is_size(node) else [*ast.walk(node)][1:]
        causes = [self.cause(part) for part in parts] + [self._zero_size(size) for size in sizes]
        return next(filter(None, causes), None)

    def _zero_size(self, node: ast.AST) -> ZeroSize | None:
        if not isinstance(node, ast.expr) or isinstance(node, ast.Constant | ast.UnaryOp):
            return None
        if isinstance(node, ast.Name) and (definition := _definition(node)):
            if self._rounded_down(_followed(definition)):
                return None
            if self._number(node) != 0:  # As in `padded = n + 255`.
                return next(filter(None, map(self._zero_size, ast.walk(definition))), None)
        return ZeroSize(ast.unparse(node)) if self._number(node) == 0 else None

    def _rounded_down(self, node: ast.expr) -> RoundedDown | None:
        match node:
            case ast.BinOp(op=ast.FloorDiv(), left=size, right=divisor):
                pass
            case ast.Call(
                func=ast.Name(id=function) | ast.Attribute(attr=function),
                args=[ast.BinOp(op=ast.Div(), left=size, right=divisor)],
            ) if function in _ROUND_DOWN:
                pass
            case ast.BinOp(op=ast.RShift(), left=size, right=ast.Constant(value=int(bits))):
                divisor = ast.Constant(1 << bits)
            case _:
                return None
        value, by = self._number(size), self._number(divisor)
        # A sum may be the numerator of a ceiling division, where zero is the right answer.
        if value is None or by is None or not 0 < value < by or _is_sum(_followed(size)):
            return None
        padded = ast.BinOp(ast.BinOp(size, ast.Add(), divisor), ast.Sub(), ast.Constant(1))
        ceiling = ast.BinOp(padded, ast.FloorDiv(), divisor)
        return RoundedDown(ast.unparse(node), ast.unparse(size), value, ast.unparse(ceiling))

    def _number(self, node: ast.expr) -> int | None:
        lookup = _lookup(node)
        number = _whole(lookup(self._locals, self._globals))
        if lookup is not _unknown and not isinstance(node, ast.Constant):
            self.numbers[lookup] = number
        return number


@lru_cache(maxsize=1024)
def _lookup(node: ast.expr) -> _Lookup:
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
    return _unknown


def _applied(function: Callable[..., Any], *operands: ast.expr) -> _Lookup:
    first, *others = map(_lookup, operands)
    if not others:
        return lambda local, outer: function(first(local, outer))
    (second,) = others
    return lambda local, outer: function(first(local, outer), second(local, outer))


def _unknown(local: object, outer: object) -> None:
    """Stand for an expression that only running the user's code could evaluate."""


def _item(items: Any, index: Any) -> Any:
    position = _whole(index)
    known = isinstance(items, tuple | list) and position is not None
    return items[position] if known and -len(items) <= index < len(items) else None


def _on_numbers(function: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    left, right = _whole(left), _whole(right)
    return None if left is None or right is None else function(left, right)


def _whole(value: Any) -> int | None:
    if value is None or type(value) is int:
        return value
    return int(value) if isinstance(value, Integral) and not isinstance(value, bool) else None


def _grid_of(call: ast.Call) -> ast.expr | None:
    """Find the grid in ``k[grid, block](...)`` or ``k(grid, block, args)``."""
    match _followed(call.func):
        case ast.Subscript(slice=index) if isinstance(config := _followed(index), ast.Tuple):
            return config.elts[0]
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    if len(call.args) + len(keywords) >= 3 and not isinstance(call.func, ast.Subscript):
        return keywords.get("grid") or next(iter(call.args), None)
    return None


def _is_size(node: ast.expr) -> bool:
    match node:
        case (
            ast.Attribute(attr="size")
            | ast.Subscript(value=ast.Attribute(attr="shape"))
            | ast.Call(func=ast.Name(id="len"))
        ):
            return True
    return False


def _is_sum(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)


def _followed(node: ast.expr) -> ast.expr:
    """Replace a name by what was last assigned to it, for as long as that shows."""
    while isinstance(node, ast.Name) and (definition := _definition(node)):
        node = definition
    return node


@lru_cache(maxsize=256)
def _definition(name: ast.Name) -> ast.expr | None:
    """Return the value in the last assignment to a name that ends before this use of it."""
    scope: Any = name
    while not isinstance(scope, _SCOPES):
        scope = scope.parent  # Set by `executing`.
    stores = [
        node
        for node in _within(scope)
        if isinstance(node, ast.Name) and node.id == name.id and isinstance(node.ctx, ast.Store)
    ]
    for store in sorted(stores, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        statement: Any = store
        while not isinstance(statement, ast.stmt):
            statement = statement.parent
        end = statement if isinstance(statement, ast.Assign | ast.AnnAssign) else store
        if (end.end_lineno, end.end_col_offset) <= (name.lineno, name.col_offset):
            return _assigned(store) if _is_certain(store, name, stores) else None
    return None


def _is_certain(store: ast.Name, use: ast.Name, stores: list[ast.Name]) -> bool:
    """Whether no branch or loop can bring the value of another assignment to a use."""
    if len(stores) == 1:
        return True
    around_store, around_use = _branches(store), _branches(use)
    loops = {branch for branch in around_use - around_store if isinstance(branch[0], _LOOPS)}
    return around_store <= around_use and not any(loops & _branches(other) for other in stores)


def _branches(node: Any) -> set[tuple[ast.AST, bool]]:
    """Return the statements that may skip or repeat a node, each with whether it is in the body."""
    found: set[tuple[ast.AST, bool]] = set()
    while not isinstance(node, _SCOPES):
        if isinstance(node.parent, _BRANCHING):
            found.add((node.parent, node in node.parent.body))
        node = node.parent
    return found


def _assigned(target: Any) -> ast.expr | None:
    match target.parent:
        case ast.Assign(value=value) | ast.AnnAssign(value=value):
            return value
        case ast.Tuple(elts=targets) if not any(isinstance(t, ast.Starred) for t in targets):
            match _assigned(target.parent):
                case ast.Tuple(elts=values) if len(values) == len(targets):
                    return values[targets.index(target)]
                case ast.Attribute(attr="shape") as shape:
                    return ast.Subscript(shape, ast.Constant(targets.index(target)))
    return None


def _within(scope: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(scope):
        yield child
        if not isinstance(child, _SCOPES):
            yield from _within(child)
