"""The device, context, streams and events that Numba's host API finds in CPU mode.

Everything runs at once and in order, so there is never anything to wait for.
"""

from __future__ import annotations

import asyncio
import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.cuda.cudadrv import driver
from numpy.typing import NDArray

from gridmagic.engine import memory
from gridmagic.engine.limits import LIMITS
from gridmagic.libraries.numba.cpu.memory import Pointer, require_writable
from gridmagic.model.launch import Resources
from gridmagic.model.occupancy import occupancy

MEMORY = 16 * 2**30


class Context:
    """Stands in for the CUDA context."""

    def __init__(self) -> None:
        self.device = HostDevice(self)
        self._handles = itertools.count(3)  # CUDA numbers its default streams 0, 1 and 2.
        self.deallocations: list[object] = []
        """What waits to be freed, which much code clears. Here nothing waits."""

    def memalloc(self, bytesize: int) -> Pointer:
        return Pointer.to(memory.Allocation.new(int(bytesize)))

    def memhostalloc(self, bytesize: int, *args: object, **kwargs: object) -> NDArray[np.uint8]:
        return memory.aligned(int(bytesize))

    memallocmanaged = memhostalloc

    def mempin(self, owner: object, pointer: int, size: int, mapped: bool = False) -> Any:
        if mapped:
            require_writable(owner)
        return Pointer.to(memory.Allocation(owner, pointer, size))

    def get_memory_info(self) -> Any:
        return driver.MemoryInfo(free=max(MEMORY - memory.in_use(), 0), total=MEMORY)

    def get_active_blocks_per_multiprocessor(
        self, func: HostFunction, blocksize: int, memsize: int, flags: object = None
    ) -> int:
        return func.active_blocks(blocksize, memsize)

    def get_max_potential_block_size(
        self,
        func: HostFunction,
        b2d_func: Any,
        memsize: int,
        blocksizelimit: int,
        flags: object = None,
    ) -> tuple[int, int]:
        """Return the grid that fills the device, and the largest block that fills it best."""

        def blocks(threads: int) -> int:
            return func.active_blocks(threads, b2d_func(threads) if callable(b2d_func) else memsize)

        most = min(blocksizelimit or LIMITS.threads_per_block, LIMITS.threads_per_block)
        sizes = [most, *reversed(range(LIMITS.warp_size, most, LIMITS.warp_size))]
        best = max(sizes, key=lambda threads: threads * blocks(threads))
        return blocks(best) * self.device.MULTIPROCESSOR_COUNT, best

    def create_stream(self) -> Stream:
        return Stream(next(self._handles))

    def create_external_stream(self, ptr: int) -> Stream:
        return Stream(ptr)

    def get_default_stream(self) -> Stream:
        return Stream(0)

    def get_legacy_default_stream(self) -> Stream:
        return Stream(1)

    def get_per_thread_default_stream(self) -> Stream:
        return Stream(2)

    def create_event(self, timing: bool = True) -> Event:
        return Event()

    def defer_cleanup(self) -> AbstractContextManager[None]:
        return nullcontext()

    def synchronize(self) -> None:
        pass

    reset = synchronize


@dataclass(frozen=True)
class HostFunction:
    """Stands in for a kernel's code library and its ``CUfunction``, in the occupancy calls."""

    static_shared: int

    def get_cufunc(self) -> HostFunction:
        return self

    def active_blocks(self, threads: int, shared_mem: int) -> int:
        """Return the blocks on one multiprocessor. Registers are known only to a GPU's compiler."""
        fits = shared_mem + self.static_shared <= LIMITS.shared_per_block
        needs = Resources(static_shared=self.static_shared)
        return occupancy(LIMITS, threads, shared_mem, needs).blocks if fits else 0


class _Name(str):
    """A device's name is bytes in some versions of Numba, so much code decodes it."""

    def decode(self, *args: str) -> str:
        return str(self)


