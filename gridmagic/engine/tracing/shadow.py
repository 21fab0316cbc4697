"""The native tracer: it keeps a write, a read and an atomic for each element, and finds races.

Threads run one at a time, so a race never shows in the results; it has to be read from the clock.
One read is enough because the oldest that no barrier has ordered is the one that is kept: whatever
races with a later read races with that one too. The same goes for atomics.
"""

from __future__ import annotations

from typing import Any

from numba import types

from gridmagic.engine.machine import call_native, helper, native, record, subroutine, table
from gridmagic.engine.tracing import flags

READ, WRITE = 0, 1
COUNT = 2
"""An atomic such as ``add``, whose element holds nothing worth reading until all are done."""
SETTLE = 3
"""An atomic such as ``max``, which correct code often guards with a plain read."""
SWAP = 4
"""``exch`` or ``cas``. Locks are made of these, so each counts as a fence too."""
SWEEP_READ, SWEEP_WRITE = 5, 6
"""An access that may have been made, inside a function of the library. It conflicts with none."""
FENCE = 7
OUTDATED_READ = 8
"""In a stamp: a read of a value that has been overwritten since."""
KIND_BITS = 4
KINDS = (1 << KIND_BITS) - 1

# The marks on an element. The first three are those of the view's maps, and the last three say
# which of its stamps hold anything.
WAS_READ, WAS_WRITTEN, IN_CONFLICT, UNDEFINED = 1, 2, 4, 8
HAS_READ, HAS_WRITE, HAS_UPDATE = 16, 32, 64

UNWRITTEN, GOOD_FLAG = 0, -1
"""An incident's ``other_site`` for a read of nothing, and for a read of a flag that was needed."""

SHADOW = record(
    "stamp examine regions incidents incident_count incident_capacity",
    # Counts of accesses by space, by read or write, and by thread of a block: in the current block,
    # the most and the sum over the earlier ones, and where the log watches.
    "counted_block counts most totals watched",
    # A reading of the clock at which accesses need no logging, and no flag can order them.
    "usual",
    # The functions of ``flags``, which only a kernel with fences needs.
    "fence touch orders",
    # What to log: a range of one block's threads, up to `depth` accesses each, or of addresses.
    "log log_count log_capacity log_block log_first log_end log_depth log_start log_stop",
    "log_phase phases",
)
REGION = record("start end shift size shared counts marks writes reads updates flags")
"""A stretch of memory, with a mark, three stamps and a flag for each cell of ``1 << shift`` bytes.

Regions are listed by address. ``counts`` is the first count for this one's memory space.
"""
REGION_SIZE = REGION.itemsize
STAMP = record(time="u4", thread="u4", site="u4")
"""Threads are numbered across the grid, and a site is ``site << KIND_BITS | kind``."""
MARK = record(bits="u1")
INCIDENT = record("site other_site thread other_thread address plain across")
"""The first race between two sites.

It is ``plain`` if any such race was on no flag, and ``across`` if any was between two blocks.
"""
TALLY = record("number")
ENTRY = record("block thread phase site kind address size")

_shadow, _region, _stamp, _mark = table(SHADOW), table(REGION), table(STAMP), table(MARK)
_incident, _count, _entry = table(INCIDENT), table(TALLY), table(ENTRY)


@native(*[types.int64] * 5)
def access(m: Any, address: int, size: int, site: int, kind: int, matters: int) -> None:
    """Take note of an access. A write ``matters`` if it altered memory, an atomic if it is read.

    Most of a trace's time is spent here, so each access goes no further than it must: this settles
    a cell's first read and its repeats, ``stamp`` an access with no rival, ``examine`` any other.
    """
    shadow, here = _shadow(m.shadow, 0), site << KIND_BITS | kind
    if (kind >= SWAP) | (m.clock != shadow.usual):
        call_native(shadow.examine, m, address, size, here, matters)
        return
    row = _row_of(shadow, address)
    region = _region(row, 0)
    if (address < region.start) | (size != region.size) | (address & (size - 1) != 0):
        call_native(shadow.examine, m, address, size, here, matters)
        return
    cell = (address - region.start) >> region.shift
    if kind == READ and _is_repeated(m, region, cell):
        _count(region.counts, m.thread).number += 1
    elif kind == READ and not _mark(region.marks, cell).bits:
        _count(region.counts, m.thread).number += 1
        _mark(region.marks, cell).bits = WAS_READ | HAS_READ
        _sign(m, _stamp(region.reads, cell), here)
    else:
        call_native(shadow.stamp, m, row, cell, here, matters)


@helper
def _sign(m: Any, own: Any, here: int) -> None:
    """Fill in a stamp for the running thread."""
    own.time, own.thread, own.site = m.clock, m.block * m.threads + m.thread, here


@helper
def _row_of(shadow: Any, address: int) -> int:
    """Return where the first region that ends after an address is. The last one holds nothing."""
    row: int = shadow.regions
    while address >= _region(row, 0).end:
        row += REGION_SIZE
    return row


