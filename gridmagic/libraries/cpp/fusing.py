"""What the launch of a fused entry in CUDA C++ takes: its added argument, and more registers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from gridmagic.languages.cuda import cubin
from gridmagic.languages.cuda.compilers import NoCompilerError
from gridmagic.languages.ptx.variables import ModuleVariable
from gridmagic.libraries.cpp.program import CppProgram
from gridmagic.libraries.fused.fitting import ALWAYS_FITS
from gridmagic.libraries.fused.grid import fused_launches
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.errors import DeclinedError
from gridmagic.model.launch import Resources


@lru_cache
def launches(grid: Any) -> list[tuple[tuple[int], np.void]]:
    """Return the grid of each launch along x, and its added argument as the bytes of a struct."""
    return [
        ((one.blocks,), np.void(np.array(one.numbers).tobytes())) for one in fused_launches(grid)
    ]


def registers_of(program: CppProgram, name: str, device: Device) -> int:
    """Return how many registers the compiler gives a thread of a kernel on a device."""
    compiled = program.cubin(device.compute_capability)
    return cubin.usage(compiled.data, compiled.symbol(name)).registers


def fused_needs(
    needs: Resources | None, call: Call, device: Device, registers: Callable[[Device], int]
) -> Resources | None:
    """Return what a fused entry needs, given what the original does."""
    if needs is None or math.prod(call.block) <= ALWAYS_FITS:
        return needs
    try:
        used = registers(device)
    except NoCompilerError:  # Only NVIDIA's compiler can tell.
        return needs
    most = device.largest_block(used)
    return replace(needs, registers=used, max_threads=min(needs.max_threads or most, most))


def reject_alias(variable: ModuleVariable, address: int, pointers: Iterable[int]) -> None:
    """Decline a launch that is given a pointer into the original's copy of a variable."""
    if not variable.constant and any(address <= one < address + variable.size for one in pointers):
        raise DeclinedError(
            f"an argument points into the module's variable {variable.name}, of which the "
            "fused kernel has its own copy. Use that data by way of the argument alone."
        )
