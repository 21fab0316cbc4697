"""Where the values in a kernel's outline come from. A trial sees one size; this holds for all."""

from __future__ import annotations

from collections.abc import Iterable

from gridmagic.languages.outline import Part

_OF_A_THREAD = ("threadIdx", "laneid")
_SAME_FOR_ALL = ("range", "len", "min", "max", "int", "int32", "int64", "ceil", "log2", "gridsize")
"""Functions that give every thread the same result for the same arguments."""


def origins(body: Part, parts: Iterable[Part]) -> list[Part]:
    """Return some parts, with the assignments that feed them and the loops that count those on."""
    found = list(parts)
    waiting = [one for one in body.find("assignment") if variables_set(one)]
    for part in found:  # It grows as it is read.
        read = {one.label for one in part.find("name", "element")}
        for assignment in [one for one in waiting if read & variables_set(one)]:
            waiting.remove(assignment)
            found += [assignment, *_limits(assignment)]
    return found


def variables_set(assignment: Part) -> set[str]:
    """Return the variables that an assignment sets, which are none if it stores an element."""
    target = assignment.parts[0]
    return set() if any(target.find("element")) else {one.label for one in target.find("name")}


def conditions(part: Part) -> list[Part]:
    """Return the heads of the loops and branches that decide whether a part is reached."""
    return [one for outer in part.around() for one in _head(outer)]


def differs_by_thread(body: Part, parts: Iterable[Part]) -> bool:
    """Whether two threads of a block might get different values for any of these parts."""
    return any(
        one.label.startswith(_OF_A_THREAD)
        if one.kind == "builtin"
        else one.label not in _SAME_FOR_ALL
        for origin in origins(body, parts)
        for one in origin.find("builtin", "call")
    )


def _head(part: Part) -> list[Part]:
    governs = part.kind in ("loop", "branch")
    return [one for one in part.parts if governs and one.kind not in ("block", "branch")]


def _limits(assignment: Part) -> list[Part]:
    """Return the head of the loop in which an assignment counts a variable on, if it does."""
    read = {one.label for one in assignment.parts[-1].find("name")}
    counts = assignment.label != "=" or read & variables_set(assignment)
    loop = next((outer for outer in assignment.around() if outer.kind == "loop"), None)
    return _head(loop) if loop and counts else []
