"""Random floating-point kernels, in which the compilers have many products and sums to fuse."""

import random

from numba import cuda

THREADS, MARGIN = 64, 9


def statements(seed):
    chance, lines, names = random.Random(seed), [], []

    def expression(depth):
        if depth and chance.random() > 0.15:
            return f"({expression(depth - 1)} {chance.choice('**+-')} {expression(depth - 1)})"
        if names and chance.random() < 0.3:
            return chance.choice(names)
        index = chance.choice(["i", "i", "i", "order[i]", "j"])
        return f"{chance.choice('ab')}[{index} + {chance.randrange(MARGIN)}]"

    for number in range(3):
        lines.append(f"t{number} = {expression(2 + seed % 2)}")
        names.append(f"t{number}")
        if chance.random() < 0.3:
            lines.append(f"out[4 * i + {number}] = t{number}")
    return [*lines, "total = total + t2"]


def in_numba(seed):
    body = "\n        ".join(statements(seed))
    text = f"""def k(out, a, b, order, n):
    i, total = cuda.threadIdx.x, a[0]
    for j in range({"n" if seed % 3 else 1}):
        {body}
    out[4 * i + 3] = total"""
    exec(text, scope := {"cuda": cuda})
    return cuda.jit(scope["k"], fastmath=seed % 5 == 0)


def in_cuda(seed):
    return f"""extern "C" __global__ void k(float* out, float* a, float* b, int* order, int n) {{
    int i = threadIdx.x;
    float t0, t1, t2, total = a[0];
    for (int j = 0; j < {"n" if seed % 3 else 1}; j++) {{ {"; ".join(statements(seed))}; }}
    out[4 * i + 3] = total;
}}"""
