"""Put a test before each memory access of one PTX function."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from gridmagic.languages.postponing import postponed
from gridmagic.languages.ptx.guard import accesses, record, rounding, tags
from gridmagic.languages.ptx.guard.accesses import MemoryAccess
from gridmagic.languages.ptx.guard.plan import Origin, Plan, Test
from gridmagic.languages.ptx.origins import Origins, number_of, registers, results, tag_of
from gridmagic.languages.ptx.syntax import (
    BITS,
    Function,
    Instruction,
    Label,
    Module,
    Name,
    Storage,
    names_in,
)
from gridmagic.model.guard import UnguardedError
from gridmagic.model.splices import Splice

REPORT = "gridmagic_report"
"""The function that takes a slot's offset, and then the numbers of a ``Test``."""

_NEED_ATOM = frozenset({"cas", "exch", "acquire", "acq_rel"})
_RESULT = re.compile(r"\batom(\S+\s+)[^,]+,")
_REGISTERS = """
.reg .pred gm_bad, gm_is;
.reg .b32 gm_low32, gm_at32, gm_limit32, gm_from32;
.reg .b64 gm_low64, gm_at64, gm_limit64, gm_from64, gm_sum0, gm_sum1;
.reg .b64 gm_record, gm_slot, gm_origin, gm_distance;
"""
REPORTING = f"""mov.u64 gm_record, {record.SYMBOL};
add.s64 gm_slot, gm_slot, gm_record;
{record.reporting("gm_slot", ["gm_origin", "gm_distance"])}"""
"""The same without a call, which would make the assembler treat the whole kernel more warily."""
_CALL_REPORT = f"""{{
.param .b64 gm_p0; .param .b64 gm_p1; .param .b64 gm_p2;
st.param.b64 [gm_p0], gm_slot; st.param.b64 [gm_p1], gm_origin;
st.param.b64 [gm_p2], gm_distance;
call {REPORT}, (gm_p0, gm_p1, gm_p2);
}}"""


