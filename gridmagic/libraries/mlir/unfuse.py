"""The device function from which a fused copy gets its place in the grid as written.

Numba's own returns named tuples, which this library cannot compile.
"""

from __future__ import annotations

from typing import Any

from numba_cuda_mlir import cuda
from numpy import int32, int64, uint32

from gridmagic.libraries.numba.fusion.graph import Read

_PLACES = {"blockIdx": (0, 0), "gridDim": (0, 3), "grid": (1, 0), "gridsize": (1, 3)}
"""The tuple that holds each name's values, and where in it they start."""


def spelt(place: str, read: Read) -> str:
    """Return the expression for a read, given the call of a function here."""
    part, start = _PLACES[read.name]
    return f"({', '.join(f'{place}[{part}][{start + axis}]' for axis in range(read.ndim))})"


def _placed(x, y, z, nx, ny, nz):  # type: ignore[no-untyped-def]  # It would take annotations.
    thread, size = cuda.threadIdx, cuda.blockDim
    return (int32(x), int32(y), int32(z), int32(nx), int32(ny), int32(nz)), (
        int64(x) * size.x + thread.x,
        int64(y) * size.y + thread.y,
        int64(z) * size.z + thread.z,
        int64(nx) * size.x,
        int64(ny) * size.y,
        int64(nz) * size.z,
    )


def _unfuse(numbers):  # type: ignore[no-untyped-def]
    """Compute as :func:`gridmagic.libraries.fused.grid.block_index` does."""
    block = int64(cuda.blockIdx.x)
    nz, z0, y0, minus_ny, minus_nx, plane_shift, plane_factor, row_shift, row_factor = numbers
    rows = block * int64(uint32(row_factor)) >> row_shift
    planes = block * int64(uint32(plane_factor)) >> plane_shift
    x, y = block + rows * minus_nx, y0 + rows + planes * minus_ny
    return placed(x, y, z0 + planes, -minus_nx, -minus_ny, nz)


def _unfuse_blindly(numbers):  # type: ignore[no-untyped-def]
    """For verification: return values of the same types, which owe nothing to the real grid."""
    return placed(numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5])


placed: Any = cuda.jit(_placed, device=True)
unfuse: Any = cuda.jit(_unfuse, device=True)
unfuse_blindly: Any = cuda.jit(_unfuse_blindly, device=True)
