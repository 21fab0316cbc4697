"""The native tracer: it keeps a write, a read and an atomic for each element, and finds races.

Threads run one at a time, so a race never shows in the results; it has to be read from the clock.
One read is enough because the oldest that no barrier has ordered is the one that is kept: whatever
races with a later read races with that one too. The same goes for atomics.

Besides barriers, a flag orders threads. What a thread stores after a fence is a flag, and publishes
the accesses before that fence. A thread that reads the flag may rely on those from then on.
"""

from __future__ import annotations

from typing import Any

from numba import types

from gridmagic.engine.machine import call_native, helper, native, record, subroutine, table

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

# The marks on an element. The first three are those of the view's maps, and the last four say
# which of its stamps hold anything.
WAS_READ, WAS_WRITTEN, IN_CONFLICT, UNDEFINED = 1, 2, 4, 8
HAS_READ, HAS_WRITE, HAS_UPDATE, HAS_FLAG = 16, 32, 64, 128

UNWRITTEN, GOOD_FLAG = 0, -1
"""An incident's ``other_site`` for a read of nothing, and for a read of a flag that was needed."""

SHADOW = record(
    "stamp examine regions incidents incident_count incident_capacity",
    # Counts of accesses by space, by read or write, and by thread of a block: in the current block,
    # the most and the sum over the earlier ones, and where the log watches.
    "counted_block counts most totals watched",
    # A reading of the clock at which accesses need no logging, and no flag can order them.
    "usual",
    # The parties of the grid's threads come first, then those of its warps and of its blocks.
    "parties first_warp first_block",
    # What to log: a range of one block's threads, up to `depth` accesses each, or of addresses.
    "log log_count log_capacity log_block log_first log_end log_depth log_start log_stop",
    "log_phase phases",
)
REGION = record("start end shift size shared counts marks writes reads updates flags")
"""A stretch of memory, with a mark and four stamps for each cell of ``1 << shift`` bytes.

Regions are listed by address. ``counts`` is the first count for this one's memory space.
"""
REGION_SIZE = REGION.itemsize
STAMP = record(time="u4", thread="u4", site="u4")
"""Threads are numbered across the grid, and a site is ``site << KIND_BITS | kind``."""
MARK = record(bits="u1")
INCIDENT = record("site other_site thread other_thread address plain")
"""The first race between two sites. It is ``plain`` if any such race was on no flag."""
TALLY = record("number")
ENTRY = record("block thread phase site kind address size")
PARTY = record(
    fenced="u4", published="u4", known="u4", learned="u4", knew="u4", flag="u4", link="u4"
)
"""What flags have ordered for a thread, a warp or a block, as readings of the clock.

Its own accesses before ``published`` are published, and it may rely on what others have published
before ``known``. That rose from ``knew`` at the time ``learned``, by a read at the site ``flag``.
``link`` joins the threads that have passed flags to each other into a tree, and is 0 at the root.
"""

_shadow, _region, _stamp, _mark = table(SHADOW), table(REGION), table(STAMP), table(MARK)
_incident, _count, _entry, _party = table(INCIDENT), table(TALLY), table(ENTRY), table(PARTY)


