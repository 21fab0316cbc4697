"""Numba's host API in CPU mode. Most of this holds on a GPU too, and runs there."""

import subprocess
import sys
import textwrap

import numpy as np
import pytest
from numba import cuda, guvectorize, vectorize

import gridmagic
from tests.kernels import ROOT, Kernel


@cuda.jit
def double(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] *= 2


def test_a_device_array_is_a_copy():
    host = np.ones(4)
    device = cuda.to_device(host)
    double[1, 4](device)
    assert (host.sum(), device.copy_to_host().sum()) == (4, 8)


def test_a_slice_of_a_device_array_is_a_view():
    device = cuda.to_device(np.ones((2, 3)))
    double[1, 2](device[:, 1])
    device[1, 2:] = 7
    assert device.copy_to_host().tolist() == [[1, 2, 1], [1, 2, 7]]


def test_a_record_argument_is_written_back():
    @cuda.jit
    def kernel(record):
        record.x = 5

    records = np.zeros(2, np.dtype([("x", "i8")], align=True))
    kernel[1, 1](records[1])
    assert records["x"].tolist() == [0, 5]


def test_an_in_argument_is_not_written_back():
    host = np.ones(4)
    double[1, 4](cuda.In(host))
    assert host.sum() == 4


@pytest.mark.no_gpu
@pytest.mark.parametrize("allocator", ["pinned_array", "mapped_array", "managed_array"])
def test_page_locked_and_managed_arrays(allocator):
    a = getattr(cuda, allocator)(4)
    a[:] = 1
    double[1, 4](a)
    cuda.synchronize()
    assert np.asarray(a).tolist() == [2] * 4


def test_a_mapped_host_array_is_shared():
    host = np.ones(4)
    with cuda.mapped(host) as device:
        double[1, 4](device)
        cuda.synchronize()
    assert host.sum() == 8


def test_streams_and_events():
    stream, start, end = cuda.stream(), cuda.event(), cuda.event()
    with stream.auto_synchronize():
        device = cuda.to_device(np.ones(4), stream=stream)
        start.record(stream)
        double[1, 4, stream](device)
        end.record(stream)
        result = device.copy_to_host(stream=stream)
    assert result.sum() == 8
    assert cuda.event_elapsed_time(start, end) == start.elapsed_time(end) > 0


def test_the_device_answers_for_itself(capsys):
    with cuda.gpus[0]:
        assert cuda.get_current_device().MAX_THREADS_PER_BLOCK == 1024
    assert cuda.is_available()
    assert cuda.detect()
    assert "Compute Capability" in capsys.readouterr().out


def test_the_attributes_that_courses_print():
    device = cuda.get_current_device()
    peak = 2e3 * device.MEMORY_CLOCK_RATE * device.GLOBAL_MEMORY_BUS_WIDTH / 8
    assert 1e11 < peak < 1e13
    assert 500_000 < device.CLOCK_RATE < 4_000_000
    assert device.L2_CACHE_SIZE >= 2**20


def shares_20_kib():
    cuda.shared.array(5120, np.float32)[0] = 1
    cuda.cg.this_grid().sync()


@pytest.mark.no_gpu
def test_occupancy_calls():
    function = cuda.jit("void()")(shares_20_kib).overloads[()]._codelibrary.get_cufunc()
    context = cuda.current_context()
    assert context.get_active_blocks_per_multiprocessor(function, 64, 0) == 3
    assert context.get_active_blocks_per_multiprocessor(function, 64, 8192) == 2
    assert context.get_max_potential_block_size(function, 0, 0, 0) == (40, 1024)
    assert context.get_max_potential_block_size(function, 0, 0, 640) == (80, 512)


@pytest.mark.parametrize(("block", "shared_mem"), [(33, 0), (330, 0), (32, 8192)])
def test_the_most_cooperative_blocks_are_those_that_the_check_allows(block, shared_mem):
    kernel = cuda.jit("void()")(shares_20_kib)
    most = kernel.overloads[()].max_cooperative_grid_blocks(block, shared_mem)
    with gridmagic.check(dry_run=True) as report:
        kernel[most, block, 0, shared_mem]()
        kernel[most + 1, block, 0, shared_mem]()
    codes = [[finding.code for finding in launch.findings] for launch in report.launches]
    assert codes == [[], ["cooperative-limit"]]


def test_forall():
    a = np.ones(1000)
    double.forall(a.size)(a)
    assert a.sum() == 2000


def test_reduce():
    assert cuda.reduce(lambda a, b: a + b)(np.arange(1000)) == 499_500


def test_vectorize():
    @vectorize(["float32(float32)"], target="cuda")
    def square(x):
        return x * x

    assert square(np.arange(4, dtype=np.float32)).tolist() == [0, 1, 4, 9]


