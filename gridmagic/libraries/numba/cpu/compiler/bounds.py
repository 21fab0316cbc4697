"""Check every index against its axis."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, reduce
from itertools import compress
from pathlib import PurePath
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils, ir

from gridmagic.engine.program import Site
from gridmagic.libraries.numba.cpu.compiler.emitter import WORD, Emitter
from gridmagic.libraries.numba.cpu.compiler.refusal import UnsupportedError
from gridmagic.libraries.numba.subscripts import array_name, meant_negative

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
        with self.rarely(self._any_outside([index], [array.nitems])):
            site = self.site("flat", f"{array_name(self.func_ir, owner)}.flat", "qq")
            self._drop(site, [index, array.nitems])

    def _drop(self, site: Site, values: Sequence[Any]) -> None:
        """Report an index that is out of bounds. If the launch goes on, skip the statement."""
        self._tell_once(site.dropped, site, values)
        self._dropped = self._dropped or self.builder.append_basic_block("dropped")
        self.builder.branch(self._dropped)

    def _tell_once(self, told: Any, site: Site, values: Sequence[Any]) -> None:
        last = self.builder.load(self.cell(told))
        with self.builder.if_then(self.builder.icmp_signed("!=", last, self.read("serial"))):
            self.tell_host(site, values)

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
            site = self.site("index", self._indexed, layout)
            with builder.if_then(self._any_outside(wrapped, sizes)):
                self._drop(site, [*given, *shape])
            if unmeant := [v for v, fine in zip(given, meant, strict=True) if not fine]:
                with builder.if_then(cgutils.is_neg_int(builder, reduce(builder.or_, unmeant))):
                    self._tell_once(site.reported, site, [*given, *shape])
            unusual = builder.basic_block
        merged = [builder.phi(WORD) for _ in given]
        for phi, plain, fixed in zip(merged, given, wrapped, strict=True):
            phi.add_incoming(plain, usual)
            phi.add_incoming(fixed, unusual)
        return merged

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
