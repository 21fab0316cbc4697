"""Follow a name back to what was assigned to it, in a tree whose nodes know their ``parent``."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

_LOOPS = ast.For | ast.AsyncFor | ast.While
_BRANCHING = _LOOPS | ast.If | ast.ExceptHandler | ast.match_case
_SCOPES = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef | ast.Module


def followed(node: ast.expr) -> ast.expr:
    """Replace a name by what was last assigned to it, for as long as that is certain."""
    while isinstance(node, ast.Name) and (value := definition(node)):
        node = value
    return node


@lru_cache(maxsize=256)
def definition(name: ast.Name) -> ast.expr | None:
    """Return the value in the last assignment to a name that ends before this use of it.

    After ``h, w = a.shape`` that is a node such as ``a.shape[1]``, which has no position.
    """
    scope: Any = name
    while not isinstance(scope, _SCOPES):
        scope = scope.parent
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
