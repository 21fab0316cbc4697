"""Logic, shifts and bit fields."""

from __future__ import annotations

from gridmagic.engine.ptx.compiler.builder import BIT, INT, Builder, Value, constant
from gridmagic.engine.ptx.compiler.code import Code, emits
from gridmagic.engine.ptx.instructions.integers import INTEGERS
from gridmagic.languages.ptx.syntax import Number, Operand

_BITS = ["b16", "b32", "b64"]
_PERMUTATIONS = {
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}
"""The four selectors that each mode of ``prmt`` chooses among."""


def logic(b: Builder, name: str, left: Value, right: Value) -> Value:
    return {"and": b.and_, "or": b.or_, "xor": b.xor}[name](left, right)


@emits("and or xor", [*_BITS, "pred"])
def _logic(code: Code, target: Operand, first: Operand, second: Operand) -> None:
    code.write(target, logic(code.b, code.instruction.operation, *code.read_all(first, second)))


@emits("not", [*_BITS, "pred"])
def _not(code: Code, target: Operand, source: Operand) -> None:
    code.write(target, code.b.not_(code.read(source, code.type)))


@emits("cnot", _BITS)
def _is_zero(code: Code, target: Operand, source: Operand) -> None:
    code.write(target, code.b.compare("==", code.read(source, code.type), 0))


@emits("lop3", ["b32"])
def _by_table(
    code: Code, target: Operand, x: Operand, y: Operand, z: Operand, table: Number
) -> None:
    b, values, result = code.b, code.read_all(z, y, x), INT(0)
    for row in range(8):
        if table.value >> row & 1:
            one, two, three = (v if row >> i & 1 else b.not_(v) for i, v in enumerate(values))
            result = b.or_(result, b.and_(one, b.and_(two, three)))
    code.write(target, result)


@emits("shl shr", [*_BITS, *INTEGERS])
def _shift(code: Code, target: Operand, source: Operand, amount: Operand) -> None:
    how = "shl" if code.instruction.operation == "shl" else "ashr" if code.signed else "lshr"
    code.write(
        target, _shifted(code.b, how, code.read(source, code.type), code.read(amount, "u32"))
    )


def _shifted(b: Builder, how: str, value: Value, amount: Value) -> Value:
    """Shift by any amount. One past the width shifts everything out."""
    bits = value.type.width
    if isinstance(known := getattr(amount, "constant", None), int) and known < bits:
        return getattr(b, how)(value, value.type(known))
    result = getattr(b, how)(value, b.resize(b.least(amount, bits - 1), bits))
    return (
        result if how == "ashr" else b.select(b.compare("<", amount, bits), result, value.type(0))
    )


def _ones(b: Builder, type_: Value, count: Value) -> Value:
    """Return a mask of the lowest bits."""
    return b.not_(_shifted(b, "shl", constant(type_, -1), count))


def _count(code: Code, operand: Operand) -> Value:
    """Read a number of bits, under ``.clamp`` or ``.wrap``."""
    value = code.read(operand, "u32")
    return code.b.least(value, 32) if code.has("clamp") else code.b.masked(value, 31)


@emits("shf", ["b32"], "l r clamp wrap")
def _funnel(code: Code, target: Operand, low: Operand, high: Operand, amount: Operand) -> None:
    b = code.b
    both, count = b.joined(code.read_all(low, high)), b.resize(_count(code, amount), 64)
    shifted = b.shl(both, count) if code.has("l") else b.lshr(both, count)
    code.write(target, b.part(shifted, bool(code.has("l")), 32))


@emits("popc", ["b32", "b64"])
def _population(code: Code, target: Operand, source: Operand) -> None:
    code.write(target, code.b.intrinsic("ctpop", code.read(source, code.type)))


@emits("clz", ["b32", "b64"])
def _leading_zeros(code: Code, target: Operand, source: Operand) -> None:
    code.write(target, code.b.intrinsic("ctlz", code.read(source, code.type), BIT(0)))


@emits("brev", ["b32", "b64"])
def _reverse(code: Code, target: Operand, source: Operand) -> None:
    code.write(target, code.b.intrinsic("bitreverse", code.read(source, code.type)))


