"""Indices, shared and local arrays, barriers, fences and warp operations, typed as on a GPU."""

from __future__ import annotations

import math
from collections import namedtuple
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir as llvm
from numba import cuda, types
from numba.core import cgutils, errors, ir
from numba.core.typing.npydecl import parse_dtype
from numba.core.typing.templates import signature
from numba.extending import models, register_model
from numba.np import arrayobj
from numba.np.numpy_support import as_dtype

from gridmagic.engine import scheduler
from gridmagic.engine.program import Declaration
from gridmagic.libraries.numba.cpu.compiler.emitter import INT32, WORD
from gridmagic.libraries.numba.cpu.compiler.half import HALF
from gridmagic.libraries.numba.cpu.compiler.pausing import PausingEmitter as Code
from gridmagic.libraries.numba.cpu.compiler.primitives import (
    METHODS,
    Primitive,
    Typed,
    best,
    primitive,
)
from gridmagic.model.dimensions import AXES

DIM3 = types.NamedUniTuple(types.int32, 3, namedtuple("Dim3", AXES))
_SHUFFLED = (types.int32, types.int64, types.float32, types.float64)

REGISTERS: dict[tuple[int, str | None], Primitive] = {}
"""What reads ``cuda.laneid`` or ``cuda.threadIdx.x``, by the stub's ``id`` and the attribute."""


def _register(stub: Any, attribute: str | None, type_: Any, emit: Callable[[Code], Any]) -> None:
    REGISTERS[id(stub), attribute] = Primitive(stub.__name__, lambda: (type_(), emit), stable=True)


def _define_dim3(name: str) -> None:
    def component(code: Code, axis: str) -> Any:
        if name == "blockIdx":
            code.facts.axes.add(AXES.index(axis))
        return code.builder.trunc(code.read(f"{name}_{axis}"), INT32)

    def whole(code: Code) -> Any:
        return cgutils.pack_array(code.builder, [component(code, axis) for axis in AXES])

    _register(getattr(cuda, name), None, DIM3, whole)
    for axis in AXES:
        _register(getattr(cuda, name), axis, types.int32, partial(component, axis=axis))


def _lane(code: Code) -> Any:
    return code.builder.trunc(code.builder.and_(code.read("thread"), WORD(31)), INT32)


for _name in ("threadIdx", "blockIdx", "blockDim", "gridDim"):
    _define_dim3(_name)
_register(cuda.laneid, None, types.int32, _lane)
_register(cuda.warpsize, None, types.int32, lambda code: INT32(scheduler.WARP))


@primitive(cuda, "lanemask_lt", stable=True)
def _lanemask_lt() -> Typed:
    return types.uint32(), lambda code: code.builder.sub(
        code.builder.shl(INT32(1), _lane(code)), INT32(1)
    )


@primitive(cuda, "grid", stable=True)
def _grid(ndim: Any) -> Typed:
    def position(code: Code, axis: str) -> Any:
        code.facts.axes.add(AXES.index(axis))
        start = code.builder.mul(code.read(f"blockIdx_{axis}"), code.read(f"blockDim_{axis}"))
        return code.builder.add(start, code.read(f"threadIdx_{axis}"))

    return _per_axis(ndim, position)


@primitive(cuda, "gridsize", stable=True)
def _gridsize(ndim: Any) -> Typed:
    def size(code: Code, axis: str) -> Any:
        return code.builder.mul(code.read(f"gridDim_{axis}"), code.read(f"blockDim_{axis}"))

    return _per_axis(ndim, size)


def _per_axis(ndim: Any, value: Callable[[Code, str], Any]) -> Typed:
    if not isinstance(ndim, types.IntegerLiteral):
        raise errors.RequireLiteralValue(ndim)
    count = ndim.literal_value
    if count not in (1, 2, 3):
        raise ValueError("argument can only be 1, 2, 3")
    if count == 1:
        return types.int64(ndim), lambda code: value(code, "x")
    return types.UniTuple(types.int64, count)(ndim), lambda code: cgutils.pack_array(
        code.builder, [value(code, axis) for axis in AXES[:count]]
    )


