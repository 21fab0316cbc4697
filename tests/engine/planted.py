"""Kernels with one planted bug each, and correct ones that look much like them.

``python -m tests.engine.planted NAME ...`` launches some of them unchecked, for compute-sanitizer.
"""

import sys
from typing import NamedTuple

import numpy as np
from numba import cuda, float32, int32

FULL = 0xFFFFFFFF


class Planted(NamedTuple):
    kernel: object
    config: tuple
    shapes: tuple
    code: str | None
    """The finding that it should get."""
    says: str

    def arguments(self):
        arrays = (np.arange(np.prod(shape), dtype=np.int32).reshape(shape) for shape in self.shapes)
        return list(map(cuda.to_device, arrays))

    def launch(self):
        self.kernel[self.config](*self.arguments())


PLANTED = {}


def planted(code, says="", config=(2, 64), shapes=(128,)):
    def register(function):
        PLANTED[function.__name__] = Planted(cuda.jit(function), config, shapes, code, says)

    return register


@planted("out-of-bounds", r"a\[100\] .* shape \(100,\).* thread 36 of block 1", shapes=[100])
def bounds_no_guard(a):
    a[cuda.grid(1)] = 1


@planted("out-of-bounds", r"a\[128\] .*`out\[i\] = a\[i \+ 1\]`", shapes=[128, 128])
def bounds_read_one_past(a, out):
    i = cuda.grid(1)
    out[i] = a[i + 1]


@planted("out-of-bounds", r"a.flat\[-1\] .* 128 elements, and does not wrap", shapes=[(8, 16)])
def flat_index_under_zero(a):
    a.flat[cuda.grid(1) - 1] = 1


@planted("out-of-bounds", r"a\[-129\]")
def bounds_below_the_wrap(a):
    a[cuda.grid(1) - 129] = 1


@planted("out-of-bounds", r"a\[1099511627776\]")
def bounds_far_away(a):
    a[2**40] = 1


@planted("out-of-bounds", r"counts\[16\]", shapes=[128, 16])
def bounds_in_an_atomic(a, counts):
    cuda.atomic.add(counts, a[cuda.grid(1)], 1)


@planted("out-of-bounds", r"a\[2, :\]", config=(1, 3), shapes=[(2, 8)])
def bounds_of_a_row(a):
    a[cuda.threadIdx.x][0] = 1


@planted(None, shapes=[100])
def bounds_guarded(a):
    if cuda.grid(1) < a.size:
        a[cuda.grid(1)] = 1


@planted("out-of-bounds", r"a\[0, 8\] .* axis 1 has only 8", config=(1, 9), shapes=[(4, 8)])
def axis_overrun_inside_the_allocation(a):
    a[0, cuda.threadIdx.x] = 1


@planted("out-of-bounds", r"tile\[32\]")
def tile_smaller_than_the_block(a):
    tile = cuda.shared.array(32, int32)
    tile[cuda.threadIdx.x] = 1
    a[cuda.grid(1)] = tile[cuda.threadIdx.x]


@planted("out-of-bounds", r"tile\[0\] .* shape \(0,\)")
def dynamic_memory_not_given(a):
    tile = cuda.shared.array(0, float32)
    tile[cuda.threadIdx.x] = 1


@planted("out-of-bounds", r"kept\[4\]")
def local_array_overrun(a):
    kept = cuda.local.array(4, int32)
    kept[cuda.threadIdx.x] = 1


@planted("out-of-bounds", r"a\[127\] .* shape \(4,\)", config=(1, 1), shapes=[4, 128])
def ufunc_with_a_longer_output(a, out):
    np.invert(a, out)


@planted("negative-index", r"a\[-1\] wraps around to a\[127\]", shapes=[128, 128])
def left_neighbour_of_the_first(a, out):
    out[cuda.grid(1)] = a[cuda.grid(1) - 1]


@planted(None, shapes=[128, 128])
def negative_index_that_is_meant(a, out):
    i = cuda.grid(1)
    out[i] = a[-1] + a[-i - 1] + a[(i - 1) % a.size] + a[-4 + i]


