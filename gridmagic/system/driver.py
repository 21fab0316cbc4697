"""Ask the CUDA driver about the GPU and its loaded kernels, without importing Numba or CuPy."""

from __future__ import annotations

import ctypes
import os
import sys
from functools import cache
from pathlib import Path

from gridmagic.model import devices
from gridmagic.model.devices import Device
from gridmagic.model.launch import Resources

_INVALID_VALUE = 1
_SETTABLE = (8, 9, 11, 12, 13, 14, 15)
"""The attributes of a function that a program may set: those of shared memory, and of clusters."""


@cache
def why_no_gpu() -> str | None:
    """Say why kernels cannot run on a GPU here, or return ``None`` if they can."""
    try:
        driver = library()
    except OSError:
        return "no NVIDIA driver is installed"
    # Starting the driver is slow, fixes CUDA_VISIBLE_DEVICES and rules out fork(), so leave
    # that to the user's own code wherever a GPU is in plain sight.
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES", "0")[:1] in ("", "-")
    if not hidden and any(Path("/dev").glob("nvidia[0-9]*")):
        return None
    status = driver.cuInit(0)
    return f"the NVIDIA driver finds no usable GPU (error {status})" if status else None


def current_device() -> Device | None:
    """Return the GPU that this thread launches on, or ``None`` where there is none."""
    if why_no_gpu() or library().cuInit(0):
        return None
    ordinal = ctypes.c_int(0)
    library().cuCtxGetDevice(ctypes.byref(ordinal))  # With no context yet it stays 0, the default.
    return _read_device(ordinal.value)


def default_device() -> Device:
    """Return the GPU that this thread launches on, or its stand-in where there is none."""
    return current_device() or devices.named(devices.DEFAULT)


def has_architecture(device: Device) -> bool:
    """Whether a kernel that is loaded here needs just what it would need on that device."""
    here = device if device.present else current_device()
    return here is not None and here.compute_capability == device.compute_capability


def resources(function: int, threads: int, shared_mem: int) -> Resources:
    """Return what a loaded ``CUfunction`` needs, and how many such blocks run at once."""
    handle, value = ctypes.c_void_p(function), ctypes.c_int()
    registers, static, most_threads, dynamic = (_attribute(function, n) for n in (4, 1, 0, 8))
    impossible = library().cuOccupancyMaxActiveBlocksPerMultiprocessor(
        ctypes.byref(value), handle, threads, ctypes.c_size_t(shared_mem)
    )
    return Resources(registers, static, most_threads, dynamic, 0 if impossible else value.value)


def function_of(kernel: int) -> int:
    """Return the ``CUfunction`` that a ``CUkernel`` is in the current context."""
    function = ctypes.c_void_p()
    call("cuKernelGetFunction", ctypes.byref(function), ctypes.c_void_p(kernel))
    return function.value or 0


def parameter_sizes(function: int) -> tuple[int, ...] | None:
    """Return the size of each parameter of a ``CUfunction``; ``None`` before CUDA 12.4."""
    if not (ask := getattr(library(), "cuFuncGetParamInfo", None)):
        return None
    handle, offset, size = ctypes.c_void_p(function), ctypes.c_size_t(), ctypes.c_size_t()
    sizes: list[int] = []
    while not (
        status := ask(handle, ctypes.c_size_t(len(sizes)), ctypes.byref(offset), ctypes.byref(size))
    ):
        sizes.append(size.value)
    return tuple(sizes) if status == _INVALID_VALUE else None  # That says: no such parameter.


def download(target: int, source: int, size: int) -> None:
    """Copy bytes from the current GPU to the host."""
    addresses = ctypes.c_void_p(target), ctypes.c_uint64(source)
    call("cuMemcpyDtoH_v2", *addresses, ctypes.c_size_t(size))


def variable(function: int, symbol: str) -> range:
    """Return the addresses of a variable in the module that a ``CUfunction`` belongs to."""
    module, address, size = ctypes.c_void_p(), ctypes.c_uint64(), ctypes.c_size_t()
    call("cuFuncGetModule", ctypes.byref(module), ctypes.c_void_p(function))
    call("cuModuleGetGlobal_v2", ctypes.byref(address), ctypes.byref(size), module, symbol.encode())
    return range(address.value, address.value + size.value)


def copy_attributes(target: int, source: int) -> None:
    """Give one ``CUfunction`` whatever has been set on another."""
    for number in _SETTABLE:
        wanted, present = (_attribute(function, number) for function in (source, target))
        if wanted != present:
            call("cuFuncSetAttribute", ctypes.c_void_p(target), number, wanted)


def call(name: str, *args: object) -> None:
    """Call a function of the driver, and raise ``RuntimeError`` if it fails."""
    if status := getattr(library(), name)(*args):
        text = ctypes.c_char_p()
        library().cuGetErrorName(status, ctypes.byref(text))
        raise RuntimeError(
            f"the CUDA driver reports {(text.value or b'error').decode()} ({status})"
        )


@cache
def library() -> ctypes.CDLL:
    """Load the driver's C library."""
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")


@cache
def _read_device(ordinal: int) -> Device:
    def attribute(number: int) -> int:
        """Read one ``CUdevice_attribute``, by its number in cuda.h."""
        value = ctypes.c_int()
        library().cuDeviceGetAttribute(ctypes.byref(value), number, ordinal)
        return value.value

    name = ctypes.create_string_buffer(256)
    library().cuDeviceGetName(name, len(name), ordinal)
    return Device(
        name=name.value.decode(),
        compute_capability=(attribute(75), attribute(76)),
        multiprocessors=attribute(16),
        threads_per_multiprocessor=attribute(39),
        blocks_per_multiprocessor=attribute(106),
        shared_per_multiprocessor=attribute(81),
        shared_per_block_optin=attribute(97),
        shared_reserved_per_block=attribute(111),
        shared_per_block=attribute(8),
        registers_per_block=attribute(12),
        registers_per_multiprocessor=attribute(82),
        threads_per_block=attribute(1),
        max_block=(attribute(2), attribute(3), attribute(4)),
        max_grid=(attribute(5), attribute(6), attribute(7)),
        warp_size=attribute(10),
        present=True,
    )


def _attribute(function: int, number: int) -> int | None:
    """Read one ``CUfunction_attribute``, by its number in cuda.h, if the driver knows it."""
    value = ctypes.c_int()
    failed = library().cuFuncGetAttribute(ctypes.byref(value), number, ctypes.c_void_p(function))
    return None if failed else value.value
