"""The translation of one function: its control flow, its pauses, and its calls to Python.

A function returns one of the statuses below. One that pauses notes where in its frame. The
scheduler later calls the kernel again with ``paused`` set, and each function on the way in goes
straight to the call or the pause that it was at.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from llvmlite import ir

from gridmagic.engine import scheduler
from gridmagic.engine.program import Site
from gridmagic.engine.ptx.compiler.builder import INT, WORD, Value
from gridmagic.engine.ptx.compiler.registers import (
    RESUMPTION,
    SIGNATURE,
    CannotRunError,
    Registers,
)
from gridmagic.engine.ptx.compiler.survey import Survey
from gridmagic.engine.ptx.compiler.unit import Unit
from gridmagic.engine.ptx.errors import UnsupportedPtxError
from gridmagic.languages.ptx import origins
from gridmagic.languages.ptx.syntax import BITS, Instruction, Label, Location, Operand

RETURNED, FAILED, EXITED, PAUSED = range(4)
"""``FAILED`` means that Python has raised an exception."""

_Emit = TypeVar("_Emit", bound=Callable[..., None])
_FEATURES = {
    "a texture": "tex tld4 txq",
    "a surface": "suld sust sured suq",
    "tensor cores": "wmma mma wgmma ldmatrix stmatrix movmatrix tcgen05",
    "an asynchronous barrier": "mbarrier",
    "a thread block cluster": "mapa getctarank",
}


@dataclass(frozen=True)
class _Rule:
    types: Collection[str]
    modifiers: frozenset[str]
    emit: Callable[..., None]


RULES: dict[str, list[_Rule]] = {}


def emits(
    operations: str, types: Collection[str] = BITS, modifiers: str = ""
) -> Callable[[_Emit], _Emit]:
    """Register ``emit(code, *operands)`` for some operations, with these types and modifiers.

    An instruction that has any other is refused, so that nothing is ever passed over.
    """

    def register(emit: _Emit) -> _Emit:
        for operation in operations.split():
            rule = _Rule(types, frozenset({*modifiers.split(), *BITS}), emit)
            RULES.setdefault(operation, []).append(rule)
        return emit

    return register


def translated(unit: Unit, survey: Survey) -> Any:
    """Return a function's translation. A callee is made at its first call, in program order."""
    if survey not in unit.functions:
        function = ir.Function(unit.llvm, SIGNATURE, f"function.{len(unit.functions)}")
        function.linkage = "internal"
        function.args[0].add_attribute("noalias")
        function.attributes.add("alwaysinline" if survey is unit.entry else "noinline")
        unit.functions[survey] = function
        Code(unit, survey, function).translate()
    return unit.functions[survey]


