"""Grids and blocks that are not one to three whole, non-negative numbers."""

from __future__ import annotations

import numbers
import reprlib
from collections.abc import Iterator
from typing import Any

from gridmagic.checks import empty
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.dimensions import AXES, Axis, as_dim3, components
from gridmagic.model.finding import Finding, Severity
from gridmagic.model.kernel import Kernel
from gridmagic.model.premises import notes_premises
from gridmagic.model.wording import dims


@notes_premises
def dimensions(call: Call, device: Device) -> Iterator[Finding]:
    """Find the first fault in how the grid is written, and the first in the block."""
    for name, given in (("grid", call.given_grid), ("block", call.given_block)):
        if found := _container(name, given, call.kernel) or _values(name, given, call.kernel):
            call.premises.complete = False  # No premise tells 2 from np.int64(2).
            yield found
            if found.severity == "error":
                return
    if 0 in call.block and not empty.why_no_work(call):
        alone, axis = call.kernel.dialect.alone("dimension under 1"), AXES[call.block.index(0)]
        message = f"block.{axis} is 0; a block needs at least 1 thread along each axis.{alone}"
        yield _bad(message, axis)


def _container(name: str, given: Any, kernel: Kernel) -> Finding | None:
    values = components(given)
    if not 1 <= len(values) <= 3:
        return _bad(
            f"{name} has {len(values)} dimensions; CUDA takes 1 to 3."
            + (kernel.dialect.alone("fourth dimension") if len(values) else "")
            + (" Multiply two of them into one axis." if len(values) else "")
        )
    if isinstance(given, tuple):
        return None
    if values is given:
        return _bad(
            f"{name} is of type {type(given).__name__}; it must be a tuple. "
            f"Write {dims(as_dim3(given))}, or tuple(map(int, ...))."
        )
    if isinstance(given, numbers.Integral) and not kernel.takes_bare_int:
        rule = f"{kernel.dialect.name} needs a tuple"
        return _bad(f"{name} is the bare number {given}; {rule}. Write ({given},).")
    return None


def _values(name: str, given: Any, kernel: Kernel) -> Finding | None:
    warning = None
    for axis, value in zip(AXES, components(given), strict=False):
        if type(value) is int and value >= 0:
            continue
        subject, kind = f"{name}.{axis} is", type(value).__name__
        if not isinstance(value, numbers.Real):
            if kernel.numpy_dimensions == "accepted" and hasattr(value, "__index__"):
                continue
            message = f"{subject} {reprlib.repr(value)}; it must be an int. Write int(...)."
            return _bad(message, axis)
        if not isinstance(value, numbers.Integral):
            return _bad(
                f"{subject} the {kind} {value}; it must be an int. `/` and np.ceil give floats: "
                "write math.ceil(n / threads), or (n + threads - 1) // threads.",
                axis,
            )
        if value < 0:
            alone = kernel.dialect.alone("dimension under 1")
            return _bad(
                f"{subject} {int(value):,}; a dimension cannot be negative.{alone} "
                "Look for a subtraction, or an overflow, in the size.",
                axis,
            )
        if not isinstance(value, int) and kernel.numpy_dimensions != "accepted":
            message = (
                f"{subject} np.{kind}({value}); on a GPU, {kernel.dialect.name} takes only Python "
                "ints. Write int(...) around it."
            )
            if kernel.numpy_dimensions == "rejected":
                return _bad(message, axis)
            warning = warning or _bad(message, axis, "warning")
    return warning


def _bad(message: str, axis: Axis | None = None, severity: Severity = "error") -> Finding:
    return Finding("bad-dimension", severity, message, axis=axis)
