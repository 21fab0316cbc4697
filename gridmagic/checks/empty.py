"""Launches with a zero dimension: is there really nothing to do?"""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from gridmagic.checks.zero import Cause, RoundedDown, ZeroSize, cause_of_zero
from gridmagic.model.call import Call
from gridmagic.model.dimensions import AXES, Dim3
from gridmagic.model.finding import Finding, Severity
from gridmagic.model.options import Empty


class Emptiness(NamedTuple):
    """What to make of an empty launch. Unless it is an error, or left alone, it is skipped."""

    finding: Finding
    left_to_library: bool = False


def judge(call: Call, policy: Empty) -> Emptiness | None:
    """Decide on a launch that has a zero dimension. Return ``None`` for any other."""
    if 0 not in call.grid and 0 not in call.block:
        return None
    call.premises.same_grid()
    name, sizes = ("grid", call.grid) if 0 in call.grid else ("block", call.block)

    def emptiness(severity: Severity, rest: str, *, left_to_library: bool = False) -> Emptiness:
        axis = AXES[sizes.index(0)]
        finding = Finding("empty-grid", severity, f"{name}.{axis} is 0{rest}", axis=axis)
        return Emptiness(finding, left_to_library)

    refuse = policy == "error"
    forbidden = "Empty launches are set to be errors: launch only if there is work."
    if reason := why_no_work(call):
        if refuse:
            return emptiness("error", f": {reason}. {forbidden}")
        return emptiness("note", f": {reason}, so there is nothing to do. Skipped.")

    alone = call.kernel.dialect.alone("dimension under 1")
    if alone and call.in_installed_package:
        rest = f".{alone} The package that launches it may rely on that."
        left = f"Left to {call.kernel.dialect.name}."
        return emptiness("note", f"{rest} {left}", left_to_library=True)

    if isinstance(cause := _cause(call), RoundedDown):
        return emptiness(
            "error",
            f": `{cause.written}` rounds down, and `{cause.size}` is only {cause.value:,}, so "
            f"that work would get no block. Round up: `{cause.ceiling}`.",
        )

    if refuse:
        return emptiness("error", f".{alone} {forbidden}")
    return emptiness(
        "warning",
        f", though no array is empty, so there seems to be work. Skipped.{alone} "
        "Check how the grid is computed.",
    )


def why_no_work(call: Call) -> str | None:
    """Say what shows that a launch with a zero dimension has nothing to do, if anything does."""
    for position, argument in enumerate(call.arguments):
        if argument.shape and 0 in argument.shape:
            call.premises.same(call.args, position, attrgetter("shape"))
            return f"`{argument.name}` has shape {argument.shape}"
    if call.lists_arguments:
        call.premises.relations.append(_has_no_empty_array)
    if call.kernel.tasks == 0:
        return "forall was given no tasks"
    cause = _cause(call)
    return f"`{cause.size}` is 0" if isinstance(cause, ZeroSize) else None


def _has_no_empty_array(grid: Dim3, args: Sequence[Any]) -> bool:
    for value in args:  # noqa: SIM110 - A generator would double a skipped launch's cost.
        if 0 in getattr(value, "shape", ()):
            return False
    return True


def _cause(call: Call) -> Cause | None:
    causes = [cause_of_zero(call, axis) for axis, size in enumerate(call.grid) if size == 0]
    sizes = [cause for cause in causes if isinstance(cause, ZeroSize)]
    return next(filter(None, sizes + causes), None)
