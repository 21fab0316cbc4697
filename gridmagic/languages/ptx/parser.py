"""Parse PTX, in one pass."""

from __future__ import annotations

import math
import operator
import re
import struct
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import NoReturn, TypeVar

from gridmagic.languages.ptx.syntax import (
    BITS,
    SPACES,
    VECTORS,
    Address,
    Function,
    Group,
    Instruction,
    Label,
    Location,
    Module,
    Name,
    Number,
    Operand,
    Scope,
    Storage,
)

_Item = TypeVar("_Item")

_TOKEN = re.compile(
    r"""(?:\s+|//[^\n]*|/\*.*?\*/|\.section\s[^{]*\{[^}]*\})*
    ( "(?:[^"\\\n]|\\.)*"
    | \d+\.\d*(?:[eE][-+]?\d+)? | \d+[eE][-+]?\d+ | \d\w*
    | \.\w+(?:::\w+)*
    | (?:[A-Za-z_$]|%(?=[\w$]))[\w$]*(?:\.\w+(?:::\w+)*)*
    | <<|>>|.|\Z )""",
    re.VERBOSE | re.DOTALL,
)
"""Skips blanks, comments and the debugger's sections, and takes one token."""

_LINKAGES = frozenset({".visible", ".extern", ".weak", ".common"})
_UNARY: dict[str, Callable[[int], int]] = {"-": operator.neg, "+": int, "~": operator.invert}
_BINARY: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "|": (1, operator.or_),
    "^": (2, operator.xor),
    "&": (3, operator.and_),
    "<<": (4, lambda a, b: a << (b & 63)),
    ">>": (4, lambda a, b: a >> (b & 63)),
    "+": (5, operator.add),
    "-": (5, operator.sub),
    "*": (6, operator.mul),
    "/": (6, lambda a, b: int(a / b)),
    "%": (6, operator.mod),
}


class PtxSyntaxError(ValueError):
    """The text is not PTX. Compilers copy inline assembly into their output unchecked."""


@lru_cache(maxsize=8)
def parse(text: str) -> Module:
    """Parse a module. The result is shared between callers, and must not be changed."""
    return _Parser(text).module()


