"""Each integer instruction against NumPy, or where NumPy has no such thing, Python's ints."""

import operator
from fractions import Fraction

import numpy as np
import pytest

from gridmagic.languages.ptx.syntax import BITS
from tests.engine.ptx.instructions import check, dtype_of, exactly

TYPES = ["s16", "u16", "s32", "u32", "s64", "u64"]


def cut(value, bits, signed=False):
    value %= 1 << bits
    return value - (signed and value >> bits - 1) * (1 << bits)


def clip(value, type_):
    info = np.iinfo(dtype_of(type_))
    return min(max(value, info.min), info.max)


@pytest.mark.parametrize("type_", TYPES)
def test_arithmetic(type_):
    bits = BITS[type_]
    for name, reference in {
        "add": np.add,
        "sub": np.subtract,
        "mul.lo": np.multiply,
        "min": np.minimum,
        "max": np.maximum,
        "mul.hi": exactly(lambda a, b: a * b >> bits),
        "div": exactly(lambda a, b: int(Fraction(a, b)) if b else -1),
        "rem": exactly(lambda a, b: a - b * int(Fraction(a, b)) if b else -1),
    }.items():
        check(f"{name}.{type_}", type_, [type_] * 2, reference)
    check(f"mad.lo.{type_}", type_, [type_] * 3, lambda a, b, c: a * b + c)
    check(f"mad.hi.{type_}", type_, [type_] * 3, exactly(lambda a, b, c: (a * b >> bits) + c))
    check(f"sad.{type_}", type_, [type_] * 3, exactly(lambda a, b, c: abs(a - b) + c))
    check(f"shr.{type_}", type_, [type_, "u32"], exactly(lambda a, b: a >> min(b, 99)))
    if bits < 64:
        wide = f"{type_[0]}{2 * bits}"
        check(f"mul.wide.{type_}", wide, [type_] * 2, exactly(operator.mul))
        check(f"mad.wide.{type_}", wide, [type_, type_, wide], exactly(lambda a, b, c: a * b + c))
    if type_[0] == "s":
        check(f"abs.{type_}", type_, [type_], np.abs)
        check(f"neg.{type_}", type_, [type_], np.negative)


def test_saturation_and_carries():
    check("add.sat.s32", "s32", ["s32"] * 2, exactly(lambda a, b: clip(a + b, "s32")))
    check("sub.sat.s32", "s32", ["s32"] * 2, exactly(lambda a, b: clip(a - b, "s32")))
    check("max.relu.s32", "s32", ["s32"] * 2, exactly(lambda a, b: max(a, b, 0)))
    halves = ".reg .b32 a0, a1, b0, b1, d0, d1; mov.b64 {a0, a1}, a; mov.b64 {b0, b1}, b;"
    for code, reference in {
        "add.cc.u32 d0, a0, b0; addc.u32 d1, a1, b1;": np.add,
        "sub.cc.u32 d0, a0, b0; subc.u32 d1, a1, b1;": np.subtract,
        "mad.lo.cc.u32 d0, a0, a1, b0; madc.hi.u32 d1, a0, a1, b1;": exactly(
            lambda a, b: cut(a, 32) * (a >> 32) + b
        ),
    }.items():
        check(f"{halves} {code} mov.b64 d, {{d0, d1}};", "u64", ["u64"] * 2, reference)


