"""Let a thread pause at a barrier, at any depth of calls, and go on later.

A primitive that waits sets ``paused``. Each function on the way out sees that, pushes its live
variables onto the thread's stack, and returns. The scheduler later calls the kernel again with
``paused`` still set: each function pops its variables and repeats the call it was in, until the
primitive clears the flag and gives its result.

A thread that has long polled memory in a ``while`` loop pauses in the same way, before the poll,
so that the thread which it waits for can run.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from llvmlite import ir as llvm
from numba import types
from numba.core import analysis, cgutils, ir

from gridmagic.engine import scheduler
from gridmagic.engine.program import Site
from gridmagic.libraries.numba.cpu.compiler.accesses import AccessEmitter
from gridmagic.libraries.numba.cpu.compiler.emitter import WORD
from gridmagic.libraries.numba.cpu.compiler.primitives import PrimitiveType

PATIENCE = 1024
"""How often a block's threads poll in vain before they start to give way."""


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

    def pause(self, operation: int, mask: Any = -1, value: Any = 0, operand: Any = 0) -> Any:
        """Emit a wait for the scheduler, and return its answer."""
        self.facts.pauses = True
        self.facts.uses_warps |= operation >= scheduler.ACTIVE_MASK
        self.facts.cooperative |= operation == scheduler.GRID_SYNC
        self.write("paused", self.builder.xor(self.read("paused"), WORD(1)))
        request = {"operation": operation, "mask": mask, "value": value, "operand": operand}
        for field, content in request.items():
            self.write(field, content)
        self.write("site", Site.at(self.loc).number)
        return self.read("result")

    def lower_function_body(self) -> Any:
        self._frames: list[_Frame] = []
        self.facts.polls = bool(self._polls)
        if self._pausing:  # Values that Numba keeps in registers would not survive a pause.
            self._singly_assigned_vars.clear()
        self.builder.position_at_end(super().lower_function_body())
        if self._frames:
            self._emit_resumption()
        return self.builder.basic_block

    def lower_inst(self, inst: Any) -> None:
        if inst in self._spins:
            self._give_way(inst)
        if not self._has(inst, "pauses"):
            super().lower_inst(inst)
            return
        self.statement = inst
        with self._resumable(inst):
            result = self.lower_assign(self.typeof(inst.target.name), inst)
        self.storevar(result, inst.target.name)

    def _give_way(self, inst: Any) -> None:
        self.facts.spins = True
        with self._resumable(inst):
            impatient = self.builder.icmp_signed(">", self.read("polls"), WORD(PATIENCE))
            resuming = self.is_set(self.read("paused"))
            with self.rarely(self.builder.or_(impatient, resuming)):
                self.pause(scheduler.READY)
                self.write("gave_way", self.builder.or_(self.read("gave_way"), self.read("paused")))

    @contextmanager
    def _resumable(self, inst: Any) -> Iterator[None]:
        """Leave the function if the code emitted inside pauses, and come back to that code."""
        call = self.builder.append_basic_block("pausing")
        self.builder.branch(call)
        self.builder.position_at_end(call)
        yield
        with self.builder.if_then(self.is_set(self.read("paused"))):
            self._emit_pause(call, inst)

    def _emit_pause(self, call: Any, inst: Any) -> None:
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
        self.write("caller", Site.at(self.loc).number)
        self.add("work", self.builder.load(self._turns))
        self.call_conv.return_native_none(self.builder)

        self._frames.append(_Frame(call, saved, recomputed, layout, size))
        callee = self.callee_facts(inst.value)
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
        graph = analysis.compute_cfg_from_blocks(self.func_ir.blocks)
        uses = analysis.compute_use_defs(self.func_ir.blocks)
        live_in = analysis.compute_live_map(graph, self.func_ir.blocks, uses.usemap, uses.defmap)
        found = {}
        for label, block in self.blocks.items():
            live = {name for successor, _ in graph.successors(label) for name in live_in[successor]}
            for inst in reversed(block.body):
                assigns = isinstance(inst, ir.Assign)
                live = (live - {inst.target.name} if assigns else live) | names_read(inst)
                if inst in self._spins or self._has(inst, "pauses"):
                    found[inst] = live
        return found

    @cached_property
    def _polls(self) -> set[Any]:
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
        """Those of the polls that are in a ``while`` loop."""
        return self._polls & {
            inst
            for loop in self.loops
            if not any(self.blocks[loop.header].find_exprs("iternext"))
            for label in loop.body
            for inst in self.blocks[label].body
        }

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


def names_read(inst: Any) -> set[str]:
    """Return the variables that a statement reads."""
    node = inst.value if isinstance(inst, ir.Assign) else inst
    read = node.list_vars() if isinstance(node, ir.Inst) else [node]
    return {each.name for each in read if isinstance(each, ir.Var)}
