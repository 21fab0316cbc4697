"""The main job at full size, for each library, through a real IPython kernel."""

import pytest

DEFINITIONS = {
    "numba": """
@cuda.jit
def shift_rows(x, out):
    row = cuda.blockIdx.y // 4
    column = cuda.blockIdx.y % 4 * cuda.blockDim.x + cuda.threadIdx.x
    if column < x.shape[1]:
        out[row, column] = x[row, column] - x[row, 0]
""",
    "cupy": '''
shift_rows = cp.RawKernel(r"""
extern "C" __global__ void shift_rows(const float* x, float* out, int columns) {
    long long row = blockIdx.y / 4;
    int column = blockIdx.y % 4 * blockDim.x + threadIdx.x;
    long long start = row * columns;
    if (column < columns) out[start + column] = x[start + column] - x[start];
}""", "shift_rows")
''',
}
LAUNCHES = {
    "numba": "shift_rows[(1, 240_000), 256](x, out)",
    "cupy": "shift_rows((1, 240_000), (256,), (x, out, 1000))",
}


@pytest.mark.parametrize("name", ["numba", "cupy"])
def test_refused_then_rewritten_then_equal_to_numpy(kernel, cupy, name):
    kernel.ok(
        "import cupy as cp\n"
        "tensor = np.random.default_rng(0).random((60, 1000, 1000), np.float32)\n"
        "x = cp.asarray(tensor).reshape(-1, 1000)\n"
        "out = cp.zeros_like(x)"
    )
    kernel.ok(DEFINITIONS[name])
    cell = f"%%gridcheck --strict\n{LAUNCHES[name]}"
    (error,) = kernel.run(cell).errors
    assert "grid.y is 240,000; this GPU allows 65,535" in error["evalue"]
    assert not kernel.value("bool(out.any())")

    (edit,) = kernel.report()["launches"][0]["rewrite"]["edits"]
    assert "gridmagic.fuse" in edit["after"]
    kernel.ok(edit["after"])
    kernel.ok(cell)
    (launch,) = kernel.report()["launches"]
    assert (launch["outcome"], launch["grid"]) == ("fused", [1, 240_000, 1])
    assert kernel.value("np.array_equal(out.get().reshape(tensor.shape), tensor - tensor[..., :1])")
