"""The device, streams, events and buffers of cuda.core in CPU mode.

Everything runs at once and in order, so there is never anything to wait for.
"""

from __future__ import annotations

import ctypes
import itertools
import time
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from gridmagic.engine.limits import LIMITS
from gridmagic.engine.memory import Allocation


def as_options(kind: type[Any], given: Any) -> Any:
    """Take options as cuda.core does: as their own class, as a dict, or as ``None``."""
    return given if isinstance(given, kind) else kind(**(given or {}))


class _ComputeCapability(NamedTuple):
    major: int
    minor: int


@dataclass
class StreamOptions:
    """As in ``cuda.core``."""

    nonblocking: bool = True
    priority: int | None = None


@dataclass
class EventOptions:
    """As in ``cuda.core``, whose versions have two names for each."""

    timing_enabled: bool = False
    enable_timing: bool = False
    blocking_sync: bool = False
    busy_waited_sync: bool = False


class CoreEvent:
    """Stands in for ``Event``, and reads the host's clock."""

    is_done = True

    def __init__(self, options: EventOptions | dict[str, bool] | None = None) -> None:
        given = as_options(EventOptions, options)
        self.is_timing_enabled = given.timing_enabled or given.enable_timing
        self.time: float | None = None

    def sync(self) -> None:
        pass

    close = sync

    def __sub__(self, earlier: CoreEvent) -> float:
        """Return the milliseconds since another event."""
        if not (self.is_timing_enabled and earlier.is_timing_enabled):
            raise RuntimeError("Both events must be made with timing enabled, to subtract them.")
        if self.time is None or earlier.time is None:
            raise RuntimeError("Both events must be recorded, to subtract them.")
        return (self.time - earlier.time) * 1000


class CoreStream:
    """Stands in for ``Stream``, whose work is always done already."""

    _handles = itertools.count(1)

    def __init__(self, options: StreamOptions | dict[str, Any] | None = None) -> None:
        given = as_options(StreamOptions, options)
        self.is_nonblocking, self.priority = given.nonblocking, given.priority or 0
        self.handle = next(self._handles)

    @property
    def device(self) -> CoreDevice:
        return CoreDevice()

    def record(self, event: CoreEvent | None = None, options: Any = None) -> CoreEvent:
        event = event or CoreEvent(options)
        event.time = time.perf_counter()
        return event

    def wait(self, event_or_stream: object) -> None:
        pass

    def sync(self) -> None:
        pass

    close = sync

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle


class CoreBuffer:
    """Stands in for ``Buffer``. ``np.from_dlpack`` gives its bytes."""

    is_device_accessible, device_id = True, 0

    def __init__(self, size: int, memory_resource: DeviceMemoryResource) -> None:
        self.allocation: Any = Allocation.new(size)
        self.handle, self.size = self.allocation.address, size
        self.memory_resource = memory_resource
        self.is_host_accessible = memory_resource.is_host_accessible

    def copy_to(self, dst: CoreBuffer | None = None, *, stream: object) -> CoreBuffer:
        dst = dst or self.memory_resource.allocate(self.size)
        dst.copy_from(self, stream=stream)
        return dst

    def copy_from(self, src: CoreBuffer, *, stream: object) -> None:
        if src.size != self.size:
            raise ValueError(f"The buffers have {src.size:,} and {self.size:,} bytes.")
        self._bytes()[:] = src.allocation.owner

    def close(self, stream: object = None) -> None:
        self.allocation, self.handle, self.size = Allocation.new(0), 0, 0

    def __dlpack__(self, **options: Any) -> Any:
        return self._bytes().view(np.int8).__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self._bytes().__dlpack_device__()

    def _bytes(self) -> Any:
        """Return the contents, for the host to write at any time."""
        self.allocation.written()
        held: Any = (ctypes.c_uint8 * self.size).from_address(self.allocation.address)
        held.allocation = self.allocation
        return np.frombuffer(held, np.uint8)


class DeviceMemoryResource:
    """As in ``cuda.core``."""

    is_device_accessible, is_host_accessible = True, False

    def __init__(self, device_id: object = 0, options: object = None) -> None:
        self.device_id = 0

    def allocate(self, size: int, stream: object = None) -> CoreBuffer:
        return CoreBuffer(size, self)


class LegacyPinnedMemoryResource(DeviceMemoryResource):
    """As in ``cuda.core``."""

    is_host_accessible = True


class CoreDevice:
    """Stands in for ``Device``: the one GPU."""

    device_id = 0
    name = f"CPU (standing in for a {LIMITS.name})"
    compute_capability = _ComputeCapability(*LIMITS.compute_capability)
    arch = "{}{}".format(*compute_capability)
    default_stream = CoreStream()
    memory_resource = DeviceMemoryResource()
    properties = SimpleNamespace(
        max_threads_per_block=LIMITS.threads_per_block,
        max_threads_per_multiprocessor=LIMITS.threads_per_multiprocessor,
        max_blocks_per_multiprocessor=LIMITS.blocks_per_multiprocessor,
        max_shared_memory_per_block=LIMITS.shared_per_block,
        max_shared_memory_per_block_optin=LIMITS.shared_per_block_optin,
        max_shared_memory_per_multiprocessor=LIMITS.shared_per_multiprocessor,
        max_registers_per_block=LIMITS.registers_per_block,
        max_registers_per_multiprocessor=LIMITS.registers_per_multiprocessor,
        multiprocessor_count=LIMITS.multiprocessors,
        warp_size=LIMITS.warp_size,
        compute_capability_major=compute_capability.major,
        compute_capability_minor=compute_capability.minor,
        cooperative_launch=True,
        **dict(zip([f"max_block_dim_{axis}" for axis in "xyz"], LIMITS.max_block, strict=True)),
        **dict(zip([f"max_grid_dim_{axis}" for axis in "xyz"], LIMITS.max_grid, strict=True)),
    )

    def __init__(self, device_id: int | None = None) -> None:
        if device_id:
            raise ValueError(f"device_id must be within [0, 1), got {device_id}")

    def create_stream(self, obj: Any = None, options: Any = None) -> CoreStream:
        return CoreStream(options)

    def create_event(self, options: Any = None) -> CoreEvent:
        return CoreEvent(options)

    def allocate(self, size: int, stream: object = None) -> CoreBuffer:
        return self.memory_resource.allocate(size)

    def set_current(self, ctx: object = None) -> None:
        pass

    def sync(self) -> None:
        pass

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CoreDevice)

    def __hash__(self) -> int:
        return self.device_id

    def __repr__(self) -> str:
        return f"<Device 0 ({self.name})>"


Buffer, Device, Event, Stream = CoreBuffer, CoreDevice, CoreEvent, CoreStream
