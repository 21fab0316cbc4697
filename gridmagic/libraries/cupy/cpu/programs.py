"""Each source's module on the engine. Like CuPy's own, it lasts as long as the process."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

from gridmagic.engine.limits import LIMITS
from gridmagic.libraries.cpp.module import EngineModule
from gridmagic.libraries.cupy import cpu
from gridmagic.libraries.cupy.cpu.errors import CompileException, CUDADriverError
from gridmagic.libraries.cupy.nvrtc import CudaProgram
from gridmagic.system import driver


class _CupyModule(EngineModule):
    compile_error, driver_error = CompileException, CUDADriverError


def module_of(kernel: Any) -> EngineModule:
    """Return a ``RawKernel``'s module. For a replay, it is compiled for the GPU at hand."""
    device = LIMITS if cpu.is_on() else driver.default_device()
    origin = CudaProgram.of(kernel) or Path(kernel.file_path).read_bytes()
    return _module(origin, device.compute_capability)


_module = cache(_CupyModule)
