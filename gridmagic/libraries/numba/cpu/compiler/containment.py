"""Guard the places where a kernel could crash the process without any bad index."""

from __future__ import annotations

import ctypes
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, ir

from gridmagic.engine.program import Site
from gridmagic.libraries.numba.cpu.compiler import overloads
from gridmagic.libraries.numba.cpu.compiler.emitter import WORD
from gridmagic.libraries.numba.cpu.compiler.pausing import PausingEmitter
from gridmagic.libraries.numba.cpu.compiler.refusal import UnsupportedError

MAX_STACK_BYTES = 2**20
"""How much of the C stack recursion may take. Every platform's Python has about twice that."""

_DOUBLE = llvm.DoubleType()
_HARMFUL_OPERATIONS = ("sdiv", "udiv", "srem", "urem", "atomicrmw", "cmpxchg")
_HARMFUL_INTRINSICS = ("llvm.nvvm.", "llvm.mem", "llvm.trap", "llvm.debugtrap")

_stack_start = ctypes.c_int64()
"""Where the stack stood when the running thread began to recurse."""


class ContainingEmitter(PausingEmitter):
    """Ends the launch with a Python exception wherever Numba's code would fault."""

    def lower_inst(self, inst: Any) -> None:
        node = inst.value if isinstance(inst, ir.Assign) else inst
        if isinstance(node, ir.Inst) and not isinstance(node, ir.Del):
            for variable in node.list_vars():
                self._check_assigned(variable)
        super().lower_inst(inst)

    def lower_call(self, resty: Any, expr: Any) -> Any:
        callee = self.typeof(expr.func.name)
        if isinstance(callee, types.RecursiveCall):
            self._check_stack()
        elif isinstance(callee, types.Function | types.BoundFunction):
            if overloads.is_users(key := callee.typing_key):
                return self._lower_users_llvm(key.__name__, resty, expr)
            if key in ("array.reshape", np.reshape):
                self._check_shape(self._integers_of(expr))
            elif key is range and len(integers := self._integers_of(expr)) == 3:
                self._check_range(*integers)
        return super().lower_call(resty, expr)

    def _lower_users_llvm(self, name: str, resty: Any, expr: Any) -> Any:
        """Emit an ``@intrinsic`` or a ``lower_builtin``, if all that it does is compute a value."""
        block, start = self.builder.block, len(self.builder.block.instructions)
        result = super().lower_call(resty, expr)
        emitted = block.instructions[start:]
        if self.builder.block is not block or not all(map(_is_harmless, emitted)):
            raise UnsupportedError(f"{name}, whose LLVM code does more than arithmetic", self.loc)
        return result

    def _check_assigned(self, variable: Any) -> None:
        """A record or an iterator that no path has assigned is made of null pointers."""
        if isinstance(self.typeof(variable.name), types.Record | types.IteratorType):
            pointers = self._pointers_in(self.loadvar(variable.name))
            if nulls := [cgutils.is_null(self.builder, pointer) for pointer in pointers]:
                name = "a variable" if variable.is_temp else variable.unversioned_name
                unassigned = reduce(self.builder.and_, nulls)
                self._end_if(unassigned, UnboundLocalError, f"uses {name} before it is assigned")

    def _check_shape(self, lengths: list[Any]) -> None:
        """Numba multiplies a new shape's lengths in 64 bits, and trusts the product."""
        floats = [self.builder.sitofp(length, _DOUBLE) for length in lengths]
        size = reduce(self.builder.fmul, floats * 2, _DOUBLE(1))  # Squared, since one may be -1.
        huge = self.builder.fcmp_ordered(">", size, _DOUBLE(2.0**120))
        self._end_if(huge, OverflowError, "gives a shape whose size overflows")

    def _check_range(self, start: Any, stop: Any, step: Any) -> None:
        """Numba divides the distance by the step, and a quotient that overflows is a trap."""
        builder, integer = self.builder, step.type
        overflows = builder.and_(
            builder.icmp_signed(
                "==", builder.sub(stop, start), integer(-(2 ** (integer.width - 1)))
            ),
            builder.icmp_signed("==", step, integer(-1)),
        )
        self._end_if(overflows, OverflowError, "gives a range whose length overflows")

    def _check_stack(self) -> None:
        builder, cell = self.builder, self.cell(_stack_start)
        here = builder.ptrtoint(cgutils.alloca_once(builder, WORD), WORD)
        start = builder.select(self.is_set(self.read("depth")), builder.load(cell), here)
        builder.store(start, cell)
        deep = builder.icmp_signed(">", builder.sub(start, here), WORD(MAX_STACK_BYTES))
        self._end_if(deep, RecursionError, f"recurses beyond {MAX_STACK_BYTES:,} bytes of stack")

    def _end_if(self, condition: Any, error: type[Exception], predicate: str) -> None:
        with self.rarely(condition):
            message = f"{Site.at(self.loc).where} {predicate}"
            python = self.context.get_python_api(self.builder)
            python.err_set_string(f"PyExc_{error.__name__}", message)
            self.call_conv.return_exc(self.builder)

    def _integers_of(self, call: Any) -> list[Any]:
        """Return the integers among a call's arguments and in its tuples."""
        signature = self.fndesc.calltypes[call]
        callee = self.typeof(call.func.name)
        values = self.fold_call_args(callee, signature, call.args, call.vararg, call.kws)
        found = []
        for type_, value in zip(signature.args, values, strict=True):
            if isinstance(type_, types.BaseTuple):
                found += cgutils.unpack_tuple(self.builder, value, len(type_))
            elif isinstance(type_, types.Integer):
                found.append(value)
        return found

    def _pointers_in(self, value: Any) -> list[Any]:
        if isinstance(value.type, llvm.LiteralStructType):
            members = cgutils.unpack_tuple(self.builder, value, len(value.type.elements))
            return [each for member in members for each in self._pointers_in(member)]
        return [value] if isinstance(value.type, llvm.PointerType) else []


def _is_harmless(instruction: Any) -> bool:
    if isinstance(instruction, llvm.CallInstr):
        callee = getattr(instruction.callee, "name", "")  # Inline assembly has none.
        return callee.startswith("llvm.") and not callee.startswith(_HARMFUL_INTRINSICS)
    if isinstance(instruction, llvm.LoadInstr | llvm.StoreInstr):
        pointer = instruction.operands[-1]
        return isinstance(getattr(pointer, "pointer", pointer), llvm.AllocaInstr)
    return instruction.opname not in _HARMFUL_OPERATIONS
