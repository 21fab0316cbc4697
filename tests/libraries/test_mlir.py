"""numba-cuda-mlir: dry runs anywhere that it is installed, and real launches on a GPU."""

import numpy as np
import pytest

import gridmagic
from gridmagic.fusion import DeclinedError
from tests.launchers import Mlir

OFFSET = 1


@pytest.fixture
def lib():
    return Mlir()


def dry(launch, **options):
    with gridmagic.check(dry_run=True, **options) as report:
        launch()
    (entry,) = report.launches
    return entry


@pytest.mark.parametrize(
    ("grid", "block", "expected"),
    [
        (2, 32, []),
        (1, 32, ["uncovered"]),
        ((2, 70_000), 32, ["grid-limit"]),
        (1, 2048, ["block-limit"]),
        (0, 32, ["empty-grid"]),
        (1.5, 32, ["bad-dimension"]),
        (-1, 32, ["bad-dimension"]),
        (np.int64(2), 32, ["bad-dimension"]),
        (2**32 + 5, 32, ["grid-limit"]),
    ],
)
def test_a_dry_run_judges_and_launches_nothing(lib, grid, block, expected):
    cuda = lib.cuda

    @cuda.jit
    def fill(out):
        i = cuda.grid(1)
        if i < out.size:
            out[i] = 1

    out = lib.zeros(64)
    entry = dry(lambda: fill[grid, block](out))
    assert [finding.code for finding in entry.findings] == expected
    assert (entry.library, entry.site.file) == ("numba-cuda-mlir", __file__)
    assert not lib.to_host(out).any()


def test_forall_and_a_kernel_configured_earlier_are_held_back(lib):
    out, earlier = lib.zeros(64), lib.kernel[2, 32]
    for launch in (lambda: earlier(out, 64), lambda: lib.kernel.forall(64, 32)(out, 64)):
        entry = dry(launch)
        assert (entry.grid, entry.site.file) == ((2, 1, 1), __file__)
        assert entry.arguments[0].axes == ("x",)
    assert not lib.to_host(out).any()


def test_a_dry_run_fuses(lib):
    entry = dry(lambda: lib.launch((1, 70_000), 8, lib.zeros(8)), fuse=True)
    assert [finding.severity for finding in entry.findings] == ["note"]


@pytest.mark.no_gpu
def test_without_a_gpu_a_real_launch_is_refused_with_the_way_out(lib):
    with gridmagic.check(), pytest.raises(gridmagic.LaunchError, match="Use a dry run"):
        lib.launch(1, 8, lib.zeros(8))


@pytest.mark.gpu
def test_a_fused_kernel_sees_the_grid_as_written(lib):
    cuda = lib.cuda

    @cuda.jit(device=True)
    def row():
        return cuda.blockIdx.y

    @cuda.jit
    def place(out):
        x, y, z = cuda.grid(3)
        out[z, y, x] = x + 10 * row() + cuda.gridDim.y * z + cuda.gridsize(1) + OFFSET

    z, y, x = np.ogrid[:2, :70_000, :6]
    expected = x + 10 * y + 70_000 * z + 6 + OFFSET
    inside, outside = lib.zeros(expected.shape), lib.zeros(expected.shape)
    with gridmagic.check(fuse=True) as report:
        place[(3, 70_000, 2), 2](inside)
    gridmagic.fuse(place)[(3, 70_000, 2), 2](outside)
    assert [launch.outcome for launch in report.launches] == ["fused"]
    np.testing.assert_array_equal(lib.to_host(inside), expected)
    np.testing.assert_array_equal(lib.to_host(outside), expected)

    place[1, 1](inside)
    with pytest.raises(DeclinedError, match="OFFSET may have had another value"):
        gridmagic.fuse(place)


@pytest.mark.gpu
def test_it_opts_in_to_more_shared_memory_by_itself(lib):
    out = lib.zeros(8)
    with gridmagic.check():
        lib.kernel[1, 8, 0, 60_000](out, 8)
    assert lib.to_host(out).all()
