"""The syntax trees of a notebook's cells, as they are or as an edit would leave them."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import Any

from gridmagic.fixes.definitions import definition_of
from gridmagic.languages.python import assignments
from gridmagic.languages.python import source as python_source
from gridmagic.languages.python import syntax as cell_syntax
from gridmagic.languages.python.syntax import Syntax
from gridmagic.model.cells import Cell, CellSpan, Notebook
from gridmagic.model.fix import Edit
from gridmagic.model.splices import Splice


class Trees:
    """Hands out trees whose nodes know their ``parent``, and follows names from cell to cell."""

    def __init__(self, notebook: Notebook, edits: Iterable[Edit] = ()) -> None:
        self._notebook = notebook
        self._texts = {edit.cell: edit.after for edit in edits}
        self._trees: dict[Cell, ast.Module] = {}
        self._origins: dict[ast.AST, tuple[Cell, Syntax]] = {}

    def of(self, cell: Cell) -> ast.Module:
        """Return a cell's tree; an empty one if it is not Python."""
        if cell not in self._trees:
            syntax = cell_syntax.read(self._texts.get(cell, cell.text))
            tree: Any = python_source.copied(syntax.tree) if syntax else ast.Module([], [])
            for node in ast.walk(tree):
                for child in ast.iter_child_nodes(node):
                    child.parent = node  # type: ignore[attr-defined]
            self._trees[cell] = tree
            if syntax:
                self._origins[tree] = cell, syntax
        return self._trees[cell]

    def span(self, node: ast.expr | ast.stmt) -> CellSpan:
        cell, syntax = self.origin(node)
        return CellSpan(cell, *syntax.span(node))

    def origin(self, node: ast.AST) -> tuple[Cell, Syntax]:
        *_, root = around(node)
        return self._origins[root]

    def text(self, node: ast.expr) -> str:
        syntax = self.origin(node)[1]
        return syntax.text[slice(*syntax.span(node))]

    def operand(self, node: ast.expr) -> str:
        """Return a node's text in a form that no operator beside it can split."""
        whole = ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.Constant
        return self.text(node) if isinstance(node, whole) else f"({self.text(node)})"

    def replace(self, node: ast.expr, text: str) -> Edit:
        cell, start, end = self.span(node)
        return Edit(cell, (Splice(start, end, text),))

    def definition(self, name: ast.Name) -> ast.expr | None:
        """Return the expression that gave a name its value, in its own cell or an earlier one."""
        if not hasattr(name, "parent"):
            return None
        if value := assignments.definition(name):
            return value if hasattr(value, "parent") else None
        functions = [node for node in around(name) if isinstance(node, _FUNCTIONS)]
        local = {python_source.bound_name(node) for one in functions for node in ast.walk(one)}
        found = None if name.id in local else definition_of(name.id, self._notebook)
        if not found or not found.value or found.statement not in found.syntax.tree.body:
            return None
        if found.cell == self.origin(name)[0] and not functions:
            return None
        statement: Any = self.of(found.cell).body[found.syntax.tree.body.index(found.statement)]
        return statement.value  # type: ignore[no-any-return]

    def followed(self, node: ast.expr) -> ast.expr:
        """Replace a name by what was assigned to it, for as long as that is certain."""
        seen = {node}
        while isinstance(node, ast.Name) and (value := self.definition(node)) and value not in seen:
            seen.add(node := value)
        return node

    def feeding(self, node: ast.expr) -> list[ast.AST]:
        """Return every node of an expression, and of the assignments that feed it."""
        found = dict.fromkeys(ast.walk(node))
        waiting = list(found)
        while waiting:
            name = waiting.pop()
            value = self.definition(name) if isinstance(name, ast.Name) else None
            if value is not None and value not in found:
                found |= dict.fromkeys(fresh := list(ast.walk(value)))
                waiting += fresh
        return list(found)


_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def around(node: Any) -> Iterator[Any]:
    """Yield a node and those that hold it, innermost first."""
    while node is not None:
        yield node
        node = getattr(node, "parent", None)


def in_function(node: ast.AST) -> bool:
    return any(isinstance(outer, _FUNCTIONS) for outer in around(node))
