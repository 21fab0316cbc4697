import numpy as np
import pytest
from numba import cuda

from gridmagic.checks.coverage import works_on_a_part
from tests.checks.dry import INDEX, XY, arrays, call_of, jitted, judged, only, raw

HELPERS = """
#define THREADS 256
const int WIDTH = 128 * 2;
#define GLOBAL_ID blockIdx.x * blockDim.x + threadIdx.x
#define TWICE(x) x * 2
#define AT(x) (x)
#define A(j) a[j]
#define PUT(j) if ((j) < n) a[j] = 1
__device__ int global_id() { return GLOBAL_ID; }
__device__ void put(float* to, int at, int end) { if (at < end) to[at] = 1; }
template <class T> __device__ void put_any(T* to, int at, int end) { if (at < end) to[at] = 1; }
__device__ void halve(int& value) { value /= 2; }
__device__ int endless(int k) { return k ? endless(k - 1) + endless(k - 2) : 0; }
"""


@cuda.jit(device=True)
def global_id():
    return cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x


@cuda.jit(device=True)
def put(to, at):
    if at >= to.size:
        return
    to[at] = 1


NAMES = {"gpu": cuda, "grid": cuda.grid, "THREADS": 256, "global_id": global_id, "put": put}


def vector(body, blocks, n=1000):
    if ";" not in body:
        return judged(jitted(body, **NAMES), blocks, 256, np.zeros(n, np.float32), n)
    kernel = raw("float* a, int n", body, HELPERS)
    return judged(kernel, blocks, 256, arrays().zeros(n, np.float32), n)


ONE_EACH = [
    "i = cuda.grid(1)\nif i < n:\n    a[i] = 1",
    "i = cuda.grid(1)\nif i < a.size:\n    a[i] += 1",
    "i = grid(1)\nif len(a) > i:\n    a[i] = 1",
    "i = gpu.grid(1)\nif i >= a.shape[0]:\n    return\na[i] = 1",
    "i = cuda.grid(1)\nif 0 <= i <= n - 1:\n    a[i] = 1",
    "i = cuda.threadIdx.x + cuda.blockIdx.x * cuda.blockDim.x\nif i < n:\n    a[i] = 1",
    "b = cuda.blockIdx\ni = b.x * THREADS + cuda.threadIdx.x\nif i < n:\n    a[i] = 1",
    "i = cuda.grid(1)\nif i < n:\n    for k in range(3):\n        a[i] *= 2",
    "i = cuda.grid(1)\nif i < n and a[i] > 0:\n    cuda.atomic.add(a, i, 1)",
    "a[cuda.grid(1)] = 1",
    f"{INDEX} if (i < n) a[i] = 1;",
    f"{INDEX} if (i >= n) return; a[i]++;",
    f"{INDEX} if (!(i < n)) {{ return; }} else {{ *(a + i) = 1; }}",
    f"{INDEX} if (i < n) atomicAdd(&a[i], 1.0f);",
    f"{INDEX} if (i < n) {{ for (int i = 0; i < 3; ++i) {{}} a[i] = 1; }}",
    "const size_t i = (size_t)blockDim.x * blockIdx.x + threadIdx.x; if (i < n) a[i] = 1;",
    "int i = blockIdx.x * THREADS; i += threadIdx.x; if (i < n) a[i] = 1;",
    "auto i = blockIdx.x * WIDTH + threadIdx.x; if (i < static_cast<unsigned>(n)) a[i] = 1;",
    f"{INDEX} a[i] = 1;",
    "put(a, global_id())",
    "i = global_id()\nif i < n:\n    a[i] = 1",
    "put(a, global_id(), n);",
    f"{INDEX} if (i < n) A(i) = 1;",
    "int i = GLOBAL_ID; if (i < n) a[AT(i)] = 1;",
    f"{INDEX} if (i < n) a[i] = endless(n);",
]

