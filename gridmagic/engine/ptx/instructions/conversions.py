"""``mov`` and ``cvt``."""

from __future__ import annotations

from gridmagic.engine.ptx.compiler.builder import DOUBLE, FLOAT, Value
from gridmagic.engine.ptx.compiler.code import Code, emits
from gridmagic.engine.ptx.compiler.registers import llvm_type
from gridmagic.engine.ptx.instructions.integers import INTEGERS, clamped
from gridmagic.engine.ptx.instructions.rounding import FLOATS, MODES, finished, in_mode, read_floats
from gridmagic.languages.ptx.syntax import BITS, Operand

_TO_WHOLE = {f"{mode}i": function for mode, function in MODES.items()}


@emits("mov")
def _move(code: Code, target: Operand, source: Operand) -> None:
    code.write(target, code.read(source, code.type))


@emits("cvt", [*INTEGERS, "s8", "u8", *FLOATS], " ".join([*MODES, *_TO_WHOLE, "ftz sat relu"]))
def _convert(code: Code, target: Operand, *sources: Operand) -> None:
    b, (new, old) = code.b, code.instruction.types
    signed = new.startswith("s")
    if old in FLOATS:
        values = [value for source in sources[::-1] for value in read_floats(code, source, old)]
        if mode := code.has(*_TO_WHOLE):
            values = [b.intrinsic(_TO_WHOLE[mode], value) for value in values]
    else:
        values = code.read_all(*sources)
    if new in FLOATS:
        result = finished(code, [_as_float(code, value, new) for value in values], new)
    elif old in FLOATS:
        result = _as_integer(code, values[0], new)
    elif code.has("sat"):
        result = clamped(b, values[0], BITS[new], signed=signed, was_signed=code.signed)
    else:
        result = b.resize(values[0], BITS[new], signed=code.signed)
    code.write(target, result, signed=signed)


def _as_float(code: Code, value: Value, new: str) -> Value:
    b, type_ = code.b, FLOAT if new == "f32" else DOUBLE
    if value.type == type_ or (value.type, type_) == (FLOAT, DOUBLE):
        return b.fpext(value, type_)
    if value.type == DOUBLE:
        return in_mode(code, lambda x: b.fptrunc(x, FLOAT), value)
    if code.signed:
        return in_mode(code, lambda x: b.sitofp(x, type_), value)
    return b.intrinsic("fabs", in_mode(code, lambda x: b.uitofp(x, type_), value))


def _as_integer(code: Code, value: Value, new: str) -> Value:
    """Saturate. A NaN gives 0, or only the highest bit if either type has 64."""
    b, type_ = code.b, llvm_type(new)
    name = f"llvm.fpto{new[0]}i.sat.{type_}.{value.type.intrinsic_name}"
    result = b.call_named(name, type_, [value])
    if 64 in (BITS[new], BITS[code.type]):
        return b.select(b.fcmp_unordered("uno", value, value), type_(1 << BITS[new] - 1), result)
    return result
