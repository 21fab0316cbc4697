"""Barriers, fences, and the operations of a warp."""

from __future__ import annotations

from gridmagic.engine import scheduler
from gridmagic.engine.ptx.compiler.accesses import fence
from gridmagic.engine.ptx.compiler.builder import BIT, INT, Value
from gridmagic.engine.ptx.compiler.code import Code, emits
from gridmagic.engine.ptx.compiler.registers import REDUCTION, CannotRunError
from gridmagic.engine.ptx.compiler.special import lane
from gridmagic.languages.ptx.syntax import Group, Operand

_COUNTS = {"popc": scheduler.SYNC_COUNT, "and": scheduler.SYNC_AND, "or": scheduler.SYNC_OR}
_VOTES = {
    "all": scheduler.ALL,
    "any": scheduler.ANY,
    "uni": scheduler.EQUAL,
    "ballot": scheduler.BALLOT,
}
_PART_OF_A_BLOCK = "a barrier for part of a block"


@emits("bar barrier", (), "sync cta aligned")
def _barrier(code: Code, number: Operand, *count: Operand) -> None:
    if count:
        raise CannotRunError(_PART_OF_A_BLOCK)
    code.pause(scheduler.SYNC)


@emits("bar barrier", ["u32", "pred"], "red popc and or cta aligned")
def _counting_barrier(code: Code, target: Operand, number: Operand, *rest: Operand) -> None:
    if len(rest) > 1:
        raise CannotRunError(_PART_OF_A_BLOCK)
    operation = _COUNTS[code.has(*_COUNTS) or ""]
    code.write(target, code.pause(operation, value=code.read(rest[0], "pred")))


@emits("bar", (), "warp sync")
def _warp_barrier(code: Code, mask: Operand) -> None:
    code.pause(scheduler.SYNC_WARP, code.read(mask, "b32"))


@emits("membar fence", (), "cta gl sys gpu sc acq_rel acquire release")
def _fence(code: Code) -> None:
    fence(code)
    code.note_poll()


@emits("nanosleep")
def _sleep(code: Code, time: Operand) -> None:
    code.note_poll()


@emits("activemask")
def _active(code: Code, target: Operand) -> None:
    code.write(target, code.pause(scheduler.ACTIVE_MASK))


@emits("vote", ["pred", "b32"], " ".join(["sync", *_VOTES]))
def _vote(code: Code, target: Operand, source: Operand, mask: Operand) -> None:
    operation = _VOTES[code.has(*_VOTES) or ""]
    result = code.pause(operation, code.read(mask, "b32"), code.read(source, "pred"))
    code.write(target, result if code.has("ballot") else code.b.compare("!=", result, 0))


@emits("match", ["b32", "b64"], "sync any all")
def _match(code: Code, target: Operand, source: Operand, mask: Operand) -> None:
    operation = scheduler.MATCH_ANY if code.has("any") else scheduler.MATCH_ALL
    lanes = code.pause(operation, code.read(mask, "b32"), code.read(source, code.type))
    _write_pair(code, target, lanes, code.b.compare("!=", lanes, 0))


@emits("shfl", ["b32"], "sync up down bfly idx")
def _shuffle(code: Code, target: Operand, source: Operand, *rest: Operand) -> None:
    which, segments, mask = rest
    partner, _ = _partner(code, which, segments)
    value = code.pause(scheduler.SHUFFLE, code.read(mask, "b32"), code.read(source, "b32"), partner)
    _write_pair(code, target, value, _partner(code, which, segments)[1])


def _partner(code: Code, which: Operand, segments: Operand) -> tuple[Value, Value]:
    """Return the lane that a shuffle reads, and whether the one asked for was in range."""
    b, own = code.b, code.b.resize(lane(code.b), 32)
    given, packed = b.masked(code.read(which, "b32"), 31), code.read(segments, "b32")
    segment = b.masked(b.lshr(packed, INT(8)), 31)
    first, within = b.and_(own, segment), b.xor(segment, INT(31))
    limit = b.or_(first, b.and_(packed, within))
    if code.has("idx"):
        asked = b.or_(first, b.and_(given, within))
    else:
        asked = (b.sub if code.has("up") else b.add if code.has("down") else b.xor)(own, given)
    valid = b.compare(">=" if code.has("up") else "<=", asked, limit, signed=True)
    return b.select(valid, asked, own), valid


@emits("redux", ["u32", "s32", "b32"], "sync add min max and or xor")
def _reduce(code: Code, target: Operand, source: Operand, mask: Operand) -> None:
    """Take each lane's value in turn by a shuffle. A vote tells which lanes are still there."""
    b, name = code.b, code.has("add", "min", "max", "and", "or", "xor") or ""
    left, total = REDUCTION
    lanes = code.pause(scheduler.BALLOT, code.read(mask, "b32"), 1)
    code.assign(left, b.resize(lanes, 32))
    code.assign(total, code.read(source, "b32"))
    code.enter(loop := b.append_basic_block())
    other = b.intrinsic("cttz", code.value_of(left), BIT(0))
    value = b.resize(
        code.pause(scheduler.SHUFFLE, code.read(mask, "b32"), code.read(source, "b32"), other), 32
    )
    if name in ("min", "max"):
        combined = b.intrinsic(code.type[0] + name, code.value_of(total), value)
    else:
        combine = {"add": b.add, "and": b.and_, "or": b.or_, "xor": b.xor}[name]
        combined = combine(code.value_of(total), value)
    rest = b.and_(code.value_of(left), b.at(code.value_of(left), -1))
    is_own = b.compare("==", b.xor(rest, code.value_of(left)), b.shl(INT(1), b.resize(lane(b), 32)))
    code.assign(total, b.select(is_own, code.value_of(total), combined))
    code.assign(left, rest)
    b.cbranch(b.compare("!=", rest, 0), loop, done := b.append_basic_block())
    b.position_at_end(done)
    code.write(target, code.value_of(total))


def _write_pair(code: Code, target: Operand, value: Value, predicate: Value) -> None:
    if isinstance(target, Group):
        code.write(target.items[1], predicate)
        target = target.items[0]
    code.write(target, value)