@planted("negative-index", r"a\[-1, -1\] wraps around to a\[127, 1\]", shapes=[(128, 2), 128])
def negative_index_beside_one_that_is_meant(a, out):
    i = cuda.grid(1)
    out[i] = a[i - 1, -1]


@planted("race", r"shared memory: .* tile\[32\] at .*Put cuda.syncthreads")
def shared_barrier_missing(a):
    tile, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    tile[t] = a[cuda.grid(1)]
    a[cuda.grid(1)] = tile[(t + 32) % 64]


@planted(None)
def shared_barrier_present(a):
    tile, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    tile[t] = a[cuda.grid(1)]
    cuda.syncthreads()
    a[cuda.grid(1)] = tile[(t + 32) % 64]


@planted("race", r"reads tile\[63\] at .* writes it at .* at the end of the loop's body")
def shared_second_barrier_missing(a):
    tile, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    for turn in range(2):
        tile[t] = t + turn
        cuda.syncthreads()
        a[cuda.grid(1)] += tile[63]


@planted(None)
def shared_second_barrier_present(a):
    tile, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    for turn in range(2):
        tile[t] = t + turn
        cuda.syncthreads()
        a[cuda.grid(1)] += tile[63]
        cuda.syncthreads()


@planted("race", r"writes tile\[0\], and .* writes it")
def shared_different_values(a):
    tile = cuda.shared.array(1, int32)
    tile[0] = cuda.threadIdx.x
    cuda.syncthreads()
    a[cuda.grid(1)] = tile[0]


@planted("race", r"writes total\[0\] .* atomically updates it")
def shared_cleared_while_others_add(a):
    total = cuda.shared.array(1, int32)
    if cuda.threadIdx.x == 0:
        total[0] = 0
    cuda.atomic.add(total, 0, 1)
    cuda.syncthreads()
    a[cuda.grid(1)] = total[0]


@planted("race", r"atomically updates total\[0\] .* reads it|reads total\[0\] .* atomically")
def shared_read_while_others_add(a):
    total = cuda.shared.array(1, int32)
    if cuda.threadIdx.x == 0:
        total[0] = 0
    cuda.syncthreads()
    cuda.atomic.add(total, 0, 1)
    a[cuda.grid(1)] = total[0]


@planted(None)
def shared_atomics_between_barriers(a):
    total = cuda.shared.array(1, int32)
    if cuda.threadIdx.x == 0:
        total[0] = 0
    cuda.syncthreads()
    cuda.atomic.add(total, 0, 1)
    cuda.syncthreads()
    a[cuda.grid(1)] = total[0]


@planted("race", "need not run in step")
def shared_warp_assumed_in_step(a):
    tile, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    tile[t] = a[cuda.grid(1)]
    a[cuda.grid(1)] = tile[t ^ 1]


@planted(None)
def shared_warp_synchronised(a):
    tile, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    tile[t] = a[cuda.grid(1)]
    cuda.syncwarp()
    a[cuda.grid(1)] = tile[t ^ 1]


@planted("race", "shared memory")
def shared_syncwarp_between_two_warps(a):
    tile, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    tile[t] = a[cuda.grid(1)]
    cuda.syncwarp()
    a[cuda.grid(1)] = tile[t ^ 32]


@planted("race", "global memory.*Use an atomic, such as cuda.atomic.add")
def sum_without_an_atomic(a):
    a[0] = a[0] + 1


@planted("race", "Write to a second array", config=(1, 64), shapes=[64])
def neighbours_added_in_place(a):
    a[cuda.grid(1)] += a[(cuda.grid(1) + 1) % 64]


@planted("race", "updates are lost. Use an atomic", config=(1, 64), shapes=[64, 4])
def histogram_in_two_lines(a, counts):
    seen = counts[a[cuda.grid(1)] % 4]
    counts[a[cuda.grid(1)] % 4] = seen + 1


