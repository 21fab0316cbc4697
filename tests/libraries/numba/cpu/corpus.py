"""Correct kernels of every sort, each with a launch and the result that NumPy gives.

A case takes a function ``run(kernel, config, *args)``, and returns what the kernel computed and
what it should have.
"""

import cmath
import math
from collections import namedtuple

import numpy as np
from numba import cuda, float32, float64, int32, njit
from numba.cuda import libdevice, random
from numba.extending import overload, register_jitable

CASES = {}
FULL = 0xFFFFFFFF
WEIGHTS = np.array([1, 4, 6, 4, 1], np.float32)
POINT = np.dtype([("x", "f4"), ("hits", "i2"), ("path", "f8", (2,))], align=True)
Range = namedtuple("Range", "low high")


def case(function):
    CASES[function.__name__] = function
    return function


def floats(*shape, dtype=np.float32):
    return np.random.default_rng(shape).random(shape).astype(dtype)


def integers(high, *shape, dtype=np.int32):
    return np.random.default_rng(shape).integers(0, high, shape).astype(dtype)


@case
def saxpy(run):
    @cuda.jit
    def kernel(a, x, y):
        i = cuda.grid(1)
        if i < y.size:
            y[i] += a * x[i]

    x, y = floats(1000), np.ones(1000, np.float32)
    run(kernel, (4, 256), np.float32(2), x, y)
    return y, 2 * x + 1


@case
def grid_stride_loop_with_signature(run):
    @cuda.jit("void(int64[:], int32)")
    def kernel(out, step):
        for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            out[i] = i * step

    out = np.zeros(1000, np.int64)
    run(kernel, (3, 64), out, -7)
    return out, np.arange(1000) * -7


