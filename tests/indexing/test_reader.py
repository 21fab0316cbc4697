"""What is read from a kernel's source, with no launch and no check."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridmagic.indexing import from_cuda, from_python
from gridmagic.indexing.reader import Body
from gridmagic.languages.cuda import source as cuda_source
from gridmagic.languages.cuda.names import Names
from gridmagic.languages.python import source as python_source
from gridmagic.model.indexing import Indexing
from gridmagic.model.polynomial import Polynomial, Symbol, block, thread
from tests.checks.dry import INDEX, XY, jitted

X, Y, ROW = (Polynomial.of(symbol) for symbol in (thread(0), thread(1), block(0)))
N, number = Polynomial.of(Symbol("argument", 1)), Polynomial.of


def read(body, shape=(16, 16, 1)):
    if ";" not in body:
        statements = from_python.translate(python_source.read(jitted(body)))
        return Body(statements.copy, ["a", "n"]).indexing(shape)
    source = cuda_source.parse(f"__global__ void k(float* a, int n) {{ {body} }}")
    function = source.kernel("k")
    names = Names(source, function, "k", ())
    return Body(lambda: from_cuda.translate(function, names), ["a", "n"], True).indexing(shape)


@pytest.mark.parametrize(
    ("python", "cpp", "index"),
    [
        ("cuda.grid(1)", "i", X),
        ("cuda.blockIdx.x * 16 + cuda.threadIdx.x", "(blockIdx.x << 4) + threadIdx.x", X),
        ("cuda.threadIdx.x + 0 * cuda.blockIdx.x", "i - 16 * blockIdx.x", X - number(16) * ROW),
        ("cuda.grid(2)[1] * n + cuda.grid(1) - 1", "y * n + i - 1", Y * N + X - number(1)),
    ],
)
def test_both_languages_come_to_the_same_index(python, cpp, index):
    for body in (f"a[{python}] = 1", f"{XY} {INDEX} a[{cpp}] = 1;"):
        (access,) = read(body).accesses
        assert (access.position, access.indices, access.stores) == (0, (index,), True)


@pytest.mark.parametrize(
    ("body", "bounds"),
    [
        ("i = cuda.grid(1)\nif i < n:\n    a[i] = 1", (N,)),
        ("i = cuda.grid(1)\nif i + 2 > n:\n    return\na[i] = 1", (N - number(1),)),
        ("i = cuda.grid(1)\nif i < n:\n    pass\na[i] = 1", ()),
        ("i = cuda.grid(1)\nif i % 2:\n    a[i] = 1", None),
        (f"{INDEX} if (!(i >= n) && i < 9) a[i] = 1;", (N, number(9))),
        (f"{INDEX} if (i < n || i < 9) a[i] = 1;", None),
    ],
)
def test_bounds(body, bounds):
    assert read(body).accesses[0].bounds(thread(0)) == bounds


EXPRESSIONS = st.recursive(
    st.sampled_from(["blockIdx.x", "threadIdx.x", "blockDim.x", "n", "3"]),
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from("+-*"), inner),
    max_leaves=6,
)


@given(EXPRESSIONS, st.integers(1, 5), st.integers(1, 9))
def test_an_index_has_the_value_that_the_last_thread_computes(expression, blocks, width):
    shape = (width, 1, 1)
    (access,) = read(f"blockIdx.x; a[{expression}] = 1;", shape).accesses
    values = {"blockIdx_x": blocks - 1, "threadIdx_x": width - 1, "blockDim_x": width, "n": 7}
    expected = eval(expression.replace(".", "_"), values)
    assert access.in_last_thread((blocks * width, 1, 1), shape, (None, 7)) == [expected]


@pytest.mark.parametrize(
    ("body", "axes"),
    [
        ("x, y = cuda.grid(2)\na[y, x] = cuda.gridsize(1)", {0, 1, 2}),
        ("a[cuda.blockIdx.y, cuda.grid(1)] = 1", {0, 2}),
        (f"{XY} if (threadIdx.x) a[y] = x;", {1, 2}),
        (f"{XY} a[x] = 1; __syncthreads();", set()),
    ],
)
def test_axes_on_which_any_block_will_do(body, axes):
    assert read(body).shape_free_axes() == axes


@pytest.mark.parametrize(
    ("body", "axes", "offsets"),
    [
        ("x, y = cuda.grid(2)\na[y + 1, x + 2] = a[y, x]", ("y", "x"), (1, 2)),
        ("x, y = cuda.grid(2)\na[x, y] = a[x + 1, y] = 1", ("x", "y"), None),
        ("x = cuda.grid(1)\na[3, x - 1] = 1", (None, "x"), (0, -1)),
        (f"{XY} a[y * n + x] = 1;", ("y", "x"), (0, 0)),
        (f"{XY} a[y * n + x + 1] = 1;", ("y", "x"), None),
        (f"{INDEX} a[i] = 1;", None, None),
    ],
)
def test_placement(body, axes, offsets):
    assert read(body).placement(0, (np.zeros((4, 6)), 6), (4, 6)) == (axes, offsets)


def test_placement_of_a_pointer_follows_its_arguments():
    indexing = read(f"{XY} a[y * n + x] = 1;")
    cases = [((4, 6), 6), ((4, 6), 5), ((4, 5), 5), ((24,), 6)]
    found = [indexing.placement(0, (np.zeros(shape), n), shape).axes for shape, n in cases]
    assert found == [("y", "x"), (None, "x"), ("y", "x"), None]


@pytest.mark.parametrize("body", ["again: a[0] = 1; goto again;", "a[0] = (lambda: 1)()"])
def test_nothing_is_known_of_a_kernel_that_cannot_be_followed(body):
    assert read(body) == Indexing()
    assert not read(body).shape_free_axes()
