"""Reduce a CUDA C++ kernel to what the reader understands."""

from __future__ import annotations

import ast
import itertools
import re
from collections import ChainMap
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from tree_sitter import Node

from gridmagic.indexing.syntax import (
    COOPERATION,
    MAX_INLINED,
    UNSEEN,
    UnreadableError,
    call,
    inlined,
    shared,
)
from gridmagic.languages.cuda import source as cuda_source
from gridmagic.languages.cuda.names import Names
from gridmagic.languages.cuda.source import CudaFunction, text
from gridmagic.model.signature import CType

_BUILT_INS = ("threadIdx", "blockIdx", "blockDim", "gridDim")
_ARITHMETIC = {"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.FloorDiv, "<<": ast.LShift}
_LOGIC = {"&&": ast.And, "and": ast.And, "||": ast.Or, "or": ast.Or}
_RELATIONS = {
    "<": ast.Lt,
    "<=": ast.LtE,
    ">": ast.Gt,
    ">=": ast.GtE,
    "==": ast.Eq,
    "!=": ast.NotEq,
}
_JUMPS = {
    "break_statement": ast.Break,
    "continue_statement": ast.Continue,
}
_INERT = {
    "comment",
    "preproc_call",
    "static_assert_declaration",
    "using_declaration",
    "namespace_alias_definition",
    "type_definition",
    "alias_declaration",
}
_INTEGER = re.compile(r"(-?(?:0[xX][\da-fA-F]+|0|[1-9]\d*))([uUlL]*)")
_COOPERATIVE = re.compile(r"^__(sync|shfl|ballot|any|all|match|reduce|activemask|threadfence)")
_SOMETHING = call("<unknown>")


def translate(function: CudaFunction, names: Names) -> list[ast.stmt]:
    """Return a kernel's body, after statements that give each parameter its type."""
    return _CudaTranslator(function, names, itertools.count()).body()


class _Variable(NamedTuple):
    name: str
    """Unique in the kernel, since the reader knows nothing of scopes."""
    conversion: str | None
    """What an assignment to it calls."""
    is_array: bool = False


class _CudaTranslator:
    def __init__(self, function: CudaFunction, names: Names, followed: Iterator[int]) -> None:
        self.function = function
        self.names = names
        self._followed = followed
        self.scope: ChainMap[str, _Variable] = ChainMap()
        self._numbers = itertools.count()
        self._expanding: set[str] = set()

    def body(self) -> list[ast.stmt]:
        function = self.function
        if function.body.has_error or not function.plain_parameters:
            raise UnreadableError("a macro hides part of the function")
        prologue: list[ast.stmt] = []
        for parameter in function.parameters:
            name, kind = parameter.name or "", self.names.type_of_parameter(parameter)
            if parameter.pointers or (kind and kind.pointers):
                self.scope[name] = _Variable(name, None, is_array=True)
            else:
                self.scope[name] = _Variable(name, _conversion(kind))
                prologue.append(ast.Expr(self._store(name, ast.Name(name))))
        return prologue + self._block(*function.body.named_children)

    def _block(self, *nodes: Node | None) -> list[ast.stmt]:
        self.scope = self.scope.new_child()
        statements = [part for node in nodes if node for part in self._statement(node)]
        self.scope = self.scope.parents
        return statements

    def _statement(self, node: Node) -> list[ast.stmt]:
        field = node.child_by_field_name
        match node.type:
            case "compound_statement" | "else_clause":
                return self._block(*node.named_children)
            case "expression_statement":
                return [ast.Expr(self._expression(part)) for part in _parts(node)]
            case "declaration":
                return [
                    self._declare(node, part) for part in node.children_by_field_name("declarator")
                ]
            case "if_statement":
                test = self._expression(field("condition"))
                branches = self._block(field("consequence")), self._block(field("alternative"))
                return [ast.If(test, *branches)]
            case "for_statement" | "while_statement":
                self.scope = self.scope.new_child()
                start = self._statement(first) if (first := field("initializer")) else []
                test = self._expression(field("condition"))
                loop = ast.While(test, self._block(field("body"), field("update")), [])
                self.scope = self.scope.parents
                return [*start, loop]
            case "do_statement":
                body = self._block(field("body"))
                stay = ast.If(self._expression(field("condition")), [], [ast.Break()])
                return [ast.While(_SOMETHING, [*body, stay], [])]
            case "switch_statement":
                test = call("<unknown>", self._expression(field("condition")))
                cases = [ast.If(test, self._block(*_parts(c)), []) for c in _parts(field("body"))]
                return [ast.While(_SOMETHING, [*cases], [])]
            case "return_statement":
                result = self._expression(next(iter(_parts(node)), None))
                kind_of = self.names.type_of(_result_type(self.function))
                return [ast.Return(call(_conversion(kind_of), result))]
            case kind if kind in _JUMPS:
                return [_JUMPS[kind]()]
            case kind if kind in _INERT:
                return []
            case kind if kind.endswith(("_expression", "_literal", "identifier")):
                return [ast.Expr(self._expression(node))]
        raise UnreadableError(node.type)

    def _declare(self, declaration: Node, declarator: Node) -> ast.stmt:
        initial = declarator.child_by_field_name("value")
        value = self._expression(initial)
        if initial:
            declarator = declarator.children[0]
        name = next(text(t) for t in cuda_source.tokens(declarator) if t.type == "identifier")
        spelling = text(declaration.child_by_field_name("type") or declaration)
        conversion: str | None = "<unknown>"
        if name in _BUILT_INS or (
            declarator.type == "reference_declarator" and initial and initial.type == "identifier"
        ):
            raise UnreadableError(f"{name} stands for another variable")
        if declarator.type == "reference_declarator" and isinstance(value, ast.Subscript):
            value = ast.NamedExpr(value, call("<offset>", value))  # type: ignore[arg-type]
        if array := self.names.dynamic_shared(declaration, declarator):
            value, conversion = shared(name, array.itemsize), None
        elif "__shared__" in text(declaration).split():
            value = call(COOPERATION)
        elif declarator.type == "identifier":
            conversion = None if spelling == "auto" else _conversion(self.names.type_of(spelling))
        self.scope[name] = _Variable(f"{name}#{next(self._numbers)}", conversion)
        return ast.Expr(self._store(name, value))

    def _store(self, name: str, value: ast.expr) -> ast.expr:
        variable = self.scope.get(name, _Variable(name, "<unknown>"))
        converted = call(variable.conversion, value) if variable.conversion else value
        return ast.NamedExpr(ast.Name(variable.name, ast.Store()), converted)

    def _assign(self, target: Node, value: ast.expr) -> ast.expr:
        if target.type == "identifier":
            return self._store(text(target), value)
        place: Any = self._expression(target)
        return ast.NamedExpr(place, value)

    def _expression(self, node: Node | None) -> ast.expr:
        if node is None:
            return _SOMETHING
        parts, operator = _parts(node), node.child_by_field_name("operator")
        sign = text(operator) if operator else ""
        match node.type, parts:
            case "number_literal", _:
                return _literal(text(node))
            case "identifier", _:
                return self._name(node)
            case (
                "parenthesized_expression"
                | "condition_clause"
                | "subscript_argument_list"
                | "initializer_list"
                | "argument_list",
                [inner],
            ):
                return self._expression(inner)
            case "field_expression", [owner, member]:
                if text(owner) in _BUILT_INS and text(owner) not in self.scope:
                    return ast.Name(f"{text(owner)}.{text(member)}")
                return ast.Attribute(self._expression(owner), f".{text(member)}")
            case "binary_expression", [left, right]:
                return self._binary(left, sign, self._expression(right))
            case "unary_expression", [operand] if sign in ("!", "not", "-"):
                return ast.UnaryOp(
                    ast.USub() if sign == "-" else ast.Not(), self._expression(operand)
                )
            case "assignment_expression", [target, value]:
                result = self._expression(value)
                return self._assign(
                    target, result if sign == "=" else self._binary(target, sign[:-1], result)
                )
            case "update_expression", [target]:
                changed = self._assign(target, self._binary(target, sign[0], ast.Constant(1)))
                return call("<unknown>", changed)
            case "conditional_expression", [_, _, _]:
                return ast.IfExp(*map(self._expression, parts))
            case "subscript_expression", [array, index]:
                return ast.Subscript(self._expression(array), self._expression(index))
            case "pointer_expression", [operand] if sign == "*":
                pointer = self._expression(operand)
                return _element(pointer) or call("<unknown>", pointer)
            case "pointer_expression", [operand]:  # Whoever gets the address may write there.
                return self._assign(operand, call("<offset>", self._expression(operand)))
            case "cast_expression", [kind, value]:
                return call(_conversion(self.names.type_of(text(kind))), self._expression(value))
            case "call_expression", [callee, *_, arguments]:
                return self._expanded(node) or self._call(text(callee), _parts(arguments))
            case "lambda_expression" | "compound_statement" | "declaration" | "init_statement", _:
                raise UnreadableError(node.type)
            case "sizeof_expression", _:
                return _SOMETHING
            case "gnu_asm_expression", _:
                return call(UNSEEN, *map(self._expression, parts))
        return call("<unknown>", *map(self._expression, parts))

    def _binary(self, left: Node, sign: str, right: ast.expr) -> ast.expr:
        first = self._expression(left)
        if sign == "+" and (variable := self.scope.get(text(left))) and variable.is_array:
            # A pointer into the array, from which the thread may go anywhere.
            return call("<offset>", ast.Subscript(first, right))
        if sign in _LOGIC:
            return ast.BoolOp(_LOGIC[sign](), [first, right])
        if sign in _RELATIONS:
            return ast.Compare(first, [_RELATIONS[sign]()], [right])
        return ast.BinOp(first, _ARITHMETIC.get(sign, ast.Mod)(), right)

    def _call(self, callee: str, arguments: list[Node]) -> ast.expr:
        values = [self._expression(argument) for argument in arguments]
        if callee in ("__trap", "assert"):  # Either may end the thread.
            return call(UNSEEN, *values)
        if _COOPERATIVE.match(callee):
            return call(COOPERATION, *values)
        if callee.startswith("atomic") and values and (element := _element(values[0])):
            values.append(ast.NamedExpr(element, _SOMETHING))  # type: ignore[arg-type]
        if callee.isidentifier() and (helper := self.names.helper(callee)):
            names = [parameter.name or "" for parameter in helper[0].parameters]
            if "&" in text(helper[0].parameter_list):  # It may change the variables that it gets.
                changed = call("<unknown>", *values)
                passed = zip(helper[0].parameters, map(text, arguments), strict=False)
                outputs = [name for each, name in passed if name in self.scope and _is_output(each)]
                return call(UNSEEN, changed, *(self._store(name, changed) for name in outputs))
            if len(names) == len(values) and next(self._followed) < MAX_INLINED:
                with suppress(UnreadableError):
                    return inlined(names, _CudaTranslator(*helper, self._followed).body(), *values)
        spelling = re.sub(r"^static_cast\s*<(.*)>$", r"\1", callee, flags=re.DOTALL)
        kind = self.names.type_of(spelling) if len(values) == 1 else None
        name = UNSEEN if kind is None and self.names.may_be_users(callee) else _conversion(kind)
        return call(name, *values, *self._hidden_in(callee))

    def _name(self, node: Node) -> ast.expr:
        if variable := self.scope.get(name := text(node)):
            return ast.Name(variable.name)
        if name in _BUILT_INS:  # Any of its three parts may be used.
            return call("<unknown>", *(ast.Name(f"{name}.{axis}") for axis in "xyz"))
        if array := self.names.shared_in_file(name):
            return shared(name, array.itemsize)
        hides = self.names.may_hide_names(name)
        return self._expanded(node) or call(
            UNSEEN if hides else "<unknown>", *self._hidden_in(name)
        )

    def _hidden_in(self, macro: str) -> list[ast.expr]:
        """Return the variables that a macro which is not understood may use."""
        words = self.names.words_in(macro)
        return [ast.Name(self.scope[word].name) for word in words if word in self.scope]

    def _expanded(self, use: Node) -> ast.expr | None:
        name = text(use).partition("(")[0]
        if name in self._expanding or (value := self.names.value_of(use)) is None:
            return None
        if use.type == "call_expression" and next(self._followed) >= MAX_INLINED:
            return None
        self._expanding.add(name)
        expanded = self._expression(value)
        self._expanding.remove(name)
        return expanded


def _parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def _is_output(parameter: cuda_source.WrittenParameter) -> bool:
    words = {text(token) for token in cuda_source.tokens(parameter.nodes[0])}
    return "&" in words and "const" not in words


def _result_type(function: CudaFunction) -> str:
    """Spell the type that a function returns; nothing if that is a pointer or a reference."""
    kind = function.node.child_by_field_name("type")
    return text(kind) if kind and function.declarator.parent == function.node else ""


def _element(pointer: ast.expr) -> ast.expr | None:
    """Return the ``a[i]`` that ``a + i`` or ``&a[i]`` points to."""
    match pointer:
        case ast.NamedExpr(_, address):
            return _element(address)
        case ast.Call(ast.Name("<offset>"), [ast.Subscript() as element]):
            return element
    return None


def _literal(spelling: str) -> ast.expr:
    if not (found := _INTEGER.fullmatch(spelling.replace("'", ""))):
        return _SOMETHING
    number, suffix = ast.Constant(int(found[1], 0)), found[2].lower()
    return call("<int64>" if "l" in suffix else "<uint32>", number) if suffix else number


def _conversion(kind: CType | None) -> str:
    """Name the conversion to a type. The reader follows only integers of 32 bits and more."""
    if kind and kind.dtype and not kind.pointers:
        dtype = np.dtype(kind.dtype)
        if dtype.kind in "iu" and dtype.itemsize >= 4:
            return "<int64>" if dtype.itemsize == 8 else f"<{dtype.name}>"
    return "<unknown>"
