"""Fixes to dynamic shared memory: opt in to more, or ask for it at all."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from gridmagic.fixes import flow
from gridmagic.fixes.proposal import Proposal
from gridmagic.fixes.scene import Scene
from gridmagic.fixes.trees import around
from gridmagic.model.finding import Finding
from gridmagic.model.fix import Edit
from gridmagic.model.splices import Splice

_BYTES_A_THREAD = (1, 2, 4, 8, 16)
_OWN_SCOPES = ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def opt_in(scene: Scene, finding: Finding) -> Iterator[Proposal]:
    """Allow the kernel what the launch asks for, on the line above the launch."""
    launch, trees, template = scene.launch, scene.trees, scene.call.kernel.dialect.opt_in
    if not (template and launch and launch.shared_mem):
        return
    if any(isinstance(node, ast.Call) for node in ast.walk(launch.kernel)):
        return  # It may give another kernel each time.
    statement = next(node for node in around(scene.node) if isinstance(node, ast.stmt))
    if any(isinstance(outer, _OWN_SCOPES) for outer in around(scene.node)):
        return  # The line above it lacks its variables.
    cell, syntax = trees.origin(statement)
    start = syntax.span(statement)[0]
    before = cell.text[syntax.offset(statement.lineno) : start]
    gap = "; " if before.strip() else syntax.newline + before
    code = template.format(kernel=trees.text(launch.kernel), size=trees.text(launch.shared_mem))
    edit = Edit(cell, (Splice(start, start, code + gap),))
    yield Proposal("Opt in to more shared memory", (edit,), opts_in=True)


def ask_for_it(scene: Scene, finding: Finding) -> Iterator[Proposal]:
    """Give each thread of the block so many bytes. A trace tells how few will do."""
    launch, trees, call = scene.launch, scene.trees, scene.call
    if call.shared_mem or not (scene.node and launch and launch.block) or launch.shared_mem:
        return
    if not _grows_with_the_block(scene):
        return
    block = scene.evaluator.value(launch.block)
    if isinstance(block, tuple) and not isinstance(launch.block, ast.Tuple):
        factors = [f"{trees.operand(launch.block)}[{axis}]" for axis in range(len(block))]
    else:
        factors = [trees.operand(axis) for axis in scene.axes(launch.block)]
    if (place := call.kernel.dialect.add_shared_mem(scene.node)) is None:
        return
    cell, _, end = trees.span(place[0])
    for size in _BYTES_A_THREAD:
        added = place[1].format(size=" * ".join([*factors, str(size)]))
        edit = Edit(cell, (Splice(end, end, added),))
        for proposal in scene.reconfigured("Ask for the shared memory", [edit]):
            yield replace(proposal, needs_trace=True)


def _grows_with_the_block(scene: Scene) -> bool:
    """Whether the kernel indexes arrays of its own, and no argument has a say in how far."""
    if (kernel := scene.kernel) is None:
        return False
    parameters = {argument.name for argument in scene.call.arguments}
    own = [part for part in kernel.body.find("element") if part.label not in parameters]
    return bool(own) and not any(
        part.label in parameters
        for origin in flow.origins(kernel.body, own)
        for part in origin.find("name", "element", "size")
    )
