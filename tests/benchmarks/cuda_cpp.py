"""CUDA C++ on the engine, beside the same kernels in Numba. It needs no GPU, and uses none."""

import contextlib
import math
import re
import subprocess
import sys
import time

import numpy as np
from numba import cuda

import gridmagic
from gridmagic.engine import progress, ptx
from gridmagic.engine.arguments import Array
from gridmagic.languages.cuda.compilers import compile_cuda, installed
from gridmagic.languages.ptx.parser import parse
from tests.benchmarks import cpu

TWINS = {
    "vector_add": """(const float* a, const float* b, float* out, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) out[i] = a[i] + b[i];
    }""",
    "stencil": """(const float* a, float* out, int n) {
        int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
        int i = y * n + x;
        if (0 < x && x < n - 1 && 0 < y && y < n - 1)
            out[i] = (a[i - n] + a[i + n] + a[i - 1] + a[i + 1]) / 4;
    }""",
    "tiled_matmul": """(const float* a, const float* b, float* out, int n) {
        __shared__ float left[TILE][TILE], right[TILE][TILE];
        int tx = threadIdx.x, ty = threadIdx.y;
        int x = blockIdx.x * TILE + tx, y = blockIdx.y * TILE + ty;
        float total = 0;
        for (int start = 0; start < DEPTH; start += TILE) {
            left[ty][tx] = a[y * DEPTH + start + tx];
            right[ty][tx] = b[(start + ty) * n + x];
            __syncthreads();
            for (int k = 0; k < TILE; k++) total += left[ty][k] * right[k][tx];
            __syncthreads();
        }
        out[y * n + x] = total;
    }""",
    "reduction": """(const float* a, float* sums, int n) {
        __shared__ float partial[BLOCK];
        int t = threadIdx.x;
        partial[t] = a[blockIdx.x * BLOCK + t];
        __syncthreads();
        for (int half = BLOCK / 2; half; half /= 2) {
            if (t < half) partial[t] += partial[t + half];
            __syncthreads();
        }
        if (t == 0) sums[blockIdx.x] = partial[0];
    }""",
    "histogram": """(const int* values, int* counts, int n) {
        __shared__ int bins[BLOCK];
        int t = threadIdx.x;
        bins[t] = 0;
        __syncthreads();
        atomicAdd(&bins[values[blockIdx.x * BLOCK + t]], 1);
        __syncthreads();
        atomicAdd(&counts[t], bins[t]);
    }""",
}
SIZES = f"enum {{ TILE = {cpu.TILE}, BLOCK = {cpu.BLOCK}, DEPTH = {cpu.DEPTH} }};\n"


def twin(function, config, args):
    """Return a function that launches the C++ twin, and the array that it writes."""
    import cupy

    name, arrays = function.__name__, tuple(map(cupy.asarray, args))
    kernel = cupy.RawKernel(f'{SIZES}extern "C" __global__ void {name}{TWINS[name]}', name)
    grid, block = (tuple(np.ravel(sizes).tolist()) for sizes in config)
    return lambda: kernel(grid, block, (*arrays, np.int32(len(args[-1])))), arrays[-1]


def seconds(action):
    start = time.process_time()
    action()
    return time.process_time() - start


def side_by_side(function, config, args):
    """Yield the best times of Numba and of C++, first unchecked and then traced."""
    kernel, arrays = cuda.jit(function), [cuda.to_device(arg) for arg in args]
    in_cpp, out = twin(function, config, args)
    launches = [lambda: kernel[config](*arrays), in_cpp]
    for launch in launches:
        launch()
    np.testing.assert_allclose(out.get(), arrays[-1].copy_to_host(), rtol=1e-5)
    for context in (contextlib.nullcontext, gridmagic.check):
        times = []
        for launch in launches * 4:
            with context():
                times.append(seconds(launch))
        yield min(times[::2]), min(times[1::2])


def first_launches():
    """The seconds from a checked launch to its result, in a new process, imports aside."""
    script = (
        "from tests.benchmarks.cuda_cpp import *; gridmagic.use_cpu()\n"
        "for function, launch in cpu.launches(32).items():\n"
        "    with gridmagic.check(): print(seconds(twin(function, *launch)[0]))"
    )
    return map(float, subprocess.check_output([sys.executable, "-c", script]).split())


def compile_time(repeats):
    """Return the length of a kernel's PTX, and the seconds from there to machine code."""
    body = "".join(f"if (a[t] > {i}) s[t] += a[t + {i}] * s[t ^ {i}];" for i in range(8))
    code = f"""__shared__ float s[32]; extern "C" __global__ void k(float* a) {{
        int t = threadIdx.x; {body} __syncthreads(); a[t] = s[t]; }}"""
    text = compile_cuda(code, ("-ftz=true",), (), (7, 5)).text
    span = parse(text).definition("k").body_span
    shared = "".join(re.findall(r"\.shared .*;", text[span]))
    once = re.sub(r"\.shared .*;|\bret;", "", text[span])
    text = f"{text[: span.start]} {{ {shared} {once * repeats} }}"
    array = Array("a", 0, (0,), (4,), np.dtype("f4"))
    launch = "k", [array], (1, 1, 1), (1, 1, 1), 0, ""
    return text.count(";"), seconds(lambda: ptx.LoadedModule(text).kernel("k").job(*launch))


def main():
    gridmagic.use_cpu()
    progress.QUIET_SECONDS = math.inf
    print(f"CPU time for a million threads; the compiler is {installed()}.\n")
    print("| kernel | Numba, ms | C++ over Numba | Numba traced, ms | C++ over Numba | first |")
    print("|---|---|---|---|---|---|")
    rows = {
        function.__name__: list(side_by_side(function, *launch))
        for function, launch in cpu.launches(cpu.SIDE).items()
    }
    for (name, pairs), first in zip(rows.items(), first_launches(), strict=True):
        cells = (f"{numba * 1e3:,.0f} | {cpp / numba:.2f}×" for numba, cpp in pairs)
        print(f"| {name} | {' | '.join(cells)} | {first:.2f} s |")

    print("\n| PTX statements | compiled in | for each |\n|---|---|---|")
    for length, taken in map(compile_time, (1, 4, 16, 64, 256)):
        print(f"| {length:,} | {taken:.2f} s | {taken / length * 1e6:,.0f} µs |", flush=True)


if __name__ == "__main__":
    main()
