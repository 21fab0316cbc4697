"""Work out what an entry says was and was not checked."""

from __future__ import annotations

from collections.abc import Iterable

from gridmagic.model.aspects import Aspect, Topic
from gridmagic.model.call import Call
from gridmagic.model.judgement import Judgement
from gridmagic.model.launch import Launch
from gridmagic.model.observation import Observation

UNTRACED = "the launch was not traced"
REPEAT = "it repeats a launch that was guarded; --bounds all guards each"
"""Why an ordinary repeat is not guarded, which takes nothing from its entry."""


def before_running(call: Call, judgement: Judgement) -> tuple[Aspect, ...]:
    """Return what the checks alone have covered."""
    asked = judgement.subjects
    of_arguments = [subject for subject in asked if subject.startswith("argument")]
    if not of_arguments:
        arguments = Aspect("arguments", "no", "the configuration settled the launch")
    else:
        arguments = _despite("arguments", map(asked.__getitem__, of_arguments))
        if arguments.checked == "yes" and call.kernel.parameters() is None:
            arguments = Aspect("arguments", "no", "the kernel's parameters are not known")
        elif arguments.checked == "yes" and (gap := call.kernel.argument_gap(call)):
            arguments = Aspect("arguments", "partly", gap)
    faults = (fault for subject, fault in asked.items() if subject not in of_arguments)
    return (
        _despite("configuration", faults),
        arguments,
        Aspect("bounds", "no", "the kernel did not run"),
        Aspect("races", "no", "the kernel did not run"),
    )


def bounds(seen: Observation, note: str = "") -> Aspect:
    """Describe a run in which indices were checked."""
    gap = seen.unchecked.get("bounds")
    return Aspect("bounds", "partly", gap) if gap else Aspect("bounds", "yes", note)


def races(seen: Observation) -> Aspect:
    """Describe a run that may have been traced."""
    gap = seen.unchecked.get("races")
    if seen.trace and not gap:
        stopped = not seen.keep_going and any(f.code == "out-of-bounds" for f in seen.findings)
        return (
            Aspect("races", "partly", "a bad index ended it") if stopped else Aspect("races", "yes")
        )
    return Aspect("races", "no", gap or UNTRACED)


def revise(launch: Launch, *news: Aspect) -> None:
    by_topic = {aspect.topic: aspect for aspect in (*launch.checked, *news)}
    launch.checked = tuple(by_topic.values())


def of_both(first: tuple[Aspect, ...], later: tuple[Aspect, ...]) -> tuple[Aspect, ...]:
    """Return what holds for an entry that has counted one more launch."""
    return tuple(
        Aspect(old.topic, "partly", f"in some launches, {new.note}")
        if old.checked == "yes" and new.checked != "yes" and new.note != REPEAT
        else old
        for old, new in zip(first, later, strict=True)
    )


def _despite(topic: Topic, faults: Iterable[str | None]) -> Aspect:
    fault = next(filter(None, faults), None)
    return Aspect(topic, "partly", f"a check failed ({fault})") if fault else Aspect(topic, "yes")
