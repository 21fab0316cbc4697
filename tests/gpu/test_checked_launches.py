"""What only real launches show of the checks and of their cached verdicts."""

import threading

import numpy as np
import pytest
from numba import cuda

import gridmagic
from gridmagic.system import driver
from tests.checks.dry import judged, raw
from tests.checks.hungry import with_shared


def test_limit_lowered_behind_cupys_back_is_explained(cupy):
    kernel, out = with_shared(40), cupy.zeros(8, np.float32)
    attribute = cupy.cuda.driver.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES

    def launch(limit):
        cupy.cuda.driver.funcSetAttribute(kernel.kernel.ptr, attribute, limit)
        kernel((1,), (32,), (out,), shared_mem=60_000)

    with gridmagic.check():
        launch(60_000)
        with pytest.raises(gridmagic.LaunchError, match="shared-memory"):
            launch(50_000)


def test_occupancy_is_the_drivers(library):
    if library.name == "numba-cuda-mlir":
        pytest.skip("it is judged by its source alone")
    device = driver.current_device()
    launch = judged(library.kernel, 1, 512, library.zeros(8), 8)
    assert launch.resources.blocks_per_multiprocessor == device.threads_per_multiprocessor // 512


def test_first_cuda_call_of_a_thread(library):
    if library.name in ("cuda.core", "numba-cuda-mlir"):
        pytest.skip("the one wants set_current() in each thread; the other has no resources")
    out = library.zeros(8)
    library.launch((1,), (8,), out)
    with gridmagic.check() as report:
        thread = threading.Thread(target=library.launch, args=((1,), (8,), out))
        thread.start()
        thread.join()
    (launch,) = report.launches
    assert launch.remarks == ()
    assert launch.resources.blocks_per_multiprocessor > 0


def test_numba_compiles_once():
    @cuda.jit
    def fill(a):
        a[0] = 1

    with gridmagic.check():
        fill[1, 1](cuda.device_array(1))
    assert sum(fill.stats.cache_misses.values()) == 1


def test_numba_typing_error_is_numbas_own():
    @cuda.jit
    def broken(a):
        a[0] = a.no_such_attribute

    with gridmagic.check() as report, pytest.raises(Exception, match="no_such_attribute"):
        broken[1, 1](cuda.device_array(1))
    assert not any("Not checked" in remark for remark in report.launches[0].remarks)


def test_compile_error_is_cupys_own(cupy):
    with gridmagic.check(), pytest.raises(cupy.cuda.compiler.CompileException, match="nonsense"):
        raw("int n", "nonsense;")((1,), (1,), (1,))


def test_texture_passes(cupy):
    from cupy.cuda import runtime, texture

    data = cupy.arange(8, dtype=np.float32)
    channel = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
    resource = texture.ResourceDescriptor(
        runtime.cudaResourceTypeLinear, arr=data, chDesc=channel, sizeInBytes=data.nbytes
    )
    reading = texture.TextureDescriptor(readMode=runtime.cudaReadModeElementType)
    kernel = raw("cudaTextureObject_t t, float* out", "*out = tex1Dfetch<float>(t, 3);")
    out = cupy.zeros(1, np.float32)
    with gridmagic.check() as report:
        kernel((1,), (1,), (texture.TextureObject(resource, reading), out))
    assert out.item() == 3
    assert not report.launches[0].findings
