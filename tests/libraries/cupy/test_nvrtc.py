import pytest

cupy = pytest.importorskip("cupy", reason="CuPy is not installed")

from gridmagic.libraries.cupy.nvrtc import (  # noqa: E402
    CompileError,
    CudaProgram,
)

T4 = (7, 5)
EMPTY = 'extern "C" __global__ void k() {}'


def test_options_reach_the_compiler():
    kernel = cupy.RawKernel('extern "C" __global__ void NAME() {}', "chosen", ("-DNAME=chosen",))
    assert ".entry chosen" in CudaProgram.of(kernel).ptx(T4).text


def test_name_expression_is_instantiated():
    program = CudaProgram("template <class T> __global__ void k(T* a) {}", (), ("k<float>",))
    assert program.ptx(T4).symbol("k<float>") == "_Z1kIfEvPT_"


@pytest.mark.parametrize("header", ["cupy/complex.cuh", "cuda_fp16.h", "cuda/std/type_traits"])
def test_headers_that_cupy_provides_are_found(header):
    assert ".entry k" in CudaProgram(f"#include <{header}>\n{EMPTY}").ptx(T4).text


def test_cucomplex_is_translated():
    code = f"#include <cuComplex.h>\nusing same = thrust::complex<float>;\n{EMPTY}"
    assert (
        ".entry k"
        in CudaProgram.of(cupy.RawKernel(code, "k", translate_cucomplex=True)).ptx(T4).text
    )


def test_cubin_is_machine_code():
    assert CudaProgram(EMPTY).cubin((9, 0)).data.startswith(b"\x7fELF")


def test_gpu_newer_than_the_compiler_gets_its_newest_target():
    assert ".target sm_1" in CudaProgram(EMPTY).ptx((99, 0)).text


def test_error_is_the_compilers_first():
    with pytest.raises(CompileError, match=r'^kernel.cu\(1\): error: identifier "b" is undefined$'):
        CudaProgram("__global__ void k(int* a) { *a = b; }").ptx(T4)
