"""Run and trace a few kernels of both languages in CPU mode. It is quick enough for an emulator."""

import platform

import numpy as np

import gridmagic

gridmagic.use_cpu()

import cupy as cp  # noqa: E402 - CPU mode supplies it.
from numba import cuda  # noqa: E402

VALUES = np.arange(200, dtype=np.float32)


@cuda.jit
def numba_sum(values, total, n, waits):
    tile = cuda.shared.array(64, np.float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    tile[t] = values[i] if i < n else 0
    if waits:
        cuda.syncthreads()
    cuda.atomic.add(total, 0, tile[63 - t] ** 0.5)


cpp_sum = cp.RawKernel(
    r"""
    extern "C" __global__ void sum(const float* values, float* total, int n, bool waits) {
        __shared__ float tile[64];
        int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
        tile[t] = i < n ? values[i] : 0;
        if (waits) __syncthreads();
        atomicAdd(total, sqrtf(tile[63 - t]));
    }""",
    "sum",
)


def run(launch, n, waits):
    """Return a launch's result and the codes of its findings."""
    total = cp.zeros(1, np.float32)
    with gridmagic.check(keep_going=True) as report:
        launch(cp.asarray(VALUES), total, n, waits)
    return float(total[0]), {finding.code for finding in report.launches[0].findings}


for launch in (lambda *args: numba_sum[4, 64](*args), lambda *args: cpp_sum((4,), (64,), args)):
    total, codes = run(launch, 200, True)
    assert (np.isclose(total, np.sqrt(VALUES).sum()), codes) == (True, set()), (total, codes)
    assert "race" in run(launch, 200, False)[1]
    assert "out-of-bounds" in run(launch, 201, True)[1]
print(f"CPU mode works on {platform.system()}, {platform.machine()}.")
