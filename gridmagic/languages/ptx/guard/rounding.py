"""Make sure that a guarded copy rounds as its original does.

The compilers turn ``a * b + c`` into one instruction that rounds once, but only if no branch lies
between the product and the sum, and a test is a branch. So floating-point arithmetic is put off
until after the tests of its operands, and the result is compared with the original.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from gridmagic.languages.postponing import Effects
from gridmagic.languages.ptx.origins import Register, registers, results
from gridmagic.languages.ptx.parser import parse
from gridmagic.languages.ptx.syntax import Function, Instruction, Label, Number, Operand
from gridmagic.model.guard import UnguardedError

_PRODUCT = re.compile(r"\b(?:mul|fma)\S*\.b?f(?:16|32|64)")
_BRANCHES = frozenset({"bra", "brx", "call", "ret", "exit", "trap"})
_ARITHMETIC = {
    *("add", "sub", "mul", "fma", "neg", "abs", "min", "max", "div"),
    *("rcp", "sqrt", "rsqrt", "ex2", "lg2", "sin", "cos", "cvt", "mov"),
    *("selp", "setp"),
}
_ROUNDINGS = frozenset({"rn", "rz", "rm", "rp"})


def effects_of(statement: Instruction | Label) -> Effects | None:
    """Describe a statement for ``postponed``."""
    if isinstance(statement, Label) or _ends_a_block(statement):
        return None
    used = frozenset(registers(statement.scope, *statement.operands))
    can_wait = (
        statement.operation in _ARITHMETIC and is_float(statement) and is_outermost(statement)
    )
    return Effects(used, frozenset(results(statement)), can_wait)


def is_float(instruction: Instruction) -> bool:
    return any(kind.startswith(("f", "bf")) for kind in instruction.types)


def is_outermost(instruction: Instruction) -> bool:
    """Whether an instruction is in its function's own scope, where any other may be put too."""
    parameters = instruction.scope.parent
    module = parameters and parameters.parent
    return not (module and module.parent)


def multiplies(code: str) -> bool:
    return bool(_PRODUCT.search(code))


def require_same(original: list[Function], guarded: str) -> None:
    """Raise ``UnguardedError`` unless the same products are, or can be, fused with their sums."""
    before, after = (
        Counter(each for function in functions for each in _Sums(function))
        for functions in (original, parse(guarded).functions)
    )
    unrolled_alike = before.total() == after.total()
    if before != after if unrolled_alike else before.keys() != after.keys():
        raise UnguardedError("a guarded copy might round a product and a sum differently")


def _ends_a_block(instruction: Instruction) -> bool:
    """The assembler takes an instruction with a condition for a branch around it."""
    return instruction.operation in _BRANCHES or instruction.guard is not None


class _Sums:
    """Describes each floating-point sum of a function by the products that go into it."""

    def __init__(self, function: Function) -> None:
        self._blocks: dict[Instruction, int] = {}
        self._writers: dict[Register, list[Instruction]] = defaultdict(list)
        self._readers: dict[Register, list[Instruction]] = defaultdict(list)
        block = 0
        for statement in function.body or ():
            if isinstance(statement, Instruction):
                self._blocks[statement] = block
                written = results(statement)
                for register in written:
                    self._writers[register].append(statement)
                for register in registers(statement.scope, *statement.operands[bool(written) :]):
                    self._readers[register].append(statement)
                block += _ends_a_block(statement)
            block += isinstance(statement, Label)

    def __iter__(self) -> Iterator[Hashable]:
        for each in filter(is_float, self._blocks):
            kind, sources = each.types[-1], each.operands[1:]
            if each.operation == "fma":
                rival = self._product(each, sources[2])
                yield kind, "fma", rival and (self._factors(each), self._factors(rival))
            elif each.operation in ("add", "sub"):
                products = [self._product(each, source) for source in sources]
                terms = [self._term(each, one, all(products)) for one in products]
                yield kind, each.operation, *(sorted(terms) if each.operation == "add" else terms)

    def _term(self, total: Instruction, product: Instruction | None, has_rival: bool) -> str:
        """Say what the assembler goes by, when it decides whether to fuse a product."""
        if not product:
            return ""
        uses = [use for register in results(product) for use in self._readers[register]]
        if any(use.operation not in ("add", "sub", "neg", "mov") for use in uses):
            return "needed by itself"
        near = [self._blocks[use] == self._blocks[product] for use in (total, *uses)]
        if not near[0] or not _ROUNDINGS.isdisjoint(total.modifiers):
            return "apart"
        return f"{len(uses) > 1} {all(near)} {self._factors(product) if has_rival else ''}"

    def _product(self, user: Instruction, operand: Operand) -> Instruction | None:
        source = self._source(user, operand)
        if source and source.operation == "mul" and _ROUNDINGS.isdisjoint(source.modifiers):
            return source
        return None

    def _factors(self, product: Instruction) -> tuple[bool, int]:
        """Tell a product from the other one in its sum, as far as unrolling leaves that alone."""
        factors = product.operands[1:3]
        return factors[0] == factors[1], sum(isinstance(each, Number) for each in factors)

    def _source(self, user: Instruction, operand: Operand) -> Instruction | None:
        """Return the one instruction that a value comes from, through copies and negations."""
        writers = [w for each in registers(user.scope, operand) for w in self._writers[each]]
        if len(writers) != 1:
            return None
        (writer,) = writers
        if writer.operation in ("mov", "neg") and writer is not user:
            return self._source(writer, writer.operands[1])
        return writer
