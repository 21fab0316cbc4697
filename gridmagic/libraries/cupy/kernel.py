"""Answers about a CuPy raw kernel."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any

from gridmagic.indexing import from_cuda
from gridmagic.indexing.reader import Body
from gridmagic.languages.cuda import compilers, cubin
from gridmagic.languages.cuda import source as cuda_source
from gridmagic.languages.cuda.compilers import NoCompilerError
from gridmagic.languages.cuda.names import Names
from gridmagic.libraries.cupy import cpu
from gridmagic.libraries.cupy import signature as cupy_signature
from gridmagic.libraries.cupy.dialect import CUPY
from gridmagic.libraries.cupy.nvrtc import CompileError, CudaProgram, name_of, on_gpu
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.dimensions import Dim3
from gridmagic.model.guard import Guard
from gridmagic.model.indexing import Indexing
from gridmagic.model.kernel import Fused, Kernel
from gridmagic.model.launch import Resources
from gridmagic.model.observation import Observation
from gridmagic.model.signature import Parameter
from gridmagic.system import driver


class CupyKernel(Kernel):
    """A ``cupy.RawKernel``."""

    library = "cupy"
    dialect = CUPY
    takes_bare_int = False
    passes_raw_bytes = True
    ignores_surplus = True
    read_layout = attrgetter("dtype", "_c_contiguous")  # `flags` builds an object each time.

    def __init__(self, native: Any) -> None:
        super().__init__(native, name_of(native))
        self.on_cpu = cpu.is_on()

    @property
    def cannot_run(self) -> str | None:
        if not self.on_cpu and (reason := driver.why_no_gpu()):
            return (
                f"A CuPy kernel needs a GPU or CPU mode, and {reason}. Call gridmagic.use_cpu(), "
                "or use a dry run (--dry-run) to check and draw it without running it."
            )
        if self.on_cpu and self.native.code is not None and not compilers.installed():
            return f"This kernel cannot run on the CPU: {compilers.NOT_INSTALLED}"
        return None

    def parameter_names(self) -> Sequence[str]:
        return self._study.parameter_names

    def parameters(self) -> Sequence[Parameter] | None:
        if not on_gpu():
            return self._study.parameters(None)
        return self._study.parameters(self._loaded) if self._loaded else None

    def indexing(self, block: Dim3) -> Indexing:
        return self._study.body.indexing(block)

    def resources(self, call: Call, device: Device) -> Resources | None:
        threads = math.prod(call.block)
        if not on_gpu():
            return self.needs_on(device)
        if not self._loaded:
            if call.dry_run:
                self.native.compile()  # No launch will follow to show the compiler's message.
            return None
        here = driver.resources(self._loaded, threads, call.shared_mem)
        if driver.has_architecture(device):
            return here
        untouched = (here.max_dynamic_shared or 0) + (here.static_shared or 0)
        opted_in = None if untouched == device.shared_per_block else here.max_dynamic_shared
        return self._study.resources(device, opted_in)

    def needs_on(self, device: Device) -> Resources | None:
        """Return what the kernel needs on a device, by the compiler alone."""
        return self._study.resources(device, self._study.opted_in)

    def compile_error(self, call: Call, device: Device) -> str | None:
        program = self._study.program
        # Clang and the stand-in for CuPy's headers refuse some of what CuPy itself compiles.
        if program and (on_gpu() or program.compiles_as_in_cupy()):
            usage = self._study.usage(device.compute_capability)
            return str(usage) if isinstance(usage, Exception) else None
        if program and not program.name_expressions and not program.options:
            source = cuda_source.parse(program.code)
            return source.why_missing(self.name) if source.surely_lacks(self.name) else None
        return None

    def body(self) -> str | None:
        return self._study.program.code if self._study.program else None

    def with_body(self, body: Any) -> Kernel:
        edited = copy.copy(self.native)
        edited.__setstate__(self.native.__getstate__() | {"code": body})
        like = CupyKernel(edited)
        like._study.opted_in = self._study.opted_in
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
        self._study.opted_in = size

    def dynamic_shared_limit(self, static_shared: int) -> int:
        """Return the most dynamic shared memory that a launch with no driver may ask for."""
        size = self._study.opted_in
        return 48 * 1024 - static_shared if size is None else size

    @cached_property
    def _study(self) -> _Study:
        return _study(CudaProgram.of(self.native) or self.native.file_path, self.name)

    @cached_property
    def _loaded(self) -> int | None:
        """The ``CUfunction``; ``None`` if it does not compile, which the launch will report."""
        import cupy

        try:
            function = int(self.native.kernel.ptr)
        except (cupy.cuda.compiler.CompileException, cupy.cuda.driver.CUDADriverError):
            return None
        if not cupy.cuda.driver.ctxGetCurrent():  # This thread has made no CUDA call yet.
            cupy.cuda.runtime.setDevice(cupy.cuda.runtime.getDevice())
        return function


class _Study:
    """What has been worked out about one kernel. Like CuPy's modules, it goes by the source."""

    def __init__(self, origin: CudaProgram | str, name: str) -> None:
        self.program = origin if isinstance(origin, CudaProgram) else None
        self.name = name
        self.opted_in: int | None = None
        self.written: tuple[Parameter, ...] | None = None
        self.body = Body()
        self._parameters: dict[int | None, tuple[Parameter, ...] | None] = {}
        self._usage: dict[tuple[int, int], cubin.Usage | CompileError] = {}
        source = self.program and cuda_source.parse(self.program.code)
        if self.program and source and (function := source.kernel(name)):
            names = Names(source, function, name, self.program.options)
            self.written = cupy_signature.as_written(function, names)
            self.body = Body(
                lambda: from_cuda.translate(function, names), self.parameter_names, flat=True
            )

    @property
    def parameter_names(self) -> list[str]:
        return [parameter.name or "" for parameter in self.written or ()]

    def parameters(self, function: int | None) -> tuple[Parameter, ...] | None:
        """Return the parameters, given the ``CUfunction`` if there is a driver to load it."""
        if function not in self._parameters:
            sizes = driver.parameter_sizes(function) if function else None
            self._parameters[function] = self._find_parameters(sizes)
        return self._parameters[function]

    def resources(self, device: Device, opted_in: int | None) -> Resources | None:
        """Return the needs on a device that is not here, by compiling for it."""
        if self.program is None or not compilers.installed():
            return Resources(max_dynamic_shared=opted_in)
        if isinstance(usage := self.usage(device.compute_capability), CompileError):
            raise CompileError(str(usage))
        largest = device.largest_block(usage.registers or 1)
        return Resources(
            usage.registers or None,
            usage.static_shared,
            min(largest, usage.launch_bound or largest),
            device.shared_per_block - usage.static_shared if opted_in is None else opted_in,
        )

    def usage(self, capability: tuple[int, int]) -> cubin.Usage | CompileError:
        """Return what the compiler makes of the kernel, or else why it cannot."""
        assert self.program
        if capability not in self._usage:
            try:
                self._usage[capability] = _usage(self.program, self.name, capability)
            except CompileError as fault:
                self._usage[capability] = CompileError(str(fault))  # Without the frames it holds.
        return self._usage[capability]

    def _find_parameters(self, sizes: tuple[int, ...] | None) -> tuple[Parameter, ...] | None:
        written = self.written
        if written is not None and sizes is not None and not _agree(written, sizes):
            written = None
        if written is not None and all(parameter.type for parameter in written):
            return written
        if self.program and self.program.backend == "nvrtc":
            mangled = self.name.startswith("_Z")
            expression = "::".join(cuda_source.qualified_name(self.name)) if mangled else self.name
            device = driver.default_device()
            with suppress(CompileError):
                compiled = cupy_signature.as_compiled(
                    self.program, expression, self.written, device
                )
                if sizes is None or _agree(compiled, sizes):
                    return compiled
        if sizes is None:
            return written
        known = written or [Parameter()] * len(sizes)
        return tuple(each._replace(size=size) for each, size in zip(known, sizes, strict=True))


_study = lru_cache(maxsize=512)(_Study)


def _usage(program: CudaProgram, name: str, capability: tuple[int, int]) -> cubin.Usage:
    try:
        with suppress(NoCompilerError):
            compiled = program.cubin(capability)
            return cubin.usage(compiled.data, compiled.symbol(name))
        from gridmagic.engine import ptx

        compiled = program.ptx(capability)  # Clang stops at PTX, which does not tell the registers.
        loaded = ptx.LoadedModule(compiled.text).kernel(compiled.symbol(name))
    except LookupError:
        raise CompileError(cuda_source.parse(program.code).why_missing(name)) from None
    return cubin.Usage(0, loaded.shared_size, loaded.max_threads)


def _agree(parameters: Sequence[Parameter], sizes: Sequence[int]) -> bool:
    return len(parameters) == len(sizes) and all(
        parameter.size in (None, size) for parameter, size in zip(parameters, sizes, strict=True)
    )
