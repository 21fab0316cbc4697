"""Lower Numba's typed IR with a test before each subscript of an array."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba.cuda import cgutils, types
from numba.cuda.lowering import CUDALower

from gridmagic.languages.postponing import Effects, postponed
from gridmagic.libraries.numba import subscripts
from gridmagic.libraries.numba.guard import ranges
from gridmagic.libraries.numba.guard.reporter import WORD, Reporter, Subscript
from gridmagic.libraries.numba.guard.signs import Signs

_ARITHMETIC = ("binop", "inplace_binop", "unary", "cast", "Var")
_PURE_CALLS = re.compile(r"(?:c?math|builtins)\.|.*\.libdevice\.|cast$")
_SUBSCRIPTS = ("getitem", "static_getitem", "typed_getitem")


@dataclass
class _Index:
    """One integer of a subscript."""

    axis: int
    value: Any
    size: Any
    wraps: bool
    may_wrap_by_mistake: bool = False


class GuardedLower(CUDALower):  # type: ignore[misc]
    """Emits what Numba emits, behind the tests."""

    reporter: Reporter

    def post_lower(self) -> None:
        super().post_lower()
        ranges.state_in(self.function)

    def lower_block(self, block: Any) -> None:
        reordered = copy.copy(block)
        reordered.body = list(postponed(block.body, self._effects_of))
        super().lower_block(reordered)

    def _effects_of(self, statement: Any) -> Effects | None:
        """Let floating-point arithmetic wait, so that no test parts a product from its sum."""
        if statement.is_terminator:
            return None
        if type(statement).__name__ == "Del":
            return Effects(writes=frozenset([statement.value]), can_wait=True)
        names = frozenset(variable.name for variable in statement.list_vars())
        if type(statement).__name__ != "Assign":
            return Effects(names)
        value, target = statement.value, statement.target.name
        operation = getattr(value, "op", type(value).__name__)
        is_pure = operation in _ARITHMETIC or (
            operation == "call" and _PURE_CALLS.match(self._callee(value))
        )
        operands = names - {value.func.name} if operation == "call" else names
        can_wait = (
            bool(is_pure)
            and isinstance(self.typeof(target), types.Float | types.Complex)
            and all(isinstance(self.typeof(name), types.Number) for name in operands)
        )
        return Effects(names, frozenset([target]), can_wait)

    def lower_setitem(self, target_var: Any, index_var: Any, value_var: Any, signature: Any) -> Any:
        def store() -> Any:
            return CUDALower.lower_setitem(self, target_var, index_var, value_var, signature)

        return self._guarded(target_var, index_var, store, None)

    def lower_assign(self, ty: Any, inst: Any) -> Any:
        value = inst.value
        if getattr(value, "op", None) == "call" and self._callee(value).endswith(".shared.array"):
            shape = dict(value.kws).get("shape") or value.args[0]
            if getattr(self.typeof(shape.name), "literal_value", None) == 0:
                self.reporter.dynamic.add(subscripts.array_name(self.func_ir, inst.target))
        return super().lower_assign(ty, inst)

    def lower_expr(self, resty: Any, expr: Any) -> Any:
        def compute() -> Any:
            return CUDALower.lower_expr(self, resty, expr)

        if expr.op in _SUBSCRIPTS:
            index = expr.index_var if expr.op == "static_getitem" else expr.index
            return self._guarded(expr.value, index, compute, resty) if index else compute()
        iterator = self.typeof(expr.value.name) if expr.op == "iternext" else None
        if isinstance(iterator, types.RangeIteratorType):
            return ranges.advanced(self, iterator, self.loadvar(expr.value.name), resty)
        if expr.op == "call":
            name = self._callee(expr)
            if isinstance(getattr(self.typeof(expr.func.name), "typing_key", None), np.ufunc):
                if any(isinstance(self.typeof(each.name), types.Array) for each in expr.args):
                    self._skip("a ufunc on whole arrays")
            elif ".stubs.atomic." in name or ".cache_hints." in name:
                if expr.vararg or len(expr.args) < 2:
                    self._skip("a call with its array or index given indirectly")
                else:
                    index = None if name.endswith("compare_and_swap") else expr.args[1]
                    return self._guarded(expr.args[0], index, compute, resty)
        return compute()

    def _callee(self, call: Any) -> str:
        if isinstance(kind := self.typeof(call.func.name), types.NumberClass):
            return "cast"
        callee = getattr(kind, "typing_key", None)
        return f"{getattr(callee, '__module__', '')}.{getattr(callee, '__qualname__', '')}"

    def _guarded(self, owner: Any, index: Any, access: Callable[[], Any], result_type: Any) -> Any:
        """Lower an access to ``owner[index]``, so that it is made only if that exists."""
        kind = _unwrapped(self.typeof(owner.name))
        if isinstance(kind, types.CPointer):
            self._skip("an access through a pointer")
        if not isinstance(kind, types.Array | types.NumpyFlatType):
            return access()
        name, value = subscripts.array_name(self.func_ir, owner), self._cast_var(owner, kind)
        flat = isinstance(kind, types.NumpyFlatType)
        if flat:
            value, kind = self.context.make_helper(self.builder, kind, value).array, kind.array_type
        array = self.context.make_array(kind)(self.context, self.builder, value)
        shape = [array.nitems] if flat else cgutils.unpack_tuple(self.builder, array.shape)
        indices = self._indices(index, shape, flat)
        if not indices:
            return access()
        signs = {each.axis: each.wraps or flat for each in indices}
        site = Subscript(
            self.loc.filename, self.loc.line, name + ".flat" * flat, flat, len(shape), signs
        )
        dropped = self._test(indices, site, shape, array)
        result = access()
        return self._rejoin(dropped, result, result_type) if dropped else result

    def _indices(self, index: Any, shape: Sequence[Any], flat: bool) -> list[_Index]:
        """Pair each integer of a subscript with its axis. Numba clips a slice by itself."""
        if index is None:
            return [_Index(0, WORD(0), shape[0], False)]
        kind = _unwrapped(self.typeof(index.name))
        kinds = list(kind) if isinstance(kind, types.BaseTuple) else [kind]
        if any(isinstance(each, types.Array | types.Sequence) for each in kinds):
            self._skip("an array that is used as an index")
            return []
        if not any(map(_is_integer, kinds)):
            return []
        value = self._cast_var(index, kind)
        is_tuple = isinstance(kind, types.BaseTuple)
        values = cgutils.unpack_tuple(self.builder, value, len(kinds)) if is_tuple else [value]
        meant = subscripts.meant_negative(self.func_ir, index, len(kinds))
        spanned = sum(each not in (types.none, types.ellipsis) for each in kinds)
        axis, indices = 0, []
        signs = Signs(self.func_ir, self.typeof, self._callee)
        for number, (each, part) in enumerate(zip(kinds, values, strict=True)):
            if _is_integer(each):
                wide = self.context.cast(self.builder, part, each, types.int64)
                wraps = getattr(_unwrapped(each), "signed", True) and not flat
                doubted = wraps and not meant[number] and not signs.never_negative(index, number)
                indices.append(_Index(axis, wide, shape[axis], wraps, doubted))
            axis += len(shape) - spanned if each == types.ellipsis else each != types.none
        return indices

    def _test(
        self, indices: list[_Index], site: Subscript, shape: Sequence[Any], array: Any
    ) -> Any:
        """Go on with good indices. Return the block of a bad one, unless its thread ends."""
        builder, reporter = self.builder, self.reporter
        numbers = [*(each.value for each in indices), *shape]
        outside, inside = map(builder.append_basic_block, ("outside", "inside"))
        is_outside = reduce(builder.or_, map(self._is_outside, indices))
        builder.cbranch(is_outside, outside, inside).set_weights([1, 2**20])

        builder.position_at_end(outside)
        if reporter.carries_on:
            with builder.if_then(cgutils.is_not_null(builder, array.itemsize)):  # See `_nothing`.
                reporter.report(builder, site, numbers)
            reporter.lose_patience(builder)
        else:
            reporter.report(builder, site, numbers)
            reporter.end_thread(builder)
        dropped = builder.block if reporter.carries_on else None

        builder.position_at_end(inside)
        if doubted := [each.value for each in indices if each.may_wrap_by_mistake]:
            wraps = cgutils.is_neg_int(builder, reduce(builder.or_, doubted))
            with builder.if_then(wraps, likely=False):
                reporter.report(builder, site, numbers)
        return dropped

    def _rejoin(self, dropped: Any, result: Any, result_type: Any) -> Any:
        builder = self.builder
        made, after = builder.block, builder.append_basic_block("after")
        builder.branch(after)
        builder.position_at_end(dropped)
        nothing = None if result_type is None else self._nothing(result_type, result.type)
        builder.branch(after)
        builder.position_at_end(after)
        if nothing is None:
            return result
        merged = builder.phi(result.type)
        merged.add_incoming(result, made)
        merged.add_incoming(nothing, dropped)
        return merged

    def _nothing(self, kind: Any, llvm_type: Any) -> Any:
        """Return what a dropped read gives: 0, a spare record, or a view of no size at all."""
        if isinstance(kind, types.Record):
            return self.builder.bitcast(self.reporter.spare(self.builder, kind.size), llvm_type)
        return ir.Constant(llvm_type, None)

    def _is_outside(self, index: _Index) -> Any:
        builder, value = self.builder, index.value
        if index.wraps:
            negative = cgutils.is_neg_int(builder, value)
            value = builder.select(negative, builder.add(value, index.size), value)
        return builder.icmp_unsigned(">=", value, index.size)

    def _skip(self, what: str) -> None:
        self.reporter.gaps.append(f"{what}, at line {self.loc.line}")


def _unwrapped(kind: Any) -> Any:
    return kind.type if isinstance(kind, types.Optional) else kind


def _is_integer(kind: Any) -> bool:
    return isinstance(_unwrapped(kind), types.Integer | types.IntEnumMember)
