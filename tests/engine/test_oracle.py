"""Generate small kernels, and compare the tracer's races with those of every pair of accesses."""

import itertools
import random
from collections import defaultdict
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest
from numba import cuda, int64

import gridmagic
from gridmagic.engine.tracing.shadow import IN_CONFLICT

LENGTH = 192
CONFIGURATIONS = [(1, 2), (1, 33), (1, 96), (3, 1), (2, 64)]


def statements(rng, depth=0):
    """Yield lines whose indices and branches depend on no data. No two writes store one value."""
    for _ in range(rng.randint(2, 3) if depth else rng.randint(4, 7)):
        array = rng.choice(["a", "tile"])
        index = rng.choice(["i", "t", "t", "t ^ 1", "t ^ 32", "2 * t + 1", "t // 2", "95 - t", "7"])
        index = f"(({index}) + {rng.choice(['0', '0', 'turn', '96'])}) % {LENGTH}"
        guard = rng.choice(["", "", "if t < 16: ", "if t % 3 == 1: ", "if i == 1: ", "if t > 31: "])
        match rng.choice(
            ["read", "read", "write", "write", "add", "block", "block", "warp", "loop"]
        ):
            case "read":
                yield f"{guard}total += {array}[{index}]"
            case "write":
                yield f"{guard}value += 1; {array}[{index}] = value"
            case "add":
                yield f"{guard}cuda.atomic.add({array}, {index}, 1 << 40)"
            case "block":
                yield "cuda.syncthreads()"
            case "loop" if not depth:
                yield "for turn in range(2):"
                yield from (f"    {line}" for line in statements(rng, depth + 1))
            case _:
                yield "cuda.syncwarp()"


def generated(seed):
    lines = [
        f"tile = cuda.shared.array({LENGTH}, int64)",
        "i, t = cuda.grid(1), cuda.threadIdx.x",
        "total, turn, value = 0, 0, 1000 * (i + 1)",
        *statements(random.Random(seed)),
        "sums[i] = total",
    ]
    return "def kernel(a, sums):\n" + "".join(f"    {line}\n" for line in lines)


def function_of(source, namespace):
    scope = {"cuda": namespace, "int64": int64}
    exec(source, scope)
    return scope["kernel"]


class Access(NamedTuple):
    block: int
    thread: int
    barriers: int
    warp_barriers: int
    operation: str


class Thread:
    """Stands for ``cuda`` while Python runs one thread, and records that thread's accesses."""

    def __init__(self, block, thread, size, accesses):
        self.now, self.accesses = Access(block, thread, 0, 0, ""), accesses
        self.grid = lambda _: block * size + thread
        self.threadIdx = SimpleNamespace(x=thread)
        self.shared = SimpleNamespace(array=lambda *_: Recorder(self, "tile"))
        self.atomic = SimpleNamespace(add=lambda array, index, _: array.record(index, "add"))

    def syncthreads(self):
        self.now = self.now._replace(barriers=self.now.barriers + 1)

    def syncwarp(self):
        self.now = self.now._replace(warp_barriers=self.now.warp_barriers + 1)


class Recorder(NamedTuple):
    thread: Thread
    name: str

    def record(self, index, operation):
        self.thread.accesses[self.name, index].add(self.thread.now._replace(operation=operation))
        return 0

    def __getitem__(self, index):
        return self.record(index, "read")

    def __setitem__(self, index, value):
        self.record(index, "write")


def race(name, one, other):
    if one.operation == other.operation != "write":
        return False
    if one.block != other.block:
        return name == "a"
    by_warp = one.thread // 32 == other.thread // 32 and one.warp_barriers != other.warp_barriers
    return one.thread != other.thread and one.barriers == other.barriers and not by_warp


def by_brute_force(source, blocks, size):
    accesses = defaultdict(set)
    for block, number in itertools.product(range(blocks), range(size)):
        thread = Thread(block, number, size, accesses)
        function_of(source, thread)(Recorder(thread, "a"), {})
    return {
        place
        for place, made in accesses.items()
        if any(race(place[0], *pair) for pair in itertools.combinations(made, 2))
    }


@pytest.mark.parametrize("seed", range(12))
def test_the_elements_that_race_are_those_found_by_brute_force(seed):
    source = generated(seed)
    kernel = cuda.jit(function_of(source, cuda))
    for blocks, size in CONFIGURATIONS:
        with gridmagic.check(trace=True) as report:
            kernel[blocks, size](np.zeros(LENGTH, np.int64), np.zeros(blocks * size, np.int64))
        [launch] = report.launches
        found = {
            (array["name"], element)
            for array in launch.trace.summary()["arrays"]
            for element, state in enumerate(array["map"]["states"])
            if int(state, 16) & IN_CONFLICT
        }
        assert found == by_brute_force(source, blocks, size), source
        assert any(finding.code == "race" for finding in launch.findings) == bool(found), source