@case
def indices_in_three_dimensions(run):
    @cuda.jit
    def kernel(out):
        x, y, z = cuda.grid(3)
        block = cuda.blockIdx
        out[z, y, x, 0] = block.x + cuda.gridDim.x * (block.y + cuda.gridDim.y * block.z)
        out[z, y, x, 1] = cuda.laneid + cuda.warpsize

    out = np.zeros((6, 6, 8, 2), np.int32)
    run(kernel, ((2, 2, 2), (4, 3, 3)), out)
    z, y, x = np.indices(out.shape[:3])
    lanes = (x % 4 + 4 * (y % 3) + 12 * (z % 3)) % 32 + 32
    return out, np.stack([x // 4 + 2 * (y // 3) + 4 * (z // 3), lanes], axis=-1)


@case
def stencil_that_leaves_its_border(run):
    @cuda.jit
    def kernel(a, out):
        x, y = cuda.grid(2)
        if 0 < x < a.shape[1] - 1 and 0 < y < a.shape[0] - 1:
            out[y, x] = a[y - 1, x] + a[y + 1, x] + a[y, x - 1] + a[y, x + 1]

    a, out = floats(20, 30), np.zeros((20, 30), np.float32)
    run(kernel, ((4, 3), (8, 8)), a, out)
    return out, np.pad(a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:], 1)


@case
def tiled_matmul(run):
    @cuda.jit
    def kernel(a, b, out):
        left = cuda.shared.array((8, 8), float32)
        right = cuda.shared.array(shape=(8, 8), dtype=np.float32)
        x, y = cuda.grid(2)
        tx, ty, total = cuda.threadIdx.x, cuda.threadIdx.y, float32(0)
        for start in range(0, a.shape[1], 8):
            left[ty, tx], right[ty, tx] = a[y, start + tx], b[start + ty, x]
            cuda.syncthreads()
            for k in range(8):
                total += left[ty, k] * right[k, tx]
            cuda.syncthreads()
        out[y, x] = total

    a, b, out = floats(16, 32), floats(32, 24), np.zeros((16, 24), np.float32)
    run(kernel, ((3, 2), (8, 8)), a, b, out)
    return out, a @ b


@case
def transpose_of_a_fortran_array(run):
    @cuda.jit
    def kernel(a, out):
        tile = cuda.shared.array((8, 9), int32)
        x, y = cuda.grid(2)
        tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
        tile[ty][tx] = a[y, x]
        cuda.syncthreads()
        out[x - tx + ty, y - ty + tx] = tile[tx, ty]

    a, out = np.asfortranarray(integers(99, 16, 24)), np.zeros((24, 16), np.int32)
    run(kernel, ((3, 2), (8, 8)), a, out)
    return out, a.T


@cuda.jit(device=True)
def block_sum(value):
    partial = cuda.shared.array(64, int32)
    t, half = cuda.threadIdx.x, 32
    partial[t] = value
    cuda.syncthreads()
    while half:
        if t < half:
            partial[t] += partial[t + half]
        cuda.syncthreads()
        half //= 2
    total = partial[0]
    cuda.syncthreads()
    return total


@case
def barriers_two_calls_deep(run):
    @cuda.jit(device=True)
    def moments(value):
        return block_sum(value), block_sum(value * value)

    @cuda.jit
    def kernel(a, out):
        for row, values in enumerate(a):
            first, second = moments(values[cuda.threadIdx.x])
            out[row, cuda.threadIdx.x] = second - first

    a, out = integers(50, 3, 64), np.zeros((3, 64), np.int64)
    run(kernel, (1, 64), a, out)
    return out, np.broadcast_to((a * a - a).sum(1, keepdims=True), out.shape)


@case
def reduction_with_spare_slots(run):
    @cuda.jit
    def kernel(a, sums):
        total = 0
        for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
            total += a[i]
        total = block_sum(total)
        if cuda.threadIdx.x == 0:
            sums[cuda.blockIdx.x] = total

    a, sums = integers(9, 1000), np.zeros(32, np.int64)
    run(kernel, (4, 64), a, sums)
    return sums.sum(), a.sum()


@case
def scan_in_dynamic_shared_memory(run):
    @cuda.jit
    def kernel(a):
        memory = cuda.shared.array(0, int32)
        t, step = cuda.threadIdx.x, 1
        old, new = memory[: a.size], memory[a.size :]
        old[t] = a[t]
        while step < a.size:
            cuda.syncthreads()
            new[t] = old[t] + (old[t - step] if t >= step else 0)
            old, new, step = new, old, step * 2
        a[t] = old[t] + memory.size

    a = integers(9, 100)
    expected = a.cumsum() + 200
    run(kernel, (1, 100, 0, 800), a)
    return a, expected


@case
def dynamic_shared_memory_of_two_types(run):
    @cuda.jit
    def kernel(out):
        wide, narrow = cuda.shared.array(0, float64), cuda.shared.array(0, np.uint8)[256:]
        t = cuda.threadIdx.x
        wide[t], narrow[t] = t / 2, t
        cuda.syncthreads()
        out[t] = wide[31 - t] + narrow[t ^ 1]

    out, t = np.zeros(32), np.arange(32)
    run(kernel, (1, 32, 0, 288), out)
    return out, (31 - t) / 2 + (t ^ 1)


@case
def bitonic_sort(run):
    @cuda.jit
    def kernel(a):
        t, size = cuda.threadIdx.x, 2
        while size <= a.size:
            stride = size // 2
            while stride:
                partner = t ^ stride
                if partner > t and (a[t] > a[partner]) == (t & size == 0):
                    a[t], a[partner] = a[partner], a[t]
                cuda.syncthreads()
                stride //= 2
            size *= 2

    a = integers(1000, 128)
    expected = np.sort(a)
    run(kernel, (1, 128), a)
    return a, expected


@case
def threads_that_return_before_a_barrier(run):
    @cuda.jit
    def kernel(a):
        tile, t = cuda.shared.array(64, int32), cuda.threadIdx.x
        if t >= a.size:
            return
        tile[t] = a[t]
        cuda.syncthreads()
        a[t] = tile[a.size - 1 - t]

    a = np.arange(41, dtype=np.int32)
    run(kernel, (1, 64), a)
    return a, np.arange(41)[::-1]


@case
def counting_barriers(run):
    @cuda.jit
    def kernel(out):
        t = cuda.threadIdx.x
        out[t, 0] = cuda.syncthreads_count(t % 3)
        out[t, 1] = cuda.syncthreads_and(t)
        out[t, 2] = cuda.syncthreads_and(t + 1)
        out[t, 3] = cuda.syncthreads_or(t // 69)
        out[t, 4] = cuda.syncthreads_or(t // 70)

    out = np.zeros((70, 5), np.int32)
    run(kernel, (1, 70), out)
    return out, np.tile([46, 0, 1, 1, 0], (70, 1))


@case
def local_array_across_a_barrier(run):
    @cuda.jit
    def kernel(a, out):
        kept, i = cuda.local.array(4, float32), cuda.grid(1)
        for k in range(4):
            kept[k] = a[i, 3 - k]
        cuda.syncthreads()
        for k, value in enumerate(kept):
            out[i, k] = value

    a, out = floats(64, 4), np.zeros((64, 4), np.float32)
    run(kernel, (2, 32), a, out)
    return out, a[:, ::-1]


@case
def convolution_with_constant_weights(run):
    @cuda.jit
    def kernel(a, out):
        weights, i = cuda.const.array_like(WEIGHTS), cuda.grid(1)
        if i < out.size:
            for k in range(len(weights)):
                out[i] += weights[k] * a[i + k]

    a, out = floats(104), np.zeros(100, np.float32)
    run(kernel, (4, 32), a, out)
    return out, np.convolve(a, WEIGHTS, "valid")


@case
def histogram_in_shared_memory(run):
    @cuda.jit
    def kernel(values, counts):
        bins, t = cuda.shared.array(32, int32), cuda.threadIdx.x
        bins[t] = 0
        cuda.syncthreads()
        for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
            cuda.atomic.add(bins, values[i], 1)
        cuda.syncthreads()
        cuda.atomic.add(counts, (t // 8, t % 8), bins[t])

    values, counts = integers(32, 999), np.zeros((4, 8), np.int32)
    run(kernel, (5, 32), values, counts)
    return counts.ravel(), np.bincount(values)


@case
def integer_atomics(run):
    @cuda.jit
    def kernel(out):
        i = cuda.grid(1)
        cuda.atomic.sub(out, 0, i)
        cuda.atomic.and_(out, 1, ~(1 << i % 4))
        cuda.atomic.or_(out, 2, 1 << i % 12)
        cuda.atomic.xor(out, 3, i)
        cuda.atomic.inc(out, 4, 6)
        cuda.atomic.dec(out, 5, 300)
        cuda.atomic.min(out, 6, i + 3)
        cuda.atomic.exch(out, 7, 5)
        cuda.atomic.cas(out, 8, 255, 9)

    out = np.full(9, 255, np.uint32)
    run(kernel, (3, 10), out)
    return out, np.array([2**32 - 180, 240, 4095, 254, 1, 225, 3, 5, 9])


@case
def maximum_guarded_by_a_plain_read(run):
    @cuda.jit
    def kernel(a, top):
        value = a[cuda.grid(1)]
        if value > top[0]:
            cuda.atomic.max(top, 0, value)
        cuda.atomic.nanmin(top, 1, value)

    a, top = floats(256), np.array([0, np.nan], np.float32)
    a[7] = np.nan
    run(kernel, (4, 64), a, top)
    return top, np.array([np.nanmax(a), np.nanmin(a)])


@case
def compaction_with_an_atomic_counter(run):
    @cuda.jit
    def kernel(a, kept, count):
        for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
            if a[i] % 2:
                kept[cuda.atomic.add(count, 0, 1)] = a[i]

    a, kept, count = integers(99, 500), np.zeros(500, np.int32), np.zeros(1, np.int32)
    run(kernel, (2, 32), a, kept, count)
    return np.sort(kept[: count[0]]), np.sort(a[a % 2 == 1])


@case
def sum_under_a_lock(run):
    @cuda.jit
    def kernel(lock, total):
        if cuda.threadIdx.x == 0:
            while cuda.atomic.compare_and_swap(lock, 0, 1):
                pass
            cuda.threadfence()
            total[0] += cuda.blockIdx.x
            cuda.threadfence()
            cuda.atomic.exch(lock, 0, 0)

    total = np.zeros(1, np.int32)
    run(kernel, (10, 4), np.zeros(1, np.int32), total)
    return total, np.array([45])


@case
def last_block_finishes_the_sum(run):
    @cuda.jit
    def kernel(sums, done):
        sums[cuda.blockIdx.x] = cuda.blockIdx.x
        cuda.threadfence()
        if cuda.atomic.add(done, 0, 1) == cuda.gridDim.x - 1:
            for block in range(cuda.gridDim.x):
                done[1] += sums[block]

    done = np.zeros(2, np.int32)
    run(kernel, (8, 1), np.zeros(8, np.int32), done)
    return done, np.array([8, 28])


@case
def threads_that_store_the_same_flag(run):
    @cuda.jit
    def kernel(a, found):
        if a[cuda.grid(1)] > 5:
            found[0] = True

    found = np.zeros(1, bool)
    run(kernel, (4, 32), integers(9, 128), found)
    return found, np.array([True])


@case
def shuffles(run):
    @cuda.jit
    def kernel(a, out):
        i = cuda.grid(1)
        out[0, i] = cuda.shfl_sync(FULL, a[i], 35)
        out[1, i] = cuda.shfl_up_sync(FULL, a[i], 2)
        out[2, i] = cuda.shfl_down_sync(FULL, float32(a[i]), 5)
        out[3, i] = cuda.shfl_xor_sync(FULL, int32(-a[i]), 9)

    i, out = np.arange(64), np.zeros((4, 64))
    run(kernel, (1, 64), i.astype(float), out)
    lane = i % 32
    return out, np.array([i - lane + 3, i - 2 * (lane >= 2), i + 5 * (lane < 27), -(i ^ 9)])


@case
def votes_and_matches(run):
    @cuda.jit
    def kernel(out):
        t = cuda.threadIdx.x
        out[t, 0] = cuda.ballot_sync(FULL, t % 2)
        out[t, 1] = cuda.all_sync(FULL, t < 31) + 2 * cuda.any_sync(FULL, t == 3)
        out[t, 2] = cuda.eq_sync(FULL, t > 40)
        out[t, 3] = cuda.match_any_sync(FULL, t // 16)
        mask, same = cuda.match_all_sync(FULL, 7)
        out[t, 4] = mask + same
        out[t, 5] = cuda.popc(cuda.lanemask_lt())

    out = np.zeros((32, 6), np.int64)
    run(kernel, (1, 32), out)
    rows = [[-0x55555556, 2, 1, 0xFFFF if t < 16 else -0x10000, 0, t] for t in range(32)]
    return out, np.array(rows)


@case
def halves_of_a_warp_with_their_own_masks(run):
    @cuda.jit
    def kernel(out):
        t = cuda.threadIdx.x
        if t < 16:
            out[t] = cuda.shfl_xor_sync(0xFFFF, t, 1)
        else:
            out[t] = cuda.ballot_sync(0xFFFF0000, t == 17)

    out = np.zeros(32, np.int32)
    run(kernel, (1, 32), out)
    return out, np.r_[np.arange(16) ^ 1, [1 << 17] * 16]


@case
def warp_reduction_with_syncwarp(run):
    @cuda.jit
    def kernel(a, out):
        partial, t = cuda.shared.array(64, int32), cuda.threadIdx.x
        partial[t] = a[t]
        for half in (16, 8, 4, 2, 1):
            cuda.syncwarp()
            if t % 32 < half:
                partial[t] += partial[t + half]
        if t % 32 == 0:
            out[t // 32] = partial[t]

    a, out = integers(99, 64), np.zeros(2, np.int32)
    run(kernel, (1, 64), a, out)
    return out, a.reshape(2, 32).sum(1)


@case
def barrier_across_the_grid(run):
    @cuda.jit
    def kernel(rows):
        mine, grid, i = cuda.shared.array(32, int32), cuda.cg.this_grid(), cuda.grid(1)
        mine[cuda.threadIdx.x] = i
        for row in range(1, len(rows)):
            rows[row, i] = rows[row - 1, rows.shape[1] - 1 - i] + mine[cuda.threadIdx.x]
            grid.sync()

    rows, i = np.zeros((4, 96), np.int32), np.arange(96)
    run(kernel, (3, 32), rows)
    return rows, np.array([0 * i, i, 95 + 0 * i, 95 + i])


@case
def math_functions(run):
    @cuda.jit
    def kernel(a, out):
        i = cuda.grid(1)
        x = a[i]
        out[i, 0] = math.exp(x) + math.log1p(x) + math.sqrt(x) * math.tanh(x)
        out[i, 1] = math.floor(x * 1e30) / 1e30 + math.ceil(x) + math.fmod(x, 0.25)
        out[i, 2] = math.pow(x, 3) + math.atan2(x, x + 1) + math.modf(x + 2)[1]
        out[i, 3] = cuda.fma(x, x, x) + cuda.cbrt(x) + max(x, math.nan)

    x, out = floats(32, dtype=float), np.zeros((32, 4))
    run(kernel, (1, 32), x, out)
    columns = [
        np.exp(x) + np.log1p(x) + np.sqrt(x) * np.tanh(x),
        x + 1 + x % 0.25,
        x**3 + np.arctan2(x, x + 1) + 2,
        x * x + x + np.cbrt(x) + x,
    ]
    return out, np.array(columns).T


@case
def scalars_typed_as_on_a_gpu(run):
    @cuda.jit
    def kernel(small, single, out):
        out[0] = small[0] + small[0]  # NumPy would wrap at 8 bits.
        out[1] = (single[0] + 1e-9 - single[0]) * 1e12  # NumPy would stay in float32.
        out[2] = small[0] // (small[0] - 200)
        out[3] = int32(single[0] * 1e20)
        out[4] = np.uint32(-single[0])
        out[5] = -7 // 2 + -7 % 3
        out[6] = int(single[0] * 1e30) - (1 << small[0]) + (-8 >> small[0])

    out = np.zeros(7, np.int64)
    run(kernel, (1, 1), np.array([200], np.uint8), np.ones(1, np.float32), out)
    return out, np.array([400, 1000, 0, 2**31 - 1, 0, -2, 2**63 - 2])


@case
def bit_functions(run):
    @cuda.jit
    def kernel(a, out):
        i = cuda.grid(1)
        out[i, 0], out[i, 1] = cuda.popc(a[i]), cuda.clz(a[i])
        out[i, 2], out[i, 3] = cuda.ffs(a[i]), cuda.brev(a[i])
        out[i, 4] = cuda.selp(i > 0, a[i], a[1])

    out = np.zeros((3, 5), np.int64)
    run(kernel, (1, 3), np.array([0, 12, 2**31], np.uint32), out)
    return out, np.array([[0, 32, 0, 0, 12], [2, 28, 3, 3 << 28, 12], [1, 0, 32, 1, 2**31]])


@case
def complex_numbers(run):
    @cuda.jit
    def kernel(z):
        i = cuda.grid(1)
        z[i] = z[i] * z[i].conjugate() + cmath.exp(z[i]) + 1j

    z = (floats(32) + 1j * floats(32)[::-1]).astype(np.complex64)
    expected = z * z.conj() + np.exp(z) + 1j
    run(kernel, (2, 16), z)
    return z, expected


@case
def fields_of_records(run):
    @cuda.jit
    def kernel(points):
        point = points[cuda.threadIdx.x]
        cuda.syncthreads()
        if cuda.threadIdx.y:
            point.x = 1.5
        else:
            point["hits"] += 2
            point.path[1] = point.hits * 2

    points = np.zeros(8, POINT)
    run(kernel, (1, (8, 2)), points)
    return points["x"] + points["hits"] + points["path"].sum(1), np.full(8, 7.5)


@case
def random_numbers(run):
    @cuda.jit
    def kernel(states, out):
        i = cuda.grid(1)
        out[i] = random.xoroshiro128p_uniform_float64(states, i)

    states, out = random.create_xoroshiro128p_states(64, seed=1).copy_to_host(), np.zeros(64)
    expected = ((states["s0"] + states["s1"]) >> 11) / 2**53
    run(kernel, (2, 32), states, out)
    return out, expected


@case
def closures_and_functions_shared_with_the_host(run):
    offset, double = 5, njit(lambda x: 2 * x)
    pick = register_jitable(lambda a, i: a[i])

    @cuda.jit(device=True)
    def factorial(n):
        return 1 if n < 2 else n * factorial(n - 1)

    @cuda.jit
    def kernel(out):
        def shifted(x):
            return x + offset

        i = cuda.grid(1)
        out[i] = shifted(double(factorial(i))) + pick(out, i)

    out = np.ones(8, np.int64)
    run(kernel, (1, 8), out)
    return out, np.array([2 * math.factorial(i) + 6 for i in range(8)])


@case
def tuples_slices_and_flat(run):
    @cuda.jit
    def kernel(arrays, bounds):
        a, out = arrays
        i = cuda.grid(1)
        out[i, :] = a[i, -1]
        out[i, bounds.low : bounds.high] = 0
        out.flat[i * out.shape[1]] = a[i, ::2][1]

    a, out = integers(99, 8, 4), np.zeros((8, 4), np.int32)
    run(kernel, (2, 4), (a, out), Range(1, 3))
    return out, np.c_[a[:, 2], np.zeros((8, 2), int), a[:, 3]]


@case
def one_host_array_passed_twice(run):
    @cuda.jit
    def kernel(source, target):
        i = cuda.grid(1)
        target[i] = source[source.size - 1 - i]

    a = np.arange(64)
    run(kernel, (2, 32), a, a)  # Each is a copy of its own on the device.
    return a, np.arange(64)[::-1]


@case
def half_precision(run):
    @cuda.jit
    def kernel(a, out):
        i = cuda.grid(1)
        out[i, 0] = a[i] * a[i]
        out[i, 1] = cuda.fp16.hadd(a[i], a[0])
        out[i, 2] = i / 3 if a[i] < a[0] else math.sqrt(a[i])

    a, out = floats(16, dtype=np.float16), np.zeros((16, 3), np.float16)
    run(kernel, (1, 16), a, out)
    return out, np.c_[a * a, a + a[0], np.where(a < a[0], np.arange(16) / 3, np.sqrt(a))]


@case
def libdevice_functions(run):
    @cuda.jit
    def kernel(a, out):
        i = cuda.grid(1)
        out[i] = libdevice.rsqrtf(a[i]) + libdevice.fast_expf(a[i]) + libdevice.fmaxf(a[i], 0.5)

    a, out = floats(16), np.zeros(16, np.float32)
    run(kernel, (1, 16), a, out)
    return out, a**-0.5 + np.exp(a) + np.maximum(a, 0.5)


@case
def warp_that_waits_for_a_later_warp(run):
    @cuda.jit
    def kernel(flags, out):
        t, block = cuda.threadIdx.x, cuda.blockIdx.x
        if t == 63:
            cuda.atomic.add(flags, block, block + 1)
        seen = 0
        while t == 0 and not seen:
            seen = cuda.atomic.add(flags, block, 0)
        out[block, t] = cuda.shfl_sync(FULL, seen, 0)

    out = np.ones((1000, 64), np.int32)  # More blocks than are resident at once.
    run(kernel, (1000, 64), np.zeros(1000, np.int32), out)
    return out, np.arange(1, 1001)[:, None] * (np.arange(64) < 32)


@case
def barrier_across_blocks_made_of_atomics(run):
    @cuda.jit(device=True)
    def peek(counter):
        return cuda.atomic.add(counter, 0, 0)

    @cuda.jit
    def kernel(arrived, a, out):
        kept = cuda.shared.array(64, int32)
        i, t = cuda.grid(1), cuda.threadIdx.x
        a[i] = kept[t] = i
        cuda.threadfence()
        cuda.syncthreads()
        if t == 0:
            cuda.atomic.add(arrived, 0, 1)
            while peek(arrived) < cuda.gridDim.x:
                pass
            cuda.threadfence()
        cuda.syncthreads()
        out[i] = a[a.size - 1 - i] * 1000 + kept[63 - t]

    i, out = np.arange(256), np.zeros(256, np.int32)
    run(kernel, (4, 64), np.zeros(1, np.int32), np.zeros(256, np.int32), out)
    return out, i[::-1] * 1000 + (i ^ 63)


@case
def grid_barrier_after_a_wait_for_a_later_block(run):
    @cuda.jit
    def kernel(flag, a, out):
        i = cuda.grid(1)
        if i == a.size - 1:
            cuda.atomic.exch(flag, 0, 1)
        while i == 32 and cuda.atomic.add(flag, 0, 0) == 0:
            cuda.nanosleep(100)
        a[i] = i
        cuda.cg.this_grid().sync()
        out[i] = a[(i + 32) % a.size]

    out = np.zeros(96, np.int32)
    run(kernel, (3, 32), np.zeros(1, np.int32), np.zeros(96, np.int32), out)
    return out, np.roll(np.arange(96), -32)


@case
def integer_division_by_zero(run):
    @cuda.jit
    def kernel(a, b, out):
        i = cuda.grid(1)
        out[i] = a[i] // b[i] + a[i] % b[i]

    out = np.ones(3, np.int64)
    run(kernel, (1, 3), np.array([7, -7, -7]), np.array([0, 0, 2]), out)
    return out, [0, 0, -3]


@case
def vector_types(run):
    @cuda.jit(device=True)
    def dot(p, q):
        return p.x * q.x + p.y * q.y + p.z * q.z

    @cuda.jit
    def kernel(a, out):
        i = cuda.grid(1)
        p = cuda.float32x3(cuda.float32x2(a[i], 2), 0.5)
        cuda.syncthreads()
        out[i] = dot(p, cuda.float4(1, p)) + cuda.uint8x2(i, i + 255).y

    a, out = floats(4), np.zeros(4, np.float32)
    run(kernel, (1, 4), a, out)
    return out, 3 * a + 1 + [255, 0, 1, 2]


def mean_of_neighbours(a, i):
    raise NotImplementedError


@overload(mean_of_neighbours, target="cuda")
def _mean_of_neighbours(a, i):
    def mean(a, i):
        cuda.syncthreads()
        return (a[i] + a[(i + 1) % a.size]) // 2

    return mean


@case
def overload_with_an_array_and_a_barrier(run):
    @cuda.jit
    def kernel(a, out):
        t = cuda.threadIdx.x
        a[t] += 100
        out[t] = mean_of_neighbours(a, t)

    out = np.zeros(3, np.uint8)
    run(kernel, (1, 3), np.array([100, 0, 50], np.uint8), out)
    return out, [150, 125, 175]


def assert_same(actual, expected):
    """Equal for integers, and within a few roundings for floats."""
    if np.asarray(actual).dtype.kind in "iub":
        np.testing.assert_array_equal(actual, expected)
    else:
        tolerance = np.finfo(actual.dtype).eps * (2 if actual.dtype == np.float16 else 16)
        np.testing.assert_allclose(actual, expected, rtol=tolerance)
