"""Numba's lowering, with access to the machine, calls to Python, and primitives."""

from __future__ import annotations

import ctypes
import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, errors, ir, ir_utils, lowering

from gridmagic.engine import machine
from gridmagic.engine.limits import MAX_DEPTH
from gridmagic.engine.program import Declaration, Facts, Site
from gridmagic.engine.scheduler import WORK_PER_HEARTBEAT
from gridmagic.libraries.numba.cpu.compiler import captured, overloads
from gridmagic.libraries.numba.cpu.compiler.context import STAY_HALF
from gridmagic.libraries.numba.cpu.compiler.half import HALF, Half
from gridmagic.libraries.numba.cpu.compiler.primitives import LOWERED_APART, PrimitiveType
from gridmagic.libraries.numba.cpu.compiler.refusal import UnsupportedError

WORD = llvm.IntType(64)
INT32 = llvm.IntType(32)


class Emitter(lowering.Lower):  # type: ignore[misc]
    """Lowers one function. ``facts`` goes into its compile result."""

    def init(self) -> None:
        super().init()
        self.facts = self.metadata["facts"] = Facts()
        self.metadata["captured"] = {}
        self.context.make_constant_array = partial(captured.constant_array, self)
        self.statement: Any = None
        self.declared: dict[Any, Declaration] = {}
        """The array that each statement declares."""
        self._recursion: Any = None

    def setup_function(self, fndesc: Any) -> None:
        super().setup_function(fndesc)
        self.builder = _Builder(self.entry_block)
        self._turns = cgutils.alloca_once_value(self.builder, WORD(0))
        """Turns of this call's loops that are not yet part of the machine's ``work``."""
        self._told: dict[Any, Any] = {}
        """Where values of each layout are put for Python to read."""

    def read(self, field: str) -> Any:
        return self.builder.load(self._field(field))

    def write(self, field: str, value: Any) -> None:
        self.builder.store(_word(value), self._field(field))

    def add(self, field: str, amount: Any) -> Any:
        total = self.builder.add(self.read(field), _word(amount))
        self.write(field, total)
        return total

    def cell(self, value: ctypes.c_int64) -> Any:
        """Return a pointer to a number that Python owns."""
        return WORD(ctypes.addressof(value)).inttoptr(WORD.as_pointer())

    def is_set(self, value: Any) -> Any:
        return self.builder.icmp_unsigned("!=", value, value.type(None))

    @contextmanager
    def rarely(self, condition: Any) -> Iterator[None]:
        with self.builder.if_then(condition, likely=False):
            yield

    def call_intrinsic(self, name: str, result: Any, args: Sequence[Any]) -> Any:
        """Call an LLVM intrinsic or a function of the C library."""
        signature = llvm.FunctionType(result, [arg.type for arg in args])
        return self.builder.call(cgutils.get_or_insert_function(self.module, signature, name), args)

    def tell_host(self, site: Site | None, values: Sequence[Any] = ()) -> None:
        """Call Python, and abandon the launch if it raises."""
        if values:
            packed = cgutils.make_anonymous_struct(self.builder, values)
            if packed.type not in self._told:
                self._told[packed.type] = cgutils.alloca_once(self.builder, packed.type)
            self.builder.store(packed, address := self._told[packed.type])
            self.write("values", self.builder.ptrtoint(address, WORD))
        with self.rarely(self.host_raises(site.number if site else 0)):
            self.call_conv.return_exc(self.builder)

    def host_raises(self, site_number: Any) -> Any:
        """Call Python, and return whether it has raised."""
        self.write("event", site_number)
        return machine.emit_host_call(self.context, self.builder, self.read("host"))

    def count_work(self, amount: Any) -> None:
        """Let Python in once enough has been done, so that any launch can be interrupted."""
        with self.rarely(self._is_due(self.add("work", amount))):
            self.tell_host(None)

    def _is_due(self, work: Any) -> Any:
        return self.builder.icmp_signed(">=", work, WORD(WORK_PER_HEARTBEAT))

    def callee_facts(self, call: Any) -> Facts | None:
        """Return the facts of the device function that an expression calls, if it calls one."""
        return self._callee_metadata(call).get("facts")

    def _callee_metadata(self, call: Any) -> dict[str, Any]:
        callee = self.typeof(call.func.name)
        if not isinstance(callee, types.Dispatcher):
            return {}
        compiled = callee.dispatcher.overloads[tuple(self.fndesc.calltypes[call].args)]
        return compiled.metadata  # type: ignore[no-any-return]

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        if block in self._loop_headers:
            turns = self.builder.add(self.builder.load(self._turns), WORD(1))
            self.builder.store(turns, self._turns)
            with self.rarely(self._is_due(turns)):
                self.builder.store(WORD(0), self._turns)
                self.tell_host(None)

    @cached_property
    def loops(self) -> list[Any]:
        return list(self.func_ir.variable_lifetime.cfg.loops().values())

    @cached_property
    def _loop_headers(self) -> set[Any]:
        return {self.blocks[loop.header] for loop in self.loops}

    def post_lower(self) -> None:
        super().post_lower()
        if self._recursion and (self.facts.pauses or self.facts.declarations):
            raise UnsupportedError("recursion with barriers or local arrays", self._recursion)

    def lower_inst(self, inst: Any) -> None:
        self.statement = inst
        if isinstance(inst, ir.Return) and self.loops:
            self.count_work(self.builder.load(self._turns))
        super().lower_inst(inst)

    def lower_expr(self, resty: Any, expr: Any) -> Any:
        if isinstance(resty, PrimitiveType) and resty.bound and expr.op == "getattr":
            return self._cast_var(expr.value, *resty.bound)
        signature = self.fndesc.calltypes.get(expr)
        if signature and signature.return_type == types.float64 and self._is_arithmetic(expr):
            self.facts.float64 = self.facts.float64 or Site.at(self.loc)
        if signature and signature.return_type == HALF and self._function_of(expr) in STAY_HALF:
            self.fndesc.calltypes.pop(expr)
            self.fndesc.calltypes[expr] = signature.replace(return_type=types.float32)
            result = super().lower_expr(types.float32, expr)
            rounded = self.context.cast(self.builder, result, types.float32, HALF)
            return self.context.cast(self.builder, rounded, HALF, resty)
        return super().lower_expr(resty, expr)

    def _is_arithmetic(self, expr: Any) -> bool:
        """Whether the user's code computes at run time, with an operator or with ``math``."""
        if expr.op == "call":
            callee = self.typeof(expr.func.name)
            module = getattr(self._function_of(expr), "__module__", None)
            operands = expr.args if module == "math" or callee.name.startswith("math.") else []
        else:
            operands = [expr.lhs, expr.rhs] if expr.op in ("binop", "inplace_binop") else []
        found = (ir_utils.guard(ir_utils.get_definition, self.func_ir, each) for each in operands)
        varies = not all(isinstance(each, ir.Const | ir.Global | ir.FreeVar) for each in found)
        return varies and overloads.is_users(self.func_ir.func_id.func)

    def _function_of(self, expr: Any) -> object:
        if expr.op == "call":
            return getattr(self.typeof(expr.func.name), "typing_key", None)
        return expr.fn if expr.op in ("binop", "inplace_binop", "unary") else None

    def lower_call(self, resty: Any, expr: Any) -> Any:
        callee = self.typeof(expr.func.name)
        if special := LOWERED_APART.get(self._function_of(expr)):
            signature = self.fndesc.calltypes[expr]
            values = self.fold_call_args(callee, signature, expr.args, expr.vararg, expr.kws)
            if (result := special(self, signature, *values)) is not None:
                return self.context.cast(self.builder, result, signature.return_type, resty)
        if isinstance(callee, PrimitiveType):
            return self._lower_primitive(callee, resty, expr)
        if isinstance(callee, types.RecursiveCall):
            return self._lower_recursion(callee, resty, expr)
        if facts := self.callee_facts(expr):
            self.facts.include(facts)
            self.metadata["captured"] |= self._callee_metadata(expr)["captured"]
        return super().lower_call(resty, expr)

    def _lower_primitive(self, callee: PrimitiveType, resty: Any, expr: Any) -> Any:
        given = [(owner, self.loadvar(expr.func.name)) for owner in callee.bound]
        given += self._arguments(expr.args, expr.vararg)
        keywords = {name: self.typeof(variable.name) for name, variable in expr.kws}
        signature, emit = callee.resolve([type_ for type_, _ in given], keywords)
        values = []
        if not callee.primitive.stable:
            named = dict(expr.kws)
            code = callee.primitive.typer.__code__
            in_order = [named[name] for name in code.co_varnames if name in named]
            given += self._arguments(in_order, None)
            values = [
                self.context.cast(self.builder, value, type_, wanted)
                for (type_, value), wanted in zip(given, signature.args, strict=True)
            ]
        result = emit(self, *values)
        if signature.return_type == types.none:
            result = self.context.get_dummy_value()
        return self.context.cast(self.builder, result, signature.return_type, resty)

    def _lower_recursion(self, callee: Any, resty: Any, expr: Any) -> Any:
        if callee.dispatcher_type.dispatcher.py_func is not self.func_ir.func_id.func:
            raise UnsupportedError("mutual recursion", self.loc)
        self._recursion = self.loc
        self.count_work(1)
        with self.rarely(self.builder.icmp_signed(">", self.add("depth", 1), WORD(MAX_DEPTH))):
            self.tell_host(Site.at(self.loc, "recursion"))
        result = super().lower_call(resty, expr)
        self.add("depth", -1)
        return result

    def lower_print(self, inst: ir.Print) -> None:
        """Print as a GPU does, which is as C's ``printf`` does."""
        formats = []
        leaves: list[tuple[str, Any]] = []
        for position, (type_, value) in enumerate(self._arguments(inst.args, inst.vararg)):
            constant = inst.consts.get(position)
            known = types.literal(constant) if isinstance(constant, str) else type_
            formats.append(self._format(known, value, leaves))
        layout = "".join(code for code, _ in leaves)
        site = Site.at(self.loc, "print", " ".join(formats) + "\n", layout)
        self.tell_host(site, [value for _, value in leaves])

    def _format(self, type_: Any, value: Any, leaves: list[tuple[str, Any]]) -> str:
        if isinstance(type_, types.StringLiteral):
            return str(type_.literal_value).replace("%", "%%")
        if isinstance(type_, types.BaseTuple):
            items = zip(type_, cgutils.unpack_tuple(self.builder, value, len(type_)), strict=True)
            inner = ", ".join(self._format(*item, leaves) for item in items)
            return f"({inner}{',' * (len(type_) == 1)})"
        if isinstance(type_, types.Boolean):
            code, wide, text = "?7x", types.int64, "%s"
        elif isinstance(type_, types.Integer):
            code, wide, text = (
                ("q", types.int64, "%d") if type_.signed else ("Q", types.uint64, "%d")
            )
        elif isinstance(type_, types.Float | Half):
            code, wide, text = "d", types.float64, "%f"
        else:
            raise errors.TypingError(
                f"A kernel prints only real numbers, tuples and fixed text, not {type_}.",
                loc=self.loc,
            )
        leaves.append((code, self.context.cast(self.builder, value, type_, wide)))
        return text

    def _arguments(self, variables: Sequence[Any], starred: Any) -> list[tuple[Any, Any]]:
        """Return the type and value of each of a call's positional arguments."""
        plain = ((self.typeof(each.name), self.loadvar(each.name)) for each in variables)
        if starred is None:
            return list(plain)
        type_ = self.typeof(starred.name)
        values = cgutils.unpack_tuple(self.builder, self.loadvar(starred.name), len(type_))
        return list(itertools.chain(plain, zip(type_, values, strict=True)))

    def _field(self, name: str) -> Any:
        offset = getattr(type(machine.STATE), name).offset
        return WORD(machine.ADDRESS + offset).inttoptr(WORD.as_pointer())