@planted("race", r"different rounds of a loop: put cuda.syncthreads\(\) at the end of the loop")
def shared_tree_with_no_barrier_between_rounds(a):
    tile, t, half = cuda.shared.array(64, int32), cuda.threadIdx.x, 32
    tile[t] = a[cuda.grid(1)]
    cuda.syncthreads()
    while half:
        if t < half:
            tile[t] += tile[t + half]
        half //= 2
    cuda.syncthreads()
    a[cuda.grid(1)] = tile[0]


@planted("race", r"different rounds of a loop", config=(1, 64), shapes=[64])
def interleaved_tree_in_two_lines(a):
    t = cuda.threadIdx.x
    for step in (1, 2, 4, 8, 16, 32):
        if t % (2 * step) == 0:
            other = a[t + step]
            a[t] += other


@planted("race", r"read first .*, and another at the end", config=(1, 64), shapes=[64])
def scan_with_no_barrier(a):
    t = cuda.threadIdx.x
    for step in (1, 2, 4, 8, 16, 32):
        if t >= step:
            a[t] += a[t - step]


@planted("race", r"writes a\[0\] at .*= 0`, and thread 63 of block 1 writes it at .*= 1`")
def flag_cleared_by_all_and_set_by_the_last(a):
    a[0] = 0
    if cuda.grid(1) == 127:
        a[0] = 1


@planted("race", r"`tile\[t\] = t \+ 1`, and .*`tile\[:\] = 0`")
def shared_slice_cleared_by_every_thread(a):
    tile, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    tile[:] = 0
    tile[t] = t + 1
    cuda.syncthreads()
    a[cuda.grid(1)] = tile[t]


@planted(None)
def same_slice_filled_by_every_thread(out):
    tile = cuda.shared.array(64, int32)
    tile[:] = 3
    out[cuda.grid(1)] = tile[63 - cuda.threadIdx.x]


@planted("race", "Put cuda.syncthreads")
def shared_fence_in_place_of_a_barrier(a):
    tile, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    cuda.threadfence()
    tile[t] = a[cuda.grid(1)]
    cuda.threadfence()
    a[cuda.grid(1)] = tile[63 - t]


@planted("race", "updates are lost", shapes=[1, 128])
def sum_between_swaps_of_other_elements(a, own):
    cuda.atomic.cas(own, cuda.grid(1), 0, 1)
    a[0] += 1
    cuda.atomic.exch(own, cuda.grid(1), 0)


@cuda.jit(device=True)
def add_under_lock(a, locks, which):
    while cuda.atomic.cas(locks, which, which, -1) != which:
        pass
    cuda.threadfence()
    a[0] += 1
    cuda.threadfence()
    cuda.atomic.exch(locks, which, which)


@planted(None, config=(8, 4), shapes=[1, 2])
def sum_under_one_lock(a, locks):
    add_under_lock(a, locks, 0)


@planted("race", r"a\[0\]", config=(8, 4), shapes=[1, 2])
def sum_under_two_locks(a, locks):
    add_under_lock(a, locks, cuda.grid(1) % 2)


@cuda.jit(device=True)
def sum_in_the_last_block(a, done, out, fenced):
    last = cuda.shared.array(1, int32)
    if cuda.threadIdx.x == 0:
        a[cuda.blockIdx.x] = 5
        if fenced:
            cuda.threadfence()
        last[0] = cuda.atomic.add(done, 0, 1) == cuda.gridDim.x - 1
    cuda.syncthreads()
    if last[0] and cuda.threadIdx.x < a.size:
        cuda.atomic.add(out, 0, a[cuda.threadIdx.x])


@planted(None, config=(4, 64), shapes=[4, 1, 1])
def last_block_reads_what_the_others_published(a, done, out):
    sum_in_the_last_block(a, done, out, True)


@planted("race", "No barrier reaches across", config=(4, 64), shapes=[4, 1, 1])
def last_block_reads_what_one_did_not_publish(a, done, out):
    sum_in_the_last_block(a, done, out, cuda.blockIdx.x != 1)


