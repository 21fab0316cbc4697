"""Overloads, global device arrays and foreign arrays on the engine, and what it refuses."""

import operator
from collections import namedtuple

import numba.cuda.extending
import numpy as np
import pytest
from llvmlite import ir
from numba import cuda, extending, types
from numba.core.errors import TypingError

import gridmagic

pytestmark = pytest.mark.no_gpu

for_cuda = cuda.extending if hasattr(cuda.extending, "overload") else numba.extending
Pair = namedtuple("Pair", "x y")


def element(a, i):
    raise NotImplementedError


extending.overload(element)(lambda a, i: lambda a, i: a[i])


def test_an_index_inside_an_overload_is_checked():
    @cuda.jit
    def kernel(a):
        a[0] = element(a, 10**9)

    with pytest.raises(gridmagic.LaunchError, match=r"a\[1000000000\] is out of bounds"):
        kernel[1, 1](np.ones(1))


def test_an_overload_is_chosen_by_target_and_by_types():
    def width(x, scale=1):
        raise NotImplementedError

    @extending.overload(width)
    def anywhere(x, scale=1):
        return lambda x, scale=1: -1

    @for_cuda.overload(width, target="cuda")
    def on_a_gpu(x, scale=1):
        if isinstance(x, types.Float):
            bits = x.bitwidth
            return lambda x, scale=1: bits * scale + cuda.threadIdx.x
        return None

    @cuda.jit
    def kernel(out):
        out[0], out[1], out[2] = width(np.float32(0)), width(0.0, scale=2), width(0)

    kernel[1, 1](out := np.zeros(3))
    assert out.tolist() == [32, 128, -1]


def test_an_overload_for_the_cpu_alone_is_rejected_as_on_a_gpu():
    def hosted(x):
        raise NotImplementedError

    extending.overload(hosted, target="cpu")(lambda x: lambda x: x)
    with pytest.raises(TypingError, match=r"No overload of hosted takes \(float64\) on a GPU"):
        cuda.jit(lambda x: print(hosted(x)))[1, 1](1.0)


def test_an_inlined_overload_may_return_a_view_and_a_refusing_one_is_quoted():
    def column(a):
        raise NotImplementedError

    @extending.overload(column, inline="always")
    def _(a):
        if a.ndim != 2:
            raise TypingError("It takes a matrix.")
        return lambda a: a[:, 1]

    @cuda.jit
    def kernel(a):
        column(a)[1] = 5

    kernel[1, 1](a := np.zeros((2, 2)))
    assert a.tolist() == [[0, 0], [0, 5]]
    with pytest.raises(TypingError, match=r"No overload of column .* It takes a matrix\."):
        kernel[1, 1](np.zeros(2))


def test_overloaded_attributes_methods_and_operators():
    for_cuda.overload_attribute(types.Array, "middle", target="cuda")(
        lambda a: lambda a: a.size // 2
    )
    for_cuda.overload_method(types.Array, "from_end", target="cuda")(
        lambda a, i: lambda a, i: a[a.size - i]
    )

    @for_cuda.overload(operator.sub, target="cuda")
    def subtract(p, q):
        if getattr(p, "instance_class", None) is Pair:
            return lambda p, q: Pair(p.x - q.x, p.y - q.y)
        return None

    @cuda.jit
    def kernel(a):
        pair = Pair(a.from_end(1), a.from_end(2)) - Pair(1, 2)
        pair = pair - Pair(10, 20)
        a[a.middle] = pair.x * 100 + pair.y

    kernel[1, 1](a := np.array([0, 25, 15]))
    assert a.tolist() == [0, 403, 15]


def test_a_global_device_array_is_live_checked_and_named():
    table = cuda.to_device(np.arange(4))

    @cuda.jit(device=True)
    def bump(i):
        table[i] += 1

    kernel = cuda.jit(lambda: bump(cuda.grid(1)))
    kernel[1, 4]()
    table[0] = 10
    with pytest.raises(gridmagic.LaunchError, match=r"table\[4\] is out of bounds"):
        kernel[1, 5]()
    assert table.copy_to_host().tolist() == [11, 3, 4, 5]