class _Builder(llvm.IRBuilder):  # type: ignore[misc]
    """Gives a GPU's results where LLVM leaves them undefined, which no bounds check survives."""

    def store(self, value: Any, ptr: Any, *args: Any, **kwargs: Any) -> Any:
        """Drop the two stores of zeros that Numba makes before it fills a temporary structure.

        LLVM promotes a slot with one store at once, and searches the whole function for any other.
        """
        body, entry = self.block.instructions, self.function.entry_basic_block.instructions
        temporary = isinstance(ptr, llvm.AllocaInstr) and ptr.name.startswith(".")
        if (
            temporary
            and body is not entry
            and body
            and _clears(body[-1], ptr)
            and _clears(entry[-1], ptr)
        ):
            del entry[-1], body[-1]
            self.position_at_end(self.block)
        return super().store(value, ptr, *args, **kwargs)

    def shl(self, lhs: Any, rhs: Any, *args: Any, **kwargs: Any) -> Any:
        return self.select(self._fits(rhs), super().shl(lhs, rhs), lhs.type(0))

    def lshr(self, lhs: Any, rhs: Any, *args: Any, **kwargs: Any) -> Any:
        return self.select(self._fits(rhs), super().lshr(lhs, rhs), lhs.type(0))

    def ashr(self, lhs: Any, rhs: Any, *args: Any, **kwargs: Any) -> Any:
        return super().ashr(lhs, self.select(self._fits(rhs), rhs, rhs.type(rhs.type.width - 1)))

    def fptosi(self, value: Any, type_: Any, name: str = "") -> Any:
        return self._saturate("fptosi", value, type_)

    def fptoui(self, value: Any, type_: Any, name: str = "") -> Any:
        return self._saturate("fptoui", value, type_)

    def freeze(self, value: Any) -> Any:
        """Pin a value that may be undefined, so that a check and a use see the same number."""
        frozen = _Freeze(self.block, value.type, "freeze", [value])
        self._insert(frozen)
        return frozen

    def _fits(self, shift: Any) -> Any:
        return self.icmp_unsigned("<", shift, shift.type(shift.type.width))

    def _saturate(self, operation: str, value: Any, type_: Any) -> Any:
        wide = llvm.IntType(max(type_.width, 16))  # PTX has no narrower registers.
        name = f"llvm.{operation}.sat.{wide}.{value.type.intrinsic_name}"
        signature = llvm.FunctionType(wide, [value.type])
        result = self.call(cgutils.get_or_insert_function(self.module, signature, name), [value])
        return self.trunc(result, type_)


class _Freeze(llvm.Instruction):  # type: ignore[misc]
    def descr(self, buf: list[str]) -> None:
        buf.append(f"freeze {self.type} {self.operands[0].get_reference()}\n")


def _clears(instruction: Any, pointer: Any) -> bool:
    return (
        isinstance(instruction, llvm.StoreInstr)
        and instruction.operands[1] is pointer
        and getattr(instruction.operands[0], "constant", 0) is None
    )


def _word(value: Any) -> Any:
    return WORD(value) if isinstance(value, int) else value
