"""Numba's typing for the CPU, with the rules that differ on a GPU."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

from numba import types
from numba.core import typing
from numba.core.registry import cpu_target

from gridmagic.libraries.numba.cpu.compiler import overloads
from gridmagic.libraries.numba.cpu.compiler.half import HALF
from gridmagic.libraries.numba.cpu.compiler.primitives import METHODS

_ARITHMETIC = ["add", "sub", "mul", "truediv", "iadd", "isub", "imul", "itruediv", "neg", "pos"]
_FUNCTIONS = ["sin", "cos", "tanh", "exp", "log", "log10", "sqrt", "fabs"]
STAY_HALF = {abs, *(getattr(operator, name) for name in _ARITHMETIC)}
STAY_HALF |= {getattr(math, name) for name in _FUNCTIONS}
"""What gives a float16 for float16 operands. It is computed as a float32, then rounded."""


class _Context(typing.Context):  # type: ignore[misc]
    def __init__(self) -> None:
        self.__dict__ = vars(cpu_target.typing_context)  # The same registries, loaded once.

    def resolve_function_type(self, func: Any, args: Sequence[Any], kws: Any) -> Any:
        if isinstance(func, types.Function) and (
            found := overloads.implementation(func.typing_key, args, kws)
        ):
            return found[1]
        if HALF not in args or not isinstance(func, types.Function):
            return super().resolve_function_type(func, args, kws)
        signature = super().resolve_function_type(func, _widened(args), kws)
        if signature and getattr(func, "typing_key", None) in STAY_HALF and set(args) == {HALF}:
            return signature.replace(return_type=HALF)
        return signature

    def unify_pairs(self, first: Any, second: Any) -> Any:
        mixed = first != second and all(isinstance(t, types.Number) for t in (first, second))
        return super().unify_pairs(*(_widened([first, second]) if mixed else (first, second)))

    def resolve_getattr(self, typ: Any, attr: str) -> Any:
        if method := METHODS.get((type(types.unliteral(typ)), attr)):
            return method.bound_to(typ)
        if (found := overloads.attribute(typ, attr)) is not None:
            return found
        return super().resolve_getattr(typ, attr)


def _widened(operands: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(types.float32 if operand == HALF else operand for operand in operands)


TYPING = _Context()
