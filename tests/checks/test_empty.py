import math

import numpy as np
import pytest
from numba import cuda

import gridmagic
from tests.launchers import Cupy


@pytest.fixture
def uncompilable(library):
    """The library's kernel, swapped for one that raises if anything compiles or runs it."""
    if hasattr(library, "jitted"):

        def mark(out, n):
            undefined()  # noqa: F821

        library.kernel = library.jitted(mark)
    elif library.name == "cupy":  # A kernel of cuda.core is compiled before it is launched.
        library.kernel = type(library.kernel)("this is not C++", "mark")
    return library


def only(report):
    (launch,) = report.launches
    (finding,) = launch.findings
    assert finding.code == "empty-grid"
    assert launch.rewrite is None
    assert launch.remarks == ()
    return launch.outcome, finding.severity, finding.message


@pytest.mark.parametrize(
    ("shape", "grid", "block"),
    [
        pytest.param((0,), (math.ceil(0 / 256),), (256,), id="n=0"),
        pytest.param((0, 3), (1, 0), (16, 16), id="permute 0x3"),
        pytest.param((4, 0, 6), (6, 0, 4), (1, 1, 1), id="permute 4x0x6"),
        pytest.param((4, 0), (4, 0), (32,), id="elementwise float32[4, 0]"),
        pytest.param((0, 70000), (0, 70000), (32,), id="zero wins over a limit"),
        pytest.param((4, 0), (4,), (0,), id="zero block"),
    ],
)
@pytest.mark.parametrize("fuse", [False, True])
def test_an_empty_array_is_skipped_with_a_note(uncompilable, shape, grid, block, fuse):
    with gridmagic.check(fuse=fuse) as report:
        uncompilable.launch(grid, block, uncompilable.zeros(shape))
    outcome, severity, message = only(report)
    assert (outcome, severity) == ("skipped", "note")
    assert f"has shape {shape}" in message


@pytest.mark.parametrize("grid", [(0,), (0, 70000)])
def test_a_zero_grid_over_data_stores_nothing_and_warns(library, grid):
    out = library.zeros(8)
    with gridmagic.check() as report:
        library.launch(grid, (8,), out)
    outcome, severity, message = only(report)
    assert (outcome, severity) == ("skipped", "warning")
    assert ("CuPy alone" in message) == library.name.startswith("cupy")
    assert not library.to_host(out).any()


@pytest.mark.parametrize("grid", [(0, 0, 0), (4, 0)])
@pytest.mark.parametrize("shape", [(4, 0), (4, 4)])
def test_empty_error_refuses_before_compiling(uncompilable, grid, shape):
    out = uncompilable.zeros(shape)
    with (
        gridmagic.check(empty="error") as report,
        pytest.raises(gridmagic.LaunchError, match=r"grid\.[xy] is 0") as raised,
    ):
        uncompilable.launch(grid, (8,), out)
    assert only(report)[:2] == ("refused", "error")
    assert raised.value.launch is report.launches[0]


@pytest.mark.parametrize("grid", [(0, 0, 0), (4, 0)])
def test_a_dry_run_reports_empty_errors(uncompilable, grid):
    with gridmagic.check(empty="error", dry_run=True) as report:
        uncompilable.launch(grid, (8,), uncompilable.zeros((4, 0)))
    assert only(report)[:2] == ("checked", "error")


def judged(library, run_file, setup, grid, **where):
    """Judge a launch, over an array with data, whose grid is computed by the given code."""
    code = f"{setup}\n{library.source(grid, '(256,)')}"
    names = {"kernel": library.kernel, "out": library.zeros(100), "math": math, "np": np}
    with gridmagic.check(dry_run=True) as report:
        run_file(code, **names, **where)
    return only(report)[1:]


