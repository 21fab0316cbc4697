"""The fix for spare threads that index past an array: a guard."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral
from typing import NamedTuple

from gridmagic.fixes import flow
from gridmagic.fixes.kernel_text import KernelText
from gridmagic.fixes.padding import zero_is_neutral
from gridmagic.fixes.proposal import Proposal
from gridmagic.fixes.scene import Scene
from gridmagic.languages.outline import Part
from gridmagic.model.call import Call
from gridmagic.model.finding import Finding
from gridmagic.model.splices import Splice

_LIKE_A_SIZE = re.compile(
    r"[nm]|n_?el\w*|num_?el\w*|\w*(size|len|length|count)|total", re.IGNORECASE
)
_RANDOM_STATE = ("s0", "s1")
"""The fields of Numba's generator. A spare thread need not advance its own."""


class _Length(NamedTuple):
    """How far a thread's index may go."""

    text: str
    value: int


def add_guard(scene: Scene, finding: Finding) -> Iterator[Proposal]:
    """Keep each global index within the arrays that it indexes."""
    if (kernel := scene.kernel) is None:
        return
    indices = _Indices(kernel, scene.call)
    if not (lengths := indices.lengths()):
        return
    if not kernel.waits:
        yield from scene.rewritten("Add a guard", _early_return(indices, lengths))
        return
    # The trace tells whether any thread reads what a spare thread has left unwritten.
    for proposal in scene.rewritten("Add a guard", _around_accesses(indices, lengths, fill=False)):
        yield replace(proposal, needs_trace=True)
    yield from scene.rewritten("Add a guard", _around_accesses(indices, lengths, fill=True))


