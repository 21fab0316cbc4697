"""Point ``numba.cuda`` at host memory and at the CPU, leaving its kernel objects as they are.

Only what lies under the public API is replaced: the context, the memory copies, and a
dispatcher's compilation and launch. Names that were imported earlier therefore follow too.
"""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

from numba import cuda
from numba.cuda import dispatcher
from numba.cuda.cudadrv import devices, driver

from gridmagic.libraries.numba.cpu import dispatchers, host, memory
from gridmagic.system.patching import replaced


@contextmanager
def redirected() -> Iterator[None]:
    """Hold every patch that CPU mode consists of."""
    with ExitStack() as stack:
        for owner, patches in _host_patches():
            for name, value in patches.items():
                stack.enter_context(replaced(owner, name, value))
        for function, body in [
            (cuda.is_available, lambda: True),
            (cuda.event_elapsed_time, lambda evtstart, evtend: evtstart.elapsed_time(evtend)),
            (cuda.as_cuda_array, _as_cuda_array),
            (cuda.from_cuda_array_interface, _from_cuda_array_interface),
        ]:
            stack.enter_context(_rewritten(function, body))
        stack.enter_context(dispatchers.redirected())
        yield


def _host_patches() -> list[tuple[Any, dict[str, Any]]]:
    context = host.Context()

    def get_context(devnum: int | None) -> host.Context:
        return [context][devnum or 0]  # Any other device is an IndexError, as with one GPU.

    copies = ["host_to_device", "device_to_host", "device_to_device", "device_memset"]
    return [
        (devices._runtime, {"ensure_context": nullcontext, "get_or_create_context": get_context}),
        (devices._runtime, {"reset": context.reset}),
        (
            type(devices.gpus),
            {"lst": property(lambda _: [context.device]), "current": context.device},
        ),
        (driver, {name: getattr(memory, name) for name in copies}),
        (driver, {"_to_core_stream": lambda stream: stream}),
        (driver.driver, {"cuProfilerStart": context.reset, "cuProfilerStop": context.reset}),
        (driver.driver, {"get_device": lambda devnum=0: get_context(devnum).device}),
        (driver.driver, {"get_device_count": lambda: 1}),
        (dispatcher.config, {"CUDA_LOW_OCCUPANCY_WARNINGS": 0, "CUDA_WARN_ON_IMPLICIT_COPY": 0}),
    ]


# The next two run with the globals of Numba's module, so each imports what it needs.


def _as_cuda_array(obj: object, sync: bool) -> Any:
    from gridmagic.libraries.numba.cpu import foreign

    return foreign.as_cuda_array(obj)


def _from_cuda_array_interface(desc: Any, owner: object, sync: bool) -> Any:
    from gridmagic.libraries.numba.cpu import foreign

    return foreign.from_interface(desc, owner)


@contextmanager
def _rewritten(function: Any, body: Any) -> Iterator[None]:
    """Change a function itself, so that it changes under every name it was imported by."""
    function = inspect.unwrap(function)
    original, function.__code__ = function.__code__, body.__code__
    try:
        yield
    finally:
        function.__code__ = original
