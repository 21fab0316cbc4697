"""What a guarded copy must leave as it was, and when one is used."""

import gc
import timeit
import weakref

import numpy as np
import pytest
from numba import cuda

import gridmagic
from gridmagic.core import guarding
from tests.libraries.guarded import expressions, faulty

WAITS = """
extern "C" __global__ void wait(volatile int* flag, int* out, int index) {
    long long start = clock64();
    while (!flag[0] && clock64() - start < 12000000000LL) {}  // Some seconds at the most.
    out[index] = flag[0];
}
extern "C" __global__ void release(int* flag) { flag[0] = 1; }
"""


def bounds(entry):
    return next(aspect for aspect in entry.checked if aspect.topic == "bounds")


def raw(cupy, body, before="", parameters="float* a", **options):
    return cupy.RawKernel(
        f'{before}\nextern "C" __global__ void k({parameters}) {{ {body} }}', "k", **options
    )


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("language", ["numba", "cuda"])
def test_floats_round_as_in_the_original(cupy, language, seed):
    chance, size = np.random.default_rng(seed), expressions.THREADS
    a, b = cupy.asarray(chance.normal(size=(2, size + expressions.MARGIN)), np.float32)
    order = cupy.asarray(chance.permutation(size), np.int32)
    if language == "numba":
        kernel = expressions.in_numba(seed)[1, size]
    else:
        compiled = cupy.RawKernel(expressions.in_cuda(seed), "k")

        def kernel(*args):
            compiled((1,), (size,), args)

    def result():
        kernel(out := cupy.zeros(4 * size, np.float32), a, b, order, np.int32(7))
        return out.get().tobytes()

    for keep_going in (False, True):
        with gridmagic.check(keep_going=keep_going) as report:
            assert result() == result()  # The guarded copy, and then the original.
        aspect = bounds(report.launches[0])
        assert aspect.checked == "yes" or "round" in aspect.note


def test_first_launch_of_each_shape_is_guarded_up_to_a_limit(guarded_library):
    def launch(size, claimed):
        guarded_library.launch((1,), (128,), guarded_library.zeros(size), claimed)

    with gridmagic.check():
        launch(100, 100)
        launch(100, 101)  # A repeat. It stays within the allocator's padding.
        with pytest.raises(gridmagic.LaunchError, match=r"out(\.flat)?\[99\] is out of bounds"):
            launch(99, 100)
    with gridmagic.check(bounds="all"):
        launch(100, 100)
        with pytest.raises(gridmagic.LaunchError, match="out-of-bounds"):
            launch(100, 101)
    with gridmagic.check(bounds="off") as report:
        launch(100, 101)
    assert bounds(report.launches[0]).checked == "no"
    with gridmagic.check() as report:
        for size in range(1, 100):
            launch(size, size)
    assert f"over {guarding.MAX_LOOKS} times" in bounds(report.launches[0]).note


def test_installed_package_is_guarded_only_on_request(guarded_library, run_file):
    names = {"kernel": guarded_library.kernel, "out": guarded_library.zeros(32)}
    for option, checked in [("first", "no"), ("all", "yes")]:
        with gridmagic.check(bounds=option) as report:
            run_file(guarded_library.source((1,), (32,)), "site-packages", **names)
        assert bounds(report.launches[0]).checked == checked


def test_timeit_measures_the_original(guarded_library):
    out = guarded_library.zeros(32)
    with gridmagic.check(bounds="all") as report:
        timeit.repeat(lambda: guarded_library.launch((1,), (32,), out), number=3, repeat=2)
    assert "%timeit" in bounds(report.launches[0]).note
    with gridmagic.check() as report:
        timeit.timeit(lambda: guarded_library.launch((1,), (32,), out), number=3)
    assert "its first launch was guarded" in report.launches[0].remarks[0]


def test_no_array_is_kept(guarded_library):
    out = guarded_library.zeros(32)
    with gridmagic.check() as report:
        guarded_library.launch((1,), (32,), out)
        alive = weakref.ref(out)
        del out
        gc.collect()
        assert alive() is None
    assert bounds(report.launches[0]).checked == "yes"


