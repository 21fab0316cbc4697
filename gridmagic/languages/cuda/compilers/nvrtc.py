"""NVIDIA's run-time compiler, through its C interface."""

from __future__ import annotations

import ctypes
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from functools import cache
from typing import Any, Literal

from gridmagic.languages.cuda.compilers.results import FILE, Compiled, CompileError


@cache
def library() -> Any:
    """Load the NVRTC that CuPy and Numba would use; ``None`` if there is none."""
    try:
        from cuda.pathfinder import load_nvidia_dynamic_lib

        return ctypes.CDLL(load_nvidia_dynamic_lib("nvrtc").abs_path)
    except (ImportError, RuntimeError, OSError):
        return None


@cache
def header_folder(package: Literal["cudart", "cccl"]) -> str | None:
    """Find the CUDA runtime's headers, or those of CUDA's C++ library."""
    if not library():
        return None
    from cuda.pathfinder import find_nvidia_header_directory

    folder: str | None = find_nvidia_header_directory(package)
    return folder


def target(compute_capability: tuple[int, int]) -> int:
    """Return the newest architecture that NVRTC knows and such a GPU can run, as in ``sm_75``."""
    count = c_int()
    library().nvrtcGetNumSupportedArchs(byref(count))
    library().nvrtcGetSupportedArchs(known := (c_int * count.value)())
    wanted = compute_capability[0] * 10 + compute_capability[1]
    return int(max((arch for arch in known if arch <= wanted), default=min(known)))


def compiled(
    code: str,
    options: tuple[str, ...],
    name_expressions: tuple[str, ...],
    compute_capability: tuple[int, int],
    kind: Literal["ptx", "cubin"],
) -> Compiled:
    """Compile a source, or raise ``CompileError``."""
    api, program = library(), c_void_p()
    options += (f"-arch={'sm' if kind == 'cubin' else 'compute'}_{target(compute_capability)}",)
    given = (c_char_p * len(options))(*map(str.encode, options))
    api.nvrtcCreateProgram(byref(program), code.encode(), FILE.encode(), 0, None, None)
    try:
        for expression in name_expressions:
            api.nvrtcAddNameExpression(program, expression.encode())
        failed = api.nvrtcCompileProgram(program, len(options), given)
        log = _output(program, "ProgramLog").rstrip(b"\0").decode(errors="replace")
        if failed:
            raise CompileError(log)
        data = _output(program, "CUBIN") if kind == "cubin" else _output(program, "PTX")[:-1]
        return Compiled(data, {name: _lowered(program, name) for name in name_expressions}, log)
    finally:
        api.nvrtcDestroyProgram(byref(program))


def _output(program: c_void_p, what: str) -> bytes:
    size = c_size_t()
    library()[f"nvrtcGet{what}Size"](program, byref(size))
    library()[f"nvrtcGet{what}"](program, buffer := ctypes.create_string_buffer(size.value))
    return buffer.raw


def _lowered(program: c_void_p, expression: str) -> str:
    symbol = c_char_p()
    library().nvrtcGetLoweredName(program, expression.encode(), byref(symbol))
    return (symbol.value or b"").decode()