@emits("bfind", INTEGERS, "shiftamt")
def _highest_bit(code: Code, target: Operand, source: Operand) -> None:
    b, value = code.b, code.read(source, code.type)
    top = value.type.width - 1
    if code.signed:
        value = b.xor(value, b.ashr(value, value.type(top)))
    zeros = b.resize(b.intrinsic("ctlz", value, BIT(0)), 32)
    found = zeros if code.has("shiftamt") else b.sub(INT(top), zeros)
    code.write(target, b.select(b.compare("==", value, 0), constant(INT, -1), found))


@emits("fns", ["b32"])
def _nth_set_bit(code: Code, target: Operand, *sources: Operand) -> None:
    """Count set bits upwards from a base, or for a negative count downwards, by bisection."""
    b, (mask, base, offset) = code.b, code.read_all(*sources)
    down = b.compare("<", offset, 0, signed=True)
    flip = b.select(down, INT(31), INT(0))
    mask = b.select(down, b.intrinsic("bitreverse", mask), mask)
    wanted = b.select(b.compare("==", offset, 0), INT(1), constant(INT, -1))
    mask = b.and_(mask, _shifted(b, "shl", wanted, b.xor(base, flip)))
    count, position = b.most(b.select(down, b.neg(offset), offset), 1), INT(0)
    for step in (16, 8, 4, 2, 1):
        further = b.at(position, step)
        before = b.intrinsic("ctpop", b.and_(mask, _ones(b, INT, further)))
        position = b.select(b.compare("<", before, count), further, position)
    exists = b.compare(">=", b.intrinsic("ctpop", mask), count)
    code.write(target, b.select(exists, b.xor(position, flip), constant(INT, -1)))


@emits("bfe", INTEGERS)
def _extract(code: Code, target: Operand, source: Operand, start: Operand, length: Operand) -> None:
    b, value = code.b, code.read(source, code.type)
    position, count = (b.masked(code.read(each, "u32"), 0xFF) for each in (start, length))
    field = _shifted(b, "ashr" if code.signed else "lshr", value, position)
    code.write(target, _extended(b, field, count, signed=code.signed))


@emits("szext", ["s32", "u32"], "clamp wrap")
def _extend(code: Code, target: Operand, source: Operand, length: Operand) -> None:
    value = code.read(source, code.type)
    code.write(target, _extended(code.b, value, _count(code, length), signed=code.signed))


def _extended(b: Builder, value: Value, count: Value, *, signed: bool) -> Value:
    """Keep the lowest bits, and fill the rest with the sign or with zeros."""
    unused = b.intrinsic("usub.sat", INT(value.type.width), count)
    return _shifted(b, "ashr" if signed else "lshr", _shifted(b, "shl", value, unused), unused)


@emits("bfi", ["b32", "b64"])
def _insert(code: Code, target: Operand, source: Operand, into: Operand, *where: Operand) -> None:
    b, (field, whole) = code.b, code.read_all(source, into)
    position, count = (b.masked(code.read(each, "u32"), 0xFF) for each in where)
    mask = _shifted(b, "shl", _ones(b, whole.type, count), position)
    moved = _shifted(b, "shl", field, position)
    code.write(target, b.or_(b.and_(moved, mask), b.and_(whole, b.not_(mask))))


@emits("bmsk", ["b32"], "clamp wrap")
def _mask(code: Code, target: Operand, start: Operand, length: Operand) -> None:
    ones = _ones(code.b, INT, _count(code, length))
    code.write(target, _shifted(code.b, "shl", ones, _count(code, start)))


@emits("prmt", ["b32"], " ".join(_PERMUTATIONS))
def _permute(code: Code, target: Operand, low: Operand, high: Operand, choice: Operand) -> None:
    b = code.b
    both, selector = b.joined(code.read_all(low, high)), code.read(choice, "b32")
    if mode := code.has(*_PERMUTATIONS):
        table = b.joined([b.resize(INT(each), 16) for each in _PERMUTATIONS[mode]])
        selector = b.lshr(table, b.resize(b.mul(b.masked(selector, 3), INT(16)), 64))
    chosen = []
    for index in range(4):
        position = b.resize(b.masked(b.part(selector, index, 4), 7), 64)
        byte = b.resize(b.lshr(both, b.mul(position, both.type(8))), 8)
        spreads_sign = b.part(selector, 4 * index + 3, 1)
        chosen.append(b.select(spreads_sign, b.ashr(byte, byte.type(7)), byte))
    code.write(target, b.joined(chosen))
