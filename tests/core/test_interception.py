"""Every way of launching is seen, and the libraries are left as they were."""

import inspect
import pickle
import sys
import threading
import types
from functools import partial

import numpy as np
import pytest
from numba import cuda

import gridmagic
from tests import launchers
from tests.kernels import Kernel
from tests.launchers import MARK, Cupy, Numba


def seen(report):
    return [(launch.grid[0], launch.shared_mem, launch.count) for launch in report.launches]


def test_numba_with_stream_and_shared_memory():
    library, stream = Numba(), cuda.stream()
    out = library.zeros(8)
    with gridmagic.check() as report:
        library.kernel[2, 4, stream, 64](out, 8)
    stream.synchronize()
    assert seen(report) == [(2, 64, 1)]
    assert library.to_host(out).all()


def test_numba_configurations_saved_before_and_during_a_check():
    library = Numba()
    out = library.zeros(8)
    before = library.kernel[1, 8]
    with gridmagic.check() as report:
        during = library.kernel[2, 4]
        before(out, 8)
        during(out, 8)
    after = library.zeros(8)
    during(after, 8)
    assert seen(report) == [(1, 0, 1), (2, 0, 1)]
    assert library.to_host(after).all()


@pytest.mark.parametrize("dry_run", [False, True])
def test_numba_forall_is_seen_at_the_users_line(dry_run):
    library = Numba()
    out = library.zeros(100)
    with gridmagic.check(dry_run=dry_run) as report:
        library.kernel.forall(100, 32)(out, 100)
    assert seen(report) == [(4, 0, 1)]
    assert report.launches[0].site.file == __file__
    assert library.to_host(out).all() != dry_run


def test_a_configuration_that_numba_rejects_fails_as_ever_after_the_check():
    library = Numba()
    with gridmagic.check():
        saved = library.kernel[1.5, 8]
    with pytest.raises(TypeError, match="sequence of integers"):
        saved(library.zeros(8), 8)


@pytest.mark.parametrize("dry_run", [True, False])
def test_launches_on_other_threads_are_all_counted(library, dry_run, request):
    request.addfinalizer(partial(sys.setswitchinterval, sys.getswitchinterval()))
    sys.setswitchinterval(1e-5)  # So that the first launches overlap.
    out = library.zeros(8)

    def work():
        for _ in range(200):
            library.launch((1,), (8,), out)

    with gridmagic.check(dry_run=dry_run) as report:
        threads = [threading.Thread(target=work) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert seen(report) == [(1, 0, 800)]


def test_cupy_by_keyword_and_from_a_module(cupy):
    library = Cupy(cupy)
    out = library.zeros(8)
    with gridmagic.check() as report:
        kernel = cupy.RawModule(code=MARK).get_function("mark")
        kernel(args=(out, 8), block=(4,), grid=(2,), shared_mem=64)
        assert type(kernel) is type(library.kernel) is cupy.RawKernel
        pickle.loads(pickle.dumps(kernel))((1,), (8,), [out, 8])
    assert seen(report) == [(2, 64, 1), (1, 0, 1)]
    assert library.to_host(out).all()


@pytest.mark.gpu
def test_cupy_graph_capture_on_a_stream(cupy):
    library, stream = Cupy(cupy), cupy.cuda.Stream(non_blocking=True)
    out = library.zeros(8)
    cupy.cuda.Device().synchronize()
    with gridmagic.check() as report, stream:
        stream.begin_capture()
        library.launch((1,), (8,), out)
        library.kernel((1,), (8,), (out, 8), stream=stream)
        graph = stream.end_capture()
    assert not out.get().any()
    graph.launch(stream)
    stream.synchronize()
    assert out.get().all()
    assert [launch.outcome for launch in report.launches] == ["ran", "ran"]


@pytest.mark.parametrize("ending", [ValueError, KeyboardInterrupt])
def test_the_libraries_are_as_they_were_afterwards(library, ending):
    if library.name == "cuda.core":
        pytest.skip("its hook is on a function, which test_cuda_core.py sees restored")
    classes = [type(library.kernel)]
    if library.name == "numba":
        classes += [type(library.kernel[1, 1]), type(library.kernel.forall(1))]
    library.zeros(1)

    def state():
        return [(dict(vars(cls)), cls.__flags__ & 1 << 8) for cls in classes]

    before = state()

    def checked():
        with gridmagic.check():
            assert state() != before
            raise ending("stop")

    with pytest.raises(ending, match="stop"):
        checked()
    assert state() == before


NUMBA_CELL = """%%gridcheck
import numpy as np
from numba import cuda

@cuda.jit(device=True)
def twice(x):
    return 2 * x

@cuda.jit
def fill(a):
    a[cuda.grid(1)] = twice(cuda.grid(1))

a = np.zeros(4)
fill[2, 2](a)
fill[0, 2](a[:0])
print(a)
fill[(1, 1, 70000), 2048](a)
"""


@pytest.mark.parametrize("simulator", ["0", "1"])
def test_numba_first_imported_inside_the_cell(simulator):
    with Kernel(NUMBA_ENABLE_CUDASIM=simulator) as kernel:
        kernel.ok("%load_ext gridmagic")
        reply = kernel.run(NUMBA_CELL)
        outcomes = [launch["outcome"] for launch in kernel.report()["launches"]]
    assert reply.stdout == f"{np.arange(0.0, 8, 2)}\n"
    assert outcomes == ["ran", "skipped", "refused"]


def test_cupy_first_imported_inside_the_cell(cupy):
    with Kernel() as kernel:
        kernel.ok("%load_ext gridmagic")
        kernel.ok("%%gridcheck\n'imports nothing'")
        kernel.ok("%%gridcheck\nimport cupy\ncupy.RawKernel('', 'k')((0,), (1,), ())")
        assert kernel.report()["launches"][0]["outcome"] == "skipped"


def test_unknown_internals_are_reported_and_the_other_library_is_still_checked(cupy, monkeypatch):
    library = Cupy(cupy)
    monkeypatch.delattr("numba.cuda.dispatcher.ForAll")
    with gridmagic.check() as report:
        library.launch((0,), (8,), library.zeros(0))
    assert "Launches through numba.cuda were NOT checked" in str(report)
    assert report.launches[0].outcome == "skipped"


def test_a_function_of_any_name_cannot_launch_in_a_dry_run(library):
    def launch_fused(fused_out):
        fused_launches = library.launch
        fused_launches((1,), (8,), fused_out)

    out = library.zeros(8)
    with gridmagic.check(dry_run=True) as report:
        launch_fused(out)
    assert [launch.outcome for launch in report.launches] == ["checked"]
    assert not library.to_host(out).any()


@pytest.mark.parametrize("way", ["call", "bound"])
def test_numbas_other_ways_in_are_checked(way):
    numba = launchers.Numba()
    out, config = numba.zeros(8), numba.kernel[1, 8]
    bound = config.__call__
    modern = "launch_config" in inspect.signature(numba.kernel.call).parameters
    geometry = [config] if modern else [config.griddim, config.blockdim, 0, 0]
    with gridmagic.check(dry_run=True) as report:
        bound(out, 8) if way == "bound" else numba.kernel.call((out, 8), *geometry)
    assert [(one.outcome, one.site.file) for one in report.launches] == [("checked", __file__)]
    assert not numba.to_host(out).any()


def test_another_launcher_that_is_imported_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", types.ModuleType("triton"))
    with gridmagic.check(dry_run=True) as report:
        pass
    assert "Triton is imported. Its launches are neither checked nor held back" in str(report)
    assert not report.needs_attention
