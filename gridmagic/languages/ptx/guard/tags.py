"""Carry a pointer's tag beside it, where only a run can tell which array it points into.

That is so after a choice between two pointers, and in a function that was not inlined. Such a
function gets one more parameter, a tag, for each that might be a pointer.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from gridmagic.languages.ptx.origins import Origins, Register, Sum, registers, results, sums
from gridmagic.languages.ptx.syntax import (
    Address,
    Function,
    Group,
    Instruction,
    Name,
    Operand,
    Scope,
    Storage,
)


def tagged_parameters(function: Function) -> list[int]:
    """Return the positions of the parameters that come with a tag."""
    return [
        position
        for position, parameter in enumerate(function.parameters)
        if not function.is_entry and parameter.size == 8 and not parameter.shape
    ]


def added_parameters(function: Function) -> str:
    return "".join(f", .param .b64 gm_given{each}" for each in tagged_parameters(function))


class Carrier:
    """Writes the PTX that keeps the tags of one function's registers."""

    def __init__(self, function: Function, origins: Origins) -> None:
        self._function, self._origins = function, origins
        self.registers: dict[Register, str] = {}
        """The register that holds the tag of each that needs one."""
        self._writers: dict[Register, list[Instruction]] = defaultdict(list)
        self._passed: dict[object, Operand] = {}
        for instruction in function.instructions:
            for register in results(instruction):
                self._writers[register].append(instruction)
            if instruction.operation == "st" and instruction.space == "param":
                self._passed[_parameter(instruction, 0)] = instruction.operands[1]

    def tag(self, scope: Scope, operand: Operand) -> str:
        """Return the number or the register that holds an operand's tag."""
        tags = self._origins.of_operand(scope, operand)
        if tags is not None and len(tags) < 2:
            return str(next(iter(tags), 0) % 2**64)
        (register,) = registers(scope, operand)
        return self.registers.setdefault(register, f"gm_tag{len(self.registers)}")

    def call(self, call: Instruction, callee: Function, text: str) -> str:
        """Return a call that passes tags too."""
        given = [each for each in call.operands if isinstance(each, Group)][-1].items
        lines, names = [], ""
        for position in tagged_parameters(callee):
            argument = given[position]
            found = call.scope.find(argument.text) if isinstance(argument, Name) else None
            tag = self.tag(call.scope, self._passed.get(found, argument))
            lines.append(f".param .b64 gm_pass{position}; st.param.b64 [gm_pass{position}], {tag};")
            names += f", gm_pass{position}"
        before, _, after = text.rpartition(")")
        return "\n".join(["{", *lines, f"{before}{names}){after}", "}"])

    def updates(self) -> Iterator[tuple[Instruction, str]]:
        """Yield what is to come before each instruction that changes a tag that was asked for."""
        done = 0
        while waiting := list(self.registers.items())[done:]:
            done += len(waiting)
            for register, target in waiting:
                for writer in self._writers[register]:
                    guard = f"@{written(writer.guard)} " if writer.guard else ""
                    yield writer, f"{self._new_tag(writer)}\n{guard}mov.b64 {target}, gm_sum0;"

    def _new_tag(self, writer: Instruction) -> str:
        """Return PTX that puts the tag of an instruction's result in ``gm_sum0``."""
        tags = self._origins.of_result(writer)
        if tags is not None and len(tags) < 2:
            return f"mov.b64 gm_sum0, {next(iter(tags), 0) % 2**64};"
        if writer.operation == "ld":
            for position in tagged_parameters(self._function):
                if self._function.parameters[position] is _parameter(writer, -1):
                    return f"ld.param.b64 gm_sum0, [gm_given{position}];"
        choices = enumerate(sums(writer))
        lines = [self._sum(f"gm_sum{number}", writer.scope, terms) for number, terms in choices]
        if len(lines) == 2 and isinstance(choice := writer.operands[-1], Name):
            lines.append(f"selp.b64 gm_sum0, gm_sum0, gm_sum1, {written(choice)};")
        return "\n".join(lines)

    def _sum(self, target: str, scope: Scope, terms: Sum) -> str:
        steps = (
            f" {'add' if sign > 0 else 'sub'}.s64 {target}, {target}, {self.tag(scope, operand)};"
            for sign, operand in terms
        )
        return f"mov.b64 {target}, 0;" + "".join(steps)


def written(predicate: Name) -> str:
    return "!" * predicate.negated + predicate.text


def _parameter(instruction: Instruction, position: int) -> Storage | None:
    address = instruction.operands[position]
    base = address.base if isinstance(address, Address) else None
    found = instruction.scope.find(base.text) if base else None
    return found if isinstance(found, Storage) else None
