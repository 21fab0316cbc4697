import re

import numpy as np
import pytest
from numba import cuda

import gridmagic
from gridmagic.languages.cuda import source as cuda_source
from tests.checks.dry import arrays, jitted, judged, needs_nvrtc, only


@pytest.mark.parametrize(
    ("body", "argument", "expected"),
    [
        ("pass\na[0] = undefined", np.zeros(4), "name 'undefined' is not defined"),
        ("pass\na[0] = a.sise", np.zeros(4), "at line 3: Unknown attribute 'sise'"),
        ("a[0, 0] = 1", np.zeros(4), r"setitem\(array\(float64, 1d, C\)"),
        ("return a[0]", np.zeros(4), "void return type|float64 to none"),
        ("a[0] = 1", {"no": "array"}, "dict"),
    ],
)
def test_numba_kernel_that_does_not_compile(body, argument, expected):
    message = only(judged(jitted(body), 1, 1, argument, 1), "compile-error", "error")
    assert re.search(expected, message)


def test_each_type_of_argument_is_compiled_for():
    kernel = jitted("a[0, 0] = 1", "a")
    with gridmagic.check(dry_run=True) as report:
        for shape in [(2, 2), 4, (3, 3)]:
            kernel[1, 1](np.zeros(shape))
    assert [(len(each.findings), each.count) for each in report.launches] == [(0, 2), (1, 1)]


def test_defining_the_missing_name_cures_it():
    kernel = jitted("a[0] = LATER", "a")
    only(judged(kernel, 1, 1, np.zeros(1)), "compile-error", "error")
    kernel.py_func.__globals__["LATER"] = 1
    assert not judged(kernel, 1, 1, np.zeros(1)).findings


def test_a_real_launch_raises_numbas_own_error():
    with gridmagic.check(), pytest.raises(Exception, match="sise") as raised:
        jitted("a[0] = a.sise", "a")[1, 1](cuda.device_array(1))
    assert not isinstance(raised.value, gridmagic.LaunchError)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('extern "C" __global__ void fill(float* a) { *a = missing; }', "missing"),
        ('extern "C" __global__ void fill(Unknown a) {}', "Unknown"),
        ('extern "C" __global__ void fil(float* a) { *a = 1; }', "fill"),
        ("__global__ void fill(float* a) { *a = 1; }", 'extern "C"'),
    ],
)
@needs_nvrtc
def test_raw_kernel_that_cannot_be_had(cupy, code, expected):
    launch = judged(cupy.RawKernel(code, "fill"), 1, 1, arrays().zeros(1, np.float32))
    assert expected in only(launch, "compile-error", "error")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('extern "C" __global__ void fil() {}', "Is `fil` meant?"),
        ('extern "C" __global__ void add() {}', "It has `add`."),
        ("__global__ void fill() {}", 'Write extern "C"'),
        ("template <class T> __global__ void fill(T a) {}", "name_expressions"),
        ('extern "C" __device__ void fill() {}', "declare it __global__"),
    ],
)
def test_why_a_name_is_missing(code, expected):
    assert expected in cuda_source.parse(code).why_missing("fill")


@pytest.mark.parametrize(
    ("code", "sure"),
    [
        ('extern "C" __global__ void fill_all() {}', True),
        ("__global__ void fill() {}", True),
        ('extern "C" { __global__ void fill() {} }', False),
        ('#define MAKE(x) extern "C" __global__ void fi##x() {}\nMAKE(ll)', False),
        ('#include "kernels.h"', False),
    ],
)
def test_what_the_text_shows_without_a_compiler(code, sure):
    assert cuda_source.parse(code).surely_lacks("fill") == sure
