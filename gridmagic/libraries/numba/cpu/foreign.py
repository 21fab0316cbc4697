"""Other libraries' arrays as Numba's device arrays, with no copy.

A CUDA array interface must point into the engine's memory. A DLPack tensor on the CPU, such as
PyTorch's, stands for the tensor on a GPU that the same code would have there.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba.cuda.cudadrv.devicearray import DeviceNDArray, DeviceNDArrayBase

from gridmagic.engine import memory
from gridmagic.engine.arguments import Array
from gridmagic.libraries.numba.cpu.memory import Pointer


def is_on_device(value: object) -> bool:
    """Whether a value is a device array, of Numba or of another library."""
    if isinstance(value, np.ndarray | type):
        return isinstance(value, DeviceNDArrayBase)  # A mapped or managed array.
    return hasattr(type(value), "__dlpack__") or hasattr(value, "__cuda_array_interface__")


def adopted(value: Any) -> Any:
    """Return a launch's argument with Numba's device arrays in the place of foreign ones."""
    if isinstance(value, tuple):
        return getattr(type(value), "_make", tuple)(map(adopted, value))
    if isinstance(value, DeviceNDArrayBase) or not is_on_device(value):
        return value
    return as_cuda_array(value)


def as_cuda_array(value: Any) -> Any:
    """Stands for ``cuda.as_cuda_array``."""
    if not is_on_device(value):
        raise TypeError("*obj* doesn't implement the cuda array interface.")
    if interface := getattr(value, "__cuda_array_interface__", None):
        return from_interface(interface, value)
    view = np.from_dlpack(value)
    view = view if view.flags.writeable else view.copy()
    array = Array("", view.ctypes.data, view.shape, view.strides, view.dtype)
    start, end = array.extent
    return _device_array(array, memory.Allocation(view, start, end - start))


def from_interface(interface: dict[str, Any], owner: object) -> Any:
    """Stands for ``cuda.from_cuda_array_interface``."""
    if interface.get("mask") is not None:
        raise NotImplementedError("Masked arrays are not supported")
    dtype, shape = np.dtype(interface["typestr"]), tuple(interface["shape"])
    if dtype.kind == "V":  # The interface cannot describe a record's padding.
        dtype = getattr(owner, "dtype", dtype)
    in_c_order = (dtype.itemsize * np.prod(shape[i + 1 :], dtype=int) for i in range(len(shape)))
    strides = tuple(map(int, interface.get("strides") or in_c_order))
    array = Array("", int(interface["data"][0] or 0), shape, strides, dtype)
    found = memory.Allocation.new(0) if 0 in shape else memory.allocation_of(*array.extent)
    return _device_array(array, found)


def _device_array(array: Array, allocation: memory.Allocation) -> Any:
    pointer = Pointer(allocation, array.address, array.extent[1] - array.address)
    return DeviceNDArray(array.shape, array.strides, array.dtype, gpu_data=pointer)
