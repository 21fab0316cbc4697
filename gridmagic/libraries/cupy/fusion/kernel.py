"""Answers about a CuPy launcher: the original's, but for what the fused entry needs more."""

from __future__ import annotations

import math
from dataclasses import replace

from gridmagic.languages.cuda.compilers import NoCompilerError
from gridmagic.libraries.cupy.fusion.launcher import FusedRawKernel
from gridmagic.libraries.cupy.kernel import CupyKernel
from gridmagic.libraries.fused.fitting import ALWAYS_FITS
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
        needs = super().resources(call, device)
        if needs is None or math.prod(call.block) <= ALWAYS_FITS:
            return needs
        try:
            registers = self.launcher.registers(device)
        except NoCompilerError:  # Only NVIDIA's compiler can tell.
            return needs
        most = device.largest_block(registers)
        return replace(needs, registers=registers, max_threads=min(needs.max_threads or most, most))
