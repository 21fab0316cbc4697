"""A module of CUDA C++ or PTX on the engine."""

from __future__ import annotations

import linecache
import re
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from gridmagic.engine.memory import Allocation
from gridmagic.languages.cuda import source
from gridmagic.languages.cuda.compilers import FILE, Compiled, CompileError, NoCompilerError
from gridmagic.languages.ptx.parser import PtxSyntaxError, parse
from gridmagic.libraries.cpp.program import CppProgram

if TYPE_CHECKING:
    from gridmagic.engine import ptx

_LINE_DIRECTIVE = re.compile(r'^#line \d+ ("[^"\n]*")$', re.MULTILINE)


class EngineModule:
    """One compiled source: its kernels, and the memory of its variables."""

    compile_error: type[Exception]
    driver_error: type[Exception]
    """What the library raises in their place."""

    def __init__(self, origin: CppProgram | bytes, compute_capability: tuple[int, int]) -> None:
        self._sources: dict[str, str] = {}
        if isinstance(origin, CppProgram):
            self._sources = {FILE: origin.code} | _files_named_in(origin.code)
            plain = origin.without_debug()
            try:
                with_lines = replace(plain, options=(*plain.options, "-lineinfo"))
                self.compiled = with_lines.ptx(compute_capability)
            except NoCompilerError:
                raise
            except CompileError as error:
                raise self.compile_error(error.log) from None
        elif b"\0" in origin.rstrip(b"\0"):
            raise NotImplementedError(
                "a kernel from a cubin file needs a GPU; the CPU runs source and PTX"
            )
        else:
            self.compiled = Compiled(origin.rstrip(b"\0"), {})
        try:
            functions = parse(self.compiled.text).functions
        except PtxSyntaxError as error:
            raise self.compile_error(str(error)) from None
        self._entries = {function.name for function in functions if function.is_entry}

    def symbol(self, name: str) -> str:
        """Return a kernel's symbol, given that or its name expression."""
        if (symbol := self.compiled.symbol(name)) not in self._entries:
            code = self._sources.get(FILE)
            why = source.parse(code).why_missing(name) if code else f"There is no kernel `{name}`."
            raise self.driver_error(f"CUDA_ERROR_NOT_FOUND: {why}")
        return symbol

    def kernel(self, name: str) -> ptx.LoadedKernel:
        return self._loaded.kernel(self.symbol(name))

    def variable(self, name: str) -> Allocation:
        """Return the memory of a ``__device__`` or ``__constant__`` variable."""
        try:
            return self._loaded.variable(name)
        except KeyError:
            message = f"CUDA_ERROR_NOT_FOUND: the module has no variable named {name}."
            raise self.driver_error(message) from None

    @cached_property
    def _loaded(self) -> ptx.LoadedModule:
        from gridmagic.engine import ptx  # It takes a while to import.

        return ptx.LoadedModule(self.compiled.text, self._sources)


def _files_named_in(code: str) -> dict[str, str]:
    """Return the text of each file that the code says it was generated from."""
    paths = {path[1:-1].replace("\\\\", "\\") for path in _LINE_DIRECTIVE.findall(code)}
    return {path: text for path in paths if (text := "".join(linecache.getlines(path)))}
