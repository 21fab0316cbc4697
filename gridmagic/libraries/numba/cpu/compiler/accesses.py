"""Show every read and write of an array or a record to the tracer."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, errors, ir
from numba.np import arrayobj
from numba.np.numpy_support import as_dtype

from gridmagic.engine import machine
from gridmagic.engine.program import Site
from gridmagic.engine.tracing import shadow
from gridmagic.libraries.numba.cpu.compiler.bounds import (
    BoundsEmitter,
    index_variable,
    is_numbas,
    key_of,
    unwrapped,
)
from gridmagic.libraries.numba.cpu.compiler.emitter import WORD
from gridmagic.libraries.numba.cpu.compiler.refusal import UnsupportedError
from gridmagic.libraries.numba.subscripts import array_name

_TRACER = llvm.FunctionType(llvm.VoidType(), [WORD] * 6).as_pointer()

_VIEWS = {"reshape", "ravel", "view", "transpose", "len", "isinstance", "size", "shape", "ndim"}
_VIEWS |= {"zip", "enumerate", "iter"}
"""Functions and methods that touch no element of the arrays that they are given."""
_KINDS = dict.fromkeys(["sum", "prod", "mean", "var", "std", "min", "max", "item"], shadow.READ)
_KINDS |= dict.fromkeys(["argmin", "argmax", "any", "all", "to_fixed_tuple"], shadow.SWEEP_READ)
"""What the others do to every element. Any that is not listed may have written them."""
_UNCHECKED = {"take", "put", "itemset", "as_strided", "carray", "farray"}
"""Functions and methods that index inside Numba, where no check reaches."""

_MEMORY = (types.Buffer, types.Record, types.NumpyFlatType, types.ArrayIterator)

_OWN_STATE = (
    "Each thread needs its own state: create as many as the launch has threads, "
    "and pass each thread's own global index."
)

_before_store = np.empty(2**20, np.uint8)
"""What a slice held before it is assigned to. A larger slice counts as unchanged past this size."""


class AccessEmitter(BoundsEmitter):
    """Lowers reads and writes of arrays and records."""

    def pre_lower(self) -> None:
        super().pre_lower()
        self._tracer = self.read("tracer")
        self._tracing = self.is_set(self._tracer)

    def trace(self, pointer: Any, kind: int, size: int | None = None, matters: Any = None) -> None:
        """Show an access to the tracer, if there is one. ``matters`` emits its last argument."""
        size = self.context.get_abi_sizeof(pointer.type.pointee) if size is None else size
        with self.rarely(self._tracing):
            own = WORD(self.site("other", self._indexed).number)
            args = [
                WORD(machine.ADDRESS),
                self.builder.ptrtoint(pointer, WORD),
                WORD(size),
                self.read("caller") if self.in_library else own,
                WORD(kind),
                WORD(0) if matters is None else self.builder.zext(matters(), WORD),
            ]
            self.builder.call(self.builder.inttoptr(self._tracer, _TRACER), args)

    def may_access(self, inst: Any) -> bool:
        """Whether a statement may itself read or write the elements of an array or a record."""
        if isinstance(inst, ir.SetItem | ir.StaticSetItem | ir.SetAttr):
            return self._is_memory(inst.target)
        expr = inst.value if isinstance(inst, ir.Assign) else None
        if not isinstance(expr, ir.Expr):
            return False
        if expr.op == "call":
            callee = self.typeof(expr.func.name)
            if isinstance(callee, types.Dispatcher | types.RecursiveCall):
                return False
            return _name_of_callee(callee) not in _VIEWS and any(
                map(self._is_memory, expr.list_vars())
            )
        result = self.typeof(inst.target.name)
        if expr.op == "getattr":
            owner = unwrapped(self.typeof(expr.value.name))
            return isinstance(owner, types.Record) and not isinstance(result, _MEMORY)
        reads = expr.op in ("getitem", "static_getitem", "iternext", "exhaust_iter")
        return reads and self._is_memory(expr.value) and not isinstance(result, _MEMORY)

    def _is_memory(self, variable: Any) -> bool:
        type_ = unwrapped(self.typeof(variable.name))
        return isinstance(type_.this if isinstance(type_, types.BoundFunction) else type_, _MEMORY)

    def fence(self) -> None:
        """Show a fence to the tracer."""
        self.facts.fences = True
        self.trace(cgutils.voidptr_t(None), shadow.FENCE)

    def lower_expr(self, resty: Any, expr: Any) -> Any:
        if expr.op in ("getitem", "static_getitem", "getattr"):
            return self._lower_read(resty, expr)
        if expr.op == "iternext":
            pair = super().lower_expr(resty, expr)
            with self.builder.if_then(self.context.pair_second(self.builder, pair, resty)):
                self._trace_iteration(*self._operand(expr.value))
            return pair
        if expr.op == "exhaust_iter" and getattr(self.typeof(expr.value.name), "ndim", 0) == 1:
            self._sweep(expr.value, shadow.READ)
        elif expr.op == "inplace_binop" and isinstance(resty, types.Array):
            raise errors.TypingError(
                "A kernel cannot do arithmetic on a whole array. Index it: a[i] += x.", loc=self.loc
            )
        elif expr.op == "binop":
            self._sweep(expr.lhs, shadow.SWEEP_READ)
            self._sweep(expr.rhs, shadow.SWEEP_READ)
        elif expr.op == "call":
            self._sweep_call(expr)
            self._name_caller(expr)
        return super().lower_expr(resty, expr)

    def lower_inst(self, inst: Any) -> None:
        if not isinstance(inst, ir.SetItem | ir.StaticSetItem | ir.SetAttr):
            super().lower_inst(inst)
            return
        with self._droppable():
            self._lower_write(inst)

    def _lower_write(self, inst: Any) -> None:
        owner_type, owner = self._operand(inst.target)
        self._read_record(inst.value)
        if isinstance(owner_type, types.Record):
            pointer, size = self._field_of(owner_type, owner, inst)
            value_type, value = self._operand(inst.value)
            if isinstance(value_type, types.Array):  # Numba copies as much as the field holds.
                last = WORD(size // as_dtype(value_type.dtype).itemsize - 1)
                self._check_flat(self._proxy(value_type, value), last, inst.value)
            with self._storing(pointer, size):
                super().lower_inst(inst)
        elif found := self._subscript(inst.target, inst):
            array_type, pointer = found
            value = self._cast_var(inst.value, array_type.dtype)
            with self._storing(pointer, self.context.get_abi_sizeof(pointer.type.pointee)):
                arrayobj.store_item(self.context, self.builder, array_type, value, pointer)
        elif isinstance(owner_type, types.Array) and not isinstance(inst, ir.SetAttr):
            self._sweep(inst.value, shadow.SWEEP_READ)
            with self._storing_slice(owner_type, owner, index_variable(inst)):
                super().lower_inst(inst)
        else:
            super().lower_inst(inst)

    def _name_caller(self, call: Any) -> None:
        """Have what one of Numba's device functions does reported at the line that calls it."""
        callee = getattr(self.typeof(call.func.name), "dispatcher", None)
        if callee and is_numbas(callee.py_func.__code__.co_filename) and not self.in_library:
            arrays = [each for each in call.args if isinstance(self.typeof(each.name), types.Array)]
            advice = _OWN_STATE if callee.py_func.__module__.endswith(".random") else ""
            name = array_name(self.func_ir, arrays[0]) if arrays else ""
            self.write("caller", Site.at(self.loc, "other", name, advice=advice).number)

    def _lower_read(self, resty: Any, expr: Any) -> Any:
        if isinstance(unwrapped(self.typeof(expr.value.name)), types.Record):
            if not isinstance(resty, types.Array | types.Record | types.BoundFunction):
                pointer, size = self._field_of(*self._operand(expr.value), expr)
                self.trace(pointer, shadow.READ, size)
        elif found := self._subscript(expr.value, expr):
            array_type, pointer = found
            if not isinstance(array_type.dtype, types.Record):  # A record is only a reference.
                self.trace(pointer, shadow.READ)
            value = arrayobj.load_item(self.context, self.builder, array_type, pointer)
            return self.context.cast(self.builder, value, array_type.dtype, resty)
        return super().lower_expr(resty, expr)

    def _trace_iteration(self, type_: Any, value: Any) -> None:
        """Trace the elements that an iterator has just yielded."""
        if isinstance(type_, types.EnumerateType):
            inner = self.context.make_helper(self.builder, type_, value).iter
            self._trace_iteration(type_.source_type, inner)
        elif isinstance(type_, types.ZipType):
            for position, source in enumerate(type_.source_types):
                self._trace_iteration(source, self.builder.extract_value(value, position))
        elif isinstance(type_, types.ArrayIterator) and isinstance(
            type_.yield_type, types.Number | types.Boolean
        ):
            iterator = self.context.make_helper(self.builder, type_, value)
            index = self.builder.sub(self.builder.load(iterator.index), WORD(1))
            array = self._proxy(type_.array_type, iterator.array)
            pointer = cgutils.get_item_pointer(
                self.context, self.builder, type_.array_type, array, [index]
            )
            self.trace(pointer, shadow.READ)

    @contextmanager
    def _storing(self, pointer: Any, size: int) -> Iterator[None]:
        """Trace the store that is emitted inside, and whether it changes the memory."""
        content = self.builder.bitcast(pointer, llvm.IntType(8 * max(size, 1)).as_pointer())
        changed: Callable[[], Any] | None = None
        if 0 < size <= 64:
            before = self.builder.load(content, align=1)

            def changed() -> Any:
                return self.builder.icmp_unsigned("!=", before, self.builder.load(content, align=1))

        yield
        self.trace(pointer, shadow.WRITE, size, changed)

    def _field_of(self, record_type: Any, record: Any, node: Any) -> tuple[Any, int]:
        """Return the address and size of the field that a node names."""
        key = key_of(node)
        if isinstance(key, ir.Var):
            key = getattr(self.typeof(key.name), "literal_value", None)
        name = list(record_type.fields)[key] if isinstance(key, int) else key
        if name not in record_type.fields:
            return record, record_type.size
        size = as_dtype(record_type.typeof(name)).itemsize
        return cgutils.pointer_add(self.builder, record, record_type.offset(name)), size

    def _read_record(self, variable: Any) -> None:
        type_ = self.typeof(variable.name)
        if isinstance(type_, types.Record):  # Its padding is never written, so this is no READ.
            self.trace(self.loadvar(variable.name), shadow.SWEEP_READ, type_.size)

    def _sweep_call(self, call: Any) -> None:
        """Account for a call into Numba's own library, whose accesses are not seen one by one."""
        callee = self.typeof(call.func.name)
        if not isinstance(callee, types.Function | types.BoundFunction):
            return
        key = callee.typing_key
        name = _name_of_callee(callee)
        module = str(getattr(key, "__module__", "")).partition(".")[0]
        users = isinstance(key, FunctionType) and module not in ("numba", "numpy")
        arrays = [each for each in call.args if isinstance(self.typeof(each.name), types.Array)]
        if name in _UNCHECKED or (users and arrays):  # An @overload is compiled by Numba alone.
            raise UnsupportedError(name, self.loc)
        if isinstance(key, np.ufunc) and len(call.args) > key.nin and arrays:
            self._check_broadcast(arrays)
            for position, variable in enumerate(call.args):
                self._sweep(variable, shadow.SWEEP_READ if position < key.nin else shadow.WRITE)
        elif name not in _VIEWS:
            for variable in call.list_vars():
                self._sweep(variable, _KINDS.get(name, shadow.SWEEP_WRITE))

    @contextmanager
    def _storing_slice(self, array_type: Any, array: Any, index: Any) -> Iterator[None]:
        """Trace the store to a slice that is emitted inside, and which elements it changes."""
        index_type, value = self._operand(index)
        if isinstance(index_type, types.StringLiteral):
            yield
            self._sweep_value(array_type, array, shadow.SWEEP_WRITE)
            return
        builder, typing = self.builder, self.context.typing_context
        getitem = typing.resolve_value_type(operator.getitem)
        signature = getitem.get_call_type(typing, (array_type, index_type), {})
        value = self.context.cast(builder, value, index_type, signature.args[1])
        view = self.context.get_function(getitem, signature)(builder, (array, value))
        type_ = signature.return_type
        if not isinstance(type_, types.Array):
            yield
            return
        size = self.context.get_abi_sizeof(self.context.get_data_type(type_.dtype))
        content = llvm.IntType(8 * min(max(size, 1), 64)).as_pointer()

        def kept(number: Any) -> tuple[Any, Any]:
            """Return whether an element has room in the copy, and where that is."""
            fits = builder.icmp_unsigned("<", number, WORD(len(_before_store) // max(size, 1)))
            offset = builder.select(fits, builder.mul(number, WORD(size)), WORD(0))
            address = builder.add(WORD(_before_store.ctypes.data), offset)
            return fits, builder.inttoptr(address, content)

        def load(pointer: Any) -> Any:
            return builder.load(builder.bitcast(pointer, content), align=1)

        with self._each_traced(type_, view) as (pointer, number):
            fits, copy = kept(number)
            with builder.if_then(fits):
                builder.store(load(pointer), copy, align=1)
        yield
        self.count_work(self._proxy(type_, view).nitems)
        with self._each_traced(type_, view) as (pointer, number):
            fits, copy = kept(number)
            changed = builder.and_(fits, builder.icmp_unsigned("!=", load(copy), load(pointer)))
            self.trace(pointer, shadow.WRITE, size, lambda: changed)

    def _sweep(self, variable: Any, kind: int) -> None:
        type_ = self.typeof(variable.name)
        type_ = type_.this if isinstance(type_, types.BoundFunction) else type_
        if isinstance(type_, types.Array):
            self._sweep_value(type_, self.loadvar(variable.name), kind)

    def _sweep_value(self, type_: Any, array: Any, kind: int) -> None:
        if not isinstance(type_, types.Array):
            return
        if kind == shadow.READ and isinstance(type_.dtype, types.Record):
            kind = shadow.SWEEP_READ
        self.count_work(self._proxy(type_, array).nitems)
        with self._each_traced(type_, array) as (pointer, _):
            self.trace(pointer, kind)

    @contextmanager
    def _each_traced(self, type_: Any, array: Any) -> Iterator[tuple[Any, Any]]:
        """Under a tracer, run the code inside with each element's address and number."""
        builder, proxy = self.builder, self._proxy(type_, array)
        with self.rarely(self._tracing):
            shape = cgutils.unpack_tuple(builder, proxy.shape)
            with cgutils.loop_nest(builder, shape, WORD) as indices:
                number = WORD(0)
                for index, length in zip(indices, shape, strict=True):
                    number = builder.add(builder.mul(number, length), index)
                yield cgutils.get_item_pointer(self.context, builder, type_, proxy, indices), number


def _name_of_callee(callee: Any) -> str:
    key = getattr(callee, "typing_key", None)
    name = str(getattr(key, "__name__", key[-1] if isinstance(key, tuple) else key))
    return name.rpartition(".")[2]
