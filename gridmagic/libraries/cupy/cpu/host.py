"""The device, streams and events that CuPy's host API finds in CPU mode.

Everything runs at once and in order, so there is never anything to wait for.
"""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, ClassVar

from gridmagic.engine import memory
from gridmagic.engine.limits import LIMITS
from gridmagic.libraries.cupy.cpu.errors import CUDARuntimeError

MEMORY = 16 * 2**30

_FIGURES = [  # Each one's name among a device's attributes, and among its properties.
    ("MaxThreadsPerBlock", "maxThreadsPerBlock", LIMITS.threads_per_block),
    (
        "MaxThreadsPerMultiProcessor",
        "maxThreadsPerMultiProcessor",
        LIMITS.threads_per_multiprocessor,
    ),
    ("MaxBlocksPerMultiprocessor", "maxBlocksPerMultiProcessor", LIMITS.blocks_per_multiprocessor),
    ("MaxSharedMemoryPerBlock", "sharedMemPerBlock", LIMITS.shared_per_block),
    ("MaxSharedMemoryPerBlockOptin", "sharedMemPerBlockOptin", LIMITS.shared_per_block_optin),
    (
        "MaxSharedMemoryPerMultiprocessor",
        "sharedMemPerMultiprocessor",
        LIMITS.shared_per_multiprocessor,
    ),
    ("MaxRegistersPerBlock", "regsPerBlock", LIMITS.registers_per_block),
    ("MaxRegistersPerMultiprocessor", "regsPerMultiprocessor", LIMITS.registers_per_multiprocessor),
    ("MultiProcessorCount", "multiProcessorCount", LIMITS.multiprocessors),
    ("TotalConstantMemory", "totalConstMem", 64 * 1024),
    ("CooperativeLaunch", "cooperativeLaunch", 1),
    ("WarpSize", "warpSize", LIMITS.warp_size),
]


@dataclass(frozen=True, repr=False)
class CupyDevice:
    """Stands in for the one GPU."""

    device: Any = None
    id: ClassVar[int] = 0
    compute_capability: ClassVar[str] = "{}{}".format(*LIMITS.compute_capability)

    @property
    def attributes(self) -> dict[str, int | None]:
        sizes = {"Block": LIMITS.max_block, "Grid": LIMITS.max_grid}
        return {name: value for name, _, value in _FIGURES} | {
            f"Max{kind}Dim{axis}": size
            for kind in sizes
            for axis, size in zip("XYZ", sizes[kind], strict=True)
        }

    @property
    def mem_info(self) -> tuple[int, int]:
        return memory_info()

    def use(self) -> CupyDevice:
        set_device(int(self))
        return self

    __enter__ = use

    def __exit__(self, *exception: object) -> None:
        pass

    def synchronize(self) -> None:
        pass

    def __int__(self) -> int:
        return int(self.device or 0)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CupyDevice) and int(self) == int(other)

    def __hash__(self) -> int:
        return int(self)

    def __repr__(self) -> str:
        return f"<CUDA Device {int(self)}>"


def set_device(device: int) -> None:
    if device:
        raise CUDARuntimeError("cudaErrorInvalidDevice: invalid device ordinal")


def properties(device: int) -> dict[str, Any]:
    set_device(device)
    return {name: value for _, name, value in _FIGURES} | {
        "name": f"CPU (standing in for a {LIMITS.name})".encode(),
        "major": LIMITS.compute_capability[0],
        "minor": LIMITS.compute_capability[1],
        "totalGlobalMem": MEMORY,
        "maxThreadsDim": LIMITS.max_block,
        "maxGridSize": LIMITS.max_grid,
    }


def memory_info() -> tuple[int, int]:
    """Return the free bytes, and all of them."""
    return max(MEMORY - memory.in_use(), 0), MEMORY


class CupyStream:
    """Stands in for a stream, whose work is always done already."""

    null: ClassVar[CupyStream]
    ptds: ClassVar[CupyStream]
    done, device_id = True, 0
    _handles = itertools.count(3)  # CUDA numbers its default streams 0, 1 and 2.

    def __init__(
        self, null: bool = False, non_blocking: bool = False, ptds: bool = False, priority: int = 0
    ) -> None:
        self.ptr = 0 if null else 2 if ptds else next(self._handles)
        self.is_non_blocking, self.priority = non_blocking, priority

    def use(self) -> CupyStream:
        _streams.set((*_streams.get()[:-1], self))
        return self

    def __enter__(self) -> CupyStream:
        _streams.set((*_streams.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _streams.set(_streams.get()[:-1])

    def record(self, event: CupyEvent | None = None) -> CupyEvent:
        event = event or CupyEvent(disable_timing=True)
        event.record(self)
        return event

    def launch_host_func(self, callback: Callable[[Any], object], arg: object) -> None:
        callback(arg)

    def add_callback(self, callback: Callable[..., object], arg: object) -> None:
        callback(self, 0, arg)

    def wait_event(self, event: CupyEvent) -> None:
        pass

    def synchronize(self) -> None:
        pass

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CupyStream) and self.ptr == other.ptr

    def __hash__(self) -> int:
        return self.ptr

    def __repr__(self) -> str:
        return f"<Stream {self.ptr} on the CPU>"


CupyStream.null, CupyStream.ptds = CupyStream(null=True), CupyStream(ptds=True)

_streams: ContextVar[tuple[CupyStream, ...]] = ContextVar("streams", default=(CupyStream.null,))
"""The current stream last, after those that ``with`` blocks will go back to."""


def current_stream(device_id: int = -1) -> CupyStream:
    return _streams.get()[-1]


def external_stream(ptr: int, device_id: int = -1) -> CupyStream:
    stream = CupyStream()
    stream.ptr = ptr
    return stream


class CupyEvent:
    """Stands in for an event, and reads the host's clock."""

    done = True

    def __init__(
        self, block: bool = False, disable_timing: bool = False, interprocess: bool = False
    ) -> None:
        self._timed = not disable_timing
        self._time: float | None = None

    def record(self, stream: object = None) -> None:
        self._time = time.perf_counter() if self._timed else None

    def synchronize(self) -> None:
        pass


def elapsed_time(start_event: CupyEvent, end_event: CupyEvent) -> float:
    """Return the milliseconds from one event to another."""
    if start_event._time is None or end_event._time is None:
        raise CUDARuntimeError(
            "cudaErrorInvalidResourceHandle: both events must be cp.cuda.Event(), and recorded"
        )
    return (end_event._time - start_event._time) * 1000
