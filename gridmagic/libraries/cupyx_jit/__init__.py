"""``cupyx.jit.rawkernel``. CuPy turns it into CUDA C++, so this builds on CuPy's raw kernels."""

from __future__ import annotations

import sys
from contextlib import AbstractContextManager

from gridmagic.model.kernel import Kernel
from gridmagic.model.library import Gate, Library
from gridmagic.system.patching import replaced, when_imported


class CupyxJit(Library):
    module = "cupyx.jit"

    def intercept(self, gate: Gate) -> AbstractContextManager[object]:
        from gridmagic.libraries.cupyx_jit import hook

        return hook.intercept(gate, _kernel_class())

    def kernel_of(self, native: object) -> Kernel | None:
        if self.module not in sys.modules or not isinstance(native, _kernel_class()):
            return None
        from gridmagic.libraries.cupyx_jit.kernel import JitKernel

        return JitKernel(native)

    def on_cpu(self) -> AbstractContextManager[object]:
        return when_imported(self.module, _launched_on_cpu)


def _kernel_class() -> type:
    return sys.modules["cupyx.jit._interface"]._JitRawKernel  # type: ignore[no-any-return]


def _launched_on_cpu() -> AbstractContextManager[object]:
    from gridmagic.libraries.cupyx_jit import cpu

    return replaced(_kernel_class(), "__call__", cpu.launch)
