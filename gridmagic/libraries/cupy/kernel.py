"""Answers about a CuPy raw kernel."""

from __future__ import annotations

import copy
from functools import cached_property
from typing import Any

from gridmagic.languages.cuda import source as cuda_source
from gridmagic.libraries.cpp.kernel import CppKernel
from gridmagic.libraries.cpp.study import Study, study_of
from gridmagic.libraries.cupy import cpu
from gridmagic.libraries.cupy.dialect import CUPY
from gridmagic.libraries.cupy.nvrtc import CudaProgram, name_of, on_gpu
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.guard import Guard
from gridmagic.model.kernel import Fused, Kernel
from gridmagic.model.launch import Resources
from gridmagic.model.observation import Observation


class CupyKernel(CppKernel):
    """A ``cupy.RawKernel``."""

    library = "cupy"
    dialect = CUPY
    takes_bare_int = False

    def __init__(self, native: Any) -> None:
        super().__init__(native, name_of(native))
        self.on_cpu = cpu.is_on()

    def resources(self, call: Call, device: Device) -> Resources | None:
        if call.dry_run and self.on_gpu and not self.function:
            self.native.compile()  # No launch will follow to show the compiler's message.
        return super().resources(call, device)

    def compile_error(self, call: Call, device: Device) -> str | None:
        program = CudaProgram.of(self.native)
        # Clang and the stand-in for CuPy's headers refuse some of what CuPy itself compiles.
        if program and (on_gpu() or program.compiles_as_in_cupy()):
            usage = self.study.usage(device.compute_capability)
            return str(usage) if isinstance(usage, Exception) else None
        if program and not program.name_expressions and not program.options:
            source = cuda_source.parse(program.code)
            return source.why_missing(self.name) if source.surely_lacks(self.name) else None
        return None

    def with_body(self, body: Any) -> Kernel:
        edited = copy.copy(self.native)
        edited.__setstate__(self.native.__getstate__() | {"code": body})
        like = CupyKernel(edited)
        like.study.opted_in = self.study.opted_in
        return like

    def guard(self, call: Call, keep_going: bool) -> Guard:
        from gridmagic.libraries.cupy.guard import launch

        return launch.prepared(call, keep_going)

    def replay(self, call: Call, seen: Observation) -> None:
        from gridmagic.libraries.cupy.cpu import launcher

        launcher.replay(self, call.block, call.args, call.shared_mem, seen)

    def is_cooperative(self) -> bool:
        return bool(self.native.enable_cooperative_groups)

    def fuse(self, call: Call | None = None) -> Fused:
        from gridmagic.libraries.cupy.fusion import launcher

        return launcher.fuse(self.native)

    def plain_fusion(self, call: Call) -> str | None:
        from gridmagic.libraries.cupy.fusion import plain

        return plain.plain_fusion(self.native, call)

    @property
    def opted_in(self) -> int:
        """Stands in for ``max_dynamic_shared_size_bytes`` where there is no driver to hold it."""
        return self.dynamic_shared_limit(0)

    @opted_in.setter
    def opted_in(self, size: int) -> None:
        self.study.opted_in = size

    @cached_property
    def study(self) -> Study:
        return study_of(CudaProgram.of(self.native) or self.native.file_path, self.name)

    @cached_property
    def function(self) -> int | None:
        import cupy

        try:
            function = int(self.native.kernel.ptr)
        except (cupy.cuda.compiler.CompileException, cupy.cuda.driver.CUDADriverError):
            return None
        if not cupy.cuda.driver.ctxGetCurrent():  # This thread has made no CUDA call yet.
            cupy.cuda.runtime.setDevice(cupy.cuda.runtime.getDevice())
        return function