class Code(Registers):
    """What the rule of each instruction is given."""

    def __init__(self, unit: Unit, survey: Survey, function: Any) -> None:
        super().__init__(unit, survey, function)
        unit.frame_sizes[survey] = self.frame_size
        self._blocks: dict[object, Any] = {}
        self._resumptions: Any = None
        self._place: Location | None = None
        """The user's line. An instruction that has none belongs to the line before it."""
        self._stretch = 0
        """Counts the places where a thread may resume."""

    @property
    def type(self) -> str:
        """The instruction's last type, which is that of its sources."""
        return self.instruction.types[-1]

    @property
    def signed(self) -> bool:
        return self.type.startswith("s")

    def has(self, *modifiers: str) -> str | None:
        """Return the first of the instruction's modifiers that is among these."""
        return next((one for one in self.instruction.modifiers if one in modifiers), None)

    def read_all(self, *operands: Operand) -> list[Value]:
        return [self.read(operand, self.type) for operand in operands]

    def note_poll(self, in_vain: Value | int = 1) -> None:
        """Count a look at memory towards the point where a spinning thread gives way."""
        self.b.add_to_field("polls", in_vain)

    def note_float64(self) -> None:
        """Keep the first of the user's lines that computes in double precision."""
        if self._place and not self.unit.facts.float64:
            self.unit.facts.float64 = self.site()

    def translate(self) -> None:
        b = self.b
        if self.survey.pauses:
            start = b.append_basic_block()
            with b.if_then(b.compare("!=", b.field("paused"), 0)):
                self._resumptions = b.switch(self.value_of(RESUMPTION), start)
            self.enter(start)
        for statement in self.survey.body:
            if isinstance(statement, Instruction):
                self._translate(statement)
            elif isinstance(statement, Label) and not statement.directive:
                self.enter(self.block(statement))
        b.ret(INT(RETURNED))

    def block(self, label: Label | int) -> Any:
        """Return the block of a label, or the one that returns a status."""
        if label not in self._blocks:
            self._blocks[label] = block = self.b.append_basic_block()
            if isinstance(label, int):
                ir.IRBuilder(block).ret(INT(label))
        return self._blocks[label]

    def jump(self, target: Label | int, condition: Value | None = None) -> None:
        """Go to a label or return a status; with a condition, only if that holds."""
        following = self.b.append_basic_block()
        if condition is None:
            self.b.branch(self.block(target))
        else:
            branch = self.b.cbranch(condition, self.block(target), following)
            if target == FAILED:
                branch.set_weights([1, 2000])
        self.b.position_at_end(following)

    def site(self, *details: Any, **named: Any) -> Site:
        return self.unit.sources.site(self._place or self.instruction.location, *details, **named)

    def handled(self, handler: Callable[..., str], values: int, subject: str = "") -> Site:
        """Return a site at which Python calls ``handler(site, run, *values)``."""
        site = self.site(subject=subject, layout="Q" * values)
        site.handler = partial(handler, site)
        return site

    def shared_site(self, key: object, make: Callable[[], Site]) -> Site:
        """Return one site for all of a line's instructions that have the same key."""
        place = self._place or self.instruction.location
        key = key, place and (place.file, place.line)
        if key not in self.unit.sites:
            self.unit.sites[key] = make()
        return self.unit.sites[key]

    def tell_host(self, handler: Callable[..., str], values: Sequence[Value] = ()) -> None:
        """Call a handler, and abandon the launch if it raises."""
        self.jump(FAILED, self.b.host_raises(self.handled(handler, len(values)).number, values))

    def count_work(self, amount: int) -> None:
        """Let Python in once enough has been done, so that any launch can be interrupted."""
        work = self.b.add_to_field("work", amount)
        with self.b.if_then(self.b.compare(">=", work, scheduler.WORK_PER_HEARTBEAT), likely=False):
            self.jump(FAILED, self.b.host_raises(0))

    def pause(
        self, operation: int, mask: Value = -1, value: Value = 0, operand: Value = 0
    ) -> Value:
        """Wait for the scheduler, and return its answer. Other values do not last till then."""
        b, facts = self.b, self.unit.facts
        facts.pauses = True
        facts.uses_warps |= operation >= scheduler.ACTIVE_MASK
        request = {"paused": 1, "operation": operation, "position": len(facts.stops)}
        request |= {"value": value} if operation > scheduler.SYNC else {}
        request |= {"mask": mask, "operand": operand} if operation >= scheduler.ACTIVE_MASK else {}
        for field, content in request.items():
            b.set_field(field, content)
        facts.stops.append((self.site(),))
        resumption = b.append_basic_block()
        self._note_resumption(resumption)
        b.branch(self.block(PAUSED))
        b.position_at_end(resumption)
        b.set_field("paused", 0)
        return b.field("result")

    def resume_here(self) -> None:
        """Make this the place where the function goes on if what follows pauses."""
        self._note_resumption(resumption := self.b.append_basic_block())
        self.enter(resumption)

    @contextmanager
    def only_if(self, condition: Value) -> Iterator[None]:
        """Emit code that may be passed over, and afterwards rely on nothing that it computed."""
        before, stretch = self.known, self._stretch
        computed: dict[Hashable, Value] = {}
        self.known = ChainMap(computed, before)
        with self.b.if_then(condition):
            yield
        for key in computed:
            before.pop(key, None)
        self.known = before if stretch == self._stretch else {}

    def _note_resumption(self, block: Any) -> None:
        self._stretch += 1
        self.assign(RESUMPTION, INT(self._stretch))
        self._resumptions.add_case(self._stretch, block)
        self.known = {}

    def enter(self, block: Any) -> None:
        self.b.branch(block)
        self.b.position_at_end(block)
        self.known = {}

    def _translate(self, instruction: Instruction) -> None:
        self.instruction = instruction
        self._place = self.unit.sources.own(instruction) or self._place
        try:
            if self.survey.steps_before(instruction):
                self.pause(scheduler.READY)
            if instruction.guard and instruction.operation != "bra":
                with self.only_if(self.read(instruction.guard, "pred")):
                    self._emit(instruction)
            else:
                self._emit(instruction)
        except CannotRunError as error:
            raise self._refusal(*error.args) from None
        except (
            ArithmeticError,
            AttributeError,
            LookupError,
            StopIteration,
            TypeError,
            ValueError,
        ) as error:
            # No compiler has checked the operands of inline assembly.
            raise self._refusal(f"`{self._text()}`, which is not well formed") from error

    def _emit(self, instruction: Instruction) -> None:
        if self.survey.gives_way_before(instruction):
            self._give_way()
        if self.survey.converges_before(instruction):
            self.pause(scheduler.ACTIVE_MASK)
        for rule in RULES.get(instruction.operation, ()):
            typed = all(type_ in rule.types for type_ in instruction.types)
            if typed and rule.modifiers.issuperset(instruction.modifiers):
                rule.emit(self, *instruction.operands)
                self._carry_tags(instruction)
                return
        raise CannotRunError

    def _carry_tags(self, instruction: Instruction) -> None:
        b = self.b

        def tag() -> Value:
            totals = []
            for terms in origins.sums(instruction):
                total = WORD(0)
                for sign, operand in terms:
                    total = (b.add if sign > 0 else b.sub)(total, b.at(self.tag(operand)))
                totals.append(total)
            if len(totals) == 1:
                return totals[0]
            return b.select(self.read(instruction.operands[-1], "pred"), *totals)

        if (instruction.operation, instruction.space) != ("ld", "param"):  # It sets its own.
            for register in origins.results(instruction):
                if self.has_moving_tag(register):
                    self.set_tag(register, tag())

    def _give_way(self) -> None:
        self.unit.facts.spins = self.unit.facts.polls = True
        with self.only_if(self.b.compare(">", self.b.field("polls"), scheduler.PATIENCE)):
            self.b.set_field("gave_way", 1)
            self.pause(scheduler.READY)

    def _refusal(self, what: str | None = None) -> UnsupportedPtxError:
        operation = self.instruction.operation
        if what is None:
            what = f"the instruction `{self.instruction.opcode}`"
            for feature, operations in _FEATURES.items():
                what += f", which uses {feature}" if operation in operations.split() else ""
        where = f", at {self.site().where}" if self.instruction.location else ""
        return UnsupportedPtxError(f"The CPU engine cannot run {what}{where}. It needs a GPU.")

    def _text(self) -> str:
        return " ".join(self.unit.module.text[self.instruction.span].split())
