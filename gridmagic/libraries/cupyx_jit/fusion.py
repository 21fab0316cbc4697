"""What stands in for a kernel of cupyx.jit. The twin for each launch's types is what is fused."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from gridmagic.libraries.cpp.fusing import fused_needs, launches
from gridmagic.libraries.cupy import cpu
from gridmagic.libraries.cupyx_jit.kernel import JitKernel
from gridmagic.libraries.cupyx_jit.twin import Twin, in_jits_name, twin_of
from gridmagic.libraries.fused.launcher import FusedLauncher
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.dimensions import as_dim3
from gridmagic.model.kernel import Kernel
from gridmagic.model.launch import Resources


class FusedJitLauncher(FusedLauncher):
    """A ``@jit.rawkernel()`` function that takes any grid."""

    def __init__(self, original: Any) -> None:
        self.original = original

    def __call__(
        self, grid: Any, block: Any, args: Any, shared_mem: int = 0, stream: Any = None
    ) -> None:
        self._launch(grid, block, *args, shared_mem=shared_mem, stream=stream, depth=2)

    def __getitem__(self, configuration: tuple[Any, Any]) -> Callable[..., None]:
        grid, block = (one if isinstance(one, tuple) else (one,) for one in configuration)
        return partial(self._launch, grid, block)

    def launch_fused(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int, stream: Any
    ) -> None:
        twin = twin_of(self.original, args)
        fused, args = twin.fused, twin.arguments(args)
        if not cpu.is_on():
            fused.launch_fused(grid, block, args, shared_mem, stream)
        elif launches(grid):  # The engine has no limit on y and z, so the twin itself runs.
            from gridmagic.libraries.cupy.cpu import launcher

            launcher.run(twin.kernel, as_dim3(grid), block, args, shared_mem, stream)

    def as_kernel(self) -> Kernel:
        return FusedJitKernel(self.original)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "original"), name)

    def _launch(
        self,
        grid: Any,
        block: Any,
        *args: Any,
        shared_mem: int = 0,
        stream: Any = None,
        depth: int = 1,
    ) -> None:
        if enter := FusedLauncher.entrance:
            enter(sys._getframe(depth), (self, grid, block, shared_mem, stream), args)
        else:
            self.launch_fused(grid, block, args, shared_mem, stream)


class FusedJitKernel(JitKernel):
    """The original's answers, but for what the fused entry needs more."""

    fused = True

    def resources(self, call: Call, device: Device) -> Resources | None:
        needs = super().resources(call, device)
        return fused_needs(needs, call, device, lambda on: self._twin(call).fused.registers(on))

    def _describe_twin(self, twin: Twin) -> Kernel:
        return in_jits_name(twin.fused.as_kernel())  # type: ignore[no-any-return]
