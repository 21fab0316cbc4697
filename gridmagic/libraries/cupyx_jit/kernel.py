"""Answers about a kernel of cupyx.jit: from its Python source, and from its twin."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from types import FunctionType
from typing import Any

from gridmagic.languages.cuda import compilers
from gridmagic.libraries.cupy import cpu
from gridmagic.libraries.cupy.nvrtc import on_gpu
from gridmagic.libraries.cupyx_jit.dialect import CUPYX_JIT
from gridmagic.libraries.cupyx_jit.twin import LIBRARY, Twin, stale_in, twin_of
from gridmagic.libraries.cupyx_jit.variables import variables
from gridmagic.libraries.python.kernel import PythonKernel, rely_on_kinds
from gridmagic.libraries.python.watching import watch
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.guard import Guard
from gridmagic.model.kernel import Fused, Kernel
from gridmagic.model.launch import Resources
from gridmagic.model.observation import Observation
from gridmagic.model.stale import StaleGlobal
from gridmagic.system import driver


class JitKernel(PythonKernel):
    """A ``@jit.rawkernel()`` function."""

    library = LIBRARY
    dialect = CUPYX_JIT
    takes_bare_int = False

    def __init__(self, native: Any) -> None:
        super().__init__(native, native._func)
        self.on_cpu = cpu.is_on()
        self._cooperative = False

    @property
    def cannot_run(self) -> str | None:
        if self.on_cpu and compilers.installed() != "nvrtc":
            return "This kernel cannot run on the CPU: CuPy's headers need NVRTC."
        if not self.on_cpu and (reason := driver.why_no_gpu()):
            return f"This kernel needs a GPU, CPU mode or a dry run (--dry-run), and {reason}."
        return None

    def compile_error(self, call: Call, device: Device) -> str | None:
        rely_on_kinds(call)
        try:
            twin = self._twin(call)
        except Exception as error:  # CuPy raises whatever a bad statement leads to.
            return f"The kernel does not compile: {str(error).strip().splitlines()[0]}"
        return twin.kernel.compile_error(call, device)

    def resources(self, call: Call, device: Device) -> Resources | None:
        if call.dry_run or not device.present:  # No driver will object when the types change.
            rely_on_kinds(call)
        try:
            twin = self._twin(call)
            function = twin.original_function() if on_gpu() else None
        except Exception:
            return None  # The launch will raise it, with the traceback that the user expects.
        self._cooperative = twin.result.enable_cooperative_groups
        if function and driver.has_architecture(device):
            return driver.resources(function, math.prod(call.block), call.shared_mem)
        return twin.kernel.needs_on(device) if compilers.installed() == "nvrtc" else None

    def with_body(self, body: FunctionType) -> Kernel:
        return JitKernel(type(self.native)(body, self.native._mode, self.native._device))

    def stale_globals(self, call: Call) -> list[StaleGlobal]:
        watch(watched := list(variables(self.native)), call.premises)
        if not watched or not self.native._cached_codes:
            return []
        try:
            stale = stale_in(self._twin(call), self.native)
        except Exception:
            return []  # It does not translate for these types, as the launch will say.
        if stale:  # Other types get other code.
            rely_on_kinds(call)
        return stale

    def is_cooperative(self) -> bool:
        return self._cooperative

    def fuse(self, call: Call | None = None) -> Fused:
        from gridmagic.libraries.cupyx_jit.fusion import FusedJitLauncher

        if call:
            rely_on_kinds(call)
            self._twin(call).fused  # noqa: B018 - It raises if the rewrite cannot be verified.
        return FusedJitLauncher(self.native)

    def guard(self, call: Call, keep_going: bool) -> Guard:
        twins = self._twins_call(call)
        return twins.kernel.guard(twins, keep_going)

    def replay(self, call: Call, seen: Observation) -> None:
        twins = self._twins_call(call)
        twins.kernel.replay(twins, seen)

    def _twin(self, call: Call) -> Twin:
        return twin_of(self.native, call.args, call.dry_run)

    def _describe_twin(self, twin: Twin) -> Kernel:
        return twin.kernel

    def _twins_call(self, call: Call) -> Call:
        twin = self._twin(call)
        args: Sequence[Any] = twin.arguments(call.args)
        return replace(call, kernel=self._describe_twin(twin), args=args)
