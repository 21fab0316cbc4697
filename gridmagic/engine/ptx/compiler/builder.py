"""LLVM's instruction builder, with the machine's fields and other things that recur."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir

from gridmagic.engine import machine

BIT, BYTE, INT, WORD = (ir.IntType(bits) for bits in (1, 8, 32, 64))
FLOAT, DOUBLE, VOID = ir.FloatType(), ir.DoubleType(), ir.VoidType()

Value = Any
"""One of llvmlite's, which has no annotations."""


def width(type_: Any) -> int:
    return 32 if type_ == FLOAT else 64 if type_ == DOUBLE else int(type_.width)


def constant(type_: Any, number: int) -> Value:
    """Return an integer constant, wrapped around to fit."""
    return type_(number % (1 << type_.width))


class Builder(ir.IRBuilder):  # type: ignore[misc]
    """Addresses are 64-bit integers, and become pointers only to be read or written."""

    def at(self, address: Value | int, offset: int = 0) -> Value:
        if isinstance(address, int):
            return constant(WORD, address + offset)
        return self.add(address, constant(address.type, offset)) if offset else address

    def get(self, address: Value, type_: Any = WORD, *, fixed: bool = False) -> Value:
        """Read memory. It is ``fixed`` if it cannot change until the thread pauses or ends."""
        value = self.load(self._pointer(address, type_), align=1)
        if fixed:
            value.set_metadata("invariant.load", self.module.add_metadata([]))
        return value

    def put(self, address: Value, value: Value) -> None:
        self.store(value, self._pointer(address, value.type), align=1)

    def field(self, name: str, *, fixed: bool = False) -> Value:
        """Read a field of the machine."""
        return self.get(_field(name), fixed=fixed)

    def set_field(self, name: str, value: Value | int) -> None:
        self.put(_field(name), self.at(value) if isinstance(value, int) else self.resize(value, 64))

    def add_to_field(self, name: str, amount: Value | int) -> Value:
        amount = self.at(amount) if isinstance(amount, int) else self.resize(amount, 64)
        self.set_field(name, total := self.add(self.field(name), amount))
        return total

    def bits(self, value: Value) -> Value:
        return self.bitcast(value, ir.IntType(width(value.type)))

    def resize(self, value: Value, bits: int, *, signed: bool = False) -> Value:
        """Cut or extend the bits of a value."""
        value = self.bits(value)
        change = self.trunc if bits < value.type.width else self.sext if signed else self.zext
        return change(value, ir.IntType(bits))

    def part(self, value: Value, index: int, bits: int) -> Value:
        """Return one of the equal parts of an integer, counted from the lowest."""
        return self.resize(self.lshr(value, value.type(index * bits)) if index else value, bits)

    def joined(self, parts: Sequence[Value]) -> Value:
        """Put equal parts together, the lowest first."""
        each = width(parts[0].type)
        whole, *rest = (self.resize(part, each * len(parts)) for part in parts)
        for index, part in enumerate(rest, 1):
            whole = self.or_(whole, self.shl(part, part.type(index * each)))
        return whole

    def compare(
        self, operator: str, left: Value, right: Value | int, signed: bool = False
    ) -> Value:
        right = constant(left.type, right) if isinstance(right, int) else right
        return (self.icmp_signed if signed else self.icmp_unsigned)(operator, left, right)

    def masked(self, value: Value, mask: int) -> Value:
        return self.and_(value, constant(value.type, mask))

    def least(self, left: Value, right: Value | int, signed: bool = False) -> Value:
        right = constant(left.type, right) if isinstance(right, int) else right
        return self.intrinsic("smin" if signed else "umin", left, right)

    def most(self, left: Value, right: Value | int, signed: bool = False) -> Value:
        right = constant(left.type, right) if isinstance(right, int) else right
        return self.intrinsic("smax" if signed else "umax", left, right)

    def intrinsic(self, name: str, *args: Value) -> Value:
        """Call one of LLVM's functions whose result has the type of its first argument."""
        return self.call_named(f"llvm.{name}.{args[0].type.intrinsic_name}", args[0].type, args)

    def call_named(self, name: str, result: Any, args: Sequence[Value]) -> Value:
        if name not in self.module.globals:
            ir.Function(self.module, ir.FunctionType(result, [arg.type for arg in args]), name)
        return self.call(self.module.globals[name], args)

    def call_address(self, address: Value, result: Any, args: Sequence[Value]) -> Value:
        signature = ir.FunctionType(result, [arg.type for arg in args])
        return self.call(self.inttoptr(address, signature.as_pointer()), args)

    def call_c(self, function: Any, result: Any, args: Sequence[Value]) -> Value:
        """Call a function that ctypes has found."""
        return self.call_address(WORD(ctypes.cast(function, ctypes.c_void_p).value), result, args)

    def call_helper(
        self, name: str, emit: Callable[..., Value], result: Any, args: Sequence[Value]
    ) -> Value:
        """Call a function whose body ``emit(builder, *args)`` gives, once for the module."""
        if name not in self.module.globals:
            signature = ir.FunctionType(result, [arg.type for arg in args])
            function = ir.Function(self.module, signature, name)
            function.linkage = "internal"
            function.attributes.add("noinline")
            body = Builder(function.append_basic_block())
            body.ret(emit(body, *function.args))
        return self.call(self.module.globals[name], args)

    def host_raises(self, site: Value | int, values: Sequence[Value] = ()) -> Value:
        """Call Python, and return whether it raised. A launch holds the GIL."""
        words = [self.at(site) if isinstance(site, int) else site]
        words += [self.resize(value, 64) for value in values]
        return self.call_helper(f"host.{len(values)}", _call_host, BIT, words)

    def _pointer(self, address: Value, type_: Any) -> Value:
        if isinstance(address, ir.Constant):
            return address.inttoptr(type_.as_pointer())
        return self.inttoptr(address, type_.as_pointer())


def _field(name: str) -> Value:
    return WORD(machine.ADDRESS + getattr(type(machine.STATE), name).offset)


def _call_host(b: Builder, site: Value, *values: Value) -> Value:
    packed = b.ptrtoint(b.alloca(WORD, len(values) + 1), WORD)
    for index, value in enumerate(values):
        b.put(b.at(packed, 8 * index), value)
    b.set_field("values", packed)
    b.set_field("event", site)
    result = b.call_c(ctypes.pythonapi.PyObject_CallNoArgs, WORD, [b.field("host")])
    b.call_c(ctypes.pythonapi.Py_DecRef, VOID, [result])
    return b.compare("==", result, 0)
