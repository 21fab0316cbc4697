"""A guarded copy beside the native kernel, and beside compute-sanitizer's memcheck."""

import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial

import gridmagic
from gridmagic.libraries.guarded.flight import Flight
from gridmagic.system import driver
from gridmagic.system.patching import replaced

HOLD = (
    'extern "C" __global__ void hold() { for (auto end = clock64() + 3000000; clock64() < end;); }'
)


def main():
    if reason := driver.why_no_gpu():
        print(f"Left out: guarded copies, because {reason}.")
        return
    rows = [(name, *measured(launch)) for name, launch in launches()]
    sanitized = under_memcheck()
    print(
        f"| Kernel, on {driver.current_device().name} | native, µs | guarded | with --keep-going ",
        end="",
    )
    print("| memcheck | compiling, ms | building the copy, ms |\n|---|--:|--:|--:|--:|--:|--:|")
    for name, native, guarded, going, compiling, building in rows:
        memcheck = f"{sanitized[name] / native:.0f}x" if sanitized else "not installed"
        print(
            f"| {name} | {native:.0f} | {ratio(guarded, native)} | {ratio(going, native)} "
            f"| {memcheck} | {compiling * 1e3:.0f} | {building * 1e3:.0f} |"
        )
    for library in ("numba", "cupy"):
        own = [row for row in rows if row[0].startswith(library) and not math.isnan(row[2])]
        slower = [guarded / native for _, native, guarded, *_ in own]
        faster = [sanitized[name] / guarded for name, _, guarded, *_ in own if sanitized] or [0]
        built = [building / compiling for *_, compiling, building in own]
        print(
            f"\n{library}: guarded over native, median {statistics.median(slower):.2f}x and worst "
            f"{max(slower):.2f}x; faster than memcheck, median {statistics.median(faster):.0f}x; "
            f"building over compiling, median {statistics.median(built):.2f}x"
        )


def ratio(guarded, native):
    return "not guarded" if math.isnan(guarded) else f"{guarded / native:.2f}x"


def launches():
    """Yield each launch by name. Its kernel is compiled when it is first made."""
    import cupy
    from numba import cuda

    from tests.benchmarks import bounds_kernels

    for function, grid, block, args in bounds_kernels.cases():
        name = function.__name__
        own = [cuda.as_cuda_array(each, sync=False) if each.ndim else each for each in args]
        yield f"numba: {name}", partial(made, cuda.jit(function)[grid, block], *own)
        kernel = cupy.RawKernel(bounds_kernels.source_of(name), name)
        yield f"cupy: {name}", partial(made, kernel, grid, block, args)


def made(kernel, *args):
    kernel(*args)


def measured(launch):
    """Return the kernel's microseconds three ways, and the seconds to compile and to build."""
    start = time.perf_counter()
    launch()
    compiling = time.perf_counter() - start
    native = statistics.median(on_gpu(launch)() for _ in range(9))
    guarded, building = guarded_time(launch, keep_going=False)
    return native, guarded, guarded_time(launch, keep_going=True)[0], compiling, building


def guarded_time(launch, keep_going):
    """Time the copy on the GPU, the blanking of its record included, and its building."""
    from gridmagic.core.running import Running

    times, preparing, fly, prepare = [], [], Flight.launch, Running._guard

    def timed_prepare(running, call):
        start = time.perf_counter()
        guard = prepare(running, call)
        preparing.append(time.perf_counter() - start)
        return guard

    with (
        replaced(Flight, "launch", lambda flight: times.append(on_gpu(partial(fly, flight)))),
        replaced(Running, "_guard", timed_prepare),
        gridmagic.check(bounds="all", keep_going=keep_going) as report,
    ):
        for _ in range(9):
            launch()
    if not times:
        print(f"Not guarded: {report.launches[0].kernel}, as {report.launches[0].checked[2].note}.")
        return math.nan, math.nan
    return statistics.median(read() for read in times), preparing[0]


def on_gpu(launch, hold=True):
    """Make a launch between two events, behind a kernel that hides the host's share of it."""
    import cupy

    start, end = cupy.cuda.Event(), cupy.cuda.Event()
    if hold:
        cupy.RawKernel(HOLD, "hold").kernel((1,), (1,), ())
    start.record()
    launch()
    end.record()
    return lambda: end.synchronize() or cupy.cuda.get_elapsed_time(start, end) * 1e3


def under_memcheck():
    if not (sanitizer := shutil.which("compute-sanitizer")):
        return None
    command = [sanitizer, "--report-api-errors", "no", sys.executable, "-m", __spec__.name, "bare"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return json.loads(next(line for line in output.splitlines() if line.startswith("{")))


def bare():
    times = {}
    for name, launch in launches():
        launch()
        times[name] = min(on_gpu(launch, hold=False)() for _ in range(2))
    print(json.dumps(times))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CUPY_CACHE_DIR"] = folder  # So that CuPy does compile.
        bare() if sys.argv[1:] else main()
