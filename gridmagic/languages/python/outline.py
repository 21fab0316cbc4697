"""Outline a Python kernel."""

from __future__ import annotations

import ast
from typing import Any

from gridmagic.languages.outline import Grammar, Kind, Part
from gridmagic.languages.python.syntax import Syntax

GRAMMAR = Grammar(
    both=" and ",
    either=" or ",
    leave_if="if {condition}:\n{indent}{step}return",
    only_if="if {condition}:\n{indent}{step}{statement}",
    choice="{value} if {condition} else {other}",
    end="",
    indices=", ",
)

_OPERATORS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*"}


def outline(definition: ast.FunctionDef, syntax: Syntax) -> Part:
    """Return the body of a function that stands in a text."""

    def block(statements: list[ast.stmt]) -> Part:
        parts = list(map(convert, statements))
        return Part("block", parts[0].start, parts[-1].end, parts)

    def convert(node: Any) -> Part:
        def part(kind: Kind, inner: list[Any], label: str = "") -> Part:
            parts = [one if isinstance(one, Part) else convert(one) for one in inner]
            return Part(kind, *syntax.span(node), parts, label)

        inner = [one for one in ast.iter_child_nodes(node) if isinstance(one, ast.expr)]
        match node:
            case ast.For() | ast.While() | ast.If():
                blocks = [block(body) for body in (node.body, node.orelse) if body]
                return part("branch" if isinstance(node, ast.If) else "loop", [*inner, *blocks])
            case ast.Assign([target], value):
                return part("statement", [part("assignment", [target, value], "=")])
            case ast.AugAssign(target, op, value):
                operator = _OPERATORS.get(type(op), "?") + "="
                return part("statement", [part("assignment", [target, value], operator)])
            case ast.stmt():
                return part("statement", inner)
            case ast.Subscript(ast.Name(array), index):
                return part("element", getattr(index, "elts", [index]), array)
            case ast.Call(ast.Name(function) | ast.Attribute(attr=function), arguments) if not any(
                isinstance(one, ast.Subscript | ast.Call) for one in ast.walk(node.func)
            ):
                return part("call", [*arguments, *(one.value for one in node.keywords)], function)
            case ast.BinOp(left, op, right):
                return part("binary", [left, right], _OPERATORS.get(type(op), "?"))
            case ast.Attribute(ast.Name(), "shape" | "size" | "ndim"):
                return part("other", [])  # It tells nothing of the elements.
            case ast.Name(name):
                return part("name", [], name)
        return part("other", inner)

    return block(definition.body)
