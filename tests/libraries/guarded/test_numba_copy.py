"""Build guarded copies of Numba kernels for a GPU that need not be here."""

import math

import numpy as np
import pytest
from numba import cuda, float32, int32

from gridmagic.libraries.numba import internals
from gridmagic.model.guard import UnguardedError
from gridmagic.system import driver
from gridmagic.system.patching import replaced
from tests.libraries.guarded.faulty import NUMBA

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
    from numba import typeof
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
