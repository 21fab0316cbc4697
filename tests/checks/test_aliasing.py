import numpy as np
import pytest
from numba import cuda

import gridmagic
from tests.checks.dry import jitted, judged, only

BODY = "i = cuda.grid(1)\nif i < out.size:\n    out[i] = 2 * x[i]"


def judge(first, second, parameters="out, x"):
    return judged(jitted(BODY, parameters), 1, 8, first, second)


@pytest.mark.parametrize("other", [lambda a: a, lambda a: a[::-1], cuda.InOut])
def test_result_that_the_copy_back_overwrites(other):
    a = np.ones(8)
    launch = judge(a, other(a))
    assert "`out` and `x` are the same host memory" in only(launch, "aliased-argument", "warning")


def test_the_result_is_indeed_lost():
    a = np.ones(8)
    with gridmagic.check() as report:
        jitted(BODY, "out, x")[1, 8](a, a)
    assert [found.code for found in report.launches[0].findings] == ["aliased-argument"]
    assert (a == 1).all()


def test_result_that_is_copied_back_last():
    a = np.ones(8)
    assert not judge(a, a, "x, out").findings


def test_arguments_that_do_not_overwrite_each_other():
    a, on_device = np.ones(16), cuda.to_device(np.ones(8))
    for pair in [(a[:8], a[8:]), (a[::2], a[1::2]), (a[:8], cuda.In(a)), (on_device, on_device)]:
        assert not judge(*pair).findings


def test_each_launch_of_a_loop_is_judged():
    kernel, a, on_device = jitted(BODY, "out, x"), np.ones(8), cuda.to_device(np.ones(8))
    with gridmagic.check(dry_run=True) as report:
        for pair in [(on_device, on_device), (a, a.copy()), (a, a), (a, a.copy())]:
            kernel[1, 8](*pair)
    assert [(len(each.findings), each.count) for each in report.launches] == [(0, 3), (1, 1)]