@helper
def _is_repeated(m: Any, region: Any, cell: int) -> bool:
    """Whether a cell has been read since the clock ticked, and not written since a barrier."""
    bits = _mark(region.marks, cell).bits
    if not bits & HAS_READ or _stamp(region.reads, cell).time != m.clock:
        return False
    if not bits & WAS_WRITTEN:
        return True
    written = bits & (HAS_WRITE | HAS_UPDATE) == HAS_WRITE
    return bool(written and _stamp(region.writes, cell).time < m.phase_start)


@native(*[types.int64] * 4)
def stamp(m: Any, row: int, cell: int, here: int, matters: int) -> None:
    """Leave an access's stamp, if it plainly has no rival."""
    region, kind = _region(row, 0), here & KINDS
    mark, thread = _mark(region.marks, cell), m.block * m.threads + m.thread
    bits, read, write = mark.bits, _stamp(region.reads, cell), _stamp(region.writes, cell)
    update, keep = _stamp(region.updates, cell), False
    if not bits:
        plain = True
    elif region.shared:  # All that came before the last barrier is ordered.
        plain = not bits & HAS_READ or read.time < m.phase_start
        if bits & HAS_WRITE:
            plain &= (write.time < m.phase_start) & (
                (kind == WRITE) | (write.time >= m.block_start)
            )
        else:
            plain &= kind == WRITE
        if bits & HAS_UPDATE and update.time >= m.phase_start:
            plain = keep = plain & (kind > WRITE) & (update.time == m.clock) & (update.site == here)
    elif kind == READ:  # An earlier block's read is a rival to every later write, so it is kept.
        plain = bits == WAS_READ | HAS_READ and read.time < m.block_start and not m.cooperative
        keep = True
    elif kind == WRITE:
        plain = bits == UNDEFINED or (bits == WAS_READ | HAS_READ and read.thread == thread)
        if plain & (bits != UNDEFINED) & (matters != 0):
            read.site |= OUTDATED_READ
    else:
        plain = False
    if not plain:
        address = region.start + (cell << region.shift)
        call_native(_shadow(m.shadow, 0).examine, m, address, region.size, here, matters)
        return
    _count(region.counts, (kind != READ) * m.threads + m.thread).number += 1
    if not keep:
        mark.bits = (
            bits | (WAS_READ if kind == READ else WAS_WRITTEN) | HAS_READ << min(kind, COUNT)
        )
        _sign(m, read if kind == READ else write if kind == WRITE else update, here)


@native(*[types.int64] * 4)
def examine(m: Any, address: int, size: int, here: int, matters: int) -> None:
    """Count, log and judge any access."""
    shadow, site, kind = _shadow(m.shadow, 0), here >> KIND_BITS, here & KINDS
    if ((kind == FENCE) | (kind == SWAP)) & (m.parties != 0):
        call_native(shadow.fence, m, 0, 0, 0, 0)
    region = _region(_row_of(shadow, address), 0)
    if address < region.start:
        return
    if m.block != shadow.counted_block:
        shadow.counted_block = m.block
        _close_counts(shadow.counts, shadow.most, shadow.totals, 4 * m.threads)
    writes = (kind != READ) & (kind != SWEEP_READ)
    _count(region.counts, writes * m.threads + m.thread).number += 1
    if (m.block == shadow.log_block) | (shadow.log_stop != 0):
        _log(m, shadow, address, size, site, kind)
        _count(shadow.watched, (2 * region.shared + writes) * m.threads + m.thread).number += 1
    elif (region.marks != 0) & (m.parties == 0):
        shadow.usual = m.clock
    if not region.marks:
        return

    offset = address - region.start
    if (offset | size) & ((1 << region.shift) - 1):  # Other threads may own the rest of the cell.
        kind = SWEEP_WRITE if writes else SWEEP_READ
    last = (min(address + size, region.end) - 1 - region.start) >> region.shift
    for cell in range(offset >> region.shift, last + 1):
        _judge(m, region, cell, site << KIND_BITS | kind, matters)


@helper
def _close_counts(counts: int, most: int, totals: int, length: int) -> None:
    """Add the last block's counts to those of the whole run."""
    for place in range(length):
        count = _count(counts, place).number
        if count:
            _count(totals, place).number += count
            _count(most, place).number = max(_count(most, place).number, count)
            _count(counts, place).number = 0


