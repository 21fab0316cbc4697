"""``cuda.atomic``. One thread runs at a time, so each is a plain read and write."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from numba import cuda, types
from numba.core import cgutils
from numba.core.typing.templates import signature

from gridmagic.engine.tracing import shadow
from gridmagic.libraries.numba.cpu.compiler.emitter import WORD
from gridmagic.libraries.numba.cpu.compiler.pausing import PausingEmitter as Code
from gridmagic.libraries.numba.cpu.compiler.primitives import Typed, primitive

_UNSIGNED = (types.uint32, types.uint64)
_INTEGERS = (types.int32, types.int64, *_UNSIGNED)
_FLOATS = (types.float32, types.float64)
_NUMBERS = (*_FLOATS, *_INTEGERS)

_ZERO, _ONE = np.uint64(0), np.uint64(1)  # With a signed constant, a uint64 would become a float.

Update = Callable[..., Any]
"""Gives an element's new value from the old one and the operands. Numba compiles it."""


def _define(name: str, dtypes: Collection[Any], kind: int, update: Update) -> None:
    @primitive(cuda.atomic, name, polls=True)
    def atomic(ary: Any, idx: Any, *operands: Any) -> Typed | None:
        return _typed(ary, idx, operands, dtypes, kind, update)


def _typed(
    array: Any, index: Any, operands: Sequence[Any], dtypes: Any, kind: int, update: Update
) -> Typed | None:
    if getattr(array, "dtype", None) not in dtypes or not isinstance(array, types.Array):
        return None
    if len(operands) != update.__code__.co_argcount - 1:
        return None
    if not array.mutable:  # NVVM only warns of this.
        raise TypeError("An atomic cannot update a constant array. Pass it as an argument.")
    axes = list(index) if isinstance(index, types.BaseTuple) else [index]
    if len(axes) != array.ndim:
        raise TypeError(f"indexing {array.ndim}-D array with {len(axes)}-D index")
    index_type = index if isinstance(index, types.BaseTuple) else types.intp
    item = array.dtype

    def emit(code: Code, owner: Any, where: Any, *values: Any) -> Any:
        if isinstance(index_type, types.BaseTuple):
            indices = list(zip(axes, cgutils.unpack_tuple(code.builder, where), strict=True))
        else:
            indices = [(index_type, where)]
        call = code.statement.value
        source = [*call.args, call.func, call.func][:2]
        pointer = code.element(array, owner, indices, source)
        code.facts.fences |= kind == shadow.SWAP
        code.trace(pointer, kind, matters=lambda: WORD(int(code.statement in code.polls)))
        old = code.builder.load(pointer)
        computing = item(*[item] * (1 + len(values)))
        new = code.context.compile_internal(code.builder, update, computing, [old, *values])
        code.builder.store(new, pointer)
        if code.facts.polls:
            compare = code.builder.fcmp_ordered if item in _FLOATS else code.builder.icmp_unsigned
            code.add("polls", code.builder.zext(compare("==", old, new), WORD))
        return old

    return signature(item, array, index_type, *[item] * len(operands)), emit


def _swap_if_equal(old: Any, expected: Any, new: Any) -> Any:
    return new if old == expected else old


_define("add", _NUMBERS, shadow.COUNT, lambda old, value: old + value)
_define("sub", _NUMBERS, shadow.COUNT, lambda old, value: old - value)
_define("xor", _INTEGERS, shadow.COUNT, lambda old, value: old ^ value)
_define("inc", _UNSIGNED, shadow.COUNT, lambda old, top: old + _ONE if old < top else _ZERO)
_define(
    "dec", _UNSIGNED, shadow.COUNT, lambda old, top: top if old == 0 or old > top else old - _ONE
)
_define("and_", _INTEGERS, shadow.SETTLE, lambda old, value: old & value)
_define("or_", _INTEGERS, shadow.SETTLE, lambda old, value: old | value)
_define("max", _NUMBERS, shadow.SETTLE, lambda old, value: value if old < value else old)
_define("min", _NUMBERS, shadow.SETTLE, lambda old, value: value if old > value else old)
_define("nanmax", _NUMBERS, shadow.SETTLE, lambda old, v: v if old < v or old != old else old)
_define("nanmin", _NUMBERS, shadow.SETTLE, lambda old, v: v if old > v or old != old else old)
_define("exch", _INTEGERS, shadow.SWAP, lambda old, value: value)
_define("cas", _INTEGERS, shadow.SWAP, _swap_if_equal)


@primitive(cuda.atomic, "compare_and_swap", polls=True)
def _compare_and_swap(ary: Any, old: Any, val: Any) -> Typed | None:
    typed = _typed(ary, types.intp, [old, val], _INTEGERS, shadow.SWAP, _swap_if_equal)
    if typed is None:
        return None
    return signature(ary.dtype, ary, ary.dtype, ary.dtype), lambda code, owner, *values: typed[1](
        code, owner, WORD(0), *values
    )
