"""Floating-point arithmetic. An approximate instruction gives the nearest result."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from gridmagic.engine.ptx import c_library
from gridmagic.engine.ptx.compiler.builder import DOUBLE, FLOAT, Builder, Value
from gridmagic.engine.ptx.compiler.code import Code, emits
from gridmagic.engine.ptx.instructions.rounding import (
    FLOATS,
    directed_fma,
    finished,
    in_mode,
    read_floats,
)
from gridmagic.languages.ptx.syntax import Operand


def _by_c(name: str, b: Builder, value: Value) -> Value:
    return b.fptrunc(
        b.call_c(c_library.function(name), DOUBLE, [b.fpext(value, DOUBLE)]), value.type
    )


def _reciprocal_root(b: Builder, value: Value) -> Value:
    return b.fptrunc(b.fdiv(DOUBLE(1), b.intrinsic("sqrt", b.fpext(value, DOUBLE))), value.type)


def _fma(b: Builder, x: Value, y: Value, z: Value) -> Value:
    return b.intrinsic("fma", x, y, z)


_ARITHMETIC: dict[str, Callable[..., Value]] = {
    "add": lambda b, x, y: b.fadd(x, y),
    "sub": lambda b, x, y: b.fsub(x, y),
    "mul": lambda b, x, y: b.fmul(x, y),
    "div": lambda b, x, y: b.fdiv(x, y),
    "fma": _fma,
    "mad": _fma,
    "rcp": lambda b, x: b.fdiv(x.type(1), x),
    "sqrt": lambda b, x: b.intrinsic("sqrt", x),
}
_OTHERS: dict[str, Callable[..., Value]] = {
    "abs": lambda b, x: b.intrinsic("fabs", x),
    "neg": lambda b, x: b.fneg(x),
    "copysign": lambda b, x, y: b.intrinsic("copysign", y, x),
    "rsqrt": _reciprocal_root,
    **{name: partial(_by_c, name) for name in ("sin", "cos", "tanh")},
    "ex2": partial(_by_c, "exp2"),
    "lg2": partial(_by_c, "log2"),
}


@emits(" ".join(_ARITHMETIC | _OTHERS), FLOATS, "rn rz rm rp ftz sat relu approx full")
def _compute(code: Code, target: Operand, *sources: Operand) -> None:
    operation = code.instruction.operation
    compute = partial((_ARITHMETIC | _OTHERS)[operation], code.b)
    if operation == "div" and code.has("approx"):
        compute = partial(_fast_quotient, code.b)
    if code.type == "f64" and operation in _ARITHMETIC:
        code.note_float64()
    mode = code.has("rz", "rm", "rp")
    if mode and code.type == "f32" and operation == "fma":
        compute = partial(directed_fma, code.b, mode)
    elif mode and code.type == "f32" and operation == "add":
        compute = partial(directed_fma, code.b, mode, FLOAT(1))
    else:
        compute = partial(in_mode, code, compute)
    _by_lane(code, compute, target, sources)


def _fast_quotient(b: Builder, x: Value, y: Value) -> Value:
    """``__fdividef`` multiplies by a reciprocal, which is flushed to zero for a huge divisor."""
    huge = b.fcmp_ordered(">", b.intrinsic("fabs", y), y.type(2.0**126))
    return b.select(huge, b.fmul(x, b.intrinsic("copysign", y.type(0), y)), b.fdiv(x, y))


@emits("min max", FLOATS, "ftz NaN")
def _extreme(code: Code, target: Operand, first: Operand, second: Operand) -> None:
    """A NaN loses, or with ``.NaN`` wins. Of two zeros, the negative one is the less."""
    b, is_min = code.b, code.instruction.operation == "min"

    def choose(x: Value, y: Value) -> Value:
        either = b.bitcast((b.or_ if is_min else b.and_)(b.bits(x), b.bits(y)), x.type)
        chosen = b.select(b.fcmp_ordered("<" if is_min else ">", x, y), x, y)
        chosen = b.select(b.fcmp_ordered("==", x, y), either, chosen)
        decider = x if code.has("NaN") else y
        return b.select(b.fcmp_unordered("uno", decider, decider), x, chosen)

    _by_lane(code, choose, target, (first, second))


def _by_lane(
    code: Code, compute: Callable[..., Value], target: Operand, sources: tuple[Operand, ...]
) -> None:
    (type_,) = code.instruction.types
    lanes = zip(*(read_floats(code, source, type_) for source in sources), strict=True)
    code.write(target, finished(code, [compute(*values) for values in lanes], type_))
