"""The options and headers that CuPy adds to a source."""

from importlib.machinery import PathFinder

import pytest

from gridmagic.languages.cuda import compilers
from gridmagic.libraries.cupy.nvrtc import CudaProgram

pytestmark = pytest.mark.skipif(compilers.installed() != "nvrtc", reason="NVRTC is not installed")

T4 = (7, 5)
EMPTY = 'extern "C" __global__ void k() {}'


def test_options_reach_the_compiler(cupy):
    kernel = cupy.RawKernel('extern "C" __global__ void NAME() {}', "chosen", ("-DNAME=chosen",))
    assert ".entry chosen" in CudaProgram.of(kernel).ptx(T4).text


@pytest.mark.parametrize("header", ["cupy/complex.cuh", "cuda_fp16.h", "cuda/std/type_traits"])
def test_headers_that_cupy_provides_are_found(header):
    assert ".entry k" in CudaProgram(f"#include <{header}>\n{EMPTY}").ptx(T4).text


@pytest.mark.skipif(not PathFinder.find_spec("cupy"), reason="CuPy's headers are not installed")
def test_cucomplex_is_translated(cupy):
    code = f"#include <cuComplex.h>\nusing same = thrust::complex<float>;\n{EMPTY}"
    kernel = cupy.RawKernel(code, "k", translate_cucomplex=True)
    assert ".entry k" in CudaProgram.of(kernel).ptx(T4).text
