"""An access that is out of bounds is dropped, and a read gives 0, where the launch is to go on."""

import numpy as np
import pytest
from numba import cuda

from gridmagic.model import observation
from gridmagic.model.finding import Culprit

pytestmark = pytest.mark.no_gpu


def kept_going(kernel, threads, *args):
    seen = observation.Observation((1, 1, 1), keep_going=True)
    token = observation.current.set(seen)
    try:
        kernel[1, threads](*args)
    finally:
        observation.current.reset(token)
    return seen.findings


def test_each_line_is_reported_once_for_its_first_thread():
    @cuda.jit
    def kernel(a, out):
        t = cuda.threadIdx.x
        out[t] = a[t] + 1
        a[t] = -1

    memory, out = np.arange(10, 18), np.zeros(8, np.int64)
    read, write = kept_going(kernel, 8, memory[:4], out)
    assert (out.tolist(), memory[4:].tolist()) == ([11, 12, 13, 14, 1, 1, 1, 1], [14, 15, 16, 17])
    line = kernel.py_func.__code__.co_firstlineno + 3
    assert read.culprits == (Culprit((0, 0, 0), (4, 0, 0), __file__, line, (4,)),)
    assert (write.code, write.array, write.axis) == ("out-of-bounds", "a", "x")


def test_rows_records_atomics_and_flat_indices_are_dropped_too():
    @cuda.jit
    def kernel(rows, records, out):
        t = cuda.threadIdx.x
        row = rows[t]
        cuda.syncthreads()
        rows[t, :] = row[0] + 1
        records[t].x = 5
        old = cuda.atomic.add(rows, (t, 0), 1)
        out[t] = 100 + old + records[t].x + rows.flat[2 * t] + len(row)

    rows, records = np.ones((2, 2), np.int32), np.zeros(2, [("x", "i4")])
    out = np.zeros(2, np.int64)
    found = kept_going(kernel, 2, rows[:1], records[:1], out)
    assert {finding.code for finding in found} == {"out-of-bounds"}
    assert (rows.tolist(), records["x"].tolist()) == ([[3, 2], [1, 1]], [5, 0])
    assert out.tolist() == [112, 100]
