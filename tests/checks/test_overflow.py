import numpy as np
import pytest
from numba import cuda, int32

from tests.checks.dry import arrays, judged, only, raw

ROWS, COLUMNS = 429_498, 5_000
INDEX = "blockIdx.x * blockDim.x + threadIdx.x"
WIDE_INDEX = "(long long)blockIdx.x * blockDim.x + threadIdx.x"


def judge(body, threads, rows=ROWS):
    """Only the numbers matter in a dry run, so the array need not have its full size."""
    kernel = raw("char* a, long long n, int rows, int columns", body)
    blocks = -(-threads // 256)
    return judged(kernel, blocks, 256, arrays().zeros(8, np.int8), rows * COLUMNS, rows, COLUMNS)


def by_row(index):
    return f"int r = {INDEX}; if (r < rows) for (int c = 0; c < columns; c++) a[{index}] = 1;"


def strided(kind):
    return f"for ({kind} i = {INDEX}; i < n; i += gridDim.x * blockDim.x) a[i] = 1;"


NARROW = [
    (f"int i = {INDEX}; if (i < n) a[i] = 1;", ROWS * COLUMNS),
    (f"int i = {WIDE_INDEX}; if (i < n) a[i] = 1;", ROWS * COLUMNS),
    (by_row("r * columns + c"), ROWS),
    (by_row("(long long)(r * columns) + c"), ROWS),
    (f"int r = {INDEX}; if (r < rows) {{ char* row = a + r * columns; *row = 1; }}", ROWS),
    (strided("int"), 1024),
    (f"long long i = {WIDE_INDEX}; if (i < rows * columns) a[i] = 1;", ROWS * COLUMNS),
]


@pytest.mark.parametrize(("body", "threads"), NARROW)
def test_int_index_past_its_range(body, threads):
    assert "passes 2^31" in only(judge(body, threads), "index-overflow", "warning")


@pytest.mark.parametrize(("body", "threads"), NARROW)
def test_int_index_just_within_its_range(body, threads):
    rows = 2**31 // COLUMNS
    assert not judge(body, min(threads, rows * COLUMNS), rows).findings


@pytest.mark.parametrize(
    ("body", "threads"),
    [
        (f"long long i = {WIDE_INDEX}; if (i < n) a[i] = 1;", ROWS * COLUMNS),
        (f"unsigned i = {INDEX}; if (i < n) a[i] = 1;", ROWS * COLUMNS),
        (f"size_t i = {INDEX}; if (i < n) a[i] = 1;", ROWS * COLUMNS),
        (by_row("(size_t)r * columns + c"), ROWS),
        (by_row("r * 1LL * columns + c"), ROWS),
        (by_row("(r * 1103515245u + c) % 8"), ROWS),
        (f"int r = {INDEX}; if (r < 100) a[r * columns] = 1;", ROWS),
        (f"int r = {INDEX}; if (r == 0) a[r * columns] = 1;", ROWS),
        (strided("long long"), 1024),
        (f"int r = {INDEX}; if ((r ^ r << 7) < rows * 1103515245u) a[r] = 1;", ROWS),
        (f"size_t i = {WIDE_INDEX}; if (i < (size_t)rows * columns) a[i] = 1;", ROWS * COLUMNS),
    ],
)
def test_index_that_fits(body, threads):
    assert not judge(body, threads).findings


def test_thread_index_alone_does_not_grow_with_the_grid():
    body = "if (threadIdx.x < 256) a[(int)threadIdx.x * columns] = 1;"
    assert not judge(body, ROWS * COLUMNS).findings


def test_wide_variable_does_not_widen_the_product():
    launch = judge(f"size_t i = {INDEX}; if (i < n) a[i] = 1;", 10**6 * COLUMNS, 10**6)
    assert "passes 2^32" in only(launch, "index-overflow", "warning")


def test_numba_computes_in_64_bits():
    @cuda.jit
    def fill(a):
        i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
        if i < a.size:
            a[i] = 1

    assert not judged(fill, 2**24, 256, np.zeros(8)).findings


def test_numba_index_cast_to_int32():
    @cuda.jit
    def fill(a):
        i = int32(cuda.grid(1))
        if i < a.size:
            a[i] = 1

    assert "int64" in only(judged(fill, 2**24, 256, np.zeros(8)), "index-overflow", "warning")
