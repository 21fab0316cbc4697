"""The rewrite as a person would write it. Each text is run in place of the refused launch."""

import pytest

from tests.cuda_kernels import FUSIBLE

NUMBA = {
    "grid": (
        "@cuda.jit\ndef k(out):\n    '''Number them.'''\n    x, y = cuda.grid(2)  # Mine.\n"
        "    out[y, x] = y * cuda.gridsize(2)[0] + x",
        "k[(1, 70_000), 2](out)",
    ),
    "three axes, an alias, and names that are taken": (
        "nx = 2\n@cuda.jit(fastmath=True)\ndef k(out):\n    bx = cuda.blockIdx\n"
        "    out[bx.z, bx.y] = (bx.z * cuda.gridDim.y + bx.y) + bx.x * nx",
        "grid = 1, 2, 70_000\nk[grid, 1, 0, 0](*[out])",
    ),
    "a device function and signatures": (
        "@cuda.jit('int32()', device=True)\ndef row():\n    return cuda.blockIdx.y\n"
        "@cuda.jit('void(float64[:, ::1], uint8)')\ndef k(\n    out, two\n):\n"
        "    out[row(), cuda.blockIdx.x] = two * row() + cuda.blockIdx.x",
        "k[(2, 70_000), 1](out, 258)",
    ),
    "a factory, tabs, CRLF and a saved configuration": (
        "def make():\r\n\t@cuda.jit\r\n\tdef größe(out):\r\n\t\tx, y, z = cuda.grid(3)\r\n"
        "\t\tout[y, x] = 2 * y + x + z\r\n\treturn größe\r\nk = make()",
        "saved = k[(2, 70_000), 1]\nsaved(out)",
    ),
}
LONG = {
    "a closure": "def make(n):\n    @cuda.jit\n    def k(out):\n"
    "        out[cuda.blockIdx.y] = n\n    return k\nk = make(2)",
    "a long device function": "@cuda.jit(device=True)\ndef row():\n"
    + "    pass\n" * 5
    + "    return cuda.blockIdx.y\n@cuda.jit\ndef k(out):\n    out[row()] = 1",
}


def offered(kernel, launch):
    kernel.ok(f"%%gridcheck --dry-run\n{launch}")
    assert kernel.value("bool(gridmagic.last_report().launches[0].rewrite)"), kernel.report()
    return kernel.value("gridmagic.last_report().launches[0].rewrite.plain")


def findings(kernel):
    (launch,) = kernel.report()["launches"]
    assert launch["grid"][1:] == [1, 1]
    return launch["findings"]


@pytest.mark.parametrize(("definition", "launch"), NUMBA.values(), ids=NUMBA)
def test_a_numba_text_computes_what_the_kernel_would(kernel, definition, launch):
    kernel.ok(f"out = np.zeros((70_000, 2))\n{definition}")
    plain = offered(kernel, launch)
    assert "gridmagic" not in plain
    assert "slower" in plain
    kernel.ok(f"%%gridcheck\n{plain}")
    assert findings(kernel) == []
    assert kernel.value("np.array_equal(out.ravel(), np.arange(140_000))")


def test_how_a_numba_text_reads(kernel):
    kernel.ok("%reset -f\nimport gridmagic, numpy as np\nfrom numba import cuda")
    kernel.ok("@cuda.jit\ndef rows(out):\n    out[cuda.blockIdx.y] = 1  # One each.")
    assert offered(kernel, "out = np.zeros(70_000)\nrows[(1, len(out)), 1](out)").endswith("""
@cuda.jit
def rows_fused(nx, ny, out):
    bx, by = cuda.blockIdx.x % nx, cuda.blockIdx.x // nx
    out[by] = 1  # One each.

nx, ny = 1, len(out)
rows_fused[nx * ny, 1](nx, ny, out)""")


@pytest.mark.parametrize("definition", LONG.values(), ids=LONG)
def test_there_is_no_long_text(kernel, definition):
    kernel.ok(definition)
    assert offered(kernel, "k[(1, 70_000), 1](np.zeros(70_000))") is None


def test_there_is_no_text_for_a_grid_that_takes_several_launches(kernel):
    kernel.ok(NUMBA["grid"][0])
    assert offered(kernel, "k[(70_000, 70_000), 1](np.zeros((1, 1)))") is None


@pytest.mark.usefixtures("cupy")
@pytest.mark.parametrize(
    "name", ["plain", "mangled name", "names taken", "option", "helpers", "lambdas", "template"]
)
def test_a_cuda_text_computes_what_the_kernel_would(kernel, name):
    case = FUSIBLE[name]
    module = f"code={case.code!r}, options={case.options}, name_expressions={case.name_expressions}"
    kernel.ok("import cupy as cp\nfrom tests.cuda_kernels import expected")
    kernel.ok(f"k = cp.RawModule({module} or None).get_function({case.name!r})")
    plain = offered(
        kernel, "out = cp.zeros((2, 66_000, 1, 7), 'u4')\nk((1, 66_000, 2), (1,), (out,))"
    )
    assert "gridmagic" not in plain
    assert len(plain.splitlines()) <= len(case.code.splitlines()) + 10
    kernel.ok(f"%%gridcheck\n{plain}")
    assert findings(kernel) == []
    assert kernel.value("np.array_equal(out.get(), expected((1, 66_000, 2)))")


@pytest.mark.usefixtures("cupy")
def test_a_cuda_text_that_indexes_by_the_block_has_no_finding(kernel):
    kernel.ok('''import cupy as cp
k = cp.RawKernel(r"""
extern "C" __global__ void k(float* a, int height, int width) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (y < height && x < width) a[y * width + x] = y;
}
""", "k")
args = cp.zeros((70_000, 4), "f"), np.int32(70_000), np.int32(4)''')
    kernel.ok("%%gridcheck\n" + offered(kernel, "k((2, 70_000), (2, 1), args)"))
    assert findings(kernel) == []
    assert kernel.value("args[0].get()[-1].tolist()") == [69_999] * 4
