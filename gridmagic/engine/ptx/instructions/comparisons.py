"""Comparisons and selections."""

from __future__ import annotations

import math

from gridmagic.engine.ptx.compiler.builder import FLOAT, Value
from gridmagic.engine.ptx.compiler.code import Code, emits
from gridmagic.engine.ptx.compiler.registers import llvm_type
from gridmagic.engine.ptx.instructions.bits import logic
from gridmagic.engine.ptx.instructions.rounding import FLOATS, HALVES, flushed, read_floats
from gridmagic.languages.ptx.syntax import BITS, Group, Operand

_ORDERED = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "num": "ord"}
_UNORDERED = {f"{name}u": sign for name, sign in _ORDERED.items() if name != "num"} | {"nan": "uno"}
_UNSIGNED = {"lo": "<", "ls": "<=", "hi": ">", "hs": ">="}
_OPERATORS = _ORDERED | _UNORDERED | _UNSIGNED
_MODIFIERS = " ".join([*_OPERATORS, "and or xor ftz"])
_ONES = {"f32": 0x3F800000, "f16": 0x3C00, "bf16": 0x3F80}
"""The bits of 1.0, which ``set`` gives in a float."""


@emits("setp", BITS, _MODIFIERS)
def _set_predicate(code: Code, target: Operand, x: Operand, y: Operand, *also: Operand) -> None:
    holds = _compared(code, x, y)
    if isinstance(target, Group) and len(holds) == 1:
        holds.append(code.b.not_(holds[0]))
    targets = target.items if isinstance(target, Group) else [target]
    for each, value in zip(targets, _combined(code, holds, also), strict=True):
        code.write(each, value)


@emits("set", BITS, _MODIFIERS)
def _set(code: Code, target: Operand, x: Operand, y: Operand, *also: Operand) -> None:
    b, result = code.b, code.instruction.types[0]
    holds = _combined(code, _compared(code, x, y), also)
    lanes = [b.resize(each, BITS[result] // len(holds), signed=True) for each in holds]
    code.write(
        target, b.joined([b.masked(x, _ONES.get(result.removesuffix("x2"), -1)) for x in lanes])
    )


def _compared(code: Code, x: Operand, y: Operand) -> list[Value]:
    b, name = code.b, code.has(*_OPERATORS) or ""
    if code.type not in FLOATS:
        left, right = code.read_all(x, y)
        return [b.compare(_OPERATORS[name], left, right, code.signed and name not in _UNSIGNED)]
    compare = b.fcmp_unordered if name in _UNORDERED else b.fcmp_ordered
    lanes = zip(read_floats(code, x, code.type), read_floats(code, y, code.type), strict=True)
    return [compare(_OPERATORS[name], *pair) for pair in lanes]


def _combined(code: Code, holds: list[Value], also: tuple[Operand, ...]) -> list[Value]:
    if not (name := code.has("and", "or", "xor")):
        return holds
    return [logic(code.b, name, each, code.read(also[0], "pred")) for each in holds]


@emits("selp")
def _select(code: Code, target: Operand, x: Operand, y: Operand, condition: Operand) -> None:
    code.write(target, code.b.select(code.read(condition, "pred"), *code.read_all(x, y)))


@emits("slct", set(BITS) - set(HALVES), "ftz")
def _select_by_sign(code: Code, target: Operand, x: Operand, y: Operand, sign: Operand) -> None:
    b, value = code.b, code.read(sign, code.type)
    if value.type == FLOAT:
        value = flushed(b, value, "f32") if code.has("ftz") else value
        holds = b.fcmp_ordered(">=", value, FLOAT(0))
    else:
        holds = b.compare(">=", value, 0, signed=True)
    code.write(
        target, b.select(holds, *(code.read(each, code.instruction.types[0]) for each in (x, y)))
    )


@emits("testp", ["f32", "f64"], "finite infinite number notanumber normal subnormal")
def _classify(code: Code, target: Operand, source: Operand) -> None:
    b, value, type_ = code.b, code.read(source, code.type), llvm_type(code.type)
    size, infinity = b.intrinsic("fabs", value), type_(math.inf)
    finite = b.fcmp_ordered("<", size, infinity)
    subnormal = b.fcmp_ordered("!=", value, flushed(b, value, code.type))
    classes = {
        "finite": finite,
        "infinite": b.fcmp_ordered("==", size, infinity),
        "number": b.fcmp_ordered("ord", value, value),
        "notanumber": b.fcmp_unordered("uno", value, value),
        "normal": b.and_(finite, b.not_(subnormal)),  # PTX counts zero as normal.
        "subnormal": subnormal,
    }
    code.write(target, classes[code.has(*classes) or ""])
