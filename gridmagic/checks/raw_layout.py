"""Arrays that are not in C order, of which a raw kernel gets no more than the address."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from gridmagic.model.call import Call
from gridmagic.model.finding import Finding
from gridmagic.model.polynomial import UNMEASURABLE

_STRIDE_NAME = re.compile(r"stride|pitch|^ld_?[a-z]?$|^inc[a-z]$", re.IGNORECASE)


def judge(call: Call, position: int, subject: str) -> Iterator[Finding]:
    """Find that a kernel would misread an array that is not C-contiguous."""
    array = call.args[position]
    call.premises.same(call.args, position, _geometry)
    facts = f"shape {array.shape}, strides {array.strides}"
    if _is_told_strides(call, array):
        return
    if _owns_fortran_order(array):  # That may well be meant, so the kernel has to show it is not.
        if not (evidence := _expects_c_order(call, position)):
            return
        problem = f"is in Fortran order ({facts}), as a.T.astype(...) is, and {evidence}"
    else:
        steps = [step for step, size in zip(array.strides, array.shape, strict=True) if size > 1]
        view = "broadcast" if 0 in steps else "transposed" if array.flags.f_contiguous else "sliced"
        problem = f"is a {view} view ({facts})"
    message = (
        f"{subject}, but the array {problem}. The kernel gets only its address, so the strides "
        "are ignored. Pass cp.ascontiguousarray(...), and copy it back if the kernel writes to it."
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


def _is_told_strides(call: Call, array: Any) -> bool:
    """Whether another argument seems to tell the kernel how to step through this view."""
    if any(_STRIDE_NAME.search(name) for name in call.kernel.parameter_names()):
        return True
    steps = {step for stride in array.strides for step in (stride, stride // array.itemsize)}
    steps -= {0, 1, array.size, array.itemsize, *array.shape}

    def tells(value: Any) -> bool:
        return isinstance(value, int | np.integer) and value in steps

    for position in range(len(call.args)):
        call.premises.same(call.args, position, tells)
    return any(map(tells, call.args))
