"""The engine's front end for PTX, and so for CUDA C++."""

from gridmagic.engine.ptx.errors import KernelTrapError, UnfollowedPointerError, UnsupportedPtxError
from gridmagic.engine.ptx.kernel import LoadedKernel
from gridmagic.engine.ptx.module import LoadedModule

__all__ = [
    "KernelTrapError",
    "LoadedKernel",
    "LoadedModule",
    "UnfollowedPointerError",
    "UnsupportedPtxError",
]