def _define_array(space: Any) -> None:
    @primitive(getattr(cuda, space), "array", stable=True)
    def array(shape: Any, dtype: Any, alignment: Any = None) -> Typed | None:
        sizes = list(shape) if isinstance(shape, types.BaseTuple) else [shape]
        if not all(isinstance(size, types.IntegerLiteral) for size in sizes):
            raise errors.TypingError(
                f"The shape of cuda.{space}.array must be a constant, or a tuple of constants."
            )
        if (item := parse_dtype(dtype)) is None:
            return None
        type_ = types.Array(item, len(sizes), "C")
        lengths = tuple(size.literal_value for size in sizes)
        return signature(type_, shape, dtype), lambda code: _declare(code, space, type_, lengths)


def _declare(code: Code, space: Any, type_: Any, lengths: tuple[int, ...]) -> Any:
    builder, item = code.builder, code.context.get_data_type(type_.dtype)
    itemsize = code.context.get_abi_sizeof(item)
    dynamic = space == "shared" and lengths == (0,)
    if min(lengths) <= 0 and not dynamic:
        raise ValueError("array length <= 0")
    if code.statement not in code.declared:
        code.declared[code.statement] = Declaration(
            _variable_name(code) or space,
            space,
            as_dtype(types.float16 if type_.dtype == HALF else type_.dtype),
            None if dynamic else lengths,
            math.prod(lengths) * itemsize,
        )
    declaration = code.declared[code.statement]
    code.facts.declarations[declaration] = None

    address = builder.add(code.read(space), builder.load(code.cell(declaration.offset)))
    shape = [builder.udiv(code.read("dynamic_size"), WORD(itemsize))] if dynamic else lengths
    array = code.context.make_array(type_)(code.context, builder)
    arrayobj.populate_array(
        array,
        data=builder.inttoptr(address, item.as_pointer()),
        shape=[WORD(size) if isinstance(size, int) else size for size in shape],
        strides=[WORD(math.prod(lengths[i + 1 :]) * itemsize) for i in range(len(lengths))],
        itemsize=WORD(itemsize),
        meminfo=None,
    )
    return array._getvalue()


def _variable_name(code: Code) -> str | None:
    """Return the name that the source gives to the value of the current statement."""
    name: str = code.statement.target.name
    for block in code.blocks.values():
        for inst in block.find_insts(ir.Assign):
            if name.startswith("$") and isinstance(inst.value, ir.Var) and inst.value.name == name:
                name = inst.target.name
    return None if name.startswith("$") else name.partition(".")[0]


_define_array("shared")
_define_array("local")


@primitive(cuda.const, "array_like")
def _constant_array(ndarray: Any) -> Typed | None:
    return (
        (signature(ndarray, ndarray), lambda code, array: array)
        if isinstance(ndarray, types.Array)
        else None
    )


@primitive(cuda, "syncthreads", pauses=True)
def _syncthreads() -> Typed:
    return types.none(), lambda code: code.pause(scheduler.SYNC)


def _define_counting_barrier(name: str, operation: int) -> None:
    @primitive(cuda, name, pauses=True)
    def barrier(predicate: Any) -> Typed | None:
        def emit(code: Code, value: Any) -> Any:
            return code.builder.trunc(code.pause(operation, value=_bits(code, value)), INT32)

        return (types.int32(types.int32), emit) if isinstance(predicate, types.Integer) else None


_define_counting_barrier("syncthreads_count", scheduler.SYNC_COUNT)
_define_counting_barrier("syncthreads_and", scheduler.SYNC_AND)
_define_counting_barrier("syncthreads_or", scheduler.SYNC_OR)


@primitive(cuda, "threadfence", "threadfence_block", "threadfence_system", polls=True)
def _threadfence() -> Typed:
    def emit(code: Code) -> None:
        code.add("polls", 1)
        code.fence()

    return types.none(), emit


@primitive(cuda, "nanosleep", polls=True)
def _nanosleep(ns: Any) -> Typed | None:
    return best([types.none(types.uint32)], [ns], lambda code, ns: code.add("polls", 1))


@primitive(cuda, "syncwarp", pauses=True)
def _syncwarp(*mask: Any) -> Typed | None:
    def emit(code: Code, lanes: Any = INT32(-1)) -> None:  # noqa: B008 - a constant
        code.pause(scheduler.SYNC_WARP, _bits(code, lanes))

    return best([types.none(), types.none(types.int32)], mask, emit)


