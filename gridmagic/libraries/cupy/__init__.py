"""CuPy's ``RawKernel``, which ``RawModule.get_function`` also returns."""

from __future__ import annotations

from contextlib import AbstractContextManager

from gridmagic.libraries.cupy import cpu
from gridmagic.model.kernel import Kernel
from gridmagic.model.library import Gate, Library


class Cupy(Library):
    module = "cupy"

    def intercept(self, gate: Gate) -> AbstractContextManager[object]:
        from gridmagic.libraries.cupy import hook

        return hook.intercept(gate)

    def kernel_of(self, native: object) -> Kernel | None:
        if not isinstance(native, cpu.kernel_classes()):
            return None
        from gridmagic.libraries.cupy.kernel import CupyKernel

        return CupyKernel(native)

    def on_cpu(self) -> AbstractContextManager[object]:
        return cpu.standing_in()
