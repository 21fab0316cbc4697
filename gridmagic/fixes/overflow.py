"""The fix for an index that overflows 32 bits: widen its first factor."""

from __future__ import annotations

from collections.abc import Iterator

from gridmagic.fixes.kernel_text import KernelText
from gridmagic.fixes.proposal import Proposal
from gridmagic.fixes.scene import Scene
from gridmagic.languages.outline import Part
from gridmagic.model.dialect import KernelLanguage
from gridmagic.model.finding import Finding
from gridmagic.model.splices import Splice

_NARROW_TYPES = ("int", "unsigned", "unsigned int", "int32_t", "uint32_t")
_NARROW_CASTS = ("int32", "uint32")


def widen(scene: Scene, finding: Finding) -> Iterator[Proposal]:
    """Widen one statement that the array's index rests on, or else all of them."""
    if (kernel := scene.kernel) is None:
        return
    language = scene.call.kernel.dialect.language
    changes = [
        splices
        for part in _feeding(kernel, finding.array)
        if (splices := list(_widened(kernel, language, part)))
    ]
    for splices in changes:
        yield from scene.rewritten("Widen the index", splices)
    if len(changes) > 1:
        yield from scene.rewritten("Widen the index", [one for each in changes for one in each])


def _feeding(kernel: KernelText, array: str | None) -> list[Part]:
    """Return an array's indices, and the assignments to the variables that they come from."""
    indices = [
        index for part in kernel.body.find("element") if part.label == array for index in part.parts
    ]
    found = list(indices)
    for assignment in reversed(list(kernel.body.find("assignment"))):
        names = {name.label for part in found for name in part.find("name")}
        if assignment.label == "=" and assignment.parts[0].label in names:
            found.append(assignment)
    return found


def _widened(kernel: KernelText, language: KernelLanguage, part: Part) -> Iterator[Splice]:
    for call in part.find("call"):
        if call.label in _NARROW_CASTS and len(call.parts) == 1:
            inner = call.parts[0]
            whole = call.parent is not None and call.parent.kind in ("assignment", "element")
            yield Splice(call.start, inner.start, "" if whole else "(")
            yield Splice(inner.end, call.end, "" if whole else ")")
            return
    products = [one for one in part.find("binary") if one.label == "*"]
    if not products or not kernel.grammar.end:  # A language without declarations multiplies wide.
        return
    types = part.parent.find("type") if part.kind == "assignment" and part.parent else ()
    for declared in types:
        if declared.label in _NARROW_TYPES and declared.parent is part.parent:
            yield Splice(declared.start, declared.end, language.wide_type)
    first = products[0]
    while first.kind == "binary" and first.label == "*":
        first = first.parts[0]
    yield Splice(first.start, first.end, language.widened.format(value=kernel.of(first)))
