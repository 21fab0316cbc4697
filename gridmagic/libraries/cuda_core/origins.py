"""A ``Kernel`` of cuda.core does not keep its source, so note that as it is compiled."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

from gridmagic.languages.cuda.compilers import Compiled, nvrtc
from gridmagic.libraries.cpp.program import CppProgram
from gridmagic.system.immutable import replaced_on_type

_REMEMBERED = 512


@dataclass(frozen=True)
class CoreProgram(CppProgram):
    """All that a ``Program`` is compiled from."""

    architecture: tuple[int, int] | None = None
    """The one in its options. PTX is made for that, so that ``__CUDA_ARCH__`` is the same."""

    def _compiled(self, capability: tuple[int, int], kind: Literal["ptx", "cubin"]) -> Compiled:
        folders = filter(None, (nvrtc.header_folder("cudart"), nvrtc.header_folder("cccl")))
        plain = CppProgram(
            self.code, (*self.options, *(f"-I{one}" for one in folders)), self.name_expressions
        )
        return plain._compiled((kind == "ptx" and self.architecture) or capability, kind)


class KernelOrigin(NamedTuple):
    """Where a kernel came from."""

    name: str
    program: CoreProgram | None


_programs: WeakKeyDictionary[Any, CoreProgram] = WeakKeyDictionary()
_binaries: dict[bytes, CoreProgram] = {}
"""By their contents, since old versions of ``ObjectCode`` and ``Kernel`` take no weak reference."""
kernels: dict[Any, KernelOrigin] = {}


@contextmanager
def recording(core: Any) -> Iterator[None]:
    """Note the source of each kernel that cuda.core makes, until the context ends."""
    create, compile_, fetch = (
        core.Program.__init__,
        core.Program.compile,
        core.ObjectCode.get_kernel,
    )

    @wraps(create)
    def noted_create(program: Any, code: Any, code_type: str, options: Any = None) -> None:
        create(program, code, code_type, options)
        if isinstance(code, str) and code_type.lower() == "c++":
            given = core.ProgramOptions(**options) if isinstance(options, dict) else options
            _programs[program] = _program(code, given or core.ProgramOptions())

    @wraps(compile_)
    def noted_compile(
        program: Any, target_type: str, name_expressions: Any = (), *more: Any, **named: Any
    ) -> Any:
        name_expressions = tuple(name_expressions or ())
        binary = compile_(program, target_type, name_expressions, *more, **named)
        if (source := _programs.get(program)) and isinstance(binary.code, bytes):
            _remember(_binaries, binary.code, replace(source, name_expressions=name_expressions))
        return binary

    @wraps(fetch)
    def noted_fetch(binary: Any, name: str | bytes) -> Any:
        kernel = fetch(binary, name)
        source = _binaries.get(binary.code) if isinstance(binary.code, bytes) else None
        text = name if isinstance(name, str) else name.decode()
        _remember(kernels, kernel, KernelOrigin(text, source))
        return kernel

    with ExitStack() as stack:
        stack.enter_context(replaced_on_type(core.Program, "__init__", noted_create))
        stack.enter_context(replaced_on_type(core.Program, "compile", noted_compile))
        stack.enter_context(replaced_on_type(core.ObjectCode, "get_kernel", noted_fetch))
        yield


def _program(code: str, options: Any) -> CoreProgram:
    given = options.as_bytes("nvrtc") if hasattr(options, "as_bytes") else options._as_bytes()
    flags = [flag.decode() for flag in given]
    architectures = [flag for flag in flags if flag.startswith(("-arch", "--gpu-architecture"))]
    digits = "".join(filter(str.isdigit, "".join(architectures[-1:])))
    kept = tuple(flag for flag in flags if flag not in architectures)
    return CoreProgram(code, kept, architecture=divmod(int(digits), 10) if digits else None)


def _remember(table: dict[Any, Any], key: object, value: object) -> None:
    table[key] = value
    if len(table) > _REMEMBERED:
        del table[next(iter(table))]