@cuda.jit(device=True)
def pass_on(a, flags, waits_for):
    if cuda.blockIdx.x == 1:
        a[0] = 5
        cuda.threadfence()
        flags[0] = 1
    else:
        while not flags[waits_for]:
            cuda.threadfence()
        a[1] = a[0]


@planted(None, config=(2, 1), shapes=[2, 2])
def value_passed_on_by_a_plain_flag(a, flags):
    pass_on(a, flags, 0)


@planted(None, config=(3, 2), shapes=[1])
def flag_that_only_signals(flags):
    if cuda.grid(1) == 2:
        cuda.threadfence()
        flags[0] = 1
    while not flags[0]:
        cuda.nanosleep(10)


@planted("race", "different rounds", config=(1, 64), shapes=[64])
def tree_with_a_fence_between_rounds(a):
    t, half = cuda.threadIdx.x, 32
    while half:
        cuda.threadfence()
        if t < half:
            a[t] += a[t + half]
        half //= 2


@planted("race", r"a\[0\]", config=(2, 1), shapes=[2, 2])
def value_read_after_another_flag(a, flags):
    pass_on(a, flags, 1)


@planted("race", r"of block 0 .* of block 1 .*two launches")
def barrier_expected_to_span_blocks(a):
    i = cuda.grid(1)
    a[i] = -i
    cuda.syncthreads()
    if i == 64:
        a[i] = a[0]


@planted("race", r"reads a\[1\] at .*zip", config=(1, 2))
def loop_over_an_array_that_others_write(a):
    total = 0
    for turn, (value, _) in enumerate(zip(a, a[::2])):  # noqa: B905 - Numba's zip has no strict
        total += value * turn
    if cuda.threadIdx.x:
        a[1] = total


@planted(None)
def loop_that_stops_before_what_others_write(a):
    for value in a:
        if value == 0:
            break
    if cuda.grid(1):
        a[cuda.grid(1)] = -1


@planted("race", r"a\[", shapes=[(2, 64)])
def two_views_of_one_array(a):
    flat, i = a.reshape(a.size), cuda.grid(1)
    if i < 2:
        a[i, 0] = -1
        flat[64 - 64 * i] = -2 - i


@planted(None)
def same_value_then_read(a):
    a[0] = 7
    if cuda.grid(1):
        a[cuda.grid(1)] = a[0]


@planted(None, config=(1, 64), shapes=[16])
def bytes_of_one_word(a):
    a.view(np.uint8)[cuda.threadIdx.x] = 1 + cuda.threadIdx.x


@planted("divergent-barrier", r"Thread 0 of block 0 waits at .* thread 32 waits at")
def barrier_in_each_branch(a):
    if cuda.threadIdx.x < 32:
        cuda.syncthreads()
    else:
        cuda.syncthreads()


@cuda.jit(device=True)
def wait():
    cuda.syncthreads()


@planted("divergent-barrier", r"`wait\(\)  # early`.*`wait\(\)`")
def barrier_in_a_function_called_by_some(a):
    if cuda.threadIdx.x < 32:
        wait()  # early
    wait()


@cuda.jit(device=True)
def wait_in_each_branch():
    if cuda.threadIdx.x < 32:
        wait()  # low
    else:
        wait()  # high


@planted("divergent-barrier", r"# low`.*# high`")
def two_barriers_inside_a_function(a):
    wait_in_each_branch()


@planted("divergent-barrier", "thread 32 goes around it to the kernel's end")
def barrier_that_others_branch_around(a):
    t, step = cuda.threadIdx.x, 32
    while step:
        if t < step:
            a[cuda.grid(1)] += 1
            cuda.syncthreads()
        step //= 2


@planted(None)
def barrier_after_an_early_return(a):
    if cuda.threadIdx.x >= 40:
        return
    cuda.syncthreads()


@planted(None)
def barrier_after_branches_have_joined(a):
    if cuda.threadIdx.x % 2:
        a[cuda.grid(1)] = 1
    else:
        a[cuda.grid(1)] = 2
    wait()


