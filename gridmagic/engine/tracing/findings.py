"""Put what a run saw into words: bad indices, barriers that threads miss, and reads of nothing."""

from __future__ import annotations

from collections.abc import Sequence

from gridmagic.engine import strays
from gridmagic.engine.places import element, ravel, written
from gridmagic.engine.run import Divergence, Job, Run
from gridmagic.engine.tracing import races, shadow
from gridmagic.engine.tracing.tracer import Tracer
from gridmagic.model.finding import Finding


def from_run(run: Run) -> list[Finding]:
    """Return the findings that take no tracer, errors first."""
    job = run.job
    found = strays.findings(run.strays, job.logical_grid, job.block, job.dialect)
    if run.divergence and (barrier := _divergent_barrier(job, run.divergence)):
        found.append(barrier)
    return found


def unwritten_reads(job: Job, tracer: Tracer) -> list[Finding]:
    """Return the findings for reads of memory that nothing had written."""
    # A read that lacks a barrier finds nothing written only because its thread ran first.
    racing = {access.site for race in races.incidents(tracer) for access in race.accesses}
    found: dict[object, Finding] = {}
    for incident in tracer.incidents:
        if incident["other_site"] != shadow.UNWRITTEN:
            continue
        read = tracer.access(incident["site"], incident["thread"], incident["address"])
        if read is None or read.site in racing:
            continue
        cause = (
            "Shared memory starts with whatever was left in it: write it first, also in the "
            "threads that are past the end of the data."
            if read.array.space == "shared"
            else "Allocating a device array does not clear it: start from "
            f"{job.dialect.on_device.format(array='np.zeros(...)')}."
        )
        culprit, name = job.culprit(read.block, read.thread, read.site, read.index), read.array.name
        message = (
            f"{element(name, read.index)} is read before anything has written it. "
            f"At {read.site.where}, in {job.who(culprit)}. {cause}"
        )
        finding = Finding("uninitialized-read", "warning", message, name, None, (culprit,))
        found.setdefault((name, read.site.where), finding)
    return list(found.values())[: strays.MAX_OF_A_KIND]


def first_culprit(job: Job, found: Sequence[Finding]) -> tuple[int, int]:
    """Return the numbers of the block and thread that the first finding blames, or else zeros."""
    for finding in found:
        if finding.culprits:
            culprit = finding.culprits[-1 if finding.code == "race" else 0]
            return ravel(culprit.block, job.logical_grid), ravel(culprit.thread, job.block)
    return 0, 0


def _divergent_barrier(job: Job, divergence: Divergence) -> Finding | None:
    block, threads, (stop, other_stop) = divergence
    if other_stop:
        # Name the calls at which the two chains part. A compiler may copy one line to two places.
        pairs = zip(stop, other_stop, strict=False)
        sites = next((pair for pair in pairs if pair[0].where != pair[1].where), None)
        if sites is None:
            return None
        elsewhere = f"waits at {sites[1].where}"
    else:
        sites, elsewhere = (stop[0], stop[0]), "goes around it to the kernel's end"
    first, second = (job.culprit(block, *each) for each in zip(threads, sites, strict=True))
    message = (
        f"{job.who(first).capitalize()} waits at {sites[0].where}, while thread "
        f"{written(second.thread, job.block)} {elsewhere}. On a GPU this may hang or give wrong "
        "results. Move the barrier out of the branch, so that all threads reach it."
    )
    return Finding("divergent-barrier", "warning", message, culprits=(first, second))
