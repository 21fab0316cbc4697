"""What checking adds to a launch, beside the bare library: in time, and in memory."""

import gc
import importlib.util
import itertools
import operator
import statistics
import time
import tracemalloc
import warnings
from contextlib import nullcontext

import numpy as np
import psutil
from numba import cuda

import gridmagic
from gridmagic.core.report import MAX_ENTRIES
from gridmagic.languages.python import source as python_source
from gridmagic.system import driver
from tests import launchers

BATCH = 50
"""Few enough launches to fit the driver's queue, so that the host alone is timed."""
TURN = 5 * BATCH
ROUNDS = 60
RUN = 5 * MAX_ENTRIES
BLOCKS, THREADS = 128, 32
SIZE = BLOCKS * THREADS
GPU = not driver.why_no_gpu()


class Numba:
    name = "Numba"
    module = "numba.cuda"
    _variants = itertools.count()

    def __init__(self, arrays, scalars=0):
        names = [f"a{i}" for i in range(arrays)], [f"s{i}" for i in range(scalars)]
        terms = " + ".join([*(f"{a}[i]" for a in names[0]), *names[1], str(next(self._variants))])
        text = (
            f"def k({', '.join(itertools.chain(*names))}):\n    i = cuda.grid(1)\n"
            f"    if i < a0.size:\n        a0[i] = {terms}"
        )
        home = importlib.import_module(self.module)
        exec(python_source.compiled(text, "benchmark"), scope := {"cuda": home})
        self.kernel = self.jitted(home, scope["k"])
        self.arrays = tuple(self.copied(home, np.zeros(SIZE, np.float32)) for _ in range(arrays))

    def jitted(self, home, function):
        return home.jit(function)

    def copied(self, home, array):
        return home.to_device(array) if GPU else array

    def launch(self, grids, arguments):
        kernel = self.kernel
        for grid, args in zip(grids, arguments, strict=False):
            kernel[grid, THREADS](*args)

    def launch_for(self, n, args):
        kernel = self.kernel
        for _ in range(BATCH):
            kernel[(n + THREADS - 1) // THREADS, THREADS](*args)


class Cupy:
    name = "CuPy"
    _variants = itertools.count()

    def __init__(self, arrays, scalars=0):
        import cupy

        parameters = [f"float* a{i}" for i in range(arrays)]
        parameters += [f"{'float' if i % 2 else 'int'} s{i}" for i in range(scalars)]
        terms = [f"a{i}[i]" for i in range(arrays)] + [f"s{i}" for i in range(scalars)]
        code = f"""extern "C" __global__ void k({", ".join(parameters)}) {{
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < {SIZE}) a0[i] = {" + ".join(terms)} + {next(self._variants)};
        }}"""
        self.kernel = self.compiled(code)
        self.arrays = tuple(cupy.zeros(SIZE, np.float32) for _ in range(arrays))

    def compiled(self, code):
        return importlib.import_module("cupy").RawKernel(code, "k")

    def launch(self, grids, arguments):
        kernel, block = self.kernel, (THREADS,)
        for grid, args in zip(grids, arguments, strict=False):
            kernel(grid, block, args)

    def launch_for(self, n, args):
        kernel = self.kernel
        for _ in range(BATCH):
            kernel(((n + THREADS - 1) // THREADS,), (THREADS,), args)


class Mlir(Numba):
    name = "numba-cuda-mlir"
    module = "numba_cuda_mlir.cuda"


class CupyxJit(Numba):
    name = "cupyx.jit"
    module = "cupyx.jit"

    def jitted(self, home, function):
        return home.rawkernel()(function)

    def copied(self, home, array):
        return importlib.import_module("cupy").asarray(array)

    def launch(self, grids, arguments):
        kernel, block = self.kernel, (THREADS,)
        for grid, args in zip(grids, arguments, strict=False):
            kernel[grid, block](*args)


class CudaCore(Cupy):
    name = "cuda.core"

    def __init__(self, arrays, scalars=0):
        self.core = launchers.CudaCore(importlib.import_module("cupy"))
        super().__init__(arrays, scalars)
        self.owners, self.arrays = self.arrays, tuple(array.data.ptr for array in self.arrays)

    def compiled(self, code):
        return self.core.compiled(code, "k")

    def launch(self, grids, arguments):
        owners = self.owners  # noqa: F841 - The arrays are found among the variables.
        launch, kernel, stream = self.core.api.launch, self.kernel, self.core.stream
        config = self.core.api.LaunchConfig(grid=BLOCKS, block=THREADS)
        for _, args in zip(grids, arguments, strict=False):
            launch(stream, config, kernel, *args)


def per_launch(subject, grids, arguments):
    """Microseconds for each launch on these grids."""
    cuda.synchronize()
    start = time.perf_counter()
    subject.launch(grids, arguments)
    return (time.perf_counter() - start) / len(grids) * 1e6


def turn(subject, checked, warm_up, batches, arguments):
    """The median batch of one turn, so that an interruption spoils no more than its batch."""
    with gridmagic.check(dry_run=not GPU) if checked else nullcontext():
        subject.launch(warm_up, itertools.cycle(arguments))
        return statistics.median(per_launch(subject, grids, arguments) for grids in batches)


def compare(label, subject, warm_up, grids, scalars=0, rounds=ROUNDS):
    arguments = [
        (*subject.arrays, *(np.float32(step / 7) if i % 2 else step for i in range(scalars)))
        for step in range(BATCH)
    ]
    batches = [grids[start : start + BATCH] for start in range(0, len(grids), BATCH)]
    turns = {False: [], True: []}
    for number in range(rounds):  # The two alternate, and so does which of them is first.
        for checked in [(False, True), (True, False)][number % 2] if GPU else [True]:
            turns[checked].append(turn(subject, checked, warm_up, batches, arguments))
    if GPU:
        bare = statistics.median(turns[False])
        added = statistics.median(map(operator.sub, turns[True], turns[False]))
        print(f"| {subject.name}, {label} | {bare:.2f} | {added:+.2f} | {1 + added / bare:.2f}× |")
    else:
        print(f"| {subject.name}, {label} | | {statistics.median(turns[True]):+.2f} | |")


def skipped(label, subject, args):
    """A skipped launch has no bare twin, so this is the whole of its time."""
    times = []
    with gridmagic.check() as report:
        for _ in range(ROUNDS):
            start = time.perf_counter()
            subject.launch_for(0, args)
            times.append((time.perf_counter() - start) / BATCH * 1e6)
    assert [launch.outcome for launch in report.launches] == ["skipped"]
    print(f"| {subject.name}, skipped: {label} | | {statistics.median(times):+.2f} | |")


def analysis(library):
    """Milliseconds for the first checked launch of a kernel that is compiled already."""
    times = []
    for _ in range(3):
        subject = library(12)
        if GPU:
            subject.launch([(BLOCKS,)], [subject.arrays])
        times.append(turn(subject, True, [], [[(BLOCKS,)]], [subject.arrays]) / 1000)
    return statistics.median(times)


def memory(library):
    """The megabytes that a dry run of a million different grids adds, early on and afterwards.

    Tracing allocations is exact but slow, so the later launches are measured by resident memory.
    """
    subject, grids, process = library(1), zip(itertools.count(BLOCKS)), psutil.Process()
    with gridmagic.check(dry_run=True):
        subject.launch([(BLOCKS,)], [subject.arrays])
        tracemalloc.start()
        subject.launch(itertools.islice(grids, RUN), itertools.repeat(subject.arrays))
        gc.collect()
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        resident = process.memory_info().rss
        subject.launch(itertools.islice(grids, 10**6 - RUN), itertools.repeat(subject.arrays))
        return held / 1e6, (process.memory_info().rss - resident) / 1e6


def repeats(library, rounds=ROUNDS):
    same = [(BLOCKS,)] * TURN
    compare("1 array", library(1), same, same, rounds=rounds)
    compare("12 arrays", library(12), same, same, rounds=rounds)
    compare("4 arrays and 8 numbers that change", library(4, 8), same, same, 8, rounds)


def main():
    warnings.simplefilter("ignore")
    others = [CudaCore, CupyxJit] if importlib.util.find_spec("cupy") else []
    others += [Mlir] if importlib.util.find_spec("numba_cuda_mlir") else []
    libraries = [Cupy, Numba] if importlib.util.find_spec("cupy") else [Numba]
    if not GPU:
        gridmagic.use_cpu()
        print("No GPU: these are dry runs, with no bare launch to compare them with.\n")
    new = [(BLOCKS + number,) for number in range(MAX_ENTRIES + 10 + TURN)]
    print("| Launch | Bare, µs | Added, µs | Checked / bare |\n|---|--:|--:|--:|")
    for library in libraries:
        one = library(1)
        repeats(library)
        compare(
            f"new grid, among the first {MAX_ENTRIES:,}", one, new[:1], new[1 : TURN + 1], rounds=6
        )
        many = library(4)
        compare("new grid, 4 arrays", many, new[:1], new[1 : TURN + 1], rounds=6)
        skipped("an empty array", one, (one.arrays[0][:0],))
        skipped("a size of 0", one, one.arrays)
        compare("new grid, after those", one, new[:-TURN], new[-TURN:], rounds=6)
    for library in others:
        repeats(library)
    print(f"\n| Library | First check of a kernel, ms | {RUN:,} grids, MB | Up to a million, MB |")
    print("|---|--:|--:|--:|")
    for library in libraries:
        first, (early, late) = analysis(library), memory(library)
        print(f"| {library.name} | {first:.1f} | {early:.2f} | {late:+.2f} |")


if __name__ == "__main__":
    main()
