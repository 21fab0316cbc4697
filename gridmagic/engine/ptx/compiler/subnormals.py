"""Find the floats that need no flushing. CuPy has every float32 operation flush its operands."""

from __future__ import annotations

from collections import defaultdict

from gridmagic.languages.ptx.origins import Register, registers, results
from gridmagic.languages.ptx.syntax import BITS, Function, Instruction, Name, Number, Operand


def never_subnormal(function: Function) -> set[Register]:
    """Return the registers that only get flushed results, normal constants, or copies of those."""
    copies: dict[Register, list[Register]] = defaultdict(list)
    written, doubtful = set(), []
    for instruction in function.instructions:
        written.update(targets := results(instruction))
        if instruction.operation in ("mov", "selp") and _gives_32_bits(instruction, targets):
            for source in instruction.operands[1:3]:
                if isinstance(source, Name) and (found := registers(instruction.scope, source)):
                    copies[found[0]] += targets
                elif not is_normal(source):
                    doubtful += targets
        elif not _flushes(instruction):
            doubtful += targets
    while doubtful:
        written.discard(register := doubtful.pop())
        doubtful += copies.pop(register, ())
    return written


def is_normal(operand: Operand) -> bool:
    """Whether an operand is a float32 constant that is zero or normal."""
    if not isinstance(operand, Number) or operand.float_bits != 32:
        return False
    return not 0 < abs(operand.as_float) < 2.0**-126


def _gives_32_bits(instruction: Instruction, targets: list[Register]) -> bool:
    return len(targets) == 1 and [BITS[type_] for type_ in instruction.types] == [32]


def _flushes(instruction: Instruction) -> bool:
    is_float = instruction.types[:1] == ["f32"] and instruction.operation != "slct"
    return is_float and "ftz" in instruction.modifiers
