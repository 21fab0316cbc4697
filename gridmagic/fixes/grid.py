"""Fixes to the grid: round it up, swap its axes, or swap it with the block."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from gridmagic.fixes.proposal import Proposal
from gridmagic.fixes.readers import other_readers
from gridmagic.fixes.scene import Scene
from gridmagic.fixes.trees import around
from gridmagic.model.finding import Finding
from gridmagic.model.fix import Edit

_ROUNDING_DOWN = ("int", "floor", "trunc", "round")


def round_up(scene: Scene, finding: Finding) -> Iterator[Proposal]:
    """Make a ceiling division of each axis's own division."""
    axes = scene.axes(scene.launch and scene.launch.grid)
    sizes = zip(axes, scene.call.block, strict=False)
    edits = (edit for axis, threads in sizes for edit in _rounded_up(scene, axis, threads))
    yield from scene.reconfigured("Round up", edits)


def swap_axes(scene: Scene, finding: Finding) -> Iterator[Proposal]:
    """Give x the size that y had, and y that of x."""
    grid, trees = scene.launch and scene.launch.grid, scene.trees
    axes = scene.axes(grid)
    if grid and len(axes) == 1:
        reversed_grid = trees.replace(grid, f"{trees.operand(grid)}[::-1]")
        yield from scene.reconfigured("Swap the axes", [reversed_grid])
    if len(axes) < 2:
        return
    first, last = _size(scene, axes[0]), _size(scene, axes[-1])
    if first and last:  # Each stays beside its own divisor, which matters unless blocks are square.
        yield from scene.reconfigured("Swap the axes", _swapped(scene, first, last, operands=True))
    if scene.call.block[0] == scene.call.block[len(axes) - 1]:
        yield from scene.reconfigured("Swap the axes", _swapped(scene, axes[0], axes[-1]))


def swap_with_block(scene: Scene, finding: Finding) -> Iterator[Proposal]:
    """Put the grid first."""
    if scene.launch and scene.launch.grid and scene.launch.block:
        edits = _swapped(scene, scene.launch.grid, scene.launch.block)
        yield from scene.reconfigured("Swap grid and block", edits)


def ceiling(size: str, divisor: str) -> str:
    """Write a ceiling division of an expression that binds as tightly as a sum does."""
    padding = int(divisor) - 1 if divisor.isdecimal() else f"{divisor} - 1"
    return f"({size} + {padding}) // {divisor}"


def _rounded_up(scene: Scene, node: ast.expr, threads: int) -> Iterator[Edit]:
    trees = scene.trees
    match node := trees.followed(node):
        case ast.Call(args=[inner]) if _function(node) in (*_ROUNDING_DOWN, "ceil"):
            division = trees.followed(inner)
            whole = type(scene.evaluator.number(node)) is int
            if isinstance(division, ast.BinOp) and isinstance(division.op, ast.Div):
                if not (whole and _function(node) == "ceil"):
                    yield from _as_ceiling(scene, node, division, threads)
            else:
                yield from _rounded_up(scene, inner, threads)
        case ast.Call(args=arguments) if _function(node) in ("max", "min"):
            for argument in arguments:
                yield from _rounded_up(scene, argument, threads)
        case ast.BinOp(op=ast.Div() | ast.FloorDiv() | ast.RShift()):
            yield from _as_ceiling(scene, node, node, threads)
        case ast.BinOp(ast.BinOp(left, ast.Div(), right) as division, ast.Add(), ast.Constant(1)):
            yield trees.replace(division, f"{trees.operand(left)} // {trees.operand(right)}")


def _as_ceiling(scene: Scene, whole: ast.expr, division: ast.BinOp, threads: int) -> Iterator[Edit]:
    trees, size = scene.trees, division.left
    share = scene.evaluator.number(division.right) or 0
    if share > threads > 0 and share % threads:
        return  # The divisor is not the block's, so rounding up could only cover this one size.
    readers = (outer for name in other_readers(scene, whole) for outer in around(name))
    if any(isinstance(outer, ast.BinOp | ast.Slice) for outer in readers):
        return  # As in `tail = n - blocks * threads`, which counts on rounding down.
    divisor = trees.operand(division.right)
    if isinstance(division.op, ast.RShift):
        divisor = str(1 << int(divisor)) if divisor.isdecimal() else f"(1 << {divisor})"
    elif isinstance(division.right, ast.Constant) and float(divisor).is_integer():
        divisor = str(int(float(divisor)))
    match size:
        case _ if _unpadded(scene, division) is not size:
            text = f"{trees.operand(size)} // {divisor}"
        case ast.BinOp(_, ast.Sub(), ast.Constant(1)):  # Half of `(n - 1) // d + 1`.
            text = f"{trees.operand(size)} // {divisor} + 1"
        case ast.BinOp(op=op) if not isinstance(op, ast.LShift | ast.RShift):
            text = ceiling(trees.text(size), divisor)
        case _:
            text = ceiling(trees.operand(size), divisor)
    yield trees.replace(whole, text)


def _unpadded(scene: Scene, division: ast.BinOp) -> ast.expr:
    """Return the ``n`` of ``(n + d - 1) / d``, of ``(n + 255) / 256`` or of ``n / d``."""
    number, size = scene.evaluator.number, division.left
    total, divisor = number(size), number(division.right)
    part = size
    while total is not None and divisor and isinstance(part, ast.BinOp):
        if not isinstance(part.op, ast.Add | ast.Sub):
            break
        for term in (part.left, part.right):
            if number(term) == total - divisor + 1 and not isinstance(term, ast.Constant):
                return term
        part = part.left
    return size


def _size(scene: Scene, axis: ast.expr) -> ast.expr | None:
    """Return the expression that an axis's number of blocks is divided out of."""
    match node := scene.trees.followed(axis):
        case ast.BinOp(op=ast.Div() | ast.FloorDiv()):
            return _unpadded(scene, node)
        case ast.BinOp(inner, ast.Add(), ast.Constant()) | ast.UnaryOp(ast.USub(), inner):
            size = _size(scene, inner)
            return size.operand if isinstance(size, ast.UnaryOp) else size
        case ast.Call(args=[inner]):
            return _size(scene, inner)
        case ast.Call(args=[size, _]) if _function(node) not in ("min", "max"):
            return size  # As in ceil_div(n, threads).
    return None


def _swapped(scene: Scene, one: ast.expr, other: ast.expr, operands: bool = False) -> list[Edit]:
    trees = scene.trees
    text = trees.operand if operands else trees.text
    return [trees.replace(one, text(other)), trees.replace(other, text(one))]


def _function(call: ast.Call) -> str:
    return ast.unparse(call.func).rpartition(".")[2]
