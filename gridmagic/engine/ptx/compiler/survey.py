"""What has to be known of a kernel's functions before any of them is translated."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property

from gridmagic.engine.ptx import addresses
from gridmagic.languages.ptx.origins import Origins, Register, registers, results
from gridmagic.languages.ptx.syntax import (
    Function,
    Group,
    Instruction,
    Label,
    Name,
    Operand,
    Storage,
)

_WAITS = frozenset({"bar", "barrier", "shfl", "vote", "match", "redux", "activemask"})
_ACCESSES = frozenset({"ld", "ldu", "st", "atom", "red", "cp"})
_WRITES = frozenset({"st", "atom", "red", "cp", "call"})
_STRONG = frozenset({"volatile", "relaxed", "acquire", "mmio"})


class Survey:
    """One function: where its pointers come from, its loops, and where it may pause."""

    def __init__(
        self,
        function: Function,
        numbers: Mapping[Storage, int],
        pointers: Mapping[Storage, int],
        *,
        in_step: bool,
    ) -> None:
        self.function, self._in_step = function, in_step
        self.body = function.body or []
        given = () if function.is_entry else (*function.results, *function.parameters)
        own = [one for one in self.body if isinstance(one, Storage)]
        stacked = [one for one in (*given, *own) if one.space in ("local", "param")]
        self.offsets, self.local_size = addresses.packed(stacked, tagged=True)
        """Where its parameters and local arrays are in its part of the thread's local memory."""
        self.numbers = {**numbers, **dict.fromkeys(stacked, addresses.LOCAL)}
        self.origins = Origins(function, self.numbers, pointers)
        self.callees: dict[Instruction, list[Survey]] = {}
        """The functions that each call may lead to."""
        self.pauses = False
        """Whether it or anything that it calls may pause."""

    @cached_property
    def loops(self) -> dict[Instruction, range]:
        """Each branch that may go back, with the positions in the body that it repeats."""
        positions: dict[object, int] = {}
        found = {}
        for position, statement in enumerate(self.body):
            positions[statement] = position
            if isinstance(statement, Instruction):
                earlier = [positions[one] for one in targets(statement) if one in positions]
                if earlier:
                    found[statement] = range(min(earlier), position + 1)
        return found

    @cached_property
    def read(self) -> set[Register]:
        """The registers that some instruction reads."""
        return {one for instruction in self.function.instructions for one in reads(instruction)}

    @cached_property
    def polls(self) -> set[Instruction]:
        """The instructions that may be repeated until another thread has written something."""
        depth = [0] * (len(self.body) + 1)
        for loop in self.loops.values():
            depth[loop.start] += 1
            depth[loop.stop] -= 1
        found, inside = set(), int(not self.function.is_entry)  # Its caller may be in a loop.
        for statement, change in zip(self.body, depth, strict=False):
            inside += change
            if inside and isinstance(statement, Instruction) and self._shows_others(statement):
                found.add(statement)
        return found

    @cached_property
    def waits(self) -> set[Instruction]:
        """Those of the polls that are in a loop which writes nothing."""
        found = set()
        for loop in self.loops.values() if self.polls else ():
            inside = [
                one for one in self.body[loop.start : loop.stop] if isinstance(one, Instruction)
            ]
            if _WRITES.isdisjoint(one.operation for one in inside):
                found |= self.polls.intersection(inside)
        return found

    def steps_before(self, instruction: Instruction) -> bool:
        """Whether every thread pauses here, so that a block's threads run in step."""
        accesses = instruction.operation in _ACCESSES
        accesses &= instruction.space in (None, "global", "shared")
        return self._in_step and (accesses or instruction in self.loops)

    def converges_before(self, instruction: Instruction) -> bool:
        """Whether a warp's threads come together here.

        Code that uses ``volatile`` shared memory in place of ``__syncwarp`` relies on that.
        """
        return "volatile" in instruction.modifiers and instruction.space == "shared"

    def gives_way_before(self, instruction: Instruction) -> bool:
        return not self._in_step and instruction in self.polls

    def may_pause(self, instruction: Instruction) -> bool:
        return (
            instruction.operation in _WAITS
            or self.steps_before(instruction)
            or self.converges_before(instruction)
            or self.gives_way_before(instruction)
            or any(callee.pauses for callee in self.callees.get(instruction, ()))
        )

    @cached_property
    def lasting(self) -> dict[Register, None]:
        """The registers that may carry a value past a label, a call or a pause."""
        found: dict[Register, None] = {}
        written: set[Register] = set()
        for statement in self.body:
            if isinstance(statement, Label):
                written = set()
            elif isinstance(statement, Instruction):
                if statement.operation == "call" or self.may_pause(statement):
                    written = set()
                found |= {one: None for one in reads(statement) if one not in written}
                if statement.guard:
                    found |= dict.fromkeys(results(statement))
                written.update(results(statement))
        return found

    def _shows_others(self, instruction: Instruction) -> bool:
        if instruction.operation == "atom":
            return not self.read.isdisjoint(results(instruction))
        strong = not _STRONG.isdisjoint(instruction.modifiers) and instruction.space != "local"
        waits = instruction.operation in ("membar", "fence", "nanosleep")
        return waits or (instruction.operation == "ld" and strong)


def reads(instruction: Instruction) -> list[Register]:
    """Return the registers that an instruction reads."""
    operands = instruction.operands[1 if results(instruction) else 0 :]
    return registers(instruction.scope, *filter(None, [instruction.guard]), *operands)


def targets(instruction: Instruction) -> Iterator[Label]:
    """Yield the labels that an instruction may branch to."""
    if instruction.operation in ("bra", "brx"):
        for operand in instruction.operands[-1:]:
            label = instruction.scope.find(operand.text) if isinstance(operand, Name) else None
            if isinstance(label, Label):
                listed = [instruction.scope.find(name.text) for name in label.targets]
                yield from (one for one in listed or [label] if isinstance(one, Label))


def call_parts(call: Instruction) -> tuple[tuple[Operand, ...], str, tuple[Operand, ...]]:
    """Return what takes a call's results, the name or register of its function, and arguments."""
    position, name = next((i, one) for i, one in enumerate(call.operands) if isinstance(one, Name))
    before, after = (
        tuple(item for group in side if isinstance(group, Group) for item in group.items)
        for side in (call.operands[:position], call.operands[position:])
    )
    return before, name.text, after
