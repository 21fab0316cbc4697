"""The parts of a PTX module. ``parser.parse`` makes them.

Directives and modifiers are held without their dot. A span is a slice of the module's text.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

BITS = {
    **{f"{kind}{bits}": bits for kind in "bsu" for bits in (8, 16, 32, 64)},
    "f16": 16,
    "bf16": 16,
    "f32": 32,
    "tf32": 32,
    "f64": 64,
    "b128": 128,
    "pred": 1,
    "f16x2": 32,
    "bf16x2": 32,
    "s16x2": 32,
    "u16x2": 32,
    "texref": 64,
    "samplerref": 64,
    "surfref": 64,
}
"""The width of each type."""

SPACES = frozenset({"reg", "param", "local", "shared", "const", "global", "tex"})
VECTORS = {"v2": 2, "v4": 4, "v8": 8}


@dataclass(frozen=True)
class Name:
    """A register, a variable, a function, a label, or the sink ``_``."""

    text: str
    offset: int = 0
    """As in ``table+8``."""
    negated: bool = False
    """As in ``!%p1``."""
    generic: bool = False
    """As in the initialiser ``generic(table)``."""
    byte: int | None = None
    """Which byte of the address an initialiser such as ``0xFF00(table)`` takes."""


@dataclass(frozen=True)
class Number:
    """An integer, or a floating-point constant given by its bits."""

    value: int
    float_bits: int = 0
    """32 or 64 if ``value`` holds the bits of a float of that width."""

    @property
    def as_float(self) -> float:
        if not self.float_bits:
            return float(self.value)
        raw = self.value.to_bytes(self.float_bits // 8, "little")
        return float(struct.unpack("<f" if self.float_bits == 32 else "<d", raw)[0])


@dataclass(frozen=True)
class Address:
    """``[base+offset]``. An absolute address has no base, and a texture has coordinates."""

    base: Name | None
    offset: int = 0
    coordinates: tuple[Operand, ...] = ()


@dataclass(frozen=True)
class Group:
    """A vector ``{a, b}``, a call's list ``(a, b)``, or two results ``a|b``."""

    mark: str
    """``{``, ``(`` or ``|``."""
    items: tuple[Operand, ...]


Operand: TypeAlias = "Name | Number | Address | Group"


def names_in(*operands: Operand) -> Iterator[Name]:
    """Yield every name in some operands, however deep."""
    for operand in operands:
        if isinstance(operand, Name):
            yield operand
        elif isinstance(operand, Group):
            yield from names_in(*operand.items)
        elif isinstance(operand, Address):
            yield from names_in(*filter(None, [operand.base]), *operand.coordinates)


@dataclass(frozen=True)
class Location:
    """A place in the source, from ``.loc``. ``file`` is a key of ``Module.files``."""

    file: int
    line: int
    column: int
    inlined_at: Location | None = None

    def outwards(self) -> Iterator[Location]:
        """Yield this place, then each call that it was inlined into."""
        location: Location | None = self
        while location:
            yield location
            location = location.inlined_at


@dataclass(eq=False)
class Storage:
    """A declared variable, parameter or register, or a range of registers such as ``%r<9>``."""

    name: str
    space: str
    type: str
    span: slice
    lanes: int = 1
    """The length of a vector type."""
    shape: tuple[int, ...] = ()
    """An array whose size is left open has 0 here, unless its initialiser tells."""
    alignment: int | None = None
    linkage: str | None = None
    count: int | None = None
    """The number of registers in a range."""
    initial: tuple[Name | Number, ...] = ()
    """Its first elements, flattened. The rest are zero."""

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.lanes * BITS[self.type] // 8


@dataclass(eq=False)
class Label:
    """A place in a function, or the name of a ``.callprototype`` or of a list of targets."""

    name: str
    span: slice
    directive: str | None = None
    targets: tuple[Name, ...] = ()
    """Those of ``.branchtargets`` or ``.calltargets``."""


@dataclass(eq=False)
class Scope:
    """The names that the module, a function or a pair of braces declares."""

    parent: Scope | None = None
    declared: dict[str, Storage | Label] = field(default_factory=dict)
    ranges: dict[str, Storage] = field(default_factory=dict)

    def find(self, name: str) -> Storage | Label | None:
        """Return what declares a name here; ``None`` for a function or a special register.

        A register is identified by its name together with what this returns.
        """
        digits = range(len(name.rstrip("0123456789")), len(name))
        scope: Scope | None = self
        while scope:
            if name in scope.declared:
                return scope.declared[name]
            for cut in digits:
                found = scope.ranges.get(name[:cut])
                if found and int(name[cut:]) < (found.count or 0):
                    return found
            scope = scope.parent
        return None


