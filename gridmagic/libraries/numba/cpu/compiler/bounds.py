"""Check every index against its axis."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from numba import types
from numba.core import cgutils, ir, ir_utils

from gridmagic.engine.program import Site
from gridmagic.libraries.numba.cpu.compiler.emitter import WORD, Emitter
from gridmagic.libraries.numba.cpu.compiler.refusal import UnsupportedError


class BoundsEmitter(Emitter):
    """Turns subscripts into addresses, and ends the launch before one can leave its array."""

    _indexed = ""
    """The name of the array that was indexed last."""

    def element(self, array_type: Any, array: Any, indices: Sequence[Any], source: Any) -> Any:
        """Return a pointer to an element, given the type and value of each index."""
        proxy = self._proxy(array_type, array)
        checked = self._check(proxy, dict(enumerate(indices)), *source)
        return cgutils.get_item_pointer(self.context, self.builder, array_type, proxy, checked)

    def _check_broadcast(self, operands: Sequence[Any]) -> None:
        """Check that a ufunc's inputs are as long as its output, which Numba takes on trust."""
        builder, (result_type, result) = self.builder, self._operand(operands[-1])
        whole = self._proxy(result_type, result)
        lengths = cgutils.unpack_tuple(builder, whole.shape)
        with builder.if_then(self.is_set(whole.nitems)):
            for operand in operands[:-1]:
                array, lasts = self._proxy(*self._operand(operand)), {}
                shape = cgutils.unpack_tuple(builder, array.shape)
                for axis, (size, length) in enumerate(
                    zip(shape, lengths[-len(shape) :], strict=False)
                ):
                    repeats = builder.icmp_unsigned("==", size, WORD(1))
                    lasts[axis] = (
                        types.uint64,
                        builder.select(repeats, WORD(0), builder.sub(length, WORD(1))),
                    )
                self._check(array, lasts, operand, operand)

    def _subscript(self, owner: Any, node: Any) -> tuple[Any, Any] | None:
        """Check an array's subscript. If it names an element, return the array type and address."""
        type_ = unwrapped(self.typeof(owner.name))
        if isinstance(type_, types.CPointer):
            raise UnsupportedError("indexing through a pointer", self.loc)
        if not isinstance(type_, types.Buffer | types.NumpyFlatType):
            return None
        if isinstance(key_of(node), str):  # An attribute, or a field of every record.
            return None
        array, index = self._operand(owner)[1], index_variable(node)
        components = self._components(index)
        if isinstance(type_, types.NumpyFlatType):
            array = self.context.make_helper(self.builder, type_, array).array
            type_ = type_.array_type
            components = self._unravelled(type_, array, components[0], owner)
        kinds = [kind for kind, _ in components]
        if any(isinstance(kind, types.Array | types.Sequence) for kind in kinds):
            raise UnsupportedError("indexing with an array", self.loc)
        if len(kinds) == type_.ndim and all(map(_is_integer, kinds)):
            return type_, self.element(type_, array, components, (owner, index))
        spanned = sum(kind not in (types.none, types.ellipsis) for kind in kinds)
        axis, integers = 0, {}
        for kind, value in components:
            if _is_integer(kind):
                integers[axis] = kind, value
            axis += type_.ndim - spanned if kind == types.ellipsis else kind != types.none
        self._check(self._proxy(type_, array), integers, owner, index)
        return None

    def _unravelled(self, array_type: Any, array: Any, index: Any, owner: Any) -> list[Any]:
        """Check an index into ``array.flat``, and turn it into one for each axis."""
        proxy, (type_, value) = self._proxy(array_type, array), index
        rest = self.builder.freeze(self.context.cast(self.builder, value, type_, types.int64))
        self._check_flat(proxy, rest, owner)
        shape, parts = cgutils.unpack_tuple(self.builder, proxy.shape), []
        for size in reversed(shape[1:]):
            parts.append(self.builder.urem(rest, size))
            rest = self.builder.udiv(rest, size)
        return [(types.uint64, part) for part in [rest, *reversed(parts)][: len(shape)]]

    def _check_flat(self, array: Any, index: Any, owner: Any) -> None:
        with self.rarely(self._any_outside([index], [array.nitems])):
            site = Site.at(self.loc, "flat", f"{self._name_of(owner)}.flat", "qq")
            self.tell_host(site, [index, array.nitems])

    def _proxy(self, array_type: Any, array: Any) -> Any:
        return self.context.make_array(array_type)(self.context, self.builder, array)

    def _check(self, array: Any, indices: dict[int, Any], owner: Any, index: Any) -> list[Any]:
        """Check the given axes' indices, and return them with negative ones wrapped."""
        if not indices:
            return []
        builder, self._indexed = self.builder, self._name_of(owner)
        shape = cgutils.unpack_tuple(builder, array.shape)
        sizes = [shape[axis] for axis in indices]
        given = [
            builder.freeze(self.context.cast(builder, value, type_, types.int64))
            for type_, value in indices.values()
        ]
        signed = [getattr(type_, "signed", True) for type_, _ in indices.values()]
        usual = builder.basic_block
        with self.rarely(self._any_outside(given, sizes)):
            wrapped = [
                builder.select(cgutils.is_neg_int(builder, value), builder.add(value, size), value)
                if wraps
                else value
                for value, size, wraps in zip(given, sizes, signed, strict=True)
            ]
            codes = dict(zip(indices, ("q" if wraps else "Q" for wraps in signed), strict=True))
            layout = "".join(codes.get(axis, "0s") for axis in range(len(shape))) + "q" * len(shape)
            site = Site.at(self.loc, "index", self._indexed, layout)
            reportable = self._any_outside(wrapped, sizes)
            if not self._is_written_negative(index):
                last = builder.load(self.cell(site.reported))
                news = builder.icmp_signed("<", last, self.read("serial"))
                reportable = builder.or_(reportable, news)
            with builder.if_then(reportable):
                self.tell_host(site, [*given, *shape])
            unusual = builder.basic_block
        merged = [builder.phi(WORD) for _ in given]
        for phi, plain, fixed in zip(merged, given, wrapped, strict=True):
            phi.add_incoming(plain, usual)
            phi.add_incoming(fixed, unusual)
        return merged

    def _any_outside(self, values: Sequence[Any], sizes: Sequence[Any]) -> Any:
        pairs = zip(values, sizes, strict=True)
        return reduce(self.builder.or_, [self.builder.icmp_unsigned(">=", *pair) for pair in pairs])

    def _is_written_negative(self, index: Any) -> bool:
        """Whether the source says ``a[-1]`` or ``a[-i]``, which is meant."""
        found = ir_utils.guard(ir_utils.get_definition, self.func_ir, index)
        if isinstance(found, ir.Expr):
            if found.op == "build_tuple":
                return any(map(self._is_written_negative, found.items))
            if found.op == "binop" and found.fn.__name__ == "sub":
                return self._is_written_negative(found.lhs)
            return bool(found.op == "unary" and found.fn.__name__ == "neg")
        constant = found.value if isinstance(found, ir.Const | ir.Global | ir.FreeVar) else None
        parts = constant if isinstance(constant, tuple) else (constant,)
        return any(isinstance(part, int) and part < 0 for part in parts)

    def _name_of(self, variable: Any) -> str:
        """Write an array as the source does, as far as that can be told."""
        if not variable.name.startswith("$"):
            return str(variable.name.partition(".")[0])
        found = ir_utils.guard(ir_utils.get_definition, self.func_ir, variable)
        if isinstance(found, ir.Expr) and found.op == "getattr":
            return f"{self._name_of(found.value)}.{found.attr}".removesuffix(".flat")
        if isinstance(found, ir.Expr) and found.op in ("getitem", "static_getitem"):
            return f"{self._name_of(found.value)}[…]"
        return str(found.name) if isinstance(found, ir.Global | ir.FreeVar | ir.Arg) else "array"

    def _components(self, index: Any) -> list[tuple[Any, Any]]:
        type_, value = self._operand(index)
        if isinstance(type_, types.BaseTuple):
            values = cgutils.unpack_tuple(self.builder, value, len(type_))
            return list(zip(type_, values, strict=True))
        return [(type_, value)]

    def _operand(self, variable: Any) -> tuple[Any, Any]:
        type_ = unwrapped(self.typeof(variable.name))
        return type_, self._cast_var(variable, type_)


def key_of(node: Any) -> Any:
    """Return the attribute or index that a read or a write names."""
    by_name = isinstance(node, ir.SetAttr) or getattr(node, "op", None) == "getattr"
    return node.attr if by_name else node.index


def index_variable(node: Any) -> Any:
    return node.index if isinstance(node.index, ir.Var) else node.index_var


def unwrapped(type_: Any) -> Any:
    return type_.type if isinstance(type_, types.Optional) else type_


def _is_integer(type_: Any) -> bool:
    return isinstance(unwrapped(type_), types.Integer | types.IntEnumMember)