@helper
def _judge(m: Any, region: Any, cell: int, here: int, matters: int) -> None:
    """Judge an access to one cell against the stamps there, and leave its own."""
    shadow, mark, kind = _shadow(m.shadow, 0), _mark(region.marks, cell), here & KINDS
    thread, address = m.block * m.threads + m.thread, region.start + (cell << region.shift)
    born = m.block_start if region.shared & ~m.cooperative else 1
    write, read = _stamp(region.writes, cell), _stamp(region.reads, cell)
    update = _stamp(region.updates, cell)
    before = mark.bits
    mark.bits |= WAS_READ if (kind == READ) | (kind == SWEEP_READ) else WAS_WRITTEN
    if before & UNDEFINED and not (before & HAS_WRITE and write.time >= born):
        if (kind == SWAP) | (kind == SWEEP_WRITE):
            write.time, write.site = m.clock, 0
            mark.bits |= HAS_WRITE
        elif (kind != WRITE) & (kind != SWEEP_READ):
            _note(m, here, UNWRITTEN, thread, 0, address, True)
    if kind >= SWEEP_READ:
        return

    # Each stamp is looked at only if its mark is set: the others hold an earlier run's bytes.
    after_write = before & HAS_WRITE != 0 and _unordered(m, write, thread, born)
    after_read = before & HAS_READ != 0 and _unordered(m, read, thread, born)
    after_update = before & HAS_UPDATE != 0 and _unordered(m, update, thread, born)
    # Threads that store the same value do not race. The first such write is kept as the update.
    after_echo = after_update and update.site & KINDS == WRITE
    echoes = (kind == WRITE) & (matters == 0) & (after_write | after_echo)
    if after_write & (not echoes):
        rival, races = write, True
    elif after_read and (
        (kind == COUNT) | (kind == WRITE) & ((not echoes) | (read.site & KINDS == OUTDATED_READ))
    ):
        rival, races = read, True
    elif after_echo:
        rival, races = update, (kind != READ) & (not echoes)
    else:
        rival = update
        races = after_update and (kind == WRITE) | (kind == READ) & (update.site & KINDS == COUNT)
    m.answer = 0
    if m.parties:
        reading = here if (kind == READ) | (kind != WRITE) & (matters != 0) else 0
        flag = region.flags + cell * flags.FLAG_SIZE
        call_native(shadow.touch, m, flag, min(kind, flags.UPDATE), reading, born)
    if races:
        mark.bits |= IN_CONFLICT
        plain = (not m.answer) | (kind == WRITE) & (rival.site & KINDS == WRITE)
        _note(m, here, rival.site, thread, rival.thread, address, plain)

    if kind == READ:
        if not (after_read or (before & HAS_READ and read.time == m.clock)):
            _sign(m, read, here)
        mark.bits |= HAS_READ
    elif kind == WRITE:
        if echoes & (not after_update):
            update.time, update.thread, update.site = write.time, write.thread, write.site
            mark.bits |= HAS_UPDATE
        if matters and before & HAS_READ:
            read.site |= OUTDATED_READ
        _sign(m, write, here)
        mark.bits |= HAS_WRITE
    elif not after_update:
        _sign(m, update, here)
        mark.bits |= HAS_UPDATE


@subroutine
def _unordered(m: Any, earlier: Any, thread: int, born: int) -> bool:
    """Whether nothing orders an earlier access before what the running thread does now."""
    time = earlier.time
    if (earlier.thread == thread) | (earlier.site == 0) | (time < max(born, m.grid_sync)):
        return False
    other = earlier.thread - (thread - m.thread)
    if (other >= 0) & (other < m.threads):
        same_warp = other >> 5 == m.thread >> 5
        if (time < m.phase_start) | same_warp & (time < m.warp_sync):
            return False
    shadow = _shadow(m.shadow, 0)
    if not m.parties:
        return True
    call_native(shadow.orders, m, earlier.thread, time, 0, 0)
    if m.answer:
        _note(m, m.answer, GOOD_FLAG, thread, earlier.thread, 0, False)
    return not m.answer


@subroutine
def _note(
    m: Any, site: int, other_site: int, thread: int, other: int, address: int, plain: bool
) -> None:
    shadow, across = _shadow(m.shadow, 0), other // m.threads != m.block
    if other_site & KINDS == OUTDATED_READ:
        other_site -= OUTDATED_READ
    for number in range(shadow.incident_count):
        incident = _incident(shadow.incidents, number)
        if (incident.site == site) & (incident.other_site == other_site):
            incident.plain |= plain
            incident.across |= across
            return
    if shadow.incident_count < shadow.incident_capacity:
        incident = _incident(shadow.incidents, shadow.incident_count)
        incident.site, incident.other_site, incident.plain = site, other_site, plain
        incident.thread, incident.other_thread, incident.address = thread, other, address
        incident.across = across
        shadow.incident_count += 1


@helper
def _log(m: Any, shadow: Any, address: int, size: int, site: int, kind: int) -> None:
    if m.block == shadow.log_block:
        shadow.phases = max(shadow.phases, m.phase + 1)
    if shadow.log_stop:
        wanted = (address < shadow.log_stop) & (address + size > shadow.log_start)
        wanted &= (shadow.log_block < 0) | (shadow.log_block == m.block)
    else:
        wanted = (m.thread >= shadow.log_first) & (m.thread < shadow.log_end)
        depth = 0
        for sort in range(4):
            depth += _count(shadow.watched, sort * m.threads + m.thread).number
        wanted &= depth < shadow.log_depth
    wanted &= (shadow.log_phase < 0) | (shadow.log_phase == m.phase)
    if wanted & (shadow.log_count < shadow.log_capacity):
        entry = _entry(shadow.log, shadow.log_count)
        entry.block, entry.thread, entry.phase = m.block, m.thread, m.phase
        entry.site, entry.kind, entry.address, entry.size = site, kind, address, size
    shadow.log_count += wanted