@dataclass
class _Indices:
    """The variables that hold a thread's global index, and the elements that they pick."""

    kernel: KernelText
    call: Call

    def __post_init__(self) -> None:
        self.values = dict(
            zip((one.name for one in self.call.arguments), self.call.args, strict=True)
        )
        assigned: dict[str, list[Part]] = {}
        for assignment in self.kernel.body.find("assignment"):
            for name in flow.variables_set(assignment):
                assigned.setdefault(name, []).append(assignment)
        self.definitions = {name: each[0] for name, each in assigned.items() if len(each) == 1}

    def lengths(self) -> dict[str, _Length] | None:
        """Return each variable's bound, unless the arrays or the parameters leave a doubt."""
        found: dict[str, _Length] = {}
        elements = sorted(self.kernel.body.find("element"), key=lambda part: not part.is_target)
        for name, length in (pair for element in elements for pair in self.bounds(element)):
            if length is None or found.setdefault(name, length).value != length.value:
                return None
        unused = {parameter: self.values[parameter] for parameter in self._unused()}
        for parameter, value in unused.items():  # It was meant for the guard.
            if [*unused.values()].count(value) > 1 and value in (
                one.value for one in found.values()
            ):
                continue  # Nothing tells a square's width from its height.
            open_names = (name for name, length in found.items() if length.text not in self.values)
            if taker := next((name for name in open_names if found[name].value == value), None):
                found[taker] = _Length(parameter, value)
            elif parameter not in (one.text for one in found.values()):
                return None
        return found

    def bounds(self, element: Part) -> Iterator[tuple[str, _Length | None]]:
        """Yield the global indices that pick an element of an argument, with their bounds."""
        array, name = self.values.get(element.label), element.label
        if not (getattr(array, "shape", None) and element.parts):
            return
        assert array is not None
        if self.call.kernel.passes_raw_bytes:
            yield from self._flat(element.parts[0], array.size)
            return
        for axis, index in enumerate(element.parts[: array.ndim]):
            if self._is_global(index):
                text = f"{name}.size" if array.ndim == 1 else f"{name}.shape[{axis}]"
                yield index.label, _Length(text, array.shape[axis])

    def is_guarded(self, part: Part) -> bool:
        """Whether a part holds an element that a global index picks."""
        return any(any(self.bounds(element)) for element in part.find("element"))

    def effects(self) -> Iterator[Part]:
        """Yield the stores and the calls that may change an argument."""
        body = self.kernel.body
        arrays = {
            name
            for name, value in self.values.items()
            if getattr(value, "shape", None) and value.dtype.names != _RANDOM_STATE
        }
        for assignment in body.find("assignment"):
            views = (
                one for one in assignment.parts[-1].find("name", "element") if self._is_view(one)
            )
            if any(one.label in arrays for one in views):
                arrays |= flow.variables_set(assignment)
        for part in body.find("element", "name"):
            if part.label not in arrays:
                continue
            holders = [one for one in part.around() if one.kind in ("assignment", "call")]
            if holders and holders[0].kind == "call":
                if self._is_view(part) and holders[0].label != "len":
                    yield holders[0]
            elif holders and part.kind == "element" and holders[0].start == part.start:
                yield holders[0]

    def _is_view(self, part: Part) -> bool:
        """Whether a mention of an array stands for memory, and not for one element's value."""
        if part.kind == "name" or (part.parent and part.parent.label == "&"):
            return True
        if self.call.kernel.passes_raw_bytes:
            return False
        sliced = any(":" in self.kernel.of(index) for index in part.parts)
        return sliced or len(part.parts) < getattr(self.values.get(part.label), "ndim", 0)

    def _flat(
        self, index: Part, size: int, taken: str = ""
    ) -> Iterator[tuple[str, _Length | None]]:
        """Take ``y * width + x`` apart, for an array of so many elements."""
        index = _bare(index)
        if self._is_global(index):
            yield index.label, self._parameter_of(size, taken)
        elif index.kind == "name" and index.label in self.definitions:
            yield from self._flat(self.definitions[index.label].parts[-1], size, taken)
        elif index.kind == "binary" and index.label == "+":
            column, product = sorted(map(_bare, index.parts), key=lambda part: part.label == "*")
            factors = [_bare(part) for part in product.parts] if product.label == "*" else []
            for row, width in (factors, factors[::-1]) if factors else ():
                if width.kind == "name" and (value := self._whole(width.label)):
                    if self._is_global(column):
                        yield column.label, _Length(width.label, value)
                    yield from self._flat(row, size // value, width.label)

    def _is_global(self, part: Part) -> bool:
        """Whether a part is a variable that holds ``blockIdx * blockDim + threadIdx`` alone."""
        if part.kind != "name" or (definition := self.definitions.get(part.label)) is None:
            return False
        statement, value = definition.parent, _bare(definition.parts[-1])
        if statement is None or statement.parent is not self.kernel.body:
            return False
        if value.kind == "call":
            return value.label == "grid"
        feeding = flow.origins(self.kernel.body, [value])
        built_ins = [one.label.partition(".") for part in feeding for one in part.find("builtin")]
        names, axes = {name for name, _, _ in built_ins}, {axis for _, _, axis in built_ins}
        terms = [one for one in value.find("binary") if one.label in "+-"]
        return {"blockIdx", "threadIdx"} <= names and len(axes) == len(terms) == 1

    def _parameter_of(self, size: int, taken: str) -> _Length | None:
        """Return the parameter, or the product of two, that has a value."""
        numbers = {name: value for name in self.values if (value := self._whole(name))}
        equal = [name for name, value in numbers.items() if value == size and self._is_a_size(name)]
        equal = [name for name in equal if name != taken] or equal
        if len(equal) > 1:
            equal = [name for name in equal if name in self._unused()]
        products = [
            f"{one} * {other}"
            for one, other in itertools.combinations(numbers, 2)
            if numbers[one] * numbers[other] == size
        ]
        found = equal or products
        return _Length(found[0], size) if len(found) == 1 else None

    def _is_a_size(self, parameter: str) -> bool:
        """Whether more than its present value says that a parameter is an array's size."""
        body = self.kernel.body
        feeding = flow.origins(body, (one for part in body.find("element") for one in part.parts))
        indexes = any(one.label == parameter for part in feeding for one in part.find("name"))
        return indexes or parameter in self._unused() or bool(_LIKE_A_SIZE.fullmatch(parameter))

    def _unused(self) -> list[str]:
        words = set(re.findall(r"\w+", self.kernel.of(self.kernel.body)))
        return [name for name in self.values if name not in words and self._whole(name)]

    def _whole(self, name: str) -> int | None:
        value = self.values.get(name)
        return int(value) if isinstance(value, Integral) else None


def _early_return(indices: _Indices, lengths: dict[str, _Length]) -> list[Splice]:
    """Let the spare threads leave, unless they have other work, as on a longer array."""
    kernel = indices.kernel
    for effect in indices.effects():
        feeding = flow.origins(kernel.body, [effect, *flow.conditions(effect)])
        if not any(map(indices.is_guarded, feeding)):
            return []
    statements = (indices.definitions[name].parent for name in lengths)
    last = max(filter(None, statements), key=lambda statement: statement.start)
    tests = (f"{name} >= {length.text}" for name, length in lengths.items())
    code = kernel.code(kernel.grammar.leave_if, last, condition=kernel.grammar.either.join(tests))
    return [kernel.insert_after(last, code)]


def _around_accesses(indices: _Indices, lengths: dict[str, _Length], fill: bool) -> list[Splice]:
    """Guard each statement that needs it, so that every thread still gets to every barrier.

    A spare thread loads 0 into a variable, and with ``fill`` into shared memory too.
    """
    kernel, grammar, splices = indices.kernel, indices.kernel.grammar, []
    for statement in kernel.body.find("statement"):
        elements = statement.find("element")
        names = dict.fromkeys(name for one in elements for name, _ in indices.bounds(one))
        if not names:
            continue
        condition = grammar.both.join(f"{name} < {lengths[name].text}" for name in names)
        kept = [
            one
            for one in statement.find("assignment")
            if one.label == "="
            and one.parts[0].label not in indices.values
            and (fill or one.parts[0].kind != "element")
        ]
        for assignment in kept:  # What it sets is used by all threads, so it needs a value.
            value = assignment.parts[-1]
            target = assignment.parts[0].label
            if not zero_is_neutral(kernel.body, target, indices.values, indices.is_guarded):
                return []
            choice = grammar.choice.format(value=kernel.of(value), condition=condition, other="0")
            splices.append(Splice(value.start, value.end, choice))
        if not kept:
            code = kernel.code(
                grammar.only_if, statement, condition=condition, statement=kernel.of(statement)
            )
            braces = statement.parent is not None and statement.parent.label == "bare"
            splices.append(
                Splice(statement.start, statement.end, f"{{ {code} }}" if braces else code)
            )
    return splices


def _bare(part: Part) -> Part:
    """Return what stands inside brackets and casts."""
    while part.label == "()":
        part = part.parts[0]
    return part
