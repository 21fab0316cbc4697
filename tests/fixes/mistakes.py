"""Correct cells, and the mistakes that can be planted in them.

A cell marks each place for a mistake as ``«right¦wrong»``, and leaves its result in ``out``.
``N``, ``ROWS``, ``COLUMNS`` and ``THREADS`` are drawn anew for each planting.
"""

import random
import re
from typing import NamedTuple

_PLACE = re.compile(r"«(.*?)¦(.*?)»", re.DOTALL)


class Case(NamedTuple):
    code: str
    """The finding that the mistake gives."""
    cell: str

    def plant(self, seed):
        """Return the right cell and the wrong one, with sizes that no block divides."""
        draw = random.Random(f"{self.cell}{seed}")
        sizes = {
            "THREADS": draw.choice([32, 64, 128, 256]),
            "N": draw.randrange(300, 3000) | 1,
            "ROWS": draw.randrange(17, 30) | 1,
            "COLUMNS": draw.randrange(70, 120) | 1,
        }
        cell = re.sub(r"\b[A-Z]+\b", lambda name: str(sizes.get(name[0], name[0])), self.cell)
        return _PLACE.sub(r"\1", cell), _PLACE.sub(r"\2", cell)


def _python(body, launch, parameters="a, out", data="N"):
    return f"""
@cuda.jit
def k({parameters}):
{body}

a = np.random.default_rng(0).integers(1, 9, {data}).astype(np.float32)
out = np.zeros_like(a)
n = a.size
{launch}
"""


def _cpp(body, launch, parameters="const float* a, float* out, int n", data="N"):
    return f'''
k = cp.RawKernel(r"""
extern "C" __global__ void k({parameters}) {{
{body}
}}""", "k")
a = cp.asarray(np.random.default_rng(0).integers(1, 9, {data}).astype(np.float32))
out = cp.zeros_like(a)
n = a.size
{launch}
out = out.get()
'''


DOUBLE = "    i = cuda.grid(1)\n    if i < a.size:\n        out[i] = 2 * a[i]"
IMAGE = """\
    x, y = cuda.grid(2)
    if y < a.shape[0] and x < a.shape[1]:
        out[y, x] = 2 * a[y, x]"""
BLOCKS = "threads = THREADS\nblocks = (n + threads - 1) // threads\n"
LAUNCH = BLOCKS + "k[blocks, threads](a, out)"
PLANE = "k[((COLUMNS + 15) // 16, (ROWS + 7) // 8), (16, 8)](a, out)"
SUM = """\
    tile = cuda.shared.array(THREADS, np.float32)
    i = cuda.grid(1)
    t = cuda.threadIdx.x
    tile[t] = {load}
    {first}step = THREADS // 2
    while step:
        if t < step:
            tile[t] += tile[t + step]
        {second}step //= 2
    if t == 0:
        out[cuda.blockIdx.x] = tile[0]"""
SUM_PARTS = {
    "load": "a[i] if i < a.size else 0",
    "first": "cuda.syncthreads()\n    ",
    "second": "cuda.syncthreads()\n        ",
}

INDEX = "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
C_DOUBLE = INDEX + "    if (i < n) out[i] = 2 * a[i];"
C_LAUNCH = BLOCKS + "k((blocks,), (threads,), (a, out, n))"
C_SUM = """\
    __shared__ float tile[THREADS];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int t = threadIdx.x;
    tile[t] = {load};
    {first}for (int step = THREADS / 2; step; step /= 2) {{
        if (t < step) tile[t] += tile[t + step];
    {second}}}
    if (t == 0) out[blockIdx.x] = tile[0];"""
C_SUM_PARTS = {
    "load": "i < n ? a[i] : 0",
    "first": "__syncthreads();\n    ",
    "second": "    __syncthreads();\n    ",
}


def _without(template, parts, name, wrong=""):
    return template.format(**parts | {name: f"«{parts[name]}¦{wrong}»"})


