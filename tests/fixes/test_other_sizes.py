"""A fix that passes its trial at one size is offered only if it is right at the others too."""

import pytest

from tests.fixes.test_offers import INDEX, fixed, fixes, fresh, raw, with_cupy  # noqa: F401

pytestmark = pytest.mark.usefixtures("fresh")

SHARED = "s = cuda.shared.array(128, np.float64); t = cuda.threadIdx.x"
LAUNCH = "k[1, 128](np.ones(100), np.zeros({}))"
SYNC = "cuda.syncthreads()"


def numba_kernel(*lines, parameters="a, b"):
    body = "".join(f"    {line}\n" for line in ("i = cuda.grid(1)", *lines))
    return f"@cuda.jit\ndef k({parameters}):\n{body}"


@pytest.mark.parametrize(
    ("size", "lines"),
    [
        (256, ["a[i] = 1", "b[2 * i] = 2"]),
        (999, ["a[i] = 0", "for j in range(i, b.size, cuda.gridsize(1)):", "    b[j] = 1"]),
        (1, ["a[i] = 0", "cuda.atomic.add(b, 0, 1)"]),
        (256, ["a[i] = 0", "half = b[128:]", "half[i] = 1"]),
        (100, [SHARED, "s[t] = a[i]", SYNC, "b[i] = s[127 - t]"]),
        (1, [SHARED, "v = a[i]", "s[t] = v", SYNC, "if t == 0: b[0] = min(s[0], s[127])"]),
    ],
)
def test_no_guard_drops_a_spare_threads_work_or_makes_up_its_value(kernel, size, lines):
    assert fixes(kernel, numba_kernel(*lines) + LAUNCH.format(size)) == []


@pytest.mark.parametrize(
    ("size", "lines", "expected"),
    [
        (2, ["v = int(a[i])", "cuda.atomic.add(b, v, 1)"], 100),
        (1, ["if a[i] > 0:", "    cuda.atomic.add(b, 0, 2)"], 200),
        (100, [SHARED, "s[t] = a[i]", SYNC, "b[i] = 3 * s[t ^ 1]"], 300),
        (100, ["v = a[i]", SYNC, "b[i] = 4 * v"], 400),
        (1, [SHARED, "v = a[i]", "s[t] = v", SYNC, "cuda.atomic.add(b, 0, s[127 - t])"], 100),
        (1, [SHARED, "v = a[i]", "s[t] = v * 5", SYNC, "cuda.atomic.add(b, 0, s[127 - t])"], 500),
    ],
)
def test_a_guard_keeps_the_result(kernel, size, lines, expected):
    launch = f"b = np.zeros({size})\nk[1, 128](np.ones(100), b)"
    kernel.ok(fixed(kernel, numba_kernel(*lines) + launch))
    assert kernel.value("b.sum()") == expected


@pytest.mark.parametrize(
    "index", ["where(1)", pytest.param("block.x * width.x + thread.x", marks=pytest.mark.no_gpu)]
)
def test_a_guard_knows_the_index_under_any_alias(kernel, index):
    kernel.ok(
        "where, block, width, thread = cuda.grid, cuda.blockIdx, cuda.blockDim, cuda.threadIdx"
    )
    cell = numba_kernel("b[i] = a[i]").replace("cuda.grid(1)", index) + LAUNCH.format(100)
    assert "if i >= b.size:" in fixed(kernel, cell)


def test_a_spare_thread_need_not_draw_its_random_number(kernel):
    kernel.ok("from numba.cuda import random")
    cell = numba_kernel("x = random.xoroshiro128p_uniform_float32(a, i)", "b[i] = x")
    cell += "k[1, 128](random.create_xoroshiro128p_states(128, seed=1), np.zeros(100))"
    assert "if i >= b.size:" in fixed(kernel, cell)


def test_a_lost_update_gets_no_barrier(kernel):
    cell = numba_kernel("old = b[0]", "b[0] = old + old / 2 + 1")
    assert fixes(kernel, cell + "k[1, 32](a, np.zeros(1))") == []


def test_a_grid_that_other_arithmetic_counts_on_is_not_rounded_up(kernel):
    assert fixes(kernel, "blocks = n // 256\ntail = n - blocks * 256\nk[blocks, 256](a)") == []


