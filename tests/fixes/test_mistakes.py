"""Plant a mistake in a correct cell, apply the first fix, and get the correct result back."""

import pytest

from tests.fixes import mistakes, textbook

CASES = {f"Numba: {name}": case for name, case in mistakes.NUMBA.items()} | {
    f"CuPy: {name}": case for name, case in mistakes.CUPY.items()
}
CASES |= {
    f"Numba: no barrier {side} atomics": mistakes.one_at_a_time(textbook.NUMBA[3])[place]._replace(
        code="race"
    )
    for side, place in (("before", 0), ("after", 2))
}


def result(kernel, cell):
    kernel.ok(cell)
    (launch,) = kernel.report()["launches"]
    assert launch["findings"] == []
    return kernel.value("out.tolist()")


@pytest.mark.parametrize("name", CASES)
def test_the_first_fix_gives_the_original_result(kernel, name, request):
    if name.startswith("CuPy"):
        request.getfixturevalue("cupy")
        kernel.ok("import cupy as cp")
    right, wrong = (f"%%gridcheck --trace{cell}" for cell in CASES[name].plant(seed=0))
    kernel.run(wrong)
    findings = kernel.report()["launches"][0]["findings"]
    assert CASES[name].code in [finding["code"] for finding in findings]
    fixes = [fix for finding in findings for fix in finding["fixes"]]
    assert fixes, findings
    (edit,) = fixes[0]["edits"]
    assert result(kernel, edit["after"]) == result(kernel, right), fixes[0]["diff"]
