"""Loads, stores and atomics. One thread runs at a time, so an atomic is a load and a store."""

from __future__ import annotations

from gridmagic.engine.ptx import addresses
from gridmagic.engine.ptx.compiler import places
from gridmagic.engine.ptx.compiler.accesses import fence, generic, reach, sample_of
from gridmagic.engine.ptx.compiler.builder import BIT, WORD, Value, width
from gridmagic.engine.ptx.compiler.code import Code, emits
from gridmagic.engine.ptx.compiler.registers import CannotRunError, llvm_type
from gridmagic.engine.ptx.instructions.bits import logic
from gridmagic.engine.ptx.instructions.rounding import FLOATS, HALVES, flushed, narrowed, widened
from gridmagic.engine.tracing import shadow
from gridmagic.languages.ptx.origins import results
from gridmagic.languages.ptx.syntax import BITS, Address, Group, Operand, Storage

_SPACES = "global shared shared::cta local const param param::entry param::func"
_ORDERS = "weak volatile relaxed acquire release acq_rel cta gpu sys"
_CACHING = "nc ca cg cs lu cv wb wt L2::64B L2::128B L2::256B L1::no_allocate " + " ".join(
    f"L{level}::evict_{when}" for level in "12" for when in ("normal", "unchanged", "first", "last")
)
_ACCESS = f"{_SPACES} {_ORDERS} {_CACHING} v2 v4 v8"
_ATOMICS = {
    **dict.fromkeys(["add", "xor", "inc", "dec"], shadow.COUNT),
    **dict.fromkeys(["min", "max", "and", "or"], shadow.SETTLE),
    **dict.fromkeys(["exch", "cas"], shadow.SWAP),
}


@emits("ld ldu", BITS, _ACCESS)
def _load(code: Code, target: Operand, source: Operand) -> None:
    b, instruction, type_ = code.b, code.instruction, llvm_type(code.type)
    targets, size = _lanes(code, target), BITS[code.type] // 8
    host, tags = _parameter(code, source)
    if host is None:
        sample = sample_of(8 * size * len(targets))
        host = reach(code, source, instruction.space, shadow.READ, sample)
    for index, each in enumerate(targets):
        code.write(each, b.get(b.at(host, index * size), type_), signed=code.signed)
        if instruction.space == "param" and (register := code.register(each)):
            known = code.survey.origins.of_result(instruction)
            code.set_tag(register, min(known) if known else b.get(b.at(tags, index * size)))
    if instruction in code.survey.polls:
        code.note_poll()


@emits("st", BITS, _ACCESS)
def _store(code: Code, target: Operand, source: Operand) -> None:
    b, sources, size = code.b, _lanes(code, source), BITS[code.type] // 8
    values = code.read_all(*sources)
    if code.has("release"):
        fence(code)
    host, tags = _parameter(code, target)
    if host is None:
        host = reach(code, target, code.instruction.space, shadow.WRITE, b.joined(values))
    for index, (each, value) in enumerate(zip(sources, values, strict=True)):
        b.put(b.at(host, index * size), value)
        if tags is not None:
            tag = b.at(code.tag(each)) if size == 8 else sample_of(8 * size)
            b.put(b.at(tags, index * size), tag)


def _lanes(code: Code, operand: Operand) -> tuple[Operand, ...]:
    count = code.instruction.lanes
    lanes = operand.items if count > 1 and isinstance(operand, Group) else (operand,)
    if len(lanes) != count or count * BITS[code.type] not in (8, 16, 32, 64, 128, 256):
        raise CannotRunError
    return lanes


