import pytest

import gridmagic
from tests.libraries.numba.cpu.corpus import CASES, assert_same


@pytest.mark.parametrize("name", CASES)
def test_a_correct_kernel_gives_numpys_result_and_no_finding(name):
    with gridmagic.check(trace=True) as report:
        assert_same(*CASES[name](lambda kernel, config, *args: kernel[config](*args)))
    [launch] = report.launches
    assert launch.findings == ()
    assert launch.trace is not None, launch.remarks
