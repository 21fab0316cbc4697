"""One small kernel in each library, so that a test can be written once for all."""

import warnings
from importlib import import_module

import numpy as np
import pytest
from numba import cuda

import gridmagic
from gridmagic.system import driver

MARK = """
extern "C" __global__ void mark(float* out, long long n) {
    long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && blockIdx.y == 0 && blockIdx.z == 0) out[i] = 1;
}
"""


class Numba:
    name = "numba"
    jitted = staticmethod(cuda.jit)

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

    def launch(self, grid, block, out, n=None):
        self.kernel[grid, block](out, n or out.size)

    def source(self, grid, block):
        """The text of a launch of `kernel` on `out`."""
        return f"kernel[{grid}, {block}](out, out.size)"


class Mlir(Numba):
    name = "numba-cuda-mlir"

    def __init__(self):
        self.cuda = cuda = pytest.importorskip("numba_cuda_mlir.cuda")

        @cuda.jit
        def mark(out, n):
            i = cuda.grid(1)
            if i < n and cuda.blockIdx.y == 0 and cuda.blockIdx.z == 0:
                out[i] = 1

        self.kernel, self.jitted = mark, cuda.jit

    def zeros(self, shape):
        zeros = np.zeros(shape, np.float32)
        return zeros if driver.why_no_gpu() else self.cuda.to_device(zeros)

    def to_host(self, array):
        return array if driver.why_no_gpu() else array.copy_to_host()


class Cupy:
    name = "cupy"

    def __init__(self, cupy):
        self.arrays = cupy
        self.kernel = self.compiled(MARK, "mark")

    def compiled(self, code, name):
        return self.arrays.RawKernel(code, name)

    def zeros(self, shape):
        return self.arrays.zeros(shape, np.float32)

    def to_host(self, array):
        return array.get()

    def launch(self, grid, block, out, n=None):
        self.kernel(grid, block, (out, n or out.size))

    def source(self, grid, block):
        return f"kernel({grid}, {block}, (out, out.size))"


class CupyxJit(Cupy):
    name = "cupyx.jit"

    def __init__(self, cupy):
        self.jit = jit = pytest.importorskip("cupyx.jit", exc_type=ImportError)

        def mark(out, n):
            i = jit.grid(1)
            if i < n and jit.blockIdx.y == 0 and jit.blockIdx.z == 0:
                out[i] = 1

        self.kernel, self.arrays = self.jitted(mark), cupy

    def jitted(self, function, **options):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)  # CuPy calls it experimental.
            return self.jit.rawkernel(**options)(function)


class CudaCore(Cupy):
    name = "cuda.core"

    def __init__(self, cupy):
        self.api, self.arrays = self.home(), cupy
        self.api.Device().set_current()
        self.stream = self.api.Device().default_stream
        self.kernel = self.compiled(MARK, "mark")

    @staticmethod
    def home():
        core = import_module("cuda.core")
        return core if hasattr(core, "launch") else import_module("cuda.core.experimental")

    def compiled(self, code, name):
        with gridmagic.check():  # On a GPU, this is how a kernel's source becomes known.
            binary = self.api.Program(code, "c++").compile("cubin", [name] * ("<" in name))
            return binary.get_kernel(name)

    def call(self, kernel, grid, block, *args, **more):
        try:
            config = self.api.LaunchConfig(grid=grid, block=block, **more)
        except ValueError:
            pytest.skip("LaunchConfig itself refuses these sizes")
        self.api.launch(self.stream, config, kernel, *args)

    def launch(self, grid, block, out, n=None):
        self.api.Device().set_current()  # cuda.core asks this of each thread.
        self.call(self.kernel, grid, block, out.data.ptr, n or out.size)

    def source(self, grid, block):
        pytest.skip("its launch takes more names than a kernel and an array")
