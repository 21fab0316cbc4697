"""Turn a CuPy launch into a job for the engine."""

from __future__ import annotations

import ctypes
import math
import operator
import warnings
from collections.abc import Sequence
from typing import Any

from gridmagic.engine import launcher, limits
from gridmagic.engine.run import Job
from gridmagic.libraries.cpp import jobs
from gridmagic.libraries.cupy import cpu
from gridmagic.libraries.cupy.cpu import arguments
from gridmagic.libraries.cupy.cpu.errors import CUDADriverError, require
from gridmagic.libraries.cupy.cpu.programs import module_of
from gridmagic.libraries.cupy.kernel import CupyKernel
from gridmagic.model.dimensions import Dim3
from gridmagic.model.observation import Observation


def launch(
    kernel: CupyKernel,
    grid: Any,
    block: Any,
    args: Sequence[Any],
    shared_mem: int = 0,
    stream: Any = None,
    enable_cooperative_groups: bool = False,
) -> None:
    """Run a kernel on the CPU, and take its configuration as loosely as CuPy does."""
    grid, block = _clamped(grid, "grid"), _clamped(block, "block")
    if enable_cooperative_groups:
        grid = _resident(grid, block, shared_mem)
    run(kernel, grid, block, args, shared_mem, stream, any_grid=False)


def run(
    kernel: CupyKernel,
    grid: Dim3,
    block: Any,
    args: Sequence[Any],
    shared_mem: int,
    stream: Any,
    *,
    any_grid: bool = True,
) -> None:
    """Run a grid as it is. The engine has no limit on y and z, so it needs nothing fused."""
    if not cpu.is_on():
        raise RuntimeError(f"{kernel.name} was made in CPU mode, which is off. Make it again.")
    if stream is not None and not hasattr(stream, "ptr"):
        raise TypeError(f"A stream is a cp.cuda.Stream or None, not {type(stream).__name__}.")
    block = _clamped(block, "block")
    job = _job(kernel, grid, block, args, operator.index(shared_mem))
    jobs.run(
        job, kernel, module_of(kernel.native), "made with enable_cooperative_groups=True", any_grid
    )


def replay(
    kernel: CupyKernel, block: Dim3, args: Sequence[Any], shared_mem: int, seen: Observation
) -> None:
    """Trace a launch on host copies of its arguments and of its module's variables."""
    jobs.replay(lambda: _job(kernel, seen.grid, block, args, shared_mem), seen)


def _job(kernel: CupyKernel, grid: Dim3, block: Dim3, args: Sequence[Any], shared_mem: int) -> Job:
    module = module_of(kernel.native)
    leaves = arguments.gather(kernel, args, module.kernel(kernel.name).parameter_sizes)
    return jobs.job(kernel, module, args, leaves, grid, block, shared_mem)


def _clamped(sizes: Any, name: str) -> Dim3:
    """Keep three dimensions, raise each to 1, and drop all but the low 32 bits of x."""
    require(tuple, **{name: sizes})
    if not sizes:
        raise IndexError(f"The {name} has no dimensions.")
    x, y, z = (operator.index(max(1, size)) for size in (*sizes, 1, 1)[:3])
    if not (x := ctypes.c_uint32(x).value):
        raise CUDADriverError(f"CUDA_ERROR_INVALID_VALUE: {name} {sizes} is too large")
    return x, y, z


def _resident(grid: Dim3, block: Dim3, shared_mem: int) -> Dim3:
    """Shrink a cooperative grid along x to what fits on the GPU at once."""
    most = limits.resident_blocks(math.prod(block), shared_mem)
    if math.prod(grid) <= most or not most:
        return grid
    if grid[1:] != (1, 1):
        raise ValueError(f"A cooperative launch of such blocks may have {most:,} of them.")
    message = f"The cooperative grid is reduced from {grid[0]:,} blocks to the {most:,} that fit."
    warnings.warn(message, stacklevel=launcher.caller()[1])
    return most, 1, 1