@pytest.mark.parametrize(
    ("setup", "grid", "size"),
    [
        ("n = 0", "(math.ceil(n / 256),)", "n"),
        ("n = 0", "((n + 255) // 256,)", "n"),
        ("n = 0", "((n - 1) // 256 + 1,)", "n"),
        ("n = 0", "(-(-n // 256),)", "n"),
        ("n = 0", "(n // 256,)", "n"),
        ("n = 0; padded = n + 255; blocks = padded // 256", "(blocks,)", "n"),
        ("lo = hi = 7", "((hi - lo + 255) // 256,)", "hi - lo"),
        ("rows = []", "(len(rows),)", "len(rows)"),
        ("h, w = np.zeros((3, 0)).shape; cdiv = lambda a, b: -(-a // b)", "(h, cdiv(w, 8))", "w"),
        ("a = np.zeros((3, 0)); h, w = a.shape; grid = (h, w)", "grid", "a.shape[1]"),
        ("n, m = 100, 0", "(n // 256, m // 2)", "m"),
        ("größe = 0", "((größe + 255) // 256,)", "größe"),
    ],
)
def test_a_zero_size_that_feeds_the_grid_is_a_note(library, run_file, setup, grid, size):
    severity, message = judged(library, run_file, setup, grid)
    assert severity == "note"
    assert f"`{size}` is 0" in message


@pytest.mark.parametrize(
    ("setup", "grid", "ceiling"),
    [
        ("n = 100", "(n // 256,)", "(n + 256 - 1) // 256"),
        ("n = 255", "(int(n / 256),)", "(n + 256 - 1) // 256"),
        ("n = 100", "(math.floor(n / 256),)", "(n + 256 - 1) // 256"),
        ("n = 100", "(math.ceil(n // 256),)", "(n + 256 - 1) // 256"),
        ("n = 100\nif n: blocks = n // 256", "(blocks,)", "(n + 256 - 1) // 256"),
        ("n = 100", "(n >> 8,)", "(n + 256 - 1) // 256"),
        ("t = 256; blocks = out.size // t; grid = (4, blocks)", "grid", "(out.size + t - 1) // t"),
        ("t = (256, 1); x, y = len(out) // t[0], 1", "(x, y)", "(len(out) + t[0] - 1) // t[0]"),
        ("n = 100; blocks = n // 256", "(min(2 * blocks, 64),)", "(n + 256 - 1) // 256"),
    ],
)
def test_rounding_a_size_down_to_zero_is_an_error(library, run_file, setup, grid, ceiling):
    severity, message = judged(library, run_file, setup, grid)
    assert severity == "error"
    assert f"`{ceiling}`" in message


@pytest.mark.parametrize(
    ("setup", "grid"),
    [
        ("blocks = 0", "(blocks,)"),
        ("blocks = (lambda: 0)()", "(blocks,)"),
        ("n = 100\nif n: blocks = 0\nelse: blocks = n // 256", "(blocks,)"),
        ("lo = hi = 7", "((255 + hi - lo) // 256,)"),
        ("n = 100; blocks = n // 256 + 1; blocks -= 1", "(blocks,)"),
        ("n = 100", "((n // 256 + 1) * (lambda: 0)(),)"),
    ],
)
def test_a_zero_of_unknown_origin_is_a_warning(library, run_file, setup, grid):
    assert judged(library, run_file, setup, grid)[0] == "warning"


def test_the_cause_is_read_afresh_for_each_launch(library, run_file):
    code = f"for n in (0, 100):\n    {library.source('(n // 256,)', '(256,)')}"
    with gridmagic.check(dry_run=True) as report:
        run_file(code, kernel=library.kernel, out=library.zeros(100))
    assert [launch.findings[0].severity for launch in report.launches] == ["note", "error"]


def test_only_cupy_launches_in_installed_packages_are_left_alone(library, run_file):
    severity, message = judged(library, run_file, "", "(0,)", folder="site-packages")
    assert severity == ("note" if library.name.startswith("cupy") else "warning")
    assert ("Left to CuPy" in message) == library.name.startswith("cupy")


@pytest.mark.gpu
def test_an_installed_package_gets_cupys_clamping(cupy, run_file):
    library = Cupy(cupy)
    out = library.zeros(8)
    with gridmagic.check() as report:
        run_file(library.source((0,), (8,)), "site-packages", kernel=library.kernel, out=out)
    assert report.launches[0].outcome == "ran"
    assert out.get().all()


def test_forall_with_no_tasks_is_a_note():
    with gridmagic.check(strict=True) as report:
        cuda.jit(lambda out: None).forall(0)(cuda.device_array(4))
    assert only(report)[:2] == ("skipped", "note")
