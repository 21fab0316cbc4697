"""Integer arithmetic. Where LLVM leaves a result undefined, these give a GPU's."""

from __future__ import annotations

from functools import partial

from gridmagic.engine.ptx.compiler.builder import Builder, Value, constant
from gridmagic.engine.ptx.compiler.code import Code, emits
from gridmagic.engine.ptx.compiler.registers import CARRY
from gridmagic.languages.ptx.syntax import Operand

INTEGERS = [f"{sign}{bits}" for sign in "su" for bits in (16, 32, 64)]
_WORDS = ["s32", "u32"]


def clamped(b: Builder, value: Value, bits: int, *, signed: bool, was_signed: bool = True) -> Value:
    """Return the integer of a width and signedness that is nearest to a value."""
    wide = b.resize(value, max(value.type.width, bits) * 2, signed=was_signed)
    low, high = (-(1 << bits - 1), (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)
    return b.resize(b.least(b.most(wide, low, signed=True), high, signed=True), bits)


@emits("add sub addc subc", INTEGERS, "sat cc")
def _add(code: Code, target: Operand, first: Operand, second: Operand) -> None:
    code.write(target, _sum(code, *code.read_all(first, second)))


def _sum(code: Code, left: Value, right: Value) -> Value:
    """Add or subtract, with the carry or the saturation that the instruction asks for."""
    b, operation, bits = code.b, code.instruction.operation, left.type.width
    name = "sub" if operation.startswith("sub") else "add"
    if code.has("sat"):
        return b.intrinsic(f"s{name}.sat", left, right)
    terms = [left, right, *([code.value_of(CARRY)] if operation.endswith("c") else [])]
    total, *rest = (b.resize(term, bits * 2 if code.has("cc") else bits) for term in terms)
    for term in rest:
        total = getattr(b, name)(total, term)
    if code.has("cc"):
        code.assign(CARRY, b.part(total, bits, 1))
    return b.resize(total, bits)


@emits("mul mad madc", INTEGERS, "lo hi wide sat cc")
def _multiply(code: Code, target: Operand, first: Operand, second: Operand, *more: Operand) -> None:
    b, (left, right) = code.b, code.read_all(first, second)
    bits = left.type.width
    if code.has("hi", "wide"):
        left, right = (b.resize(each, 2 * bits, signed=code.signed) for each in (left, right))
    product = b.mul(left, right)
    _accumulate(code, target, b.part(product, 1, bits) if code.has("hi") else product, more)


@emits("mul24 mad24", _WORDS, "lo hi sat")
def _multiply24(
    code: Code, target: Operand, first: Operand, second: Operand, *more: Operand
) -> None:
    b, factors = code.b, code.read_all(first, second)
    product = b.mul(*(b.resize(b.resize(each, 24), 64, signed=code.signed) for each in factors))
    shifted = b.lshr(product, product.type(16 if code.has("hi") else 0))
    _accumulate(code, target, b.resize(shifted, 32), more)


def _accumulate(code: Code, target: Operand, product: Value, more: tuple[Operand, ...]) -> None:
    if code.instruction.operation.startswith("mad"):
        (addend,) = more
        product = _sum(code, product, code.read(addend, f"b{product.type.width}"))
    code.write(target, product)


@emits("div rem", INTEGERS)
def _divide(code: Code, target: Operand, first: Operand, second: Operand) -> None:
    """A division by zero gives all ones, and the least integer divided by -1 wraps around."""
    b, (left, right) = code.b, code.read_all(first, second)
    unsafe = by_zero = b.compare("==", right, 0)
    if code.signed:
        least = b.compare("==", left, 1 << left.type.width - 1)
        unsafe = b.or_(by_zero, b.and_(least, b.compare("==", right, -1)))
    divide = getattr(b, code.type[0] + code.instruction.operation)
    result = divide(left, b.select(unsafe, right.type(1), right))
    code.write(target, b.select(by_zero, constant(left.type, -1), result))


@emits("abs neg", ["s16", "s32", "s64"])
def _sign(code: Code, target: Operand, source: Operand) -> None:
    b, value = code.b, code.read(source, code.type)
    negated = b.neg(value)
    is_abs = code.instruction.operation == "abs"
    code.write(target, b.most(value, negated, signed=True) if is_abs else negated)


@emits("min max", INTEGERS, "relu")
def _extreme(code: Code, target: Operand, first: Operand, second: Operand) -> None:
    b = code.b
    result = b.intrinsic(code.type[0] + code.instruction.operation, *code.read_all(first, second))
    code.write(target, b.most(result, 0, signed=True) if code.has("relu") else result)


@emits("sad", INTEGERS)
def _distance(code: Code, target: Operand, *sources: Operand) -> None:
    b, (left, right, addend) = code.b, code.read_all(*sources)
    distance = b.sub(b.most(left, right, code.signed), b.least(left, right, code.signed))
    code.write(target, b.add(distance, addend))


@emits("add min max", ["s16x2", "u16x2"], "relu")
def _in_pairs(code: Code, target: Operand, first: Operand, second: Operand) -> None:
    b, name, operands = code.b, code.instruction.operation, code.read_all(first, second)
    compute = b.add if name == "add" else partial(b.intrinsic, code.type[0] + name)
    halves = [compute(*(b.part(each, index, 16) for each in operands)) for index in range(2)]
    if code.has("relu"):
        halves = [b.most(half, 0, signed=True) for half in halves]
    code.write(target, b.joined(halves))


@emits("vabsdiff2 vabsdiff4", _WORDS, "sat add")
def _distances(code: Code, target: Operand, *sources: Operand) -> None:
    b, (left, right, total) = code.b, code.read_all(*sources)
    count, signs = int(code.instruction.operation[-1]), [t == "s32" for t in code.instruction.types]
    bits, parts = 32 // count, []
    for index in range(count):
        pair = zip((left, right), signs[1:], strict=True)
        difference = b.sub(*(b.resize(b.part(x, index, bits), 32, signed=s) for x, s in pair))
        distance = b.most(difference, b.neg(difference), signed=True)
        distance = clamped(b, distance, bits, signed=signs[0]) if code.has("sat") else distance
        total = b.add(total, b.resize(distance, 32))
        parts.append(b.resize(distance, bits))
    code.write(target, total if code.has("add") else b.joined(parts))


@emits("dp4a dp2a", _WORDS, "lo hi")
def _dot(code: Code, target: Operand, *sources: Operand) -> None:
    b, (left, right, total) = code.b, code.read_all(*sources)
    count = 4 if code.instruction.operation == "dp4a" else 2
    left_signed, right_signed = (type_ == "s32" for type_ in code.instruction.types)
    for index in range(count):
        one = b.resize(b.part(left, index, 32 // count), 32, signed=left_signed)
        other = b.part(right, index + (2 if code.has("hi") else 0), 8)
        total = b.add(total, b.mul(one, b.resize(other, 32, signed=right_signed)))
    code.write(target, total)
