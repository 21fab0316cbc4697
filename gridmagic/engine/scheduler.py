"""Run a grid's threads, and resolve their barriers and warp operations.

A thread runs until it ends or pauses. Usually blocks run one after another, and within a block the
warps take turns, each running until all its lanes have ended or wait for the whole block. A thread
that spins on a flag gives way: it pauses ready to go on. A kernel that races runs in step instead.

The schedules share one file because Numba checks its cache against that file alone.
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

PATIENCE = 1024
"""How often a block's threads poll in vain before they start to give way."""
PATIENCE_IN_STEP = 4096
"""For how many rounds a block's threads wait for those behind, which may be waiting for them."""
NOWHERE = 1 << 62

SLOT = record("operation mask value operand position result stack warp_sync x y z")
"""A thread's state while it is paused. A warp's first lane keeps the warp's ``warp_sync``."""
SLOT_SIZE = SLOT.itemsize
RESIDENT = record("operation phase phase_start first end parked waited")
"""A block's state while others run.

In step, the threads from ``first`` to ``end`` include all those at positions under ``parked``.
"""
_slot, _resident = table(SLOT), table(RESIDENT)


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
            number = block * m.cooperative
            resident, base = _resident(m.residents, number), number * m.threads
            m.shared, m.polls = m.shareds + number * m.shared_size, 0
            if first_round:
                _renew(m, base)
            else:
                m.phase, m.phase_start = resident.phase, resident.phase_start
                if all_arrived:
                    _leave_grid_sync(m, base)
            while True:
                m.gave_way = 0
                for start in range(0, m.threads, WARP):
                    if _warp_fails(m, base, start, min(start + WARP, m.threads)):
                        return
                if m.gave_way:
                    if m.cooperative:
                        waiting = spinning = True
                        break
                    continue
                reached = _release_block(m, base)
                if reached < SYNC:
                    waiting |= reached == GRID_SYNC
                    break
            resident.phase, resident.phase_start = m.phase, m.phase_start
        first_round, all_arrived = False, not spinning
        if all_arrived:
            m.grid_sync = m.clock + 1


@native()
def run_in_step(m: Any) -> None:
    """Run as many blocks at once as a GPU holds, each making one access in every round."""
    for wave in range(m.first_block, m.end_block, m.resident_count):
        count = min(m.resident_count, m.end_block - wave)
        for number in range(count):
            _renew(m, number * m.threads)
            resident = _resident(m.residents, number)
            resident.operation, resident.parked = READY, -1
        while True:
            moving = waiting = False
            for number in range(count):
                resident = _resident(m.residents, number)
                if resident.operation == READY:
                    _enter_block(m, wave + number)
                    m.shared = m.shareds + number * m.shared_size
                    if _round_fails(m, number * m.threads, resident):
                        return
                moving |= resident.operation == READY
                waiting |= resident.operation == GRID_SYNC
            if not moving:
                if not waiting:
                    break
                for number in range(count):
                    _leave_grid_sync(m, number * m.threads)
                    _resident(m.residents, number).operation = READY


