"""Answers about a kernel of numba-cuda-mlir, all of them from its source."""

from __future__ import annotations

from dataclasses import replace
from types import FunctionType
from typing import Any

from gridmagic.libraries.numba.dialect import NUMBA
from gridmagic.libraries.numba.kernel import NumbaKernel
from gridmagic.libraries.python.kernel import PythonKernel, rely_on_kinds
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.errors import WAY_OUT, DeclinedError
from gridmagic.model.kernel import Fused, Kernel
from gridmagic.model.launch import Resources
from gridmagic.system import driver

LIBRARY = "numba-cuda-mlir"


class MlirKernel(PythonKernel):
    """A ``@cuda.jit`` function."""

    library = LIBRARY
    dialect = replace(NUMBA, name=LIBRARY, modules={"np": "numpy", "cuda": "numba_cuda_mlir.cuda"})
    numpy_dimensions = "rejected"
    copied_back = staticmethod(NumbaKernel.copied_back)

    def __init__(self, native: Any, in_clusters: bool = False) -> None:
        super().__init__(native, native.py_func)
        self._in_clusters = in_clusters

    @property
    def cannot_run(self) -> str | None:
        return (reason := driver.why_no_gpu()) and (
            f"A {LIBRARY} kernel needs a GPU, and {reason}. Use a dry run (--dry-run) to check and "
            "draw it, or take `cuda` from numba to run it on the CPU."
        )

    def resources(self, call: Call, device: Device) -> Resources | None:
        bounds = self.native.targetoptions.get("launch_bounds")
        return Resources(
            max_threads=bounds[0] if isinstance(bounds, tuple) else bounds,
            max_dynamic_shared=device.shared_per_block_optin,  # It opts in by itself.
        )

    def with_body(self, body: FunctionType) -> Kernel:
        return MlirKernel(type(self.native)(body, dict(self.native.targetoptions)))

    def is_cooperative(self) -> bool:
        return self.facts.syncs_grid

    def fuse(self, call: Call | None = None) -> Fused:
        from gridmagic.libraries.mlir.fusion import FusedMlirLauncher

        if self._in_clusters:
            raise DeclinedError(f"its blocks run in clusters. {WAY_OUT}")
        fused = FusedMlirLauncher(self.native)
        if call:
            rely_on_kinds(call)
            fused.verify(call.args)
        return fused
