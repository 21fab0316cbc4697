"""The other code that reads a variable of a launch, and would feel an edit to it."""

from __future__ import annotations

import ast

from gridmagic.fixes.scene import Scene
from gridmagic.fixes.trees import around


def other_readers(scene: Scene, node: ast.expr) -> list[ast.Name]:
    """Return the reads of the variable that holds a node, less this launch's and ``print``'s."""
    trees = scene.trees
    if scene.node in around(node):
        return []
    statement = next(outer for outer in around(node) if isinstance(outer, ast.stmt))
    stored = (one for one in ast.walk(statement) if isinstance(one, ast.Name))
    names = {one.id for one in stored if isinstance(one.ctx, ast.Store)}
    cells = list(scene.notebook.history())
    # Of a cell that has run several times, only the last run counts.
    later = {cell.id or cell.text: cell for cell in cells[cells.index(trees.origin(node)[0]) :]}
    nodes = [one for cell in later.values() for one in ast.walk(trees.of(cell))]
    harmless: set[ast.AST] = set()
    for call in (one for one in nodes if isinstance(one, ast.Call)):
        if ast.unparse(call.func) == "print":
            harmless.update(ast.walk(call))
    assert scene.launch is not None
    for part in filter(None, (scene.launch.grid, scene.launch.block, scene.launch.shared_mem)):
        harmless.update(trees.feeding(part))
    return [
        one
        for one in nodes
        if isinstance(one, ast.Name)
        and isinstance(one.ctx, ast.Load)
        and one.id in names
        and one not in harmless
    ]
