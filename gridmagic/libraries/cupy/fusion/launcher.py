"""Fuse a CuPy raw kernel: a launcher for its fused entry."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import cupy
import numpy as np
from cupy.cuda import runtime

from gridmagic.languages.cuda import cubin
from gridmagic.languages.ptx.variables import Variable
from gridmagic.libraries.cupy import nvrtc
from gridmagic.libraries.cupy.fusion.verify import Verified, variables_to_copy, verified
from gridmagic.libraries.cupy.nvrtc import CudaProgram
from gridmagic.libraries.fused.grid import fused_launches
from gridmagic.libraries.fused.launcher import FusedLauncher
from gridmagic.model.devices import Device
from gridmagic.model.errors import WAY_OUT, DeclinedError
from gridmagic.model.kernel import Kernel
from gridmagic.system import driver

_ATTRIBUTES = ("max_dynamic_shared_size_bytes", "preferred_shared_memory_carveout")
"""What can be set on a ``RawKernel``."""


def fuse(kernel: Any) -> FusedLauncher:
    """Return a launcher for a ``RawKernel``. Its fused entry is in a module of its own."""
    job = _job(kernel)
    return _Launcher(kernel, verified(*job), variables_to_copy(*job))


def registers(launcher: Any, device: Device) -> int:
    """Return how many registers a thread of a launcher's fused entry uses on a device."""
    if not driver.why_no_gpu() and driver.has_architecture(device):
        return int(launcher.fused.num_regs)
    found = verified(*_job(launcher.original))
    compiled = found.program.cubin(device.compute_capability)
    return cubin.usage(compiled.data, compiled.symbol(found.name)).registers


class _Launcher(FusedLauncher):
    """Stands for a ``RawKernel``, and keeps its fused entry in another module up to date."""

    def __init__(self, original: Any, found: Verified, variables: list[Variable]) -> None:
        state: Any = vars(self)  # Setting an attribute would set it on the kernels.
        state.update(original=original, _found=found, _variables=variables)

    @cached_property
    def fused(self) -> Any:
        """The fused entry. It is loaded when it is first needed, which takes a GPU."""
        return self._with_attributes(self._found.program.kernel(self._found.name))

    def __call__(
        self, grid: Any, block: Any, args: Any, *, shared_mem: int = 0, stream: Any = None
    ) -> None:
        if enter := FusedLauncher.entrance:
            enter(sys._getframe(1), (self, grid, block, shared_mem, stream), args)
        else:
            self.launch_fused(grid, block, args, shared_mem, stream)

    def launch_fused(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int, stream: Any
    ) -> None:
        if shared_mem:
            self._with_attributes(self.fused)
        if self._variables:
            self._copy_variables(args, stream or cupy.cuda.get_current_stream())
        for line_of_blocks, argument in _structs(grid):
            self.fused.kernel(line_of_blocks, block, (argument, *args), shared_mem, stream)

    def as_kernel(self) -> Kernel:
        from gridmagic.libraries.cupy.fusion.kernel import FusedCupyKernel

        return FusedCupyKernel(self)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.original, name, value)
        if "fused" in vars(self):
            setattr(self.fused, name, value)

    def _with_attributes(self, fused: Any) -> Any:
        for name in _ATTRIBUTES:
            if (value := getattr(self.original, name)) != getattr(fused, name):
                setattr(fused, name, value)
        return fused

    def _copy_variables(self, args: Sequence[Any], stream: Any) -> None:
        modules = self.original.kernel.module, self.fused.kernel.module  # The current device's.
        for variable in self._variables:
            source, target = (module.get_global_var(variable.symbol) for module in modules)
            _reject_alias(variable, source, args)
            runtime.memcpyAsync(target, source, variable.size, runtime.memcpyDefault, stream.ptr)

    def __reduce__(self) -> tuple[Any, ...]:
        return fuse, (self.original,)


@lru_cache
def _structs(grid: Any) -> list[tuple[tuple[int], np.void]]:
    """Return each launch along x, with its argument packed as the 36 bytes of a FusedGrid."""
    launches = fused_launches(grid)  # type: ignore[no-untyped-call]
    return [((blocks,), np.void(b"".join(argument))) for blocks, argument in launches]


def _job(kernel: Any) -> tuple[CudaProgram, str, tuple[int, int]]:
    """Return what verifying a kernel takes: its program, its name and the GPU to compile for."""
    if kernel.enable_cooperative_groups:
        raise DeclinedError(
            "it is launched cooperatively (enable_cooperative_groups), so all its blocks must fit "
            f"on the GPU at once. {WAY_OUT}"
        )
    program = CudaProgram.of(kernel)
    if program is None:
        raise DeclinedError(f"it was loaded from a cubin or PTX file, not from source. {WAY_OUT}")
    device = driver.default_device()
    return program, nvrtc.name_of(kernel), device.compute_capability


def _reject_alias(variable: Variable, address: int, args: Sequence[Any]) -> None:
    for arg in args:
        pointer = getattr(arg.data if isinstance(arg, cupy.ndarray) else arg, "ptr", 0)
        if not variable.constant and address <= pointer < address + variable.size:
            raise DeclinedError(
                f"an argument points into the module's variable {variable.name}, of which the "
                "fused kernel has its own copy. Use that data by way of the argument alone."
            )
