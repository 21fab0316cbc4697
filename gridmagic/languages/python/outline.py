"""Outline a Python kernel."""

from __future__ import annotations

import ast
from typing import Any

from gridmagic.languages.outline import Grammar, Kind, Part
from gridmagic.languages.python.source import Source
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


def outline(definition: ast.FunctionDef, syntax: Syntax, source: Source) -> Part:
    """Return the body of a function that stands in a text. ``source`` resolves its aliases."""

    def block(statements: list[ast.stmt]) -> Part:
        parts = list(map(convert, statements))
        return Part("block", parts[0].start, parts[-1].end, parts)

    def convert(node: Any) -> Part:
        def part(kind: Kind, inner: list[Any], label: str = "") -> Part:
            parts = [one if isinstance(one, Part) else convert(one) for one in inner]
            return Part(kind, *syntax.span(node), parts, label)

        inner: list[Any] = [one for one in ast.iter_child_nodes(node) if isinstance(one, ast.expr)]
        if isinstance(node, ast.For):  # Its head is an assignment, labelled "in".
            head = list(map(convert, inner))
            inner = [Part("assignment", head[0].start, head[1].end, head, "in")]
        match node:
            case ast.For() | ast.While() | ast.If():
                blocks = [block(body) for body in (node.body, node.orelse) if body]
                return part("branch" if isinstance(node, ast.If) else "loop", [*inner, *blocks])
            case ast.Assign([target], value):
                return part("statement", [part("assignment", [target, value], "=")])
            case ast.AugAssign(target, op, value):
                operator = _OPERATORS.get(type(op), "?") + "="
                return part("statement", [part("assignment", [target, value], operator)])
            case ast.Break() | ast.Continue():
                return part("statement", [], "jump")
            case ast.stmt():
                return part("statement", inner)
            case ast.Subscript(ast.Name(array), index):
                return part("element", getattr(index, "elts", [index]), array)
            case ast.Call(ast.Name(function) | ast.Attribute(attr=function), arguments) if not any(
                isinstance(one, ast.Subscript | ast.Call) for one in ast.walk(node.func)
            ):
                label = (source.cuda_name(node.func) or function).rpartition(".")[2]
                return part("call", [*arguments, *(one.value for one in node.keywords)], label)
            case ast.BinOp(left, op, right):
                return part("binary", [left, right], _OPERATORS.get(type(op), "?"))
            case ast.Attribute() if builtin := source.cuda_name(node):
                return part("builtin", [], builtin)
            case ast.Attribute(ast.Name(array), "shape" | "size"):
                return part("size", [], array)
            case ast.Attribute(ast.Name(), "ndim" | "dtype"):
                return part("other", [])  # It tells nothing of the elements.
            case ast.Name(name):
                return part("name", [], name)
        return part("other", inner)

    return block(definition.body)
