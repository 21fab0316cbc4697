"""``cuda.core``: a ``Program`` in CUDA C++, a ``LaunchConfig``, and ``launch``."""

from __future__ import annotations

from contextlib import AbstractContextManager

from gridmagic.libraries.cuda_core.cpu import modules
from gridmagic.model.library import Gate, Library


class CudaCore(Library):
    module = "cuda.core"

    def intercept(self, gate: Gate) -> AbstractContextManager[object]:
        from gridmagic.libraries.cuda_core import hook

        return hook.intercept(gate)

    def on_cpu(self) -> AbstractContextManager[object]:
        return modules.standing_in()
