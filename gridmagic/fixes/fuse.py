"""The fix for a grid over the y or z limit: ``gridmagic.fuse``, or else ``--fuse``."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from gridmagic.fixes import imports
from gridmagic.fixes.definitions import Definition, definition_of, names_that_led_to
from gridmagic.languages.python import source as python_source
from gridmagic.languages.python.syntax import indentation
from gridmagic.model.call import Call
from gridmagic.model.cells import Notebook
from gridmagic.model.fix import Binding, Edit, Fix, merged
from gridmagic.model.splices import Splice


def fuse_grid(call: Call, notebook: Notebook, fuse: Callable[[Any], object]) -> Fix:
    """Return the edit that makes a call's kernel take any grid. ``fuse`` is what it writes."""
    edits: list[Edit] = []
    bindings: list[Binding] = []
    names = names_that_led_to(call.kernel.native, call.frame, notebook)
    for name in names if call.kernel.has_stand_in else ():
        found = definition_of(name, notebook)
        if found and found.certain and (splices := _fused(found)):
            cell = found.cell
            added, bound = imports.importing("gridmagic", "gridmagic", cell, found.syntax, notebook)
            edits.append(Edit(cell, (*added, *splices)))
            bindings += [*bound, Binding(name, fuse, cell)]
    if not edits or not imports.is_available("gridmagic", "gridmagic", notebook):
        edits, bindings = [Edit(notebook.history()[-1], (notebook.fuse_option(),))], []
    plain = call.kernel.plain_fusion(call)
    return Fix("Fuse grid", merged(edits), plain, bindings=tuple(bindings), fuses=True)


def _fused(definition: Definition) -> list[Splice]:
    """Decorate a function or wrap an expression; nothing for any other statement."""
    statement, syntax = definition.statement, definition.syntax
    if isinstance(statement, ast.FunctionDef):
        line = python_source.first_line(statement)
        while not syntax.lines[line - 1].lstrip().startswith(("@", "def")):  # As after `@(`.
            line -= 1
        start, indent = syntax.offset(line), indentation(syntax.lines[line - 1])
        return [Splice(start, start, f"{indent}@gridmagic.fuse{syntax.newline}")]
    value = definition.value
    if value is None or isinstance(value, ast.Constant):  # A magic is read as a constant.
        return []
    start, end = syntax.span(value)
    return [Splice(start, start, "gridmagic.fuse("), Splice(end, end, ")")]
