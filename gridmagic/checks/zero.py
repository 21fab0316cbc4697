"""Read, from the code that made a launch, why its grid is zero.

The grid's expression is followed back through the assignments before it. Values are looked up in
the running frame; none of the user's functions is called, and no array is indexed.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from types import FrameType

from gridmagic.checks.written import along, read_launch
from gridmagic.languages.python import lookups
from gridmagic.languages.python.assignments import definition, followed
from gridmagic.languages.python.lookups import Lookup, whole
from gridmagic.model.call import Call

_ROUND_DOWN = {"int", "floor", "trunc", "round"}
_KEEP_ZERO = {"int", "ceil", "min"}
"""Functions that hand a zero on, as in ``math.ceil(n // 256)``."""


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


def cause_of_zero(call: Call, axis: int) -> Cause | None:
    """Explain the zero along one axis of a launch, if its code shows."""
    written = read_launch(call)
    if written is None or (grid := along(written.grid, axis)) is None:
        return None
    reader, cause = _ZeroReader(call.frame), None
    try:
        cause = reader.cause(grid)
    except Exception:  # The user's properties and `__len__` run here.
        call.premises.complete = False
    call.premises.frame_tests.append(partial(_numbers_hold, tuple(reader.numbers.values())))
    return cause


def _numbers_hold(numbers: Sequence[tuple[Lookup, int | None]], frame: FrameType) -> bool:
    """Whether each expression that a cause was read from still has its value."""
    local, outer = frame.f_locals, frame.f_globals
    for lookup, number in numbers:
        value = lookup(local, outer)
        if value is not number and whole(value) != number:
            return False
    return True


class _ZeroReader:
    """Reads expressions in the light of one frame's variables."""

    def __init__(self, frame: FrameType) -> None:
        self._locals, self._globals = frame.f_locals, frame.f_globals
        self.numbers: dict[str, tuple[Lookup, int | None]] = {}
        """Each expression that was evaluated, and its value if that is a whole number."""

    def cause(self, node: ast.expr) -> Cause | None:
        """Explain an expression that is known to be zero."""
        if rounded := self._rounded_down(node):
            return rounded
        match node:
            case ast.Name() if value := definition(node):
                return self.cause(value)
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
        if isinstance(node, ast.Name) and (value := definition(node)):
            if self._rounded_down(followed(value)):
                return None
            if self._number(node) != 0:  # As in `padded = n + 255`.
                return next(filter(None, map(self._zero_size, ast.walk(value))), None)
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
        if value is None or by is None or not 0 < value < by or _is_sum(followed(size)):
            return None
        padded = ast.BinOp(ast.BinOp(size, ast.Add(), divisor), ast.Sub(), ast.Constant(1))
        ceiling = ast.BinOp(padded, ast.FloorDiv(), divisor)
        return RoundedDown(ast.unparse(node), ast.unparse(size), value, ast.unparse(ceiling))

    def _number(self, node: ast.expr) -> int | None:
        lookup = lookups.lookup(node)
        number = whole(lookup(self._locals, self._globals))
        if isinstance(node, ast.BinOp | ast.UnaryOp):  # Its operands settle it.
            for operand in ast.iter_child_nodes(node):
                if isinstance(operand, ast.expr):
                    self._number(operand)
        elif lookup is not lookups.unknown and not isinstance(node, ast.Constant):
            self.numbers[ast.dump(node)] = lookup, number
        return number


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