@native(*[types.int64] * 5)
def access(m: Any, address: int, size: int, site: int, kind: int, matters: int) -> None:
    """Take note of an access. A write ``matters`` if it altered memory, an atomic if it is read.

    Most of a trace's time is spent here, so each access goes no further than it must: this settles
    a read like one that has been judged, ``stamp`` an access with no rival, ``examine`` any other.
    """
    shadow, here = _shadow(m.shadow, 0), site << KIND_BITS | kind
    if (kind > WRITE) | (m.clock != shadow.usual):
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
    else:
        call_native(shadow.stamp, m, row, cell, here, matters)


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
    """Leave the stamp of a read or a write, if it plainly has no rival."""
    region, writes = _region(row, 0), here & KINDS
    mark, thread = _mark(region.marks, cell), m.block * m.threads + m.thread
    bits, read, write = mark.bits, _stamp(region.reads, cell), _stamp(region.writes, cell)
    plain = keep = False
    if not bits:
        plain = True
    elif region.shared:
        past = not bits & HAS_WRITE or write.time < m.phase_start
        if not writes:
            past &= bits & HAS_WRITE != 0 and write.time >= m.block_start
        past &= not bits & HAS_READ or read.time < m.phase_start
        plain = past and not bits & HAS_UPDATE
    elif not writes:  # An earlier block's read is a rival to every later write, so it is kept.
        plain = keep = (
            bits == WAS_READ | HAS_READ and read.time < m.block_start and not m.cooperative
        )
    else:
        plain = bits == UNDEFINED
    if not plain:
        address = region.start + (cell << region.shift)
        call_native(_shadow(m.shadow, 0).examine, m, address, region.size, here, matters)
        return
    _count(region.counts, writes * m.threads + m.thread).number += 1
    if not keep:
        mark.bits = bits | (WAS_WRITTEN | HAS_WRITE if writes else WAS_READ | HAS_READ)
        own = write if writes else read
        own.time, own.thread, own.site = m.clock, thread, here


@native(*[types.int64] * 4)
def examine(m: Any, address: int, size: int, here: int, matters: int) -> None:
    """Count, log and judge any access."""
    shadow, site, kind = _shadow(m.shadow, 0), here >> KIND_BITS, here & KINDS
    if kind == FENCE:
        _fence(m, shadow)
        return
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
    elif (region.marks != 0) & (shadow.parties == 0):
        shadow.usual = m.clock
    if not region.marks:
        return

    offset = address - region.start
    if (offset | size) & ((1 << region.shift) - 1):  # Other threads may own the rest of the cell.
        kind = SWEEP_WRITE if writes else SWEEP_READ
    if kind == SWAP:
        _fence(m, shadow)
    last = (min(address + size, region.end) - 1 - region.start) >> region.shift
    for cell in range(offset >> region.shift, last + 1):
        _judge(m, region, cell, site << KIND_BITS | kind, matters)


@helper
def _close_counts(counts: int, most: int, totals: int, length: int) -> None:
    """Add the last block's counts to those of the whole run."""
    for place in range(length):
        count = _count(counts, place).number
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
            _note(shadow, here, UNWRITTEN, thread, 0, address, True)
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
    on_flag = shadow.parties != 0 and _pass_flag(m, region, cell, here, matters, born)
    if races:
        mark.bits |= IN_CONFLICT
        plain = (not on_flag) | (kind == WRITE) & (rival.site & KINDS == WRITE)
        _note(shadow, here, rival.site, thread, rival.thread, address, plain)

    if kind == READ:
        if not (after_read or (before & HAS_READ and read.time == m.clock)):
            read.time, read.thread, read.site = m.clock, thread, here
        mark.bits |= HAS_READ
    elif kind == WRITE:
        if echoes & (not after_update):
            update.time, update.thread, update.site = write.time, write.thread, write.site
            mark.bits |= HAS_UPDATE
        if matters and before & HAS_READ:
            read.site |= OUTDATED_READ
        write.time, write.thread, write.site = m.clock, thread, here
        mark.bits |= HAS_WRITE
    elif not after_update:
        update.time, update.thread, update.site = m.clock, thread, here
        mark.bits |= HAS_UPDATE


@helper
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
    return not (_shadow(m.shadow, 0).parties != 0 and _is_passed_on(m, earlier.thread, time))


@helper
def _party_of(m: Any, thread: int, level: int) -> Any:
    """Return a thread's own party at level 0, its warp's at 1, and its block's at 2."""
    shadow, block = _shadow(m.shadow, 0), thread // m.threads
    warp = block * ((m.threads + 31) >> 5) + ((thread - block * m.threads) >> 5)
    wider = shadow.first_warp + warp if level == 1 else shadow.first_block + block
    return _party(shadow.parties, wider if level else thread)


@helper
def _last_met(m: Any, level: int) -> int:
    """Return the time before which the running thread has seen all that its party did."""
    return int(m.clock + 1 if level == 0 else m.warp_sync if level == 1 else m.phase_start)


