"""Cells into which an earlier version pasted its helpers are plain code, and check as such."""

import pytest

from tests.kernels import ROOT

LAUNCHES = {
    "numba": "out = np.zeros_like(a)\ndouble[(1, 70_000), (4, 1)](a, out)",
    "cupy": "a = cp.asarray(a)\nout = cp.zeros_like(a)\n"
    "double((1, 70_000), (4, 1), (a, out, np.int32(70_000), np.int32(4)))",
}


@pytest.mark.parametrize("name", LAUNCHES)
def test_a_pasted_cell_runs_with_no_finding(kernel, name, request):
    if name == "cupy":
        request.getfixturevalue("cupy")
    kernel.ok((ROOT / "tests" / "saved" / f"pasted-{name}.txt").read_text("utf-8"))
    kernel.ok(f"%%gridcheck\na = np.ones((70_000, 4), 'f')\n{LAUNCHES[name]}")
    (launch,) = kernel.report()["launches"]
    assert (launch["outcome"], launch["findings"]) == ("ran", [])
    assert kernel.value("bool((out == 2).all())")
