"""Kernels that race, each with the result that a GPU typically gives."""

import numpy as np
from numba import cuda, float32, int32

RACY = {}
"""Each takes a function that launches, and returns what came of it and what should have."""


def racy(case):
    RACY[case.__name__] = case
    return case


@cuda.jit
def increment(total):
    total[0] += 1


@racy
def lost_updates(run):
    total = np.zeros(1, np.int32)
    run(increment, (2, 64), total)
    return total, [1]


@racy
def lost_updates_between_blocks_of_one_thread(run):
    total = np.zeros(1, np.int32)
    run(increment, (4, 1), total)
    return total, [1]


@racy
def shift_in_place(run):
    @cuda.jit
    def kernel(a):
        t = cuda.threadIdx.x
        if t:
            a[t] = a[t - 1]

    a = np.arange(32)
    run(kernel, (1, 32), a)
    return a, [0, *range(31)]


@racy
def reduction_that_counts_on_a_warp_in_step(run):
    @cuda.jit(device=True)
    def fold(tile, t, half):
        if t < half:
            tile[t] += tile[t + half]

    @cuda.jit
    def kernel(a, sums):
        tile, t = cuda.shared.array(32, int32), cuda.threadIdx.x
        tile[t] = a[cuda.grid(1)]
        for half in (16, 8, 4, 2, 1):
            fold(tile, t, half)
        if t == 0:
            sums[cuda.blockIdx.x] = tile[0]

    a, sums = np.arange(32 * 700, dtype=np.int32), np.zeros(700, np.int32)
    run(kernel, (700, 32), a, sums)
    return sums, a.reshape(-1, 32).sum(axis=1)


@racy
def scan_whose_threads_join_in_at_later_rounds(run):
    @cuda.jit
    def kernel(a):
        t, width = cuda.threadIdx.x, 1
        while width < 32:
            if width <= t < 2 * width:
                a[t] = a[t - width] + width
            width *= 2

    a = np.zeros(32, np.int32)
    run(kernel, (1, 32), a)
    return a, np.arange(32)


@racy
def softmax_that_reuses_its_tile_without_a_barrier(run):
    @cuda.jit
    def kernel(a):
        tile, t = cuda.shared.array(32, float32), cuda.threadIdx.x
        tile[t] = a[t]
        cuda.syncthreads()
        total = float32(0)
        for j in range(32):
            total += tile[j]
        tile[t] = a[t] / total
        cuda.syncthreads()
        a[t] = tile[t] + cuda.shfl_xor_sync(-1, float32(0), 1)

    a = np.full(32, 2, np.float32)
    run(kernel, (1, 32), a)
    return a, [1 / 32] * 32
