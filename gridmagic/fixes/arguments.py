"""Fixes to an argument: a cast, or a contiguous copy."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from numbers import Number
from typing import Any

from gridmagic.fixes import imports
from gridmagic.fixes.proposal import Proposal
from gridmagic.fixes.scene import Scene
from gridmagic.languages.outline import Part
from gridmagic.model.finding import Finding
from gridmagic.model.fix import Edit, merged

_BY_VALUE = (
    "min",
    "max",
    "abs",
    "fminf",
    "fmaxf",
    "fabsf",
    "sqrtf",
    "expf",
    "logf",
    "sinf",
    "cosf",
)
"""Functions that surely take no reference to an element."""


def cast(scene: Scene, finding: Finding) -> Iterator[Proposal]:
    """Convert a number that keeps its value, or an array that the kernel only reads."""
    import numpy as np

    position, dialect = finding.argument, scene.call.kernel.dialect
    parameters = scene.call.kernel.parameters()
    if position is None or not parameters or (node := _written(scene, position)) is None:
        return
    value, kind, trees = scene.call.args[position], parameters[position].type, scene.trees
    if kind is None or kind.dtype is None:
        return
    dtype = np.dtype(kind.dtype)
    title = f"Convert to {dtype}"
    if not kind.pointers and isinstance(value, Number) and _fits(value, dtype):
        match node:
            case ast.Call(ast.Attribute(attr=name), [inner], []) if name in np.sctypeDict:
                converted = inner  # It is the wrong cast that goes.
            case _:
                converted = node
        fields = {"dtype": dtype.name, "value": trees.text(converted)}
        yield from _replaced(scene, title, position, dtype.type(value), dialect.scalar, fields)
    elif kind.pointers == 1 and hasattr(value, "astype") and _only_reads(scene, position):
        if value.dtype.kind in "fc" and not np.can_cast(value.dtype, dtype, "same_kind"):
            return  # It would drop fractions, or imaginary parts.
        fields = {"dtype": dtype.name, "array": trees.operand(node)}
        order = "F" if value.flags.f_contiguous and not value.flags.c_contiguous else "C"
        stand_in = np.empty(value.shape, dtype, order)  # type: ignore[call-overload]
        yield from _replaced(scene, title, position, stand_in, dialect.cast, fields)


def make_contiguous(scene: Scene, finding: Finding) -> Iterator[Proposal]:
    """Pass a copy in C order of an array that the kernel only reads."""
    import numpy as np

    position = finding.argument
    if (
        position is not None
        and (node := _written(scene, position))
        and hasattr(scene.call.args[position], "astype")  # A copy's bare address would dangle.
        and _only_reads(scene, position)
    ):
        array, template = scene.call.args[position], scene.call.kernel.dialect.contiguous
        stand_in, fields = np.empty(array.shape, array.dtype), {"array": scene.trees.text(node)}
        yield from _replaced(scene, "Pass a contiguous copy", position, stand_in, template, fields)


def _written(scene: Scene, position: int) -> ast.expr | None:
    arguments = scene.launch and scene.launch.arguments
    return arguments[position] if arguments and len(arguments) == len(scene.call.args) else None


def _fits(value: Any, dtype: Any) -> bool:
    """Whether a number comes through a cast unchanged, but for rounding to a float."""
    import numpy as np

    if isinstance(value, complex | np.complexfloating) or not np.isfinite(float(value)):
        return False
    if dtype.kind == "f":
        return bool(abs(value) <= np.finfo(dtype).max)
    limits = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return bool(value == int(value) and limits[0] <= int(value) <= limits[1])


def _only_reads(scene: Scene, position: int) -> bool:
    """Whether every mention of a parameter in the kernel reads one element."""
    name, kernel = scene.call.arguments[position].name, scene.kernel
    if kernel is None:
        return False
    mentions = [part for part in kernel.body.find("name", "element") if part.label == name]
    return bool(mentions) and all(part.kind == "element" and _is_a_value(part) for part in mentions)


def _is_a_value(element: Part) -> bool:
    """Whether an element is neither assigned to, nor given where a reference might be taken."""
    outer = next(part for part in list(element.around())[1:] if part.label != "()")
    if outer.kind == "assignment":
        target, value = outer.parts[0], outer.parts[-1]
        return len(outer.parts) == 2 and target.kind != "other" and value in element.around()
    return outer.kind in ("binary", "element") or outer.label in _BY_VALUE


def _replaced(
    scene: Scene, title: str, position: int, value: Any, template: str, fields: dict[str, str]
) -> Iterator[Proposal]:
    node, notebook, modules = (
        _written(scene, position),
        scene.notebook,
        scene.call.kernel.dialect.modules,
    )
    assert node is not None
    template, missing = imports.with_aliases(template, modules, notebook.namespace)
    cell, syntax = scene.trees.origin(node)
    edits, bindings = [], []
    for prefix in missing:
        if not imports.is_available(modules[prefix], prefix, notebook):
            return
        splices, bound = imports.importing(modules[prefix], prefix, cell, syntax, notebook)
        edits.append(Edit(cell, tuple(splices)))
        bindings += bound
    edits.append(scene.trees.replace(node, template.format(**fields)))
    args = [*scene.call.args]
    args[position] = value
    yield Proposal(title, merged(edits), {"args": tuple(args)}, bindings=tuple(bindings))
