"""Let a thread pause at a barrier, at any depth of calls, and go on later.

A primitive that waits sets ``paused``. Each function on the way out sees that, pushes its live
variables onto the thread's stack, and returns. The scheduler later calls the kernel again with
``paused`` still set: each function pops its variables and repeats the call it was in, until the
primitive clears the flag and gives its result.

A thread that has long polled memory in a ``while`` loop pauses in the same way, before the poll,
so that the thread which it waits for can run. So does one that stays long in a loop which only a
change in memory can end. To run in step, a function is lowered again, with a pause before each
access and at the top of each loop.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from llvmlite import ir as llvm
from numba import types
from numba.core import analysis, cgutils, imputils, ir

from gridmagic.engine import scheduler
from gridmagic.engine.program import Facts, Site
from gridmagic.libraries.numba.cpu.compiler.accesses import AccessEmitter
from gridmagic.libraries.numba.cpu.compiler.emitter import WORD
from gridmagic.libraries.numba.cpu.compiler.flow import (
    advances,
    in_program_order,
    is_early_return,
    names_read,
)
from gridmagic.libraries.numba.cpu.compiler.primitives import PrimitiveType
from gridmagic.libraries.numba.cpu.compiler.stepping import Relowering, Variant

Moment = Literal["turn", "before", "inside"]
"""When a statement pauses: as its loop comes round, before it starts, or in what it calls."""


@dataclass
class _Frame:
    """What a function keeps while it is paused in one call."""

    call: Any
    """The LLVM block that makes the call."""
    saved: list[str]
    recomputed: list[str]
    layout: Any
    size: int
    """In bytes. The last word holds the frame's number."""


