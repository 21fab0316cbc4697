"""Compile a raw kernel's source as CuPy would, but load nothing, so that no GPU is needed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

import cupy
from cuda.pathfinder import find_nvidia_header_directory
from cupy._core import core
from cupy.cuda import compiler
from cupy_backends.cuda.libs import nvrtc

from gridmagic.system import driver

_DEBUG_OPTIONS = ("-G", "--device-debug", "-lineinfo", "--generate-line-info", "-Ofc", "--Ofast")


class CompileError(Exception):
    """The source does not compile, or no compiler is installed. The message is one line."""


@dataclass(frozen=True)
class CudaProgram:
    """All that CuPy compiles a module from. Vary it with ``dataclasses.replace``."""

    code: str
    options: tuple[str, ...] = ()
    name_expressions: tuple[str, ...] = ()
    backend: str = "nvrtc"
    translate_cucomplex: bool = False
    jitify: bool = False

    @classmethod
    def of(cls, kernel: Any) -> CudaProgram | None:
        """Return a ``RawKernel``'s program, or ``None`` if it was loaded from a cubin or PTX."""
        state = kernel.__getstate__()
        if state["code"] is None:
            return None
        return cls(
            state["code"],
            state["options"],
            state["name_expressions"] or (),
            state["backend"],
            state["translate_cucomplex"],
            bool(state["jitify"]),
        )

    def kernel(self, name: str) -> Any:
        """Have CuPy compile and load the program, and return one of its kernels."""
        module = cupy.RawModule(
            code=self.code,
            options=self.options,
            backend=self.backend,
            translate_cucomplex=self.translate_cucomplex,
            name_expressions=self.name_expressions or None,
            jitify=self.jitify or None,
        )
        return module.get_function(name)

    def without_debug(self) -> CudaProgram:
        """Drop the options that keep dead code in the output, or fill it with line numbers."""
        kept = (option for option in self.options if not option.startswith(_DEBUG_OPTIONS))
        in_debug = not {"-G", "--device-debug"}.isdisjoint(self.options)
        return replace(self, options=(*kept, *["-D__CUDACC_DEBUG__"] * in_debug))  # Same text.

    def ptx(self, compute_capability: tuple[int, int]) -> Compiled:
        """Compile to PTX. The last few results are remembered."""
        return _compile(self, compute_capability, "ptx")

    def cubin(self, compute_capability: tuple[int, int]) -> Compiled:
        """Compile to machine code. The last few results are remembered."""
        return _compile(self, compute_capability, "cubin")


@dataclass(frozen=True)
class Compiled:
    """A compiler's output."""

    data: bytes
    symbols: Mapping[str, str]
    """The mangled name of each name expression."""

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    def symbol(self, name: str) -> str:
        """Return the symbol for a ``RawKernel.name``, which may be one already."""
        return self.symbols.get(name, name)


def name_of(kernel: Any) -> str:
    """Return the name that a ``RawKernel`` was fetched by; its own may have been mangled since."""
    expressions = kernel.__getstate__()["name_expressions"]
    name: str = kernel.name
    if not expressions or name in expressions or driver.why_no_gpu():
        return name
    return next((one for one in expressions if kernel.kernel.module.mapping[one] == name), name)


@lru_cache(maxsize=16)
def _compile(
    program: CudaProgram, compute_capability: tuple[int, int], kind: Literal["ptx", "cubin"]
) -> Compiled:
    try:
        code, options = _prepare(program)
        wanted, supported = compute_capability[0] * 10 + compute_capability[1], _architectures()
        arch = max((known for known in supported if known <= wanted), default=supported[0])
        if program.backend == "nvcc":
            if compiler._environment.get_nvcc_path() is None:
                raise CompileError("nvcc is not installed")
            return Compiled(compiler.compile_using_nvcc(code, options, arch, code_type=kind), {})
        options += (f"-arch={'sm' if kind == 'cubin' else 'compute'}_{arch}",)
        headers = names = ()
        if program.jitify:
            options, headers, names = compiler._jitify_prep(code, options, "kernel.cu")
        else:
            options += ("--device-as-default-execution-space",)
        unit = compiler._NVRTCProgram(
            code, "kernel.cu", headers, names, program.name_expressions, kind
        )
        data, symbols = unit.compile(options)
    except (compiler.CompileException, compiler.JitifyException, RuntimeError, OSError) as error:
        lines = str(error).strip().splitlines() or [type(error).__name__]
        raise CompileError(next((line for line in lines if "error" in line), lines[0])) from error
    return Compiled(data, symbols or {})


def _architectures() -> list[int]:
    return sorted(nvrtc.getSupportedArchs())


def _prepare(program: CudaProgram) -> tuple[str, tuple[str, ...]]:
    """Add the headers and options that ``cupy._core.core.compile_with_cache`` adds."""
    code, headers = program.code, ["cupy/cuda_workaround.h"] if program.jitify else []
    if program.translate_cucomplex:
        bridge, include = "cupy/cuComplex_bridge.h", core._cucomplex_include_pattern
        headers += [header for header in core._cupy_header_list if header != bridge]
        lines = code.splitlines(keepends=True)
        code = "".join(f"#include <{bridge}>\n" if include.match(line) else line for line in lines)
    folders = filter(None, [core._get_header_dir_path(), find_nvidia_header_directory("cudart")])
    options = (
        *core._get_cccl_include_options(),
        *program.options,
        *([] if any("-std=" in option for option in program.options) else ["--std=c++17"]),
        *(f"-I{folder}" for folder in folders),
        "-ftz=true",
    )
    return "".join(f"#include <{header}>\n" for header in headers) + code, options
