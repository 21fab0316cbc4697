"""Compile a raw kernel's source as CuPy would, but load nothing, so that no GPU is needed."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, Literal

from gridmagic.languages.cuda import compilers
from gridmagic.languages.cuda.compilers import Compiled, CompileError, nvrtc
from gridmagic.libraries.cpp.program import CppProgram
from gridmagic.libraries.cupy import cpu
from gridmagic.system import driver

__all__ = ["CompileError", "CudaProgram", "name_of", "on_gpu", "unloaded_kernel"]

_CUCOMPLEX = re.compile(r"^[ \t]*#\s*include\s*<\s*cuComplex\.h\s*>", re.MULTILINE)
_TRANSLATION_HEADERS = ("complex.cuh", "carray.cuh", "atomics.cuh", "math_constants.h")


@dataclass(frozen=True)
class CudaProgram(CppProgram):
    """All that CuPy compiles a module from."""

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
        import cupy

        module = cupy.RawModule(
            code=self.code,
            options=self.options,
            backend=self.backend,
            translate_cucomplex=self.translate_cucomplex,
            name_expressions=self.name_expressions or None,
            jitify=self.jitify or None,
        )
        return module.get_function(name)

    @property
    def takes_name_expressions(self) -> bool:
        return self.backend == "nvrtc"

    def compiles_as_in_cupy(self) -> bool:
        """Whether, with no GPU, it meets the compiler and the headers that CuPy would give it."""
        if compilers.installed() != "nvrtc" or self.backend != "nvrtc" or self.jitify:
            return False
        return bool(_header_folders()[0]) or "#include" not in _prepare(self)[0]

    def _compiled(self, capability: tuple[int, int], kind: Literal["ptx", "cubin"]) -> Compiled:
        return _compile(self, capability, kind)


def on_gpu() -> bool:
    """Whether CuPy's kernels are loaded on a GPU, where the driver can be asked about them."""
    return not (cpu.is_on() or driver.why_no_gpu())


def unloaded_kernel(module: Any, name: str) -> Any:
    """Do as ``RawModule.get_function`` does, short of compiling and loading the kernel."""
    import cupy

    kernel = cupy.RawKernel(module.code, name, module.options, module.backend)
    inherited = "file_path", "name_expressions", "enable_cooperative_groups", "translate_cucomplex"
    state = {key: getattr(module, key) for key in inherited if hasattr(module, key)}
    kernel.__setstate__(kernel.__getstate__() | state)
    return kernel


def name_of(kernel: Any) -> str:
    """Return the name that a ``RawKernel`` was fetched by; its own may have been mangled since."""
    expressions = kernel.__getstate__()["name_expressions"]
    name: str = kernel.name
    if not expressions or name in expressions or not on_gpu():
        return name
    return next((one for one in expressions if kernel.kernel.module.mapping[one] == name), name)


@lru_cache(maxsize=16)
def _compile(
    program: CudaProgram, compute_capability: tuple[int, int], kind: Literal["ptx", "cubin"]
) -> Compiled:
    code, options = _prepare(program)
    # Only CuPy itself can drive nvcc and Jitify. Without it, NVRTC alone tries the source.
    if compiler := sys.modules.get("cupy.cuda.compiler") if on_gpu() else None:
        arch = nvrtc.target(compute_capability)
        try:
            if program.backend == "nvcc":
                data = compiler.compile_using_nvcc(code, options, arch, code_type=kind)
                return Compiled(data, {})
            if program.jitify:
                options += (f"-arch={'sm' if kind == 'cubin' else 'compute'}_{arch}",)
                code = f"#include <cupy/cuda_workaround.h>\n{code}"
                options, *headers = compiler._jitify_prep(code, options, compilers.FILE)
                unit = compiler._NVRTCProgram(
                    code, compilers.FILE, *headers, program.name_expressions, kind
                )
                data, symbols = unit.compile(options)
                return Compiled(data, symbols or {})
        except (
            compiler.CompileException,
            compiler.JitifyException,
            RuntimeError,
            OSError,
        ) as error:
            raise CompileError(str(error)) from error
    options += ("--device-as-default-execution-space",)
    return compilers.compile_cuda(code, options, program.name_expressions, compute_capability, kind)


def _prepare(program: CudaProgram) -> tuple[str, tuple[str, ...]]:
    """Add the headers and options that ``cupy._core.core.compile_with_cache`` adds."""
    code = program.code
    if program.translate_cucomplex:
        headers = "".join(f"#include <cupy/{header}>\n" for header in _TRANSLATION_HEADERS)
        code = f"{headers}#line 1\n" + _CUCOMPLEX.sub("#include <cupy/cuComplex_bridge.h>", code)
    first, last = _header_folders() if compilers.installed() == "nvrtc" else ([], [])
    return code, (
        *(f"-I{folder}" for folder in first),
        *program.options,
        *([] if any("-std=" in option for option in program.options) else ["--std=c++17"]),
        *(f"-I{folder}" for folder in last if folder),
        "-ftz=true",
    )


@cache
def _header_folders() -> tuple[list[Path], list[Path | str | None]]:
    """Return the folders to search before the user's, and those to search after them."""
    runtime = nvrtc.header_folder("cudart")
    cupy = PathFinder.find_spec("cupy")  # The one on disk, whatever `import cupy` gives.
    if not cupy or not cupy.origin:
        return [], [Path(__file__).with_name("include"), runtime, nvrtc.header_folder("cccl")]
    own = Path(cupy.origin).parent / "_core/include"
    return [own / "cupy/_cccl" / part for part in ("cub", "thrust", "libcudacxx")], [own, runtime]