@planted("divergent-barrier", r"shfl_down_sync.*thread 16 waits at .*syncthreads")
def shuffle_that_some_lanes_skip(a):
    if cuda.threadIdx.x < 16:
        cuda.shfl_down_sync(FULL, 1, 1)
    cuda.syncthreads()


@planted(None)
def barrier_in_a_branch_that_whole_blocks_take(a):
    if cuda.blockIdx.x:
        cuda.syncthreads()
    else:
        wait()


@planted("uninitialized-read", r"tile\[1\] is read before .* Shared memory")
def tile_half_filled(a):
    tile, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    if t % 2 == 0:
        tile[t] = 1
    cuda.syncthreads()
    a[cuda.grid(1)] = tile[t]


@planted("uninitialized-read", r"of block 1")
def tile_filled_by_another_block(a):
    tile, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    if cuda.blockIdx.x == 0:
        tile[t] = 1
    a[cuda.grid(1)] = tile[t]


@planted("uninitialized-read", r"bins\[0\]")
def bins_never_cleared(a):
    bins = cuda.shared.array(4, int32)
    cuda.atomic.add(bins, cuda.threadIdx.x % 4, 1)


@planted(None)
def tile_filled_by_a_slice_and_a_method(a):
    tile, t = cuda.shared.array((2, 64), int32), cuda.threadIdx.x
    if t == 0:
        tile[0, :] = 1
        np.invert(tile[0], tile[1])
    cuda.syncthreads()
    a[cuda.grid(1)] = tile[0, t] + tile[1, t]


@planted("uncovered", r"in x: 22 of a's 150 .* grid=\(3,\).* a\[128\] at line", shapes=[150])
def grid_rounded_down(a):
    if cuda.grid(1) < a.size:
        a[cuda.grid(1)] = 1


@planted("uncovered", "in y: 8 of a's 40", config=((2, 2), (4, 2)), shapes=[(5, 8)])
def grid_short_in_y_with_no_guard(a):
    x, y = cuda.grid(2)
    a[y, x] = 1


@planted("uncovered", r"in x and y: .* grid=\(7, 7\)", ((6, 6), (16, 16)), [(100, 100)])
def grid_rounded_down_along_both_axes(a):
    x, y = cuda.grid(2)
    if y < a.shape[0] and x < a.shape[1]:
        a[y, x] = 1


@planted("uncovered", r"grid=\(157,\).*Then guard", shapes=[10_000])
def grid_far_too_small_with_no_guard(a):
    a[cuda.grid(1)] = 1


@planted("uncovered", r"never reads blockIdx.x, so the 2 blocks .* 64 of target", shapes=[128, 128])
def block_index_forgotten(source, target):
    target[cuda.threadIdx.x] = source[cuda.threadIdx.x]


@planted(None, shapes=[128, 256])
def output_that_is_longer_than_the_input(a, out):
    out[cuda.grid(1)] = a[cuda.grid(1)]


@planted("uncovered", "With a larger one", shapes=[192, 1000])
def short_grid_and_a_longer_output(a, out):
    out[cuda.grid(1)] = a[cuda.grid(1)]


@planted(None, shapes=[256])
def one_pass_of_a_reduction(a):
    a[cuda.grid(1)] += a[cuda.grid(1) + 128]


@planted("uncovered", "2 of sums's 4", shapes=[256, 4])
def reduction_that_misses_input(a, sums):
    if cuda.threadIdx.x == 0:
        sums[cuda.blockIdx.x] = a[cuda.grid(1)]


@planted(None, shapes=[1000])
def only_a_prefix_is_wanted(a):
    if cuda.grid(1) < 100:
        a[cuda.grid(1)] = 1


@planted(None, shapes=[1000])
def every_other_element_in_a_stride_loop(a):
    for i in range(2 * cuda.grid(1), a.size, 2 * cuda.gridsize(1)):
        a[i] = 1


if __name__ == "__main__":
    for name in sys.argv[1:]:
        PLANTED[name].launch()
        cuda.synchronize()
