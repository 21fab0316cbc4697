"""Globals and device functions that change after a Numba kernel is compiled or fused."""

import numpy as np
import pytest
from numba import cuda, int64

import gridmagic
from gridmagic.fusion import DeclinedError
from tests.libraries.numba.kernels import innermost, result


def test_a_redefined_device_function_is_followed():
    source = cuda.jit(lambda: 1, device=True)

    @cuda.jit
    def kernel(out):
        out[cuda.blockIdx.y] = source()

    gridmagic.fuse(kernel)
    source = innermost
    assert (result(gridmagic.fuse(kernel))[:5] == np.arange(5)).all()


def test_a_global_that_changed_since_compilation_is_declined():
    factor = 2

    @cuda.jit
    def kernel(out):
        out[cuda.blockIdx.y] = factor

    result(kernel)
    factor = 3
    with pytest.raises(DeclinedError, match="factor has changed since"):
        gridmagic.fuse(kernel)


def test_the_copy_follows_a_global_that_the_original_has_not_frozen():
    factor = 2

    @cuda.jit
    def kernel(out):
        out[cuda.blockIdx.y] = factor

    assert result(gridmagic.fuse(kernel))[0] == 2
    factor = 3
    assert result(gridmagic.fuse(kernel))[0] == result(kernel)[0] == 3
    factor = 4
    assert result(gridmagic.fuse(kernel))[0] == result(kernel)[0] == 3


@pytest.mark.gpu
def test_the_copy_follows_a_recompilation():
    factor = 2

    @cuda.jit
    def kernel(out):
        out[cuda.blockIdx.y] = factor

    assert result(kernel)[0] == result(gridmagic.fuse(kernel))[0] == 2
    factor = 3
    kernel.recompile()
    assert result(gridmagic.fuse(kernel))[0] == result(kernel)[0] == 3


@pytest.mark.parametrize(
    "table",
    [np.arange(6), np.asfortranarray(np.arange(6.0).reshape(2, 3)), np.arange(12)[::-2]],
    ids=["plain", "Fortran", "strided"],
)
@pytest.mark.parametrize("ran", [False, True], ids=["compiled for a GPU", "launched"])
def test_an_array_is_declined_only_once_it_has_been_overwritten(table, ran, request):
    if not ran:
        request.getfixturevalue("nvvm")

    @cuda.jit(device=True)
    def entry():
        return table.flat[cuda.blockIdx.y]

    def kernel(out):
        out[cuda.blockIdx.y] = entry()

    if ran:
        result(cuda.jit(kernel))
    else:
        cuda.compile_ptx(kernel, (int64[:],), cc=(7, 5))
    gridmagic.fuse(cuda.jit(kernel))
    table += 1
    with pytest.raises(DeclinedError, match="table has changed since"):
        gridmagic.fuse(cuda.jit(kernel))
