"""The JSON data of real checks, for the tests and the benchmark of what draws it."""

import contextlib
import json
from pathlib import Path

import numpy as np
from numba import cuda

import gridmagic


@cuda.jit
def fill(out):
    i = cuda.grid(1)
    if i < out.shape[0]:
        out[i] = 1


@cuda.jit
def paint(image):
    x, y = cuda.grid(2)
    if y < image.shape[0] and x < image.shape[1]:
        image[y, x] = 1


@cuda.jit
def transpose(source, out):
    tile = cuda.shared.array((32, 32), np.float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    tile[y, x] = source[y, x]
    cuda.syncthreads()
    out[x, y] = tile[x, y]


@cuda.jit
def tally(out):
    out[3] += 1


@cuda.jit
def inset(image):
    x, y = cuda.grid(2)
    if y < image.shape[0] - 2 and x < image.shape[1] - 2:
        image[y + 1, x + 1] = 1


@cuda.jit
def paint_rgb(image):
    x, y = cuda.grid(2)
    if y < image.shape[0] and x < image.shape[1]:
        for channel in range(3):
            image[y, x, channel] = 1


@cuda.jit
def paint_channels(image):
    x, y, z = cuda.grid(3)
    if y < image.shape[0] and x < image.shape[1] and z < image.shape[2]:
        image[y, x, z] = 1


@cuda.jit
def total(values, out):
    sums = cuda.shared.array(128, np.float32)
    t = cuda.threadIdx.x
    sums[t] = values[cuda.grid(1)] * 0.5
    stride = 1
    while stride < 128:
        cuda.syncthreads()
        if 2 * stride * t < 128:
            sums[2 * stride * t] += sums[2 * stride * t + stride]
        stride *= 2
    if t == 0:
        out[cuda.blockIdx.x] = sums[0]


def shaped(*shape):
    """An array of any shape that takes no memory, for a dry run."""
    return np.lib.stride_tricks.as_strided(np.zeros(1, np.float32), shape, [0] * len(shape))


def report_of(*launches, dry_run=True, **options):
    """Check launches, each a kernel, a grid, a block and the kernel's arguments."""
    with gridmagic.check(dry_run=dry_run, **options) as report:
        for kernel, grid, block, *arguments in launches:
            with contextlib.suppress(gridmagic.LaunchError):
                kernel[grid, block](*arguments)
    return report


def line(grid, block, length, **options):
    return report_of((fill, grid, block, shaped(length)), **options).to_dict()


def plane(grid, block, shape=(40, 100), **options):
    return report_of((paint, grid, block, shaped(*shape)), **options).to_dict()


def many(count):
    """Launches that differ, of which only the last is over a limit."""
    launches = [(fill, blocks, 32, shaped(32)) for blocks in range(1, count)]
    return report_of(*launches, (fill, 1, 2000, shaped(32))).to_dict()


def traced(*launch):
    """The report itself, since its trace answers a view's questions."""
    return report_of(launch, dry_run=False, trace=True)


def saved():
    """One report in each released format, as a notebook stores it. These files never change."""
    paths = sorted(Path(__file__).parent.glob("saved/format-*.json"))
    return [json.loads(path.read_text("utf-8")) for path in paths]
