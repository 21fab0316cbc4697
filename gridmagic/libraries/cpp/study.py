"""What the source and the compiler show about a kernel in CUDA C++."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import lru_cache

from gridmagic.indexing import from_cuda
from gridmagic.indexing.reader import Body
from gridmagic.languages.cuda import compilers, cubin
from gridmagic.languages.cuda import source as cuda_source
from gridmagic.languages.cuda.compilers import CompileError, NoCompilerError
from gridmagic.languages.cuda.names import Names
from gridmagic.libraries.cpp import signature
from gridmagic.libraries.cpp.program import CppProgram
from gridmagic.model.devices import Device
from gridmagic.model.launch import Resources
from gridmagic.model.signature import Parameter
from gridmagic.system import driver


class Study:
    """What has been worked out about one kernel.

    Its origin is its program. Where there is none, it is whatever tells its binary from others.
    """

    def __init__(self, origin: Hashable, name: str) -> None:
        self.program = origin if isinstance(origin, CppProgram) else None
        self.name = name
        self.opted_in: int | None = None
        self.written: tuple[Parameter, ...] | None = None
        self.body = Body()
        self._parameters: dict[int | None, tuple[Parameter, ...] | None] = {}
        self._usage: dict[tuple[int, int], cubin.Usage | CompileError] = {}
        source = self.program and cuda_source.parse(self.program.code)
        if self.program and source and (function := source.kernel(name)):
            names = Names(source, function, name, self.program.options)
            self.written = signature.as_written(function, names)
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
        if self.program and self.program.takes_name_expressions:
            mangled = self.name.startswith("_Z")
            expression = "::".join(cuda_source.qualified_name(self.name)) if mangled else self.name
            device = driver.default_device()
            with suppress(CompileError):
                compiled = signature.as_compiled(self.program, expression, self.written, device)
                if sizes is None or _agree(compiled, sizes):
                    return compiled
        if sizes is None:
            return written
        known = written or [Parameter()] * len(sizes)
        return tuple(each._replace(size=size) for each, size in zip(known, sizes, strict=True))


study_of = lru_cache(maxsize=512)(Study)


def _usage(program: CppProgram, name: str, capability: tuple[int, int]) -> cubin.Usage:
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
