"""Put a trace's races into words, each with the cure that fits it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gridmagic.engine.places import element
from gridmagic.engine.run import Job
from gridmagic.engine.scheduler import WARP
from gridmagic.engine.strays import MAX_OF_A_KIND
from gridmagic.engine.tracing import shadow
from gridmagic.engine.tracing.log import LoggedAccess, Watch
from gridmagic.engine.tracing.tracer import Side, Tracer, run_again, site_of
from gridmagic.model.finding import Finding

_VERBS = {shadow.READ: "reads", shadow.WRITE: "writes"}
_DEPTH = 4096
"""How many of a thread's accesses are searched for the round of a loop in which it races."""


class Race(NamedTuple):
    """Two accesses that nothing orders, as they came in the trace."""

    earlier: Side
    later: Side
    across_blocks: bool
    """Whether the same two sites race between blocks, if not in this pair then in another."""

    @property
    def accesses(self) -> tuple[Side, Side]:
        return self.earlier, self.later

    @property
    def kinds(self) -> set[int]:
        return {self.earlier.kind, self.later.kind}


def incidents(tracer: Tracer) -> list[Race]:
    """Return the first race between each two sites. Reading a flag for its purpose is none."""
    noted = tracer.incidents
    good = noted["site"][noted["other_site"] == shadow.GOOD_FLAG]
    sure = noted["site"][(noted["other_site"] > 0) & (noted["plain"] != 0)]
    # A compiler may copy a loop's condition, so sites are compared by their lines.
    sides = map(site_of, [*noted["site"], *noted["other_site"][noted["other_site"] > 0]])
    polls = {site.where for site in sides if site.waits} | {site_of(code).where for code in good}
    polls -= {site_of(code).where for code in sure}
    found = []
    for each in noted[noted["other_site"] > 0]:
        earlier = tracer.access(each["other_site"], each["other_thread"], each["address"])
        later = tracer.access(each["site"], each["thread"], each["address"])
        if not (earlier and later):
            continue
        if each["plain"] or not polls & {earlier.site.where, later.site.where}:
            found.append(Race(earlier, later, bool(each["across"])))
    return found


def findings(job: Job, tracer: Tracer) -> list[Finding]:
    """Return one finding for each mistake. ``job`` holds the arguments as they were."""
    races = incidents(tracer)
    distinct: dict[object, Race] = {}
    for race in races:
        advice = race.earlier.site.advice or race.later.site.advice
        rivalry = _rivalry(race, races)
        lines = frozenset(access.site.where for access in (rivalry or race).accesses)
        distinct.setdefault((race.later.array.name, advice or lines), race)
    return [_finding(job, race, races) for race in list(distinct.values())[:MAX_OF_A_KIND]]


def _finding(job: Job, race: Race, races: Sequence[Race]) -> Finding:
    culprits = tuple(job.culprit(a.block, a.thread, a.site, a.index) for a in race.accesses)
    name, alias = (element(access.array.name, access.index) for access in race.accesses)
    subjects = name, "it" if alias == name else f"the same memory as {alias}"
    first, second = (
        f"{job.who(culprit)} {_VERBS.get(access.kind, 'atomically updates')} {subject}"
        for culprit, access, subject in zip(culprits, race.accesses, subjects, strict=True)
    )
    one, other = (access.site.where for access in race.accesses)
    if one == other:
        accesses = f"{first}, and {second}, both at {one}"
    else:
        accesses = f"{first} at {one}, and {second} at {other}"
    array = race.earlier.array
    message = (
        f"Race in {array.space} memory: {accesses}, with nothing to order them. "
        f"{_advice(job, race, races)}"
    )
    return Finding("race", "warning", message, array.name, None, culprits)


def _rivalry(race: Race, races: Sequence[Race]) -> Race | None:
    """Return the race of one of this race's writes with itself, if threads share its element."""
    writes = {access.site.where for access in race.accesses if access.kind == shadow.WRITE}
    alike = (each for each in races if each.later.position == race.later.position)
    shared = (each for each in alike if each.kinds == {shadow.WRITE})
    return next((each for each in shared if {a.site.where for a in each.accesses} <= writes), None)


