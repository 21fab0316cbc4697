"""Whether a spare thread may load 0 in place of an element that is not there."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterator

from gridmagic.languages.outline import Part

_SUMS = {"+=", "add", "atomicAdd"}


def zero_is_neutral(
    body: Part, name: str, parameters: Collection[str], is_guarded: Callable[[Part], bool]
) -> bool:
    """Whether a variable and its copies end in a sum, or only guarded statements use them."""
    holders, summed, escapes = [name], False, False
    for holder in holders:  # It grows as copies are found.
        for read in _reads(body, holder):
            _, *path = itertools.takewhile(lambda outer: outer.kind != "statement", read.around())
            if not path or path[-1].kind == "block":  # A branch or a loop depends on it.
                return False
            whole, is_own = path[-1], read.kind == "name"
            target = whole.parts[0].label if whole.kind == "assignment" else None
            if is_own and target in parameters and is_guarded(whole):
                continue
            operators = {one.label for one in path if one.kind != "other"}
            operators = {label for label in operators if "shfl" not in label} - {"="}
            is_scaled = "+=" in operators or (is_own and target != holder and operators == {"*"})
            if not operators <= _SUMS | ({"+", "*"} if is_scaled else {"+"}):
                return False
            if operators & _SUMS or ("+" in operators and len([*_reads(whole, holder)]) > 1):
                summed = True
                continue
            escapes |= not is_own or target is None or target in parameters
            if target and target not in (*holders, *parameters):
                holders.append(target)
    return summed or not escapes


def _reads(within: Part, name: str) -> Iterator[Part]:
    """Yield the mentions of a variable or an array, but those that only set or declare it."""
    for part in within.find("name", "element"):
        outer = next(one for one in [*part.around()][1:] if one.kind != "other")
        is_set = (
            outer.kind == "assignment" and outer.label == "=" and outer.parts[0] in part.around()
        )
        if part.label == name and not is_set and outer.kind != "statement":
            yield part
