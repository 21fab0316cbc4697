"""Find out whether the schedule matters to a launch that is too large to trace whole.

It is run under both schedules, and checksums of the results are compared. Where they differ, a
stretch of each array is small enough to trace, and that names the race.
"""

from __future__ import annotations

import ctypes
import zlib

from gridmagic.engine.arguments import Span
from gridmagic.engine.run import Job, Run
from gridmagic.engine.tracing import tracer

MAX_COPIED_BYTES = 2**31
"""Past this, no copy of the arrays is made, and so nothing is compared."""
PIECE = 2**16
"""The bytes under one checksum."""

Checksums = list[list[int]]


def checksums(job: Job) -> Checksums:
    """Return one for each piece of each array, as it is now."""
    found = []
    for array in job.arguments.arrays:
        start, end = array.extent
        content = memoryview((ctypes.c_char * (end - start)).from_address(start))
        found.append([zlib.crc32(content[at : at + PIECE]) for at in range(0, end - start, PIECE)])
    return found


def differences(job: Job, one: Checksums, other: Checksums) -> list[range]:
    """Return the pieces that differ, as addresses in the job's arrays."""
    found = []
    for array, *both in zip(job.arguments.arrays, one, other, strict=True):
        start, end = array.extent
        pieces = zip(range(start, end, PIECE), *both, strict=True)
        found += [range(at, min(at + PIECE, end)) for at, old, new in pieces if old != new]
    return found


def windows(run: Run, differing: list[range]) -> list[Span]:
    """Return as much memory as may be traced, from around each span's first difference."""
    whole, found = tracer.spans_of(run), []
    for span in whole:
        cell = 1 << tracer.shift_of(span)
        length = min(tracer.MAX_ELEMENTS // len(whole) * cell, span.end - span.start)
        first = min((one.start for one in differing if holds(span, one)), default=span.start)
        start = min(first - (first - span.start) % cell, span.end - length)
        found.append(Span(start, start + length, span.arrays))
    return found


def holds(span: Span, addresses: range) -> bool:
    """Whether all of some addresses are in a span."""
    return span.start <= addresses.start and addresses.stop <= span.end