NUMBA = {
    "floor in the launch": Case(
        "uncovered", _python(DOUBLE, "k[«(n + 63) // 64¦n // 64», 64](a, out)")
    ),
    "floor in an assignment": Case(
        "uncovered", _python(DOUBLE, LAUNCH.replace("(n + threads - 1)", "«(n + threads - 1)¦n»"))
    ),
    "int of a quotient": Case(
        "uncovered", _python(DOUBLE, "k[«math.ceil¦int»(len(a) / 64), 64](a, out)")
    ),
    "floor to zero": Case(
        "empty-grid", _python(DOUBLE, "k[«(n + 63)¦n» // 64, 64](a, out)", data="ROWS")
    ),
    "float": Case("bad-dimension", _python(DOUBLE, "k[«math¦np».ceil(n / 64), 64](a, out)")),
    "padded float": Case("bad-dimension", _python(DOUBLE, "k[(n + 63) «//¦/» 64, 64](a, out)")),
    "floor in two axes": Case(
        "uncovered",
        _python(
            IMAGE,
            "h, w = a.shape\nblock = (16, 8)\n"
            "grid = («(w + 15)¦w» // block[0], «(h + 7)¦h» // block[1])\nk[grid, block](a, out)",
            data="(ROWS, COLUMNS)",
        ),
    ),
    "rows for columns": Case(
        "uncovered",
        _python(
            IMAGE,
            "h, w = a.shape\nk[((«w¦h» + 15) // 16, math.ceil(«h¦w» / 8)), (16, 8)](a, out)",
            data="(ROWS, COLUMNS)",
        ),
    ),
    "block for grid": Case(
        "swapped-config",
        _python(DOUBLE, "k[«(n + 31) // 32, 32¦32, (n + 31) // 32»](a, out)", data="40 * 1024 + N"),
    ),
    "large block": Case("block-limit", _python(DOUBLE, LAUNCH.replace("THREADS", "«256¦2048»"))),
    "large square block": Case(
        "block-limit",
        _python(
            IMAGE,
            "b = «16¦64»\nk[(math.ceil(COLUMNS / b), math.ceil(ROWS / b)), (b, b)](a, out)",
            data="(ROWS, COLUMNS)",
        ),
    ),
    "no guard": Case(
        "out-of-bounds",
        _python("    i = cuda.grid(1)\n    «if i < a.size: ¦»out[i] = 2 * a[i]", LAUNCH),
    ),
    "no guard in two axes": Case(
        "out-of-bounds",
        _python(
            "    x, y = cuda.grid(2)\n    «if y < ROWS and x < COLUMNS: ¦»out[y, x] = 2 * a[y, x]",
            PLANE,
            data="(ROWS, COLUMNS)",
        ),
    ),
    "no guard before barriers": Case(
        "out-of-bounds", _python(_without(SUM, SUM_PARTS, "load", "a[i]"), LAUNCH)
    ),
    "no barrier after the load": Case("race", _python(_without(SUM, SUM_PARTS, "first"), LAUNCH)),
    "no barrier between rounds": Case("race", _python(_without(SUM, SUM_PARTS, "second"), LAUNCH)),
    "no atomic": Case(
        "race",
        _python(
            DOUBLE.replace("out[i] = 2 * a[i]", "«cuda.atomic.add(out, 0, a[i])¦out[0] += a[i]»"),
            LAUNCH,
        ),
    ),
    "no atomic, in two statements": Case(
        "race",
        _python(
            DOUBLE.replace(
                "out[i] = 2 * a[i]",
                "b = int(a[i])\n        «cuda.atomic.add(out, b, 1)¦"
                "seen = out[b]\n        out[b] = seen + 1»",
            ),
            LAUNCH,
        ),
    ),
    "no dynamic shared memory": Case(
        "shared-memory",
        _python(
            SUM.format(**SUM_PARTS).replace("array(THREADS", "array(0"),
            BLOCKS + "k[blocks, threads«, 0, 4 * threads¦»](a, out)",
        ),
    ),
}