@dataclass(eq=False)
class Instruction:
    """``@guard operation.modifiers operands;``. The span runs from the guard to the semicolon."""

    operation: str
    modifiers: tuple[str, ...]
    operands: tuple[Operand, ...]
    guard: Name | None
    scope: Scope
    location: Location | None
    span: slice

    @property
    def opcode(self) -> str:
        return ".".join((self.operation, *self.modifiers))

    @property
    def types(self) -> list[str]:
        return [modifier for modifier in self.modifiers if modifier in BITS]

    @property
    def space(self) -> str | None:
        """The state space that it names; ``None`` if it takes a generic address."""
        spaces = (modifier.partition("::")[0] for modifier in self.modifiers)
        return next((space for space in spaces if space in SPACES), None)

    @property
    def lanes(self) -> int:
        return next((VECTORS[one] for one in self.modifiers if one in VECTORS), 1)


@dataclass(eq=False)
class Function:
    """An ``.entry`` or a ``.func``. One that is only declared has no body."""

    name: str
    is_entry: bool
    linkage: str | None
    results: tuple[Storage, ...]
    parameters: tuple[Storage, ...]
    directives: dict[str, tuple[int, ...]]
    """Such as ``maxntid``, with their numbers."""
    body: list[Instruction | Label | Storage] | None
    """Its statements in order, with those of nested scopes among them."""
    span: slice
    name_span: slice
    parameters_span: slice
    """Includes the parentheses, and is empty if there are none."""
    body_span: slice
    """Includes the braces."""

    @property
    def instructions(self) -> list[Instruction]:
        return [one for one in self.body or () if isinstance(one, Instruction)]

    def mentions(self) -> Iterator[str]:
        """Yield the names that it uses and does not declare itself, with repeats."""
        for statement in self.body or ():
            if isinstance(statement, Instruction):
                for name in names_in(*statement.operands):
                    if not self._declares(statement.scope.find(name.text)):
                        yield name.text
            elif isinstance(statement, Label) and statement.directive == "calltargets":
                yield from (name.text for name in statement.targets)
            elif isinstance(statement, Storage):
                yield from (name.text for name in names_in(*statement.initial))

    @property
    def calls_indirectly(self) -> bool:
        return any(
            isinstance(one, Label) and one.directive in ("callprototype", "calltargets")
            for one in self.body or ()
        )

    def _declares(self, found: Storage | Label | None) -> bool:
        return found is not None and self.span.start <= found.span.start < self.span.stop


@dataclass(eq=False)
class Module:
    """A text of PTX, which may be several modules one after another."""

    text: str
    functions: list[Function] = field(default_factory=list)
    """Declarations and definitions in order, so a name may come more than once."""
    variables: list[Storage] = field(default_factory=list)
    files: dict[int, str] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)

    def definition(self, name: str) -> Function | None:
        name = self.aliases.get(name, name)
        return next((one for one in self.functions if one.name == name and one.body), None)

    def reached(self, entry: str) -> tuple[list[Function], list[Storage]]:
        """Return an entry with the functions that it reaches, and the variables that they reach.

        A function is reached if it is mentioned, even by way of a table of function pointers. An
        indirect call reaches every function, since another kernel may have stored its target.
        """
        if not self.definition(entry):
            raise LookupError(f"the PTX does not define {entry}")
        named: dict[str, list[Function | Storage]] = {}
        everything: list[Function | Storage] = [*self.functions, *self.variables]
        for item in everything:
            named.setdefault(item.name, []).append(item)
        device_functions = {one.name for one in self.functions if not one.is_entry}
        seen, waiting = {entry}, [entry]
        while waiting:
            name = waiting.pop()
            found = {self.aliases.get(name, name)}
            for item in named.get(name, ()):
                if isinstance(item, Storage):
                    found.update(one.text for one in names_in(*item.initial))
                else:
                    found.update(item.mentions(), device_functions if item.calls_indirectly else ())
            waiting += found - seen
            seen |= found
        return (
            [function for function in self.functions if function.name in seen],
            [variable for variable in self.variables if variable.name in seen],
        )
