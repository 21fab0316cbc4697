import numpy as np
import pytest
from numba import cuda, float32, from_dtype

import gridmagic
from gridmagic.system import driver
from tests.checks.dry import arrays, judged, needs_nvrtc, only, raw
from tests.checks.hungry import GRID_SYNC, many_registers, with_shared

KIB = 1024


def out():
    return arrays().zeros(4096, np.float32)


class TestThreads:
    @needs_nvrtc
    def test_too_many_registers(self):
        launch = judged(many_registers(), 4, 1024, out())
        message = only(launch, "kernel-resources", "warning" if driver.why_no_gpu() else "error")
        needs = launch.resources
        assert 64 < needs.registers <= 128
        assert f"{needs.registers} registers per thread" in message
        assert f"block=({needs.max_threads},)" in message

    @needs_nvrtc
    def test_largest_block_passes(self):
        largest = judged(many_registers(), 4, 32, out()).resources.max_threads
        assert not judged(many_registers(), 4, largest, out()).findings

    @needs_nvrtc
    def test_registers_of_another_architecture_are_no_certainty(self):
        launch = judged(many_registers(), 4, 1024, out(), device="sm_88")
        assert "as compiled here" in only(launch, "kernel-resources", "warning")

    @pytest.mark.parametrize("block", [100, (10, 10)])
    @needs_nvrtc
    def test_launch_bounds(self, cupy, block):
        code = 'extern "C" __global__ void __launch_bounds__(64) k(float* a) { *a = 1; }'
        launch = judged(cupy.RawKernel(code, "k"), 1, block, out())
        assert "launch bounds allow 64" in only(launch, "kernel-resources", "error")

    def test_within_launch_bounds(self, cupy):
        code = 'extern "C" __global__ void __launch_bounds__(64) k(float* a) { *a = 1; }'
        assert not judged(cupy.RawKernel(code, "k"), 1, (8, 8), out()).findings

    @pytest.mark.parametrize(("threads", "codes"), [(64, []), (100, ["kernel-resources"])])
    def test_numba_launch_bounds(self, threads, codes):
        pytest.importorskip("numba_cuda", reason="plain Numba has no launch bounds")

        @cuda.jit(launch_bounds=64)
        def bounded(a):
            a[0] = 1

        assert [found.code for found in judged(bounded, 1, threads, np.zeros(1)).errors] == codes


class TestSharedMemory:
    def test_dynamic_needs_an_opt_in(self):
        launch = judged(with_shared(0), 1, 32, out(), shared_mem=96 * KIB, device="H100")
        message = only(launch, "shared-memory", "error")
        assert "limit is 49,152" in message
        assert "kernel.max_dynamic_shared_size_bytes = 98304" in message

    def test_no_opt_in_is_offered_where_the_device_has_no_room(self):
        launch = judged(with_shared(0), 1, 32, out(), shared_mem=96 * KIB, device="T4")
        message = only(launch, "shared-memory", "error")
        assert "the T4 allows 49,152, or 65,536" in message
        assert "max_dynamic" not in message

    @pytest.mark.parametrize("device", [None, "T4", "A100", "H100", "sm_120"])
    @needs_nvrtc
    def test_static_part_counts(self, device):
        launch = judged(with_shared(256), 1, 32, out(), shared_mem=48 * KIB, device=device)
        assert "49,152 dynamic and 1,024 static" in only(launch, "shared-memory", "error")

    @pytest.mark.parametrize("device", [None, "T4", "H100", "B200"])
    @pytest.mark.parametrize("floats", [0, 256])
    @needs_nvrtc
    def test_exactly_the_limit(self, device, floats):
        dynamic = 48 * KIB - 4 * floats
        launch = judged(with_shared(floats), 1, 32, out(), shared_mem=dynamic, device=device)
        assert not launch.findings
        assert launch.resources.static_shared == 4 * floats

    def test_opting_in(self):
        kernel = with_shared(8)
        with gridmagic.check(dry_run=True) as report:
            kernel.max_dynamic_shared_size_bytes = 60 * KIB
            kernel((1,), (32,), (out(),), shared_mem=60 * KIB)
        assert not report.launches[0].findings

    @needs_nvrtc
    def test_opt_in_that_another_device_cannot_honour(self):
        kernel = with_shared(2048)
        with gridmagic.check(dry_run=True, device="T4") as report:
            kernel.max_dynamic_shared_size_bytes = 60 * KIB
            kernel((1,), (32,), (out(),), shared_mem=60 * KIB)
        assert "65,536" in only(report.launches[0], "shared-memory", "error")

    def test_negative(self, library):
        launch = judged(library.kernel, 1, 8, library.zeros(8), 8, shared_mem=-1)
        assert "negative" in only(launch, "shared-memory", "error")

    @pytest.mark.parametrize(("size", "codes"), [(48 * KIB, []), (48 * KIB + 1, ["shared-memory"])])
    def test_numba_dynamic(self, size, codes):
        @cuda.jit
        def spread(a):
            a[0] = cuda.shared.array(0, float32)[1]

        launch = judged(spread, 1, 32, np.zeros(1), shared_mem=size)
        assert [found.code for found in launch.errors] == codes

    def test_numba_static_part_counts(self):
        side = 16

        @cuda.jit
        def tiled(a):
            tile = cuda.shared.array(shape=(side, side), dtype=float32)
            tile[cuda.threadIdx.x, 0] = a[0]
            cuda.syncthreads()
            a[1] = tile[int(a[2]), 0]

        launch = judged(tiled, 1, 16, np.zeros(3), shared_mem=48 * KIB)
        message = only(launch, "shared-memory", "warning" if driver.why_no_gpu() else "error")
        assert "1,024 static" in message

    def test_numba_array_of_records(self):
        record = from_dtype(np.dtype("i4,f4"))

        @cuda.jit
        def staged(a):
            a[0] = cuda.shared.array(4, record).size

        assert not judged(staged, 1, 1, np.zeros(1)).findings


class TestCooperative:
    @staticmethod
    def kernel():
        return raw("float* a", *GRID_SYNC, enable_cooperative_groups=True)

    def test_more_blocks_than_fit(self):
        message = only(
            judged(self.kernel(), 161, 256, out(), device="T4"), "cooperative-limit", "error"
        )
        assert "160 of these (4 on each of 40 multiprocessors)" in message
        assert "CuPy alone would shrink" in message

    def test_as_many_as_fit(self):
        assert not judged(self.kernel(), 160, 256, out(), device="T4").findings

    def test_architecture_alone_sets_no_limit(self):
        assert not judged(self.kernel(), 10**5, 256, out(), device="sm_75").findings

    @pytest.mark.parametrize(("blocks", "codes"), [(40, []), (41, ["cooperative-limit"])])
    def test_numba(self, blocks, codes):
        @cuda.jit
        def together(a):
            cuda.cg.this_grid().sync()
            a[0] = 1

        launch = judged(together, blocks, 1024, np.zeros(1), device="T4")
        assert [found.code for found in launch.errors] == codes


@pytest.mark.parametrize("grid", [(0,), (1, 70_000, 70_000, 1)])
def test_launch_that_the_numbers_settle_compiles_nothing(grid):
    launch = judged(raw("float* a", "does_not_compile();"), grid, 32, out()[:0])
    assert launch.resources is None
