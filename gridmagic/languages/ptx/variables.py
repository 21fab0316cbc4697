"""Find, in PTX, the ``__constant__`` and ``__device__`` variables that a kernel uses.

Each compiled module has its own storage for them, and a fused entry is in a new module.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from gridmagic.languages.cuda import source as cuda_source
from gridmagic.languages.ptx import grid as ptx
from gridmagic.model.errors import DeclinedError

_WORD = re.compile(r"[%\w$]+")
_DECLARATION = re.compile(
    r"^(?:\.\w+\s+)?\.(?P<space>global|const)\s[^=;\n]*?\.[bsuf](?P<bits>\d+)\s+(?P<name>[\w$]+)"
    r"(?P<shape>(?:\[\d*\])*)\s*(?:=(?P<value>[^;]*))?;",
    re.MULTILINE,
)
_INSTRUCTION = re.compile(
    r"[\s{}]*(?:[\w$]+:\s+)*(?:@!?[%\w]+\s+)?(?P<operation>\w+)\S*\s+(?P<first>\{[^}]*\}|[^,]*)"
)
_READS = {"ld", "ldu", "prefetch", "setp"}
_ARITHMETIC = {"mov", "cvt", "cvta", "add", "sub", "mad", "selp"}
_COMPILERS_OWN = ("$", "__cudart_", "__unnamed_", "__const_", "__constant_")
"""Prefixes of string literals, the math library's tables and the initialisers of local arrays."""


@dataclass(frozen=True)
class Variable:
    """A variable that outlives a launch."""

    symbol: str
    size: int
    constant: bool
    """Whether it is ``__constant__``, which no kernel can write."""
    holds_addresses: bool
    """Whether its initial value points into its own module."""

    @property
    def name(self) -> str:
        local = re.fullmatch(r"_ZZ.*E\d+(\w+?)(?:_\d+)?", self.symbol)
        return local[1] if local else cuda_source.qualified_name(self.symbol)[-1]


def used(code: str, entry: str | None = None) -> list[Variable]:
    """Return the variables that an entry uses; with no entry, those that any entry uses."""
    words = {word for body in _bodies(code, entry) for word in _WORD.findall(body)}
    return [variable for variable in every(code) if variable.symbol in words]


def every(code: str) -> list[Variable]:
    """Return a module's variables, among which NVRTC puts every ``constexpr``."""
    return [
        Variable(
            found["name"],
            math.prod(map(int, re.findall(r"\d+", found["shape"]))) * int(found["bits"]) // 8,
            found["space"] == "const",
            bool(re.search(r"(?<!\w)[A-Za-z_$]", found["value"] or "")),
        )
        for found in _DECLARATION.finditer(code)
        if not found["name"].startswith(_COMPILERS_OWN)
    ]


def to_copy(original: str, entry: str, fused: Iterable[Variable]) -> list[Variable]:
    """Return the variables to copy from the original's module before each fused launch.

    Copying them back afterwards would undo what other streams wrote meanwhile, so a kernel that
    may write one is declined.
    """
    copied, shared = [], {variable.symbol for variable in fused}
    for variable in used(original, entry):
        is_local = variable.symbol.startswith("_ZZ")  # A function's static: get_global has none.
        if _may_write(_bodies(original, None if is_local else entry), variable):
            problem = "may write"
        elif is_local:
            continue
        elif variable.holds_addresses or variable.symbol not in shared:
            problem = "depends on the address of"
        else:
            copied.append(variable)
            continue
        raise DeclinedError(
            f"it {problem} the module's variable {variable.name}, of which a fused kernel would "
            "have its own copy. Pass that data as an argument instead."
        )
    return copied


def _bodies(code: str, entry: str | None) -> list[str]:
    if entry is None:
        return re.split(r"\.(?:entry|func)\b", re.sub(r"//.*", "", _DECLARATION.sub("", code)))[1:]
    return list(filter(None, ptx.reached(code, entry).values()))


def _may_write(bodies: Iterable[str], variable: Variable) -> bool:
    """Whether the variable's address is used for anything but loads, in any order of execution."""
    if variable.constant:
        return False
    for body in filter(lambda body: variable.symbol in body, bodies):
        lines = body.split(";")
        instructions = [(_INSTRUCTION.match(line), set(_WORD.findall(line))) for line in lines]
        addresses, known = {variable.symbol}, 0
        while known < len(addresses):
            known = len(addresses)
            for instruction, words in instructions:
                operation = instruction and instruction["operation"]
                if operation in _READS or words.isdisjoint(addresses):
                    continue
                if not instruction or operation not in _ARITHMETIC:
                    return True
                addresses.update(_WORD.findall(instruction["first"]))
    return False
