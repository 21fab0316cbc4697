"""What other parts ask the CPU compiler about a kernel."""

import math

import numpy as np
import pytest
from numba import cuda

from gridmagic.libraries.numba.cpu import programs
from gridmagic.libraries.numba.cpu.compiler import optimising
from tests.libraries.numba.cpu.corpus import CASES, assert_same

pytestmark = pytest.mark.no_gpu

SCALE = 2


def test_what_a_compilation_froze_is_recorded():
    table = np.arange(2.0)

    @cuda.jit(device=True)
    def look_up(i):
        return table[i]

    @cuda.jit
    def kernel(a):
        a[0] = look_up(1) * SCALE * math.pi

    kernel[1, 1](np.zeros(1))
    table[:] = 9
    assert programs.frozen(kernel) == [
        {"look_up": look_up, "SCALE": 2, "math": math, "math.pi": math.pi}
    ]
    assert [each["table"].tolist() for each in programs.frozen(look_up)] == [[0, 1]]


@pytest.mark.parametrize("optimised_blocks", [0, 10**6])
def test_a_kernel_too_long_for_every_pass_computes_the_same(optimised_blocks, monkeypatch):
    monkeypatch.setattr(optimising, "FULLY_OPTIMISED_BLOCKS", 0)
    monkeypatch.setattr(optimising, "OPTIMISED_BLOCKS", optimised_blocks)
    for name in ("barriers_two_calls_deep", "math_functions", "half_precision"):
        assert_same(*CASES[name](lambda kernel, config, *args: kernel[config](*args)))


def test_the_first_arithmetic_in_double_precision_is_noted():
    @cuda.jit
    def kernel(a):
        a[0] = a[1] * np.float32(1 / 3) + math.sqrt(a[1])
        a[1] = a[0] * 0.5

    kernel[1, 1](np.ones(2, np.float32))
    [program] = programs.compiled(kernel).values()
    assert program.facts.float64.source == "a[1] = a[0] * 0.5"


def test_a_kernel_can_be_asked_whether_it_compiles():
    @cuda.jit
    def kernel(a):
        a[0, 0] = 1

    assert "setitem" in str(programs.compile_error(kernel, [np.zeros(1)]))
    assert programs.compile_error(kernel, [np.zeros((1, 1))]) is None
    assert programs.frozen(kernel) == []
