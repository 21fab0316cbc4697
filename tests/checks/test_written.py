import ast
import sys
from types import SimpleNamespace

import pytest

from gridmagic.checks import written
from gridmagic.libraries.cupy.dialect import CUPY
from gridmagic.libraries.numba.dialect import NUMBA


class Recorder:
    """Takes a launch in either library's syntax, and reads it."""

    def __init__(self, dialect):
        self.dialect = dialect

    def __getitem__(self, configuration):
        return self

    def configure(self, *args, **named):
        return self

    forall = configure

    def __call__(self, *args, **named):
        self.syntax = written.read_launch(SimpleNamespace(kernel=self, frame=sys._getframe(1)))


def read(run_file, dialect, code):
    run_file(code, k=(kernel := Recorder(dialect)), g=4, b=8, a=0, rest=(8,))
    return kernel.syntax


def spelt(part):
    if isinstance(part, tuple):
        return [spelt(each) for each in part]
    return part and ast.unparse(part)


@pytest.mark.parametrize(
    ("dialect", "code", "parts"),
    [
        (NUMBA, "k[g, b](a, 1)", ["k", "g", "b", None, ["a", "1"]]),
        (NUMBA, "k[(g, 2), b, 0, 4 * b]()", ["k", "(g, 2)", "b", "4 * b", []]),
        (NUMBA, "both = g + 1, b\nk[both](a)", ["k", "g + 1", "b", None, ["a"]]),
        (NUMBA, "ready = k[g, b]\nready(*rest)", ["k", "g", "b", None, None]),
        (NUMBA, "k[(g, *rest)](a)", ["k", "g", None, None, ["a"]]),
        (NUMBA, "k.configure(g, sharedmem=9, blockdim=b)(a)", ["k", "g", "b", "9", ["a"]]),
        (NUMBA, "k.forall(g)(a)", ["k", None, None, None, ["a"]]),
        (CUPY, "k((g,), (b,), (a, 1))", ["k", "(g,)", "(b,)", None, ["a", "1"]]),
        (CUPY, "args = [a]\nk(g, args=args, block=b, shared_mem=9)", ["k", "g", "b", "9", ["a"]]),
        (CUPY, "k(g, b, rest)", ["k", "g", "b", None, None]),
        (CUPY, "k(g, *rest, a)", None),
    ],
)
def test_parts_of_a_launch(run_file, dialect, code, parts):
    assert spelt(read(run_file, dialect, code)) == parts


@pytest.mark.parametrize(
    ("setup", "sizes"),
    [
        ("grid = (g // 2, 7)", ["g // 2", "7", None]),
        ("first = g, 1\ngrid = first", ["g", "1", None]),
        ("grid = (g, *rest)", ["g", None, None]),
        ("grid = (1, 2)\nif g:\n    grid = (3, 4)", ["grid"] * 3),
    ],
)
def test_axes_are_followed_back_only_where_that_is_certain(run_file, setup, sizes):
    grid = read(run_file, NUMBA, f"{setup}\nk[grid, b]()").grid
    assert [spelt(written.along(grid, axis)) for axis in range(3)] == sizes
