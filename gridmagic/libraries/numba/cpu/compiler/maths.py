"""Bit and floating-point functions that only a GPU has, or that it types differently."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir as llvm
from numba import cuda, types
from numba.core import cgutils

from gridmagic.libraries.numba.cpu.compiler.emitter import INT32
from gridmagic.libraries.numba.cpu.compiler.half import HALF
from gridmagic.libraries.numba.cpu.compiler.pausing import PausingEmitter as Code
from gridmagic.libraries.numba.cpu.compiler.primitives import (
    LOWERED_APART,
    METHODS,
    TABLE,
    Typed,
    best,
    primitive,
)

_FLOATS = (types.float32, types.float64)
_INTEGERS = sorted(types.integer_domain, key=str)
_FALSE = llvm.IntType(1)(0)


def c_function(code: Code, name: str, *args: Any) -> Any:
    """Call the C library's function for the first argument's precision."""
    suffix = "f" if args[0].type == llvm.FloatType() else ""
    return code.call_intrinsic(name + suffix, args[0].type, args)


def _llvm_function(code: Code, name: str, *args: Any) -> Any:
    type_ = args[0].type
    return code.call_intrinsic(f"llvm.{name}.{type_.intrinsic_name}", type_, args)


def _define_real(owner: Any, name: str, arity: int = 1) -> None:
    """Define a function that keeps its arguments' precision; ``math.floor`` gives a float."""

    @primitive(owner, name)
    def real(*args: Any) -> Typed | None:
        cases = [type_(*[type_] * arity) for type_ in _FLOATS]
        if arity == 1 and isinstance(args[0] if args else None, types.Integer):
            del cases[0]
        if HALF in args:
            args = tuple(types.float32 if arg == HALF else arg for arg in args)
        return best(cases, args, lambda code, *values: c_function(code, name, *values))


for _name in ("ceil", "floor", "trunc", "exp2", "log2"):
    _define_real(math, _name)
for _name in ("fmod", "remainder", "nextafter", "copysign"):
    _define_real(math, _name, 2)
_define_real(cuda, "cbrt")
_define_real(cuda, "fma", 3)


@primitive(math, "pow")
def _pow(x: Any, y: Any) -> Typed | None:
    def emit(code: Code, base: Any, exponent: Any) -> Any:
        if exponent.type == INT32:
            exponent = code.builder.sitofp(exponent, base.type)
        return c_function(code, "pow", base, exponent)

    cases = [type_(type_, type_) for type_ in _FLOATS]
    return best([*cases, *(type_(type_, types.int32) for type_ in _FLOATS)], [x, y], emit)


@primitive(math, "modf")
def _modf(x: Any) -> Typed | None:
    def emit(code: Code, value: Any) -> Any:
        whole = cgutils.alloca_once(code.builder, value.type)
        fraction = c_function(code, "modf", value, whole)
        return cgutils.pack_array(code.builder, [fraction, code.builder.load(whole)])

    return best([types.UniTuple(type_, 2)(type_) for type_ in reversed(_FLOATS)], [x], emit)


@primitive(cuda, "popc")
def _popc(x: Any) -> Typed | None:
    return best([t(t) for t in _INTEGERS], [x], lambda code, v: _llvm_function(code, "ctpop", v))


METHODS[types.Integer, "bit_count"] = TABLE[id(cuda.popc)]


@primitive(cuda, "clz")
def _clz(x: Any) -> Typed | None:
    return best([t(t) for t in _INTEGERS], [x], lambda code, v: code.builder.ctlz(v, _FALSE))


@primitive(cuda, "brev")
def _brev(x: Any) -> Typed | None:
    cases = [types.uint32(types.uint32), types.uint64(types.uint64)]
    return best(cases, [x], lambda code, value: code.builder.bitreverse(value))


@primitive(cuda, "ffs")
def _ffs(x: Any) -> Typed | None:
    def emit(code: Code, value: Any) -> Any:
        position = code.builder.add(code.builder.cttz(value, _FALSE), value.type(1))
        return code.builder.select(
            code.is_set(value), code.builder.trunc(position, INT32), INT32(0)
        )

    wide = (types.int32, types.uint32, types.int64, types.uint64)
    return best([types.uint32(type_) for type_ in wide], [x], emit)


@primitive(cuda, "selp")
def _selp(test: Any, a: Any, b: Any) -> Typed | None:
    type_ = types.unliteral(a)
    if not isinstance(test, types.Boolean):
        return None
    if type_ != types.unliteral(b) or not isinstance(type_, types.Integer | types.Float):
        return None
    return type_(types.boolean, type_, type_), lambda code, *args: code.builder.select(*args)


def _extreme(name: str) -> Callable[..., Any]:
    """``max`` and ``min`` of two floats pass over a NaN."""

    def emit(code: Code, signature: Any, *args: Any) -> Any:
        if len(args) != 2 or not all(type_ in _FLOATS for type_ in signature.args):
            return None
        pairs = zip(args, signature.args, strict=True)
        alike = [code.context.cast(code.builder, *pair, signature.return_type) for pair in pairs]
        return _llvm_function(code, name, *alike)

    return emit


def _int(code: Code, signature: Any, *args: Any) -> Any:
    """Convert in place, where it saturates, and not in a helper of Numba's."""
    if len(args) != 1 or signature.args[0] not in _FLOATS:
        return None
    return code.context.cast(code.builder, args[0], signature.args[0], signature.return_type)


def _round(code: Code, signature: Any, *args: Any) -> Any:
    """A float32 is rounded to some digits as a float64."""
    if len(args) != 2 or signature.args[0] != types.float32:
        return None
    wide = types.float32(types.float64, signature.args[1])
    value = code.builder.fpext(args[0], llvm.DoubleType())
    return code.context.compile_internal(code.builder, _round_to, wide, [value, args[1]])


def _round_to(value: float, digits: int) -> float:
    return round(value, digits)


LOWERED_APART.update({max: _extreme("maxnum"), min: _extreme("minnum"), round: _round, int: _int})
