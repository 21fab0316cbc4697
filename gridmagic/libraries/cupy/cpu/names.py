"""Every name of the stand-in, by the module of CuPy's that has it."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

import numpy as np
from numpy.lib import stride_tricks

from gridmagic.libraries.cupy.cpu import errors, functions, host, memory, profiler, raw, sampling
from gridmagic.libraries.cupy.cpu.arrays import delegated, ndarray


def _nothing(*args: object, **kwargs: object) -> None:
    """Stand in for a call that waits, tunes or marks."""


def _assertion(name: str) -> Callable[..., None]:
    def check(*args: Any, **kwargs: Any) -> None:
        __tracebackhide__ = True
        on_host = (each.get() if isinstance(each, ndarray) else each for each in args)
        getattr(import_module("numpy.testing"), name)(*on_host, **kwargs)

    check.__name__ = name
    return check


def _pinned(make: Callable[..., Any]) -> Callable[..., Any]:
    return wraps(make)(lambda a, *args, **kwargs: make(functions.asnumpy(a), *args, **kwargs))


def _of(module: object, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


_ASSERTIONS = (
    "allclose array_almost_equal array_almost_equal_nulp array_equal array_less array_max_ulp"
)
_pool, _pinned_pool = memory.MemoryPool(), memory.PinnedMemoryPool()

_DEVICE = {"Device": host.CupyDevice, "get_device_id": lambda: 0}
_STREAM = {
    "Stream": host.CupyStream,
    "ExternalStream": host.external_stream,
    "Event": host.CupyEvent,
    "get_current_stream": host.current_stream,
    "get_elapsed_time": host.elapsed_time,
}
_MEMORY = {
    **_of(memory, "Memory MemoryPointer MemoryPool UnownedMemory alloc"),
    "set_allocator": _nothing,
}
_PINNED_MEMORY = {
    "PinnedMemoryPool": memory.PinnedMemoryPool,
    "alloc_pinned_memory": _pinned_pool.malloc,
    "set_pinned_memory_allocator": _nothing,
}

MODULES: dict[str, dict[str, Any]] = {
    "cupy": {
        **functions.counterparts(np),
        **_of(functions, "asnumpy get_array_module"),
        **_of(raw, "RawKernel RawModule"),
        "__version__": "14.0.0+cpu",
        "disable_experimental_feature_warning": False,
        "is_available": lambda: True,
        "get_default_memory_pool": lambda: _pool,
        "get_default_pinned_memory_pool": lambda: _pinned_pool,
    },
    "cupy.fft": functions.counterparts(np.fft),
    "cupy.linalg": functions.counterparts(np.linalg),
    "cupy.lib": {},
    "cupy.lib.stride_tricks": {"sliding_window_view": delegated(stride_tricks.sliding_window_view)},
    "cupy.random": sampling.NAMES,
    "cupy.testing": {
        f"assert_{name}": _assertion(f"assert_{name}") for name in _ASSERTIONS.split()
    },
    "cupy.cuda": {**_DEVICE, **_STREAM, **_MEMORY, **_PINNED_MEMORY, "is_available": lambda: True},
    "cupy.cuda.compiler": _of(errors, "CompileException"),
    "cupy.cuda.device": _DEVICE,
    "cupy.cuda.driver": _of(errors, "CUDADriverError"),
    "cupy.cuda.memory": _MEMORY | _of(errors, "OutOfMemoryError"),
    "cupy.cuda.nvtx": dict.fromkeys(("Mark", "RangePush", "RangePop"), _nothing),
    "cupy.cuda.pinned_memory": _PINNED_MEMORY,
    "cupy.cuda.profiler": dict.fromkeys(("start", "stop"), _nothing),
    "cupy.cuda.runtime": {
        **memory.COPY_KINDS,
        **dict.fromkeys(("memcpy", "memcpyAsync"), memory.memcpy),
        **dict.fromkeys(("deviceSynchronize", "streamSynchronize"), _nothing),
        "CUDARuntimeError": errors.CUDARuntimeError,
        "getDevice": lambda: 0,
        "getDeviceCount": lambda: 1,
        "getDeviceProperties": host.properties,
        "memGetInfo": host.memory_info,
        "setDevice": host.set_device,
        "is_hip": False,
    },
    "cupy.cuda.stream": _STREAM,
    "cupyx": {
        "empty_pinned": np.empty,
        "zeros_pinned": np.zeros,
        "empty_like_pinned": _pinned(np.empty_like),
        "zeros_like_pinned": _pinned(np.zeros_like),
    },
    "cupyx.profiler": {
        "benchmark": profiler.benchmark,
        **dict.fromkeys(("profile", "time_range"), profiler.marked),
    },
}
