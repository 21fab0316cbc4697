"""Outline a CUDA C++ kernel."""

from __future__ import annotations

from tree_sitter import Node

from gridmagic.languages.cuda.source import CudaFunction, CudaSource, last_name, text
from gridmagic.languages.outline import Grammar, Kind, Part

GRAMMAR = Grammar(
    both=" && ",
    either=" || ",
    leave_if="if ({condition}) return;",
    only_if="if ({condition}) {statement}",
    choice="{condition} ? {value} : {other}",
    end=";",
    indices="][",
)

_LOOPS = ("for_statement", "while_statement", "do_statement", "for_range_loop")
_BUILT_INS = ("threadIdx", "blockIdx", "blockDim", "gridDim")


def outline(function: CudaFunction, source: CudaSource) -> Part:
    """Return a function's body. Its offsets count characters, where the parser's count bytes."""

    def offset(byte: int) -> int:
        return byte if source.data.isascii() else len(source.data[:byte].decode())

    def convert(node: Node) -> Part:
        def part(kind: Kind, nodes: list[Node] | list[Part], label: str = "") -> Part:
            parts = [one if isinstance(one, Part) else convert(one) for one in nodes]
            return Part(kind, offset(node.start_byte), offset(node.end_byte), parts, label)

        inner = [child for child in node.named_children if child.type != "comment"]
        operator = node.child_by_field_name("operator")
        match node.type:
            case "compound_statement":
                return part("block", inner)
            case "if_statement" | "else_clause" | "switch_statement":
                return part("branch", [as_body(one, node) for one in inner])
            case kind if kind in _LOOPS:
                return part("loop", [as_body(one, node) for one in inner])
            case "expression_statement" | "declaration" | "return_statement":
                return part("statement", inner)
            case "break_statement" | "continue_statement":
                return part("statement", [], "jump")
            case "assignment_expression" | "update_expression" | "init_declarator":
                return part("assignment", inner, text(operator) if operator else "=")
            case "subscript_expression":
                array, indices = convert(inner[0]), list(map(convert, inner[1].named_children))
                if array.kind in ("name", "element"):
                    return part("element", [*array.parts, *indices], array.label)
            case "pointer_expression" if text(node).startswith("&"):
                return part("other", inner, "&")
            case "pointer_expression" if inner[0].type == "identifier":
                return part("element", [], text(inner[0]))
            case "field_expression" if text(inner[0]) in _BUILT_INS:
                return part("builtin", [], ".".join(map(text, inner)))
            case "call_expression":
                return part("call", inner[-1].named_children, text(last_name(inner[0])))
            case "binary_expression" if operator:
                return part("binary", inner, text(operator))
            case "parenthesized_expression" | "cast_expression":
                return part("other", inner[-1:], "()")
            case "identifier":
                return part("name", [], text(node))
            case "primitive_type" | "sized_type_specifier":
                return part("type", [], text(node))
        return part("other", inner)

    def as_body(node: Node, owner: Node) -> Part:
        """Put a lone statement that a loop or a branch governs into a block of its own."""
        converted = convert(node)
        governed = owner.type == "else_clause" or node in map(
            owner.child_by_field_name, ("body", "consequence")
        )
        if governed and converted.kind != "block":
            return Part("block", converted.start, converted.end, [converted], "bare")
        return converted

    return convert(function.body)
