"""The native tracer: it keeps a write, a read and an atomic for each element, and finds races.

Threads run one at a time, so a race never shows in the results; it has to be read from the clock.
One read is enough because the oldest that no barrier has ordered is the one that is kept: whatever
races with a later read races with that one too. The same goes for atomics.
"""

from __future__ import annotations

from typing import Any

from numba import types

from gridmagic.engine.machine import helper, native, record, table

READ, WRITE = 0, 1
COUNT = 2
"""An atomic such as ``add``, whose element holds nothing worth reading until all are done."""
SETTLE = 3
"""An atomic such as ``max``, which correct code often guards with a plain read."""
SWAP = 4
"""``exch`` or ``cas``."""
SWEEP_READ, SWEEP_WRITE = 5, 6
"""An access that may have been made, inside a function of Numba's own. It conflicts with none."""
KIND_BITS = 3
KINDS = (1 << KIND_BITS) - 1

# The marks on an element. The first three are those of the view's maps.
WAS_READ, WAS_WRITTEN, IN_CONFLICT, UNDEFINED, WAS_UPDATED = 1, 2, 4, 16, 32

SHADOW = record(
    "regions region_count incidents incident_count incident_capacity counts",
    # What to log: a range of one block's threads, up to `depth` accesses each, or of addresses.
    "log log_count log_capacity log_block log_first log_end log_depth log_start log_stop",
)
REGION = record("start end shift shared marks writes reads updates")
"""A stretch of memory, with a mark and three stamps for each cell of ``1 << shift`` bytes."""
STAMP = record(time="u4", thread="u4", site="u4")
"""Threads are numbered across the grid, and a site is ``site << KIND_BITS | kind``."""
MARK = record(bits="u1")
INCIDENT = record("site other_site thread other_thread address count")
"""The first race between two sites, or with no other site, the first read of nothing."""
COUNTER = record("block now most total watched")
"""Four for each thread of a block: global reads and writes, then shared ones.

``now`` counts in the current block, and is not yet part of ``most`` and ``total``.
"""
ENTRY = record("block thread phase site kind address size")

_shadow, _region, _stamp, _mark = table(SHADOW), table(REGION), table(STAMP), table(MARK)
_incident, _counter, _entry = table(INCIDENT), table(COUNTER), table(ENTRY)


