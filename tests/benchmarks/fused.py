"""A fused launch beside the native one, and beside a hand-written `%` and `//` fusion."""

import importlib
import importlib.util
import statistics
import time
from contextlib import nullcontext

from numba import cuda

import gridmagic
from gridmagic.system import driver
from tests.kernels import Kernel

LIBRARIES = [name for name in ("numba", "cupy") if importlib.util.find_spec(name)]


def main():
    cases = {name: importlib.import_module(f"tests.benchmarks.fused_{name}") for name in LIBRARIES}
    if reason := driver.why_no_gpu():
        print(f"Left out: kernel and launch times, because {reason}.\n")
    else:
        kernel_times(cases)
        host_times(cases)
    offer_times(cases)


def kernel_times(cases):
    print(f"| Kernel, on {driver.current_device().name} | native, µs | by hand | fused |")
    print("|---|---|---|---|")
    for library, module in cases.items():
        for label, *launches in module.kernel_cases():
            native, by_hand, fused = interleaved(launches, repeats=20)
            ratios = f"{by_hand / native:.2f}x | {fused / native:.2f}x"
            print(f"| {library}: {label} | {native:.0f} | {ratios} |")


def host_times(cases):
    print("\n| Host time of a repeated launch | native, µs | fused, µs | added, µs |")
    print("|---|---|---|---|")
    for library, module in cases.items():
        for where, context in [("", nullcontext), (", in a check", gridmagic.check)]:
            with context():
                native, fused = interleaved(module.host_case(), repeats=100, rounds=99)
            print(f"| {library}{where} | {native:.1f} | {fused:.1f} | {fused - native:.1f} |")
    print()


def offer_times(cases):
    print("| Cell with an offer | first in a process, s | later, s |")
    print("|---|---|---|")
    for library, module in cases.items():
        runs = [offers_in_a_process(library, module.OFFER_CELL) for _ in range(3)]
        first = statistics.median(seconds[0] for seconds in runs)
        later = statistics.median(each for seconds in runs for each in seconds[1:])
        print(f"| {library} | {first:.2f} | {later:.2f} |")


def offers_in_a_process(library, cell):
    """Return the seconds that each of four offers takes. The first also starts the driver."""
    seconds = []
    with Kernel() as kernel:
        kernel.ok(f"%load_ext gridmagic\nimport {library}\nfrom numba import cuda")
        for name in ("scale", "scale2", "scale3", "scale4"):
            start = time.perf_counter()
            kernel.ok(cell.replace("scale", name))
            seconds.append(time.perf_counter() - start)
            assert kernel.report()["launches"][0]["rewrite"]
    return seconds


def interleaved(launches, repeats, rounds=9):
    """Return each launch's median time in microseconds. The first round warms up."""
    times = [[] for _ in launches]
    for _ in range(rounds + 1):
        for launch, taken in zip(launches, times, strict=True):
            launch()
            cuda.synchronize()
            start = time.perf_counter()
            for _ in range(repeats):
                launch()
            cuda.synchronize()
            taken.append((time.perf_counter() - start) / repeats * 1e6)
    return [statistics.median(taken[1:]) for taken in times]


if __name__ == "__main__":
    main()