class HostDevice:
    """Stands in for a GPU, both as ``get_current_device()`` and as ``gpus[0]``."""

    id = 0
    name = _Name(f"CPU (standing in for a {LIMITS.name})")
    uuid = "GPU-00000000-0000-0000-0000-000000000000"
    compute_capability = LIMITS.compute_capability
    supports_float16 = True
    supports_bfloat16 = supports_fp8 = False

    COMPUTE_CAPABILITY_MAJOR, COMPUTE_CAPABILITY_MINOR = compute_capability
    MAX_BLOCK_DIM_X, MAX_BLOCK_DIM_Y, MAX_BLOCK_DIM_Z = LIMITS.max_block
    MAX_GRID_DIM_X, MAX_GRID_DIM_Y, MAX_GRID_DIM_Z = LIMITS.max_grid
    MAX_THREADS_PER_BLOCK = LIMITS.threads_per_block
    MAX_THREADS_PER_MULTIPROCESSOR = LIMITS.threads_per_multiprocessor
    MAX_THREADS_PER_MULTI_PROCESSOR = MAX_THREADS_PER_MULTIPROCESSOR
    MAX_BLOCKS_PER_MULTIPROCESSOR = LIMITS.blocks_per_multiprocessor
    MAX_SHARED_MEMORY_PER_BLOCK = LIMITS.shared_per_block
    MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = LIMITS.shared_per_block_optin
    MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = LIMITS.shared_per_multiprocessor
    MAX_REGISTERS_PER_BLOCK = LIMITS.registers_per_block
    MAX_REGISTERS_PER_MULTIPROCESSOR = LIMITS.registers_per_multiprocessor
    MULTIPROCESSOR_COUNT = LIMITS.multiprocessors or 1
    WARP_SIZE = LIMITS.warp_size
    TOTAL_CONSTANT_MEMORY = 64 * 1024
    RESERVED_SHARED_MEMORY_PER_BLOCK = LIMITS.shared_reserved_per_block
    # A T4's data sheet, for code that works out a peak rate. Clocks are in kHz.
    CLOCK_RATE, MEMORY_CLOCK_RATE = 1_590_000, 5_001_000
    GLOBAL_MEMORY_BUS_WIDTH, L2_CACHE_SIZE = 256, 4 * 2**20
    SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO = 32
    MAX_PITCH, TEXTURE_ALIGNMENT = 2**31 - 1, 512
    GLOBAL_L1_CACHE_SUPPORTED = LOCAL_L1_CACHE_SUPPORTED = CONCURRENT_MANAGED_ACCESS = 1
    INTEGRATED = COMPUTE_MODE = ECC_ENABLED = MULTI_GPU_BOARD = IS_MULTI_GPU_BOARD = 0
    PAGEABLE_MEMORY_ACCESS = STREAM_PRIORITIES_SUPPORTED = COOPERATIVE_MULTI_DEVICE_LAUNCH = 0
    COOPERATIVE_LAUNCH = MANAGED_MEMORY = CAN_MAP_HOST_MEMORY = UNIFIED_ADDRESSING = 1
    KERNEL_EXEC_TIMEOUT = TCC_DRIVER = PCI_BUS_ID = PCI_DEVICE_ID = PCI_DOMAIN_ID = 0
    ASYNC_ENGINE_COUNT = GPU_OVERLAP = CONCURRENT_KERNELS = 0

    def __init__(self, context: Context) -> None:
        self._context = context

    def get_primary_context(self) -> Context:
        return self._context

    def get_device_identity(self) -> dict[str, int]:
        return dict.fromkeys(["pci_domain_id", "pci_bus_id", "pci_device_id"], 0)

    def reset(self) -> None:
        pass

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass

    def __repr__(self) -> str:
        return f"<CUDA device {self.id} {self.name!r}>"


class _Handle(int):
    """A stream's handle is read as ``int(handle)`` or ``handle.value``, by Numba's version."""

    @property
    def value(self) -> int:
        return int(self)


class Stream:
    """Stands in for a stream, whose work is always done already."""

    def __init__(self, handle: int) -> None:
        self.handle = _Handle(handle)

    def __int__(self) -> int:
        return self.handle.value

    def __repr__(self) -> str:
        return f"<CUDA stream {int(self)} on the CPU>"

    def synchronize(self) -> None:
        pass

    @contextmanager
    def auto_synchronize(self) -> Iterator[Stream]:
        yield self

    def add_callback(self, callback: Callable[..., object], arg: object = None) -> None:
        callback(self, 0, arg)

    def async_done(self) -> asyncio.Future[Stream]:
        done: asyncio.Future[Stream] = asyncio.get_running_loop().create_future()
        done.set_result(self)
        return done


class Event:
    """Stands in for an event, and reads the host's clock."""

    def __init__(self) -> None:
        self._time: float | None = None

    def record(self, stream: object = 0) -> None:
        self._time = time.perf_counter()

    def elapsed_time(self, evtend: Event) -> float:
        """Return the milliseconds from this event to another."""
        if self._time is None or evtend._time is None:
            raise RuntimeError("Record both events before asking for the time between them.")
        return (evtend._time - self._time) * 1000

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        pass

    def wait(self, stream: object = 0) -> None:
        pass
