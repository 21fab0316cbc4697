"""Compile a kernel for the scheduler."""

from __future__ import annotations

import ctypes
import importlib
from collections.abc import Callable

from llvmlite import ir

from gridmagic.engine.program import Program
from gridmagic.engine.ptx import addresses
from gridmagic.engine.ptx.compiler import jit, places
from gridmagic.engine.ptx.compiler.builder import BYTE, INT, WORD, Builder
from gridmagic.engine.ptx.compiler.code import FAILED, RETURNED, translated
from gridmagic.engine.ptx.compiler.unit import Unit

_LOCATE = ctypes.PYFUNCTYPE(ctypes.c_uint64, ctypes.c_uint64, ctypes.c_void_p)

importlib.import_module("gridmagic.engine.ptx.instructions")  # It registers the rules.


def compiled(unit: Unit, in_step: Callable[[], Program] | None) -> Program:
    """Raises ``UnsupportedPtxError``."""
    b = _exported(unit, "entry", ir.FunctionType(INT, []))
    stack = b.inttoptr(b.field("stack"), BYTE.as_pointer())
    status = b.call(translated(unit, unit.entry), [stack, WORD(0), WORD(0)])
    if unit.facts.pauses and not unit.sources.may_return_early(unit.entry.function):
        with b.if_then(b.compare("==", status, RETURNED)):
            b.set_field("ran_out", 1)
    b.ret(b.resize(b.compare("==", status, FAILED), 32))
    unit.facts.stack_size = addresses.rounded_up(unit.room_for(unit.frame_sizes), 8)
    if unit.locate:
        _export_locate(unit)
    engine = jit.load(unit.llvm, optimise=unit.optimised)
    if unit.locate:
        unit.locate = _LOCATE(engine.get_function_address("locate"))
    unit.llvm, unit.functions = None, {}
    return Program(engine.get_function_address("entry"), unit.facts, (engine, unit), in_step)


def _export_locate(unit: Unit) -> None:
    """``locate(address, &size)`` gives the host's address, and how many bytes may be read there."""
    b = _exported(unit, "locate", ir.FunctionType(WORD, [WORD, WORD]))
    address, size = b.function.args
    place = places.of_address(unit, b, address, WORD(0))
    offset = b.sub(address, place.start)
    b.put(size, b.intrinsic("usub.sat", place.size, offset))
    b.ret(b.add(place.host, offset))


def _exported(unit: Unit, name: str, signature: object) -> Builder:
    return Builder(ir.Function(unit.llvm, signature, name).append_basic_block())
