"""CPU mode beside Numba's simulator, per thread. It needs no GPU, and uses none."""

import math
import os
import subprocess
import sys
import tempfile
import time
import warnings

import numpy as np
from numba import cuda, float32, int32
from numba.cuda.simulator.kernel import FakeCUDAKernel

import gridmagic
from gridmagic.engine import progress

TILE, BLOCK = 16, 256
SIDE = 1024
"""A million threads are SIDE by SIDE."""
DEPTH = 128
"""The matrix product's inner dimension."""


def vector_add(a, b, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] + b[i]


def stencil(a, out):
    x, y = cuda.grid(2)
    if 0 < x < a.shape[1] - 1 and 0 < y < a.shape[0] - 1:
        out[y, x] = (a[y - 1, x] + a[y + 1, x] + a[y, x - 1] + a[y, x + 1]) / 4


def tiled_matmul(a, b, out):
    left = cuda.shared.array((TILE, TILE), float32)
    right = cuda.shared.array((TILE, TILE), float32)
    x, y = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for start in range(0, a.shape[1], TILE):
        left[ty, tx] = a[y, start + tx]
        right[ty, tx] = b[start + ty, x]
        cuda.syncthreads()
        for k in range(TILE):
            total += left[ty, k] * right[k, tx]
        cuda.syncthreads()
    out[y, x] = total


def reduction(a, sums):
    partial = cuda.shared.array(BLOCK, float32)
    t = cuda.threadIdx.x
    partial[t] = a[cuda.grid(1)]
    cuda.syncthreads()
    half = BLOCK // 2
    while half:
        if t < half:
            partial[t] += partial[t + half]
        cuda.syncthreads()
        half //= 2
    if t == 0:
        sums[cuda.blockIdx.x] = partial[0]


def histogram(values, counts):
    bins = cuda.shared.array(BLOCK, int32)
    t = cuda.threadIdx.x
    bins[t] = 0
    cuda.syncthreads()
    cuda.atomic.add(bins, values[cuda.grid(1)], 1)
    cuda.syncthreads()
    cuda.atomic.add(counts, t, bins[t])


def launches(side):
    """Each kernel with a grid, block and arguments for ``side`` squared threads."""
    rng, n = np.random.default_rng(0), side * side
    line, square = (n // BLOCK, BLOCK), ((side // TILE,) * 2, (TILE, TILE))

    def floats(*shape):
        return rng.random(shape, np.float32)

    return {
        vector_add: (line, [floats(n), floats(n), floats(n)]),
        stencil: (square, [floats(side, side), floats(side, side)]),
        tiled_matmul: (square, [floats(side, DEPTH), floats(DEPTH, side), floats(side, side)]),
        reduction: (line, [floats(n), floats(n // BLOCK)]),
        histogram: (line, [rng.integers(0, BLOCK, n, np.int32), np.zeros(BLOCK, np.int32)]),
    }


def per_thread(kernel, config, args, repeats):
    """The best time of a launch, in seconds for each thread."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        kernel[config](*args)
        times.append(time.perf_counter() - start)
    return min(times) / math.prod(np.ravel(config).tolist())


def cost_of_racing():
    """The time of a kernel that is known to race, over that of its correct form."""

    def racing(a, total):
        total[0] += a[cuda.grid(1)]

    def correct(a, total):
        cuda.atomic.add(total, 0, a[cuda.grid(1)])

    config, (a, _, total) = launches(SIDE)[vector_add]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Race in")
        times = [per_thread(cuda.jit(each), config, [a, total], 4) for each in (racing, correct)]
    return times[0] / times[1]


def first_launch(cache):
    """The seconds that a new process takes over a small checked launch, imports aside."""
    script = (
        "import time, gridmagic; from tests.benchmarks.cpu import *; gridmagic.use_cpu()\n"
        "for function in vector_add, reduction:\n"
        "    config, args = launches(32)[function]; start = time.perf_counter()\n"
        "    with gridmagic.check(): cuda.jit(function)[config](*args)\n"
        "    print(time.perf_counter() - start)"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    return map(
        float, subprocess.check_output([sys.executable, "-c", script], env=environment).split()
    )


def main():
    gridmagic.use_cpu()
    progress.QUIET_SECONDS = math.inf
    small, large = launches(32), launches(SIDE)
    for function in (vector_add, reduction):  # Numba's own start-up is timed apart, below.
        with gridmagic.check():
            per_thread(cuda.jit(function), *small[function], repeats=1)

    print(
        "Times faster than the simulator, which runs 4 blocks; the engine runs a million threads.\n"
    )
    print(
        "| kernel | simulator, µs a thread | warm | warm, traced | compiling | compiling, traced |"
    )
    print("|---|---|---|---|---|---|")
    slowdowns = {}
    for function, launch in large.items():
        simulator = per_thread(FakeCUDAKernel(function, False), *small[function], repeats=2)
        kernel = cuda.jit(function)
        cold, warm = per_thread(kernel, *launch, 1), per_thread(kernel, *launch, 3)
        with gridmagic.check():
            kernel = cuda.jit(function)
            cold_traced, traced = per_thread(kernel, *launch, 1), per_thread(kernel, *launch, 3)
        slowdowns[function.__name__] = traced / warm
        ratios = (f"{simulator / each:,.0f}×" for each in (warm, traced, cold, cold_traced))
        print(
            f"| {function.__name__} | {simulator * 1e6:,.0f} | {' | '.join(ratios)} |", flush=True
        )

    print("\n| kernel | traced over untraced |\n|---|---|")
    for name, slowdown in slowdowns.items():
        print(f"| {name} | {slowdown:.1f}× |")
    print(f"\nA racing sum in step, over the same sum by atomics: {cost_of_racing():.1f}×")

    print("\n| first checked launch in a process | vector_add | then reduction |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as cache:
        for label in ("just installed", "later"):
            print(f"| {label} | {' | '.join(f'{each:.2f} s' for each in first_launch(cache))} |")


if __name__ == "__main__":
    main()