@primitive(cuda, "activemask", pauses=True)
def _activemask() -> Typed:
    return types.uint32(), lambda code: code.builder.trunc(code.pause(scheduler.ACTIVE_MASK), INT32)


def _define_shuffle(name: str, operation: int) -> None:
    @primitive(cuda, name, pauses=True)
    def shuffle(mask: Any, value: Any, lane: Any) -> Typed | None:
        def emit(code: Code, *args: Any) -> Any:
            result = code.pause(operation, *(_bits(code, arg) for arg in args))
            width = llvm.IntType(types.unliteral(value).bitwidth)
            return code.builder.bitcast(code.builder.trunc(result, width), args[1].type)

        type_ = types.unliteral(value)
        if type_ not in _SHUFFLED:
            raise errors.TypingError("shfl_sync only supports 32- and 64-bit ints and floats")
        return best([type_(types.int32, type_, types.int32)], [mask, value, lane], emit)


_define_shuffle("shfl_sync", scheduler.SHUFFLE)
_define_shuffle("shfl_up_sync", scheduler.SHUFFLE_UP)
_define_shuffle("shfl_down_sync", scheduler.SHUFFLE_DOWN)
_define_shuffle("shfl_xor_sync", scheduler.SHUFFLE_XOR)


def _define_vote(name: str, operation: int, result: Any) -> None:
    @primitive(cuda, name, pauses=True)
    def vote(mask: Any, predicate: Any) -> Typed | None:
        def emit(code: Code, *args: Any) -> Any:
            answer = code.pause(operation, *(_bits(code, arg) for arg in args))
            return code.context.cast(code.builder, answer, types.int64, result)

        if isinstance(mask, types.Integer) and isinstance(predicate, types.Integer | types.Boolean):
            return result(types.int32, types.boolean), emit
        return None


_define_vote("all_sync", scheduler.ALL, types.boolean)
_define_vote("any_sync", scheduler.ANY, types.boolean)
_define_vote("eq_sync", scheduler.EQUAL, types.boolean)
_define_vote("ballot_sync", scheduler.BALLOT, types.int32)


@primitive(cuda, "match_any_sync", pauses=True)
def _match_any(mask: Any, value: Any) -> Typed | None:
    def emit(code: Code, *args: Any) -> Any:
        lanes = code.pause(scheduler.MATCH_ANY, *(_bits(code, arg) for arg in args))
        return code.builder.trunc(lanes, INT32)

    return best([types.int32(types.int32, type_) for type_ in _SHUFFLED], [mask, value], emit)


@primitive(cuda, "match_all_sync", pauses=True)
def _match_all(mask: Any, value: Any) -> Typed | None:
    pair = types.Tuple((types.int32, types.boolean))

    def emit(code: Code, *args: Any) -> Any:
        lanes = code.pause(scheduler.MATCH_ALL, *(_bits(code, arg) for arg in args))
        answer = [code.builder.trunc(lanes, INT32), code.is_set(lanes)]
        return code.context.make_tuple(code.builder, pair, answer)

    return best([pair(types.int32, type_) for type_ in _SHUFFLED], [mask, value], emit)


@primitive(cuda.cg, "this_grid")
def _this_grid() -> Typed:
    return GRID_GROUP(), lambda code: code.context.get_dummy_value()


def _grid_sync(group: Any) -> Typed:
    def emit(code: Code, _: Any) -> Any:
        code.pause(scheduler.GRID_SYNC)
        return INT32(0)

    return types.int32(group), emit


class _GridGroup(types.Dummy):  # type: ignore[misc]
    """What ``cuda.cg.this_grid()`` returns."""


GRID_GROUP = _GridGroup("GridGroup")
register_model(_GridGroup)(models.OpaqueModel)
METHODS[_GridGroup, "sync"] = Primitive("grid.sync", _grid_sync, pauses=True)


def _bits(code: Code, value: Any) -> Any:
    """Return a value's bits as a word, which is how the scheduler passes it between threads."""
    if not isinstance(value.type, llvm.IntType):
        width = 8 * code.context.get_abi_sizeof(value.type)
        value = code.builder.bitcast(value, llvm.IntType(width))
    return code.builder.zext(value, WORD)
