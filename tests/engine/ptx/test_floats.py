"""Each floating-point instruction against NumPy, and directed rounding against exact fractions."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest

from gridmagic.languages.ptx.syntax import BITS
from tests.engine.ptx.instructions import check, computed, dtype_of, exactly

ROUNDINGS = {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}


def flush(values):
    return np.where(np.abs(values) < np.finfo(values.dtype).tiny, values * 0, values)


def rounded(exact, type_, mode):
    """Return the float of a type that a fraction other than 0 is rounded to."""
    info = np.finfo(dtype_of(type_))
    exponent = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
    exponent -= abs(exact) < Fraction(2) ** exponent
    place = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    size = abs(ROUNDINGS[mode](exact / place)) * place
    if size > float(info.max):
        size = math.inf if mode in ("rn", "rp" if exact > 0 else "rm") else info.max
    return float(size) if exact > 0 else -float(size)


def in_mode(function, type_, mode):
    """Compute exactly and round once. Special values and zeros are as floats give them."""

    def one(*row):
        finite = all(map(math.isfinite, row)) and (function is not operator.truediv or row[1])
        if finite and (exact := function(*map(Fraction, row))):
            return rounded(exact, type_, mode)
        # Only the operands' signs matter now, and keeping only those avoids an overflow.
        signs = [
            np.float64(x if finite or not math.isfinite(x) or not x else math.copysign(1, x))
            for x in row
        ]
        if mode == "rm" and function is operator.add:
            return -(-signs[0] - signs[1])
        if mode == "rm" and function is fma:
            return -(-signs[0] * signs[1] - signs[2])
        return function(*signs)

    return lambda *columns: [one(*row) for row in zip(*(c.tolist() for c in columns), strict=True)]


def fma(a, b, c):
    return a * b + c


def extreme(name):
    def reference(a, b):
        tie = np.where(np.signbit(a) == (name == "min"), a, b)
        return np.where(
            np.isnan(a),
            b,
            np.where(np.isnan(b), a, np.where(a == b, tie, getattr(np, f"{name}imum")(a, b))),
        )

    return reference


@pytest.mark.parametrize("type_", ["f16", "f32", "f64"])
def test_arithmetic(type_):
    binary = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
    binary |= {name: extreme(name) for name in ("min", "max")}
    unary = {"abs": np.abs, "neg": np.negative}
    if type_ != "f16":
        binary |= {"div.rn": np.divide}
        unary |= {"sqrt.rn": np.sqrt, "rcp.rn": np.reciprocal}
        check(f"copysign.{type_}", type_, [type_] * 2, lambda a, b: np.copysign(b, a))
    for count, table in enumerate([unary, binary], 1):
        for name, reference in table.items():
            check(f"{name}.{type_}", type_, [type_] * count, reference)
            if type_ != "f64":
                flushing = lambda *columns, f=reference: flush(f(*map(flush, columns)))  # noqa: E731
                check(f"{name}.ftz.{type_}", type_, [type_] * count, flushing)
    check(f"fma.rn.{type_}", type_, [type_] * 3, in_mode(fma, type_, "rn"))


@pytest.mark.parametrize("mode", ["rz", "rm", "rp"])
@pytest.mark.parametrize("type_", ["f32", "f64"])
def test_directed_rounding(type_, mode):
    functions = {"add": operator.add, "mul": operator.mul, "div": operator.truediv, "fma": fma}
    for name, function in functions.items():
        types = [type_] * (3 if name == "fma" else 2)
        check(f"{name}.{mode}.{type_}", type_, types, in_mode(function, type_, mode))
    assert float(np.float32(1) / np.float32(3)) > 1 / 3, "the processor's mode was not put back"


def test_a_register_is_flushed_unless_all_its_values_have_been():
    code = (
        ".reg .f32 t, u; mul.ftz.f32 t, b, 1.0; @c mov.f32 t, a; mov.f32 u, t; add.ftz.f32 d, u, b;"
    )
    reference = lambda a, b, c: flush(flush(np.where(c, a, b)) + flush(b))  # noqa: E731
    check(code, "f32", ["f32", "f32", "pred"], reference)


def test_saturation_and_nan():
    check(
        "add.sat.f32", "f32", ["f32"] * 2, lambda a, b: np.where(a + b > 0, np.minimum(a + b, 1), 0)
    )
    either = lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, extreme("max")(a, b))  # noqa: E731
    check("max.NaN.f32", "f32", ["f32"] * 2, either)


def test_approximations():
    functions = {"sin": np.sin, "cos": np.cos, "ex2": np.exp2, "lg2": np.log2, "tanh": np.tanh}
    for name, function in (functions | {"rsqrt": lambda a: 1 / np.sqrt(a)}).items():
        check(f"{name}.approx.f32", "f32", ["f32"], lambda a, f=function: f(a.astype("f8")), ulps=1)
    quotient = lambda a, b: np.where(np.abs(b) > 2.0**126, a * np.copysign(0, b), a / b)  # noqa: E731
    check("div.approx.f32", "f32", ["f32"] * 2, quotient)


@pytest.mark.parametrize("mode", ROUNDINGS)
def test_conversions(mode):
    whole = {"rn": np.rint, "rz": np.trunc, "rm": np.floor, "rp": np.ceil}[mode]
    pairs = "f32 f64", "f16 f32", "f16 f64", "f32 s32", "f32 u64", "f64 s64", "f64 u64", "f16 s32"
    for new, old in map(str.split, pairs):
        check(f"cvt.{mode}.{new}.{old}", new, [old], in_mode(operator.pos, new, mode))
    for old in ("f16", "f32", "f64"):
        check(f"cvt.{mode}i.{old}.{old}", old, [old], whole)
    for new, old in map(
        str.split, ("s32 f32", "u8 f32", "u64 f32", "s32 f64", "u32 f64", "s16 f16")
    ):
        info, nan = np.iinfo(dtype_of(new)), (64 in (BITS[new], BITS[old])) << BITS[new] - 1
        saturated = exactly(lambda a, i=info, nan=nan: nan if a != a else min(max(a, i.min), i.max))
        check(f"cvt.{mode}i.{new}.{old}", new, [old], lambda a, f=saturated: f(whole(a)))


def test_every_half_is_widened_and_narrowed_exactly():
    bits = np.arange(2**16, dtype="u2")
    for type_, values in ("f16", bits.view("f2")), ("bf16", (bits.astype("u4") << 16).view("f4")):
        number = ~np.isnan(values)
        widened = computed(f"cvt.f32.{type_} d, a;", "f32", ["b16"], [bits])
        assert np.isnan(widened[~number]).all()
        assert widened[number].tobytes() == values[number].astype("f4").tobytes()
        narrowed = computed(f"cvt.rn.{type_}.f32 d, a;", "b16", ["f32"], [widened])
        assert np.array_equal(narrowed, np.where(number, bits, 0x7FFF))


def test_bfloat16_rounds_to_even():
    def reference(a):
        bits = a.view("u4").astype("u8")
        return np.where(np.isnan(a), 0x7FFF, bits + 0x7FFF + (bits >> 16 & 1) >> 16)

    check("cvt.rn.bf16.f32", "b16", ["f32"], reference)


def test_pairs_of_halves():
    def packed(halves):
        return np.where(np.isnan(halves), 0x7FFF, halves.view("u2")).astype("u2").ravel().view("u4")

    check("add.f16x2", "b32", ["b32"] * 2, lambda a, b: packed(a.view("f2") + b.view("f2")))
    check(
        "set.lt.f16x2.f16x2",
        "b32",
        ["b32"] * 2,
        lambda a, b: packed((a.view("f2") < b.view("f2")).astype("f2")),
    )
    check(
        "cvt.rn.f16x2.f32",
        "b32",
        ["f32"] * 2,
        lambda a, b: packed(np.stack([b, a], 1).astype("f2")),
    )


@pytest.mark.parametrize("type_", ["f16", "f32", "f64"])
def test_comparisons(type_):
    def unordered(a, b):
        return np.isnan(a) | np.isnan(b)

    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        holds = getattr(operator, name)
        check(
            f"setp.{name}.{type_}", "pred", [type_] * 2, lambda *x, f=holds: f(*x) & ~unordered(*x)
        )
        check(
            f"setp.{name}u.{type_}", "pred", [type_] * 2, lambda *x, f=holds: f(*x) | unordered(*x)
        )
    check(f"setp.nan.{type_}", "pred", [type_] * 2, unordered)
    check(f"setp.num.{type_}", "pred", [type_] * 2, lambda a, b: ~unordered(a, b))


def test_classes():
    for name, reference in {
        "finite": np.isfinite,
        "infinite": np.isinf,
        "notanumber": np.isnan,
        "number": lambda a: a == a,
        "subnormal": lambda a: (a != 0) & (flush(a) == 0),
        "normal": lambda a: np.isfinite(a) & (flush(a) == a),
    }.items():
        check(f"testp.{name}.f64", "pred", ["f64"], reference)
    check("setp.eq.ftz.f32", "pred", ["f32"] * 2, lambda a, b: flush(a) == flush(b))
