"""Prepare the guarded launch of a ``RawKernel``."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import cupy

from gridmagic.languages.ptx.guard.transform import GuardedPtx
from gridmagic.libraries.cupy.nvrtc import CudaProgram, name_of
from gridmagic.libraries.guarded import raw
from gridmagic.libraries.guarded.arrays import reach_of
from gridmagic.libraries.guarded.flight import LoadedCopy, as_launched, loading, require_guardable
from gridmagic.model.call import Call
from gridmagic.model.guard import Guard, UnguardedError
from gridmagic.system import driver

_INCLUDE = re.compile(r"^[ \t]*#\s*include\s*[<\"]([^>\"]+)", re.MULTILINE)
_FOLDER_OPTION = re.compile(r"^(?:-I|--include-path)[= ]?")


@dataclass(frozen=True)
class _RawCopy:
    ptx: GuardedPtx
    function: Any
    copy: LoadedCopy


def prepared(call: Call, keep_going: bool) -> Guard:
    stream: Any = call.stream or cupy.cuda.get_current_stream()
    require_guardable(call, stream.ptr)
    if not call.lists_arguments:
        raise UnguardedError("its arguments are not given as a tuple")
    native, grid, args = as_launched(call)
    if (program := CudaProgram.of(native)) is None:
        raise UnguardedError("it was loaded from a binary, not from source")
    added = len(args) - len(call.args)  # Fusing puts its argument first.
    arrays = {
        added + position: reach_of(call.arguments[position].name, value)
        for position, value in enumerate(call.args)
        if value is None or isinstance(value, cupy.ndarray)
    }
    cooperative, original = native.enable_cooperative_groups, int(native.kernel.ptr)
    built = _build(program, name_of(native), original, tuple(arrays), keep_going, cooperative)
    if isinstance(built, str):
        raise UnguardedError(built)
    launch = partial(built.function, grid, call.block, args, call.shared_mem, stream, cooperative)
    source = call.kernel.native.code
    return raw.flight(built.ptx, source, built.copy, call, stream.ptr, arrays, launch)


@lru_cache(maxsize=256)
def _build(
    program: CudaProgram,
    name: str,
    original: int,
    arrays: tuple[int, ...],
    keep_going: bool,
    cooperative: bool,
) -> _RawCopy | str:
    """Build a copy of a ``CUfunction``, or say why there is none."""
    if header := _own_header(program):
        return f"CuPy may have cached it with another version of {header}"
    try:
        ptx, symbol = raw.guarded_ptx(program, name, arrays, keep_going)
    except UnguardedError as reason:
        return str(reason)
    capability = driver.default_device().compute_capability
    image, module = raw.assembled(ptx.text, capability), cupy.cuda.function.Module()
    with loading():
        module.load(image)
        function = module.get_function(symbol)
    return _RawCopy(ptx, function, raw.loaded(ptx, int(function.ptr), original, cooperative))


def _own_header(program: CudaProgram) -> str | None:
    """Find a header that the user may edit. CuPy's cache goes by the source's text alone."""
    folders = [_FOLDER_OPTION.sub("", option) for option in program.options]
    for header in _INCLUDE.findall(program.code):
        for path in (Path(folder, header).resolve() for folder in [".", *folders]):
            is_installed = any(
                part.endswith("-packages") or part.lower().startswith("cuda-") or part == "CUDA"
                for part in path.parts
            )
            if not is_installed and path.is_file():
                return str(header)
    return None
