"""The race detector keeps three accesses for each element. Compare that with keeping them all."""

import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import cuda

import gridmagic

READ, WRITE, ADD = range(3)
PHASES, ELEMENTS = 3, 3
THREADS = [0, 1, 32, 33, 64, 65]
"""Two lanes of each of two warps, and two threads of a second block."""


@cuda.jit
def interpret(script, a, sums):
    me = cuda.grid(1)
    for phase in range(PHASES):
        for line in range(len(script)):
            thread, when, operation, element = script[line]
            if thread == me and when == phase:
                if operation == READ:
                    sums[me] += a[element]
                elif operation == WRITE:
                    a[element] = 1000 * (line + 1)
                else:
                    cuda.atomic.add(a, element, 1)
        cuda.syncthreads()


def conflict(one, other):
    ordered = one[0] == other[0] or (one[0] // 64 == other[0] // 64 and one[1] != other[1])
    compatible = one[2] == other[2] != WRITE
    return one[3] == other[3] and not ordered and not compatible


accesses = st.tuples(
    st.sampled_from(THREADS), *(st.integers(0, end - 1) for end in (PHASES, 3, ELEMENTS))
)


@settings(max_examples=100)
@given(st.lists(accesses, min_size=2, max_size=8))
def test_the_elements_in_conflict_are_those_that_some_pair_of_accesses_races_on(script):
    with gridmagic.check(trace=True, ignore=["race", "uncovered"]) as report:
        interpret[2, 64](np.array(script), np.zeros(ELEMENTS, np.int64), np.zeros(128))
    states = report.launches[0].trace.summary()["arrays"][1]["map"]["states"]
    found = {element for element, state in enumerate(states) if int(state, 16) & 4}
    assert found == {a[3] for a, b in itertools.combinations(script, 2) if conflict(a, b)}
