"""Run guarded PTX on the engine, which has bounds checks of its own behind the guard's."""

import ctypes

import numpy as np
import pytest

import gridmagic
from gridmagic.engine import strays
from gridmagic.languages.cuda import compilers
from gridmagic.languages.ptx.guard import record
from gridmagic.languages.ptx.guard.plan import TABLE
from gridmagic.languages.ptx.guard.transform import guarded
from gridmagic.libraries.cupy.dialect import CUPY
from gridmagic.libraries.guarded import raw
from gridmagic.libraries.guarded.arrays import Reach
from gridmagic.model.guard import UnguardedError
from tests.libraries.guarded import expressions
from tests.libraries.guarded.faulty import BLOCK, CUDA, GRID

pytestmark = [
    pytest.mark.no_gpu,
    pytest.mark.skipif(not compilers.installed(), reason="no CUDA C++ compiler is installed"),
]
SHAPE = (GRID, 1, 1), (BLOCK, 1, 1)


def ptx_of(source):
    return compilers.compile_cuda(source, ("-lineinfo",), (), (7, 5), "ptx").text


@pytest.fixture
def launch(cupy, tmp_path):
    """Launch a guarded copy as its host would, and return its record and what that says."""

    def addresses(array):
        return range(array.data.ptr, array.data.ptr + array.nbytes)

    def run(source, arrays, *scalars, keep_going=False, shape=SHAPE):
        copy = guarded(ptx_of(source), "k", range(len(arrays)), keep_going)
        (path := tmp_path / f"{keep_going}.ptx").write_text(copy.text)
        module = cupy.RawModule(path=str(path))
        given = [
            Reach(name, addresses(array), addresses(array), array.itemsize)
            for name, array in arrays.items()
        ]
        borrowed = cupy.zeros(8, np.float32)
        reaches = raw.reaches_of(copy, dict(enumerate(given)), lambda _: addresses(borrowed), 0)
        table = copy.plan.table({number: each.addresses for number, each in reaches.items()})
        ctypes.memmove(module.get_global(TABLE).ptr, table, len(table))
        memory, size = module.get_global(record.SYMBOL).ptr, copy.plan.layout.size
        ctypes.memset(memory, record.BLANK_BYTE, size)
        module.get_function("k")(*shape, (*arrays.values(), *scalars))
        data = ctypes.string_at(memory, size)
        return data, list(raw.strays_in(copy, source, reaches, *shape, data))

    return run


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # Several of the kernels race.
@pytest.mark.parametrize("name", CUDA)
def test_guard_finds_what_the_engine_finds(cupy, launch, name):
    source, arrays = CUDA[name][0], {"a": cupy.zeros(100, "f4"), "m": cupy.zeros(60, "f4")}
    with pytest.raises(gridmagic.LaunchError) as caught, gridmagic.check():
        cupy.RawKernel(source, "k")(*SHAPE, tuple(arrays.values()))
    for keep_going in [False] if name == "search_that_never_ends" else [False, True]:
        _, found = launch(source, arrays, keep_going=keep_going)
        first = min(found, key=lambda stray: (stray.culprit.block, stray.culprit.thread))
        assert strays.findings([first], *SHAPE, CUPY) == caught.value.launch.errors[:1]


@pytest.mark.parametrize("seed", range(4))
def test_correct_kernel_gives_the_same_bytes(cupy, launch, seed):
    source, size, chance = expressions.in_cuda(seed), expressions.THREADS, np.random.default_rng(0)
    a, b = (cupy.asarray(chance.normal(size=size + expressions.MARGIN), "f4") for _ in range(2))
    order, shape = cupy.asarray(chance.permutation(size), "i4"), ((1, 1, 1), (size, 1, 1))
    expected, out = cupy.zeros(4 * size, "f4"), cupy.zeros(4 * size, "f4")
    cupy.RawKernel(source, "k")(*shape, (expected, a, b, order, np.int32(7)))
    arrays = {"out": out, "a": a, "b": b, "order": order}
    assert launch(source, arrays, np.int32(7), shape=shape)[1] == []
    assert out.get().tobytes() == expected.get().tobytes()


def test_dropped_read_gives_zero(cupy, launch):
    source = """extern "C" __global__ void k(float* out, float* a) {
        out[threadIdx.x] = a[threadIdx.x] + 1;
    }"""
    out = cupy.zeros(4, "f4")
    launch(
        source, {"out": out, "a": cupy.ones(2, "f4")}, keep_going=True, shape=((1, 1, 1), (4, 1, 1))
    )
    assert out.tolist() == [2, 2, 1, 1]


def test_pointer_of_no_array_passes_and_leaves_a_mark(cupy, launch):
    source = """extern "C" __global__ void k(float* a, float** rows) {
        (threadIdx.x ? rows[0] : a)[0] = 1;
    }"""
    a, other = cupy.zeros(1, "f4"), cupy.zeros(1, "f4")
    arrays = {"a": a, "rows": cupy.asarray([other.data.ptr], "u8")}
    data, found = launch(source, arrays, shape=((1, 1, 1), (2, 1, 1)))
    assert (a.tolist(), other.tolist(), found) == ([1], [1], [])
    assert record.met_untraced(data)


@pytest.mark.parametrize(
    ("body", "waits"),
    [
        ("a[threadIdx.x] = 1; __syncthreads(); atomicAdd(a, 1);", False),
        ("while (atomicCAS(a, 0, 1)) {}", True),
        ("while (!*(volatile int*)a) {}", True),
    ],
)
def test_thread_is_not_ended_where_another_may_wait_for_it(body, waits):
    source = f'extern "C" __global__ void k(int* a) {{ {body} }}'
    assert guarded(ptx_of(source), "k", [0], False).threads_may_wait == waits


def test_function_pointer_is_declined():
    source = 'extern "C" __global__ void k(void (**table)()) { table[0](); }'
    with pytest.raises(UnguardedError, match="function pointers"):
        guarded(ptx_of(source), "k", [0], False)
