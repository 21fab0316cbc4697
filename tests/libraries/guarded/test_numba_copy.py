"""Build guarded copies of Numba kernels for a GPU that need not be here."""

import ctypes
import math
import re

import numpy as np
import pytest
from numba import cuda, float32, int32, typeof

from gridmagic.engine.places import element as written
from gridmagic.languages.ptx.guard import record
from gridmagic.libraries.numba import internals
from gridmagic.model.guard import UnguardedError
from gridmagic.system import driver
from gridmagic.system.patching import replaced
from tests.libraries.guarded.faulty import BLOCK, GRID, NUMBA

pytest.importorskip("numba.cuda.lowering", reason="numba-cuda is not installed")
VECTOR, MATRIX = float32[::1], float32[:, ::1]


@pytest.fixture
def build(nvvm):
    """Return a function that compiles a kernel, and then gives its copy's PTX and reporter."""
    from numba.cuda import codegen, dispatcher

    from gridmagic.libraries.numba.guard.copy import guarded
    from gridmagic.libraries.numba.guard.reporter import Reporter

    def compiled(function, *types, **options):
        overload = dispatcher._Kernel(function, types, **options)

        def copy(carries_on=False):
            reporter = Reporter(carries_on)
            return guarded(overload, reporter)._codelibrary.get_asm_str(), reporter

        return copy

    capability = driver.default_device().compute_capability
    with (
        internals.compiling_aside([]),
        replaced(codegen.CUDACodeLibrary, "_ensure_cc", lambda library, given: capability),
    ):
        yield compiled


@pytest.fixture
def run(build, cupy, tmp_path):
    """Return a function that runs a kernel's copy on the engine, and gives its bad indices."""
    from gridmagic.libraries.numba.guard.launch import strays_in

    def flattened(value):
        if not isinstance(value, np.ndarray):
            return [value]
        fields = 0, 0, value.size, value.itemsize
        own = on_device[id(value)] = cupy.asarray(value)
        return [*map(np.int64, fields), own, *map(np.int64, value.shape + value.strides)]

    def launch(function, grid, block, *args):
        code, reporter = build(function, *map(typeof, args))()
        (path := tmp_path / "copy.ptx").write_text(code)
        module = cupy.RawModule(path=str(path))
        memory, size = module.get_global(record.SYMBOL).ptr, reporter.layout.size
        ctypes.memset(memory, record.BLANK_BYTE, size)
        kernel = module.get_function(re.search(r"\.entry (\w+)", code)[1])
        kernel((grid,), (block,), tuple(part for each in args for part in flattened(each)))
        args[0][...] = on_device[id(args[0])].get()
        data = ctypes.string_at(memory, size)
        return list(strays_in(reporter, (grid, 1, 1), (block, 1, 1), 0, data))

    on_device = {}
    return launch


@pytest.mark.no_gpu
@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # Several of the kernels race.
@pytest.mark.parametrize("name", NUMBA)
def test_copy_reports_the_lowest_thread(run, name):
    function, element, (thread, block) = NUMBA[name]
    found = run(function, GRID, BLOCK, np.zeros(100, np.float32), np.zeros((6, 10), np.float32))
    outside = [stray for stray in found if stray.outside]
    first = min(outside, key=lambda stray: (stray.culprit.block, stray.culprit.thread))
    assert written(first.array, first.culprit.index) == element
    assert (first.culprit.thread[0], first.culprit.block[0]) == (thread, block)


@pytest.mark.no_gpu
@pytest.mark.parametrize(
    ("kind", "limits"),
    [
        (np.int64, (0, 5, 1)),
        (np.int64, (3, 3, 1)),
        (np.int64, (4, -7, -3)),
        (np.int32, (-5, 6, 4)),
        (np.int32, (1, 2**31 - 1, 2**30)),
        (np.uint64, (2**63 - 2, 2**63 + 2, 1)),
    ],
)
def test_copy_counts_as_python_does(run, kind, limits):
    def count(out, start, stop, step):
        k = start
        for k in range(start, stop, step):
            out[out[-2]] = k
            out[-2] += 1
        out[-1] = k

    out, numbers = np.zeros(8, kind), list(range(*limits))
    assert run(count, 1, 1, out, *map(kind, limits)) == []
    assert out.tolist() == [*(numbers + [0] * 6)[:6], len(numbers), (numbers or limits[:1])[-1]]


@pytest.mark.no_gpu
def test_copy_has_the_largest_block_and_still_wraps(run):
    def number(out):
        out[cuda.grid(1) - cuda.gridsize(1)] = cuda.grid(1) + cuda.blockDim.x

    (stray,) = run(number, 2, 1024, out := np.zeros(2048))
    assert (stray.culprit.index, stray.outside) == ((-2048,), False)
    assert out.tolist() == list(range(1024, 3072))


@pytest.mark.parametrize("name", NUMBA)
def test_every_faulty_access_has_a_test(build, name):
    function, element, _ = NUMBA[name]
    copy = build(function, VECTOR, MATRIX)
    for carries_on in (False, True):
        code, reporter = copy(carries_on)
        assert element.partition("[")[0] in {site.array for _, site in reporter.sites}
        assert "gridmagic_record" in code
        assert not reporter.gaps


@pytest.mark.parametrize(
    "options", [{"debug": True, "opt": False}, {"lineinfo": True}, {"fastmath": True}]
)
def test_options_are_kept(build, options):
    def root(out, a):
        out[cuda.grid(1)] = math.sqrt(a[cuda.grid(1)])

    code, _ = build(root, VECTOR, VECTOR, **options)()
    assert ("sqrt.approx" in code) == ("fastmath" in options)
    assert (".loc" in code.replace(".local", "")) == ("fastmath" not in options)


def test_only_an_index_that_may_be_negative_reports_that(build):
    def kernel(counted, shifted, meant, n):
        for k in range(n):
            i = cuda.grid(1) + k
            counted[i] = shifted[i - 1] + meant[-1]

    _, reporter = build(kernel, VECTOR, VECTOR, VECTOR, int32)()
    assert sorted(site.array for _, site in reporter.sites) == [
        "counted",
        "meant",
        *["shifted"] * 2,
    ]


def test_changed_global_array_is_declined(build):
    table = np.ones(4, np.float32)

    def look_up(out):
        out[0] = table[cuda.threadIdx.x]

    copy = build(look_up, VECTOR)
    copy()
    table[:] = 2
    with pytest.raises(UnguardedError, match="no longer compiles to the same code"):
        copy()


def test_rounding_is_kept_only_because_arithmetic_waits(build, monkeypatch):
    def kernel(out, a, b):
        i = cuda.grid(1)
        out[i] = a[i - 1] * b[i - 1] - a[i - 2] * b[i - 2]

    copy = build(kernel, VECTOR, VECTOR, VECTOR)
    copy()
    monkeypatch.setattr("gridmagic.libraries.numba.guard.indices.postponed", lambda body, _: body)
    with pytest.raises(UnguardedError, match="round"):
        copy()


def test_functions_that_call_others_are_all_linked(build):
    from numba.cuda import random

    def draw(states, out):
        out[cuda.grid(1)] = random.xoroshiro128p_uniform_float32(states, cuda.grid(1))

    code, reporter = build(draw, typeof(np.zeros(1, random.xoroshiro128p_dtype)), VECTOR)(True)
    assert ".extern" not in code
    assert {site.array for _, site in reporter.sites} == {"states", "out"}


def test_ufunc_is_a_gap(build):
    def kernel(out, a):
        np.sin(a, out)

    assert "a ufunc" in build(kernel, VECTOR, VECTOR)()[1].gaps[0]
