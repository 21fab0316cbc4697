"""What stands in for a CuPy raw kernel. Its fused entry is in a module of its own."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from gridmagic.languages.ptx.variables import ModuleVariable
from gridmagic.libraries.cpp.fusing import launches, registers_of, reject_alias
from gridmagic.libraries.cpp.verify import variables_to_copy, verified
from gridmagic.libraries.cupy import cpu
from gridmagic.libraries.cupy.kernel import CupyKernel
from gridmagic.libraries.cupy.nvrtc import CudaProgram, name_of, on_gpu
from gridmagic.libraries.fused.launcher import FusedLauncher
from gridmagic.model.devices import Device
from gridmagic.model.dimensions import as_dim3
from gridmagic.model.errors import WAY_OUT, DeclinedError
from gridmagic.model.kernel import Kernel
from gridmagic.system import driver

_SETTABLE = ("max_dynamic_shared_size_bytes", "preferred_shared_memory_carveout")
"""The attributes that can be set on a ``RawKernel``."""


def fuse(kernel: Any) -> FusedRawKernel:
    """Return a kernel's stand-in. Raises ``DeclinedError`` if its rewrite cannot be verified."""
    return FusedRawKernel(kernel)


class FusedRawKernel(FusedLauncher):
    """A ``RawKernel`` that takes any grid."""

    program: CudaProgram
    """What the fused entry is compiled from."""
    entry_name: str
    """What it is fetched by."""
    variables: list[ModuleVariable]
    """What it needs from the original's module before each launch."""

    def __init__(self, original: Any) -> None:
        job = _program_of(original), name_of(original), driver.default_device().compute_capability
        found = verified(*job)
        vars(self).update(  # Setting an attribute would set it on the original.
            original=original,
            program=found.program,
            entry_name=found.name,
            variables=variables_to_copy(*job),
        )

    @cached_property
    def entry(self) -> Any:
        """The fused entry's own ``RawKernel``. It is loaded when it is first needed."""
        return self._with_attributes(self.program.kernel(self.entry_name))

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
        if cpu.is_on():
            from gridmagic.libraries.cupy.cpu import launcher

            if launches(grid):  # The engine has no limit on y and z, so the original runs.
                launcher.run(
                    CupyKernel(self.original), as_dim3(grid), block, args, shared_mem, stream
                )
            return
        if shared_mem or self.variables:
            self._catch_up(args, shared_mem, stream)
        for along_x, struct in launches(grid):
            self.entry.kernel(along_x, block, (struct, *args), shared_mem, stream)

    def as_launched(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int, stream: Any
    ) -> tuple[Any, tuple[int], tuple[Any, ...]] | None:
        match launches(grid):
            case [(along_x, struct)]:
                self._catch_up(args, shared_mem, stream)
                return self.entry, along_x, (struct, *args)
        return None

    def as_kernel(self) -> Kernel:
        from gridmagic.libraries.cupy.fusion.kernel import FusedCupyKernel

        return FusedCupyKernel(self)

    def registers(self, device: Device) -> int:
        """Return how many registers a thread of the fused entry uses on a device."""
        if on_gpu() and driver.has_architecture(device):
            return int(self.entry.num_regs)
        return registers_of(self.program, self.entry_name, device)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.original, name, value)
        if "entry" in vars(self):
            setattr(self.entry, name, value)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *dir(self.original)})

    def __reduce__(self) -> tuple[Any, ...]:
        return fuse, (self.original,)

    def _catch_up(self, args: Sequence[Any], shared_mem: int, stream: Any) -> None:
        """Give the fused entry the attributes and the variables that the original has now."""
        import cupy

        if shared_mem:
            self._with_attributes(self.entry)
        runtime, stream = cupy.cuda.runtime, stream or cupy.cuda.get_current_stream()
        for variable in self.variables:
            modules = self.original.kernel.module, self.entry.kernel.module  # This device's.
            source, target = (module.get_global_var(variable.symbol) for module in modules)
            reject_alias(variable, source, map(_pointer, args))
            runtime.memcpyAsync(target, source, variable.size, runtime.memcpyDefault, stream.ptr)

    def _with_attributes(self, entry: Any) -> Any:
        for name in _SETTABLE:
            if (value := getattr(self.original, name)) != getattr(entry, name):
                setattr(entry, name, value)
        return entry


def _program_of(kernel: Any) -> CudaProgram:
    if kernel.enable_cooperative_groups:
        raise DeclinedError(
            "it is launched cooperatively (enable_cooperative_groups), so all its blocks must fit "
            f"on the GPU at once. {WAY_OUT}"
        )
    if (program := CudaProgram.of(kernel)) is None:
        raise DeclinedError(f"it was loaded from a cubin or PTX file, not from source. {WAY_OUT}")
    return program


def _pointer(arg: Any) -> int:
    return getattr(getattr(arg, "data", None), "ptr", None) or getattr(arg, "ptr", 0)
