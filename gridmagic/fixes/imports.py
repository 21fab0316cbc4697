"""Add the import that an edit needs."""

from __future__ import annotations

import ast
import importlib
import re
import sys
from collections.abc import Mapping
from functools import partial

from gridmagic.fixes.definitions import definition_of
from gridmagic.languages.python import source as python_source
from gridmagic.languages.python.syntax import Syntax
from gridmagic.model.cells import Cell, Notebook
from gridmagic.model.fix import Binding
from gridmagic.model.splices import Splice


def is_available(module: str, name: str, notebook: Notebook) -> bool:
    """Whether a name means that module in the notebook, or is free to."""
    meant = notebook.namespace.get(name)
    return name not in notebook.namespace or getattr(meant, "__name__", None) == module


def with_aliases(
    template: str, modules: Mapping[str, str], namespace: Mapping[str, object]
) -> tuple[str, list[str]]:
    """Put the user's names for some modules into a template, and list the prefixes with none."""
    missing = []
    for prefix, module in modules.items():
        if re.search(pattern := rf"\b{prefix}(?=\.)", template):
            meant = sys.modules.get(module)
            held = [name for name, value in namespace.items() if meant and value is meant]
            names = [prefix] if prefix in held else [name for name in held if name[0] != "_"]
            template = re.sub(pattern, names[0], template) if names else template
            missing += [] if names else [prefix]
    return template, missing


def importing(
    module: str, name: str, cell: Cell, syntax: Syntax, notebook: Notebook
) -> tuple[list[Splice], list[Binding]]:
    """Return what makes a name mean a module below a cell's own imports; nothing if it does."""
    body = syntax.tree.body
    first = next(position for position, one in enumerate(body) if not _is_preamble(one))
    own = {python_source.bound_name(node) for one in body[:first] for node in ast.walk(one)}
    if name in own or definition_of(name, notebook, until=cell):
        return [], []
    line = python_source.first_line(body[first])
    above = (body[first - 1].end_lineno or 0) if first else 0
    line = min(line, above + 1)
    statement = f"import {module}" + (f" as {name}" if name != module else "")
    gap = syntax.newline if syntax.lines[line - 1].strip() else ""
    start = syntax.offset(line)
    splice = Splice(start, start, f"{syntax.margin}{statement}{syntax.newline}{gap}")
    return [splice], [Binding(name, partial(_imported, module))]


def _is_preamble(statement: ast.stmt) -> bool:
    """Whether a statement is an import, a magic or a docstring."""
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()):
            return True
    return False


def _imported(module: str, present: object) -> object:
    return importlib.import_module(module)
