"""Load and launch gridmagic's own copies of a kernel, through the driver.

cuda.core itself cannot pass a struct by value in every version, which a fused entry takes.
"""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from contextlib import suppress
from ctypes import byref, c_char_p, c_void_p
from typing import Any

from gridmagic.libraries.cpp.jobs import number_bytes
from gridmagic.libraries.cuda_core.addresses import as_number
from gridmagic.model.dimensions import as_dim3
from gridmagic.system import driver

_WIDEST = 16
"""The driver reads all of a parameter, so a narrower number is padded to this many bytes."""


def name_of(kernel: Any) -> str:
    """Return the symbol of a ``Kernel``, which a driver knows since CUDA 12.3."""
    name = c_char_p(b"kernel")
    with suppress(AttributeError, RuntimeError):
        driver.call("cuKernelGetName", byref(name), c_void_p(int(kernel._handle)))
    return (name.value or b"").decode()


def load(image: bytes, symbol: str) -> int:
    """Load a module into the current context for good, and return one ``CUfunction`` of it."""
    module, function = c_void_p(), c_void_p()
    driver.call("cuModuleLoadData", byref(module), image)
    driver.call("cuModuleGetFunction", byref(function), module, symbol.encode())
    return function.value or 0


def launch(
    function: int,
    grid: Any,
    block: Any,
    args: Sequence[Any],
    shared_mem: int,
    stream: int,
    cooperative: bool = False,
) -> None:
    """Launch a ``CUfunction``, with arguments as cuda.core would pass them."""
    values = [as_bytes(value).ljust(_WIDEST, b"\0") for value in args]
    table = (c_char_p * len(values))(*values)
    given = c_void_p(function), *as_dim3(grid), *as_dim3(block), shared_mem, c_void_p(stream), table
    if cooperative:
        driver.call("cuLaunchCooperativeKernel", *given)
    else:
        driver.call("cuLaunchKernel", *given, ctypes.c_void_p())


def stream_handle(stream: Any) -> int:
    """Return the ``CUstream`` of a ``Stream``, a ``GraphBuilder``, or another library's stream."""
    if (protocol := getattr(stream, "__cuda_stream__", None)) is None:
        raise TypeError(f"launch needs a stream, such as Device().create_stream(), not {stream!r}")
    return int((protocol() if callable(protocol) else protocol)[1])


def as_bytes(value: Any) -> bytes:
    """Return what a kernel receives of an argument."""
    is_buffer = hasattr(value, "handle") and hasattr(value, "memory_resource")
    number = int(value.handle) if is_buffer else as_number(value)
    data = (
        None
        if getattr(number, "shape", ()) and not isinstance(number, int)
        else number_bytes(number)
    )
    if data is None:
        hint = " Pass its address, array.data.ptr." if hasattr(value, "shape") else ""
        raise TypeError(f"the argument is of unsupported type: {type(value)}.{hint}")
    return data