@pytest.mark.usefixtures("with_cupy")
def test_no_opt_in_is_written_outside_the_scope_of_its_size(kernel):
    cell = raw("float* a", "extern __shared__ float s[]; s[0] = 1; a[0] = s[0];")
    cell += "[k((1,), (1,), (x,), shared_mem=size) for size in [60_000]]"
    assert fixes(kernel, cell, "--dry-run --device T4") == []


def test_a_square_does_not_tell_its_width_from_its_height(kernel):
    cell = "@cuda.jit\ndef k(a, w, h):\n    x, y = cuda.grid(2)\n    a[y, x] = 1\n"
    after = fixed(kernel, cell + "k[(1, 1), (8, 8)](np.ones((5, 5)), 5, 5)")
    assert "if y >= a.shape[0] or x >= a.shape[1]:" in after


@pytest.mark.parametrize(
    ("head", "offered"),
    [
        (["for j in range(i, a.size, cuda.gridsize(1)):"], False),
        (["for j in range(1):", "    if a[t] < 0: continue"], False),
        (["for j in range(cuda.blockIdx.x, 1):"], True),
        (["if a.size > 1:"], True),
    ],
)
def test_a_barrier_goes_only_where_all_threads_come_equally_often(kernel, head, offered):
    cell = numba_kernel(SHARED, *head, "    s[t] = a[i]", "    b[i] = s[127 - t]")
    assert bool(fixes(kernel, cell + "k[1, 128](np.ones(128), np.zeros(128))")) == offered


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("k[1, b.size](b)", "k[(b.size + 1023) // 1024, 1024](b)"),
        ("m = 2048\nk[1, m](b)", "m = 2048\nk[(m + 1023) // 1024, 1024](b)"),
        ("k[(b.size - 1) // 256, 256](b)", "k[(b.size - 1) // 256 + 1, 256](b)"),
    ],
)
def test_a_grid_follows_the_size(kernel, wrong, right):
    kernel.ok("b = np.ones(2048)")
    assert fixed(kernel, wrong) == right


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("k[(1, 70_000), 4](b)", "k[(1, 35000), (4, 2)](b)"),
        ("t = 4\nk[(1, len(b)), t](b)", "t = 4\nk[(1, (len(b) + 1) // 2), (t, 2)](b)"),
        ("t = (4,)\nk[(1, 70_000), t](b)", "t = (4, 2,)\nk[(1, 35000), t](b)"),
    ],
)
def test_a_block_gains_the_axis_that_it_is_written_without(kernel, wrong, right):
    kernel.ok("@cuda.jit\ndef k(a):\n    x, y = cuda.grid(2)\n    if y < len(a): a[y, x] = 1")
    kernel.ok("b = np.zeros((70_000, 4))")
    (edit,) = fixes(kernel, wrong)[1]["edits"]
    assert edit["after"].endswith(right)


def test_a_kernel_with_no_guard_gets_no_grid_that_would_have_spare_threads(kernel):
    assert fixes(kernel, numba_kernel("b[i] = 1") + "b = np.ones(2048)\nk[1, b.size](a, b)") == []


def test_a_divisor_that_is_not_the_blocks_is_not_rounded_up(kernel):
    assert fixes(kernel, "k[n // 300, 256](a)") == []


@pytest.mark.usefixtures("with_cupy")
@pytest.mark.parametrize(
    ("body", "block"),
    [
        (f"{INDEX} for (int s = 0; s < steps; ++s) a[i] += 1;", 1024),
        (
            "extern __shared__ float s[];\n"
            "for (int j = threadIdx.x; j < steps; j += blockDim.x) { s[j] = 1; a[j] = s[j]; }",
            512,
        ),
    ],
)
def test_a_number_that_only_happens_to_fit_is_not_taken(kernel, body, block):
    cell = raw("float* a, int steps", body) + f"k((1,), ({block},), (x, 1000))"
    assert fixes(kernel, cell) == []


@pytest.mark.usefixtures("with_cupy")
def test_an_addition_through_a_pointer_becomes_atomic(kernel):
    kernel.ok(fixed(kernel, raw("float* a", "*a += 2;") + "x[:] = 0\nk((2,), (32,), (x,))"))
    assert kernel.value("float(x[0])") == 128
