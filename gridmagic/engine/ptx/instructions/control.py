"""Branches and calls, among them those of the functions that a driver or the C library supplies."""

from __future__ import annotations

import itertools
from functools import partial

from gridmagic.engine.ptx import addresses, c_library, faults, printing
from gridmagic.engine.ptx.compiler.builder import BIT, BYTE, INT, VOID, WORD, Value
from gridmagic.engine.ptx.compiler.code import EXITED, RETURNED, Code, emits, translated
from gridmagic.engine.ptx.compiler.registers import CannotRunError, llvm_type
from gridmagic.engine.ptx.compiler.survey import Survey, call_parts, targets
from gridmagic.engine.ptx.instructions.memory import on_host
from gridmagic.languages.cuda.source import qualified_name
from gridmagic.languages.ptx.syntax import Name, Operand, Storage

_INSTRUCTIONS_PER_WORK = 16


@emits("bra", (), "uni")
def _branch(code: Code, label: Operand) -> None:
    (target,), guard = targets(code.instruction), code.instruction.guard
    _count_turn(code)
    code.jump(target, code.read(guard, "pred") if guard else None)


@emits("brx", (), "idx uni")
def _branch_by_table(code: Code, index: Operand, table: Operand) -> None:
    _count_turn(code)
    switch = code.b.switch(code.read(index, "u32"), otherwise := code.b.append_basic_block())
    for number, target in enumerate(targets(code.instruction)):
        switch.add_case(number, code.block(target))
    code.b.position_at_end(otherwise)
    _trap(code)


def _count_turn(code: Code) -> None:
    if loop := code.survey.loops.get(code.instruction):
        code.count_work(1 + len(loop) // _INSTRUCTIONS_PER_WORK)


@emits("ret exit", (), "uni")
def _return(code: Code) -> None:
    code.jump(RETURNED if code.instruction.operation == "ret" else EXITED)


@emits("trap brkpt", ())
def _trap(code: Code) -> None:
    code.tell_host(faults.trap)


@emits("call", (), "uni")
def _call(code: Code, *operands: Operand) -> None:
    b, (outputs, name, inputs) = code.b, call_parts(code.instruction)
    results, arguments = ([_parameter(code, each) for each in side] for side in (outputs, inputs))
    callees = code.survey.callees[code.instruction]
    if not code.register(Name(name)):
        if callees:
            _call_defined(code, callees[0], results, arguments)
        else:
            _call_external(code, name, results, arguments)
        return
    done = b.append_basic_block()
    switch = b.switch(code.read(Name(name), "u64"), otherwise := b.append_basic_block())
    for callee in callees:
        b.position_at_end(b.append_basic_block())
        switch.add_case(code.unit.layout.functions[callee.function.name], b.block)
        _call_defined(code, callee, results, arguments)
        b.branch(done)
    b.position_at_end(otherwise)
    code.tell_host(faults.bad_function)
    code.enter(done)


def _parameter(code: Code, operand: Operand) -> Storage:
    storage = code.storage(operand)
    if storage is None or storage.space != "param" or storage not in code.survey.offsets:
        raise CannotRunError("a call that passes a value other than by `.param`")
    return storage


def _call_defined(
    code: Code, callee: Survey, results: list[Storage], arguments: list[Storage]
) -> None:
    """The callee's local memory and frame come after the caller's."""
    b, unit, own_size = code.b, code.unit, code.survey.local_size

    def theirs(storage: Storage) -> Value:
        start = b.add(b.field("local", fixed=True), code.local)
        return b.at(start, own_size + callee.offsets[storage])

    if unit.depth_limit:
        with code.only_if(b.compare(">=", code.depth, unit.depth_limit)):
            code.tell_host(partial(faults.too_deep, unit.depth_limit))
    code.count_work(1 + len(callee.body) // _INSTRUCTIONS_PER_WORK)
    for given, taken in zip(arguments, callee.function.parameters, strict=True):
        _copy(code, theirs(taken), taken, on_host(code, given), given)
    if callee.pauses:
        code.resume_here()
    frame = b.gep(code.frame, [INT(code.frame_size)])
    passed = [frame, b.at(code.local, own_size), b.at(code.depth, 1)]
    status = b.call(translated(unit, callee), passed)
    with b.if_then(b.compare("!=", status, RETURNED)):
        b.ret(status)
    for taken, given in zip(results, callee.function.results, strict=True):
        _copy(code, on_host(code, taken), taken, theirs(given), given)


def _copy(code: Code, target: Value, taken: Storage, source: Value, given: Storage) -> None:
    """Copy a parameter with its tags."""
    b, size = code.b, min(map(addresses.tagged_size, (taken, given)))
    pointers = [b.inttoptr(address, BYTE.as_pointer()) for address in (target, source)]
    b.call_named("llvm.memcpy.p0i8.p0i8.i64", VOID, [*pointers, WORD(size), BIT(0)])


def _call_external(code: Code, name: str, results: list[Storage], given: list[Storage]) -> None:
    b, unit = code.b, code.unit

    def argument(position: int, type_: str) -> Value:
        return b.get(on_host(code, given[position]), llvm_type(type_))

    if name in ("vprintf", "__assertfail"):
        unit.locate = unit.follows_pointers = True
        values = [argument(0, "u64"), argument(1, "u64")]
        if name == "vprintf":
            code.tell_host(partial(printing.printf, unit), values)
            result = b.resize(b.field("result"), 32)
        else:
            code.tell_host(partial(faults.failed_assert, unit), values[:1])
            result = INT(0)
    elif signature := c_library.signature(name):
        result = _call_c(code, signature, [*map(argument, itertools.count(), signature.types[1:])])
    elif name.startswith(("cuda", "__cudaCDP")):
        raise CannotRunError(f"a call of {name}, which uses dynamic parallelism")
    else:
        raise CannotRunError(f"a call of {qualified_name(name)[-1]}")
    for storage in results:
        b.put(on_host(code, storage), b.resize(result, 64))
        b.put(b.at(on_host(code, storage), addresses.tagged_size(storage) // 2), WORD(0))


def _call_c(code: Code, signature: c_library.Signature, values: list[Value]) -> Value:
    b, wide, result = code.b, llvm_type(signature.computed_in), llvm_type(signature.types[0])
    function = c_library.function(signature.name)
    values = [value if value.type == INT else b.fpext(value, wide) for value in values]
    if result == INT:
        return b.call_c(function, INT, values)
    return b.fptrunc(b.call_c(function, wide, values), result)
