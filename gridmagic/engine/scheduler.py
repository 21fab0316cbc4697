"""Run a grid's threads one after another, and resolve their barriers and warp operations.

A thread runs until it ends or pauses. Within a block the warps take turns, each running until all
its lanes have ended or wait for the whole block. The tracer relies on that order.
A thread that spins on a flag gives way: it pauses ready to go on, and that counts as a fence.
"""

from __future__ import annotations

from typing import Any

from numba import types

from gridmagic.engine.machine import call, call_native, helper, host_raises, native, record, table

# What a thread is doing. A thread that pauses names one of the operations after DONE.
NEW, READY, DONE, GRID_SYNC, SYNC, SYNC_COUNT, SYNC_AND, SYNC_OR = range(8)
ACTIVE_MASK, SYNC_WARP, ALL, ANY, EQUAL, BALLOT, MATCH_ANY, MATCH_ALL = range(8, 16)
SHUFFLE, SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_XOR = range(16, 20)

WARP = 32
WORK_PER_HEARTBEAT = 1 << 16
WORK_PER_STEP = 16

SLOT = record("operation mask value operand site caller result stack x y z")
"""A thread's state while it is paused."""
SLOT_SIZE = SLOT.itemsize
_slot = table(SLOT)


@native()
def run_straight(m: Any) -> None:
    """Run a kernel that never pauses."""
    for block in range(m.first_block, m.end_block):
        if _enter_block(m, block):
            thread = x = y = z = 0
            while thread < m.threads:
                m.thread, m.threadIdx_x, m.threadIdx_y, m.threadIdx_z = thread, x, y, z
                if _step_fails(m):
                    return
                thread += 1
                x += 1
                if x == m.blockDim_x:
                    x = 0
                    y += 1
                    if y == m.blockDim_y:
                        y = 0
                        z += 1


@native()
def run_pausing(m: Any) -> None:
    """Run a kernel with barriers. A cooperative one has all its blocks resident at once."""
    first_round = waiting = all_arrived = True
    while waiting:
        waiting = spinning = False
        for block in range(m.first_block, m.end_block):
            if not _enter_block(m, block):
                continue
            resident = block * m.cooperative
            base = resident * m.threads
            m.shared = m.shareds + resident * m.shared_size
            for thread in range(m.threads):
                slot = _slot(m.slots, base + thread)
                if first_round:
                    slot.operation = NEW
                elif all_arrived & (slot.operation == GRID_SYNC):
                    slot.operation = READY
            while True:
                m.gave_way = 0
                for start in range(0, m.threads, WARP):
                    if _warp_fails(m, base, start, min(start + WARP, m.threads)):
                        return
                if m.gave_way:
                    m.fence = m.clock + 1
                    if m.cooperative:
                        waiting = spinning = True
                        break
                    continue
                reached = _release_block(m, base)
                if reached < SYNC:
                    waiting |= reached == GRID_SYNC
                    break
        first_round, all_arrived = False, not spinning
        m.fence = m.clock + 1


@helper
def _enter_block(m: Any, block: int) -> bool:
    row = block // m.gridDim_x
    m.blockIdx_x = block - row * m.gridDim_x
    m.blockIdx_z = row // m.gridDim_y
    m.blockIdx_y = row - m.blockIdx_z * m.gridDim_y
    m.block, m.phase, m.polls = block, 0, 0
    m.clock += 1
    m.block_start = m.phase_start = m.warp_start = m.warp_sync = m.clock
    skipped: bool = (m.blockIdx_x < m.skip_x) & (m.blockIdx_y < m.skip_y)
    return not skipped & (m.blockIdx_z < m.skip_z)


@helper
def _step_fails(m: Any) -> bool:
    """Run the current thread until it ends or pauses, letting Python in now and then."""
    m.work += WORK_PER_STEP
    if m.work >= WORK_PER_HEARTBEAT:
        m.event = 0
        if host_raises(m.host):
            return True
    return bool(call(m.entry))


@helper
def _warp_fails(m: Any, base: int, start: int, end: int) -> bool:
    """Run a warp until none of its lanes can go on without the rest of the block."""
    m.clock += 1
    m.warp_start = m.warp_sync = m.clock
    while True:
        waiting = 0
        for thread in range(start, end):
            number = base + thread
            slot = _slot(m.slots, number)
            if slot.operation <= READY:
                m.thread, m.threadIdx_x, m.threadIdx_y = thread, slot.x, slot.y
                m.threadIdx_z, m.paused, m.result = slot.z, slot.operation, slot.result
                m.local = m.locals + number * m.local_size
                m.stack = slot.stack if m.paused else m.stacks + number * m.stack_size
                if _step_fails(m):
                    return True
                slot.operation = m.operation if m.paused else DONE
                slot.mask, slot.value, slot.operand = m.mask, m.value, m.operand
                slot.site, slot.caller, slot.stack = m.site, m.caller, m.stack
            waiting |= (slot.operation >= ACTIVE_MASK) << (thread - start)
        if not waiting:
            return False
        call_native(m.release_lanes, m, base, start, end - start, waiting)
        m.clock += 1
        m.warp_sync = m.clock
        if m.gave_way:
            return False