OTHERWISE = [
    "for i in range(cuda.grid(1), n, cuda.gridsize(1)):\n    a[i] = 1",
    "i = cuda.grid(1)\nwhile i < n:\n    a[i] = 1\n    i += 768",
    "i = cuda.grid(1)\nif i < n:\n    a[i] = 1\nfor j in range(i, n, 768):\n    a[j] = 1",
    "i = cuda.grid(1)\nif i < n:\n    a[i] = 1\nif i + 768 < n:\n    a[i + 768] = 1",
    "i = cuda.grid(1) * 2\nif i < n:\n    a[i] = a[i + 1] = 1",
    "i = cuda.grid(1)\nif i < n // 2:\n    a[i] = 1",
    "i = cuda.grid(1)\nif i < 700:\n    a[i] = 1",
    "i = cuda.grid(1)\nif i == 0:\n    a[i] = 1",
    "i = cuda.grid(1)\nif i < n and i < a[0]:\n    a[i] = 1",
    "i = cuda.grid(1)\nif i < n:\n    a[i] += a[n - 1 - i]",
    "i = cuda.grid(1)\nif n > 0:\n    if i >= 500:\n        return\nif i < n:\n    a[i] = 1",
    "i = cuda.grid(1)\nif i < n:\n    a[i % 10] = 1",
    f"{INDEX} for (; i < n; i += blockDim.x * gridDim.x) a[i] = 1;",
    f"{INDEX} do {{ if (i < n) a[i] = 1; i += 768; }} while (i < n);",
    f"{INDEX} again: if (i < n) {{ a[i] = 1; i += 768; goto again; }}",
    f"{INDEX} if (i < n) for (int k = 0; k < 2; k++) a[2 * i + k] = 1;",
    f"{INDEX} bool inside = i < 500; if (i < n && inside) a[i] = 1;",
    f"{INDEX} int& j = i; j *= 2; if (i < n) a[i] = 1;",
    f"{INDEX}\n#ifdef THREADS\ni *= 2;\n#endif\nif (i < n) a[i] = 1;",
    f"{INDEX} if (i < n) ((float2*)a)[i] = float2{{1, 1}};",
    f"{INDEX} if (i < n && threadIdx.x == 0) a[i] = 1;",
    "i = cuda.grid(1)\nif i < n:\n    a[i] = 1\nput(a, i + 768)",
    "i = cuda.grid(1)\nrest = a[768:]\nif i < n:\n    a[i] = 1\nif i < 232:\n    rest[i] = 1",
    "i = cuda.grid(1)\na[i] = 1\nif i == 0:\n    for j in range(768, n):\n        a[j] = 1",
    f"{INDEX} if (i < n) a[i] = 1; put(a, i + 768, n);",
    f"{INDEX} if (i < n) a[i] = 1; put_any(a, i + 768, n);",
    f"{INDEX} float* rest = a + 768; if (i < n) a[i] = 1; if (i < 232) rest[i] = 1;",
    f"{INDEX} put(a, i, n); put(&a[768], i, n - 768);",
    f"{INDEX} if (i < n) a[i] = 1; PUT(i + 768);",
    f"{INDEX} if (i < n) a[i] = 1; if (i + 768 < n) A(i + 768) = 1;",
    f"{INDEX} if (i < n) {{ int r = i / 10, c = i % 10; a[r * 10 + c] = a[c * 100 + r] = 1; }}",
    f"{INDEX} halve(n); if (i < n) a[i] = 1;",
    "int i = 2 * GLOBAL_ID; if (i < 2 * n) a[i] = 1;",
    f"{INDEX} if (i < n) a[TWICE(i + 0) + i] = 1;",
]


