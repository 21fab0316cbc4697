"""The memory in which a guarded kernel reports, the PTX that writes it, and how it is read.

Each place in the kernel has a slot, which keeps the numbers that the lowest thread reported there.
No lock is needed: a number is cut into 16-bit parts, each part is put under the thread's number,
and an atomic minimum keeps the lowest thread's in every word. A blank record has all bits set.
"""

from __future__ import annotations

import re
import struct
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

SYMBOL = "gridmagic_record"
BLANK_BYTE = 0xFF
MAX_BLOCKS = 2**38 - 1
"""A thread's number has 48 bits, of which 10 count within its block."""
PATIENCE = 5
"""The seconds after a launch's first bad access from which another one ends its thread.

A dropped read gives 0, so a loop that searches for something else might never end.
"""

UNTRACED = 16
"""The offset of the word that a thread clears when it cannot tell a pointer's array."""

_WORD, _PARTS, _BLANK = 8, 4, 2**64 - 1
_FIRST_TIME, _CUT_SHORT, _HEADER = 0, 8, 24

_SYNCHRONISES = re.compile(
    r"\b(?:ld\S*\.(?:volatile|acquire|relaxed|cv|cg)\b|membar|fence|nanosleep|mbarrier"
    r"|barrier\.cluster|bar(?:rier)?\S*\s+[%\w]+\s*,)"
)
_ATOMIC_RESULT = re.compile(r"\batom\.\S+\s+([%\w$]+)")


@dataclass(frozen=True)
class Slot:
    """Where one place in a kernel reports some signed 64-bit numbers."""

    offset: int
    count: int

    def read(self, record: bytes) -> Sighting | None:
        thread, *words = struct.unpack_from(f"<{1 + _PARTS * self.count}Q", record, self.offset)
        if thread == _BLANK:
            return None
        parts = struct.pack(f"<{len(words)}H", *(word & 0xFFFF for word in words))
        return Sighting(thread >> 10, thread & 1023, struct.unpack(f"<{self.count}q", parts))


@dataclass(frozen=True)
class Sighting:
    """What the lowest thread reported in a slot. Blocks and threads are counted x fastest."""

    block: int
    thread: int
    numbers: tuple[int, ...]


class RecordLayout:
    """Hands out the slots of one kernel's record."""

    def __init__(self) -> None:
        self.size = _HEADER

    def slot(self, count: int) -> Slot:
        slot = Slot(self.size, count)
        self.size += _WORD * (1 + _PARTS * count)
        return slot


def was_cut_short(record: bytes) -> bool:
    """Whether threads were ended for making bad accesses past the limit of patience."""
    return record[_CUT_SHORT] != BLANK_BYTE


def met_untraced(record: bytes) -> bool:
    return record[UNTRACED] != BLANK_BYTE


def threads_may_wait(code: str) -> bool:
    """Whether a thread of this PTX may wait for another in a way that its exit would not end.

    A block's barrier and a warp's operations count a thread that has exited as arrived.
    A lock, a flag and a grid's barrier do not.
    """
    if _SYNCHRONISES.search(code):
        return True
    for function in re.split(r"\.(?:entry|func)\b", code):
        if results := _ATOMIC_RESULT.findall(function):
            mentions = Counter(re.findall(r"[%\w$]+", function))
            if any(mentions[register] > 1 for register in results):
                return True
    return False


def reporting(slot: str, numbers: Sequence[str]) -> str:
    """Return PTX that reports 64-bit registers, given one with the slot's global address."""
    writes = "\n".join(_writing(number, position) for position, number in enumerate(numbers))
    return f"""{{
.reg .pred gm_later;
.reg .b32 gm_a, gm_b, gm_c;
.reg .b64 gm_thread, gm_word, gm_part;
mov.u32 gm_a, %ctaid.z; mov.u32 gm_b, %nctaid.y; mov.u32 gm_c, %ctaid.y;
mad.lo.u32 gm_a, gm_a, gm_b, gm_c;
mov.u32 gm_b, %nctaid.x; mov.u32 gm_c, %ctaid.x; cvt.u64.u32 gm_word, gm_c;
mad.wide.u32 gm_thread, gm_a, gm_b, gm_word;
mov.u32 gm_a, %tid.z; mov.u32 gm_b, %ntid.y; mov.u32 gm_c, %tid.y;
mad.lo.u32 gm_a, gm_a, gm_b, gm_c;
mov.u32 gm_b, %ntid.x; mov.u32 gm_c, %tid.x;
mad.lo.u32 gm_a, gm_a, gm_b, gm_c; cvt.u64.u32 gm_word, gm_a;
mad.lo.u64 gm_thread, gm_thread, 1024, gm_word;
ld.volatile.global.u64 gm_word, [{slot}];
setp.le.u64 gm_later, gm_word, gm_thread;
@gm_later bra gm_reported;
atom.global.min.u64 gm_word, [{slot}], gm_thread;
setp.le.u64 gm_later, gm_word, gm_thread;
@gm_later bra gm_reported;
shl.b64 gm_thread, gm_thread, 16;
mov.b64 gm_part, {slot};
{writes}
gm_reported:
}}"""


def _writing(number: str, position: int) -> str:
    """Write a number's parts in a loop. Unrolled, it takes more registers than many a kernel."""
    return f"""mov.u32 gm_a, 0;
gm_number{position}:
.pragma "nounroll";
shr.u64 gm_word, {number}, gm_a; and.b64 gm_word, gm_word, 65535;
or.b64 gm_word, gm_word, gm_thread;
add.s64 gm_part, gm_part, {_WORD};
red.global.min.u64 [gm_part], gm_word;
add.u32 gm_a, gm_a, 16;
setp.lt.u32 gm_later, gm_a, {16 * _PARTS};
@gm_later bra gm_number{position};"""


def losing_patience(record: str) -> str:
    """Return PTX that ends the thread if it is too late, given the record's global address."""
    return f"""{{
.reg .pred gm_test;
.reg .b64 gm_now, gm_first;
mov.u64 gm_now, %globaltimer;
ld.volatile.global.u64 gm_first, [{record}+{_FIRST_TIME}];
setp.lt.u64 gm_test, gm_now, gm_first;
@gm_test red.global.min.u64 [{record}+{_FIRST_TIME}], gm_now;
min.u64 gm_first, gm_first, gm_now;
sub.u64 gm_now, gm_now, gm_first;
setp.gt.u64 gm_test, gm_now, {PATIENCE * 10**9};
@gm_test st.global.u64 [{record}+{_CUT_SHORT}], 0;
@gm_test exit;
}}"""
