"""Numba's CUDA kernels: numba-cuda, plain Numba's ``numba.cuda``, and its simulator."""

from __future__ import annotations

import sys
from contextlib import AbstractContextManager

from gridmagic.libraries.numba import cpu
from gridmagic.model.kernel import Kernel
from gridmagic.model.library import Gate, Library
from gridmagic.system.patching import when_imported


class Numba(Library):
    module = "numba.cuda"

    def intercept(self, gate: Gate) -> AbstractContextManager[object]:
        from gridmagic.libraries.numba import hook

        return hook.intercept(gate)

    def kernel_of(self, native: object) -> Kernel | None:
        if self.module not in sys.modules:
            return None
        from gridmagic.libraries.numba import kernel

        return kernel.NumbaKernel(native) if kernel.is_kernel(native) else None

    def on_cpu(self) -> AbstractContextManager[object]:
        return when_imported(self.module, cpu.redirect)