CUPY = {
    "floor": Case(
        "uncovered", _cpp(C_DOUBLE, C_LAUNCH.replace("(n + threads - 1)", "«(n + threads - 1)¦n»"))
    ),
    "float": Case(
        "bad-dimension", _cpp(C_DOUBLE, "k((«n // 64 + 1¦n / 64»,), (64,), (a, out, n))")
    ),
    "large block": Case("block-limit", _cpp(C_DOUBLE, C_LAUNCH.replace("THREADS", "«256¦2048»"))),
    "launch bounds": Case(
        "kernel-resources",
        _cpp(C_DOUBLE, C_LAUNCH.replace("THREADS", "«128¦512»")).replace(
            "void k", "void __launch_bounds__(128) k"
        ),
    ),
    "Python float": Case(
        "argument-type",
        _cpp(
            C_DOUBLE.replace("2 *", "f *"),
            C_LAUNCH.replace("n))", "n, «np.float32(1.5)¦1.5»))"),
            "const float* a, float* out, int n, float f",
        ),
    ),
    "float64 input": Case(
        "argument-type", _cpp(C_DOUBLE, "«¦a = a.astype(np.float64)»\n" + C_LAUNCH)
    ),
    "strided input": Case(
        "argument-layout", _cpp(C_DOUBLE, "«¦a = cp.repeat(a, 3)[::3]»\n" + C_LAUNCH)
    ),
    "no guard": Case(
        "out-of-bounds", _cpp(C_DOUBLE.replace("if (i < n) ", "«if (i < n) ¦»"), C_LAUNCH)
    ),
    "no guard in two axes": Case(
        "out-of-bounds",
        _cpp(
            INDEX.replace("i =", "x =")
            + "    int y = blockIdx.y * blockDim.y + threadIdx.y;\n"
            + "    «if (x < w && y < h) ¦»out[y * w + x] = 2 * a[y * w + x];",
            "k(((COLUMNS + 15) // 16, (ROWS + 7) // 8), (16, 8), (a, out, ROWS, COLUMNS))",
            "const float* a, float* out, int h, int w",
            "(ROWS, COLUMNS)",
        ),
    ),
    "no guard before barriers": Case(
        "out-of-bounds", _cpp(_without(C_SUM, C_SUM_PARTS, "load", "a[i]"), C_LAUNCH)
    ),
    "no barrier after the load": Case(
        "race", _cpp(_without(C_SUM, C_SUM_PARTS, "first"), C_LAUNCH)
    ),
    "no barrier between rounds": Case(
        "race", _cpp(_without(C_SUM, C_SUM_PARTS, "second"), C_LAUNCH)
    ),
    "no atomic": Case(
        "race",
        _cpp(INDEX + "    if (i < n) «atomicAdd(out, a[i])¦out[0] = out[0] + a[i]»;", C_LAUNCH),
    ),
    "no dynamic shared memory": Case(
        "shared-memory",
        _cpp(
            C_SUM.format(**C_SUM_PARTS).replace(
                "__shared__ float tile[THREADS]", "extern __shared__ float tile[]"
            ),
            C_LAUNCH.replace("n))", "n)«, shared_mem=4 * threads¦»)"),
        ),
    ),
    "no opt-in": Case(
        "shared-memory",
        _cpp(
            C_DOUBLE,
            "«k.max_dynamic_shared_size_bytes = 50_000¦»\n"
            + C_LAUNCH.replace("n))", "n), shared_mem=50_000)"),
        ),
    ),
}


def one_at_a_time(cell):
    """Return a case for each of a cell's places, with the others left right."""
    return [
        Case(
            "",
            _PLACE.sub(lambda place, own=own: place[0 if place.span() == own.span() else 1], cell),
        )
        for own in _PLACE.finditer(cell)
    ]
