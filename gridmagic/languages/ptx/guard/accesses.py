"""Find a function's memory accesses, and the order in which to test them.

A branch between two loads keeps them from being in flight together, which is most of what a test
costs. So where a bad access ends the thread, tests move up to the start of a stretch of straight
code, and those of one register are made as one.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from gridmagic.languages.ptx.guard.rounding import is_float, is_outermost
from gridmagic.languages.ptx.origins import Register, registers, results
from gridmagic.languages.ptx.syntax import BITS, Address, Instruction, Label, Name

MAX_TESTS = 8
"""How many tests move to the start of one stretch. Each keeps an address in registers."""

MAX_LENGTH = 400
"""How many instructions a stretch may have, as each access looks back over all of them."""

_PLAIN_ACCESSES = frozenset({"ld", "ldu", "st", "atom", "red"})
_HARMLESS = frozenset({"prefetch", "prefetchu", "tex", "tld4", "txq", "suld", "sust", "suq"})
_MOVABLE = {
    *("mov", "cvt", "cvta", "add", "sub", "mul", "mad", "neg", "not"),
    *("and", "or", "xor", "shl", "shr", "min", "max", "selp", "setp"),
    *("bfi", "bfe"),
}
_ENDS_A_STRETCH = {
    *("bra", "brx", "call", "ret", "exit", "trap", "bar", "barrier", "mbarrier"),
}


@dataclass(frozen=True)
class MemoryAccess:
    """A load, a store or an atomic operation at ``[base+offset]``."""

    instruction: Instruction
    base: Name
    offset: int
    width: int

    @property
    def end(self) -> int:
        """The offset up to which its array must reach.

        An atomic on a byte or a half is made of a load and a swap of the whole word around it.
        """
        is_word = self.width <= 4 and self.instruction.operation != "st"
        return self.offset + (1 if is_word else self.width)


Step = Instruction | Label | list[MemoryAccess]
"""A statement, or the test of some accesses."""


@dataclass
class _Stretch:
    """Straight code, and what is to come first in it: arithmetic, and tests of accesses."""

    early: list[Step] = field(default_factory=list)
    late: list[Instruction] = field(default_factory=list)
    tests: dict[tuple[Name, str | None], list[MemoryAccess]] = field(default_factory=dict)
    """The tests that a further access by the same register may join."""

    def take(self, access: MemoryAccess) -> bool:
        """Test an access at the start, if its address can be known there."""
        instruction = access.instruction
        needed = self._computing(set(registers(instruction.scope, access.base)))
        if needed is None:
            return False
        key = access.base, instruction.space
        if needed or key not in self.tests:
            if sum(isinstance(each, list) for each in self.early) == MAX_TESTS:
                return False
            self.late = [each for each in self.late if each not in needed]
            written = {name for each in needed for name, _ in results(each)}
            self.tests = {
                old: test for old, test in self.tests.items() if old[0].text not in written
            }
            self.tests[key] = []
            self.early += [*needed, self.tests[key]]
        self.tests[key].append(access)
        return True

    def _computing(self, wanted: set[Register]) -> list[Instruction] | None:
        """Return the late instructions that some registers depend on, if all can come early."""
        needed: list[Instruction] = []
        overwritten: set[Register] = set()
        for instruction in reversed(self.late):
            written = set(results(instruction))
            if written.isdisjoint(wanted):
                if overwritten and not overwritten.isdisjoint(_mentioned(instruction)):
                    return None
            elif _is_movable(instruction):
                needed.append(instruction)
                wanted |= _mentioned(instruction)
                overwritten |= written
            else:
                return None
        return needed[::-1]


def touches_memory(instruction: Instruction) -> bool:
    return (
        instruction.space != "param"
        and instruction.operation not in _HARMLESS
        and any(isinstance(operand, Address) for operand in instruction.operands)
    )


def as_access(instruction: Instruction) -> MemoryAccess | None:
    """Describe an instruction that touches memory, unless it is one such as a matrix's load."""
    address, *others = (each for each in instruction.operands if isinstance(each, Address))
    if others or not address.base or instruction.operation not in _PLAIN_ACCESSES:
        return None
    if not instruction.types or "shared::cluster" in instruction.modifiers:
        return None
    width = instruction.lanes * BITS[instruction.types[-1]] // 8
    return MemoryAccess(instruction, address.base, address.offset, width)


def scheduled(
    statements: Iterable[Instruction | Label], accesses: Mapping[Instruction, MemoryAccess]
) -> tuple[list[Step], set[Instruction]]:
    """Return the statements with the accesses' tests among them, and those that were moved up."""
    stretches = [current := _Stretch()]
    for statement in statements:
        if not isinstance(statement, Instruction):
            stretches += [_Stretch(early=[statement]), current := _Stretch()]
            continue
        access = accesses.get(statement)
        ends = not is_outermost(statement) or statement.operation in _ENDS_A_STRETCH
        alone = ends or (access and statement.guard)
        if alone or (access and not current.take(access)):
            stretches.append(current := _Stretch())
            if access:
                current.take(access)
        current.late.append(statement)
        if alone or len(current.late) == MAX_LENGTH:
            stretches.append(current := _Stretch())
    moved = {step for each in stretches for step in each.early if isinstance(step, Instruction)}
    return [step for each in stretches for step in (*each.early, *each.late)], moved


def _is_movable(instruction: Instruction) -> bool:
    return (
        instruction.operation in _MOVABLE
        and not instruction.guard
        and "cc" not in instruction.modifiers
        and not is_float(instruction)
    )


def _mentioned(instruction: Instruction) -> set[Register]:
    guard = filter(None, [instruction.guard])
    return set(registers(instruction.scope, *instruction.operands, *guard))
