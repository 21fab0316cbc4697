"""What is declined of Numba kernels: by their call graph, or by their compiled code."""

import math
import numbers

import numpy as np
import pytest
from numba import cuda
from numba.cuda.cudadrv import nvvm

import gridmagic
from gridmagic.fusion import DeclinedError
from tests.libraries.numba import kernels as numba_kernels
from tests.libraries.numba.kernels import TALL, innermost, make_rows


@cuda.jit(device=True)
def apply(function):
    return function()


@cuda.jit(device=True)
def row_of(module):
    return module.blockIdx.y


TABLE = (innermost, innermost)
BY_NAME = {"row": innermost}


@cuda.jit(device=True)
def by_default(function=innermost):
    return function()


def alias_of_nothing(out):
    alias = later  # noqa: F821
    alias()


def plain_function():
    return cuda.blockIdx.y


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (lambda out: cuda.cg.this_grid().sync(), "uses a grid group"),
        (lambda out: row_of(cuda), "uses the module cuda as a value"),
        (lambda out: getattr(cuda, "blockIdx").y, "module cuda as a value"),  # noqa: B009
        (lambda out: apply(cuda.grid), r"uses cuda\.grid as a value"),
        (lambda out: apply(innermost), "reaches innermost, which reads the block index"),
        (lambda out: TABLE[0](), "reaches innermost"),
        (lambda out: BY_NAME["row"](), "reaches innermost"),
        (lambda out: by_default(), "reaches innermost"),
        (lambda function: function(), "calls its argument function"),
        (lambda out: plain_function(), "reaches plain_function"),
        (lambda out: cuda.grid(out.ndim), "where 1, 2 or 3 is needed"),
        (lambda *out: cuda.grid(2), r"has a \* in its parameters"),
    ],
)
def test_what_cannot_be_followed_is_declined(body, reason):
    with pytest.raises(DeclinedError, match=reason):
        gridmagic.fuse(cuda.jit(body))


def test_a_kernel_without_source_is_declined():
    kernel = cuda.jit(eval(" ".join(["lambda", "unseen: None"])))
    with pytest.raises(DeclinedError, match=r"source of .* is not available"):
        gridmagic.fuse(kernel)


def test_an_extension_that_would_change_the_added_argument_is_declined():
    class Doubling:
        def prepare_args(self, kind, value, **options):
            return kind, 2 * int(value) if isinstance(value, numbers.Integral) else value

    with pytest.raises(DeclinedError, match="extension Doubling would convert"):
        gridmagic.fuse(cuda.jit(make_rows().py_func, extensions=[Doubling()]))


def test_a_device_function_is_declined():
    with pytest.raises(DeclinedError, match="is a device function"):
        gridmagic.fuse(numba_kernels.note)


def test_what_is_no_kernel_is_a_type_error():
    with pytest.raises(TypeError, match="not a function"):
        gridmagic.fuse(plain_function)


def calling_cuda_c(expression):
    code = f'extern "C" __device__ int far(int* r) {{ *r = {expression}; return 0; }}'
    far = cuda.declare_device("far", "int32()", link=cuda.CUSource(code))

    @cuda.jit
    def kernel(out):
        out[cuda.blockIdx.y] = far()

    return kernel


def dry_run(kernel, shape=70_000):
    with gridmagic.check(fuse=True, dry_run=True) as report:
        kernel[TALL, 1](np.zeros(shape))
    return report.launches[0]


@pytest.mark.gpu
def test_linked_code_that_reads_the_block_index_is_declined():
    assert "compiled code reads blockIdx" in dry_run(calling_cuda_c("blockIdx.y")).remarks[0]


@pytest.mark.gpu
def test_linked_code_that_does_not_is_fused():
    assert not dry_run(calling_cuda_c("threadIdx.x")).errors


@pytest.fixture
def reads_the_grid_for_2d():
    pytest.importorskip("numba_cuda", reason="numba-cuda is not installed")
    from numba.cuda.extending import overload

    def by_type(out):
        raise NotImplementedError

    @overload(by_type, target="cuda")
    def choose(out):
        return (lambda out: 1) if out.ndim == 1 else (lambda out: cuda.blockIdx.y)

    @cuda.jit
    def kernel(out):
        out[cuda.blockIdx.y] = by_type(out)

    return kernel


@pytest.mark.usefixtures("nvvm")
def test_an_overload_is_verified_for_each_signature(reads_the_grid_for_2d):
    assert not dry_run(reads_the_grid_for_2d).errors
    assert "compiled code reads blockIdx" in dry_run(reads_the_grid_for_2d, (70_000, 1)).remarks[0]


@pytest.mark.usefixtures("nvvm")
def test_a_launcher_verifies_each_signature_by_itself(reads_the_grid_for_2d):
    launcher = gridmagic.fuse(reads_the_grid_for_2d)
    launcher[TALL, 1](np.zeros(70_000))
    with pytest.raises(DeclinedError, match="compiled code reads blockIdx"):
        launcher[TALL, 1](np.zeros((70_000, 1)))


@pytest.mark.usefixtures("nvvm")
def test_numbas_own_float16_functions_are_no_obstacle():
    @cuda.jit
    def kernel(out):
        out[cuda.blockIdx.y] = cuda.fp16.hsin(np.float16(1))

    assert not dry_run(kernel).errors


@pytest.mark.parametrize("body", [alias_of_nothing, lambda out: math.later()])
def test_an_undefined_name_is_declined_at_the_launch(body):
    assert "later, which is not defined" in dry_run(cuda.jit(body)).remarks[0]


def test_a_grid_too_tall_for_an_int32_is_declined():
    with gridmagic.check(fuse=True, dry_run=True) as report:
        make_rows()[(1, 2**31), 1](np.zeros(1))
    assert "even fused" in report.launches[0].remarks[0]


@pytest.fixture
def no_compiler(monkeypatch):
    monkeypatch.setattr(nvvm, "is_available", lambda: False)


def test_without_a_compiler_the_call_graph_is_enough(no_compiler):
    assert not dry_run(make_rows()).errors


def test_without_a_compiler_external_code_is_declined(no_compiler):
    far = cuda.declare_device("far", "int32()")
    with pytest.raises(DeclinedError, match="it takes a CUDA compiler"):
        gridmagic.fuse(cuda.jit(lambda out: far()))
