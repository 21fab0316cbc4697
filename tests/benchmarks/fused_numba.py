"""The Numba cases of the ``fused`` benchmark."""

import numpy as np
from numba import cuda, float32

import gridmagic

OFFER_CELL = """%%gridcheck --dry-run
import numpy as np
from numba import cuda

@cuda.jit
def scale(a, out):
    x, y = cuda.grid(2)
    if y < a.shape[0] and x < a.shape[1]:
        out[y, x] = 2 * a[y, x]

a = np.zeros((70_000, 4), np.float32)
scale[(1, 70_000), (4, 1)](a, a)
"""

TILE, PADDED = 16, 17
SHAPES = {2: (8000, 8000), 3: (400, 400, 400)}


@cuda.jit(device=True)
def copy_2d(a, out, x, y):
    if y < a.shape[0] and x < a.shape[1]:
        out[y, x] = float32(2) * a[y, x]


@cuda.jit(device=True)
def copy_3d(a, out, x, y, z):
    if z < a.shape[0] and y < a.shape[1] and x < a.shape[2]:
        out[z, y, x] = float32(2) * a[z, y, x]


@cuda.jit(device=True)
def stencil_2d(a, out, x, y):
    if 0 < y < a.shape[0] - 1 and 0 < x < a.shape[1] - 1:
        out[y, x] = a[y - 1, x] + a[y + 1, x] + a[y, x - 1] + a[y, x + 1]


@cuda.jit(device=True)
def stencil_3d(a, out, x, y, z):
    if 0 < z < a.shape[0] - 1 and 0 < y < a.shape[1] - 1 and 0 < x < a.shape[2] - 1:
        in_plane = a[z, y - 1, x] + a[z, y + 1, x] + a[z, y, x - 1] + a[z, y, x + 1]
        out[z, y, x] = in_plane + a[z - 1, y, x] + a[z + 1, y, x]


@cuda.jit(device=True)
def tiled_2d(a, out, bx, by):
    """Transpose through shared memory."""
    tile = cuda.shared.array((TILE, PADDED), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    tile[ty, tx] = a[by * TILE + ty, bx * TILE + tx]
    cuda.syncthreads()
    out[bx * TILE + ty, by * TILE + tx] = tile[tx, ty]


@cuda.jit(device=True)
def tiled_3d(a, out, bx, by, bz):
    tiled_2d(a[bz], out[bz], bx, by)


def per_thread_2d(body):
    @cuda.jit
    def native(a, out):
        x, y = cuda.grid(2)
        body(a, out, x, y)

    @cuda.jit
    def by_hand(a, out, nx):
        x = cuda.blockIdx.x % nx * cuda.blockDim.x + cuda.threadIdx.x
        y = cuda.blockIdx.x // nx * cuda.blockDim.y + cuda.threadIdx.y
        body(a, out, x, y)

    return native, by_hand


def per_thread_3d(body):
    @cuda.jit
    def native(a, out):
        x, y, z = cuda.grid(3)
        body(a, out, x, y, z)

    @cuda.jit
    def by_hand(a, out, nx, ny):
        x = cuda.blockIdx.x % nx * cuda.blockDim.x + cuda.threadIdx.x
        y = cuda.blockIdx.x // nx % ny * cuda.blockDim.y + cuda.threadIdx.y
        z = cuda.blockIdx.x // nx // ny * cuda.blockDim.z + cuda.threadIdx.z
        body(a, out, x, y, z)

    return native, by_hand


def per_block_2d(body):
    @cuda.jit
    def native(a, out):
        body(a, out, cuda.blockIdx.x, cuda.blockIdx.y)

    @cuda.jit
    def by_hand(a, out, nx):
        body(a, out, cuda.blockIdx.x % nx, cuda.blockIdx.x // nx)

    return native, by_hand


def per_block_3d(body):
    @cuda.jit
    def native(a, out):
        body(a, out, cuda.blockIdx.x, cuda.blockIdx.y, cuda.blockIdx.z)

    @cuda.jit
    def by_hand(a, out, nx, ny):
        row = cuda.blockIdx.x // nx
        body(a, out, cuda.blockIdx.x % nx, row % ny, row // ny)

    return native, by_hand


KERNELS = [
    ("copy", per_thread_2d(copy_2d), [(32, 8), (32, 32)]),
    ("copy", per_thread_3d(copy_3d), [(16, 4, 4), (16, 8, 8)]),
    ("stencil", per_thread_2d(stencil_2d), [(32, 8), (32, 32)]),
    ("stencil", per_thread_3d(stencil_3d), [(16, 4, 4), (16, 8, 8)]),
    ("tiled", per_block_2d(tiled_2d), [(TILE, TILE)]),
    ("tiled", per_block_3d(tiled_3d), [(TILE, TILE, 1)]),
]


def kernel_cases():
    for name, (native, by_hand), blocks in KERNELS:
        for block in blocks:
            label = f"{name}, {len(block)}-D, {np.prod(block)} threads"
            yield label, *_launches(native, by_hand, block)


def host_case():
    native = KERNELS[0][1][0]
    fused, a = gridmagic.fuse(native), cuda.device_array((1, 1), np.float32)
    return (
        lambda: native[(16, 16), 1](a, a),
        lambda: fused[(16, 16), 1](a, a),
    )


def _launches(native, by_hand, block):
    shape = SHAPES[len(block)]
    grid = tuple(size // threads for size, threads in zip(shape, block, strict=True))
    a = cuda.to_device(np.ones(shape, np.float32))
    out, fused, blocks = cuda.device_array_like(a), gridmagic.fuse(native), int(np.prod(grid))
    return (
        lambda: native[grid, block](a, out),
        lambda: by_hand[blocks, block](a, out, *grid[:-1]),
        lambda: fused[grid, block](a, out),
    )
