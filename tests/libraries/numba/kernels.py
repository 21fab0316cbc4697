"""Kernels that each depend on the grid in another way. Each takes one array of 64 int64."""

import numba
import numpy as np
from numba import cuda, int32, int64, njit
from numba import cuda as gpu
from numba.cuda import grid as position
from numba.cuda import gridsize

KERNELS = {}
NDIM = 2


def case(kernel):
    KERNELS[kernel.__name__] = kernel
    return kernel


@cuda.jit(device=True)
def note(out, value):
    """Leave a trace of a value that does not depend on the order of the threads."""
    cuda.atomic.add(out, value % 64, value + 1)


@case
@cuda.jit
def grids(out):
    x, y, z = cuda.grid(3)
    u, v = cuda.grid(2)
    note(out, x + 7 * y + 31 * z + u * v + cuda.grid(1))


@case
@cuda.jit
def import_aliases(out):
    x, y = position(2)
    note(out, x + gridsize(3)[2] * y + gpu.blockIdx.z * numba.cuda.gridDim.y)


@case
@cuda.jit
def local_aliases(out):
    c = cuda
    block, where = c.blockIdx, c.grid
    again = block
    height = c.gridDim.y
    note(out, block.y + height * again.z + where(2)[1])


@case
@cuda.jit
def dimensions_in_a_variable(out):
    note(out, cuda.grid(NDIM)[1])


@case
@cuda.jit
def stride_loops(out):
    x, y = cuda.grid(2)
    across, down = cuda.gridsize(2)
    for row in range(y, 23, down):
        for column in range(x, 17, across):
            note(out, 17 * row + column)


@case
@cuda.jit
def shared_memory(out):
    tile = cuda.shared.array(4, int64)
    thread = cuda.threadIdx.x + 2 * cuda.threadIdx.y
    tile[thread] = cuda.blockIdx.y * thread + cuda.blockIdx.z
    cuda.syncthreads()
    note(out, tile[3 - thread] * (thread + 1))


@cuda.jit(device=True)
def innermost():
    return cuda.blockIdx.y


@cuda.jit(device=True, inline="always")
def middle(
    scale,  # a comment, and a trailing comma
):
    return scale * innermost()


@case
@cuda.jit
def nested_device_functions(out):
    other = middle
    note(out, middle((2 + 1)) + other(5))  # noqa: UP034


@cuda.jit("int32(int32)", device=True)
def truncated(value):
    return value + cuda.blockIdx.z


@case
@cuda.jit("void(int64[::1])", fastmath=True, max_registers=64)
def signatures(out):
    note(out, truncated(2**32 + cuda.blockIdx.y))


@cuda.jit("int64(int64)", device=True)
def descend(depth):
    return descend(depth - 1) + 1 if depth else cuda.blockIdx.y


@case
@cuda.jit
def recursion(out):
    note(out, descend(3))


@cuda.jit(device=True)
def offset(base, step=(2)):
    return base + step * cuda.blockIdx.z


@case
@cuda.jit
def defaults_and_keywords(out):
    note(out, offset(1) + offset(1, 3) * offset(step=5, base=2) + offset(*(4,)))


@case
@cuda.jit(debug=True, opt=False)
def debug_build(out):
    note(out, cuda.blockIdx.y)


@njit
def from_njit(value):
    return 3 * value


@case
@cuda.jit
def calls_njit(out):
    note(out, from_njit(cuda.blockIdx.y))


plane = cuda.jit(lambda: cuda.blockIdx.z, device=True)


@case
@cuda.jit
def calls_a_lambda(out):
    note(out, plane())


@case
@cuda.jit
def inner_function(out):
    def row():
        return cuda.blockIdx.y

    note(out, row())


@case
@cuda.jit
def uses_our_names(out):
    fused, unfuse, innermost_fused = 1, 2, 3
    note(out, fused + unfuse * innermost() + innermost_fused * cuda.blockIdx.z)


@case
@cuda.jit
def index_types(out):
    """An int32 wraps here, and an int64 does not."""
    note(out, abs(type(cuda.blockIdx.y)(2**32 + 1)) + abs(type(cuda.gridDim.z)(2**32 + 2)))
    note(out, type(cuda.grid(1))(2**32) + int32(cuda.blockIdx.y))


called_grids = cuda.jit(grids.py_func)  # Numba cannot launch a kernel that it has called first.


@case
@cuda.jit
def calls_a_kernel(out):
    called_grids(out)


def make(weight, dtype):
    @cuda.jit(device=True)
    def weighted():
        return dtype(weight * cuda.blockIdx.y)

    @cuda.jit
    def from_a_factory(out):
        note(out, weighted() + weight)

    return from_a_factory


case(make(5, np.int32))


@case
@cuda.jit
def ignores_the_grid(out):
    note(out, cuda.threadIdx.x)


@cuda.jit
def record(seen):
    """Count each block's runs, and store what it takes for its index and its grid."""
    block = cuda.blockIdx
    x, y, z = cuda.grid(3)
    cuda.atomic.add(seen, (block.z, block.y, block.x, 0), 1)
    seen[block.z, block.y, block.x, 1] = (z * cuda.gridDim.y + y) * cuda.gridDim.x + x
    seen[block.z, block.y, block.x, 2] = cuda.gridDim.z


TALL = (1, 70_000)


def result(kernel, grid=(3, 5, 4), block=(2, 2)):
    out = cuda.to_device(np.zeros(64, np.int64))
    kernel[grid, block](out)
    return out.copy_to_host()


def make_rows():
    @cuda.jit
    def rows(out):
        y = cuda.blockIdx.y
        if y < out.size:
            out[y] = y

    return rows
