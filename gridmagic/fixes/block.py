"""Fixes that change the block, and the grid with it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from gridmagic.fixes.grid import ceiling
from gridmagic.fixes.proposal import Proposal
from gridmagic.fixes.readers import other_readers
from gridmagic.fixes.scene import Scene
from gridmagic.model.dimensions import Dim3, as_dim3
from gridmagic.model.finding import Finding
from gridmagic.model.fix import Edit
from gridmagic.model.splices import Splice
from gridmagic.model.wording import dims


def use_advised_block(scene: Scene, finding: Finding) -> Iterator[Proposal]:
    """Use the grid and block that the message names, which suit the kernel as well as these."""
    launch, call, advised = scene.launch, scene.call, finding.advised
    if advised is None or launch is None:
        return
    grids, blocks = scene.axes(launch.grid), scene.axes(launch.block)
    changed = [axis for axis in range(3) if advised.block[axis] != call.block[axis]]
    if not changed or changed[-1] >= len(grids):
        return
    unwritten = [axis for axis in changed if axis >= len(blocks)]
    title = f"Use blocks of {dims(advised.block)}"
    for change in (_at_their_source, _in_the_launch):
        edits = [
            edit
            for axis in changed
            if axis not in unwritten
            for edit in change(
                scene, grids[axis], blocks[axis], call.block[axis], advised.block[axis]
            )
        ]
        edits += _on_new_axes(scene, unwritten, advised.block)
        for proposal in scene.reconfigured(title, edits):
            sizes = as_dim3(proposal.call["given_grid"]), as_dim3(proposal.call["given_block"])
            if sizes == (advised.grid, advised.block):
                rounds_up = any("//" in one.text for edit in edits for one in edit.splices)
                yield _with_spare_blocks(proposal, changed) if rounds_up else proposal


def _with_spare_blocks(proposal: Proposal, axes: list[int]) -> Proposal:
    """A new ceiling division leaves spare threads at other sizes, so its trial gets some too."""
    grid = as_dim3(proposal.call["given_grid"])
    larger = tuple(blocks + (axis in axes) for axis, blocks in enumerate(grid))
    return replace(proposal, call=proposal.call | {"given_grid": larger})


def _at_their_source(
    scene: Scene, grid: ast.expr, block: ast.expr, old: int, new: int
) -> Iterator[Edit]:
    """Change the number that the block comes from, and its copies in the grid's division."""
    trees = scene.trees
    source = trees.followed(block)
    if not isinstance(source, ast.Constant) or other_readers(scene, source):
        return
    count = trees.followed(grid)
    if isinstance(count, ast.Constant) and count.value == 1 and source is not block:
        return  # In `k[1, n]` the variable is the size of the job.
    yield trees.replace(source, str(new))
    if isinstance(count, ast.Constant) and not other_readers(scene, count):
        yield trees.replace(count, str(-(-int(ast.literal_eval(count)) * old // new)))
    for node in ast.walk(count) if old > 2 else ():  # The 1 of `n + threads - 1` is no copy.
        if isinstance(node, ast.Constant) and node is not count and node.value in (old, old - 1):
            yield trees.replace(node, str(new if node.value == old else new - 1))


def _in_the_launch(
    scene: Scene, grid: ast.expr, block: ast.expr, old: int, new: int
) -> Iterator[Edit]:
    """Leave the variables as they are, and share out the same threads anew."""
    trees = scene.trees
    if other_readers(scene, grid) or other_readers(scene, block):
        return
    yield trees.replace(block, str(new))
    if isinstance(grid, ast.Constant) and isinstance(block, ast.Constant):
        yield trees.replace(grid, str(-(-int(ast.literal_eval(grid)) * old // new)))
    elif isinstance(grid, ast.Constant) and grid.value == 1:
        yield trees.replace(grid, ceiling(trees.operand(block), str(new)))
    elif isinstance(block, ast.Constant) and old == 1:
        yield trees.replace(grid, ceiling(trees.operand(grid), str(new)))
    else:
        threads = f"{trees.operand(grid)} * {trees.operand(block)}"
        yield trees.replace(grid, ceiling(threads, str(new)))


def _on_new_axes(scene: Scene, axes: list[int], block: Dim3) -> Iterator[Edit]:
    """Give the block axes that it is written without, and divide the grid along them."""
    trees, launch = scene.trees, scene.launch
    if not (axes and launch and launch.block):
        return
    grids, blocks = scene.axes(launch.grid), scene.axes(launch.block)
    if any(other_readers(scene, node) for node in (*blocks, *(grids[axis] for axis in axes))):
        return
    written = trees.followed(launch.block)
    added = "".join(f", {threads}" for threads in block[len(blocks) : axes[-1] + 1])
    cell, start, end = trees.span(blocks[-1])
    if isinstance(written, ast.Tuple):
        yield Edit(cell, (Splice(end, end, added),))
    else:
        yield Edit(cell, (Splice(start, start, "("), Splice(end, end, f"{added})")))
    for axis in axes:
        count = grids[axis]
        if isinstance(count, ast.Constant):
            yield trees.replace(count, str(-(-int(ast.literal_eval(count)) // block[axis])))
        else:
            yield trees.replace(count, ceiling(trees.operand(count), str(block[axis])))
