"""The same nine kernels in Numba and in CUDA C++, each with its grid, block and arguments."""

import math

import cupy as cp
import numpy as np
from numba import cuda, float32

N, SIDE, SMALL, TILE = 2**26, 8192, 1024, 16

SOURCE = r"""
#define I (blockIdx.x * blockDim.x + threadIdx.x)
#define J (blockIdx.y * blockDim.y + threadIdx.y)
__global__ void saxpy(float* y, const float* x, int n) { if (I < n) y[I] += 2 * x[I]; }
__global__ void stencil(float* out, const float* a, int n) {
    int x = I, y = J;
    if (0 < x && x < n - 1 && 0 < y && y < n - 1)
        out[y * n + x] = a[y * n + x - 1] + a[y * n + x + 1]
            + a[(y - 1) * n + x] + a[(y + 1) * n + x];
}
__global__ void transpose(float* out, const float* a, int n) {
    __shared__ float tile[16][17];
    tile[threadIdx.y][threadIdx.x] = a[J * n + I];
    __syncthreads();
    int x = blockIdx.y * 16 + threadIdx.x, y = blockIdx.x * 16 + threadIdx.y;
    out[y * n + x] = tile[threadIdx.x][threadIdx.y];
}
__global__ void naive_matmul(float* out, const float* a, int n) {
    int x = I, y = J;
    float total = 0;
    for (int k = 0; k < n; k++) total += a[y * n + k] * a[k * n + x];
    out[y * n + x] = total;
}
__global__ void tiled_matmul(float* out, const float* a, int n) {
    __shared__ float left[16][16], right[16][16];
    int x = I, y = J, tx = threadIdx.x, ty = threadIdx.y;
    float total = 0;
    for (int start = 0; start < n; start += 16) {
        left[ty][tx] = a[y * n + start + tx];
        right[ty][tx] = a[(start + ty) * n + x];
        __syncthreads();
        for (int k = 0; k < 16; k++) total += left[ty][k] * right[k][tx];
        __syncthreads();
    }
    out[y * n + x] = total;
}
__global__ void histogram(int* counts, const int* keys, int n) {
    if (I < n) atomicAdd(&counts[keys[I] % 4096], 1);
}
__global__ void reduction(float* out, const float* x, int n) {
    __shared__ float part[256];
    int t = threadIdx.x;
    part[t] = x[I];
    for (int half = blockDim.x / 2; half; half /= 2) {
        __syncthreads();
        if (t < half) part[t] += part[t + half];
    }
    if (!t) out[blockIdx.x] = part[0];
}
__global__ void sparse_product(float* out, const float* x, const int* columns, int n) {
    float total = 0;
    for (int k = I * 16; k < I * 16 + 16; k++) total += x[k] * x[columns[k]];
    out[I] = total;
}
__global__ void gravity(float* out, const float* x, int n) {
    float total = 0;
    for (int k = 0; k < n; k++) {
        float d = x[k] - x[I];
        total += d / sqrtf(d * d + 1);
    }
    out[I] = total;
}
"""


def saxpy(y, x, n):
    i = cuda.grid(1)
    if i < n:
        y[i] += float32(2) * x[i]


def stencil(out, a, n):
    x, y = cuda.grid(2)
    if 0 < x < n - 1 and 0 < y < n - 1:
        out[y, x] = a[y, x - 1] + a[y, x + 1] + a[y - 1, x] + a[y + 1, x]


def transpose(out, a, n):
    tile = cuda.shared.array((16, 17), float32)
    x, y = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    tile[ty, tx] = a[y, x]
    cuda.syncthreads()
    out[cuda.blockIdx.x * 16 + ty, cuda.blockIdx.y * 16 + tx] = tile[tx, ty]


def naive_matmul(out, a, n):
    x, y = cuda.grid(2)
    total = float32(0)
    for k in range(n):
        total += a[y, k] * a[k, x]
    out[y, x] = total


def tiled_matmul(out, a, n):
    left = cuda.shared.array((TILE, TILE), float32)
    right = cuda.shared.array((TILE, TILE), float32)
    x, y = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for start in range(0, n, TILE):
        left[ty, tx] = a[y, start + tx]
        right[ty, tx] = a[start + ty, x]
        cuda.syncthreads()
        for k in range(TILE):
            total += left[ty, k] * right[k, tx]
        cuda.syncthreads()
    out[y, x] = total


def histogram(counts, keys, n):
    i = cuda.grid(1)
    if i < n:
        cuda.atomic.add(counts, keys[i] % 4096, 1)


def reduction(out, x, n):
    part = cuda.shared.array(256, float32)
    t, half = cuda.threadIdx.x, cuda.blockDim.x // 2
    part[t] = x[cuda.grid(1)]
    while half:
        cuda.syncthreads()
        if t < half:
            part[t] += part[t + half]
        half //= 2
    if t == 0:
        out[cuda.blockIdx.x] = part[0]


def sparse_product(out, x, columns, n):
    i, total = cuda.grid(1), float32(0)
    for k in range(i * 16, i * 16 + 16):
        total += x[k] * x[columns[k]]
    out[i] = total


def gravity(out, x, n):
    i, total = cuda.grid(1), float32(0)
    for k in range(n):
        d = x[k] - x[i]
        total += d / math.sqrt(d * d + float32(1))
    out[i] = total


def cases():
    """Yield each kernel's Python function, its grid and block, and its arguments."""
    chance = np.random.default_rng(0)
    x, out = cp.asarray(chance.random((2, N), np.float32))
    keys = cp.asarray(chance.integers(N, size=N, dtype=np.int32))

    def line(function, threads, *args):
        return function, (threads // 256,), (256,), (*args[:-1], np.int32(args[-1]))

    def square(function, side):
        arrays = (each[: side * side].reshape(side, side) for each in (out, x))
        return function, (side // 16, side // 16), (16, 16), (*arrays, np.int32(side))

    yield line(saxpy, N, out, x, N)
    yield square(stencil, SIDE)
    yield square(transpose, SIDE)
    yield square(naive_matmul, SMALL)
    yield square(tiled_matmul, SMALL)
    yield line(histogram, N, cp.zeros(4096, np.int32), keys, N)
    yield line(reduction, N, out, x, N)
    yield line(sparse_product, N // 16, out, x, keys, N)
    yield line(gravity, 2**17, out, x, 2048)


def source_of(name):
    """Return a module with just one of the kernels."""
    macros, *kernels = SOURCE.split("__global__")
    return f'{macros}extern "C" __global__{next(each for each in kernels if f" {name}(" in each)}'