class _Parser:
    def __init__(self, text: str) -> None:
        self._module = Module(text)
        self._matches = _TOKEN.finditer(text)
        self._token, self._start, self._stop, self._end = "", 0, 0, 0
        """The next token, where it starts and stops, and where the one before it ended."""
        self._scope = Scope()
        self._location: Location | None = None
        self._locations: dict[tuple[int, ...], Location] = {}
        self._take()

    def module(self) -> Module:
        while self._token:
            start = self._start
            linkage = self._take()[1:] if self._token in _LINKAGES else None
            if self._token in (".entry", ".func"):
                self._module.functions.append(self._function(start, linkage))
            elif self._token[1:] in SPACES:
                self._module.variables += self._declarations(start, linkage)
            else:
                self._directive()
        return self._module

    def _directive(self) -> None:
        if self._accept(".version") or self._accept(".address_size"):
            self._take()
        elif self._accept(".target"):
            self._separated(self._take)
        elif self._accept(".pragma"):
            self._list(self._take, ";")
        elif self._accept(".alias"):
            alias, target = self._list(self._word, ";")
            self._module.aliases[alias] = target
        elif self._accept(".file"):
            number, parts = self._integer(), []
            while self._token.startswith('"'):
                parts.append(self._take()[1:-1].replace("\\\\", "\\"))
            self._module.files[number] = "/".join(parts)
            while self._accept(","):
                self._integer()
        elif self._accept(".loc"):
            self._loc()
        else:
            self._fail("a directive")

    def _loc(self) -> None:
        place, inlined_at = self._place(), None
        while self._accept(","):
            if self._take() == "inlined_at":
                outer = self._place()
                inlined_at = self._locations.get(outer) or Location(*outer)
            else:
                self._operand()
        self._location = self._locations[place] = Location(*place, inlined_at)

    def _place(self) -> tuple[int, int, int]:
        return self._integer(), self._integer(), self._integer()

    def _function(self, start: int, linkage: str | None) -> Function:
        is_entry = self._take() == ".entry"
        self._scope, self._location = Scope(outer := self._scope), None
        self._skip_attribute()
        results = self._parameters()
        name_span = slice(self._start, self._stop)
        name = self._word()
        opening = self._start if self._token == "(" else self._end
        parameters = self._parameters()
        parameters_span, directives = slice(opening, self._end), {}
        while self._token.startswith("."):
            if self._token == ".pragma":
                self._directive()
                continue
            directive = self._take()[1:]
            numbers = self._separated(self._integer) if self._token[:1].isdigit() else []
            directives[directive] = tuple(numbers)
        opening = self._start
        body = self._body() if self._token == "{" else None
        self._accept(";")
        self._scope = outer
        spans = slice(start, self._end), name_span, parameters_span, slice(opening, self._end)
        return Function(name, is_entry, linkage, results, parameters, directives, body, *spans)

    def _parameters(self) -> tuple[Storage, ...]:
        if not self._accept("("):
            return ()
        return tuple(self._list(lambda: self._declarator(self._kind(self._start, None)), ")"))

    def _body(self) -> list[Instruction | Label | Storage]:
        body: list[Instruction | Label | Storage] = []
        outer = self._scope
        while True:
            if self._accept("{"):
                self._scope = Scope(self._scope)
            elif self._accept("}"):
                self._scope = self._scope.parent or outer
                if self._scope is outer:
                    return body
            elif self._token.startswith("."):
                start = self._start
                linkage = self._take()[1:] if self._token in _LINKAGES else None
                if self._token[1:] in SPACES:
                    body += self._declarations(start, linkage)
                else:
                    self._directive()
            elif not self._accept(";"):
                body.append(self._statement())

    def _statement(self) -> Instruction | Label:
        start, guard = self._start, None
        if self._accept("@"):
            negated = self._accept("!")
            guard = Name(self._word(), negated=negated)
        word = self._word()
        if self._accept(":"):
            return self._label(word, start)
        operation, *modifiers = word.split(".")
        while self._token.startswith("."):
            modifiers.append(self._take()[1:])
        operands = tuple(self._list(self._operand, ";"))
        where = self._scope, self._location, slice(start, self._end)
        return Instruction(operation, tuple(modifiers), operands, guard, *where)

    def _label(self, name: str, start: int) -> Label:
        directive, targets = None, []
        if self._token in (".branchtargets", ".calltargets"):
            directive = self._take()[1:]
            targets = [Name(word) for word in self._list(self._word, ";")]
        elif self._token == ".callprototype":
            directive = self._take()[1:]
            while self._token and self._take() != ";":
                pass
        label = Label(name, slice(start, self._end), directive, tuple(targets))
        self._scope.declared[name] = label
        return label

    def _declarations(self, start: int, linkage: str | None) -> list[Storage]:
        kind = self._kind(start, linkage)
        declared = self._list(lambda: self._declarator(kind), ";")
        for storage in declared:
            storage.span = slice(start, self._end)
        return declared

    def _kind(self, start: int, linkage: str | None) -> Storage:
        """Read what comes before the names of a declaration."""
        kind = Storage("", self._take()[1:], "", slice(start, start), linkage=linkage)
        pointer = False  # What follows `.ptr` describes the memory that is pointed to.
        while self._token.startswith("."):
            if self._skip_attribute():
                continue
            word = self._take()[1:]
            pointer |= word == "ptr"
            if word == "align":
                alignment = self._integer()
                kind.alignment = kind.alignment if pointer else alignment
            elif word in VECTORS:
                kind.lanes = VECTORS[word]
            elif word in BITS:
                kind.type = word
        if not kind.type:
            self._fail("a type")
        return kind

    def _declarator(self, kind: Storage) -> Storage:
        storage = replace(kind, name=self._word())
        if self._accept("<"):
            storage.count = self._integer()
            self._expect(">")
            self._scope.ranges[storage.name] = storage
        else:
            self._scope.declared[storage.name] = storage
        while self._accept("["):
            storage.shape += (0 if self._token == "]" else self._expression(),)
            self._expect("]")
        if self._accept("="):
            storage.initial = tuple(self._initialiser((*storage.shape, storage.lanes)))
            if storage.shape[:1] == (0,):
                row = math.prod(storage.shape[1:]) * storage.lanes
                storage.shape = (-(-len(storage.initial) // row), *storage.shape[1:])
        storage.span = slice(kind.span.start, self._end)
        return storage

    def _initialiser(self, shape: tuple[int, ...]) -> list[Name | Number]:
        if not self._accept("{"):
            return [self._initial_value()]

        def row() -> list[Name | Number]:
            size = math.prod(shape[1:]) if self._token == "{" else 1
            values = self._initialiser(shape[1:])
            return values + [Number(0)] * (size - len(values))

        return [value for values in self._list(row, "}") for value in values]

    def _initial_value(self) -> Name | Number:
        value = self._simple()
        if not self._accept("("):
            return value
        inner = self._initial_value()
        self._expect(")")
        if isinstance(value, Number):
            byte = (value.value.bit_length() - 1) // 8
            if isinstance(inner, Number):
                return Number(inner.value >> 8 * byte & 0xFF)
            return replace(inner, byte=byte)
        if not isinstance(inner, Name):
            self._fail("a variable")
        return replace(inner, generic=True, offset=inner.offset + self._offset())

    def _skip_attribute(self) -> bool:
        if not self._accept(".attribute"):
            return False
        self._expect("(")
        depth = 1
        while depth and self._token:
            depth += {"(": 1, ")": -1}.get(self._take(), 0)
        return True

    def _operand(self) -> Operand:
        if self._accept("{"):
            return Group("{", tuple(self._list(self._operand, "}")))
        if self._accept("("):
            items = self._list(self._operand, ")")
            if self._token in _BINARY and len(items) == 1 and isinstance(items[0], Number):
                return Number(self._expression(left=items[0].value))
            return Group("(", tuple(items))
        if self._accept("["):
            first = self._simple()
            rest = tuple(self._separated(self._operand)) if self._accept(",") else ()
            self._expect("]")
            if isinstance(first, Number):
                return Address(None, first.value, rest)
            return Address(Name(first.text), first.offset, rest)
        value = self._simple()
        return Group("|", (value, self._simple())) if self._accept("|") else value

    def _simple(self) -> Name | Number:
        if self._accept("!"):
            if self._token[:1].isdigit():
                return Number(not self._integer())
            return Name(self._word(), negated=True)
        if self._is_word() and self._token != "WARP_SZ":
            return Name(self._take(), self._offset())
        sign = -1 if self._accept("-") else 1
        token = self._token
        if token[:2].lower() in ("0f", "0d"):
            bits = 32 if token[1] in "fF" else 64
            return Number(self._number(token[2:], 16) ^ (sign < 0) << bits - 1, bits)
        if re.fullmatch(r"\d+[.eE][-+\deE]*", token):
            return Number(struct.unpack("Q", struct.pack("d", sign * float(self._take())))[0], 64)
        return Number(self._expression(left=sign * self._term()))

    def _offset(self) -> int:
        return self._expression(left=0) if self._token in ("+", "-") else 0

    def _expression(self, precedence: int = 0, left: int | None = None) -> int:
        left = self._term() if left is None else left
        while self._token in _BINARY and _BINARY[self._token][0] > precedence:
            binding, apply = _BINARY[self._take()]
            try:
                left = apply(left, self._expression(binding))
            except ZeroDivisionError:
                self._fail("a divisor other than zero")
        return left

    def _term(self) -> int:
        if self._token in _UNARY:
            return _UNARY[self._take()](self._term())
        if self._accept("("):
            value = self._expression()
            self._expect(")")
            return value
        return 32 if self._accept("WARP_SZ") else self._integer()

    def _integer(self) -> int:
        digits = self._token.rstrip("U")
        return self._number(digits, 8 if digits.isdigit() and digits[0] == "0" else 0)

    def _number(self, digits: str, base: int) -> int:
        try:
            value = int(digits, base)
        except ValueError:
            self._fail("a number")
        self._take()
        return value

    def _list(self, item: Callable[[], _Item], closing: str) -> list[_Item]:
        items = [] if self._token == closing else self._separated(item)
        self._expect(closing)
        return items

    def _separated(self, item: Callable[[], _Item]) -> list[_Item]:
        items = [item()]
        while self._accept(","):
            items.append(item())
        return items

    def _is_word(self) -> bool:
        return self._token[:1].isalpha() or self._token.startswith(("%", "_", "$"))

    def _word(self) -> str:
        if not self._is_word():
            self._fail("a name")
        return self._take()

    def _take(self) -> str:
        token, self._end = self._token, self._stop
        if match := next(self._matches, None):
            self._token, (self._start, self._stop) = match[1], match.span(1)
        return token

    def _accept(self, token: str) -> bool:
        return self._token == token and bool(self._take())

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            self._fail(f"`{token}`")

    def _fail(self, wanted: str) -> NoReturn:
        text = self._module.text
        number = text.count("\n", 0, self._start)
        line = " ".join(text.split("\n")[number].split())
        found = f"`{self._token}`" if self._token else "the end"
        raise PtxSyntaxError(
            f"line {number + 1} of the PTX, `{line[:200]}`, has {found} where {wanted} belongs"
        )
