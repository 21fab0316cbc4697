"""The verdicts of a dry run, against what the driver does with the same launch."""

import itertools
import math
import random
import warnings
from collections import Counter

import numpy as np
import pytest
from numba import cuda, float32

from gridmagic.system import driver
from tests.checks.dry import judged, raw
from tests.checks.hungry import GRID_SYNC, many_registers, with_shared

ROUNDS = 500


def near(draw, *limits):
    return max(1, draw.choice(limits) + draw.choice([-32, -1, 0, 0, 1, 32]))


def any_block(draw, threads):
    """A block of one, two or three dimensions with about so many threads."""
    y, z = draw.choice([(1, 1), (1, 1), (2, 1), (8, 1), (4, 4), (1, 3)])
    return max(1, near(draw, threads) // (y * z)), y, z


def around_dimensions(draw, needs):
    grid, block = [draw.randint(1, 2) for _ in "xyz"], [draw.randint(1, 2) for _ in "xyz"]
    axis = draw.randrange(3)
    match draw.randrange(3):
        case 0:
            grid[axis] = 2**31 + draw.randrange(3) if axis == 0 else near(draw, 65_535)
        case 1:
            block[axis] = near(draw, 64, 512, 1024)
        case 2:
            block = any_block(draw, 1024)
    return tuple(grid), tuple(block), 0


def around_threads(draw, needs):
    return (2,), any_block(draw, draw.choice([needs.max_threads, needs.max_threads, 1024])), 0


def around_shared(draw, needs):
    most = driver.current_device().shared_per_block_optin
    limits = needs.max_dynamic_shared, needs.max_dynamic_shared, 48 * 1024, most
    return (2,), (64,), near(draw, *limits, most - needs.static_shared)


def runs(kernel, grid, block, shared_mem, out):
    """Whether the bare library launches this as it is written."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "The grid size will be reduced")
        try:
            if hasattr(kernel, "py_func"):
                kernel[grid, block, 0, shared_mem](out)
            else:
                kernel(grid, block, (out,), shared_mem=shared_mem)
        except Exception:
            return False
    cuda.synchronize()
    return True


def compare(kernel, around, record_property):
    out = cuda.to_device(np.zeros(4096, np.float32))
    if not hasattr(kernel, "py_func"):
        out = pytest.importorskip("cupy").asarray(out)
    draw, needs = random.Random(0), judged(kernel, 1, 1, out).resources
    tally, disagreements = Counter(), []
    for grid, block, shared_mem in (around(draw, needs) for _ in range(ROUNDS)):
        errors = judged(kernel, grid, block, out, shared_mem=shared_mem).errors
        ran = runs(kernel, grid, block, shared_mem, out)
        tally[ran] += 1
        if ran == bool(errors):
            disagreements.append((grid, block, shared_mem, errors))
    record_property("ran_and_rejected", (tally[True], tally[False]))
    assert disagreements == []
    assert min(tally[True], tally[False]) > ROUNDS // 10


def opted_in(floats, size):
    kernel = with_shared(floats)
    kernel.max_dynamic_shared_size_bytes = size
    return kernel


def bounded(threads):
    code = f'extern "C" __global__ void __launch_bounds__({threads}) k(float* a) {{ *a = 1; }}'
    return pytest.importorskip("cupy").RawKernel(code, "k")


def numba_plain(**options):
    @cuda.jit(**options)
    def plain(a):
        a[0] = 1

    return plain


def numba_shared():
    @cuda.jit
    def tiled(a):
        tile = cuda.shared.array(1000, float32)
        tile[cuda.threadIdx.x] = a[1]
        cuda.syncthreads()
        a[0] = tile[int(a[2])]

    return tiled


def numba_hungry():
    @cuda.jit
    def hungry(a):
        held = cuda.local.array(48, np.float64)
        for j in range(48):
            held[j] = a[j]
        for _ in range(int(a[100])):
            for j in range(48):
                held[j] = held[j] * held[47 - j] + 1
        for j in range(48):
            a[j] = held[j]

    return hungry


def numba_cooperative():
    @cuda.jit
    def together(a):
        cuda.cg.this_grid().sync()

    return together


CASES = {
    "cupy dimensions": (lambda: raw("float* a", "*a = 1;"), around_dimensions),
    "cupy 70 values": (lambda: many_registers(70), around_threads),
    "cupy 120 values": (lambda: many_registers(120), around_threads),
    "cupy 200 values": (lambda: many_registers(200), around_threads),
    "cupy launch bounds": (lambda: bounded(100), around_threads),
    "cupy dynamic": (lambda: with_shared(0), around_shared),
    "cupy static": (lambda: with_shared(1001), around_shared),
    "cupy opted in": (lambda: opted_in(300, 60_000), around_shared),
    "cupy opted down": (lambda: opted_in(301, 1000), around_shared),
    "numba dimensions": (numba_plain, around_dimensions),
    "numba registers": (numba_hungry, around_threads),
    "numba launch bounds": (lambda: numba_plain(launch_bounds=96), around_threads),
    "numba shared": (numba_shared, around_shared),
}


@pytest.mark.parametrize("case", CASES)
def test_limits(case, record_property):
    make, around = CASES[case]
    compare(make(), around, record_property)


@pytest.mark.parametrize(
    "make", [lambda: raw("float* a", *GRID_SYNC, enable_cooperative_groups=True), numba_cooperative]
)
def test_cooperative_limit(make, record_property):
    device = driver.current_device()

    def around(draw, needs):
        threads, shared = draw.choice([32, 100, 256, 1024]), draw.choice([0, 0, 10_000, 40_000])
        resident = min(
            device.blocks_per_multiprocessor,
            device.threads_per_multiprocessor // (math.ceil(threads / 32) * 32),
            device.shared_per_multiprocessor // (shared + device.shared_reserved_per_block + 1),
        )
        blocks = near(draw, resident * device.multiprocessors)
        return draw.choice([(blocks,), (-(-blocks // 2), 2)]), (threads,), shared

    compare(make(), around, record_property)


@pytest.mark.parametrize("kernel", [70, 120, 200])
def test_figures_without_a_driver_are_the_drivers(kernel):
    from gridmagic.languages.cuda import cubin
    from gridmagic.libraries.cupy.nvrtc import CudaProgram

    device = driver.current_device()
    for native in (many_registers(kernel), with_shared(kernel)):
        usage = cubin.usage(CudaProgram.of(native).cubin(device.compute_capability).data, "k")
        assert usage.registers == native.num_regs
        assert usage.static_shared == native.shared_size_bytes
        assert device.largest_block(usage.registers) == native.max_threads_per_block


TYPES = {"bool": "?", "short": "i2", "int": "i4", "unsigned": "u4", "long long": "i8"}
TYPES |= {"size_t": "u8", "float": "f4", "double": "f8"}
NUMBERS = [0, 1, -1, 3, 2**15, 2**31 - 1, 2**31, -(2**31), 2**32, 2**40, 0.0, 0.5, 2.0, True]


@pytest.mark.parametrize("kind", TYPES)
def test_a_number_is_reported_just_when_it_arrives_changed(cupy, kind):
    echo, out = raw(f"{kind} x, {kind}* out", "*out = x;"), cupy.zeros(1, TYPES[kind])
    casts = [lambda same: same, np.int8, np.int32, np.uint32, np.int64, np.float32, np.float64]
    for number, cast in itertools.product(NUMBERS, casts):
        if cast in casts[1:] and np.array(number).astype(cast) != number:
            continue
        value = cast(number)
        echo((1,), (1,), (value, out))
        meant = bool(value) if kind == "bool" else np.asarray(value).item()
        assert bool(judged(echo, 1, 1, value, out).findings) == (out.item() != meant), repr(value)
