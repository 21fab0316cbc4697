"""Clang from the ``ziglang`` wheel, which makes PTX where NVRTC cannot be had, as on a Mac.

It reads no file of NVIDIA's. What NVRTC has built in comes from ``builtins.cuh``.
"""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from gridmagic.languages.cuda.compilers.results import FILE, Compiled, CompileError, NoCompilerError

_COMMAND = (
    "clang --target=x86_64-linux-gnu -x cuda --cuda-device-only --cuda-gpu-arch=sm_75 -nostdinc "
    "-nocudainc -nocudalib --cuda-path=/nonexistent -Xclang -target-feature -Xclang +ptx70 "
    "-O1 -fno-strict-aliasing -fno-exceptions -fno-verbose-asm -Wno-c++11-narrowing "
    "-Wno-register -fdiagnostics-format=msvc -fno-show-column -S -o - -"
)
_SWITCHES = {
    "ftz=true": "-fgpu-flush-denormals-to-zero",
    "fmad=false": "-ffp-contract=off",
    "lineinfo": "-gline-tables-only",
    "generate-line-info": "-gline-tables-only",
}
_WITH_VALUE = re.compile(
    r"(?:-(?P<short>[DUI])|--(?P<long>define-macro|undefine-macro|include-path)=)(?P<value>.*)"
)
_LIBRARY_HEADER = re.compile(
    r"'((?:cuda|cupy/|cu[A-Zbrf]|cooperative_groups|thrust/|nv|mma\.|math_constants|device_|vector_)"
    r"[^']*)' file not found"
)
_NAME = re.compile(r"^.* gridmagic_name_(\d+) = (?:generic\()?([\w$]+)\)?;\n", re.MULTILINE)


@cache
def program() -> Path | None:
    """Find the ``zig`` program, which holds clang."""
    spec = find_spec("ziglang")
    return Path(spec.origin).with_name("zig") if spec and spec.origin else None


def compiled(code: str, options: tuple[str, ...], name_expressions: tuple[str, ...]) -> Compiled:
    """Compile a source to PTX, or raise ``CompileError``."""
    # A variable that points to what an expression names shows its symbol in the PTX.
    names = "".join(
        f'\nextern "C" {{ __device__ const void* gridmagic_name_{number} = (void*)({name}); }}'
        for number, name in enumerate(name_expressions)
    )
    builtins = str(Path(__file__).with_name("builtins.cuh"))
    done = subprocess.run(
        [str(program()), *_COMMAND.split(), "-include", builtins, *_translated(options)],
        input=f'#pragma clang force_cuda_host_device begin\n#line 1 "{FILE}"\n{code}\n{names}',
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if header := _LIBRARY_HEADER.search(done.stderr):
        raise NoCompilerError(
            f"<{header[1]}> is a header of NVIDIA's or CuPy's, and those need NVRTC, which exists "
            "for Linux and Windows. Here the compiler is clang, with CUDA's built-in functions only"
        )
    if done.returncode:
        raise CompileError(done.stderr)
    symbols = {name_expressions[int(number)]: name for number, name in _NAME.findall(done.stdout)}
    return Compiled(_NAME.sub("", done.stdout).encode(), symbols, done.stderr)


def _translated(options: tuple[str, ...]) -> Iterator[str]:
    """Spell NVRTC's options as clang does, and drop those that only tune a GPU's machine code."""
    for option in options:
        bare = option.lstrip("-")
        if found := _WITH_VALUE.fullmatch(option):
            yield f"-{found['short'] or found['long'][0].upper()}{found['value'].strip()}"
        elif bare.startswith("std="):
            yield f"-{bare}"
        elif bare in _SWITCHES:
            yield _SWITCHES[bare]
