"""Run a launch of cuda.core fused. The fused entry is in a module of its own."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

from gridmagic.libraries.cpp import fusing
from gridmagic.libraries.cpp.program import CppProgram
from gridmagic.libraries.cpp.verify import variables_to_copy, verified
from gridmagic.libraries.cuda_core import loading
from gridmagic.libraries.cuda_core.kernel import NO_SOURCE, CoreKernel
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.dimensions import as_dim3
from gridmagic.model.errors import WAY_OUT, DeclinedError
from gridmagic.model.kernel import Kernel
from gridmagic.model.launch import Resources
from gridmagic.system import driver, streams


class FusedCoreLauncher:
    """Implements ``Fused``. Raises ``DeclinedError`` if the rewrite cannot be verified."""

    def __init__(self, original: CoreKernel) -> None:
        if original.cooperative or original.in_clusters:
            how = "all at once" if original.cooperative else "in clusters"
            raise DeclinedError(f"its LaunchConfig has its blocks run {how}. {WAY_OUT}")
        if original.program is None:
            raise DeclinedError(f"{NO_SOURCE}. {WAY_OUT}")
        job = original.program, original.name, driver.default_device().compute_capability
        self.original, self.rewrite = original, verified(*job)
        self._variables = variables_to_copy(*job)

    @cached_property
    def entry(self) -> int:
        """The fused entry's ``CUfunction``."""
        return _entry(self.rewrite.program, self.rewrite.name, self.original.function)

    def launch_fused(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int, stream: Any
    ) -> None:
        handle = loading.stream_handle(stream)
        if self.original.on_cpu:  # The engine has no limit on y and z, so the original runs.
            from gridmagic.libraries.cuda_core.cpu import running

            running.run(self.original, as_dim3(grid), block, args, shared_mem, any_grid=True)
            return
        self.catch_up(args, shared_mem, handle)
        for along_x, struct in fusing.launches(grid):
            loading.launch(self.entry, along_x, block, (struct, *args), shared_mem, handle)

    def as_kernel(self) -> Kernel:
        return FusedCoreKernel(self)

    def registers(self, device: Device) -> int:
        return fusing.registers_of(self.rewrite.program, self.rewrite.name, device)

    def catch_up(self, args: Sequence[Any], shared_mem: int, stream: int) -> None:
        """Give the fused entry the attributes and the variables that the original has now."""
        original = self.original.function or 0
        if shared_mem:
            driver.copy_attributes(self.entry, original)
        for variable in self._variables:
            source, target = (
                driver.variable(one, variable.symbol) for one in (original, self.entry)
            )
            pointers = (value for value in args if isinstance(value, int))
            fusing.reject_alias(variable, source.start, pointers)
            streams.copy(target, source, stream)


class FusedCoreKernel(CoreKernel):
    """The original's answers, but for what the fused entry needs more."""

    fused = True

    def __init__(self, launcher: FusedCoreLauncher) -> None:
        super().__init__(launcher.original.native, origin=launcher.original.origin)
        self.launcher = launcher

    def resources(self, call: Call, device: Device) -> Resources | None:
        needs = super().resources(call, device)
        return fusing.fused_needs(needs, call, device, self.launcher.registers)


@lru_cache(maxsize=256)
def _entry(program: CppProgram, name: str, original: int) -> int:
    """Load a fused entry: one for each original, since that belongs to one context."""
    compiled = program.cubin(driver.default_device().compute_capability)
    with streams.beside_captures():
        return loading.load(compiled.data, compiled.symbol(name))