@subroutine
def _fence(m: Any, shadow: Any) -> None:
    if shadow.parties:
        m.clock += 1
        for level in range(3):
            party = _party_of(m, m.block * m.threads + m.thread, level)
            if not (level and party.fenced):  # A warp or a block keeps its first.
                party.fenced = m.clock


@subroutine
def _pass_flag(m: Any, region: Any, cell: int, here: int, matters: int, born: int) -> bool:
    """Learn what a flag publishes, or store one. Return whether the cell is a flag afterwards."""
    mark, flag, kind = _mark(region.marks, cell), _stamp(region.flags, cell), here & KINDS
    thread = m.block * m.threads + m.thread
    is_flag = (kind != WRITE) and mark.bits & HAS_FLAG != 0 and flag.time >= born
    # In a flag's stamp, `site` says whether any thread but the last has published through it.
    by_others = is_flag and (flag.thread != thread) | (flag.site != 0)
    if by_others & ((kind == READ) | (matters != 0)):
        _join(m, thread, flag.thread)
        for level in range(3):
            party = _party_of(m, thread, level)
            if flag.time > party.known:
                if party.learned < _last_met(m, level):
                    party.knew = party.known
                party.known, party.learned, party.flag = flag.time, m.clock, here
    fenced = False
    for level in range(3):
        fenced |= 0 < _party_of(m, thread, level).fenced < _last_met(m, level)
    if fenced & (kind != READ):
        horizon = 0
        if is_flag:  # An atomic adds to what the flag publishes already.
            horizon = flag.time
            _join(m, thread, flag.thread)
        for level in range(3):
            party = _party_of(m, thread, level)
            party.published = _last_met(m, level) if level else party.fenced
            horizon = max(horizon, party.published)
        flag.time, flag.thread, flag.site, is_flag = horizon, thread, by_others, True
    mark.bits = mark.bits | HAS_FLAG if is_flag else mark.bits & ~HAS_FLAG
    return bool(is_flag)


@subroutine
def _is_passed_on(m: Any, other: int, time: int) -> bool:
    """Whether another thread has published an access, and the running one has learnt of that."""
    thread = m.block * m.threads + m.thread
    widely = (time < _party_of(m, other, 1).published) | (time < _party_of(m, other, 2).published)
    if not (widely or time < _party_of(m, other, 0).published):
        return False
    for level in range(3):
        party = _party_of(m, thread, level)
        known = party.known if party.learned < _last_met(m, level) else party.knew
        # Two threads that hold different locks are in different trees.
        if time < known and (widely or level or _root(m, thread) == _root(m, other)):
            _note(_shadow(m.shadow, 0), party.flag, GOOD_FLAG, thread, other, 0, False)
            return True
    return False


@helper
def _join(m: Any, thread: int, other: int) -> None:
    one, two = _root(m, thread), _root(m, other)
    if one != two:
        _party(_shadow(m.shadow, 0).parties, max(one, two)).link = min(one, two) + 1


@subroutine
def _root(m: Any, thread: int) -> int:
    parties = _shadow(m.shadow, 0).parties
    party = _party(parties, thread)
    while party.link:
        thread = party.link - 1
        parent = _party(parties, thread)
        if parent.link:  # Halve the path for the next search.
            party.link = parent.link
        party = parent
    return thread


@subroutine
def _note(
    shadow: Any, site: int, other_site: int, thread: int, other: int, address: int, plain: bool
) -> None:
    if other_site & KINDS == OUTDATED_READ:
        other_site -= OUTDATED_READ
    for number in range(shadow.incident_count):
        incident = _incident(shadow.incidents, number)
        if (incident.site == site) & (incident.other_site == other_site):
            incident.plain |= plain
            return
    if shadow.incident_count < shadow.incident_capacity:
        incident = _incident(shadow.incidents, shadow.incident_count)
        incident.site, incident.other_site, incident.plain = site, other_site, plain
        incident.thread, incident.other_thread, incident.address = thread, other, address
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
