"""numba-cuda-mlir. Its kernels are in Numba's language, so this builds on that library's folder."""

from __future__ import annotations

import sys
from contextlib import AbstractContextManager

from gridmagic.model.kernel import Kernel
from gridmagic.model.library import Gate, Library


class Mlir(Library):
    module = "numba_cuda_mlir"

    def intercept(self, gate: Gate) -> AbstractContextManager[object]:
        from gridmagic.libraries.mlir import hook

        return hook.intercept(gate)

    def kernel_of(self, native: object) -> Kernel | None:
        home = sys.modules.get(f"{self.module}.descriptor")
        if not (home and isinstance(native, home.MLIRDispatcher)):
            return None
        from gridmagic.libraries.mlir.kernel import MlirKernel

        return MlirKernel(native)
