"""Answers about a CuPy launcher: the original's, but for what the fused entry needs more."""

from __future__ import annotations

from gridmagic.libraries.cpp.fusing import fused_needs
from gridmagic.libraries.cupy.fusion.launcher import FusedRawKernel
from gridmagic.libraries.cupy.kernel import CupyKernel
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.launch import Resources


class FusedCupyKernel(CupyKernel):
    """The original ``RawKernel``, behind a launcher."""

    fused = True

    def __init__(self, launcher: FusedRawKernel) -> None:
        super().__init__(launcher.original)
        self.launcher = launcher

    def resources(self, call: Call, device: Device) -> Resources | None:
        return fused_needs(super().resources(call, device), call, device, self.launcher.registers)
