"""What was and was not checked about a launch, so that no finding means no fault."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Topic = Literal["configuration", "arguments", "bounds", "races"]


@dataclass(frozen=True, slots=True)
class Aspect:
    """How far one topic was checked."""

    topic: Topic
    checked: Literal["yes", "partly", "no"]
    note: str = ""
    """A clause that says why not, or else for which of the entry's launches it holds."""


def for_another_grid(aspects: tuple[Aspect, ...], on_cpu: bool) -> tuple[Aspect, ...]:
    """Return what holds for a launch that shares a verdict, but that was not watched."""
    watched = ("races",) if on_cpu else ("bounds", "races")
    return tuple(
        Aspect(aspect.topic, "no", "only the first launches from this line were watched")
        if aspect.topic in watched and aspect.checked != "no"
        else aspect
        for aspect in aspects
    )
