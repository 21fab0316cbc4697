"""Read a Numba launch's arguments for the engine, each from a multiple of eight bytes."""

from __future__ import annotations

import ctypes
import math
import operator
import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numba import cuda, types
from numba.cuda.args import ArgHint, In
from numba.cuda.cudadrv import devicearray
from numba.np.numpy_support import as_dtype

from gridmagic.engine import memory
from gridmagic.engine.arguments import Arguments, Array
from gridmagic.engine.program import Program
from gridmagic.libraries.numba.cpu.compiler.captured import captured_by
from gridmagic.libraries.numba.cpu.memory import allocation_of


def gather(
    kernel: Any, program: Program, argtypes: Sequence[Any], args: Sequence[Any], *, on_host: bool
) -> Arguments:
    """Read a launch's arguments. Unless ``on_host``, device arrays are in a GPU's memory."""
    gathered = Arguments()
    names = kernel.py_func.__code__.co_varnames
    leaves = [(each.name, each.type, each.array) for each in captured_by(program.compiled)]
    leaves += [
        leaf
        for name, type_, value in zip(names, argtypes, args, strict=False)
        for leaf in _flattened(kernel, name, type_, value, gathered.afterwards)
    ]
    hosted = [value for _, _, value in leaves if _is_on_host(value)]
    for name, type_, value in leaves:
        leaf: Array | bytes
        if not isinstance(type_, types.Array | types.Record):
            leaf = _scalar(name, type_, value)
        elif _is_on_host(value):
            leaf = _host_array(name, value, hosted, gathered)
        else:
            leaf = _device_array(name, _unhinted(value), on_host)
        pack = _record if isinstance(type_, types.Record) else _array
        gathered.leaves.append(leaf if isinstance(leaf, bytes) else (pack, leaf))
        gathered.owners.append(value)
    return gathered


def _flattened(
    kernel: Any, name: str, type_: Any, value: Any, afterwards: list[Any]
) -> Iterator[tuple[str, Any, Any]]:
    for extension in reversed(kernel.extensions or ()):
        type_, value = extension.prepare_args(type_, value, stream=0, retr=afterwards)
    if isinstance(type_, types.EnumMember):
        type_, value = type_.dtype, value.value
    if isinstance(type_, types.BaseTuple):
        for position, item in enumerate(zip(type_, value, strict=True)):
            yield from _flattened(kernel, f"{name}[{position}]", *item, afterwards)
    else:
        yield name, type_, value


def _unhinted(value: Any) -> Any:
    return value.value if isinstance(value, ArgHint) else value


def _is_on_host(value: Any) -> bool:
    return isinstance(_unhinted(value), np.ndarray | np.void)


def _host_array(name: str, given: Any, hosted: list[Any], gathered: Arguments) -> Array:
    """Use a host array in place, unless the copy that a GPU works on would behave differently."""
    value = _unhinted(given)
    array = np.asarray(value)
    found = Array(name, array.ctypes.data, array.shape, array.strides, array.dtype)
    gathered.owners.append(array)
    if isinstance(value, devicearray.DeviceNDArrayBase):  # Mapped or managed, and never copied.
        return found
    devicearray.sentry_contiguous(array)
    returns = value.flags.writeable and not isinstance(given, In)
    if returns and sum(np.may_share_memory(array, _unhinted(other)) for other in hosted) < 2:
        return found
    start, end = found.extent
    gathered.owners.append(copy := memory.aligned(end - start))
    ctypes.memmove(copy.ctypes.data, start, len(copy))
    if returns:
        gathered.afterwards.append(lambda: ctypes.memmove(start, copy.ctypes.data, len(copy)))
    return replace(found, address=copy.ctypes.data + found.address - start)


def _device_array(name: str, array: Any, on_host: bool) -> Array:
    if not isinstance(array, devicearray.DeviceNDArrayBase):
        array = cuda.as_cuda_array(array)
    address = int(array.__cuda_array_interface__["data"][0])
    shape, strides = tuple(map(int, array.shape)), tuple(map(int, array.strides))
    found = Array(name, address, shape, strides, array.dtype, skew=address % memory.ALIGNMENT)
    if not on_host:
        return replace(found, space="device")
    if 0 in shape:
        return found
    return replace(found, allocation=allocation_of(*found.extent, array))


def _scalar(name: str, type_: Any, value: Any) -> bytes:
    if isinstance(type_, types.Integer | types.CPointer):
        return (operator.index(value) % 2**64).to_bytes(8, "little")
    if isinstance(type_, types.Number | types.Boolean | types.NPDatetime | types.NPTimedelta):
        return (
            np.array(value, "f2" if type_ == types.float16 else as_dtype(type_))
            .tobytes()
            .ljust(8, b"\0")
        )
    raise NotImplementedError(
        f"{name} is a {type(value).__name__}, and a kernel takes only arrays, numbers, records "
        "and tuples of those."
    )


def _record(leaf: Array) -> bytes:
    return struct.pack("q", leaf.address)


def _array(leaf: Array) -> bytes:
    """Lay an array out as Numba holds it."""
    head = 0, 0, math.prod(leaf.shape), leaf.dtype.itemsize, leaf.address
    return struct.pack(f"{5 + 2 * len(leaf.shape)}q", *head, *leaf.shape, *leaf.strides)
