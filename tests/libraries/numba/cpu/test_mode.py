"""Numba's host API in CPU mode. Most of this holds on a GPU too, and runs there."""

import subprocess
import sys
import textwrap

import numpy as np
import pytest
from numba import cuda, guvectorize, vectorize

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


def test_unknown_internals_turn_it_off_with_a_message():
    with Kernel() as fresh:
        fresh.ok("from numba.cuda.cudadrv import devices\ndel devices._runtime")
        reply = fresh.ok("import gridmagic\ngridmagic.use_cpu()")
        assert "CPU mode is off: gridmagic does not recognise this version" in reply.stderr
        assert not fresh.value("gridmagic.libraries.numba.cpu.is_on()")
