import numpy as np
import pytest

import gridmagic
from tests.checks.dry import jitted, judged, only


def findings(library, grid, block=(1,), **options):
    with gridmagic.check(dry_run=True, **options) as report:
        library.launch(grid, block, library.zeros(1))
    return [finding for finding in report.launches[0].findings if finding.code == "grid-limit"]


@pytest.mark.parametrize("grid", [(1, 65_535), (1, 1, 65_535), (2**31 - 1,)])
def test_the_limit_itself_passes(library, grid):
    assert findings(library, grid) == []


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ((1, 65_536), r"grid\.y is 65,536; .* allows 65,535\. Fuse the grid into x \(65,536 bl"),
        ((2, 1, 65_536), r"grid\.z is 65,536; .* allows 65,535\. Fuse .* \(131,072 blocks"),
        ((2**31,), r"grid\.x is 2,147,483,648; .* allows 2,147,483,647\. .*grid-stride loop"),
        ((2**32 + 5,), r"grid\.x is 4,294,967,301"),
    ],
)
def test_past_the_limit_is_refused_with_axis_value_and_limit(library, grid, message):
    out = library.zeros(8)
    with gridmagic.check() as report, pytest.raises(gridmagic.LaunchError, match=message):
        library.launch(grid, (1,), out)
    assert report.launches[0].outcome == "refused"
    assert not library.to_host(out).any()


def test_fusing_does_not_lift_the_limit_on_x(library):
    (finding,) = findings(library, (2**31, 70_000), fuse=True)
    assert finding.severity == "error"


def advice(body, grid=(2, 70_000), block=(16, 16)):
    kernel = jitted(f"x, y = cuda.grid(2)\n{body}" if "[y, x]" in body else body)
    return only(judged(kernel, grid, block, np.zeros((8, 8)), 8), "grid-limit", "error")


def test_a_larger_block_is_offered_to_a_kernel_that_goes_by_its_global_index():
    assert ", or use block=(16, 32) with grid=(2, 35000)." in advice("if y < n:\n    a[y, x] = 1")


def test_an_unguarded_kernel_is_offered_only_the_very_same_threads():
    assert "use block=(16, 32) with grid=(2, 35000)" in advice("a[y, x] = 1")
    assert "block=" not in advice("a[y, x] = 1", grid=(2, 70_001))


@pytest.mark.parametrize(
    "body",
    [
        "tile = cuda.shared.array(16, 'f4')\nif y < n:\n    a[y, x] = tile[cuda.threadIdx.y]",
        "row = cuda.blockIdx.y * 16 + cuda.threadIdx.y\nif row < n:\n    a[row, 0] = 1",
    ],
)
def test_no_larger_block_is_offered_where_the_kernel_needs_its_own(body):
    assert "block=" not in advice(body)


def test_no_larger_block_is_offered_to_a_kernel_that_goes_by_its_block_alone():
    assert "block=" not in advice("a[cuda.blockIdx.y, cuda.threadIdx.x] = 1", block=(8,))


@pytest.mark.parametrize(("grid", "block"), [((2, 70_000), (32, 32)), ((1, 1, 70_000), (1, 1, 64))])
def test_no_larger_block_is_offered_where_none_is_legal(grid, block):
    assert "block=" not in advice("a[y, x] = 1", grid, block)


def test_a_named_device_is_named(library):
    (finding,) = findings(library, (1, 70_000), device="a100")
    assert "the A100 allows" in finding.message
