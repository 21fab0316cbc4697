"""Read a launch's arguments as CuPy passes them: a number's own bytes, and an array's address."""

from __future__ import annotations

import struct
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from gridmagic.engine.arguments import Array
from gridmagic.libraries.cpp.jobs import engine_array, number_bytes
from gridmagic.libraries.cupy.cpu.arrays import unsupported
from gridmagic.libraries.cupy.kernel import CupyKernel
from gridmagic.model.wording import counted

_ADDRESS = struct.Struct("Q")


def gather(kernel: CupyKernel, args: Sequence[Any], sizes: Sequence[int]) -> list[Array | bytes]:
    """Return what each parameter receives, given their sizes. Any further arguments are dropped."""
    if len(args) < len(sizes):
        raise TypeError(
            f"{kernel.name} takes {counted(len(sizes), 'argument')}, but the launch gives "
            f"{len(args)}. On a GPU, CuPy would crash."
        )
    cupy, names = sys.modules["cupy"], kernel.parameter_names()
    leaves: list[Array | bytes] = []
    for position, value in enumerate(args):
        if not isinstance(value, cupy.ndarray):
            leaves.append(
                _by_value(value.ptr if isinstance(value, cupy.cuda.MemoryPointer) else value)
            )
        elif position < len(sizes) and sizes[position] == _ADDRESS.size:
            name = names[position] if len(names) == len(sizes) else None
            leaves.append(engine_array(name or f"argument {position + 1}", value, kernel.on_cpu))
        else:  # CuPy's CArray, of which a pointer reads only the start.
            fields = value.data.ptr, value.size, *value.shape, *value.strides
            leaves.append(struct.pack(f"{len(fields)}q", *fields))
    return leaves[: len(sizes)]


def _by_value(value: Any) -> bytes:
    if value is None:
        return _ADDRESS.pack(0)
    if isinstance(value, np.ndarray) and value.size != 1:
        raise TypeError(
            f"A NumPy array of shape {value.shape} is in host memory, and only one of a single "
            "element is passed by value. Pass cp.asarray(...)."
        )
    if (data := number_bytes(value)) is None:
        raise unsupported(value)
    return data