class FunctionGuard:
    """Works out the changes to one function's text."""

    def __init__(self, module: Module, function: Function, plan: Plan, carries_on: bool) -> None:
        self._module, self._function, self._plan = module, function, plan
        self._carries_on = carries_on
        own = {id(statement) for statement in function.body or ()}
        self._visible = [
            origin
            for origin in plan.origins
            if origin.space != "local" or id(origin.storage) in own
        ]
        variables = {one.storage: one.number for one in plan.origins if one.position is None}
        pointers = {one.storage: one.number for one in plan.origins if one.position is not None}
        self._origins = Origins(function, variables, pointers)
        self._tags = tags.Carrier(function, self._origins)
        mentioned = set(function.mentions())
        self._borrowed = {
            one.storage.name: f"gm_variable{one.number}"
            for one in plan.origins
            if one.from_host and one.storage.name in mentioned
        }
        """The register that has the address of each variable of the original's module."""
        self._texts = {each: self._borrowing(each) for each in function.instructions}
        for atomic in _results_unused(function):
            self._texts[atomic] = _RESULT.sub(r"red\1", self._texts[atomic], count=1)
        self._endings: list[str] = []

    def splices(self) -> Iterator[Splice]:
        found = {access.instruction: access for access in self._accesses()}
        self._pass_tags()
        statements = [each for each in self._function.body or () if not isinstance(each, Storage)]
        effects = {each: rounding.effects_of(each) for each in statements}
        order = postponed(statements, effects.__getitem__)
        steps, moved = accesses.scheduled(order, {} if self._carries_on else found)
        moved.update(each for each in self._texts if (own := effects[each]) and own.can_wait)
        tests = [self._ending(step) for step in steps if isinstance(step, list)][::-1]
        for instruction, access in found.items() if self._carries_on else ():
            self._texts[instruction] = self._dropping(access)
        for instruction, update in self._tags.updates():
            self._texts[instruction] = f"{update}\n{self._texts[instruction]}"

        body, lines = self._function.body_span, []
        yield Splice(body.start + 1, body.start + 1, self._prologue())
        for step in steps:  # What is new or has moved goes before the next statement that stays.
            if isinstance(step, list):
                lines.append(tests.pop())
                continue
            lines.append(
                self._module.text[step.span] if isinstance(step, Label) else self._texts[step]
            )
            text, lines = ("", lines) if step in moved else ("\n".join(lines), [])
            yield Splice(step.span.start, step.span.stop, text)
        if self._endings:
            lines += ["ret;", *self._endings, "gm_stop:", REPORTING, "exit;", ""]
        yield Splice(body.stop - 1, body.stop - 1, "\n".join(lines))

    def _accesses(self) -> Iterator[MemoryAccess]:
        """Yield the accesses that can be tested and might fail, and note those that cannot be."""
        for instruction in filter(accesses.touches_memory, self._function.instructions):
            access = accesses.as_access(instruction)
            if access and (candidates := self._candidates(access)):
                if not _is_plainly_inside(access, candidates[0]):
                    yield access
            elif instruction.space != "local":
                self._plan.untested.append(instruction)

    def _candidates(self, access: MemoryAccess) -> list[Origin]:
        found = self._origins.of_operand(access.instruction.scope, access.base)
        numbers = None if found is None else set(map(number_of, found))
        return [
            origin
            for origin in self._visible
            if access.instruction.space in (None, origin.space)
            and (origin.space != "local" if numbers is None else origin.number in numbers)
        ]

    def _pass_tags(self) -> None:
        for call in self._function.instructions:
            names = (each.text for each in call.operands if isinstance(each, Name))
            callee = self._module.definition(next(names)) if call.operation == "call" else None
            if callee and tags.tagged_parameters(callee):
                self._texts[call] = self._tags.call(call, callee, self._texts[call])

    def _ending(self, group: Sequence[MemoryAccess]) -> str:
        """Return a test that ends the thread."""
        label = f"gm_end{len(self._endings)}"
        test, describe = self._test(group)
        self._endings.append(f"{label}:\n{describe}\nbra gm_stop;")
        return f"{test}\n@gm_bad bra {label};"

    def _dropping(self, access: MemoryAccess) -> str:
        """Return an access behind a test that skips it."""
        instruction, label = access.instruction, f"gm_access{len(self._plan.tests)}"
        test, describe = self._test([access])
        zeros = (f"mov.b{BITS[kind.type]} {name}, 0;" for name, kind in results(instruction))
        lines = [test, f"@!gm_bad bra {label};", describe, _CALL_REPORT, *zeros]
        lines += [f"bra {label}_done;", f"{label}:", self._texts[instruction], f"{label}_done:"]
        return "\n".join(lines)

    def _test(self, group: Sequence[MemoryAccess]) -> tuple[str, str]:
        """Return PTX that sets ``gm_bad``, and PTX that then sets the numbers to report."""
        instruction, base = group[0].instruction, group[0].base
        first = min(access.offset for access in group)
        span = max(access.end for access in group) - first
        bits = next((BITS[kind.type] for _, kind in registers(instruction.scope, base)), 64)
        candidates, generic = self._candidates(group[0]), instruction.space is None
        tag = self._tags.tag(instruction.scope, base)

        def for_each(text: Sequence[list[str]]) -> list[str]:
            """Choose among the lines for each candidate."""
            if tag.isdigit():
                return text[0]
            return [
                line
                for origin, lines in zip(candidates, text, strict=True)
                for line in (
                    f"setp.eq.u64 gm_is, {tag}, {tag_of(origin.number)};",
                    *(f"@gm_is {each}" for each in lines),
                )
            ]

        bounds = [self._bounds(origin, span, bits, generic) for origin in candidates]
        lines = for_each(bounds)
        if not tag.isdigit():  # A pointer of none of the candidates passes, and leaves a mark.
            lines = [
                f"mov.b{bits} gm_low{bits}, 0; mov.b{bits} gm_limit{bits}, -1;",
                *lines,
                f"setp.eq.s{bits} gm_is, gm_limit{bits}, -1;",
                f"@gm_is st.global.u64 [{record.SYMBOL}+{record.UNTRACED}], 0;",
            ]
        own = bool(registers(instruction.scope, base)) or candidates[0].from_host
        take = f"cvta.{candidates[0].space}.u" if generic and not own else "mov.u"
        condition = f", {tags.written(instruction.guard)}" if instruction.guard else ""
        lines += [
            f"{take}{bits} gm_at{bits}, {self._borrowed.get(base.text, base.text)};",
            f"sub.s{bits} gm_at{bits}, gm_at{bits}, gm_low{bits};",
            f"add.s{bits} gm_from{bits}, gm_at{bits}, {first};",
            f"setp.ge{'.and' * bool(condition)}.u{bits} gm_bad, gm_from{bits}, gm_limit{bits}"
            f"{condition};",
        ]
        test = Test(self._plan.layout.slot(2), tuple(group))
        self._plan.tests.append(test)
        widen = "mov.b64" if bits == 64 else "cvt.s64.s32"
        describe = [
            f"mov.b64 gm_slot, {test.slot.offset};",
            f"{widen} gm_distance, gm_from{bits}; sub.s64 gm_distance, gm_distance, {first};",
            *for_each([[f"mov.b64 gm_origin, {origin.number};"] for origin in candidates]),
        ]
        return "\n".join(lines), "\n".join(describe)

    def _bounds(self, origin: Origin, span: int, bits: int, generic: bool) -> list[str]:
        """Return PTX that sets where an origin starts, and how many places a span has in it."""
        low, limit = f"gm_low{bits}", f"gm_limit{bits}"
        if origin.from_host:
            return [
                f"ld.const.u64 {low}, {self._plan.word(origin)};",
                f"ld.const.u64 {limit}, {self._plan.word(origin, span)};",
            ]
        take = f"cvta.{origin.space}" if generic else "mov"
        start = f"{take}.u{bits} {low}, {origin.storage.name};"
        if not origin.is_dynamic:
            return [start, f"mov.b{bits} {limit}, {max(0, origin.storage.size - span + 1)};"]
        return [
            start,
            "mov.u32 gm_limit32, %dynamic_smem_size;",
            f"sub.s32 gm_limit32, gm_limit32, {span - 1};",
            "max.s32 gm_limit32, gm_limit32, 0;",
            *["cvt.u64.u32 gm_limit64, gm_limit32;"] * (bits == 64),
        ]

    def _borrowing(self, instruction: Instruction) -> str:
        """Return an instruction's text, with a register for each ``__device__`` variable."""
        text = self._module.text[instruction.span]
        for name in names_in(*instruction.operands):
            if register := self._borrowed.get(name.text):
                if name.offset:
                    raise UnguardedError("it takes an address inside a variable of its module")
                text = re.sub(rf"(?<![\w$%.]){re.escape(name.text)}(?![\w$.])", register, text)
        return text

    def _prologue(self) -> str:
        addresses = (
            f".reg .b64 {register}; ld.const.u64 {register}, {self._plan.word(origin)};\n"
            for origin in self._plan.origins
            if (register := self._borrowed.get(origin.storage.name))
        )
        carried = (f".reg .b64 {name};\n" for name in self._tags.registers.values())
        return "".join([_REGISTERS, *carried, *addresses])


def _results_unused(function: Function) -> Iterator[Instruction]:
    """Yield the atomics that need not wait for a result. The linker's assembler misses them."""
    uses = Counter(name.text for each in function.instructions for name in names_in(*each.operands))
    for each in function.instructions:
        could = each.operation == "atom" and _NEED_ATOM.isdisjoint(each.modifiers)
        if could and isinstance(result := each.operands[0], Name) and uses[result.text] == 1:
            yield each


def _is_plainly_inside(access: MemoryAccess, origin: Origin) -> bool:
    by_name = access.base.text == origin.storage.name and not origin.is_dynamic
    return by_name and access.offset >= 0 and access.end <= origin.storage.size