class PausingEmitter(AccessEmitter):
    """Lowers a function so that it can be left and entered again at each call that may pause."""

    is_kernel = False

    def init(self) -> None:
        self.in_step: bool = self.metadata.get("in_step", False)
        """Whether to emit the variant that the scheduler runs in step."""
        recurses = any(
            isinstance(each, types.RecursiveCall) for each in self.fndesc.typemap.values()
        )
        # A thread's stack has room for one frame of each function, so recursion is one step.
        if not (self.in_step or recurses):
            self.metadata["relowering"] = Relowering(self)
        super().init()

    def site(self, *details: Any) -> Site:
        site = super().site(*details)
        site.waits = self.statement in self._waiting
        return site

    def callee_facts(self, call: Any) -> Facts | None:
        variant = self._callee_in_step(call)
        return variant.metadata["facts"] if variant else super().callee_facts(call)

    def _callee_in_step(self, call: Any) -> Variant | None:
        callee = self.typeof(call.func.name)
        if not (self.in_step and isinstance(callee, types.Dispatcher)):
            return None
        compiled = callee.dispatcher.overloads[tuple(self.fndesc.calltypes[call].args)]
        relowering: Relowering | None = compiled.metadata.get("relowering")
        return relowering.in_step if relowering else None

    def _lower_call_normal(self, fnty: Any, expr: Any, signature: Any) -> Any:
        if not (variant := self._callee_in_step(expr)):
            return super()._lower_call_normal(fnty, expr, signature)
        self.context.add_linking_libs([variant.library])
        args = self.fold_call_args(fnty, signature, expr.args, expr.vararg, expr.kws)
        return imputils.user_function(variant.fndesc, ())(
            self.context, self.builder, signature, args
        )

    def pause(self, operation: int, mask: Any = -1, value: Any = 0, operand: Any = 0) -> Any:
        """Emit a wait for the scheduler, and return its answer."""
        self.facts.pauses = True
        self.facts.uses_warps |= operation >= scheduler.ACTIVE_MASK
        self.facts.cooperative |= operation == scheduler.GRID_SYNC
        self.write("paused", self.builder.xor(self.read("paused"), WORD(1)))
        request = {"operation": operation, "mask": mask, "value": value, "operand": operand}
        for field, content in request.items():
            self.write(field, content)
        self.write("position", 0)
        return self.read("result")

    def lower_function_body(self) -> Any:
        self._frames: list[_Frame] = []
        self.facts.polls = bool(self.polls)
        self._positions = self._number_stops()
        if self._pausing:  # Values that Numba keeps in registers would not survive a pause.
            self._singly_assigned_vars.clear()
        self.builder.position_at_end(super().lower_function_body())
        if self._frames:
            self._emit_resumption()
        return self.builder.basic_block

    def lower_inst(self, inst: Any) -> None:
        if inst in self._turns_at:
            self._step(inst, "turn")
        if inst in self._steps:
            self._step(inst, "before")
        if inst in self._spins:
            self._give_way(inst)
        if isinstance(inst, ir.Return):
            self._note_return(inst)
        if not self._has(inst, "pauses"):
            super().lower_inst(inst)
            return
        self.statement = inst
        with self._resumable(inst, "inside"):
            result = self.lower_assign(self.typeof(inst.target.name), inst)
        self.storevar(result, inst.target.name)

    def _step(self, inst: Any, moment: Moment) -> None:
        with self._resumable(inst, moment):
            self.pause(scheduler.READY)

    def _note_return(self, inst: Any) -> None:
        """Tell the scheduler whether a thread that others wait for has left on purpose."""
        if not self._pausing:
            return
        if is_early_return(self.func_ir.func_id.func, inst.loc):
            self.add("ran_out", -1)
        elif self.is_kernel:
            self.add("ran_out", 1)

    def _give_way(self, inst: Any) -> None:
        self.facts.spins = True
        with self._resumable(inst, "before"):
            impatient = self.builder.icmp_signed(">", self._tries(inst), WORD(scheduler.PATIENCE))
            resuming = self.is_set(self.read("paused"))
            with self.rarely(self.builder.or_(impatient, resuming)):
                self.pause(scheduler.READY)
                self.write("gave_way", self.builder.or_(self.read("gave_way"), self.read("paused")))

    def _tries(self, inst: Any) -> Any:
        """Emit a count of how long a thread has been spinning."""
        if inst in self.polls:
            return self.read("polls")
        if any(self._has(each, "pauses") for each in self._pausing):  # A pause resets the turns.
            return self.add("polls", 1)
        return self.builder.load(self._turns)

    @contextmanager
    def _resumable(self, inst: Any, moment: Moment) -> Iterator[None]:
        """Leave the function if the code emitted inside pauses, and come back to that code."""
        call = self.builder.append_basic_block("pausing")
        self.builder.branch(call)
        self.builder.position_at_end(call)
        yield
        with self.builder.if_then(self.is_set(self.read("paused"))):
            self._emit_pause(call, inst, moment)

    def _emit_pause(self, call: Any, inst: Any, moment: Moment) -> None:
        live = sorted(self._pausing[inst])
        saved = [name for name in live if name not in self._recomputable]
        values = [self._frozen(name) for name in saved]
        layout = llvm.LiteralStructType([value.type for value in values])
        size = -(-self.context.get_abi_sizeof(layout) // 8) * 8 + 8
        recomputed = [name for name in live if name in self._recomputable]

        top = self.add("stack", size)
        frame = self._pointer(top, -size, layout)
        for position, value in enumerate(values):
            self.builder.store(value, cgutils.gep_inbounds(self.builder, frame, 0, position))
        self.builder.store(WORD(len(self._frames)), self._pointer(top, -8, WORD))
        self.add("position", self._positions[inst, moment])
        self.add("work", self.builder.load(self._turns))
        self.call_conv.return_native_none(self.builder)

        self._frames.append(_Frame(call, saved, recomputed, layout, size))
        callee = self.callee_facts(inst.value) if moment == "inside" else None
        needed = size + (callee.stack_size if callee else 0)
        self.facts.stack_size = max(self.facts.stack_size, needed)

    def _emit_resumption(self) -> None:
        resume, start = map(self.builder.append_basic_block, ["resume", "start"])
        self.builder.cbranch(self.is_set(self.read("paused")), resume, start)
        self.builder.position_at_end(resume)
        top = self.read("stack")
        choice = self.builder.switch(self.builder.load(self._pointer(top, -8, WORD)), start)
        for number, frame in enumerate(self._frames):
            self.builder.position_at_end(self.builder.append_basic_block("restore"))
            choice.add_case(number, self.builder.basic_block)
            self.add("stack", -frame.size)
            kept = self._pointer(top, -frame.size, frame.layout)
            for position, name in enumerate(frame.saved):
                value = self.builder.load(cgutils.gep_inbounds(self.builder, kept, 0, position))
                self.storevar(self._thawed(name, value), name)
            for name in frame.recomputed:
                self.statement = definition = self._recomputable[name]
                self.storevar(self.lower_assign(self.typeof(name), definition), name)
            self.builder.branch(frame.call)
        self.builder.position_at_end(start)

    def _frozen(self, name: str) -> Any:
        """Return a variable's value. An iterator points into the C stack, so it is copied out."""
        type_, value = self.typeof(name), self.loadvar(name)
        if isinstance(type_, types.IteratorType):
            return self.context.data_model_manager[type_].as_data(self.builder, value)
        return value

    def _thawed(self, name: str, value: Any) -> Any:
        type_ = self.typeof(name)
        if isinstance(type_, types.IteratorType):
            copy = cgutils.alloca_once_value(self.builder, value)
            return self.context.unpack_value(self.builder, type_, copy)
        return value

    def _pointer(self, address: Any, offset: int, pointee: Any) -> Any:
        return self.builder.inttoptr(self.builder.add(address, WORD(offset)), pointee.as_pointer())

    @cached_property
    def _pausing(self) -> dict[Any, set[str]]:
        """Each statement that may pause, with the variables that are live before it."""
        graph, live_in = self.func_ir.variable_lifetime.cfg, self._live_in
        found, pausing_before = {}, {*self._spins, *self._steps, *self._turns_at}
        for label, block in self.blocks.items():
            live = {name for successor, _ in graph.successors(label) for name in live_in[successor]}
            for inst in reversed(block.body):
                assigns = isinstance(inst, ir.Assign)
                live = (live - {inst.target.name} if assigns else live) | names_read(inst)
                if inst in pausing_before or self._has(inst, "pauses"):
                    found[inst] = live
        return found

    @cached_property
    def _live_in(self) -> Any:
        """The variables that are live at the start of each block."""
        graph, uses = self.func_ir.variable_lifetime.cfg, analysis.compute_use_defs(self.blocks)
        return analysis.compute_live_map(graph, self.blocks, uses.usemap, uses.defmap)

    def _number_stops(self) -> dict[tuple[Any, Moment], int]:
        """List the stops in the program's order, and return each statement's first position."""
        positions, stops = {}, self.facts.stops

        def add(inst: Any, moment: Moment, inner: Sequence[tuple[Site, ...]] = ((),)) -> None:
            positions[inst, moment], site = len(stops), Site.at(inst.loc)
            stops.extend((site, *chain) for chain in inner)

        order = in_program_order(self.func_ir.variable_lifetime.cfg) if self._pausing else []
        turns = sorted(self._turns_at.items(), key=lambda item: len(item[1]))
        done: set[int] = set()
        for label in order:
            for inst in self.blocks[label].body:
                if inst in self._steps or inst in self._spins:
                    add(inst, "before")
                if self._has(inst, "pauses"):
                    callee = self.callee_facts(inst.value)
                    add(inst, "inside", callee.stops if callee else [()])
            done.add(label)
            # Threads that come round first wait for those that are still in the loop's body.
            for inst, body in turns:
                if label in body and body <= done:
                    add(inst, "turn")
        return positions

    @cached_property
    def _steps(self) -> set[Any]:
        """In step: the statements that may touch memory which other threads see."""
        body = [inst for block in self.blocks.values() for inst in block.body]
        return set(filter(self.may_access, body)) if self.in_step else set()

    @cached_property
    def _turns_at(self) -> dict[Any, set[int]]:
        """In step: the first statement of each loop that may pause, with the loop's blocks."""
        return {
            self.blocks[loop.header].body[0]: loop.body
            for loop in (self.loops if self.in_step else ())
            if any(
                inst in self._steps or self._has(inst, "pauses")
                for label in loop.body
                for inst in self.blocks[label].body
            )
        }

    @cached_property
    def polls(self) -> set[Any]:
        """The calls that can show a thread what others do. An atomic's result must be used."""
        body = [inst for block in self.blocks.values() for inst in block.body]
        used = {name for inst in body for name in names_read(inst)}
        return {
            inst
            for inst in body
            if self._has(inst, "polls")
            and (inst.target.name in used or self.typeof(inst.target.name) == types.none)
        }

    @cached_property
    def _spins(self) -> set[Any]:
        """The polls in ``while`` loops, and the start of each such loop that waits without one."""
        found: set[Any] = set()
        for loop, body in self._while_loops if not self.in_step else ():
            if polls := self.polls.intersection(body):
                found |= polls
            elif not advances(loop, self.blocks, self._live_in[loop.header]):
                found.add(self.blocks[loop.header].body[0])
        return found

    @cached_property
    def _waiting(self) -> set[Any]:
        """The statements of the loops that only wait: they poll, and store nothing."""
        stores = ir.SetItem, ir.StaticSetItem, ir.SetAttr
        return {
            inst
            for _, body in self._while_loops
            if self.polls.intersection(body) and not any(isinstance(each, stores) for each in body)
            for inst in body
        }

    @cached_property
    def _while_loops(self) -> list[tuple[Any, list[Any]]]:
        """Each ``while`` loop, with its statements."""
        return [
            (loop, [inst for label in loop.body for inst in self.blocks[label].body])
            for loop in self.loops
            if not any(self.blocks[loop.header].find_exprs("iternext"))
        ]

    def _has(self, inst: Any, trait: Literal["pauses", "polls"]) -> bool:
        """Whether a statement calls a primitive or a device function with this trait."""
        value = inst.value if isinstance(inst, ir.Assign) else None
        if not (isinstance(value, ir.Expr) and value.op == "call"):
            return False
        callee = self.typeof(value.func.name)
        traits = callee.primitive if isinstance(callee, PrimitiveType) else self.callee_facts(value)
        return bool(traits and getattr(traits, trait))

    @cached_property
    def _recomputable(self) -> dict[str, Any]:
        """The definition of each variable that is cheaper to compute again than to save."""
        assignments = [
            inst for block in self.blocks.values() for inst in block.find_insts(ir.Assign)
        ]
        counts = Counter(inst.target.name for inst in assignments)
        return {
            inst.target.name: inst
            for inst in assignments
            if counts[inst.target.name] == 1 and self._is_stable(inst.value)
        }

    def _is_stable(self, value: Any) -> bool:
        if isinstance(value, ir.Expr) and value.op == "call":
            callee = self.typeof(value.func.name)
            return isinstance(callee, PrimitiveType) and callee.primitive.stable
        return isinstance(value, ir.Arg | ir.Const)
