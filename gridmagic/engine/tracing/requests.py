"""The accesses that a warp's lanes make together, and the sectors and banks that those take."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from gridmagic.engine.scheduler import WARP
from gridmagic.engine.tracing.log import LoggedAccess

SECTOR, BANK, BANKS = 32, 4, 32

Request = Sequence[LoggedAccess]


def grouped(accesses: Iterable[LoggedAccess]) -> list[Request]:
    """Group one block's accesses: the nth that each lane of a warp makes at a site go together."""
    turns: Counter[object] = Counter()
    requests: dict[object, list[LoggedAccess]] = {}
    for access in accesses:
        place = access.phase, access.site, access.array, access.op
        turns[place, access.thread] += 1
        key = place, access.thread // WARP, turns[place, access.thread]
        requests.setdefault(key, []).append(access)
    return list(requests.values())


def sectors(request: Request) -> int:
    return len(_units(request, SECTOR))


def fewest_sectors(request: Request) -> int:
    return -(-_bytes(request) // SECTOR)


def bank_words(request: Request) -> list[int]:
    """Return how many different words a request takes from each bank."""
    words = Counter(word % BANKS for word in _units(request, BANK))
    return [words[bank] for bank in range(BANKS)]


def bank_ways(request: Request) -> int:
    """Wide elements take several passes over the banks, which is no conflict."""
    passes = -(-_bytes(request) // (BANK * BANKS))
    return -(-max(bank_words(request)) // passes)


def _bytes(request: Request) -> int:
    return len({access.offset for access in request}) * request[0].size


def _units(request: Request, size: int) -> set[int]:
    """Return the numbers of the sectors or words, of this size, that a request touches."""
    return {
        unit
        for access in request
        for unit in range(access.offset // size, (access.offset + access.size - 1) // size + 1)
    }