def test_a_global_device_array_is_traced_and_trial_runs_leave_it_alone():
    counts = cuda.to_device(np.zeros(8))

    @cuda.jit
    def kernel():
        counts[cuda.grid(1)] += 1

    with gridmagic.check() as report:
        kernel[1, 4]()
    assert [finding.code for finding in report.launches[0].findings] == ["uncovered"]
    assert counts.copy_to_host().tolist() == [1] * 4 + [0] * 4


def test_a_race_on_a_global_device_array_is_run_in_step():
    total = cuda.to_device(np.zeros(1))

    @cuda.jit(device=True)
    def count():
        total[0] += 1

    with gridmagic.check() as report:
        cuda.jit(lambda: count())[1, 32]()
    assert [finding.code for finding in report.launches[0].findings] == ["race"]
    assert total[0] == 1


@cuda.jit
def add_one(a):
    a[cuda.grid(1)] += 1


class Tensor:
    """Offers DLPack and nothing else, as PyTorch's CPU tensors do."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@pytest.mark.parametrize("wrap", [lambda tensor: tensor, cuda.as_cuda_array])
def test_a_cpu_tensor_is_used_in_place(wrap):
    whole = np.zeros((3, 2))
    if not np.from_dlpack(whole).flags.writeable:
        pytest.skip("this NumPy takes every DLPack tensor for read-only")
    add_one[1, 3](wrap(Tensor(whole[:, 1])))
    add_one.forall(3, tpb=3)(wrap(Tensor(whole[:, 1])))
    assert whole.tolist() == [[0, 2]] * 3


@pytest.mark.parametrize("wrap", [lambda array: array, cuda.as_cuda_array, cuda.to_device])
def test_a_cuda_array_interface_is_used_in_place(wrap):
    whole = cuda.to_device(np.zeros(16, np.float32))

    class Foreign:
        __cuda_array_interface__ = whole[::8].__cuda_array_interface__

    add_one[1, 2](wrap(Foreign()))
    assert np.flatnonzero(whole.copy_to_host()).tolist() == [0, 8]


@pytest.mark.parametrize("intrinsic", [extending.intrinsic, cuda.extending.intrinsic])
def test_an_intrinsic_that_only_computes_runs(intrinsic):
    @intrinsic
    def bits(typing, x):
        return types.int64(x), lambda _, builder, __, args: builder.bitcast(args[0], ir.IntType(64))

    @cuda.jit
    def kernel(out):
        out[0] = bits(1.0)

    kernel[1, 1](out := np.zeros(1, np.int64))
    assert out.view(np.float64)[0] == 1


@extending.intrinsic
def clock(typing):
    def emit(context, builder, signature, args):
        return builder.asm(ir.FunctionType(ir.IntType(32), []), "mov.u32 $0, %clock;", "=r", [], 1)

    return types.uint32(), emit


linked = cuda.declare_device("linked", "int64(int64)")


def reads_the_clock(a):
    a[0] = clock()


def calls_linked_code(a):
    a[0] = linked(a[0])


def indexes_with_an_array(a):
    a[a] = 1


@pytest.mark.parametrize(
    ("function", "construct"),
    [
        (reads_the_clock, "clock, whose LLVM code does more than arithmetic"),
        (calls_linked_code, r"linked, which is linked CUDA C\+\+ or PTX"),
        (indexes_with_an_array, "indexing with an array"),
    ],
)
def test_what_the_engine_cannot_run_is_refused_by_name_and_line(function, construct):
    line = function.__code__.co_firstlineno + 1
    message = rf"{function.__name__}: CPU mode cannot run {construct} \(line {line}, `a\[.*CUDASIM"
    with pytest.raises(NotImplementedError, match=message):
        cuda.jit(function)[1, 1](np.zeros(1, np.int64))


def test_a_global_may_hold_float16_though_nvvm_rejects_that():
    table, step = np.array([0.1, 2049], np.float16), np.float16(0.3)

    @cuda.jit
    def kernel(out):
        out[cuda.grid(1)] = table[cuda.grid(1)] + step

    out = np.zeros(2, np.float16)
    kernel[1, 2](out)
    np.testing.assert_array_equal(out, table + step)
