"""Compile CUDA C++ with no GPU: by NVRTC where it is installed, and else by clang."""

from __future__ import annotations

from functools import lru_cache
from typing import Literal

from gridmagic.languages.cuda.compilers import clang, nvrtc
from gridmagic.languages.cuda.compilers.results import FILE, Compiled, CompileError, NoCompilerError

__all__ = ["FILE", "CompileError", "Compiled", "NoCompilerError", "compile_cuda", "installed"]

NOT_INSTALLED = (
    "no CUDA C++ compiler is installed. Install gridmagic with its cpp extra, gridmagic[cpp], "
    "and restart Python."
)


def installed() -> Literal["nvrtc", "clang"] | None:
    """Name the compiler that is used here."""
    return "nvrtc" if nvrtc.library() else "clang" if clang.program() else None


@lru_cache(maxsize=16)
def compile_cuda(
    code: str,
    options: tuple[str, ...],
    name_expressions: tuple[str, ...],
    compute_capability: tuple[int, int],
    kind: Literal["ptx", "cubin"] = "ptx",
) -> Compiled:
    """Compile a source, with NVRTC's options. The last few results are remembered."""
    if installed() == "nvrtc":
        return nvrtc.compiled(code, options, name_expressions, compute_capability, kind)
    if installed() is None:
        raise NoCompilerError(NOT_INSTALLED)
    if kind == "cubin":
        raise NoCompilerError("only NVRTC makes machine code for a GPU, and it is not installed")
    return clang.compiled(code, options, name_expressions)
