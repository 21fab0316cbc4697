""":func:`grade`, which judges an exercise's answer by what it computes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from gridmagic.core.checker import Checker
from gridmagic.core.interception import in_charge
from gridmagic.core.report import Report
from gridmagic.engine.places import element, thread_named
from gridmagic.model.errors import one_line
from gridmagic.model.launch import LaunchError
from gridmagic.model.options import Options

_LUCK = {
    "race": "it has a race",
    "divergent-barrier": "its threads wait at different barriers",
    "uninitialized-read": "it reads memory that nothing has written",
}
"""The findings under which a right result is no proof."""


def grade(attempt: Callable[[Any, Any], Any], sizes: Iterable[Any], *, hint: str = "") -> str:
    """Return ``"Correct."``, or ``"Not yet"`` with the first thing that went wrong.

    Args:
        attempt: takes a seeded NumPy generator and a size. It makes data, runs the answer, and
            returns the result and the expected one as NumPy arrays. It may also ``assert``.
        sizes: those to try, the simplest first. Choose some that no block divides.
        hint: said after a failure.
    """
    import numpy as np

    for seed, size in enumerate(sizes):
        try:
            with in_charge(Checker(Options(empty="error", trace=True))) as report:
                result, expected = attempt(np.random.default_rng(seed), size)
            fault = _wrong_result(report, result, expected) or _lucky(report)
        except (LaunchError, AssertionError) as error:
            fault = str(error)
        except Exception as error:
            fault = one_line(error)
        if fault:
            return f"Not yet, for size {size}: {fault}" + (f"\nHint: {hint}" if hint else "")
    return "Correct."


def _wrong_result(report: Report, result: Any, expected: Any) -> str | None:
    import numpy as np

    if expected.size and not report.launches:
        return "no kernel was launched."
    if result.shape != expected.shape:
        return f"the result has shape {result.shape}, not {expected.shape}."
    wrong = np.flatnonzero(~np.isclose(result, expected, rtol=1e-5, atol=1e-6))
    if not wrong.size:
        return None
    first = int(wrong[0])
    name, writer = _last_write(report, result.shape, first)
    place = element(name, [int(index) for index in np.unravel_index(first, result.shape)])
    return (
        f"{wrong.size:,} of {result.size:,} elements are wrong. The first is {place}, which is "
        f"{result.flat[first]:g} and should be {expected.flat[first]:g}. {writer}"
    ).rstrip()


def _last_write(report: Report, shape: tuple[int, ...], number: int) -> tuple[str, str]:
    """Name the array that holds the result, and say which thread last wrote one of its elements."""
    name, traced = "result", all(launch.trace for launch in report.launches)
    for launch in reversed(report.launches):
        for position, array in enumerate(launch.trace.summary()["arrays"] if launch.trace else ()):
            is_output = array["space"] == "global" and array["elements"]["written"]
            if launch.trace and is_output and tuple(array["shape"]) == shape:
                name, query = array["name"], {"kind": "element", "array": position}
                accesses = launch.trace.detail(query | {"element": number})["accesses"]
                for last in [access for access in accesses if access["op"] != "read"][-1:]:
                    who = thread_named(
                        tuple(last["block"]), tuple(last["thread"]), launch.grid, launch.block
                    )
                    return name, f"It was written by {who}, at line {last['line']}."
    return name, "No thread wrote it." if traced else ""


def _lucky(report: Report) -> str | None:
    for finding in (finding for launch in report.launches for finding in launch.findings):
        if finding.code in _LUCK:
            lines = " and ".join(map(str, sorted({one.line for one in finding.culprits})))
            subject = f" in `{finding.array}`" if finding.array else ""
            return f"the result is right by luck: {_LUCK[finding.code]}{subject}, at line {lines}."
    return None
