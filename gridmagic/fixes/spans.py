"""The stretch of a cell that a finding is about, to be underlined."""

from __future__ import annotations

import ast

from gridmagic.fixes.scene import Scene
from gridmagic.fixes.trees import around
from gridmagic.model.cells import CellSpan
from gridmagic.model.dimensions import AXES
from gridmagic.model.finding import Finding

_OF_THE_GRID = ("empty-grid", "grid-limit", "uncovered", "missing-axis", "cooperative-limit")
_OF_THE_BLOCK = ("block-limit", "kernel-resources")


def span_at_fault(scene: Scene, finding: Finding) -> CellSpan | None:
    """Return the access in the kernel that a finding names, or else its part of the launch."""
    in_kernel = finding.culprits or finding.code == "index-overflow"
    if in_kernel and finding.code not in _OF_THE_GRID and (span := _in_kernel(scene, finding)):
        return span
    node = _in_launch(scene, finding)
    written = node if node and scene.node in around(node) else scene.node
    return scene.trees.span(written) if written else None


def _in_kernel(scene: Scene, finding: Finding) -> CellSpan | None:
    if (kernel := scene.kernel) is None:
        return None
    if finding.culprits:
        line = finding.culprits[0].line
        elements, others = kernel.at_line(line, "element"), kernel.at_line(line, "statement")
    else:
        elements, others = list(kernel.body.find("element")), []
    parts = [part for part in elements if part.label == finding.array] or others
    return kernel.span(parts[0]) if parts else None


def _in_launch(scene: Scene, finding: Finding) -> ast.expr | None:
    if (launch := scene.launch) is None:
        return None
    if finding.argument is not None and len(launch.arguments or ()) > finding.argument:
        return (launch.arguments or ())[finding.argument]
    if finding.code == "shared-memory":
        return launch.shared_mem
    sizes = launch.block if finding.code in _OF_THE_BLOCK else None
    sizes = launch.grid if finding.code in _OF_THE_GRID else sizes
    if isinstance(sizes, ast.Tuple) and finding.axis in AXES[: len(sizes.elts)]:
        return sizes.elts[AXES.index(finding.axis)]
    return sizes
