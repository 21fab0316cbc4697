# mypy: ignore-errors
"""The grid arithmetic, for every library.

For ``n < 2**31``, ``n // d == n * m >> s`` exactly, where ``s = 31 + ceil(log2(d))`` and
``m = ceil(2**s / d)``, which is under ``2**32``.

Every thread repeats the recovery, so the argument is laid out to keep it short. A launch holds
whole planes, or whole rows of one plane, which makes the two divisions independent. Two sizes come
negated, as the GPU multiplies and adds in one instruction but cannot multiply and subtract. The
order of the numbers, and of the kernel's additions, is worth about 1% in the benchmark.

This code ends up among a notebook's globals. So it does without the built-ins that later cells are
apt to reuse, such as ``min`` and ``all``, and leaves caching to each launcher: cloudpickle cannot
send a cached global function to another process.
"""

import operator

import numpy


# CUDA allows 65,535 blocks along y and z, but 2**31 - 1 along x. So all blocks are launched
# along x, and the kernel works out from its `fused` argument where each one belongs.
def fused_launches(grid):
    """Return the size and the `fused` argument of each 1-D launch that a grid takes."""
    grid = grid if isinstance(grid, tuple) else (grid,)
    nx, ny, nz = (operator.index(n) for n in (*grid, 1, 1)[:3])
    if grid[3:] or not 0 <= nx | ny | nz < 2**31 or nx * ny * nz > 2**48:
        raise ValueError(f"grid {grid} must have 0 to 2**31 - 1 blocks an axis, and 2**48 in all")
    launches, done = [], 0
    while nx and done < ny * nz:  # Once, unless the grid is empty or has 2**31 blocks or more.
        z0, y0 = divmod(done, ny)
        room = (2**31 - 1) // nx  # The most rows that one launch can hold.
        rows, planes = sorted([ny - y0, room])[0], sorted([nz - z0, room // ny or 1])[0]
        sx, sp = 31 + (nx - 1).bit_length(), 31 + (nx * rows - 1).bit_length()
        mx, mp = (2**sx - 1) // nx + 1, (2**sp - 1) // (nx * rows) + 1  # n // nx == n * mx >> sx
        fused = numpy.int64([nz, z0, y0, -ny, -nx, sp, mp, sx, mx]).astype("int32")
        launches.append((nx * rows * planes, tuple(fused)))
        done += rows * planes
    return launches
