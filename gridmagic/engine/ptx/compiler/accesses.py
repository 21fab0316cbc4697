"""Check and trace each access to memory.

A helper function does all of that. Where the origin is known beforehand, an access that is in
bounds and not traced goes around the helper.
"""

from __future__ import annotations

import ctypes
from functools import partial

from llvmlite import ir

from gridmagic.engine import machine
from gridmagic.engine.ptx import addresses, faults
from gridmagic.engine.ptx.compiler import places
from gridmagic.engine.ptx.compiler.builder import BIT, VOID, WORD, Builder, Value
from gridmagic.engine.ptx.compiler.code import FAILED, Code
from gridmagic.engine.ptx.compiler.registers import CannotRunError
from gridmagic.engine.ptx.compiler.unit import Unit
from gridmagic.engine.tracing import shadow
from gridmagic.languages.ptx import origins
from gridmagic.languages.ptx.syntax import Address, Operand


def generic(b: Builder, address: Value) -> Value:
    """Turn a shared, local or parameter address into a generic one."""
    return b.at(b.resize(b.resize(address, 32), 64, signed=True), addresses.WINDOW)


def reach(code: Code, operand: Operand, space: str | None, kind: int, sample: Value) -> Value:
    """Check and trace an access, and return its address on the host.

    ``sample`` is an integer of the access's width: the value for a write, and for an atomic
    whether its result is used.
    """
    if not isinstance(operand, Address) or operand.coordinates:
        raise CannotRunError
    b, unit, size = code.b, code.unit, sample.type.width // 8
    address = b.at(code.read(operand.base, "u64") if operand.base else 0, operand.offset)
    address = generic(b, address) if space in addresses.NEAR_SPACES else address
    tag = code.tag(operand)
    number = origins.number_of(tag) if isinstance(tag, int) else None
    traceable = code.survey.origins.numbers(code.instruction.scope, operand)
    if not traceable and space not in addresses.NEAR_SPACES:
        unit.follows_pointers = True
    handler = partial(faults.report, unit)
    subject = unit.subjects.get(number or 0, "")
    waits = code.instruction in code.survey.waits
    site = code.shared_site((number, waits), lambda: code.handled(handler, 4, subject))
    site.waits = waits

    def by_helper() -> Value:
        name, emit = f"reach.{number}.{size}.{kind}", partial(_reach, unit, number, kind)
        arguments = [address, WORD(site.number), sample, WORD(ctypes.addressof(site.dropped))]
        host = b.call_helper(name, emit, WORD, [*arguments, *[b.at(tag)] * (number is None)])
        code.jump(FAILED, b.compare("==", host, 0))
        return host

    if number is None or not unit.optimised:
        return by_helper()
    place = code.remember(("place", number), lambda: places.of_origin(unit, b, number))
    limit = code.remember(("limit", number, size), lambda: _limit(unit, b, place, size))
    offset = b.sub(address, place.start)
    direct, before = b.add(place.host, offset), b.block
    # Rotating turns the offset into an index, and a misaligned one into a huge index.
    index = b.intrinsic("fshr", offset, offset, WORD(size.bit_length() - 1))
    with b.if_then(b.compare(">=", index, limit), likely=False):
        helped, after = by_helper(), b.block
    host = b.phi(WORD)
    host.add_incoming(direct, before)
    host.add_incoming(helped, after)
    return host


def fence(code: Code) -> None:
    code.unit.facts.fences = True
    _trace(code.b, WORD(0), 0, WORD(code.site().number), shadow.FENCE, BIT(0))


def _limit(unit: Unit, b: Builder, place: places.Place, size: int) -> Value:
    """Return the number of elements of this size that can be accessed with no helper."""
    limit, obstacle = b.udiv(place.size, WORD(size)), b.masked(place.start, size - 1)
    if not unit.in_step and place.number.constant >= addresses.FIRST_SHARED:
        obstacle = b.or_(obstacle, b.field("tracer", fixed=True))
    return b.select(b.compare("==", obstacle, 0), limit, WORD(0))


def _reach(unit: Unit, number: int | None, kind: int, b: Builder, *arguments: Value) -> Value:
    """Return where to make the access, or 0 if Python has raised."""
    address, site, sample, dropped, *given = arguments
    tag = given[0] if number is None else WORD(origins.tag_of(number))
    size = sample.type.width // 8
    if number is None:
        place = places.of_address(unit, b, address, tag)
    else:
        place = places.of_origin(unit, b, number)
    offset = b.sub(address, place.start)
    limit = b.intrinsic("usub.sat", place.size, WORD(size - 1))
    if size == 4:  # An atomic on a byte or a half takes the word around it, which loses the tag.
        limit = b.select(b.compare("==", tag, 0), place.size, limit)
    misaligned = b.compare("!=", b.masked(address, size - 1), 0)
    with b.if_then(b.or_(b.compare(">=", offset, limit), misaligned), likely=False):
        with b.if_then(b.compare("!=", b.get(dropped), b.field("serial"))):  # noqa: SIM117
            with b.if_then(b.host_raises(site, [address, WORD(size), place.number, tag])):
                b.ret(WORD(0))
        b.put(scratch := WORD(ctypes.addressof(unit.scratch)), sample.type(0))
        b.ret(scratch)
    host, matters = b.add(place.host, offset), b.resize(sample, 1)
    if kind == shadow.WRITE:  # The tracer is told of a write once it has been made.
        matters = b.compare("!=", b.get(host, sample.type), sample)
        b.put(host, sample)
    _trace(b, host, size, site, kind, matters)
    return host


def _trace(b: Builder, host: Value, size: int, site: Value, kind: int, matters: Value) -> None:
    tracer = b.field("tracer", fixed=True)
    with b.if_then(b.compare("!=", tracer, 0)):
        told = [WORD(machine.ADDRESS), host, WORD(size), site, WORD(kind), b.resize(matters, 64)]
        b.call_address(tracer, VOID, told)


def sample_of(bits: int, value: int = 0) -> Value:
    return ir.IntType(bits)(value)
