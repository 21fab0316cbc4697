"""The floating-point formats, their rounding modes, and the flushing of subnormals.

A half is computed as a double, which holds its sums and products exactly, and is rounded once.
The conversions are written out, since LLVM would call helpers that a process need not have.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

from llvmlite import ir

from gridmagic.engine.ptx.compiler.builder import DOUBLE, FLOAT, INT, VOID, WORD, Builder, Value
from gridmagic.engine.ptx.compiler.code import Code
from gridmagic.engine.ptx.compiler.subnormals import is_normal
from gridmagic.languages.ptx.syntax import Operand

HALVES = {"f16": (10, 15), "bf16": (7, 127)}
"""The bits of each one's fraction, and the bias of its exponent."""
FLOATS = ["f32", "f64", *HALVES, "f16x2", "bf16x2"]
MODES = {"rz": "trunc", "rn": "rint", "rp": "ceil", "rm": "floor"}
"""In the order of ``llvm.set.rounding``, each with the function that rounds to an integer so."""

_SHORT = ir.IntType(16)
_LEAST_NORMAL = {"f16": 2.0**-14, "bf16": 2.0**-126, "f32": 2.0**-126, "f64": 2.0**-1022}


def read_floats(code: Code, operand: Operand, type_: str) -> list[Value]:
    """Read the one or two floats of an operand, flushed if the instruction says so."""
    b, value, each = code.b, code.read(operand, type_), type_.removesuffix("x2")
    values = [value]
    if each in HALVES:
        values = [widened(b, b.part(value, i, 16), each) for i in range(value.type.width // 16)]
    known = each == "f32" and (is_normal(operand) or code.register(operand) in code.never_subnormal)
    if _flushes(code, each) and not known:
        return [flushed(b, value, each) for value in values]
    return values


def finished(code: Code, values: Sequence[Value], type_: str) -> Value:
    """Round, clamp and flush results as the instruction says, and return a register's worth."""
    b, each, done = code.b, type_.removesuffix("x2"), []
    flushes = _flushes(code, each)
    for value in values:
        zero, one = value.type(0), value.type(1)
        if code.has("sat"):
            value = b.select(b.fcmp_ordered(">", value, zero), value, zero)
            value = b.select(b.fcmp_ordered(">", value, one), one, value)
        if code.has("relu"):
            value = b.select(b.fcmp_ordered("<=", value, zero), zero, value)
        if each in HALVES:
            value = narrowed(b, value, each, code.has(*MODES) or "rn")
            if flushes:
                is_subnormal = b.compare("<", b.masked(value, 0x7FFF), 1 << HALVES[each][0])
                value = b.select(is_subnormal, b.masked(value, 0x8000), value)
        elif flushes:
            value = flushed(b, value, each)
        done.append(value)
    return done[0] if len(done) == 1 else b.joined(done)


def in_mode(code: Code, compute: Callable[..., Value], *values: Value) -> Value:
    """Compute under the instruction's rounding mode, by setting that of the processor."""
    b, mode = code.b, code.has("rz", "rp", "rm")
    if not mode:
        return compute(*values)
    b.call_named("llvm.set.rounding", VOID, [INT(list(MODES).index(mode))])
    result = _pinned(b, compute(*(_pinned(b, value) for value in values)))
    b.call_named("llvm.set.rounding", VOID, [INT(list(MODES).index("rn"))])
    return result


def directed_fma(b: Builder, mode: str, x: Value, y: Value, z: Value) -> Value:
    """Round a float32 ``x * y + z`` up, down or to zero. ``expf`` does, so this has to be quick.

    The product is exact in a double, and Knuth's two-sum gives the error of the sum. The nearest
    float is then moved by one place if it lies on the wrong side.
    """
    if mode == "rm":
        return b.fneg(directed_fma(b, "rp", b.fneg(x), y, b.fneg(z)))
    product, addend = b.fmul(b.fpext(x, DOUBLE), b.fpext(y, DOUBLE)), b.fpext(z, DOUBLE)
    total = b.fadd(product, addend)
    taken = b.fsub(total, product)
    error = b.fadd(b.fsub(product, b.fsub(total, taken)), b.fsub(addend, taken))
    nearest = b.fptrunc(total, FLOAT)
    short = b.fadd(b.fsub(total, b.fpext(nearest, DOUBLE)), error)
    bits, negative = b.bits(nearest), b.part(b.bits(nearest), 31, 1)
    if mode == "rz":
        wrong = b.fcmp_ordered(">", b.select(negative, short, b.fneg(short)), DOUBLE(0))
        moved = b.at(bits, -1)
    else:
        wrong = b.fcmp_ordered(">", short, DOUBLE(0))
        moved = b.select(negative, b.at(bits, -1), b.at(bits, 1))
    return b.bitcast(b.select(wrong, moved, bits), FLOAT)


def flushed(b: Builder, value: Value, type_: str) -> Value:
    """Turn a subnormal into a zero of its sign."""
    least = b.bits(value.type(_LEAST_NORMAL[type_]))
    size = b.bits(b.intrinsic("fabs", value))
    is_subnormal = b.compare("<", b.at(size, -1), b.at(least, -1))
    chosen = b.select(is_subnormal, b.intrinsic("copysign", value.type(0), value), value)
    # Told that it is rare, LLVM makes a branch of it, and what uses the value need not wait.
    chosen.set_metadata("prof", b.module.add_metadata(["branch_weights", INT(1), INT(2000)]))
    return chosen


def widened(b: Builder, bits: Value, type_: str) -> Value:
    """Return a half as a double."""
    if type_ == "bf16":
        return b.fpext(b.bitcast(b.shl(b.resize(bits, 32), INT(16)), FLOAT), DOUBLE)
    return b.call_helper("from.f16", _from_half, DOUBLE, [bits])


def narrowed(b: Builder, value: Value, type_: str, mode: str = "rn") -> Value:
    """Round a float or a double to a half, and return its bits."""
    emit = partial(_to_half, *HALVES[type_], mode)
    return b.call_helper(f"to.{type_}.{mode}", emit, _SHORT, [b.fpext(value, DOUBLE)])


def _flushes(code: Code, type_: str) -> bool:
    """In an instruction that has a float32, ``.ftz`` applies to that alone."""
    return bool(code.has("ftz")) and (type_ == "f32" or "f32" not in code.instruction.types)


def _pinned(b: Builder, value: Value) -> Value:
    """Keep LLVM from folding what computes or uses a value, or moving it past this point."""
    bits = b.resize(value, 64)
    same = b.asm(ir.FunctionType(WORD, [WORD]), "", "=r,0", [bits], side_effect=True)
    return b.bitcast(b.resize(same, b.bits(value).type.width), value.type)


def _from_half(b: Builder, half: Value) -> Value:
    bits = b.resize(half, 64)
    magnitude = b.masked(bits, 0x7FFF)
    special = b.compare(">=", magnitude, 0x7C00)
    rebias = b.select(special, WORD(2047 - 31 << 52), WORD(1023 - 15 << 52))
    normal = b.bitcast(b.add(b.shl(magnitude, WORD(42)), rebias), DOUBLE)
    subnormal = b.fmul(b.sitofp(magnitude, DOUBLE), DOUBLE(2.0**-24))
    value = b.select(b.compare("<", magnitude, 0x400), subnormal, normal)
    return b.select(b.part(bits, 15, 1), b.fneg(value), value)


def _to_half(fraction: int, bias: int, mode: str, b: Builder, value: Value) -> Value:
    """Scale the value so that its last place is 1, round it to an integer, and add the exponent."""
    bits, infinity = b.bits(value), 2 * bias + 1 << fraction
    exponent = b.at(b.masked(b.lshr(bits, WORD(52)), 0x7FF), -1023)
    exponent = b.least(b.most(exponent, 1 - bias, signed=True), bias + 1, signed=True)
    scale = b.bitcast(b.shl(b.sub(WORD(1023 + fraction), exponent), WORD(52)), DOUBLE)
    whole = b.intrinsic("fabs", b.intrinsic(MODES[mode], b.fmul(value, scale)))
    digits = b.fptosi(b.intrinsic("minnum", whole, DOUBLE(2 << fraction)), WORD)
    magnitude = b.add(b.shl(b.at(exponent, bias - 1), WORD(fraction)), digits)
    negative = b.part(bits, 63, 1)
    away = {"rn": negative.type(1), "rz": negative.type(0), "rm": negative, "rp": b.not_(negative)}
    is_infinite = b.fcmp_ordered("==", b.intrinsic("fabs", value), DOUBLE(math.inf))
    largest = b.at(b.resize(b.or_(away[mode], is_infinite), 64), infinity - 1)
    signed = b.or_(b.least(magnitude, largest), b.shl(b.resize(negative, 64), WORD(15)))
    return b.select(b.fcmp_unordered("uno", value, value), _SHORT(0x7FFF), b.resize(signed, 16))