@native(*[types.int64] * 5)
def access(m: Any, address: int, size: int, site: int, kind: int, changed: int) -> None:
    """Take note of an access. ``changed`` says whether a write altered the memory."""
    shadow = _shadow(m.shadow, 0)
    number = 0
    region = _region(shadow.regions, 0)
    while (address < region.start) | (address >= region.end):
        number += 1
        if number >= shadow.region_count:
            return
        region = _region(shadow.regions, number)

    writes = (kind != READ) & (kind != SWEEP_READ)
    counter = _counter(shadow.counts, 4 * m.thread + 2 * region.shared + writes)
    if counter.block != m.block:
        counter.total += counter.now
        counter.block, counter.most, counter.now = m.block, max(counter.most, counter.now), 0
    counter.now += 1

    if (m.block == shadow.log_block) | (shadow.log_stop != 0):
        _log(m, shadow, address, size, site, kind)
        counter.watched += 1
    if not region.marks:
        return

    offset = address - region.start
    index = offset >> region.shift
    if (kind == READ) & (size == 1 << region.shift) & (m.warp_sync == m.warp_start):
        # Most reads repeat one that was judged since the last barrier, with no write since.
        before = _mark(region.marks, index).bits
        if (
            before & (WAS_READ | WAS_UPDATED) == WAS_READ
            and _stamp(region.reads, index).time >= max(m.phase_start, m.fence)
            and (not before & WAS_WRITTEN or _stamp(region.writes, index).time < m.phase_start)
        ):
            return

    if (offset | size) & ((1 << region.shift) - 1):  # Other threads may own the rest of the cell.
        kind = SWEEP_WRITE if writes else SWEEP_READ
    thread = m.block * m.threads + m.thread
    here = site << KIND_BITS | kind
    born = m.block_start if region.shared & ~m.cooperative else 1
    last = (min(address + size, region.end) - 1 - region.start) >> region.shift
    while index <= last:
        mark = _mark(region.marks, index)
        before = mark.bits
        mark.bits |= WAS_WRITTEN if writes else WAS_READ
        write, read = _stamp(region.writes, index), _stamp(region.reads, index)
        update = _stamp(region.updates, index)
        if before & UNDEFINED and write.time < born:
            if (kind == SWAP) | (kind == SWEEP_WRITE):
                write.time, write.site = m.clock, 0
            elif (kind != WRITE) & (kind != SWEEP_READ):
                _note(shadow, here, 0, thread, 0, address)
        index += 1
        if kind >= SWEEP_READ:
            continue

        # The marks come first, so that tables with nothing in them are never paged in.
        after_write = before & WAS_WRITTEN != 0 and _unordered(m, write, thread, born)
        after_read = before & WAS_READ != 0 and _unordered(m, read, thread, born)
        after_update = before & WAS_UPDATED != 0 and _unordered(m, update, thread, born)
        if after_write:
            rival, races = write, (kind != WRITE) | (changed != 0)  # The same value is no race.
        elif after_read & ((kind == WRITE) | (kind == COUNT)):
            rival, races = read, True
        else:
            rival = update
            races = after_update and (kind == WRITE) | (kind == READ) & (
                update.site & KINDS == COUNT
            )
        if races:
            mark.bits |= IN_CONFLICT
            _note(shadow, here, rival.site, thread, rival.thread, address)

        if kind == WRITE:
            stamp, keep = write, False
        elif kind == READ:
            stamp, keep = read, after_read
        else:
            stamp, keep = update, after_update
            mark.bits |= WAS_UPDATED
        if not keep:
            stamp.time, stamp.thread, stamp.site = m.clock, thread, here


@helper
def _unordered(m: Any, earlier: Any, thread: int, born: int) -> bool:
    """Whether nothing orders an earlier access before what the running thread does now."""
    time = earlier.time
    counts: bool = (earlier.thread != thread) & (earlier.site != 0) & (time >= max(born, m.fence))
    past_barrier = (time >= m.block_start) & (time < m.phase_start)
    past_warp_sync = (time >= m.warp_start) & (time < m.warp_sync)
    return counts & (not past_barrier) & (not past_warp_sync)


@helper
def _note(shadow: Any, site: int, other_site: int, thread: int, other: int, address: int) -> None:
    for number in range(shadow.incident_count):
        incident = _incident(shadow.incidents, number)
        if (incident.site == site) & (incident.other_site == other_site):
            incident.count += 1
            return
    if shadow.incident_count < shadow.incident_capacity:
        incident = _incident(shadow.incidents, shadow.incident_count)
        incident.site, incident.other_site, incident.count = site, other_site, 1
        incident.thread, incident.other_thread, incident.address = thread, other, address
        shadow.incident_count += 1


@helper
def _log(m: Any, shadow: Any, address: int, size: int, site: int, kind: int) -> None:
    if shadow.log_stop:
        wanted = (address < shadow.log_stop) & (address + size > shadow.log_start)
        wanted &= (shadow.log_block < 0) | (shadow.log_block == m.block)
    else:
        wanted = (m.thread >= shadow.log_first) & (m.thread < shadow.log_end)
        depth = 0
        for sort in range(4):
            depth += _counter(shadow.counts, 4 * m.thread + sort).watched
        wanted &= depth < shadow.log_depth
    if wanted & (shadow.log_count < shadow.log_capacity):
        entry = _entry(shadow.log, shadow.log_count)
        entry.block, entry.thread, entry.phase = m.block, m.thread, m.phase
        entry.site, entry.kind, entry.address, entry.size = site, kind, address, size
    shadow.log_count += wanted
