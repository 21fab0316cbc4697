"""Turn a Numba launch into a job for the engine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from numba import cuda
from numba.cuda.cudadrv.driver import CudaAPIError

from gridmagic.engine import launcher, limits
from gridmagic.engine.program import Program
from gridmagic.engine.run import Job
from gridmagic.libraries.numba import cpu
from gridmagic.libraries.numba.cpu import arguments, programs
from gridmagic.libraries.numba.cpu.compiler.captured import captured_by
from gridmagic.libraries.numba.cpu.compiler.refusal import UnsupportedError
from gridmagic.libraries.numba.dialect import NUMBA
from gridmagic.model.dimensions import Dim3
from gridmagic.model.observation import Observation

_INVALID_VALUE = 1


def launch(
    kernel: Any,
    args: Sequence[Any],
    grid: Dim3,
    block: Dim3,
    shared_mem: int,
    written: tuple[Any, Dim3] | None = None,
) -> None:
    """Run a kernel on the CPU. What a GPU would refuse raises the same exception here.

    For a fused copy, ``written`` is the kernel and the grid as the user wrote them.
    """
    try:
        _launch(kernel, args, *limits.check_configuration(grid, block), int(shared_mem), written)
    except limits.InvalidLaunchError as reason:
        message = f"Call to cuLaunchKernel results in CUDA_ERROR_INVALID_VALUE: {reason}"
        raise CudaAPIError(_INVALID_VALUE, message) from None


def replay(
    kernel: Any, args: Sequence[Any], block: Dim3, shared_mem: int, seen: Observation
) -> None:
    """Trace a launch on host copies of its arguments, which it leaves as they are."""
    argtypes = programs.argtypes_for(kernel, args)
    program = programs.program(kernel, argtypes)
    if isinstance(program, UnsupportedError):
        seen.remarks.append(f"Not traced: the CPU engine cannot run {program.construct}.")
        return
    cuda.synchronize()
    gathered = arguments.gather(kernel, program, argtypes, args, on_host=cpu.is_on())
    name, grid = kernel.py_func.__name__, seen.grid
    job = Job(name, program, gathered, grid, block, shared_mem, grid, "numba", dialect=NUMBA)
    launcher.replay(job, seen)


def _launch(
    kernel: Any,
    args: Sequence[Any],
    grid: Dim3,
    block: Dim3,
    shared_mem: int,
    written: tuple[Any, Dim3] | None,
) -> None:
    argtypes = programs.argtypes_for(kernel, args)
    program = programs.program(kernel, argtypes)
    if isinstance(program, UnsupportedError):
        raise NotImplementedError(
            f"{kernel.py_func.__name__}: CPU mode cannot run {program.construct}. It needs a GPU, "
            "or else try Numba's simulator: set NUMBA_ENABLE_CUDASIM=1 before importing Numba."
        )
    limits.check_resources(program.facts, grid, block, shared_mem)
    gathered = arguments.gather(kernel, program, argtypes, args, on_host=True)
    name = kernel.py_func.__name__
    job = Job(name, program, gathered, grid, block, shared_mem, grid, "numba", dialect=NUMBA)
    if written:
        unfused = partial(_unfused, written[0], argtypes[:-1], program)
        job = replace(job, logical_grid=written[1], unfused=unfused)
    launcher.launch(job)


def _unfused(kernel: Any, argtypes: programs.Argtypes, fused: Program) -> Program:
    """Compile the original of a fused kernel, to be run on the fused one's arguments."""
    program = programs.program(kernel, argtypes)
    assert isinstance(program, Program)
    if captured_by(program.compiled) != captured_by(fused.compiled):
        raise ValueError("the kernel's global device arrays have changed")
    return program
