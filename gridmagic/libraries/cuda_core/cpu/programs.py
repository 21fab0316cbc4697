"""``Program``, ``ObjectCode`` and ``Kernel`` in CPU mode."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

from gridmagic.engine.limits import LIMITS
from gridmagic.languages.cuda.compilers import NoCompilerError
from gridmagic.libraries.cpp.module import EngineModule
from gridmagic.libraries.cuda_core.cpu.errors import CUDAError, NVRTCError
from gridmagic.libraries.cuda_core.cpu.host import as_options
from gridmagic.libraries.cuda_core.origins import CoreProgram, KernelOrigin

_FLAGS = {
    "std": "--std={}",
    "max_register_count": "--maxrregcount={}",
    "ftz": "--ftz={}",
    "prec_sqrt": "--prec-sqrt={}",
    "prec_div": "--prec-div={}",
    "fma": "--fmad={}",
    "define_macro": "--define-macro={}",
    "undefine_macro": "--undefine-macro={}",
    "include_path": "--include-path={}",
    "pre_include": "--pre-include={}",
    "use_fast_math": "--use_fast_math",
    "debug": "--device-debug",
    "restrict": "--restrict",
    "device_int128": "--device-int128",
    "device_as_default_execution_space": "--device-as-default-execution-space",
}
"""NVRTC's flag for each option that bears on what a kernel computes. The others are ignored."""


class CoreModule(EngineModule):
    """An ``ObjectCode`` on the engine."""

    compile_error, driver_error = NVRTCError, CUDAError


class ProgramOptions:
    """As in ``cuda.core``."""

    def __init__(self, name: str = "default_program", arch: str | None = None, **more: Any) -> None:
        vars(self).update(dict.fromkeys(_FLAGS), name=name, arch=arch, **more)

    def flags(self) -> Iterator[str]:
        """Yield the options as NVRTC takes them."""
        for name, flag in _FLAGS.items():
            given = getattr(self, name)
            if given is None or (not given and "{}" not in flag):
                continue
            is_one_macro = name == "define_macro" and _is_pair(given)
            for value in given if isinstance(given, list | tuple) and not is_one_macro else [given]:
                text = "=".join(value) if _is_pair(value) else str(value)
                yield flag.format(text.lower() if isinstance(value, bool) else text)


class ObjectCode:
    """As in ``cuda.core``. Whatever was asked for, it holds PTX."""

    def __init__(self, origin: CoreProgram | bytes, name: str = "", code_type: str = "ptx") -> None:
        self.origin, self.name, self.code_type = origin, name, code_type

    @staticmethod
    def from_ptx(module: bytes | str, *, name: str = "") -> ObjectCode:
        return ObjectCode(module if isinstance(module, bytes) else Path(module).read_bytes(), name)

    @cached_property
    def module(self) -> CoreModule:
        return CoreModule(self.origin, LIMITS.compute_capability)

    @property
    def code(self) -> bytes:
        return self.module.compiled.data

    def get_kernel(self, name: str | bytes) -> CpuKernel:
        name = name if isinstance(name, str) else name.decode()
        with suppress(NoCompilerError):  # A dry run can do without one.
            self.module.symbol(name)
        return CpuKernel(self, name)


class CpuKernel:
    """Stands in for ``Kernel``."""

    def __init__(self, binary: ObjectCode, name: str) -> None:
        self.binary = binary
        self.origin = KernelOrigin(
            name, None if isinstance(binary.origin, bytes) else binary.origin
        )

    @property
    def num_arguments(self) -> int:
        return len(self.binary.module.kernel(self.origin.name).parameter_sizes)


class CpuProgram:
    """Stands in for ``Program``."""

    backend = "NVRTC"

    def __init__(self, code: str, code_type: str, options: Any = None) -> None:
        self._options = as_options(ProgramOptions, options)
        if code_type.lower() not in ("c++", "ptx"):
            raise RuntimeError(f"Unsupported {code_type=}: CPU mode takes 'c++' and 'ptx'.")
        if not isinstance(code, str):
            raise TypeError(f"The code must be a str, not {type(code).__name__}.")
        is_cpp = code_type.lower() == "c++"
        self._origin = CoreProgram(code, tuple(self._options.flags())) if is_cpp else code.encode()

    def compile(
        self, target_type: str, name_expressions: Iterable[str] = (), logs: TextIO | None = None
    ) -> ObjectCode:
        if target_type not in ("cubin", "ptx"):
            raise ValueError(f"Unsupported {target_type=}: CPU mode takes 'cubin' and 'ptx'.")
        origin = self._origin
        if isinstance(origin, CoreProgram):
            origin = replace(origin, name_expressions=tuple(name_expressions))
        binary = ObjectCode(origin, self._options.name, target_type)
        with suppress(NoCompilerError):  # A dry run can do without one.
            log = binary.module.compiled.log
            if logs is not None:
                logs.write(log)
        return binary

    def close(self) -> None:
        pass


def _is_pair(value: object) -> bool:
    return isinstance(value, tuple) and [type(part) for part in value] == [str, str]


Kernel, Program = CpuKernel, CpuProgram
