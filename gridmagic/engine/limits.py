"""The GPU that the engine stands in for."""

import math

from gridmagic.engine.program import Facts
from gridmagic.model import devices
from gridmagic.model.dimensions import Dim3
from gridmagic.model.occupancy import occupancy

LIMITS = devices.named(devices.DEFAULT)

MAX_DEPTH = 1000
"""How deep a device function may recurse. A GPU's stack holds far less."""

MAX_LOCAL_BYTES = 512 * 1024


def resident_blocks(threads: int, shared_mem: int = 0) -> int:
    """Return how many blocks of so many threads and bytes of shared memory run at once."""
    return occupancy(LIMITS, threads, shared_mem).blocks * (LIMITS.multiprocessors or 1)


class InvalidLaunchError(Exception):
    """A GPU would refuse the launch as an invalid value. Each library raises its own for that."""


def check_configuration(grid: Dim3, block: Dim3) -> tuple[Dim3, Dim3]:
    """Return a grid and a block as ints, or refuse them as a GPU would."""
    grid, block = _legal(grid, LIMITS.max_grid, "grid"), _legal(block, LIMITS.max_block, "block")
    if math.prod(block) > LIMITS.threads_per_block:
        raise InvalidLaunchError(
            f"block {block} has more than {LIMITS.threads_per_block:,} threads"
        )
    return grid, block


def _legal(sizes: Dim3, limits: Dim3, name: str) -> Dim3:
    x, y, z = map(int, sizes)
    if min(x, y, z) < 1:
        raise ValueError(f"{name} dimensions must be positive, got {(x, y, z)}")
    if x > limits[0] or y > limits[1] or z > limits[2]:
        raise InvalidLaunchError(f"{name} {(x, y, z)} exceeds {limits}")
    return x, y, z


def check_resources(facts: Facts, grid: Dim3, block: Dim3, shared_mem: int) -> None:
    """Refuse a launch whose kernel needs more than a GPU has."""
    static = facts.size_of("shared")
    if not 0 <= shared_mem <= LIMITS.shared_per_block - static:
        raise InvalidLaunchError(
            f"a block has {static:,} bytes of static shared memory and {shared_mem:,} of dynamic, "
            f"and may have {LIMITS.shared_per_block:,} in all"
        )
    if (local := facts.size_of("local")) > MAX_LOCAL_BYTES:
        raise InvalidLaunchError(
            f"a thread has {local:,} bytes of local arrays, and may have {MAX_LOCAL_BYTES:,}"
        )
    most = resident_blocks(math.prod(block), static + shared_mem) if facts.cooperative else math.inf
    if math.prod(grid) > most:
        raise ValueError(f"A cooperative launch of such blocks may have {most:,} of them.")
