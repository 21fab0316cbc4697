"""Code that finds the memory behind an origin or an address."""

from __future__ import annotations

import ctypes
from functools import partial
from typing import NamedTuple

from llvmlite import ir

from gridmagic.engine.ptx import addresses
from gridmagic.engine.ptx.addresses import FAR, NOWHERE, ROW, WINDOW
from gridmagic.engine.ptx.compiler.builder import WORD, Builder, Value
from gridmagic.engine.ptx.compiler.unit import Unit
from gridmagic.languages.ptx import origins


class Place(NamedTuple):
    """An origin's number and memory."""

    number: Value
    start: Value
    """The generic address that the kernel sees."""
    size: Value
    host: Value


_PLACE = ir.LiteralStructType([WORD] * len(Place._fields))


def of_origin(unit: Unit, b: Builder, number: int) -> Place:
    if number >= FAR:
        return _of_row(unit, b, WORD(number))
    if number == addresses.LOCAL:
        size, host = WORD(unit.local_size), b.field("local", fixed=True)
    elif number == addresses.PARAMETERS:
        size = WORD(unit.layout.parameters_size)
        host = b.at(b.field("arguments", fixed=True), addresses.HEADER.size)
    else:
        declared = unit.shared[number]
        size = WORD(declared.size) if declared.shape else b.field("dynamic_size", fixed=True)
        offset = b.get(WORD(ctypes.addressof(declared.offset)), fixed=True)
        host = b.add(b.field("shared", fixed=True), offset)
    return Place(WORD(number), WORD(WINDOW + addresses.slot(number)), size, host)


def of_address(unit: Unit, b: Builder, address: Value, tag: Value) -> Place:
    """Return the origin that a tag names, or else the one that an address lies in or after."""
    found = b.call_helper("find", partial(_find, unit), _PLACE, [address, tag])
    return Place(*(b.extract_value(found, index) for index in range(len(Place._fields))))


def header(b: Builder, offset: int) -> Value:
    return b.get(b.at(b.field("arguments", fixed=True), offset), fixed=True)


def _of_row(unit: Unit, b: Builder, number: Value) -> Place:
    row = _row_address(unit, b, b.at(number, -FAR))
    return Place(number, *(b.get(b.at(row, offset), fixed=True) for offset in (0, 8, 16)))


def _row_address(unit: Unit, b: Builder, row: Value) -> Value:
    rows = b.at(b.field("arguments", fixed=True), unit.layout.rows_offset)
    return b.add(rows, b.mul(row, WORD(ROW.size)))


def _find(unit: Unit, b: Builder, address: Value, tag: Value) -> Value:
    chosen = b.alloca(WORD)
    b.store(number := b.masked(b.lshr(tag, WORD(origins.NUMBER_SHIFT)), origins.MAX_NUMBER), chosen)
    square = b.shl(b.mul(number, number), WORD(2 * origins.NUMBER_SHIFT))
    own_tag = b.at(b.add(b.shl(number, WORD(origins.NUMBER_SHIFT)), square), 1)
    with b.if_then(b.compare("!=", tag, own_tag)):
        slot = b.lshr(b.at(address, -WINDOW), WORD(addresses.SLOT_BITS))
        with b.if_else(b.compare("<", slot, FAR)) as (near, far):
            with near:
                b.store(slot, chosen)
            with far:
                b.store(_search(unit, b, address), chosen)
    number = b.load(chosen)
    switch = b.switch(number, otherwise := b.append_basic_block())
    for each in (addresses.LOCAL, addresses.PARAMETERS, *unit.shared):
        b.position_at_end(b.append_basic_block())
        switch.add_case(each, b.block)
        b.ret(_as_struct(b, of_origin(unit, b, each)))
    b.position_at_end(otherwise)
    exists = b.compare("<", b.at(number, -FAR), header(b, addresses.ROWS))
    return _as_struct(b, _of_row(unit, b, b.select(exists, number, WORD(NOWHERE))))


def _search(unit: Unit, b: Builder, address: Value) -> Value:
    """Return the last of the listed rows that starts at or before an address, by bisection."""
    listed = _row_address(unit, b, header(b, addresses.ROWS))
    count, before = header(b, addresses.SEARCHED), b.block

    def number_at(position: Value) -> Value:
        return b.get(b.add(listed, b.mul(position, WORD(8))), fixed=True)

    b.branch(loop := b.append_basic_block())
    b.position_at_end(loop)
    low, left = b.phi(WORD), b.phi(WORD)
    half = b.lshr(left, WORD(1))
    middle = b.add(low, half)
    started = b.compare("<=", _of_row(unit, b, number_at(middle)).start, address)
    new_low, new_left = b.select(started, middle, low), b.sub(left, half)
    for phi, first, later in ((low, WORD(0), new_low), (left, count, new_left)):
        phi.add_incoming(first, before)
        phi.add_incoming(later, loop)
    b.cbranch(b.compare(">", new_left, 1), loop, done := b.append_basic_block())
    b.position_at_end(done)
    return number_at(new_low)


def _as_struct(b: Builder, place: Place) -> Value:
    whole = _PLACE(ir.Undefined)
    for index, value in enumerate(place):
        whole = b.insert_value(whole, value, index)
    return whole
