"""Hand a kernel that the engine cannot compile over to Numba's simulator."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.cuda.args import ArgHint
from numba.cuda.cudadrv.devicearray import DeviceNDArrayBase
from numba.cuda.dispatcher import CUDADispatcher
from numba.cuda.simulator.cudadrv.devicearray import FakeCUDAArray
from numba.cuda.simulator.kernel import FakeCUDAKernel

from gridmagic.libraries.numba.cpu import arguments
from gridmagic.libraries.numba.cpu.compiler.refusal import UnsupportedError
from gridmagic.model.dimensions import Dim3
from gridmagic.system.patching import replaced

QUICK_THREADS = 10_000
"""Past this many, the notice cannot wait for the report at the end of the cell."""

_lock = threading.Lock()


def notice(refusal: UnsupportedError) -> str:
    """Say why a kernel goes to the simulator, and what that costs."""
    return (
        f"The CPU engine cannot run {refusal.construct}. Numba's simulator takes this kernel "
        "over: it is far slower, is not traced, and types numbers as NumPy does."
    )


def simulate(
    kernel: Any, args: Sequence[Any], config: tuple[Dim3, Dim3, int, int], refusal: UnsupportedError
) -> None:
    """Run a launch on the simulator, or say that neither it nor the engine can."""

    def call_device_function(function: Any, *args: Any) -> Any:
        return FakeCUDAKernel(function.py_func, True)(*args)

    simulated = FakeCUDAKernel(kernel.py_func, False)[config]
    try:
        with _lock, replaced(CUDADispatcher, "__call__", call_device_function):
            simulated(*map(_simulated, map(_on_host, args)))
    except Exception as error:
        if isinstance(error, IndexError) and "out of bounds" in str(error):
            raise  # The kernel's own mistake, and no limit of the simulator.
        raise NotImplementedError(
            f"{kernel.py_func.__name__}: the CPU engine cannot run "
            f"{refusal.construct}, and Numba's simulator failed with "
            f"{type(error).__name__}: {error}"
        ) from None


def _simulated(value: Any) -> Any:
    """Wrap an array, or some versions of the simulator would make a real device array of it."""
    return FakeCUDAArray(value) if isinstance(value, np.ndarray) else value


def _on_host(value: Any) -> Any:
    if isinstance(value, ArgHint):
        return _on_host(value.value)
    if type(value) is tuple:
        return tuple(map(_on_host, value))
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    if isinstance(value, DeviceNDArrayBase):
        array = arguments.device_array("", value, on_host=True)
        if array.allocation:
            array.allocation.written()
        return array.view()
    return value
