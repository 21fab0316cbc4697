"""The device function from which a fused copy gets its place in the grid as written.

An index that is known not to be negative needs no code to wrap it around, which makes up for the
recovery. ``unfuse`` says so in a loop, which NVVM unrolls only after it has used the kernel's own
guards. Told any earlier, it turns ``y > 0`` into ``y != 0``, and wraps a stencil's ``y - 1``.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from numba import cuda, types
from numpy import int64, uint32

NUMBERS = types.UniTuple(types.int32, 9)
"""The type of the argument that fusing adds; see :mod:`gridmagic.libraries.fused.grid`."""


class Triple(NamedTuple):
    x: Any
    y: Any
    z: Any


class GridPlace(NamedTuple):
    """What these names of ``numba.cuda`` would give without fusing, in three dimensions."""

    blockIdx: Triple  # noqa: N815
    gridDim: Triple  # noqa: N815
    grid: tuple[Any, Any, Any]
    gridsize: tuple[Any, Any, Any]


@cuda.jit(device=True)  # type: ignore[untyped-decorator]
def unfuse(numbers: Any) -> GridPlace:
    """Work out a thread's place from its block's number along x."""
    block, thread, size = cuda.blockIdx.x, cuda.threadIdx, cuda.blockDim
    int32 = type(block)
    nz, z0, y0, minus_ny, minus_nx, plane_shift, plane_factor, row_shift, row_factor = numbers
    rows = uint32(int64(uint32(block)) * uint32(row_factor) >> row_shift)
    planes = uint32(int64(uint32(block)) * uint32(plane_factor) >> plane_shift)
    x, y = block + rows * minus_nx, uint32(rows + planes * minus_ny)
    # The mask and the unsigned casts tell the compiler that no index is negative.
    at = Triple(int32(x), int32(y + y0), int32((planes + z0) & 0x7FFFFFFF))
    of = Triple(int32(-minus_nx), int32(-minus_ny), int32(nz))
    grid = 0, 0, 0
    for b, n, t in (at.x, size.x, thread.x), (at.y, size.y, thread.y), (at.z, size.z, thread.z):
        grid = grid[1], grid[2], int(int64(uint32(b)) * uint32(n) + uint32(t))
    return GridPlace(at, of, grid, (of.x * size.x, of.y * size.y, of.z * size.z))


@cuda.jit(device=True)  # type: ignore[untyped-decorator]
def unfuse_blindly(numbers: Any) -> GridPlace:
    """For verification: return values of the same types, which owe nothing to the real grid."""
    thread, size = cuda.threadIdx, cuda.blockDim
    at, of = Triple(numbers[0], numbers[1], numbers[2]), Triple(numbers[3], numbers[4], numbers[5])
    grid = at.x * size.x + thread.x, at.y * size.y + thread.y, at.z * size.z + thread.z
    return GridPlace(at, of, grid, (of.x * size.x, of.y * size.y, of.z * size.z))