def test_module_variables_and_attributes_are_the_originals(cupy):
    module = cupy.RawModule(
        code="""__constant__ float scale[2]; __device__ int calls;
        extern "C" __global__ void k(float* a) {
            extern __shared__ float tile[];
            static int own;
            tile[20000] = scale[1]; __syncthreads();
            a[0] = tile[20000 + threadIdx.x] * ++calls; a[1] = ++own;
        }"""
    )
    kernel, a = module.get_function("k"), cupy.zeros(2, np.float32)
    kernel.max_dynamic_shared_size_bytes = 90_000
    cupy.ndarray(2, np.float32, module.get_global("scale"))[:] = 5
    kernel((1,), (1,), (a,), shared_mem=90_000)
    with gridmagic.check() as report:
        kernel((1,), (1,), (a,), shared_mem=90_000)
    assert a.tolist() == [10, 2]
    kernel((1,), (1,), (a,), shared_mem=90_000)
    assert a.tolist() == [15, 3]
    assert bounds(report.launches[0]).checked == "yes", bounds(report.launches[0]).note


def test_view_may_reach_into_its_base(cupy):
    kernel, base = raw(cupy, "a[i] = 1;", parameters="float* a, int i"), cupy.zeros(100, np.float32)
    with gridmagic.check(bounds="all"):
        for index in (-10, 89):
            kernel((1,), (1,), (base[10:20], np.int32(index)))
        with pytest.raises(gridmagic.LaunchError, match=r"a\[90\] is out of bounds"):
            kernel((1,), (1,), (base[10:20], np.int32(90)))
    assert base.nonzero()[0].tolist() == [0, 99]


def test_table_of_pointers_runs_unchecked_and_says_so(cupy):
    a = cupy.zeros(4, np.float32)
    table = cupy.asarray([a.data.ptr], np.uint64)
    with gridmagic.check() as report:
        raw(cupy, "rows[0][threadIdx.x] = 1;", parameters="float** rows")((1,), (4,), (table,))
    assert a.tolist() == [1] * 4
    assert bounds(report.launches[0]).checked == "partly"


def test_atomic_on_the_last_half_is_no_fault(cupy):
    body = """unsigned* word = (unsigned*)((char*)(a + i) - ((size_t)(a + i) & 2));
        atomicOr(word, 1u << 8 * ((size_t)(a + i) & 2));"""
    a = cupy.zeros(3, np.uint16)
    with gridmagic.check():
        raw(cupy, body, parameters="unsigned short* a, int i")((1,), (1,), (a, np.int32(2)))
    assert a.tolist() == [0, 0, 1]


def test_binary_runs_as_it_is(cupy, tmp_path):
    from gridmagic.libraries.cupy.nvrtc import CudaProgram
    from gridmagic.system import driver

    program = CudaProgram.of(raw(cupy, "a[0] = 1;"))
    path = tmp_path / "k.cubin"
    path.write_bytes(program.cubin(driver.current_device().compute_capability).data)
    a = cupy.zeros(1, np.float32)
    with gridmagic.check() as report:
        cupy.RawModule(path=str(path)).get_function("k")((1,), (1,), (a,))
    assert a.tolist() == [1]
    assert "binary" in bounds(report.launches[0]).note


def test_captured_graph_holds_the_original(cupy):
    kernel, a = raw(cupy, "a[0] += 1;"), cupy.zeros(1, np.float32)
    kernel.compile()
    with gridmagic.check() as report, cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        kernel((1,), (1,), (a,))
        graph = stream.end_capture()
    for _ in range(2):
        graph.launch()
    assert a.tolist() == [2]
    assert "graph" in bounds(report.launches[0]).note


