"""One table of faulty kernels, which runs on the GPU where there is one, and else in CPU mode."""

import numpy as np
import pytest
from numba import cuda

import gridmagic
from tests.libraries.guarded.faulty import BLOCK, CUDA, GRID, NUMBA

CASES = [("numba", name) for name in NUMBA] + [("cupy", name) for name in CUDA]


def launcher(request, library, name):
    """Return a function that makes the launch, its arrays' neighbours, and what is expected."""
    if library == "numba":
        function, *expected = NUMBA[name]
        memory = cuda.to_device(np.zeros(1000, np.float32))
        a, m = memory[:100], cuda.to_device(np.zeros((6, 10), np.float32))
        kernel = cuda.jit(function)
        return lambda: kernel[GRID, BLOCK](a, m), lambda: memory.copy_to_host()[100:], *expected
    cupy = request.getfixturevalue("cupy")
    source, *expected = CUDA[name]
    a, after, m = (cupy.zeros(shape, np.float32) for shape in (100, 100, (6, 10)))
    kernel = cupy.RawKernel(source, "k")
    return lambda: kernel((GRID,), (BLOCK,), (a, m)), after.get, *expected


def out_of_bounds(report):
    found = [each for launch in report.launches for each in launch.errors]
    assert {each.code for each in found} == {"out-of-bounds"}
    return found[0]


@pytest.mark.parametrize("keep_going", [False, True])
@pytest.mark.parametrize(("library", "name"), CASES)
def test_finding_names_the_lowest_thread(request, library, name, keep_going):
    if keep_going and name == "search_that_never_ends":
        pytest.skip("it reads 0 for ever, and only a GPU ends it")
    launch, neighbours, element, (thread, block) = launcher(request, library, name)
    with gridmagic.check(keep_going=keep_going) as report:
        for _ in range(2):  # A launch that was stopped is stopped again.
            if keep_going:
                launch()
            else:
                with pytest.raises(gridmagic.LaunchError, match="out-of-bounds"):
                    launch()
    finding = out_of_bounds(report)
    assert finding.message.startswith(f"{element} is out of bounds")
    assert f"`, in thread {thread} of block {block}." in finding.message
    assert finding.culprits[0].thread == (thread, 0, 0)
    assert {entry.outcome for entry in report.launches} == {"ran" if keep_going else "refused"}
    assert not neighbours().any()


def test_negative_index_wraps_and_is_a_warning_unless_it_is_meant():
    @cuda.jit
    def shift(out, a):
        i = cuda.grid(1)
        out[i] = a[i - 1] + a[-1]

    a, out = np.arange(8.0), np.zeros(8)
    with gridmagic.check() as report:
        shift[2, 4](cuda_out := cuda.to_device(out), cuda.to_device(a))
    (finding,) = report.launches[0].findings
    assert (finding.code, finding.severity) == ("negative-index", "warning")
    assert finding.message.startswith("a[-1] wraps around to a[7]")
    assert cuda_out.copy_to_host().tolist() == (np.roll(a, 1) + 7).tolist()


def test_keep_going_reads_zero_in_every_repeat():
    @cuda.jit
    def add_next(out, a):
        i = cuda.grid(1)
        out[i] += a[i + 1] + 1

    a, out = cuda.to_device(np.ones(8)), cuda.to_device(np.zeros(8))
    with gridmagic.check(keep_going=True) as report:
        for _ in range(20):
            add_next[1, 8](out, a)
    assert out.copy_to_host().tolist() == [40] * 7 + [20]
    assert out_of_bounds(report).message.startswith("a[8] is out of bounds")
    assert sum(entry.count for entry in report.launches) == 20


def test_fused_launch_names_the_block_as_written(guarded_library):
    source = """extern "C" __global__ void k(float* out, long long n) {
        if (blockIdx.y >= 69999) out[blockIdx.y + blockIdx.x] = 1;
    }"""

    library, names = guarded_library, getattr(guarded_library, "jit", cuda)

    def k(out, n):
        if names.blockIdx.y >= 69999:
            out[names.blockIdx.y + names.blockIdx.x] = 1

    library.kernel = (
        library.jitted(k) if hasattr(library, "jitted") else library.compiled(source, "k")
    )
    refused = pytest.raises(gridmagic.LaunchError, match=r"out\[70000\].* block \(1, 69999\)")
    with refused, gridmagic.check(fuse=True):
        library.launch((2, 70000), (1,), library.zeros(70000))
