"""What comes of compiling CUDA C++."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

FILE = "kernel.cu"
"""What the source is called in messages and in line information."""


class CompileError(Exception):
    """The source cannot be compiled. The message is the first error in the compiler's ``log``."""

    def __init__(self, log: str) -> None:
        lines = log.strip().splitlines() or ["the compiler failed, and gave no reason"]
        super().__init__(next(filter(re.compile(r"\berror\b.*:").search, lines), lines[0]))
        self.log = log


class NoCompilerError(CompileError):
    """The fault is not in the source: what it takes to compile it is not installed."""


@dataclass(frozen=True)
class Compiled:
    """A compiler's output."""

    data: bytes
    symbols: Mapping[str, str]
    """The mangled name of each name expression."""
    log: str = ""

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    def symbol(self, name: str) -> str:
        """Return the symbol for a name expression. Any other name is a symbol already."""
        return self.symbols.get(name, name)