@pytest.mark.parametrize("body", ONE_EACH)
def test_grid_rounded_down(body):
    message = only(vector(body, 1000 // 256), "uncovered", "warning")
    assert "232 of 1,000 elements get no thread" in message
    assert "Round up" in message
    assert "grid=(4,)" in message


@pytest.mark.parametrize("body", ONE_EACH)
def test_grid_rounded_up(body):
    assert not vector(body, 4, n=1024).findings


@pytest.mark.parametrize("body", OTHERWISE)
def test_silent_unless_each_thread_surely_has_one_element(body):
    assert not vector(body, 3).findings


def test_unguarded_kernel_may_do_a_part():
    assert not vector("a[cuda.grid(1)] = 1", 1).findings


def test_unguarded_stencil_may_leave_its_border():
    assert not vector("i = cuda.grid(1) + 1\na[i] = a[i - 1] + a[i + 1]", 3, n=770).findings


def test_unguarded_kernel_may_fill_a_padded_array():
    kernel = jitted("i = cuda.grid(1)\npadded[i] = a[i]", "a, padded")
    assert not judged(kernel, 3, 256, np.zeros(768), np.zeros(800)).findings


@pytest.mark.parametrize(("n", "codes"), [(769, []), (770, ["uncovered"])])
def test_stencil_needs_no_thread_for_its_border(n, codes):
    body = "i = cuda.grid(1)\nif 0 < i < n - 1:\n    a[i] = a[i - 1] + a[i + 1]"
    assert [found.code for found in vector(body, 3, n).findings] == codes


def test_unguarded_kernel_is_told_to_guard_the_spare_threads():
    assert "test its index" in only(vector("a[cuda.grid(1)] = 1", 3), "uncovered", "warning")


def test_pointer_to_vectors_takes_several_elements_at_a_time():
    kernel = raw("float4* a", f"{INDEX} a[i].x = 1;")
    assert not judged(kernel, 1, 256, arrays().zeros(400, np.float32)).findings


@pytest.mark.parametrize(("blocks", "codes"), [(3, ["uncovered"]), (4, [])])
class TestShares:
    def test_three_elements_for_each_thread(self, blocks, codes):
        kernel = raw("float* a, int n", f"{INDEX} if (i < n) a[3 * i] = a[3 * i + 1] = 1;")
        launch = judged(kernel, blocks, 256, arrays().zeros((1000, 3), np.float32), 1000)
        assert [found.code for found in launch.findings] == codes

    def test_index_that_is_split_into_row_and_column(self, blocks, codes):
        kernel = jitted("i = cuda.grid(1)\nif i < a.size:\n    a[i // n, i % n] += 1")
        launch = judged(kernel, blocks, 256, np.zeros((100, 10)), 10)
        assert [found.code for found in launch.findings] == codes


@pytest.mark.parametrize(
    "body", ["i = cuda.threadIdx.x\nif i < n:\n    a[i] = 1", "put(a, threadIdx.x, n);"]
)
class TestKernelThatNeverReadsItsBlock:
    def test_more_blocks_do_not_help(self, body):
        message = only(vector(body, 4), "uncovered", "warning")
        assert "never reads blockIdx.x" in message
        assert "744 of 1,000 elements" in message

    def test_one_block_is_enough(self, body):
        assert not vector(body, 1, n=256).findings


@pytest.mark.parametrize("body", ["a[cuda.threadIdx.x] = 1", "a[threadIdx.x] = 1;"])
class TestUnguardedKernelThatNeverReadsItsBlock:
    def test_second_block_only_repeats_the_first(self, body):
        launch = vector(body, 2, n=512)
        assert "256 of 512 elements" in only(launch, "uncovered", "warning")
        assert (launch.findings[0].array, launch.findings[0].axis) == ("a", "x")

    @pytest.mark.parametrize(("blocks", "n"), [(1, 300), (1, 512), (2, 256)])
    def test_one_block_may_do_a_part_and_two_may_do_the_same(self, body, blocks, n):
        assert not vector(body, blocks, n).findings


PARTS = [
    "i = cuda.grid(1)\na[i] += a[i + n]",
    "i = cuda.grid(1)\na[i] += a[i + THREADS]",
    "i = cuda.grid(1)\nif i + n < a.size:\n    a[i] += a[i + n]",
    "i = cuda.grid(1) + n\nif i < a.size:\n    a[i] = 1",
    "i = cuda.grid(1) + THREADS\nif i < a.size:\n    a[i] = 1",
]


@pytest.mark.parametrize("body", PARTS)
def test_pass_of_a_reduction_or_chunk_does_only_its_part(body):
    kernel, a = jitted(body, **NAMES), np.zeros(1024)
    assert not judged(kernel, 1, 256, a, 256).findings
    assert works_on_a_part(call_of(kernel, 1, 256, a, 256))


@pytest.mark.parametrize(
    "body",
    [
        "i = cuda.grid(1)\nif i < n:\n    a[i] += a[i + n]",
        "i = cuda.grid(1) + 1\nif i < n:\n    a[i] = a[i - 1]",
    ],
)
def test_grid_that_falls_short_of_its_part_is_left_to_the_trace(body):
    assert not works_on_a_part(call_of(jitted(body), 1, 256, np.zeros(1000), 500))


@pytest.mark.parametrize("channel", ["c", "0"])
def test_every_channel_of_a_missed_pixel_counts(channel):
    body = (
        "x, y = cuda.grid(2)\nif y < a.shape[0] and x < a.shape[1]:\n"
        f"    for c in range(3):\n        a[y, x, {channel}] = 1"
    )
    launch = judged(jitted(body, "a"), (2, 1), (16, 16), np.zeros((16, 42, 3)))
    assert "480 of 2,016 elements" in only(launch, "uncovered", "warning")


def test_square_launch_of_a_kernel_with_one_axis():
    kernel = jitted("i = cuda.grid(1)\nif i < n:\n    a[i] = 1")
    message = only(judged(kernel, (4, 4), (16, 16), np.zeros(4096), 4096), "uncovered", "warning")
    assert "ignores the y axis" in message
    assert "grid=(256,) with block=(16,)" in message


def test_guard_that_lets_one_too_many_through_asks_for_no_more_threads():
    kernel = raw("float* a, int w, int h", f"{XY} if (x > w || y > h) return; a[y * w + x] = 1;")
    assert not judged(kernel, (2, 2), (16, 16), arrays().zeros(1024, np.float32), 32, 32).findings


@pytest.mark.parametrize(("grid", "codes"), [((2, 8), ["uncovered"]), ((8, 2), [])])
def test_stencil_on_a_matrix(grid, codes):
    body = f"{XY} if (y > 0 && y < h && x < w) b[y * w + x] = a[(y - 1) * w + x] + a[y * w + x];"
    kernel, a = raw("float* a, float* b, int w, int h", body), arrays().zeros((32, 128), "f4")
    assert [found.code for found in judged(kernel, grid, (16, 16), a, a, 128, 32).findings] == codes


def test_input_of_a_histogram():
    kernel = jitted(
        "i = cuda.grid(1)\nif i < a.size:\n    cuda.atomic.add(bins, a[i], 1)", "a, bins"
    )
    launch = judged(kernel, 3, 256, np.zeros(1000, np.int32), np.zeros(8, np.int32))
    assert "for `a`" in only(launch, "uncovered", "warning")


def test_bound_that_is_no_integer():
    kernel = jitted("i = cuda.grid(1)\nif i < n:\n    a[i] = 1")
    assert not judged(kernel, 3, 256, np.zeros(1000), 700.5).findings


def test_kernel_without_source():
    names = {"cuda": cuda}
    exec("def k(a):\n    a[cuda." + "grid(1)] = 1", names)
    assert not judged(cuda.jit(names["k"]), 4, 256, np.zeros(1024)).findings


ROWS_FIRST = [
    "x, y = cuda.grid(2)\nif y < a.shape[0] and x < a.shape[1]:\n    a[y, x] = 1",
    "x, y = cuda.grid(2)\nh, w = a.shape\nif y >= h or x >= w:\n    return\na[y][x] = 1",
    "at = cuda.grid(2)\nif at[1] < rows and at[0] < columns:\n    a[at[1], at[0]] = 1",
    "x, y = cuda.grid(2)\na[y, x] = 1",
    f"{XY} if (x < columns && y < rows) a[y * columns + x] = 1;",
    f"{XY} int at = x + y * columns; if (x >= columns || y >= rows) return; a[at] = 1;",
    f"{XY} a[y * columns + x] = 1;",
    f"{XY} if (x < columns && y < rows) a[AT(y, x)] = 1;",
]


def matrix(body, grid, block, shape):
    if "cuda." in body:
        return judged(jitted(body, "a, rows, columns"), grid, block, np.zeros(shape), *shape)
    kernel = raw("float* a, int rows, int columns", body, "#define AT(r, c) r * columns + c")
    return judged(kernel, grid, block, arrays().zeros(shape, np.float32), *shape)


@pytest.mark.parametrize("body", ROWS_FIRST)
class TestMatrix:
    def test_grid_given_as_rows_and_columns(self, body):
        message = only(matrix(body, (2, 8), (16, 16), (32, 128)), "uncovered", "warning")
        assert "3,072 of 4,096 elements get no thread" in message
        assert "other way round" in message
        assert "grid=(8, 2)" in message

    def test_the_advised_grid_covers_every_axis(self, body):
        launch = matrix(body, (100 // 16, 100 // 16), (16, 16), (100, 100))
        assert "grid=(7, 7)" in only(launch, "uncovered", "warning")
        assert launch.findings[0].advised == ((7, 7, 1), (16, 16, 1))

    def test_grid_given_as_x_and_y(self, body):
        launch = matrix(body, (8, 2), (16, 16), (32, 128))
        assert not launch.findings
        assert [argument.axes for argument in launch.arguments] == [("y", "x"), None, None]

    def test_one_dimensional_launch(self, body):
        message = only(matrix(body, 100, 100, (100, 100)), "missing-axis", "warning")
        assert "only index 0 of y is reached" in message
        assert "grid=(1, 100)" in message

    def test_one_dimensional_launch_on_one_row(self, body):
        assert not matrix(body, 1, 100, (1, 100)).findings


def test_missing_axis_with_a_stride_loop():
    body = (
        "x, y = cuda.grid(2)\nfor row in range(y, rows, cuda.gridsize(2)[1]):\n"
        "    if x < columns:\n        a[row, x] = 1"
    )
    assert not matrix(body, 1, 100, (100, 100)).findings


def test_missing_z():
    kernel = jitted("x, y, z = cuda.grid(3)\nif z < a.shape[2]:\n    a[x, y, z] = 1", "a")
    message = only(judged(kernel, (1, 1), (4, 4), np.zeros((4, 4, 4))), "missing-axis", "warning")
    assert "only index 0 of z" in message


@pytest.mark.parametrize(("blocks", "codes"), [(1, ["uncovered"]), (2, [])])
def test_thread_for_each_row(blocks, codes):
    body = f"{INDEX} if (i < rows) for (int j = 0; j < columns; j++) a[i * columns + j] = 1;"
    launch = matrix(body, blocks, 32, (50, 7))
    assert [found.code for found in launch.findings] == codes
    assert launch.arguments[0].axes == ("x", None)


def test_axes_of_a_matrix_product():
    body = """\
i, j = cuda.grid(2)
if i < c.shape[0] and j < c.shape[1]:
    total = 0.0
    for k in range(a.shape[1]):
        total += a[i, k] * b[k, j]
    c[i, j] = total"""
    launch = judged(jitted(body, "a, b, c"), (1, 1), (4, 4), *np.zeros((3, 4, 4)))
    assert [each.axes for each in launch.arguments] == [("x", None), (None, "y"), ("x", "y")]


def test_array_that_is_indexed_both_ways_has_no_axes():
    kernel = jitted("x, y = cuda.grid(2)\na[x, y] = a[y, x]", "a")
    assert judged(kernel, (1, 1), (4, 4), np.zeros((4, 4))).arguments[0].axes is None


def test_vector_that_is_indexed_as_a_matrix_has_no_axes():
    kernel = raw("float* a, int w, int h", f"{XY} if (x < w && y < h) a[y * w + x] = 1;")
    launch = judged(kernel, (1, 1), (4, 4), arrays().zeros(16, np.float32), 4, 4)
    assert launch.arguments[0].axes is None


def test_accents_tabs_and_crlf_change_nothing(cupy):
    code = (
        f'// précision\r\nextern "C" __global__ void k(float* a, int n)\r\n{{\r\n\t{INDEX} /* à */'
    )
    kernel = cupy.RawKernel(f"{code}\r\n\tif (i < n) a[i] = 1;\r\n}}", "k")
    only(judged(kernel, 3, 256, arrays().zeros(1000, np.float32), 1000), "uncovered", "warning")


def test_expression_that_explodes_is_unknown():
    assert not vector(f"{INDEX} {'i = i * (i + n);' * 200} if (i < n) a[i] = 1;", 3).findings
