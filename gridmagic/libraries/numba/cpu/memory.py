"""Host memory under Numba's own device arrays."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
from numba.cuda.cudadrv import driver

from gridmagic.engine import memory
from gridmagic.engine.memory import Allocation


class Pointer:
    """Part of an allocation, with the interface of Numba's ``MemoryPointer``."""

    __cuda_memory__ = True

    def __init__(self, allocation: Allocation, address: int, size: int) -> None:
        self.allocation = allocation
        self.device_pointer = self.device_pointer_value = address
        self.size = self._cuda_memsize_ = size

    @classmethod
    def to(cls, allocation: Allocation) -> Pointer:
        return cls(allocation, allocation.address, allocation.size)

    @property
    def device_ctypes_pointer(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(self.device_pointer_value)

    def view(self, start: int, stop: int | None = None) -> Pointer:
        size = (self.size if stop is None else stop) - start
        if size < 0:
            raise RuntimeError("size cannot be negative")
        return Pointer(self.allocation, self.device_pointer_value + int(start), int(size))

    def free(self) -> None:
        """Leave the memory to the garbage collector, so that no view of it dangles."""


def allocation_of(start: int, end: int, owner: object) -> Allocation:
    """Find the allocation that holds these addresses of a device array or a pointer."""
    pointer = getattr(owner, "gpu_data", owner)
    return memory.allocation_of(start, end, getattr(pointer, "allocation", None))


def host_to_device(dst: Any, src: Any, size: int, stream: object = 0) -> None:
    ctypes.memmove(_target(dst, size), driver.host_pointer(src, readonly=True), size)


def device_to_host(dst: Any, src: Any, size: int, stream: object = 0) -> None:
    require_writable(dst)
    ctypes.memmove(driver.host_pointer(dst), _locate(src, size)[0], size)


def device_to_device(dst: Any, src: Any, size: int, stream: object = 0) -> None:
    ctypes.memmove(_target(dst, size), _locate(src, size)[0], size)


def device_memset(dst: Any, value: int, size: int, stream: object = 0) -> None:
    ctypes.memset(_target(dst, size), value, size)


def require_writable(host: object) -> None:
    """Refuse read-only memory. Numba lets it pass where it holds records or dates."""
    if isinstance(host, np.ndarray | np.void) and not host.flags.writeable:
        raise ValueError("The host array is read-only, so a device cannot write to it.")


def _target(memory: Any, size: int) -> int:
    require_writable(memory)
    address, allocation = _locate(memory, size)
    allocation.written()
    return address


def _locate(memory: Any, size: int) -> tuple[int, Allocation]:
    if isinstance(memory, np.ndarray):  # A mapped or managed array.
        return memory.ctypes.data, Allocation(memory, memory.ctypes.data, memory.nbytes)
    address = memory.device_ctypes_pointer.value or 0
    return address, allocation_of(address, address + size, memory)
