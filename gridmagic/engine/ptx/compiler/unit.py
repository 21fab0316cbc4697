"""One kernel with the functions and variables that it reaches, as one module of LLVM."""

from __future__ import annotations

import ctypes
import graphlib
from collections.abc import Mapping
from typing import Any

from llvmlite import ir

from gridmagic.engine.limits import MAX_DEPTH, MAX_LOCAL_BYTES
from gridmagic.engine.program import Declaration, Facts, Site
from gridmagic.engine.ptx import addresses, elements
from gridmagic.engine.ptx.addresses import Layout
from gridmagic.engine.ptx.compiler.survey import Survey, call_parts
from gridmagic.engine.ptx.errors import UnsupportedPtxError
from gridmagic.engine.ptx.sources import Sources
from gridmagic.languages.ptx.syntax import Function, Instruction, Module, Name, Storage
from gridmagic.languages.ptx.variables import is_compilers_own, source_name

MAX_OPTIMISED = 4000
"""The most statements that are optimised. LLVM's time for that grows faster than their number."""

_NATIVE_STACK_BYTES = 384 * 1024
"""What recursion may take of the host's stack. A thread on macOS has 512 KB."""


class Unit:
    """What the translations of a kernel's functions share."""

    def __init__(
        self,
        module: Module,
        layout: Layout,
        sources: Sources,
        entry: Function,
        pointers: Mapping[Storage, str],
        *,
        in_step: bool,
    ) -> None:
        """``pointers`` are the parameters that are given arrays, with their names."""
        self.module, self.layout, self.sources, self.in_step = module, layout, sources, in_step
        self.llvm, self.facts = ir.Module(), Facts()
        self.functions: dict[Survey, Any] = {}
        """Those that have been translated, or are being."""
        self.frame_sizes: dict[Survey, int] = {}
        self.sites: dict[object, Site] = {}
        self.subjects = {number: source_name(one.name) for one, number in layout.variables.items()}
        """The name of each origin that has one."""
        self.follows_pointers = False
        """Whether an address may have no known origin."""
        self.scratch = ctypes.create_string_buffer(32)
        """Where an access goes that is dropped."""
        self.locate: Any = None
        """Once compiled, gives the host's address for a kernel's, and the bytes from there on."""

        reached, variables = module.reached(entry.name)
        defined = [function for function in reached if function.body]
        declared = [*variables, *(one for each in defined for one in each.body or ())]
        shared = [one for one in declared if isinstance(one, Storage) and one.space == "shared"]
        if addresses.FIRST_SHARED + len(shared) > addresses.FAR:
            raise UnsupportedPtxError(f"The CPU engine cannot run {len(shared):,} shared arrays.")
        numbers = layout.variables | dict.fromkeys(entry.parameters, addresses.PARAMETERS)
        dynamic = next((i for i, one in enumerate(shared) if not one.size), 0)
        for position, storage in enumerate(shared):  # All dynamic arrays are the same memory.
            numbers[storage] = addresses.FIRST_SHARED + (position if storage.size else dynamic)
        given = {one: number for number, one in enumerate(pointers, layout.first_pointer)}
        self.subjects |= {number: pointers[one] for one, number in given.items()}
        self.optimised = sum(len(one.body or ()) for one in defined) <= MAX_OPTIMISED
        self.surveys = {one.name: Survey(one, numbers, given, in_step=in_step) for one in defined}
        self.entry = self.surveys[entry.name]
        self.depth_limit = self._link()
        """How deep calls may go if there is recursion, and otherwise 0."""

        self.accessed = elements.accessed_types(self.surveys.values())
        self.variables = {
            one: elements.described(one, self.accessed.get(numbers[one]), sources)
            for one in variables
            if one in layout.variables and not is_compilers_own(one.name)
        }
        """The type and shape of each of the user's variables that it reaches."""
        self.shared: dict[int, Declaration] = {}
        for storage in shared:
            if (number := numbers[storage]) not in self.shared:
                accessed = self.accessed.get(number)
                self.shared[number] = elements.declaration(storage, accessed, sources)
                self.subjects[number] = self.shared[number].name
        self.local_size = self.room_for({one: one.local_size for one in self.surveys.values()})
        self.facts.declarations = dict.fromkeys(self.shared.values())
        if self.local_size:
            local = Declaration("local", "local", None, (self.local_size,), self.local_size)
            self.facts.declarations[local] = None

    def room_for(self, sizes: Mapping[Survey, int]) -> int:
        """Return the bytes that the deepest calls take, given what each function takes."""
        called = (size for survey, size in sizes.items() if survey is not self.entry)
        return sum(sizes.values()) + self.depth_limit * max(called, default=0)

    def _link(self) -> int:
        """Find what each call leads to and which functions pause, and return the depth limit."""
        for survey in self.surveys.values():
            calls = (one for one in survey.function.instructions if one.operation == "call")
            survey.callees = {call: self._callees(call) for call in calls}
        graph = {
            survey: {callee for callees in survey.callees.values() for callee in callees}
            for survey in self.surveys.values()
        }
        waiting = [one for one in graph if any(map(one.may_pause, one.function.instructions))]
        while waiting:
            paused = waiting.pop()
            paused.pauses = True
            waiting += (one for one in graph if paused in graph[one] and not one.pauses)
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError:
            called = [one for one in graph if one is not self.entry]
            room = MAX_LOCAL_BYTES - sum(one.local_size for one in graph)
            native = max(128 + 8 * len(one.function.instructions) for one in called)
            local = max(one.local_size for one in called) or 1
            return max(1, min(MAX_DEPTH, room // local, _NATIVE_STACK_BYTES // native))
        return 0

    def _callees(self, call: Instruction) -> list[Survey]:
        if not any(isinstance(operand, Name) for operand in call.operands):
            return []
        results, name, arguments = call_parts(call)
        if not call.scope.find(name):
            direct = self.surveys.get(self.module.aliases.get(name, name))
            return [direct] if direct and not direct.function.is_entry else []
        shape = len(results), len(arguments)
        return [
            survey
            for survey in self.surveys.values()
            if shape == (len(survey.function.results), len(survey.function.parameters))
            and not survey.function.is_entry
        ]
