"""The stand-in for a kernel of Numba's simulator, which has no limits and so needs no rewrite."""

from __future__ import annotations

from typing import Any

from numba.cuda.simulator.kernel import FakeCUDAKernel

from gridmagic.libraries.numba.fusion.launcher import Configuration, NumbaLauncher


class FusedSimulatorKernel(NumbaLauncher, FakeCUDAKernel):  # type: ignore[misc]
    """Runs the original's function over the grid as written, and declines what a GPU would."""

    def __init__(self, original: Any) -> None:
        self.__dict__.update(vars(original))
        NumbaLauncher.__init__(self, original)

    def _configured(self, *given: Any) -> Configuration:
        return _SimulatorConfiguration(self, *given)


class _SimulatorConfiguration(Configuration):
    def run(self, args: tuple[Any, ...]) -> None:
        if self.launches:
            configuration = self.griddim, self.blockdim, self.stream, self.sharedmem
            FakeCUDAKernel.__getitem__(self.dispatcher, configuration)(*args)
