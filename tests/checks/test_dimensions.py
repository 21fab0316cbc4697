import numpy as np
import pytest

import gridmagic
from gridmagic.libraries.numba.kernel import NumbaKernel
from tests.launchers import Cupy, Numba


@pytest.mark.parametrize(
    ("grid", "block", "advice"),
    [
        ((1000 / 256,), (256,), r"grid\.x is the float 3\.9.*math\.ceil"),
        ((4, np.ceil(3.5)), (256,), r"grid\.y is the float64 4\.0.*math\.ceil"),
        ((float("nan"),), (256,), r"grid\.x is the float nan"),
        ((4,), (32.0,), r"block\.x is the float 32\.0"),
        ([4, 2], (256,), r"grid is of type list.*Write \(4, 2\)"),
        (np.array([4, 2]), (256,), r"grid is of type ndarray.*Write \(4, 2\)"),
        ((4,), [16, 16], r"block is of type list.*Write \(16, 16\)"),
        (("4",), (256,), r"grid\.x is '4'; it must be an int"),
        (None, (256,), r"grid\.x is None; it must be an int"),
        ((-1,), (256,), r"grid\.x is -1; a dimension cannot be negative"),
        ((0, -1), (256,), r"grid\.y is -1"),
        ((4,), (8, -8), r"block\.y is -8"),
        ((4,), (8, 0), r"block\.y is 0"),
        ((4, 1, 1, 2), (256,), r"grid has 4 dimensions"),
    ],
)
def test_a_bad_dimension_is_refused_with_what_to_write(library, grid, block, advice):
    if library.name == "numba-cuda-mlir" and list in (type(grid), type(block)):
        pytest.skip("it takes a list")
    out = library.zeros(8)
    with gridmagic.check() as report, pytest.raises(gridmagic.LaunchError, match=advice):
        library.launch(grid, block, out)
    (launch,) = report.launches
    assert [finding.code for finding in launch.findings] == ["bad-dimension"]
    assert '"bad-dimension"' in report.to_json()
    assert not library.to_host(out).any()


def test_cupy_needs_a_tuple(cupy):
    library = Cupy(cupy)
    with gridmagic.check(), pytest.raises(gridmagic.LaunchError, match=r"Write \(4,\)"):
        library.launch(4, (8,), library.zeros(8))


def test_cupy_takes_numpy_integers(cupy):
    library = Cupy(cupy)
    with gridmagic.check() as report:
        library.launch((np.int64(1),), (np.int32(8),), library.zeros(8))
    assert report.launches[0].findings == ()
    assert '"grid": [1, 1, 1]' in report.to_json()


@pytest.mark.no_gpu
def test_a_numpy_integer_runs_on_the_cpu_with_a_warning():
    library = Numba()
    out = library.zeros(8)
    with gridmagic.check() as report:
        library.launch(np.int64(1), 8, out)
    (finding,) = report.launches[0].findings
    assert (finding.code, finding.severity) == ("bad-dimension", "warning")
    assert library.to_host(out).all()


@pytest.mark.gpu
def test_a_numpy_integer_is_refused_only_if_numba_rejects_it():
    bare, checked = Numba(), Numba()
    out = bare.zeros(8)
    try:
        bare.launch(np.int64(1), 8, out)
        rejected = False
    except (TypeError, ValueError):
        rejected = True
    with gridmagic.check(dry_run=True) as report:
        checked.launch(np.int64(1), 8, out)
    assert bool(report.launches[0].errors) == rejected


def test_following_the_advice_on_numpy_integers_works_at_once():
    library = Numba()
    if NumbaKernel(library.kernel).numpy_dimensions == "accepted":
        pytest.skip("this version of Numba takes NumPy's integers")
    out = library.zeros(8)
    with gridmagic.check(strict=True):
        with pytest.raises(gridmagic.LaunchError, match=r"np\.int64\(1\).*Write int"):
            library.launch(np.int64(1), 8, out)
        library.launch(1, 8, out)
    assert library.to_host(out).all()


@pytest.mark.gpu
def test_a_float_is_explained_after_the_equal_int_has_run(cupy):
    library = Cupy(cupy)
    out = library.zeros(8)
    with gridmagic.check():
        library.launch((2,), (8,), out)
        with pytest.raises(gridmagic.LaunchError, match=r"the float 2\.0"):
            library.launch((2.0,), (8,), out)
