"""A race's cure is the same in CUDA C++, whose compiler unrolls loops, and is spelt for it."""

import numpy as np
import pytest

from tests.engine.ptx.launches import finding, needs_compiler


@needs_compiler
@pytest.mark.parametrize(
    ("body", "cure"),
    [
        ("int seen = a[t % 4];\na[t % 4] = seen + 1;", "such as atomicAdd;"),
        ("if (t) a[t] = a[t - 1];", "read first and write after __syncthreads()."),
        (
            "for (int s = 32; s; s /= 2)\nif (t < s) a[t] += a[t + s];",
            "put __syncthreads() at the end of the loop's body",
        ),
    ],
)
def test_a_race_gets_the_cure_that_fits_it(body, cure):
    code = f'extern "C" __global__ void k(int* a) {{\nint t = threadIdx.x;\n{body}\n}}'
    assert cure in finding(code, 1, 64, a=np.arange(64, dtype="i4")).message