@pytest.mark.parametrize("type_", ["s32", "u32"])
def test_products_of_parts(type_):
    def part(value, index, bits):
        return cut(value >> index * bits, bits, type_ == "s32")

    def dot(count, first):
        return exactly(
            lambda a, b, c: (
                c + sum(part(a, i, 32 // count) * part(b, first + i, 8) for i in range(count))
            )
        )

    check(
        f"mul24.hi.{type_}",
        type_,
        [type_] * 2,
        exactly(lambda a, b: part(a, 0, 24) * part(b, 0, 24) >> 16),
    )
    check(
        f"mad24.lo.{type_}",
        type_,
        [type_] * 3,
        exactly(lambda a, b, c: part(a, 0, 24) * part(b, 0, 24) + c),
    )
    check(f"dp4a.{type_}.{type_}", type_, [type_] * 3, dot(4, 0))
    check(f"dp2a.hi.{type_}.{type_}", type_, [type_] * 3, dot(2, 2))


@pytest.mark.parametrize("type_", ["b32", "b64"])
def test_bits(type_):
    bits = BITS[type_]
    for name in ("and", "or", "xor"):
        check(f"{name}.{type_}", type_, [type_] * 2, getattr(np, f"bitwise_{name}"))
    check(f"not.{type_}", type_, [type_], np.invert)
    check(f"cnot.{type_}", type_, [type_], np.logical_not)
    check(f"popc.{type_}", "u32", [type_], np.bitwise_count)
    check(f"clz.{type_}", "u32", [type_], exactly(lambda a: bits - a.bit_length()))
    check(f"brev.{type_}", type_, [type_], exactly(lambda a: int(f"{a:0{bits}b}"[::-1], 2)))
    check(f"shl.{type_}", type_, [type_, "u32"], exactly(lambda a, b: a << min(b, 99)))

    def insert(field, whole, start, length):
        mask = (1 << length % 256) - 1 << start % 256
        return whole & ~mask | field << start % 256 & mask

    check(f"bfi.{type_}", type_, [type_, type_, "u32", "u32"], exactly(insert))


@pytest.mark.parametrize("type_", TYPES[2:])
def test_fields(type_):
    def highest(a):
        return max(a, ~a).bit_length() - 1

    def extract(a, start, length):
        return length % 256 and cut(a >> start % 256, length % 256, type_[0] == "s")

    check(f"bfind.{type_}", "u32", [type_], exactly(highest))
    shift = exactly(lambda a: -1 if highest(a) < 0 else BITS[type_] - 1 - highest(a))
    check(f"bfind.shiftamt.{type_}", "u32", [type_], shift)
    check(f"bfe.{type_}", type_, [type_, "u32", "u32"], exactly(extract))


def test_shuffling_bits_and_bytes():
    def permuted(a, b, selector):
        data, digits = (
            (a | b << 32).to_bytes(8, "little"),
            [selector >> 4 * i & 15 for i in range(4)],
        )
        return int.from_bytes(
            bytes(data[i] if i < 8 else data[i - 8] // 128 * 255 for i in digits), "little"
        )

    for code, reference in {
        "prmt.b32": permuted,
        "prmt.b32.f4e": lambda a, b, c: (a | b << 32) >> 8 * (c % 4),
        "prmt.b32.rc8": lambda a, b, c: (a >> 8 * (c % 4) & 255) * 0x01010101,
        "shf.l.wrap.b32": lambda a, b, c: (a | b << 32) << c % 32 >> 32,
        "shf.r.clamp.b32": lambda a, b, c: (a | b << 32) >> min(c, 32),
        "lop3.b32 d, a, b, c, (0xF0 & 0xCC) ^ 0xAA;": lambda a, b, c: a & b ^ c,
        "bmsk.clamp.b32 d, a, b;": lambda a, b, c: (1 << min(b, 32)) - 1 << min(a, 32),
        "szext.wrap.s32 d, a, b;": lambda a, b, c: b % 32 and cut(a, b % 32, signed=True),
    }.items():
        check(code, "b32", ["b32"] * 3, exactly(reference))


def test_several_integers_in_a_word():
    def distances(a, b):
        return np.abs(a.view("i1").astype(int) - b.view("i1"))

    def nth(mask, base, offset):
        base, offset = base % 32, offset % 16 - 8
        places = range(base, 32) if offset > 0 else range(base, -1, -1) if offset else [base]
        return [*(i for i in places if mask >> i & 1), *[-1] * 8][max(abs(offset), 1) - 1]

    for code, reference in {
        "add.u16x2 d, a, b;": lambda a, b, c: (a.view("u2") + b.view("u2")).view("u4"),
        "max.relu.s16x2 d, a, b;": lambda a, b, c: (
            np.maximum(a.view("i2"), b.view("i2")).clip(0).view("u4")
        ),
        "vabsdiff4.s32.s32.s32.sat": lambda a, b, c: (
            distances(a, b).clip(0, 127).astype("u1").view("u4")
        ),
        "vabsdiff4.u32.s32.s32.add": lambda a, b, c: c + distances(a, b).reshape(-1, 4).sum(1),
        "and.b32 b, b, 31; and.b32 c, c, 15; sub.s32 c, c, 8; fns.b32 d, a, b, c;": exactly(nth),
    }.items():
        check(code, "b32", ["b32"] * 3, reference)


@pytest.mark.parametrize("old", ["s8", "u16", "s32", "u32", "s64", "u64"])
def test_conversions(old):
    for new in ("u8", "s16", "u32", "s64"):
        check(f"cvt.{new}.{old}", new, [old], lambda a: a)
        check(f"cvt.sat.{new}.{old}", new, [old], exactly(lambda a, new=new: clip(a, new)))


@pytest.mark.parametrize("type_", ["s16", "u32", "s64"])
def test_comparisons(type_):
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        check(f"setp.{name}.{type_}", "pred", [type_] * 2, getattr(operator, name))
    types = [type_, type_, "pred"]
    check(f"setp.lt.or.{type_} _|d, a, b, !c;", "pred", types, lambda a, b, c: (a >= b) | (c == 0))
    check(f"set.gt.u32.{type_}", "s32", [type_] * 2, lambda a, b: -1 * (a > b))
    check(f"set.gt.f32.{type_}", "f32", [type_] * 2, operator.gt)
    check(f"selp.{type_}", type_, types, lambda a, b, c: np.where(c, a, b))
    check(f"slct.{type_}.s32", type_, [type_, type_, "s32"], lambda a, b, c: np.where(c >= 0, a, b))
    check(
        f"mov.{type_} d, a; @c mov.{type_} d, b;", type_, types, lambda a, b, c: np.where(c, b, a)
    )


@pytest.mark.parametrize(
    ("operation", "type_", "reference"),
    [
        ("add", "u64", operator.add),
        ("min", "s32", min),
        ("max", "u64", max),
        ("and", "b32", operator.and_),
        ("or", "b32", operator.or_),
        ("xor", "b64", operator.xor),
        ("exch", "b32", lambda old, value: value),
        ("cas", "b16", lambda old, value: 5 if old == value else old),
        ("inc", "u32", lambda old, top: 0 if old >= top else old + 1),
        ("dec", "u32", lambda old, top: top if old == 0 or old > top else old - 1),
    ],
)
def test_atomics(operation, type_, reference):
    atomic = f"atom.shared.{operation}.{type_} d, [cell], b{', 5' * (operation == 'cas')};"
    code = f".shared .b64 cell; st.shared.{type_} [cell], a; {atomic}"
    check(code, type_, [type_] * 2, lambda old, value: old)
    check(f"{code} ld.shared.{type_} d, [cell];", type_, [type_] * 2, exactly(reference))
