"""Find, in PTX, the ``__constant__`` and ``__device__`` variables that a kernel uses.

Each compiled module has its own storage for them, and a fused entry is in a new module.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from gridmagic.languages.cuda import source as cuda_source
from gridmagic.languages.ptx.parser import parse
from gridmagic.languages.ptx.syntax import Function, names_in
from gridmagic.model.errors import DeclinedError

_READS = {"ld", "ldu", "prefetch", "setp"}
_ARITHMETIC = {"mov", "cvt", "cvta", "add", "sub", "mad", "selp"}
_COMPILERS_OWN = ("$", "__cudart_", "__unnamed_", "__const_", "__constant_")
"""Prefixes of string literals, the math library's tables and the initialisers of local arrays."""
_CLANGS_STRINGS = ("_$_str", "__PRETTY_FUNCTION__", "__func__")


@dataclass(frozen=True)
class ModuleVariable:
    """A variable that outlives a launch."""

    symbol: str
    size: int
    constant: bool
    """Whether it is ``__constant__``, which no kernel can write."""
    holds_addresses: bool
    """Whether its initial value points into its own module."""

    @property
    def name(self) -> str:
        return source_name(self.symbol)


def source_name(symbol: str) -> str:
    """Return a variable's name in the source, given its symbol."""
    if symbol.startswith("_ZZ"):  # A function's own: its length and letters, then perhaps a count.
        for found in reversed(list(re.finditer(r"E(\d+)", symbol))):
            end = found.end() + int(found[1])
            if end <= len(symbol) and re.fullmatch(r"(_\d|__\d+_)?(_\$_\d+)?", symbol[end:]):
                return symbol[found.end() : end]
    return cuda_source.qualified_name(symbol)[-1]


def is_compilers_own(symbol: str) -> bool:
    return symbol.startswith(_COMPILERS_OWN + _CLANGS_STRINGS)


def used(code: str, entry: str | None = None) -> list[ModuleVariable]:
    """Return the variables that an entry uses; with no entry, those that any entry uses."""
    words = {word for function in _functions(code, entry) for word in function.mentions()}
    return [variable for variable in every(code) if variable.symbol in words]


def every(code: str) -> list[ModuleVariable]:
    """Return a module's variables, among which NVRTC puts every ``constexpr``."""
    return [
        ModuleVariable(
            found.name, found.size, found.space == "const", any(names_in(*found.initial))
        )
        for found in parse(code).variables
        if found.space in ("global", "const")
        and not found.type.endswith("ref")  # A texture or a surface.
        and not is_compilers_own(found.name)
    ]


def to_copy(original: str, entry: str, fused: Iterable[ModuleVariable]) -> list[ModuleVariable]:
    """Return the variables to copy from the original's module before each fused launch.

    Copying them back afterwards would undo what other streams wrote meanwhile, so a kernel that
    may write one is declined.
    """
    copied, shared = [], {variable.symbol for variable in fused}
    for variable in used(original, entry):
        is_local = variable.symbol.startswith("_ZZ")  # A function's static: get_global has none.
        if _may_write(_functions(original, None if is_local else entry), variable):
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


def _functions(code: str, entry: str | None) -> list[Function]:
    return parse(code).functions if entry is None else parse(code).reached(entry)[0]


def _may_write(functions: Iterable[Function], variable: ModuleVariable) -> bool:
    """Whether the variable's address is used for anything but loads, in any order of execution."""
    if variable.constant:
        return False
    for function in functions:
        users = defaultdict(list)
        for instruction in function.instructions:
            if instruction.operation not in _READS:
                for name in names_in(*instruction.operands):
                    users[name.text].append(instruction)
        addresses = [variable.symbol]
        while addresses:
            for instruction in users.pop(addresses.pop(), ()):
                if instruction.operation not in _ARITHMETIC:
                    return True
                addresses += (name.text for name in names_in(instruction.operands[0]))
    return False
