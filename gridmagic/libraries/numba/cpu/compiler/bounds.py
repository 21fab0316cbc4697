"""Check every index against its axis."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, reduce
from itertools import compress
from pathlib import PurePath
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, ir

from gridmagic.engine.program import Site
from gridmagic.libraries.numba.cpu.compiler.emitter import WORD, Emitter
from gridmagic.libraries.numba.cpu.compiler.refusal import UnsupportedError
from gridmagic.libraries.numba.subscripts import array_name, meant_negative
from gridmagic.system.patching import replaced

_WRAPS, _OUTSIDE, _RAISED = range(3)
"""What becomes of a subscript that has been reported."""

_blank_records: dict[int, Any] = {}
"""By size: what stands for a record whose index is out of bounds."""


class BoundsEmitter(Emitter):
    """Turns subscripts into addresses, and ends the launch before one can leave its array."""

    _indexed = ""
    """The name of the array that was indexed last."""
    _dropped: Any = None
    """The LLVM block to which the current statement jumps if one of its indices is bad."""

    @cached_property
    def in_library(self) -> bool:
        """Whether the function is one of Numba's own, such as those of ``cuda.random``."""
        return is_numbas(self.func_ir.loc.filename)

    def site(self, *details: Any) -> Site:
        return Site.at(self.loc, *details, in_library=self.in_library)

    def lower_assign(self, ty: Any, inst: Any) -> Any:
        """Give a zero, or an empty array, for an expression whose access is dropped."""
        with self._droppable() as skips:
            value = super().lower_assign(ty, inst)
            usual = self.builder.basic_block
        if not skips:
            return value
        merged = self.builder.phi(value.type)
        merged.add_incoming(value, usual)
        with self.builder.goto_block(skips[0]):
            merged.add_incoming(self._blank(ty, value.type), skips[0])
        return merged

    @contextmanager
    def _droppable(self) -> Iterator[list[Any]]:
        """Join the paths after the code inside. The list gets the block that skips it, if any."""
        skips: list[Any] = []
        outer, self._dropped = self._dropped, None
        yield skips
        if self._dropped:
            skips.append(self._dropped)
            joined = self.builder.append_basic_block("joined")
            for block in (self.builder.basic_block, self._dropped):
                self.builder.position_at_end(block)
                self.builder.branch(joined)
            self.builder.position_at_end(joined)
        self._dropped = outer

    def _blank(self, type_: Any, representation: Any) -> Any:
        if not isinstance(type_, types.Record):
            return representation(None)
        memory = _blank_records.setdefault(type_.size, np.zeros(type_.size, np.uint8))
        pointer = self.builder.inttoptr(WORD(memory.ctypes.data), representation)
        cgutils.memset(self.builder, pointer, WORD(type_.size), 0)
        return pointer

    def element(self, array_type: Any, array: Any, indices: Sequence[Any], source: Any) -> Any:
        """Return a pointer to an element, given the type and value of each index."""
        proxy = self._proxy(array_type, array)
        meant = meant_negative(self.func_ir, source[1], len(indices))
        checked = self._check(proxy, dict(enumerate(indices)), source[0], meant)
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
                self._check(array, lasts, operand, [True] * len(lasts))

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
        meant = compress(meant_negative(self.func_ir, index, len(kinds)), map(_is_integer, kinds))
        self._check(self._proxy(type_, array), integers, owner, list(meant))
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
        site = self.site("flat", f"{array_name(self.func_ir, owner)}.flat", "qq")
        with self.rarely(self._any_outside([index], [array.nitems])):
            self._report(site, {0: False}, [index, array.nitems])

    def _report(self, site: Site, signed: dict[int, bool], values: Sequence[Any]) -> None:
        """Report indices that are negative or out of bounds, and then the shape.

        If they are out of bounds and the launch goes on, skip the statement.
        """
        builder, cells = self.builder, map(self.cell, [site.dropped, site.reported])
        reporter = self._reporter(signed, len(values))
        outcome = builder.call(reporter, [WORD(site.number), *cells, *values])
        self._dropped = self._dropped or builder.append_basic_block("dropped")
        wraps = builder.append_basic_block("wraps")
        choice = builder.switch(outcome, wraps)
        choice.add_case(_OUTSIDE, self._dropped)
        choice.add_case(_RAISED, self._abandoned)
        choice.set_weights([100, 1, 1])  # With equal odds, LLVM spills a hot loop's variables.
        builder.position_at_end(wraps)

    @cached_property
    def _abandoned(self) -> Any:
        """The block that leaves the function, once Python has raised."""
        with self.builder.goto_block(block := self.builder.append_basic_block("abandoned")):
            self.call_conv.return_exc(self.builder)
        return block

    def _reporter(self, signed: dict[int, bool], count: int) -> Any:
        """Return the function that judges indices into these axes, and tells Python once in a run.

        Emitted at every subscript, its code would take most of the time to compile.
        """
        type_ = llvm.FunctionType(WORD, [WORD, *[WORD.as_pointer()] * 2, *[WORD] * count])
        axes = "".join(f".{'us'[wraps]}{axis}" for axis, wraps in signed.items())
        function = cgutils.get_or_insert_function(self.module, type_, f"report.{count}{axes}")
        if not function.is_declaration:
            return function
        function.linkage = "internal"
        function.attributes.add("noinline")
        site, dropped, reported, *values = function.args
        sizes = [values[len(signed) + axis] for axis in signed]
        with replaced(self, "builder", builder := llvm.IRBuilder(function.append_basic_block())):
            wrapped = list(map(self._wrapped, values, sizes, signed.values()))
            outside = self._any_outside(wrapped, sizes)
            told = builder.load(builder.select(outside, dropped, reported))
            with builder.if_then(builder.icmp_signed("!=", told, self.read("serial"))):
                packed = cgutils.alloca_once_value(builder, cgutils.pack_array(builder, values))
                self.write("values", builder.ptrtoint(packed, WORD))
                with builder.if_then(self.host_raises(site)):
                    builder.ret(WORD(_RAISED))
            builder.ret(builder.select(outside, WORD(_OUTSIDE), WORD(_WRAPS)))
        return function

    def _proxy(self, array_type: Any, array: Any) -> Any:
        return self.context.make_array(array_type)(self.context, self.builder, array)

    def _check(
        self, array: Any, indices: dict[int, Any], owner: Any, meant: Sequence[bool]
    ) -> list[Any]:
        """Check the given axes' indices, and return them with negative ones wrapped.

        ``meant`` says which of them the source wants to be negative.
        """
        if not indices:
            return []
        builder, self._indexed = self.builder, array_name(self.func_ir, owner)
        shape = cgutils.unpack_tuple(builder, array.shape)
        sizes = [shape[axis] for axis in indices]
        given = [
            builder.freeze(self.context.cast(builder, value, type_, types.int64))
            for type_, value in indices.values()
        ]
        signed = [getattr(type_, "signed", True) for type_, _ in indices.values()]
        codes = dict(zip(indices, ("q" if wraps else "Q" for wraps in signed), strict=True))
        layout = "".join(codes.get(axis, "0s") for axis in range(len(shape))) + "q" * len(shape)
        site = self.site("index", self._indexed, layout)
        plain = list(map(self._wrapped, given, sizes, map(operator.and_, signed, meant)))
        usual = builder.basic_block
        with self.rarely(self._any_outside(plain, sizes)):
            self._report(site, dict(zip(indices, signed, strict=True)), [*given, *shape])
            wrapped = list(map(self._wrapped, given, sizes, signed))
            unusual = builder.basic_block
        merged = [builder.phi(WORD) for _ in given]
        for phi, value, fixed in zip(merged, plain, wrapped, strict=True):
            phi.add_incoming(value, usual)
            phi.add_incoming(fixed, unusual)
        return merged

    def _wrapped(self, index: Any, size: Any, wraps: bool) -> Any:
        if not wraps:
            return index
        negative = cgutils.is_neg_int(self.builder, index)
        return self.builder.select(negative, self.builder.add(index, size), index)

    def _any_outside(self, values: Sequence[Any], sizes: Sequence[Any]) -> Any:
        pairs = zip(values, sizes, strict=True)
        return reduce(self.builder.or_, [self.builder.icmp_unsigned(">=", *pair) for pair in pairs])

    def _components(self, index: Any) -> list[tuple[Any, Any]]:
        type_, value = self._operand(index)
        if isinstance(type_, types.BaseTuple):
            values = cgutils.unpack_tuple(self.builder, value, len(type_))
            return list(zip(type_, values, strict=True))
        return [(type_, value)]

    def _operand(self, variable: Any) -> tuple[Any, Any]:
        type_ = unwrapped(self.typeof(variable.name))
        return type_, self._cast_var(variable, type_)


def is_numbas(file: str) -> bool:
    """Whether a source file is a part of ``numba.cuda``."""
    return PurePath(file).parts[-3:-1] == ("numba", "cuda")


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