def _parameter(code: Code, operand: Operand) -> tuple[Value, Value]:
    """If an operand is a part of a parameter, return where on the host it and its tags are."""
    storage = code.storage(operand.base) if isinstance(operand, Address) else None
    if not (isinstance(operand, Address) and storage and storage.space == "param"):
        return None, None
    if not 0 <= operand.offset <= storage.size - code.instruction.lanes * BITS[code.type] // 8:
        raise CannotRunError(f"an access outside the parameter {storage.name}")
    b = code.b
    if storage not in code.survey.offsets:
        start = addresses.HEADER.size + code.unit.layout.offsets[storage]
        return b.at(b.field("arguments", fixed=True), start + operand.offset), None
    host = b.at(on_host(code, storage), operand.offset)
    return host, b.at(host, addresses.tagged_size(storage) // 2)


def on_host(code: Code, storage: Storage) -> Value:
    """Return where a function's own parameter or local array is."""
    b = code.b
    return b.at(b.add(b.field("local", fixed=True), code.local), code.survey.offsets[storage])


@emits("atom red", BITS, " ".join([*_ATOMICS, "global shared shared::cta noftz", _ORDERS]))
def _atomic(code: Code, *operands: Operand) -> None:
    b, instruction, name = code.b, code.instruction, code.has(*_ATOMICS) or ""
    address, *sources = operands[instruction.operation == "atom" :]
    values, kind = code.read_all(*sources), _ATOMICS[name]
    if code.has("release", "acq_rel"):
        fence(code)
    code.unit.facts.fences |= kind == shadow.SWAP
    used = not code.survey.read.isdisjoint(results(instruction))
    host = reach(code, address, instruction.space, kind, sample_of(BITS[code.type], int(used)))
    old = b.get(host, llvm_type(code.type))
    new = _added(code, old, *values) if name == "add" else _updated(code, name, old, *values)
    b.put(host, new)
    if instruction in code.survey.polls:
        code.note_poll(b.compare("==", b.bits(old), b.bits(new)))
    if instruction.operation == "atom":
        code.write(operands[0], old)


def _added(code: Code, old: Value, value: Value) -> Value:
    b, each = code.b, code.type.removesuffix("x2")
    if code.type not in FLOATS:
        return b.add(old, value)
    if each in HALVES:
        pairs = ([b.part(one, i, 16) for one in (old, value)] for i in range(width(old.type) // 16))
        sums = [b.fadd(*(widened(b, half, each) for half in pair)) for pair in pairs]
        return b.joined([narrowed(b, total, each) for total in sums])
    if each == "f32" and code.instruction.space != "shared":  # Global memory flushes subnormals.
        return flushed(b, b.fadd(flushed(b, old, each), flushed(b, value, each)), each)
    return b.fadd(old, value)


def _updated(code: Code, name: str, old: Value, value: Value, replacement: Value = None) -> Value:
    b = code.b
    if code.type in FLOATS:
        raise CannotRunError
    match name:
        case "exch":
            return value
        case "cas":
            return b.select(b.compare("==", old, value), replacement, old)
        case "inc":
            return b.select(b.compare("<", old, value), b.at(old, 1), old.type(0))
        case "dec":  # Both 0 and what is over the value wrap around to it.
            return b.least(b.at(old, -1), value)
        case "min" | "max":
            return b.intrinsic(code.type[0] + name, old, value)
    return logic(b, name, old, value)


@emits("cp", (), "async ca cg shared shared::cta global L2::64B L2::128B L2::256B")
def _copy(code: Code, target: Operand, source: Operand, size: Operand, *rest: Operand) -> None:
    """An asynchronous copy is made at once."""
    if rest and rest != (size,):
        raise CannotRunError("an asynchronous copy that is filled up with zeros")
    sample = sample_of(8 * {4: 4, 8: 8, 16: 16}[getattr(size, "value", 0)])
    value = code.b.get(reach(code, source, "global", shadow.READ, sample), sample.type)
    code.b.put(reach(code, target, "shared", shadow.WRITE, value), value)


@emits("cp", (), "async commit_group wait_group wait_all")
@emits("prefetch prefetchu", (), "global local L1 L2 L2::evict_last L2::evict_normal")
def _no_effect(code: Code, *operands: Operand) -> None:
    """These only change when data arrives, and here it always has."""


@emits("cvta", ["u32", "u64"], f"to {_SPACES}")
def _convert_address(code: Code, target: Operand, source: Operand) -> None:
    b, address = code.b, code.read(source, "u64")
    if code.instruction.space in addresses.NEAR_SPACES:
        address = b.at(address, -addresses.WINDOW) if code.has("to") else generic(b, address)
    code.write(target, address)


@emits("isspacep", (), _SPACES)
def _is_in_space(code: Code, target: Operand, source: Operand) -> None:
    b, space = code.b, code.instruction.space
    address = code.read(source, "u64")
    slot = b.lshr(b.at(address, -addresses.WINDOW), WORD(addresses.SLOT_BITS))
    if space == "shared":
        first = addresses.FIRST_SHARED
        inside = b.compare("<", b.at(slot, -first), addresses.FAR - first)
    elif space in ("local", "param"):
        inside = b.compare(
            "==", slot, addresses.LOCAL if space == "local" else addresses.PARAMETERS
        )
    else:
        constant = _is_constant(code, address)
        is_global = b.and_(b.compare(">=", slot, addresses.FAR), b.not_(constant))
        inside = constant if space == "const" else is_global
    code.write(target, inside)


def _is_constant(code: Code, address: Value) -> Value:
    b, unit, inside = code.b, code.unit, BIT(0)
    for storage in unit.variables:
        if storage.space == "const":
            place = places.of_origin(unit, b, unit.layout.variables[storage])
            inside = b.or_(inside, b.compare("<", b.sub(address, place.start), place.size))
    return inside
