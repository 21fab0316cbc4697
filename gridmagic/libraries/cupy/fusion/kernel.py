"""Answers about a CuPy launcher: the original's, but for what the fused entry needs more."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from gridmagic.libraries.cupy.fusion import launcher
from gridmagic.libraries.cupy.kernel import CupyKernel
from gridmagic.libraries.fused.fitting import ALWAYS_FITS
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.launch import Resources


class FusedCupyKernel(CupyKernel):
    """The original ``RawKernel``, behind a launcher."""

    fused = True

    def __init__(self, fused: Any) -> None:
        super().__init__(fused.original)
        self._launcher = fused

    def resources(self, call: Call, device: Device) -> Resources | None:
        needs = super().resources(call, device)
        if needs is None or math.prod(call.block) <= ALWAYS_FITS:
            return needs
        registers = launcher.registers(self._launcher, device)
        most = device.largest_block(registers)
        return replace(needs, registers=registers, max_threads=min(needs.max_threads or most, most))