def _advice(job: Job, race: Race, races: Sequence[Race]) -> str:
    language = job.dialect.language
    barrier, atomic = language.barrier.rstrip(";"), language.atomic_add.partition("(")[0]
    earlier, later = race.accesses
    if advice := earlier.site.advice or later.site.advice:
        return advice
    rivalry = _rivalry(race, races)
    if rivalry and rivalry.earlier.site.where == rivalry.later.site.where:
        if race.kinds == {shadow.READ, shadow.WRITE}:  # The read races before the write does.
            return (
                "Threads read the element and then write it, so updates are lost. "
                f"Use an atomic, such as {atomic}; a barrier does not help. There are atomics for "
                "a maximum and a minimum too, and each returns the element's old value."
            )
        return f"Give each thread an element of its own, or use an atomic, such as {atomic}."
    one_line = earlier.site.where == later.site.where
    lines = {earlier.site.where, later.site.where}
    if any(
        each.across_blocks and {access.site.where for access in each.accesses} == lines
        for each in races
        if each.later.position == later.position
    ):
        if one_line:
            return "Write to a second array: no barrier reaches across blocks."
        return f"No barrier reaches across blocks: use two launches, or an atomic ({atomic})."
    rounds, repeats = _rounds(job, race)
    at_the_end = "at the end of the loop's body, outside any branch"
    if rounds:
        return f"They belong to different rounds of a loop: put {barrier} {at_the_end}."
    also = f", and another {at_the_end}" if repeats else ""
    if one_line:
        return f"Write to a second array, or read first and write after {barrier}{also}."
    if earlier.thread // WARP == later.thread // WARP:
        also += "; even one warp's threads need not run in step"
    return f"Put {barrier} between them{also}."


def _rounds(job: Job, race: Race) -> tuple[bool, bool]:
    """Find out where in a loop a read and a write of one block race.

    Return whether they belong to different rounds, and whether the write comes round again before
    the next barrier.
    """
    if race.kinds != {shadow.READ, shadow.WRITE}:
        return False, False
    read, write = sorted(race.accesses, key=lambda access: access.kind)
    reader, writer = _accesses_of(job, read), _accesses_of(job, write)
    reads, writes = _places_by_phase(reader, read), _places_by_phase(writer, write)
    phase = min(reads.keys() & writes.keys(), default=None)
    if phase is None:
        return False, False

    def count(accesses: Sequence[LoggedAccess], like: Side) -> int:
        return sum(each.phase == phase and _is_like(each, like) for each in accesses)

    if read.site.line > write.site.line:
        rounds = count(writer[: writes[phase][0]], read) > 0
    else:
        rounds = count(reader[: reads[phase][0]], write) != count(writer[: writes[phase][1]], write)
    return rounds, max(count(writer, write), count(reader, write)) > 1


def _is_like(logged: LoggedAccess, access: Side) -> bool:
    """Whether one line does the same to one array. Unrolling gives a line several sites."""
    operation = "read" if access.kind == shadow.READ else "write"
    same_line = (logged.site.file, logged.site.line) == (access.site.file, access.site.line)
    return same_line and logged.op == operation and logged.array == access.position


def _accesses_of(job: Job, access: Side) -> list[LoggedAccess]:
    watch = Watch.of_threads(access.block, range(access.thread, access.thread + 1), _DEPTH)
    return list(run_again(job, lambda _: watch).accesses())


def _places_by_phase(logged: Sequence[LoggedAccess], access: Side) -> dict[int, list[int]]:
    """Return, by phase, the places in a thread's log of the first and the last such access."""
    places: dict[int, list[int]] = {}
    for place, each in enumerate(logged):
        if _is_like(each, access) and each.element == access.element:
            places.setdefault(each.phase, [place, place])[1] = place
    return places
