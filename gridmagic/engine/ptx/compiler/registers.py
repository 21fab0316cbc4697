"""A function's registers, and the operands that instructions read and write.

Most registers are written and read with no label, call or pause between, and are just values here.
The others have a home: in a function that may pause, a place on the thread's stack, so that pausing
saves nothing; otherwise a variable of LLVM's.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, MutableMapping
from typing import Any

from llvmlite import ir

from gridmagic.engine.ptx import addresses
from gridmagic.engine.ptx.compiler import places
from gridmagic.engine.ptx.compiler.builder import (
    BIT,
    BYTE,
    DOUBLE,
    FLOAT,
    INT,
    WORD,
    Builder,
    Value,
    constant,
    width,
)
from gridmagic.engine.ptx.compiler.special import special_register
from gridmagic.engine.ptx.compiler.subnormals import never_subnormal
from gridmagic.engine.ptx.compiler.survey import Survey
from gridmagic.engine.ptx.compiler.unit import Unit
from gridmagic.languages.ptx.origins import Register
from gridmagic.languages.ptx.syntax import (
    BITS,
    Address,
    Group,
    Instruction,
    Name,
    Number,
    Operand,
    Storage,
)

CARRY, RESUMPTION, REDUCTION = "carry", "resumption", ("lanes left", "total")
"""What a function keeps besides its registers."""


class CannotRunError(Exception):
    """The instruction at hand is not one that the engine runs. The argument says what it is."""


def llvm_type(name: str) -> Any:
    """Return what holds a PTX type. A half is held as its bits."""
    return {"f32": FLOAT, "f64": DOUBLE}.get(name) or ir.IntType(BITS[name])


class Registers:
    """The lower half of a function's translation. ``b`` is where its code goes."""

    instruction: Instruction

    def __init__(self, unit: Unit, survey: Survey, function: Any) -> None:
        self.unit, self.survey = unit, survey
        self.b = Builder(function.append_basic_block())
        self.frame, self.local, self.depth = function.args
        """Its place on the thread's stack, its offset in local memory, and how deep it is."""
        self.known: MutableMapping[Hashable, Value] = {}
        """Values at hand, until the next label or pause."""
        self.never_subnormal = never_subnormal(survey.function)
        types: dict[Hashable, Any] = dict.fromkeys([RESUMPTION, *REDUCTION], INT) | {CARRY: BIT}
        for register in survey.lasting:
            types[register] = _held_as(register[1])
            if self.has_moving_tag(register):
                types["tag", register] = WORD
        self.frame_size = 0
        self._homes = {key: self._make_home(type_) for key, type_ in types.items()}
        self.frame_size = addresses.rounded_up(self.frame_size, 8)

    def read(self, operand: Operand, type_name: str) -> Value:
        """Return an operand's value as a type. A wider register gives its lowest bits."""
        type_ = llvm_type(type_name)
        if isinstance(operand, Number):
            return _number(operand, type_)
        if isinstance(operand, Group) and operand.mark == "(" and len(operand.items) == 1:
            return self.read(operand.items[0], type_name)
        if isinstance(operand, Group):
            each = f"b{width(type_) // len(operand.items)}"
            value = self.b.joined([self.read(item, each) for item in operand.items])
        elif isinstance(operand, Name):
            value = self._named(operand)
        else:
            raise CannotRunError
        if value.type == type_:
            return value
        return self.b.bitcast(self.b.resize(value, width(type_)), type_)

    def write(self, operand: Operand, value: Value, *, signed: bool = False) -> None:
        """Write a register, or several that share a value's bits. A wider one is filled up."""
        if isinstance(operand, Group):
            each, rest = divmod(width(value.type), len(operand.items))
            if rest:
                raise CannotRunError
            for index, item in enumerate(operand.items):
                self.write(item, self.b.part(self.b.bits(value), index, each), signed=signed)
        elif operand != Name("_"):
            register = self.register(operand)
            if register is None:
                raise CannotRunError
            if width(value.type) != (bits := width(_held_as(register[1]))):
                value = self.b.resize(value, bits, signed=signed)
            self.assign(register, value)

    def register(self, operand: Operand | None) -> Register | None:
        name = operand.base if isinstance(operand, Address) else operand
        found = self.storage(name)
        return (
            (name.text, found)
            if isinstance(name, Name) and found and found.space == "reg"
            else None
        )

    def storage(self, operand: Operand | None) -> Storage | None:
        found = self.instruction.scope.find(operand.text) if isinstance(operand, Name) else None
        return found if isinstance(found, Storage) else None

    def tag(self, operand: Operand) -> Value | int:
        """Return the tag that tells where an address came from; an int if it is always one."""
        register = self.register(operand)
        if register and self.has_moving_tag(register):
            return self.value_of(("tag", register))
        return next(iter(self.survey.origins.of_operand(self.instruction.scope, operand) or [0]))

    def set_tag(self, register: Register, tag: Value | int) -> None:
        """Give a register its tag, if that has to be carried along."""
        if self.has_moving_tag(register):
            self.assign(("tag", register), self.b.at(tag))

    def value_of(self, key: Hashable) -> Value:
        return self.remember(key, lambda: self.b.load(self._home(key), align=1))

    def assign(self, key: Hashable, value: Value) -> None:
        self.known[key] = value
        if key in self._homes:
            self.b.store(self.b.bitcast(value, self._homes[key][0]), self._home(key), align=1)

    def remember(self, key: Hashable, make: Callable[[], Value]) -> Value:
        if key not in self.known:
            self.known[key] = make()
        return self.known[key]

    def _named(self, name: Name) -> Value:
        b, storage = self.b, self.storage(name)
        if register := self.register(name):
            value = self.value_of(register)
        elif storage:
            value = self._address_of(storage)
        elif name.text in self.unit.layout.functions:
            value = b.at(self.unit.layout.functions[name.text])
        elif (value := special_register(self.unit, b, name.text)) is None:
            raise CannotRunError(f"the register {name.text}")
        return b.not_(value) if name.negated else b.at(value, name.offset)

    def _address_of(self, storage: Storage) -> Value:
        if storage.type.endswith("ref"):
            raise CannotRunError("a texture or a surface")
        if storage.linkage == "extern" and storage.space != "shared":
            raise CannotRunError(f"{storage.name}, a variable of another module")
        number = self.survey.numbers[storage]
        if number == addresses.LOCAL:
            return self.b.at(self.local, addresses.slot(number) + self.survey.offsets[storage])
        if number < addresses.FAR:
            return self.b.at(addresses.slot(number), self.unit.layout.offsets.get(storage, 0))
        return places.of_origin(self.unit, self.b, number).start

    def has_moving_tag(self, register: Register) -> bool:
        tags = self.survey.origins.of_register(register)
        return tags is None or len(tags) > 1

    def _make_home(self, type_: Any) -> tuple[Any, Value | int]:
        if not self.survey.pauses:
            self.b.store(type_(0), variable := self.b.alloca(type_))
            return type_, variable
        size = max(4, width(type_) // 8)
        self.frame_size = addresses.rounded_up(self.frame_size, size) + size
        return type_, self.frame_size - size

    def _home(self, key: Hashable) -> Value:
        type_, home = self._homes[key]
        if not isinstance(home, int):
            return home
        return self.b.bitcast(self.b.gep(self.frame, [INT(home)]), type_.as_pointer())


SIGNATURE = ir.FunctionType(INT, [BYTE.as_pointer(), WORD, WORD])


def _held_as(register: Storage) -> Any:
    if register.lanes > 1:
        return ir.IntType(register.lanes * BITS[register.type])
    return llvm_type(register.type)


def _number(number: Number, type_: Any) -> Value:
    if isinstance(type_, ir.IntType):
        return BIT(int(number.value != 0)) if type_ == BIT else constant(type_, number.value)
    if number.float_bits == width(type_):
        return ir.IntType(number.float_bits)(number.value).bitcast(type_)
    return type_(number.as_float)
