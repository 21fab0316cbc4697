"""Find the statement of a notebook that gave a global variable its value."""

from __future__ import annotations

import ast
import re
import traceback
from dataclasses import dataclass
from types import FrameType
from typing import TypeGuard

from gridmagic.languages.python import source as python_source
from gridmagic.languages.python import syntax as cell_syntax
from gridmagic.languages.python.syntax import Syntax
from gridmagic.model.cells import Cell, Notebook

_OTHER_LANGUAGE = re.compile(r"\s*(?:%%.*\n\s*)*?%%(?!(?:gridcheck|time|capture|prun|debug)\b)")
"""A cell magic other than those that run their body as Python, in the notebook's namespace."""

_PARTS = ast.expr | ast.alias | ast.withitem
_LOOPS = ast.For | ast.AsyncFor | ast.While


@dataclass(frozen=True)
class Definition:
    """A statement in a cell."""

    cell: Cell
    syntax: Syntax
    statement: ast.stmt
    certain: bool
    """False if it is in a loop, or is one of several in the branches of an ``if`` or a ``try``."""

    @property
    def value(self) -> ast.expr | None:
        """The expression that it assigns, if it assigns one variable and does nothing else."""
        match self.statement:
            case ast.Assign([ast.Name()], value) | ast.AnnAssign(ast.Name(), value=value):
                return value
        return None


def definition_of(name: str, notebook: Notebook, until: Cell | None = None) -> Definition | None:
    """Return the last statement that bound a name; with ``until``, in a cell before that one.

    Return ``None`` if it has been bound since in a way that no text shows, as ``exec`` does.
    """
    cells = list(notebook.history())
    if until is None:
        del cells[: notebook.last_change(name)]
    else:
        del cells[len(cells) - 1 - cells[::-1].index(until) :]
    for cell in reversed(cells):
        syntax = None if _OTHER_LANGUAGE.match(cell.text) else cell_syntax.read(cell.text)
        if syntax is None:
            continue
        reached = notebook.lines_run(cell)
        for top in reversed(syntax.tree.body):
            nodes = list(python_source.same_scope(top))
            binders = [node for node in nodes if _binds(node, name) and node.lineno <= reached]
            if binders:
                repeats = any(isinstance(node, _LOOPS) for node in nodes)
                return Definition(cell, syntax, binders[-1], len(binders) == 1 and not repeats)
    return None


def names_that_led_to(value: object, frame: FrameType, notebook: Notebook) -> list[str]:
    """Return the globals that hold a value, and that the code on the way to a launch names."""
    namespace = notebook.namespace
    frames = (caller for caller, _ in traceback.walk_stack(frame) if caller.f_globals is namespace)
    named = {name for caller in frames for name in caller.f_code.co_names}
    if running := cell_syntax.read(notebook.history()[-1].text):
        named |= {node.id for node in ast.walk(running.tree) if isinstance(node, ast.Name)}
    return sorted(name for name in named if namespace.get(name) is value)


def _binds(node: ast.AST, name: str) -> TypeGuard[ast.stmt]:
    """Whether a statement itself, and not one inside it, binds a name."""
    if not isinstance(node, ast.stmt):
        return False
    own = (child for child in ast.iter_child_nodes(node) if isinstance(child, _PARTS))
    parts = (part for child in own for part in python_source.same_scope(child))
    return name in map(python_source.bound_name, (node, *parts))
