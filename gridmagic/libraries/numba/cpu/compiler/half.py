"""``float16``, which Numba has for GPUs only. It is held as a float32 that has been rounded."""

from __future__ import annotations

from typing import Any

from llvmlite import ir as llvm
from numba import types
from numba.core.typeconv import Conversion
from numba.extending import lower_cast, models, register_model

_BITS, _WORD, _LONG = llvm.IntType(16), llvm.IntType(32), llvm.IntType(64)
_SINGLE, _DOUBLE = llvm.FloatType(), llvm.DoubleType()
_REBIAS = 2.0**112
"""The two formats' exponents are biased by 15 and by 127."""


class Half(types.Number):  # type: ignore[misc]
    def can_convert_to(self, typingctx: Any, other: Any) -> Any:
        if other in types.real_domain:
            return Conversion.promote
        return Conversion.unsafe if isinstance(other, types.Number | types.Boolean) else None

    def can_convert_from(self, typingctx: Any, other: Any) -> Any:
        real = isinstance(other, types.Integer | types.Float | types.Boolean)
        return Conversion.unsafe if real else None


HALF = Half("float16")


def with_half(type_: Any) -> Any:
    """Return a type with ``HALF`` wherever it has Numba's ``float16``."""
    if isinstance(type_, types.Array):
        return type_.copy(dtype=with_half(type_.dtype))
    if isinstance(type_, types.BaseTuple) and (items := list(map(with_half, type_))) != list(type_):
        return types.BaseTuple.from_types(items, getattr(type_, "instance_class", None))
    return HALF if type_ == types.float16 else type_


@register_model(Half)
class _HalfModel(models.PrimitiveModel):  # type: ignore[misc]
    """Converts by hand, since LLVM would call helpers that a process need not have."""

    def __init__(self, dmm: Any, fe_type: Any) -> None:
        super().__init__(dmm, fe_type, _SINGLE)

    def get_data_type(self) -> Any:
        return _BITS

    def as_data(self, builder: Any, value: Any) -> Any:
        bits = builder.bitcast(builder.fmul(value, _SINGLE(1 / _REBIAS)), _WORD)
        magnitude = builder.and_(builder.lshr(bits, _WORD(13)), _WORD(0x7FFF))
        sign = builder.and_(builder.lshr(bits, _WORD(16)), _WORD(0x8000))
        return builder.trunc(builder.or_(sign, magnitude), _BITS)

    def from_data(self, builder: Any, value: Any) -> Any:
        bits = builder.zext(value, _WORD)
        magnitude = builder.shl(builder.and_(bits, _WORD(0x7FFF)), _WORD(13))
        special = builder.icmp_unsigned(">=", magnitude, _WORD(0x7C00 << 13))  # Infinity or NaN.
        magnitude = builder.select(special, builder.or_(magnitude, _WORD(0xFF << 23)), magnitude)
        sign = builder.shl(builder.and_(bits, _WORD(0x8000)), _WORD(16))
        return builder.fmul(
            builder.bitcast(builder.or_(sign, magnitude), _SINGLE), _SINGLE(_REBIAS)
        )


def _from_half(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return context.cast(builder, value, types.float32, target)


def _to_half(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    """Round to nearest, by adding a number whose last place is the float16's and taking it away."""
    bits = builder.bitcast(context.cast(builder, value, source, types.float64), _LONG)
    magnitude = builder.bitcast(builder.and_(bits, _LONG(2**63 - 1)), _DOUBLE)
    power = builder.bitcast(builder.and_(bits, _LONG(0x7FF << 52)), _DOUBLE)
    for beyond, limit in (("<", _DOUBLE(2.0**-14)), (">", _DOUBLE(2.0**16))):
        power = builder.select(builder.fcmp_ordered(beyond, power, limit), limit, power)
    shift = builder.fmul(power, _DOUBLE(2.0**42))
    rounded = builder.fsub(builder.fadd(magnitude, shift), shift)
    overflows = builder.fcmp_ordered(">", rounded, _DOUBLE(65504))
    rounded = builder.bitcast(builder.select(overflows, _DOUBLE(float("inf")), rounded), _LONG)
    signed = builder.or_(rounded, builder.and_(bits, _LONG(-(2**63))))
    return builder.fptrunc(builder.bitcast(signed, _DOUBLE), _SINGLE)


for _other in (types.Integer, types.IntegerLiteral, types.Float, types.Boolean, types.Complex):
    lower_cast(Half, _other)(_from_half)
    lower_cast(_other, Half)(_to_half)
