"""CUDA C++ with its options, compiled as a library would but not loaded, so no GPU is needed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from gridmagic.languages.cuda import compilers
from gridmagic.languages.cuda.compilers import Compiled

_DEBUG_OPTIONS = ("-G", "--device-debug", "-lineinfo", "--generate-line-info", "-Ofc", "--Ofast")

AnyProgram = TypeVar("AnyProgram", bound="CppProgram")


@dataclass(frozen=True)
class CppProgram:
    """All that a module is compiled from. Vary it with ``dataclasses.replace``."""

    code: str
    options: tuple[str, ...] = ()
    name_expressions: tuple[str, ...] = ()

    @property
    def takes_name_expressions(self) -> bool:
        """Whether its compiler can be asked for the symbol of an expression."""
        return True

    def without_debug(self: AnyProgram) -> AnyProgram:
        """Drop the options that keep dead code in the output, or fill it with line numbers."""
        kept = (option for option in self.options if not option.startswith(_DEBUG_OPTIONS))
        in_debug = not {"-G", "--device-debug"}.isdisjoint(self.options)
        return replace(self, options=(*kept, *["-D__CUDACC_DEBUG__"] * in_debug))  # Same text.

    def ptx(self, compute_capability: tuple[int, int]) -> Compiled:
        """Compile to PTX. The last few results are remembered."""
        return self._compiled(compute_capability, "ptx")

    def cubin(self, compute_capability: tuple[int, int]) -> Compiled:
        """Compile to machine code. The last few results are remembered."""
        return self._compiled(compute_capability, "cubin")

    def _compiled(self, capability: tuple[int, int], kind: Literal["ptx", "cubin"]) -> Compiled:
        return compilers.compile_cuda(
            self.code, self.options, self.name_expressions, capability, kind
        )
