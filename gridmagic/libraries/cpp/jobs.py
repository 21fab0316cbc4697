"""Turn the launch of a kernel in CUDA C++ into a job for the engine, and run or replay it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gridmagic.engine import launcher, limits, memory, ptx
from gridmagic.engine.arguments import Array
from gridmagic.engine.run import Job
from gridmagic.languages.ptx import variables
from gridmagic.libraries.cpp.kernel import CppKernel
from gridmagic.libraries.cpp.module import EngineModule
from gridmagic.model.dimensions import Dim3
from gridmagic.model.observation import Observation
from gridmagic.system import driver


def job(
    kernel: CppKernel,
    module: EngineModule,
    args: Sequence[Any],
    leaves: Sequence[Array | bytes],
    grid: Dim3,
    block: Dim3,
    shared_mem: int,
) -> Job:
    """Gather a launch, given what each parameter receives of the arguments."""
    bases, addresses = {}, {}
    if not kernel.on_cpu and (function := kernel.function):
        driver.call("cuCtxSynchronize")
        bases = {
            leaf.name: engine_array(leaf.name, value.base, on_cpu=False)
            for value, leaf in zip(args, leaves, strict=False)
            if isinstance(leaf, Array) and value.base is not None
        }
        for variable in variables.used(module.compiled.text, module.symbol(kernel.name)):
            with suppress(RuntimeError):  # The GPU's compiler has folded it.
                addresses[variable.symbol] = driver.variable(function, variable.symbol).start
    return module.kernel(kernel.name).job(
        *(kernel.name, leaves, grid, block, shared_mem, kernel.library),
        dialect=kernel.dialect,
        names=kernel.parameter_names(),
        owners=args,
        bases=bases,
        variables=addresses,
        on_gpu=not kernel.on_cpu,
    )


def run(job: Job, kernel: CppKernel, module: EngineModule, together: str, any_grid: bool) -> None:
    """Run a job, unless a GPU would refuse it. ``together`` says how to launch cooperatively."""
    try:
        limits.check_configuration((1, 1, 1) if any_grid else job.grid, job.block)
        limits.check_resources(job.program.facts, job.grid, job.block, 0)
        _check_own_limits(job, kernel, module.kernel(kernel.name))
    except limits.InvalidLaunchError as reason:
        raise module.driver_error(f"CUDA_ERROR_INVALID_VALUE: {reason}") from None
    if job.program.facts.cooperative and not kernel.is_cooperative():
        raise module.driver_error(
            f"CUDA_ERROR_LAUNCH_FAILED: {kernel.name} waits for its whole grid, so it has to be "
            f"{together}."
        )
    launcher.launch(job)


def replay(make_job: Callable[[], Job], seen: Observation) -> None:
    """Trace a launch on host copies of its arguments and of its module's variables."""
    try:
        launcher.replay(make_job(), seen)
    except (NotImplementedError, ptx.UnfollowedPointerError, ptx.KernelTrapError) as reason:
        seen.remarks.append(f"Not traced: {str(reason).rstrip('.')}.")


def engine_array(name: str, array: Any, on_cpu: bool) -> Array:
    """Describe a CuPy array for the engine."""
    address = array.data.ptr
    found = Array(
        name, address, array.shape, array.strides, array.dtype, skew=address % memory.ALIGNMENT
    )
    if on_cpu:
        return replace(found, allocation=array.data.mem.allocation if address else None)
    return replace(found, space="device")


def number_bytes(value: Any) -> bytes | None:
    """Return what a kernel receives of a number or a record; ``None`` for any other value."""
    if isinstance(value, np.ndarray | np.number | np.bool_ | np.void):
        return value.tobytes()
    if isinstance(value, int):
        return value.to_bytes(8, "little", signed=value < 0)
    return np.array(value).tobytes() if isinstance(value, float | complex) else None


def _check_own_limits(job: Job, kernel: CppKernel, compiled: ptx.LoadedKernel) -> None:
    if job.threads > (compiled.max_threads or job.threads):
        raise limits.InvalidLaunchError(
            f"block {job.block} has more than the {compiled.max_threads:,} threads that "
            "__launch_bounds__ allows"
        )
    most = kernel.dynamic_shared_limit(compiled.shared_size)
    if not 0 <= job.dynamic_size <= most:
        raise limits.InvalidLaunchError(
            f"shared_mem is {job.dynamic_size:,} bytes, and this kernel may have 0 to {most:,}"
        )