@native(*[types.int64] * 4)
def release_lanes(m: Any, base: int, start: int, size: int, waiting: int) -> None:
    """Complete one warp operation: one whose lanes have all arrived, if there is one.

    It is compiled apart, since that takes a while and most kernels never need it.
    """
    lanes = m.slots + (base + start) * SLOT_SIZE
    chosen = chosen_group = chosen_missing = 0
    best = -1
    while waiting:
        first = 0
        while not waiting >> first & 1:
            first += 1
        leader = _slot(lanes, first)
        converging = leader.operation == ACTIVE_MASK
        group = 0
        missing = -1
        for lane in range(size):
            slot = _slot(lanes, lane)
            if converging:
                joins = (slot.site == leader.site) & (slot.caller == leader.caller)
            else:
                joins = (slot.mask == leader.mask) & (leader.mask >> lane & 1 == 1)
            if (lane == first) | (joins & (slot.operation == leader.operation)):
                group |= 1 << lane
            elif (not converging) & (leader.mask >> lane & 1 == 1) & (slot.operation != DONE):
                missing = lane if missing < 0 else missing
        # Lanes may yet converge on an activemask(), so it gives way to whatever else is complete.
        rank = 1 if converging else 2 * (missing < 0)
        if rank > best:
            best, chosen, chosen_group, chosen_missing = rank, first, group, missing
        waiting &= ~group
    if chosen_missing >= 0:
        if m.gave_way:  # The missing lane may yet come.
            return
        _note_divergence(m, base, start + chosen, start + chosen_missing)
    _exchange(lanes, size, chosen_group, _slot(lanes, chosen).operation)


@helper
def _exchange(lanes: int, size: int, group: int, operation: int) -> None:
    """Give each lane of a group its result, and let it go on."""
    ballot = 0
    for lane in range(size):
        ballot |= (_slot(lanes, lane).value != 0) << lane
    ballot &= group
    for lane in range(size):
        if not group >> lane & 1:
            continue
        slot = _slot(lanes, lane)
        if operation >= SHUFFLE:
            source = slot.operand & (WARP - 1)
            if operation == SHUFFLE_UP:
                source = lane - source
            elif operation == SHUFFLE_DOWN:
                source = lane + source
            elif operation == SHUFFLE_XOR:
                source = lane ^ source
            if (source < 0) | (source >= WARP):
                source = lane
            result = _slot(lanes, source).value if group >> source & 1 else 0
        elif operation >= MATCH_ANY:
            result = 0
            for other in range(size):
                result |= (_slot(lanes, other).value == slot.value) << other
            result &= group
            if operation == MATCH_ALL:
                result *= result == group
        elif operation == ACTIVE_MASK:
            result = group
        elif operation == ALL:
            result = int(ballot == group)
        elif operation == EQUAL:
            result = int((ballot == group) | (ballot == 0))
        else:
            result = ballot
        slot.result, slot.operation = result, READY


@helper
def _release_block(m: Any, base: int) -> int:
    """Let the threads at a block barrier go on, and return the operation that they reached."""
    first = -1
    arrived = count = 0
    reached = DONE
    for thread in range(m.threads):
        slot = _slot(m.slots, base + thread)
        if slot.operation != DONE:
            first = thread if first < 0 else first
            leader = _slot(m.slots, base + first)
            if (slot.site != leader.site) | (slot.caller != leader.caller):
                _note_divergence(m, base, first, thread)
            reached = max(reached, slot.operation)
            arrived += 1
            count += slot.value != 0
    if reached >= SYNC:
        result = count == arrived if reached == SYNC_AND else count > 0
        for thread in range(m.threads):
            slot = _slot(m.slots, base + thread)
            if slot.operation >= SYNC:
                slot.result = count if slot.operation == SYNC_COUNT else int(result)
                slot.operation = READY
        m.phase += 1
        m.phase_start = m.clock + 1
    return reached


@helper
def _note_divergence(m: Any, base: int, first: int, second: int) -> None:
    if not m.diverged_site:
        one, other = _slot(m.slots, base + first), _slot(m.slots, base + second)
        m.diverged_block, m.diverged_first, m.diverged_second = m.block, first, second
        same = one.site == other.site
        m.diverged_site = one.caller if same else one.site
        m.diverged_other = other.caller if same else other.site
