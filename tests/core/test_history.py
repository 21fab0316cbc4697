"""Whatever was launched before, a launch gets the verdict that it would get alone."""

import random
from collections import Counter

import numpy as np
import pytest

import gridmagic
from tests.checks.dry import INDEX, XY, arrays, jitted, raw, skip_compilation

BODIES = [
    f"{INDEX} if (i < n) a[i] = dt + b[i + m * n];",
    f"{INDEX} if (i < n * m) b[i] = a[i] * dt;",
    f"{INDEX} b[i] = a[i];",
    f"{INDEX} if (i < n) a[3 * i] = a[3 * i + 1] = b[0];",
    f"{INDEX} if (i < n * m) b[i % n * m + i / n] = dt;",
    f"{INDEX} if (i < m) for (int j = 0; j < n; j++) a[i * n + j] = b[j];",
    "if (threadIdx.x < n) a[threadIdx.x] = b[blockIdx.y * m];",
    f"{XY} if (x < n && y < m) b[y * n + x] = a[y * n + x];",
    f"{XY} a[y * n + x] = dt;",
    "i = cuda.grid(1)\nif i < n:\n    b[i] = a[i]",
    "i = cuda.grid(1)\nif i < a.size:\n    a[i // n, i % n] = dt",
    "i = cuda.threadIdx.x\nif i < n:\n    a[i] = dt",
    "x, y = cuda.grid(2)\nb[y, x] = a[y, x]",
    "x, y = cuda.grid(2)\nif x < n and y < b.shape[0]:\n    b[y, x] = dt",
]


def choices():
    """The values that the grid and each argument may take, the plausible ones first."""
    zeros = arrays().zeros
    matrices = [zeros(shape, "f4") for shape in [(8, 24), (24, 8), 192, (24, 3), 9, (8, 8), 0]]
    matrices += [zeros((8, 24), "f4", "F"), zeros((24, 8), "f4").T, zeros((8, 48), "f4")[:, :24]]
    matrices += [zeros((8, 24), "f8"), zeros(192, "u1"), None]
    sizes = [24, 8, 9, 48, 192, np.int32(24), 2**20, 2**31, 24.0, True]
    grids = [(3, 1), (1, 3), (1,), (2,), (24,), (6, 6), (2**28 + 1,)]
    return [grids, matrices, matrices, [np.float32(2), 0, 0.0, 1.5], sizes, [8, *sizes]]


def walk(seed, length=200):
    """Launches of which each differs from the last in one thing."""
    generator, options = random.Random(seed), choices()
    launch = [values[0] for values in options]
    for _ in range(length):
        values = options[position := generator.randrange(len(options))]
        launch[position] = generator.choice(values[: generator.choice([2, 4, None])])
        yield tuple(launch)


def verdicts(kernel, launches):
    with gridmagic.check(dry_run=True) as report:
        for grid, *args in launches:
            if hasattr(kernel, "py_func"):
                kernel[grid, (8, 8)](*args)
            else:
                kernel(grid, (8, 8), args)
    return Counter(entry.findings for entry in report.launches for _ in range(entry.count))


@pytest.mark.parametrize("room", [1000, 0], ids=["listed", "summarised"])
@pytest.mark.parametrize("body", BODIES)
def test_history_never_changes_a_verdict(body, room, monkeypatch):
    if ";" in body:
        kernel = raw("float* a, float* b, float dt, int n, int m", body)
    elif gridmagic.core.cpu_mode.is_on():
        kernel = jitted(body, "a, b, dt, n, m")
        skip_compilation(monkeypatch)
    else:
        pytest.skip("on a GPU, each mixture of types would be compiled")
    launches = list(walk(f"{body}{room}"))
    alone = sum((verdicts(kernel, [launch]) for launch in launches), Counter())
    monkeypatch.setattr("gridmagic.core.report.MAX_ENTRIES", room)
    together = verdicts(kernel, launches)
    if not room:  # A summary keeps one message for each set of codes.
        alone, together = map(by_code, (alone, together))
    assert together == alone
    assert len(alone) > 1


def by_code(counts):
    return Counter(frozenset((f.code, f.severity) for f in found) for found in counts.elements())
