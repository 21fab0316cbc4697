"""Host memory under CuPy's pointers and pools."""

from __future__ import annotations

import ctypes
from typing import Any

from gridmagic.engine import memory
from gridmagic.engine.memory import Allocation
from gridmagic.libraries.cupy.cpu.errors import OutOfMemoryError
from gridmagic.libraries.cupy.cpu.host import MEMORY, CupyDevice

COPY_KINDS = {
    "memcpyHostToHost": 0,
    "memcpyHostToDevice": 1,
    "memcpyDeviceToHost": 2,
    "memcpyDeviceToDevice": 3,
    "memcpyDefault": 4,
}

_POOL_UNIT = 512


class Memory:
    """One allocation."""

    device_id, device = 0, CupyDevice()

    def __init__(self, size: int | Allocation) -> None:
        self.allocation = size if isinstance(size, Allocation) else allocate(size)
        self.size = self.allocation.size
        self.ptr = self.allocation.address if self.size else 0


class UnownedMemory(Memory):
    """Memory that another library has allocated."""

    def __init__(self, ptr: int, size: int, owner: object, device_id: int = -1) -> None:
        super().__init__(adopt(ptr, ptr + size, owner))
        self.ptr, self.size = ptr, size


class MemoryPointer:
    """An address in an allocation."""

    device_id, device = 0, CupyDevice()

    def __init__(self, mem: Memory, offset: int) -> None:
        self.mem, self.ptr = mem, mem.ptr + offset

    def __int__(self) -> int:
        return self.ptr

    def __add__(self, offset: int) -> MemoryPointer:
        return MemoryPointer(self.mem, self.ptr - self.mem.ptr + offset)

    __radd__ = __add__

    def __sub__(self, offset: int) -> MemoryPointer:
        return self + -offset

    def __repr__(self) -> str:
        return f"<MemoryPointer {self.ptr:#x} on the CPU>"

    def copy_from_device(self, src: MemoryPointer, size: int, stream: object = None) -> None:
        ctypes.memmove(self._target(size), src.checked(size), size)

    def copy_from_host(self, mem: Any, size: int, stream: object = None) -> None:
        ctypes.memmove(self._target(size), mem, size)

    def copy_from(self, mem: Any, size: int, stream: object = None) -> None:
        self.copy_from_host(mem.checked(size) if isinstance(mem, MemoryPointer) else mem, size)

    def copy_to_host(self, mem: Any, size: int, stream: object = None) -> None:
        ctypes.memmove(mem, self.checked(size), size)

    def memset(self, value: int, size: int, stream: object = None) -> None:
        ctypes.memset(self._target(size), value, size)

    copy_from_device_async, copy_from_host_async = copy_from_device, copy_from_host
    copy_from_async, copy_to_host_async, memset_async = copy_from, copy_to_host, memset

    def checked(self, size: int) -> int:
        """Return the address, if so many bytes from it are inside the allocation."""
        held = self.mem.allocation
        if size and not 0 <= self.ptr - held.address < self.ptr - held.address + size <= held.size:
            raise ValueError(
                f"{size:,} bytes from offset {self.ptr - held.address:,} are not inside an "
                f"allocation of {held.size:,} bytes."
            )
        return self.ptr

    def _target(self, size: int) -> int:
        self.mem.allocation.written()
        return self.checked(size)


class MemoryPool:
    """Keeps nothing back, so it holds just what the live arrays use."""

    def __init__(self, allocator: object = None) -> None:
        self._limit = 0

    def malloc(self, size: int) -> MemoryPointer:
        return alloc(size)

    def used_bytes(self) -> int:
        return sum(-(-each.size // _POOL_UNIT) * _POOL_UNIT for each in memory.live())

    total_bytes = used_bytes

    def free_bytes(self) -> int:
        return 0

    n_free_blocks = free_bytes

    def free_all_blocks(self, stream: object = None) -> None:
        pass

    def set_limit(self, size: int | None = None, fraction: float | None = None) -> None:
        """Note a limit, which nothing enforces."""
        self._limit = int(size or (fraction or 0) * MEMORY)

    def get_limit(self) -> int:
        return self._limit


class PinnedMemoryPool(MemoryPool):
    """Hands out plain host memory."""

    def malloc(self, size: int) -> Any:
        return memory.aligned(size).data


def alloc(size: int) -> MemoryPointer:
    return MemoryPointer(Memory(size), 0)


def allocate(size: int) -> Allocation:
    """Allocate memory that counts as unwritten."""
    try:
        return Allocation.new(size)
    except MemoryError:
        raise OutOfMemoryError(f"Out of memory allocating {size:,} bytes.") from None


def adopt(start: int, end: int, owner: object) -> Allocation:
    """Return the allocation that holds these addresses, or else make one of them."""
    try:
        return memory.allocation_of(start, end)
    except ValueError:
        return Allocation(owner, start, end - start)


def memcpy(dst: int, src: int, size: int, kind: int, stream: int = 0) -> None:
    """Copy as ``cudaMemcpy`` does. Addresses that ``kind`` puts on the device are checked."""
    if kind in (COPY_KINDS["memcpyDeviceToHost"], COPY_KINDS["memcpyDeviceToDevice"]):
        memory.allocation_of(src, src + size)
    if kind in (COPY_KINDS["memcpyHostToDevice"], COPY_KINDS["memcpyDeviceToDevice"]):
        memory.allocation_of(dst, dst + size)
    adopt(dst, dst + size, None).written()
    ctypes.memmove(dst, src, size)
