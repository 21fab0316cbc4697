"""How flags and locks order threads that no barrier does. Native code, which ``shadow`` calls.

What a thread stores after a fence is a flag, and publishes the accesses before that fence. A thread
that reads the flag may rely on those from then on. Barriers carry both on to a warp or a block.

There are no vector clocks: an access counts as ordered once its own thread has published it, and
the running thread has read a flag that is newer. That can hide a race, but never invents one.
"""

from __future__ import annotations

from typing import Any

from numba import types

from gridmagic.engine.machine import helper, native, record, subroutine, table

PARTY = record(
    fenced="u4", published="u4", known="u4", learned="u4", knew="u4", site="u4", link="u4"
)
"""What flags have ordered for a thread, a warp or a block, as readings of the clock.

Its own accesses before ``published`` are published, and it may rely on what others have published
before ``known``. That rose from ``knew`` at the time ``learned``, by a read at ``site``.
``link`` joins the threads that have passed flags to each other into a tree, and is 0 at the root.
The parties of the grid's threads come first, then those of its warps and of its blocks.
"""
FLAG = record(time="u4", thread="u4", shared="u4")
"""What a cell publishes, the last thread to do that through it, and whether others have too."""
FLAG_SIZE = FLAG.itemsize

LOAD, STORE, UPDATE = range(3)
THREAD, WARP, BLOCK = range(3)

_party, _flag = table(PARTY), table(FLAG)


@native(*[types.int64] * 4)
def fence(m: Any, _a: int, _b: int, _c: int, _d: int) -> None:
    """Take note of a fence."""
    m.clock += 1
    for level in range(3):
        party = _party_of(m, m.block * m.threads + m.thread, level)
        if level == THREAD or not party.fenced:  # A warp or a block keeps its first.
            party.fenced = m.clock


@native(*[types.int64] * 4)
def touch(m: Any, address: int, operation: int, reading_site: int, born: int) -> None:
    """Learn what a cell publishes, or publish through it. Answer whether it is a flag afterwards.

    ``reading_site`` is 0 if the thread does not see the value. Nothing before ``born`` counts.
    """
    flag, thread = _flag(address, 0), m.block * m.threads + m.thread
    if (operation == STORE) | (flag.time < born):
        flag.time = 0
    by_others = (flag.time != 0) & ((flag.thread != thread) | (flag.shared != 0))
    if by_others & (reading_site != 0):
        _join(m, thread, flag.thread)
        for level in range(3):
            party = _party_of(m, thread, level)
            if flag.time > party.known:
                if party.learned < _last_met(m, level):
                    party.knew = party.known
                party.known, party.learned, party.site = flag.time, m.clock, reading_site
    fenced = False
    for level in range(3):
        fenced |= 0 < _party_of(m, thread, level).fenced < _last_met(m, level)
    if fenced & (operation != LOAD):
        if by_others:
            _join(m, thread, flag.thread)
        for level in range(3):
            party = _party_of(m, thread, level)
            party.published = party.fenced if level == THREAD else _last_met(m, level)
            flag.time = max(flag.time, party.published)
        flag.thread, flag.shared = thread, by_others
    m.answer = flag.time != 0


@native(*[types.int64] * 4)
def orders(m: Any, other: int, time: int, _c: int, _d: int) -> None:
    """Answer with the site at which the running thread learnt of another's access, or with 0."""
    thread, m.answer = m.block * m.threads + m.thread, 0
    widely = time < max(_party_of(m, other, WARP).published, _party_of(m, other, BLOCK).published)
    if not (widely or time < _party_of(m, other, THREAD).published):
        return
    for level in range(3):
        party = _party_of(m, thread, level)
        known = party.known if party.learned < _last_met(m, level) else party.knew
        # Two threads that hold different locks are in different trees.
        if time < known and (widely or level != THREAD or _root(m, thread) == _root(m, other)):
            m.answer = party.site
            return


@subroutine
def _party_of(m: Any, thread: int, level: int) -> Any:
    blocks, warps = m.gridDim_x * m.gridDim_y * m.gridDim_z, (m.threads + 31) >> 5
    block = thread // m.threads
    wider = block * warps + (thread % m.threads >> 5) if level == WARP else blocks * warps + block
    return _party(m.parties, thread if level == THREAD else blocks * m.threads + wider)


@helper
def _last_met(m: Any, level: int) -> int:
    """Return the time before which the running thread has seen all that its party did."""
    return int(m.clock + 1 if level == THREAD else m.warp_sync if level == WARP else m.phase_start)


@subroutine
def _join(m: Any, thread: int, other: int) -> None:
    one, two = _root(m, thread), _root(m, other)
    if one != two:
        _party(m.parties, max(one, two)).link = min(one, two) + 1


@subroutine
def _root(m: Any, thread: int) -> int:
    party = _party(m.parties, thread)
    while party.link:
        thread = party.link - 1
        parent = _party(m.parties, thread)
        if parent.link:  # Halve the path for the next search.
            party.link = parent.link
        party = parent
    return thread
