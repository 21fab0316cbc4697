"""Other grids and blocks for a launch, as numbers.

Each function returns ``None`` unless the kernel would compute the same and the launch be legal.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from gridmagic.model.access import Access
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.dimensions import Dim3, as_dim3
from gridmagic.model.finding import Geometry
from gridmagic.model.indexing import Indexing
from gridmagic.model.polynomial import UNMEASURABLE, Polynomial, Symbol, thread
from gridmagic.model.polynomial import block as block_index


def smaller_block(call: Call, device: Device) -> Geometry | None:
    """Return the nearest block that the kernel can have, with a grid for the same threads."""
    block = nearest_block(call.block, device, most_threads(call, device))
    even = [
        new if new == old else _divisor(blocks * old, new, device.warp_size if axis == 0 else 1)
        for axis, (blocks, old, new) in enumerate(zip(call.grid, call.block, block, strict=True))
    ]
    return _reshaped(call, device, block) or _reshaped(call, device, as_dim3(even))


def larger_block(call: Call, device: Device) -> Geometry | None:
    """Return the smallest doubling of the block under which the same threads make a legal grid."""
    block = [
        width << (-(-blocks // limit) - 1).bit_length()
        for blocks, width, limit in zip(call.grid, call.block, device.max_grid, strict=True)
    ]
    found = _reshaped(call, device, as_dim3(block))
    return found if found and math.prod(block) <= most_threads(call, device) else None


def swapped(call: Call, device: Device) -> Geometry | None:
    """Return the launch the other way round, if all points to that being what was meant."""
    other = Geometry(grid=call.block, block=call.grid)
    if not _is_legal(other, device):
        return None
    blocks, threads, warp = math.prod(call.grid), math.prod(call.block), device.warp_size
    most = most_threads(call, device)
    if threads > device.threads_per_block:
        likely = blocks % warp == 0 or (blocks > warp and threads % warp != 0)
    else:  # The block is a legal one, so it takes more to say that it was meant as the grid.
        likely = blocks == most or (blocks >= warp and threads % warp != 0)
    return other if likely and blocks <= most and _suits(call, other) else None


def most_threads(call: Call, device: Device) -> int:
    """Return how many threads a block of this kernel may have, compiling it if need be."""
    needs = call.resources
    if needs is None:
        with suppress(Exception):  # A kernel that does not compile is for its launch to report.
            trial = replace(call, given_grid=(1,), given_block=(1,))
            trial.premises, trial.dry_run = call.premises, True
            needs = call.kernel.resources(trial, device)
    return min((needs and needs.max_threads) or device.threads_per_block, device.threads_per_block)


def nearest_block(given: Dim3, device: Device, threads: int) -> Dim3:
    """Cut a block down to the device's limits, and to so many threads."""
    block = list(map(min, given, device.max_block))
    long_axes = [axis for axis, size in enumerate(block) if size > 1]
    if len(long_axes) == 1:
        block[long_axes[0]] = min(block[long_axes[0]], threads)
    while math.prod(block) > threads:
        longest = max((2, 1, 0), key=block.__getitem__)  # In a tie x stays long, for coalescing.
        block[longest] = 1 << (block[longest] - 1).bit_length() - 1
    return as_dim3(block)


def indexing_of(call: Call, block: Dim3) -> Indexing:
    """Read the kernel for advice, where a fault in the reading must not cost the finding itself."""
    with suppress(Exception):
        return call.kernel.indexing(block)
    return Indexing()


def _reshaped(call: Call, device: Device, block: Dim3) -> Geometry | None:
    """Return the launch's threads in other blocks."""
    indexing, grid = indexing_of(call, call.block), list(call.grid)
    for axis, (old, new) in enumerate(zip(call.block, block, strict=True)):
        if new == old:
            continue
        if axis not in indexing.shape_free_axes():
            return None
        threads, busy = grid[axis] * old, _busy_threads(call, indexing, axis)
        if busy is None or busy > threads:
            if threads % new:
                return None  # The spare threads would do something.
        elif busy > threads - old:
            threads = busy  # The grid was rounded up from this, and so is the new one.
        grid[axis] = -(-threads // new)
    found = Geometry(as_dim3(grid), block)
    return found if _is_legal(found, device) else None


def _busy_threads(call: Call, indexing: Indexing, axis: int) -> int | None:
    """Return how many threads along an axis get past the guards, if the others touch nothing."""
    if indexing.escaped or axis in indexing.strided_axes | indexing.tiled_axes:
        return None
    busy = 0
    accesses = (each for each in indexing.accesses if each.stores or axis in each.axes)
    for guards in {each.bounds(thread(axis)) or () for each in accesses}:
        ends = [end for guard in guards if (end := _measured(call, guard)) is not None]
        if not ends:
            return None
        busy = max(busy, min(ends))
    return busy


def _suits(call: Call, other: Geometry) -> bool:
    """Whether the kernel goes by its global index, or its arrays show that it expects a launch."""
    indexing = indexing_of(call, other.block)
    changed = {axis for axis in range(3) if call.grid[axis] != call.block[axis]}
    if changed <= indexing.shape_free_axes():
        return True
    fits = [
        _fits(call, indexing, access, other, axis)
        for access in indexing.accesses
        for axis in changed & access.axes
    ]
    return True in fits and False not in fits


def _fits(
    call: Call, indexing: Indexing, access: Access, other: Geometry, axis: int
) -> bool | None:
    """Whether an access speaks for a launch along an axis, or against it; ``None`` for neither."""
    outer, overall = Polynomial.of(block_index(axis)), Polynomial.of(thread(axis))
    blockless = axis in indexing.blockless_axes
    inner = overall if blockless else overall - outer * Polynomial.of(other.block[axis])
    for dimension, index in enumerate(access.indices):
        if index in (outer, inner):
            kind = Symbol("extent", access.position, dimension)
            length = Symbol("size", access.position) if indexing.flat else kind
            count = other.grid[axis] if index == outer else other.block[axis]
            if (found := _measured(call, Polynomial.of(length))) == count:
                return True
            # Reading the start of a longer array is what a tiled kernel does, too.
            return False if access.stores or (found or 0) < count else None
    # In a[blockIdx.x * columns + threadIdx.x], the block drops out if it has that many threads.
    slopes = (index.split(block_index(axis))[0] for index in access.indices)
    if blockless or not all(slope.is_given and _measured(call, slope) == 0 for slope in slopes):
        return False if access.stores else None
    return thread(axis) in access.symbols or None


def _measured(call: Call, value: Polynomial) -> int | None:
    """Compute a number from the arguments, and rely on it."""

    def measure(args: Sequence[object]) -> int | None:
        with suppress(*UNMEASURABLE):
            return value.measure(args)
        return None

    if not call.lists_arguments:
        return None
    found = measure(call.args)
    call.premises.relations.append(lambda _, args: measure(args) == found)
    return found


def _divisor(number: int, most: int, unit: int) -> int:
    """Return the largest divisor up to ``most``, and one that is a multiple of ``unit`` if any."""
    divisors = [size for size in range(most, 0, -1) if number % size == 0]
    return next((size for size in divisors if size % unit == 0), divisors[0])


def _is_legal(launch: Geometry, device: Device) -> bool:
    within = map(int.__le__, launch.grid + launch.block, device.max_grid + device.max_block)
    return all(within) and math.prod(launch.block) <= device.threads_per_block
