"""Arrays that are not in C order, of which a raw kernel gets no more than the address."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from gridmagic.checks.written import argument_expression
from gridmagic.model.call import Call
from gridmagic.model.finding import Finding
from gridmagic.model.polynomial import UNMEASURABLE, Polynomial

_STRIDE_NAME = re.compile(r"stride|pitch|^ld_?[a-z]?$|^inc[a-z]$", re.IGNORECASE)


def judge(call: Call, position: int, subject: str) -> Iterator[Finding]:
    """Find that a kernel would misread an array that is not C-contiguous."""
    array = call.args[position]
    call.premises.same(call.args, position, _geometry)
    facts = f"shape {array.shape}, strides {array.strides}"
    if _is_told_strides(call, position):
        return
    if _owns_fortran_order(array):  # That may well be meant, so the kernel has to show it is not.
        if not (evidence := _expects_c_order(call, position)):
            return
        problem = f"is in Fortran order ({facts}), as a.T.astype(...) is, and {evidence}"
    else:
        steps = [step for step, size in zip(array.strides, array.shape, strict=True) if size > 1]
        view = "broadcast" if 0 in steps else "transposed" if array.flags.f_contiguous else "sliced"
        problem = f"is a {view} view ({facts})"
    copy = call.kernel.dialect.contiguous.format(array=argument_expression(call, position))
    message = (
        f"{subject}, but the array {problem}. The kernel gets only its address, so the strides "
        f"are ignored. Pass {copy}, and copy it back if the kernel writes to it."
    )
    yield Finding("argument-layout", "warning", message)


def _expects_c_order(call: Call, position: int) -> str | None:
    """Say what shows that the kernel takes an array to be in C order, if anything does."""
    shape, indexing = call.args[position].shape, call.kernel.indexing(call.block)
    accesses = [access for access in indexing.accesses if access.indices[0].axes]
    own = [access for access in accesses if access.position == position]
    indices = {access.indices for access in own}
    for other in {access.position for access in accesses if access.indices in indices} - {position}:
        call.premises.same(call.args, other, _c_shape)
        if _c_shape(call.args[other]) == shape and indices == {
            access.indices for access in accesses if access.position == other
        }:
            return f"the kernel indexes it just like `{call.arguments[other].name}`, in C order"
    if len(shape) != 2 or shape[0] == shape[1]:
        return None
    strides = set()
    for size in {step.size for access in own for step in access.steps.values()}:
        for symbol in size.symbols:
            call.premises.same(call.args, symbol.number, type)
        with suppress(*UNMEASURABLE):
            strides.add(size.measure(call.args))
            call.premises.same_measure(call.args, size.measure)
    return (
        f"the kernel steps through it by rows of {shape[1]:,}"
        if strides - {1} == {shape[1]}
        else None
    )


def _c_shape(value: Any) -> object:
    return getattr(getattr(value, "flags", None), "c_contiguous", False) and value.shape


def _geometry(array: Any) -> tuple[object, ...]:
    return array.shape, array.strides, _owns_fortran_order(array)


def _owns_fortran_order(array: Any) -> bool:
    """Whether an array was made in Fortran order, and is no view of one in C order."""
    owner = array.base if hasattr(array.base, "flags") else array
    made_so = owner.flags.f_contiguous and not owner.flags.c_contiguous
    return bool(made_so and array.flags.f_contiguous)


def _is_told_strides(call: Call, position: int) -> bool:
    """Whether the kernel steps through a view by its strides, or the arguments seem to give one."""
    if any(_STRIDE_NAME.search(name) for name in call.kernel.parameter_names()):
        return True
    array = call.args[position]
    in_c_order = {math.prod(array.shape[dimension + 1 :]) for dimension in range(array.ndim)}
    odd = {stride // array.itemsize for stride in array.strides} - {0, *in_c_order}
    # An argument that equals a length is more likely to be that length.
    telling = (odd | set(array.strides)) - {0, 1, array.size, array.itemsize, *array.shape}
    factors = _factors(call, position)

    def tells(args: Sequence[Any]) -> bool:
        numbers = [int(value) for value in args if isinstance(value, int | np.integer)]
        if factors:
            with suppress(*UNMEASURABLE):
                if not odd.isdisjoint(factor.measure(args) for factor in factors):
                    return True
        else:  # The source does not show how it steps, so it may be by rows times columns.
            numbers += map(math.prod, itertools.combinations(list(numbers), 2))
        return not telling.isdisjoint(numbers)

    told = tells(call.args)
    call.premises.relations.append(lambda _, args: tells(args) == told)
    return told


def _factors(call: Call, position: int) -> set[Polynomial]:
    """Return what the kernel multiplies anything by in its indices into an array."""
    indexing = call.kernel.indexing(call.block)
    if position in indexing.escaped:
        return set()
    return {
        Polynomial(((tuple(symbol for symbol in term if symbol.is_given), factor),))
        for access in indexing.accesses
        if access.position == position
        for term, factor in access.indices[0].terms
        if not all(symbol.is_given for symbol in term)
    }
