import numpy as np
import pytest
from numba import float32

from tests.checks.dry import arrays, jitted, judged, only, raw

ONE = "s = cuda.shared.array(0, float32)\nt = cuda.threadIdx.x\n"
TWO = f"{ONE}u = cuda.shared.array(shape=0, dtype=float32)\n"
ONE_CPP = "extern __shared__ float s[]; int t = threadIdx.x;"
TWO_CPP = f"{ONE_CPP} extern __shared__ float u[];"


def judge(body, size, before=""):
    if ";" not in body:
        return judged(jitted(body, float32=float32), 2, 64, np.zeros(64), 64, shared_mem=size)
    kernel, a = raw("float* a, int n", body, before), arrays().zeros(64, np.float32)
    return judged(kernel, 2, 64, a, 64, shared_mem=size)


@pytest.mark.parametrize(
    ("body", "before", "cure"),
    [
        (f"{ONE}s[t] = 1\na[t] = s[63 - t]", "", "pass 256 as the fourth value"),
        (f"{ONE_CPP} s[t] = 1; a[t] = s[63 - t];", "", "pass shared_mem=256"),
        ("s[threadIdx.x] = 1; *a = *s;", "extern __shared__ float s[];", "pass shared_mem=256"),
    ],
)
class TestSize:
    def test_none(self, body, before, cure):
        assert cure in only(judge(body, 0, before), "shared-memory", "warning")

    def test_elements_in_place_of_bytes(self, body, before, cure):
        assert "only 64 bytes" in only(judge(body, 64, before), "shared-memory", "warning")

    def test_enough(self, body, before, cure):
        assert not judge(body, 256, before).findings


def test_size_that_the_source_does_not_show():
    body = "extern __shared__ char bytes[]; float* s = (float*)bytes; s[n] = 1; *a = *s;"
    assert "gives none" in only(judge(body, 0), "shared-memory", "warning")
    assert not judge(body, 4).findings


@pytest.mark.parametrize(
    ("body", "before"),
    [
        ("__shared__ float s[64]; s[threadIdx.x] = 1; *a = *s;", ""),
        ("*a = 1;", "extern __shared__ float s[];"),
        (f"{ONE_CPP} a[t] = 1;", ""),
    ],
)
def test_kernel_that_uses_none(body, before):
    assert not judge(body, 0, before).findings


@pytest.mark.parametrize(
    "body",
    [
        f"{TWO}s[t] = 1\nu[t] = 2\ncuda.syncthreads()\na[t] = s[t] + u[t]",
        f"{TWO_CPP} s[t] = 1; u[t] = 2; __syncthreads(); a[t] = u[t] + s[t];",
        f"{TWO_CPP} if (t < n) {{ s[t] = 1; u[t] = 2; }} __syncthreads(); *a = s[0] + u[0];",
    ],
)
def test_arrays_that_overlap_by_mistake(body):
    assert "`s` and `u` start at the same" in only(judge(body, 512), "shared-memory", "warning")


@pytest.mark.parametrize(
    "body",
    [
        f"{TWO}v = u[64:]\ns[t] = 1\nv[t] = 2\na[t] = s[t] + v[t]",
        f"{TWO_CPP} s[t] = 1; u[n + t] = 2; a[t] = s[t] + u[n + t];",
        f"{TWO_CPP} s[2 * t] = 1; u[2 * t + 1] = 2; a[t] = s[t] + u[t];",
        f"{TWO_CPP} s[t] = 1; a[t] = s[t]; __syncthreads(); u[t] = 2; a[t] += u[t];",
        f"{TWO_CPP} s[t] = 1; a[t] = u[t];",
        f"{TWO_CPP} if (n > 8) s[t] = 1; else u[t] = 2; if (n > 8) a[t] = s[t];",
        f"{TWO_CPP} if (n) s[t] = 1; else u[t] = 2; if (n) a[t] = s[t];",
    ],
)
def test_arrays_that_share_the_memory_on_purpose(body):
    assert not judge(body, 512).findings
