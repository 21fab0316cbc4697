"""How many planted mistakes get a fix, whether each fix is right, and how long it takes to come."""

import statistics
import time

from tests.fixes import mistakes, textbook
from tests.kernels import Kernel

SEEDS = 2


def outcome(kernel, right, wrong):
    """Return what came of one mistake, and the seconds that its cell took."""
    start = time.perf_counter()
    kernel.run(f"%%gridcheck --trace{wrong}")
    seconds = time.perf_counter() - start
    findings = [found for launch in kernel.report()["launches"] for found in launch["findings"]]
    fixes = [fix for found in findings for fix in found["fixes"]]
    if not fixes:
        return "no fix" if findings else "no finding", seconds
    fixed = kernel.run(fixes[0]["edits"][0]["after"]).status == "ok" and kernel.value(
        "out.tolist()"
    )
    kernel.ok(right)
    return "right" if fixed == kernel.value("out.tolist()") else "wrong", seconds


def main():
    cells = {
        "Numba, one mistake a cell": [[case] for case in mistakes.NUMBA.values()],
        "CuPy, one mistake a cell": [[case] for case in mistakes.CUPY.values()],
        "Numba, textbook cells": list(map(mistakes.one_at_a_time, textbook.NUMBA)),
        "CuPy, textbook cells": list(map(mistakes.one_at_a_time, textbook.CUPY)),
    }
    print("| Cells | Planted | Found | Fix offered | Fix right | Median cell, s |")
    print("|---|--:|--:|--:|--:|--:|")
    with Kernel() as kernel:
        kernel.ok(
            "%load_ext gridmagic\nimport math, numpy as np, cupy as cp\nfrom numba import cuda"
        )
        for name, groups in cells.items():
            planted = [
                case.plant(seed) for each in groups for case in each for seed in range(SEEDS)
            ]
            results, seconds = zip(*(outcome(kernel, *pair) for pair in planted), strict=True)
            found = len(results) - results.count("no finding")
            counts = len(results), found, found - results.count("no fix"), results.count("right")
            print(f"| {name} | {' | '.join(map(str, counts))} | {statistics.median(seconds):.2f} |")


if __name__ == "__main__":
    main()
