"""The CuPy cases of the ``fused`` benchmark."""

import math

import cupy as cp

import gridmagic

OFFER_CELL = '''%%gridcheck --dry-run
import cupy as cp
import numpy as np

scale = cp.RawKernel(r"""
extern "C" __global__ void scale(const float* a, float* out, int width) {
    long long i = (long long)blockIdx.y * width + threadIdx.x;
    out[i] = 2 * a[i];
}
""", "scale")

a = np.zeros((70_000, 4), np.float32)
scale((1, 70_000), (4,), (a, a, np.int32(4)))
'''

SIDES = {2: 8000, 3: 400}
SOURCE = """
extern "C" __global__ void k(const float* a, float* out, int n {grid}) {{
    const unsigned {index};
    const int tx = threadIdx.x, ty = threadIdx.y, plane = n * n;
    const int x = bx * blockDim.x + tx, y = by * blockDim.y + ty, z = bz * blockDim.z + threadIdx.z;
    const int i = z * plane + y * n + x;
    {body}
}}
"""
NATIVE = {
    2: ("", "bx = blockIdx.x, by = blockIdx.y, bz = 0"),
    3: ("", "bx = blockIdx.x, by = blockIdx.y, bz = blockIdx.z"),
}
BY_HAND = {
    2: (", unsigned nx", "bx = blockIdx.x % nx, by = blockIdx.x / nx, bz = 0"),
    3: (
        ", unsigned nx, unsigned ny",
        "bx = blockIdx.x % nx, by = blockIdx.x / nx % ny, bz = blockIdx.x / nx / ny",
    ),
}
COPY = "if (x < n && y < n && z < n) out[i] = 2 * a[i];"
INSIDE = "0 < x && x < n - 1 && 0 < y && y < n - 1"
AROUND = "a[i - 1] + a[i + 1] + a[i - n] + a[i + n]"
TRANSPOSE = """
    __shared__ float tile[16][17];
    tile[ty][tx] = a[i];
    __syncthreads();
    out[z * plane + (bx * 16 + ty) * n + by * 16 + tx] = tile[tx][ty];
"""
KERNELS = [
    ("copy", COPY, [(32, 8), (32, 32), (16, 4, 4), (16, 8, 8)]),
    ("stencil", f"if ({INSIDE}) out[i] = {AROUND};", [(32, 8), (32, 32)]),
    (
        "stencil",
        f"if ({INSIDE} && 0 < z && z < n - 1) out[i] = {AROUND} + a[i - plane] + a[i + plane];",
        [(16, 4, 4), (16, 8, 8)],
    ),
    ("tiled", TRANSPOSE, [(16, 16), (16, 16, 1)]),
]


def kernel_cases():
    for name, body, blocks in KERNELS:
        for block in blocks:
            yield f"{name}, {len(block)}-D, {math.prod(block)} threads", *_launches(body, block)


def host_case():
    native, a = _kernel(COPY, *NATIVE[2]), cp.zeros(1, "f")
    fused, args = gridmagic.fuse(native), (a, a, cp.int32(1))
    return lambda: native((16, 16), (1,), args), lambda: fused((16, 16), (1,), args)


def _launches(body, block):
    rank, side = len(block), SIDES[len(block)]
    native, by_hand = _kernel(body, *NATIVE[rank]), _kernel(body, *BY_HAND[rank])
    fused, grid = gridmagic.fuse(native), tuple(side // threads for threads in block)
    args = (cp.ones(side**rank, "f"), cp.empty(side**rank, "f"), cp.int32(side))
    with_grid = (*args, *map(cp.uint32, grid[:-1]))
    return (
        lambda: native(grid, block, args),
        lambda: by_hand((math.prod(grid),), block, with_grid),
        lambda: fused(grid, block, args),
    )


def _kernel(body, grid, index):
    return cp.RawKernel(SOURCE.format(body=body, grid=grid, index=index), "k")
