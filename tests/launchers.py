"""One small kernel in each library, so that a test can be written once for both."""

import numpy as np
from numba import cuda

MARK = """
extern "C" __global__ void mark(float* out, long long n) {
    long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && blockIdx.y == 0 && blockIdx.z == 0) out[i] = 1;
}
"""


class Numba:
    name = "numba"

    def __init__(self):
        @cuda.jit
        def mark(out, n):
            i = cuda.grid(1)
            if i < n and cuda.blockIdx.y == 0 and cuda.blockIdx.z == 0:
                out.flat[i] = 1

        self.kernel = mark

    def zeros(self, shape):
        return cuda.to_device(np.zeros(shape, np.float32))

    def to_host(self, array):
        return array.copy_to_host()

    def launch(self, grid, block, out):
        self.kernel[grid, block](out, out.size)

    def source(self, grid, block):
        """The text of a launch of `kernel` on `out`."""
        return f"kernel[{grid}, {block}](out, out.size)"


class Cupy:
    name = "cupy"

    def __init__(self, cupy):
        self.kernel = cupy.RawKernel(MARK, "mark")
        self.arrays = cupy

    def zeros(self, shape):
        return self.arrays.zeros(shape, np.float32)

    def to_host(self, array):
        return array.get()

    def launch(self, grid, block, out):
        self.kernel(grid, block, (out, out.size))

    def source(self, grid, block):
        return f"kernel({grid}, {block}, (out, out.size))"
