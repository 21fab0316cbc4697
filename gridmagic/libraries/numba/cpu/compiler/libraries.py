"""``cuda.fp16``, and the part of ``cuda.libdevice`` that a CPU has a match for."""

from __future__ import annotations

import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba import types
from numba.cuda import libdevice, libdevicefuncs

from gridmagic.libraries.numba.cpu.compiler.half import HALF
from gridmagic.libraries.numba.cpu.compiler.pausing import PausingEmitter as Code
from gridmagic.libraries.numba.cpu.compiler.primitives import Primitive, Typer, best, primitive

_FORMULAS: dict[str, Callable[..., Any]] = {
    "abs": lambda x: abs(x),
    "add": lambda x, y: x + y,
    "div": lambda x, y: x / y,
    "exp10": lambda x: 10.0**x,
    "fdivide": lambda x, y: x / y,
    "fma": lambda x, y, z: x * y + z,
    "max": lambda x, y: np.fmax(x, y),
    "min": lambda x, y: np.fmin(x, y),
    "mul": lambda x, y: x * y,
    "neg": lambda x: -x,
    "rcp": lambda x: 1 / x,
    "rsqrt": lambda x: 1 / math.sqrt(x),
    "saturate": lambda x: min(x, 1.0) if x > 0 else 0.0,
    "sub": lambda x, y: x - y,
}
"""Functions that Numba compiles, and that are computed as float64."""
_COMPARISONS: dict[str, Callable[..., Any]] = {
    "eq": lambda x, y: x == y,
    "ge": lambda x, y: x >= y,
    "gt": lambda x, y: x > y,
    "le": lambda x, y: x <= y,
    "lt": lambda x, y: x < y,
    "ne": lambda x, y: x != y,
}
_HALF_IN_C = ["ceil", "cos", "exp", "exp2", "floor", "log", "log10", "log2", "rint", "sin", "sqrt"]
_HALF_IN_C += ["tanh", "trunc"]
_IN_C = {*_HALF_IN_C, "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cosh"}
_IN_C |= {
    "copysign",
    "erf",
    "erfc",
    "expm1",
    "fabs",
    "fdim",
    "fma",
    "fmax",
    "fmin",
    "fmod",
    "hypot",
}
_IN_C |= {"lgamma", "log1p", "nearbyint", "pow", "remainder", "round", "sinh", "tan", "tgamma"}
"""Functions of the C library, on every platform."""


def _typer(name: str, signature: Any) -> Typer:
    """Return the typer of a function that has one signature, and is computed as float64."""
    result = types.boolean if name in _COMPARISONS else types.float64

    def emit(code: Code, *args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        wide = [code.context.cast(code.builder, *pair, types.float64) for pair in pairs]
        if name in _IN_C:
            value = code.call_intrinsic(name, wide[0].type, wide)
        else:
            formula, types_ = (_FORMULAS | _COMPARISONS)[name], [types.float64] * len(wide)
            value = code.context.compile_internal(code.builder, formula, result(*types_), wide)
        return code.context.cast(code.builder, value, result, signature.return_type)

    return lambda *args: best([signature], args, emit)


def _half_function(name: str) -> Primitive:
    formula = (_FORMULAS | _COMPARISONS).get(name)
    operands = [HALF] * (formula.__code__.co_argcount if formula else 1)
    result = types.boolean if name in _COMPARISONS else HALF
    return Primitive(f"fp16.h{name}", _typer(name, result(*operands)))


FP16 = SimpleNamespace(
    **{f"h{name}": _half_function(name) for name in [*_FORMULAS, *_COMPARISONS, *_HALF_IN_C]}
)
"""Stands for ``cuda.fp16``, which some versions import only once they compile for a GPU."""

for _symbol, (_result, _parameters) in libdevicefuncs.functions.items():
    _full = _symbol.removeprefix("__nv_")
    _name = _full.removeprefix("fast_")
    _name = _name.removesuffix("f") if _result == types.float32 else _name
    if _result in types.real_domain and (_name in _IN_C or _name in _FORMULAS):
        primitive(libdevice, _full)(_typer(_name, _result(*(each.ty for each in _parameters))))
