"""A variable whose old value is compiled into a kernel."""

from __future__ import annotations

from typing import NamedTuple


class StaleGlobal(NamedTuple):
    """A global, a closure variable or a module's attribute that has changed since."""

    name: str
    function: str
    """The kernel or device function that has to be compiled again."""
    old: str | None = None
    """The compiled value, if it is known and short."""
    certain: bool = True
    """False if all that is known is that it or another uncertain one has changed."""


def what_changed(stale: list[StaleGlobal]) -> str:
    """Say which variables have changed, as a clause: ``N has changed since ...``."""
    names = list(dict.fromkeys(one.name for one in stale))
    functions = " and ".join(dict.fromkeys(one.function for one in stale))
    if len(names) == 1:
        subject = f"{names[0]} has"
    elif all(one.certain for one in stale):
        subject = f"{', '.join(names[:-1])} and {names[-1]} have"
    else:
        subject = f"{', '.join(names[:-1])} or {names[-1]} has"
    return f"{subject} changed since the compilation of {functions}"
