"""Put what a run saw into words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from gridmagic.engine.program import SITES, Site
from gridmagic.engine.run import Job, Run, Stray, written
from gridmagic.engine.scheduler import WARP
from gridmagic.engine.tracing import shadow
from gridmagic.engine.tracing.tracer import Tracer
from gridmagic.model.finding import Finding
from gridmagic.model.wording import counted

MAX_OF_A_KIND = 3
"""How many findings of one code a launch reports. One mistake often shows at several lines."""

_VERBS = {shadow.READ: "reads", shadow.WRITE: "writes"}


def out_of_bounds(job: Job, stray: Stray) -> Finding:
    axis = stray.axis_outside
    assert axis is not None
    name, size = stray.site.subject, stray.shape[axis]
    rule = f"{name} has shape {stray.shape}"
    if len(stray.shape) > 1:
        rule += f", so axis {axis} has only {size:,}"
    advice = "Check how the index is computed"
    if stray.site.kind == "flat":
        rule = f"{name} has {counted(size, 'element')}"
        rule += ", and does not wrap around" if (stray.index[0] or 0) < 0 else ""
    elif not size and any(each.shape is None for each in job.program.facts.declarations):
        advice = (
            f"The launch gives {counted(job.dynamic_size, 'byte')} of dynamic shared memory: "
            "kernel[grid, block, stream, nbytes]"
        )
    elif (stray.index[axis] or 0) >= size:
        advice += f", or let only those threads in whose index is under {name}.shape[{axis}]"
    message = (
        f"{element(name, stray.index)} is out of bounds: {rule}. {_place(job, stray)} {advice}."
    )
    return Finding("out-of-bounds", "error", message)


def from_run(run: Run) -> Iterator[Finding]:
    """Yield the findings that take no tracer."""
    job = run.job
    for stray in _first_per_line(run.negatives)[:MAX_OF_A_KIND]:
        parts = zip(stray.index, stray.shape, strict=True)
        wrapped = [part and part % size for part, size in parts]
        message = (
            f"{element(stray.site.subject, stray.index)} wraps around to "
            f"{element(stray.site.subject, wrapped)}, as it does on a GPU. {_place(job, stray)} "
            "Guard the edge; if wrapping is meant, say so with `%`."
        )
        yield Finding("negative-index", "warning", message)
    if run.divergence:
        block, first, second, site, other = run.divergence
        message = (
            f"{job.who(block, first).capitalize()} waits at {site.where}, while thread "
            f"{written(second, job.block)} waits at {other.where}. On a GPU this may hang or give "
            "wrong results. Move the barrier out of the branch, so that all threads reach it."
        )
        yield Finding("divergent-barrier", "warning", message)


def from_tracer(job: Job, tracer: Tracer) -> Iterator[Finding]:
    """Yield the races, and the reads of memory that nothing had written."""
    races: dict[object, Finding] = {}
    blanks: dict[object, Finding] = {}
    incidents = list(tracer.incidents)
    # A read that lacks a barrier finds nothing written only because its thread ran first.
    racing = {
        int(each[f]) for each in incidents if each["other_site"] for f in ("site", "other_site")
    }
    contested = {
        _site(each["site"]).where
        for each in incidents
        if each["site"] == each["other_site"] and _kind(each["site"]) == shadow.WRITE
    }
    for incident in incidents:
        site = _site(incident["site"])
        if not (place := tracer.log.locate(int(incident["address"]), site.subject)):
            continue
        if incident["other_site"]:
            lines = frozenset({site.where, _site(incident["other_site"]).where})
            races.setdefault((place[0], lines), _race(job, tracer, incident, contested))
        elif incident["site"] not in racing:
            blanks.setdefault((place[0], site.where), _blank(job, tracer, incident))
    yield from list(races.values())[:MAX_OF_A_KIND]
    yield from list(blanks.values())[:MAX_OF_A_KIND]


def culprit(run: Run, tracer: Tracer, stray: Stray | None) -> tuple[int, int]:
    """Return the block and thread that the first finding names; with no finding, the first."""
    for first in [stray] if stray else run.negatives[:1]:
        return first.block, first.thread
    if run.divergence:
        return run.divergence[:2]
    threads = tracer.incidents["thread"]
    return divmod(int(threads[0]), run.job.threads) if len(threads) else (0, 0)


def element(name: str, index: Sequence[int | None]) -> str:
    """Write an element as the source would. ``None`` stands for a slice."""
    return f"{name}[{', '.join(':' if part is None else str(part) for part in index) or '()'}]"


def _race(job: Job, tracer: Tracer, incident: Any, contested: set[str]) -> Finding:
    codes = incident["other_site"], incident["site"]
    threads = [divmod(int(incident[name]), job.threads) for name in ("other_thread", "thread")]
    (space, name), (_, alias) = (_named(tracer, incident, code) for code in codes)
    first, second = (
        f"{job.who(*thread)} {_VERBS.get(_kind(code), 'atomically updates')} {subject}"
        for thread, code, subject in zip(
            threads,
            codes,
            [name, "it" if alias == name else f"the same memory as {alias}"],
            strict=True,
        )
    )
    one, other = (_site(code).where for code in codes)
    if one == other:
        accesses = f"{first}, and {second}, both at {one}"
    else:
        accesses = f"{first} at {one}, and {second} at {other}"

    advice = _advice(codes, threads, contested)
    message = f"Race in {space} memory: {accesses}, with nothing to order them. {advice}"
    return Finding("race", "warning", message)


def _advice(codes: Sequence[int], threads: Sequence[tuple[int, int]], contested: set[str]) -> str:
    """Suggest a fix. At the ``contested`` lines, several threads write one element."""
    (block, thread), (other_block, other_thread) = threads
    one, other = (_site(code).where for code in codes)
    if one == other and one in contested:
        if all(_kind(code) == shadow.WRITE for code in codes):
            return "Give each thread an element of its own, or use cuda.atomic."
        return "Use cuda.atomic for an element that several threads update."
    if one == other:
        in_block = ", or read first and write after cuda.syncthreads()"
        return f"Write to a second array{in_block if block == other_block else ''}."
    if block != other_block:
        return "No barrier reaches across blocks: use two launches, or cuda.atomic."
    if thread // WARP == other_thread // WARP:
        return "Put cuda.syncthreads() between them; even one warp's threads need not run in step."
    return "Put cuda.syncthreads() between them."


def _blank(job: Job, tracer: Tracer, incident: Any) -> Finding:
    space, name = _named(tracer, incident, incident["site"])
    cause = (
        "Shared memory starts with whatever was left in it: write it first, also in the threads "
        "that are past the end of the data."
        if space == "shared"
        else "cuda.device_array does not clear memory: start from cuda.to_device(np.zeros(...))."
    )
    thread = job.who(*divmod(int(incident["thread"]), job.threads))
    where = _site(incident["site"]).where
    message = f"{name} is read before anything has written it. At {where}, in {thread}. {cause}"
    return Finding("uninitialized-read", "warning", message)


def _named(tracer: Tracer, incident: Any, code: int) -> tuple[str, str]:
    """Return the memory space of an incident's element, and its name at one of the two sites."""
    place = tracer.log.locate(int(incident["address"]), _site(code).subject)
    assert place
    array = tracer.log.arrays[place[0]]
    return array.space, element(array.name, place[1])


def _place(job: Job, stray: Stray) -> str:
    return f"At {stray.site.where}, in {job.who(stray.block, stray.thread)}."


def _first_per_line(strays: Sequence[Stray]) -> list[Stray]:
    firsts: dict[object, Stray] = {}
    for stray in strays:
        firsts.setdefault((stray.site.where, stray.site.subject), stray)
    return list(firsts.values())


def _site(code: int) -> Site:
    return SITES[int(code) >> shadow.KIND_BITS]


def _kind(code: int) -> int:
    return int(code) & shadow.KINDS
