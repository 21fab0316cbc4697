"""Turn a launch of cuda.core into a job for the engine."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from gridmagic.engine.arguments import Array
from gridmagic.engine.run import Job
from gridmagic.libraries.cpp import jobs
from gridmagic.libraries.cuda_core.addresses import array_of
from gridmagic.libraries.cuda_core.cpu.programs import CoreModule
from gridmagic.libraries.cuda_core.kernel import CoreKernel
from gridmagic.libraries.cuda_core.loading import as_bytes
from gridmagic.model.call import Call
from gridmagic.model.dimensions import Dim3
from gridmagic.model.observation import Observation
from gridmagic.model.wording import counted
from gridmagic.system import driver

_compiled = lru_cache(maxsize=64)(CoreModule)


def run(
    kernel: CoreKernel,
    grid: Dim3,
    block: Dim3,
    args: Sequence[Any],
    shared_mem: int,
    any_grid: bool = False,
) -> None:
    """Run a launch on the CPU. ``any_grid`` lifts the limits on y and z."""
    job = _job(kernel, grid, block, args, shared_mem)
    jobs.run(job, kernel, _module(kernel), "launched with is_cooperative=True", any_grid)


def replay(kernel: CoreKernel, call: Call, seen: Observation) -> None:
    """Trace a launch on host copies of its arguments."""
    jobs.replay(lambda: _job(kernel, seen.grid, call.block, call.args, call.shared_mem), seen)


def _module(kernel: CoreKernel) -> CoreModule:
    """Return the module that holds a kernel's variables, or else one that is compiled for it."""
    if kernel.on_cpu and kernel.origin == kernel.native.origin:
        return kernel.native.binary.module  # type: ignore[no-any-return]
    assert kernel.program
    return _compiled(kernel.program, driver.default_device().compute_capability)


def _job(kernel: CoreKernel, grid: Dim3, block: Dim3, args: Sequence[Any], shared_mem: int) -> Job:
    """The engine itself finds the memory of an address whose array is unknown."""
    module = _module(kernel)
    sizes, names = module.kernel(kernel.name).parameter_sizes, kernel.parameter_names()
    if len(args) < len(sizes):
        raise TypeError(
            f"{kernel.name} takes {counted(len(sizes), 'argument')}, but the launch gives "
            f"{len(args)}. On a GPU, cuda.core would crash."
        )
    arrays = list(map(array_of, args))
    leaves: list[Array | bytes] = [*map(as_bytes, args)]
    for position, size in enumerate(sizes):
        if arrays[position] is not None and size == 8:
            name = (len(names) == len(sizes) and names[position]) or f"argument {position + 1}"
            leaves[position] = jobs.engine_array(name, arrays[position], kernel.on_cpu)
    return jobs.job(kernel, module, arrays, leaves[: len(sizes)], grid, block, shared_mem)
