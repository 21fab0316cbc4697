"""Trace each address to its origin: the pointer parameter or the variable that it came from.

Each origin has a tag, a plain integer has the tag 0, and tags are added and subtracted as the
values are. So ``a + (b - a)``, which compilers do write, has the tag of ``b``. A value whose tag
is not that of one origin, such as a pointer that was read from memory, has no known origin.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Mapping
from typing import TypeAlias

from gridmagic.languages.ptx.syntax import (
    Address,
    Function,
    Instruction,
    Name,
    Operand,
    Scope,
    Storage,
    names_in,
)

Register: TypeAlias = "tuple[str, Storage]"
Tags: TypeAlias = "frozenset[int] | None"
"""The tags that a value may have; ``None`` if only a run can tell."""
Sum: TypeAlias = "list[tuple[int, Operand]]"
"""Operands, each with the sign that it is added with."""

NUMBER_SHIFT, MAX_NUMBER = 16, 2**15 - 1
_MAX_TAGS = 8
_PLAIN = frozenset({0})
_SIGNS = {"mov": [1], "cvt": [1], "cvta": [1], "neg": [-1], "not": [-1], "mad": [0, 0, 1]}
_SIGNS |= {"add": [1, 1], "or": [1, 1], "sub": [1, -1]}
_INTEGERS = frozenset({"b32", "s32", "u32", "b64", "s64", "u64"})
_NO_RESULT = frozenset({"bra", "brx", "call", "nanosleep"})


def tag_of(number: int) -> int:
    """Return the tag of an origin. The square keeps a sum of other tags from equalling it."""
    return 1 + (number << NUMBER_SHIFT) + (number * number << 2 * NUMBER_SHIFT)


def number_of(tag: int) -> int | None:
    """Return the number of the origin that has a tag, if there is one."""
    number = tag >> NUMBER_SHIFT & MAX_NUMBER
    return number if tag == tag_of(number) else None


def sums(instruction: Instruction) -> list[Sum]:
    """Return what the tag of an instruction's result is the sum of. ``selp`` has two sums."""
    operation, sources = instruction.operation, instruction.operands[1:]
    if not sources or not _INTEGERS.issuperset(instruction.types):
        return [[]]
    if operation == "selp":
        return [[(1, source)] for source in sources[:2]]
    if operation in _SIGNS and isinstance(instruction.operands[0], Name):
        return [[term for term in zip(_SIGNS[operation], sources, strict=False) if term[0]]]
    return [[]]


def results(instruction: Instruction) -> list[Register]:
    """Return the registers that an instruction writes, other than by a call."""
    first = instruction.operands[:1]
    is_barrier = instruction.operation in ("bar", "barrier") and "red" not in instruction.modifiers
    if not first or isinstance(first[0], Address) or is_barrier:
        return []
    return [] if instruction.operation in _NO_RESULT else registers(instruction.scope, *first)


def registers(scope: Scope, *operands: Operand) -> list[Register]:
    """Return the registers in some operands."""
    found = ((name.text, scope.find(name.text)) for name in names_in(*operands))
    return [
        (name, kind) for name, kind in found if isinstance(kind, Storage) and kind.space == "reg"
    ]


class Origins:
    """The tags that each register of one function may have, whatever path is taken.

    ``variables`` numbers what has an address, and ``pointers`` the parameters that hold one.
    """

    def __init__(
        self, function: Function, variables: Mapping[Storage, int], pointers: Mapping[Storage, int]
    ) -> None:
        self._function, self._variables, self._pointers = function, variables, pointers
        self._tags: dict[Register, Tags] = {}
        readers = defaultdict(list)
        for instruction in function.instructions:
            for _, source in itertools.chain(*sums(instruction)):
                for register in registers(instruction.scope, source):
                    readers[register].append(instruction)
        waiting = function.instructions[::-1]
        while waiting:
            instruction = waiting.pop()
            new = self.of_result(instruction)
            for register in results(instruction):
                old = self.of_register(register)
                if (merged := _either(old, new)) != old:
                    self._tags[register] = merged
                    waiting += readers[register]

    def numbers(self, scope: Scope, operand: Operand) -> set[int] | None:
        """Return the origins that an address may have; ``None`` unless all of them are known."""
        found = [number_of(tag) for tag in self.of_operand(scope, operand) or _PLAIN]
        return None if None in found else {number for number in found if number is not None}

    def of_register(self, register: Register) -> Tags:
        return self._tags.get(register, frozenset())

    def of_operand(self, scope: Scope, operand: Operand) -> Tags:
        name = operand.base if isinstance(operand, Address) else operand
        found = scope.find(name.text) if isinstance(name, Name) else None
        if not (isinstance(name, Name) and isinstance(found, Storage)):
            return _PLAIN
        if found.space == "reg":
            return self.of_register((name.text, found))
        return frozenset({tag_of(self._variables[found])}) if found in self._variables else _PLAIN

    def of_result(self, instruction: Instruction) -> Tags:
        if instruction.operation == "ld" and instruction.space == "param":
            return self._of_parameter(instruction)
        result: Tags = frozenset()
        for terms in sums(instruction):
            total = _PLAIN
            for sign, operand in terms:
                if (tags := self.of_operand(instruction.scope, operand)) is None:
                    return None
                total = frozenset(left + sign * right for left in total for right in tags)
            result = _either(result, total)
        return result

    def _of_parameter(self, load: Instruction) -> Tags:
        address = load.operands[-1]
        base = address.base if isinstance(address, Address) else None
        found = load.scope.find(base.text) if base else None
        if not isinstance(found, Storage) or found.space != "param":
            return _PLAIN
        if load.types not in (["b64"], ["u64"], ["s64"]):
            return _PLAIN
        if found in self._pointers:
            return frozenset({tag_of(self._pointers[found])})
        return _PLAIN if self._function.is_entry and found in self._function.parameters else None


def _either(one: Tags, other: Tags) -> Tags:
    return None if one is None or other is None or len(one | other) > _MAX_TAGS else one | other