def test_guvectorize():
    @guvectorize(["void(int64[:], int64[:])"], "(n)->()", target="cuda")
    def total(row, out):
        out[0] = row[0] + row[1]

    assert total(np.arange(4).reshape(2, 2)).tolist() == [1, 5]


def test_a_device_functions_signature_converts_its_arguments():
    truncated = cuda.jit("int32(int32)", device=True)(lambda x: x)

    @cuda.jit
    def kernel(a):
        a[0] = truncated(a[0])

    a = np.array([2.75])
    kernel[1, 1](a)
    assert a[0] == 2


def test_ptx_can_still_be_compiled(nvvm):
    stated = cuda.jit("int32(int32)", device=True)(lambda x: x + 12345)

    def kernel(a):
        a[0] = stated(a[0])

    assert "12345" in cuda.compile_ptx(kernel, "void(int32[:])", cc=(7, 5))[0]


def run_python(script):
    subprocess.run(
        [sys.executable, "-W", "error::UserWarning", "-c", textwrap.dedent(script)],
        check=True,
        cwd=ROOT,
    )


@pytest.mark.no_gpu
def test_names_and_kernels_from_before_follow_and_stop_undoes_everything():
    run_python("""
        import numpy as np, pytest, gridmagic
        from numba.cuda import dispatcher, grid, is_available, jit, to_device

        @jit
        def kernel(a):
            a[grid(1)] = 1

        before = dict(vars(dispatcher.CUDADispatcher))
        gridmagic.use_cpu()
        kernel[1, 2](a := to_device(np.zeros(2)))
        assert is_available() and a.copy_to_host().all()
        gridmagic.core.cpu_mode.stop()
        assert before == vars(dispatcher.CUDADispatcher)
        assert not is_available() and not kernel.overloads
        with pytest.raises(Exception, match="(?i)cuda|driver"):
            to_device(np.zeros(2))
    """)


@pytest.mark.no_gpu
def test_signatures_outlast_a_reload_of_the_extension():
    with Kernel() as fresh:
        fresh.ok("%load_ext gridmagic\nimport numpy as np\nfrom numba import cuda")
        fresh.ok(
            "@cuda.jit('void(int64[:], uint8)')\ndef store(a, x): a[0] = x\n"
            "@cuda.jit(['void(int64[:], int8)'])\ndef listed(a, x): a[1] = x\n"
            "@cuda.jit('int64(uint8)', device=True)\ndef narrow(x): return x\n"
            "@cuda.jit\ndef calls(a, x): a[2] = narrow(x)"
        )
        fresh.ok("%unload_ext gridmagic")
        fresh.ok("try: store[1, 1]\nexcept Exception: pass")  # There is no GPU to compile for.
        fresh.ok("%load_ext gridmagic\n%reload_ext gridmagic\na = np.zeros(3, np.int64)")
        fresh.ok("for kernel in store, listed, calls: kernel[1, 1](a, 300)")
        assert fresh.value("a.tolist()") == [44] * 3


@pytest.mark.gpu
def test_signatures_from_cpu_mode_hold_on_a_gpu():
    run_python("""
        import numpy as np, gridmagic
        from numba import cuda

        cuda.dispatcher.config.CUDA_LOW_OCCUPANCY_WARNINGS = 0
        gridmagic.use_cpu()
        narrow = cuda.jit("int64(uint8)", device=True)(lambda x: x)

        @cuda.jit("void(int64[:], uint16)")
        def kernel(a, x):
            a[0], a[1] = x, narrow(x)

        gridmagic.core.cpu_mode.stop()
        a = cuda.device_array(2, np.int64)
        kernel[1, 1](a, 65_536 + 300)
        assert a.copy_to_host().tolist() == [300, 44]
    """)


def test_a_global_device_array_is_used_in_place():
    if not gridmagic.libraries.numba.cpu.is_on() and not hasattr(cuda, "launchconfig"):
        pytest.skip("this numba-cuda takes no device array as a global")
    table = cuda.to_device(np.array([100], np.uint8))

    @cuda.jit
    def kernel(image):
        image[0] = (image[0] + table[0]) // 2

    image = cuda.to_device(np.array([200], np.uint8))
    with gridmagic.check(trace=True) as report:
        kernel[1, 1](image)
    assert image[0] == 150
    assert report.launches[0].trace is not None


def test_unknown_internals_turn_it_off_with_a_message():
    with Kernel() as fresh:
        fresh.ok("from numba.cuda.cudadrv import devices\ndel devices._runtime")
        reply = fresh.ok("import gridmagic\ngridmagic.use_cpu()")
        assert "CPU mode is off: gridmagic does not recognise this version" in reply.stderr
        assert not fresh.value("gridmagic.libraries.numba.cpu.is_on()")