def test_changed_global_array_is_not_compiled_in_afresh():
    table = np.ones(4)

    @cuda.jit
    def look_up(out):
        out[0] = table[cuda.threadIdx.x]

    look_up[1, 1](out := cuda.to_device(np.zeros(1)))
    table[:] = 2
    with gridmagic.check() as report:
        look_up[1, 1](out)
    assert out[0] == 1
    assert "no longer compiles to the same code" in bounds(report.launches[0]).note


def test_bad_index_does_not_hang_a_grid_barrier(cupy):
    body = "a[blockIdx.x] = 1; cooperative_groups::this_grid().sync(); a[0] = 2;"
    kernel = raw(cupy, body, "#include <cooperative_groups.h>", enable_cooperative_groups=True)
    a = cupy.zeros(3, np.float32)
    with pytest.raises(gridmagic.LaunchError, match=r"a\[3\]"), gridmagic.check():
        kernel((4,), (1,), (a,))
    assert a.tolist() == [2, 1, 1]


@pytest.mark.parametrize("index", [0, 1])
def test_kernel_may_wait_for_a_later_launch(cupy, index):
    module = cupy.RawModule(code=f"{WAITS} // {index}")
    wait, release = map(module.get_function, ["wait", "release"])
    flag, out = cupy.zeros(1, np.int32), cupy.zeros(1, np.int32)
    first, second = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
    release((1,), (1,), (cupy.zeros(1, np.int32),))
    cupy.cuda.Device().synchronize()
    raised = False
    try:
        with gridmagic.check() as report:
            wait((1,), (1,), (flag, out, np.int32(index)), stream=first)
            release((1,), (1,), (flag,), stream=second)
    except gridmagic.LaunchError as error:
        raised = "out[1] is out of bounds" in str(error)
    assert (raised, out.tolist()) == ((True, [0]) if index else (False, [1]))
    assert bounds(report.launches[0]).checked == "yes"


def test_unguarded_kernel_may_wait_for_a_first_launch(cupy):
    module = cupy.RawModule(code=f"{WAITS} // unguarded")
    wait, release = map(module.get_function, ["wait", "release"])
    flag, out = cupy.zeros(1, np.int32), cupy.zeros(1, np.int32)
    first, second = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
    release((1,), (1,), (cupy.zeros(1, np.int32),))
    cupy.cuda.Device().synchronize()
    wait((1,), (1,), (flag, out, np.int32(0)), stream=first)
    with gridmagic.check():
        release((1,), (1,), (flag,), stream=second)
    first.synchronize()
    assert out.tolist() == [1]


def test_search_that_reads_zero_for_ever_is_ended(cupy):
    a, m = cupy.zeros(100, np.float32), cupy.zeros(1, np.float32)
    with gridmagic.check(keep_going=True) as report:
        cupy.RawKernel(faulty.CUDA["search_that_never_ends"][0], "k")((1,), (1,), (a, m))
    assert report.launches[0].errors[0].code == "out-of-bounds"
    assert "were ended" in report.launches[0].remarks[-1]


def test_record_that_does_not_exist_is_not_written():
    from numba.cuda import random

    @cuda.jit
    def draw(states, out):
        out[cuda.grid(1)] = random.xoroshiro128p_uniform_float32(states, cuda.grid(1))

    states, out = random.create_xoroshiro128p_states(8, seed=1), cuda.to_device(np.zeros(32))
    with gridmagic.check(keep_going=True) as report:
        draw[1, 32](states, out)
    assert report.launches[0].errors[0].message.startswith("states[8] is out of bounds")
    assert out.copy_to_host()[:8].all()


def test_late_verdict_fails_the_cell(cupy, kernel):
    kernel.ok(f"import cupy\nwait = cupy.RawKernel({WAITS.replace('12000', '3000')!r}, 'wait')")
    reply = kernel.run(
        "%%gridcheck\nflag = cupy.zeros(1, np.int32)\nwait((1,), (1,), (flag, flag, np.int32(1)))"
    )
    assert "out[1] is out of bounds" in str(reply)
    assert kernel.report()["launches"][0]["outcome"] == "refused"