@helper
def _round_fails(m: Any, base: int, resident: Any) -> bool:
    """Move a block's hindmost threads to their next stop, so that branches join up again."""
    impatient = resident.waited >= PATIENCE_IN_STEP
    hindmost = _hindmost(m, base + resident.first, base + resident.end)
    if impatient | (hindmost >= resident.parked):
        for start in range(0, m.threads, WARP):
            _release_in_step(m, base, start, min(start + WARP, m.threads), impatient)
        if impatient | (resident.parked >= 0):  # A warp operation ends no wait: it may be a spin's.
            resident.waited = 0
        resident.first, resident.end, resident.parked = 0, m.threads, NOWHERE
        hindmost = _hindmost(m, base, base + m.threads)
        if hindmost == NOWHERE:
            reached = _release_block(m, base)
            resident.operation, resident.parked = READY if reached >= SYNC else reached, -1
            resident.waited = 0
            return False
    first, end, m.polls = -1, 0, 0
    for thread in range(resident.first, resident.end):
        slot = _slot(m.slots, base + thread)
        if slot.operation > READY:
            continue
        if (slot.position > hindmost) & (not impatient):
            resident.parked = min(resident.parked, slot.position)
            continue
        if _thread_fails(m, base, thread):
            return True
        first, end = thread if first < 0 else first, thread + 1
        if slot.operation >= ACTIVE_MASK:
            resident.parked = -1
    resident.first, resident.end = first, end
    resident.waited += (resident.parked != NOWHERE) * (PATIENCE_IN_STEP // 4 if m.polls else 1)
    return False


@helper
def _hindmost(m: Any, first: int, end: int) -> int:
    """Return the lowest position of those of these slots that are ready to go on."""
    position = NOWHERE
    for number in range(first, end):
        slot = _slot(m.slots, number)
        position = min(position, slot.position if slot.operation <= READY else NOWHERE)
    return position


@helper
def _release_in_step(m: Any, base: int, start: int, end: int, impatient: bool) -> None:
    """Complete a warp's operation, once none of its lanes is still on the way to it."""
    waiting = m.gave_way = 0
    for thread in range(start, end):
        operation = _slot(m.slots, base + thread).operation
        waiting |= (operation >= ACTIVE_MASK) << (thread - start)
        m.gave_way |= operation <= READY
    if waiting and (impatient or not m.gave_way):
        call_native(m.release_lanes, m, base, start, end - start, waiting)


@helper
def _enter_block(m: Any, block: int) -> bool:
    row = block // m.gridDim_x
    m.blockIdx_x = block - row * m.gridDim_x
    m.blockIdx_z = row // m.gridDim_y
    m.blockIdx_y = row - m.blockIdx_z * m.gridDim_y
    m.block, m.phase = block, 0
    m.clock += 1
    m.block_start = m.phase_start = m.clock
    skipped: bool = (m.blockIdx_x < m.skip_x) & (m.blockIdx_y < m.skip_y)
    return not skipped & (m.blockIdx_z < m.skip_z)


@helper
def _renew(m: Any, base: int) -> None:
    for number in range(base, base + m.threads):
        slot = _slot(m.slots, number)
        slot.operation, slot.position = NEW, -1


@helper
def _leave_grid_sync(m: Any, base: int) -> None:
    for number in range(base, base + m.threads):
        slot = _slot(m.slots, number)
        if slot.operation == GRID_SYNC:
            slot.operation = READY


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
def _thread_fails(m: Any, base: int, thread: int) -> bool:
    """Start or resume a thread that may pause, and keep its state afterwards."""
    number = base + thread
    slot = _slot(m.slots, number)
    m.thread, m.threadIdx_x, m.threadIdx_y, m.threadIdx_z = thread, slot.x, slot.y, slot.z
    m.paused, m.result, m.ran_out = slot.operation, slot.result, 0
    m.local = m.locals + number * m.local_size
    m.stack = slot.stack if m.paused else m.stacks + number * m.stack_size
    if _step_fails(m):
        return True
    if m.paused:
        slot.operation, slot.position, slot.stack = m.operation, m.position, m.stack
        slot.mask, slot.value, slot.operand = m.mask, m.value, m.operand
    else:
        slot.operation, slot.position, slot.value = DONE, -1, m.ran_out > 0
    return False


@helper
def _warp_fails(m: Any, base: int, start: int, end: int) -> bool:
    """Run a warp until none of its lanes can go on without the rest of the block."""
    first_lane = _slot(m.slots, base + start)
    while True:
        waiting, m.warp_sync = 0, first_lane.warp_sync
        for thread in range(start, end):
            slot = _slot(m.slots, base + thread)
            if slot.operation <= READY and _thread_fails(m, base, thread):
                return True
            waiting |= (slot.operation >= ACTIVE_MASK) << (thread - start)
        if not waiting:
            return False
        call_native(m.release_lanes, m, base, start, end - start, waiting)
        m.clock += 1
        first_lane.warp_sync = m.clock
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
                joins = slot.position == leader.position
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
    first = ran_out = -1
    arrived = count = 0
    reached = DONE
    for thread in range(m.threads):
        slot = _slot(m.slots, base + thread)
        if slot.operation != DONE:
            first = thread if first < 0 else first
            if slot.position != _slot(m.slots, base + first).position:
                _note_divergence(m, base, first, thread)
            reached = max(reached, slot.operation)
            arrived += 1
            count += slot.value != 0
        elif (slot.value != 0) & (ran_out < 0):
            ran_out = thread
    if (first >= 0) & (ran_out >= 0):
        _note_divergence(m, base, first, ran_out)
    if reached >= SYNC:
        result = count == arrived if reached == SYNC_AND else count > 0
        for thread in range(m.threads):
            slot = _slot(m.slots, base + thread)
            if slot.operation >= SYNC:
                slot.result = count if slot.operation == SYNC_COUNT else int(result)
                slot.operation = READY
        m.phase += 1
        m.clock += 1
        m.phase_start = m.clock
    return reached


@helper
def _note_divergence(m: Any, base: int, first: int, second: int) -> None:
    if not m.diverged:
        m.diverged, m.diverged_block, m.diverged_first = 1, m.block, first
        m.diverged_second = second
        m.diverged_at = _slot(m.slots, base + first).position
        m.diverged_other_at = _slot(m.slots, base + second).position
