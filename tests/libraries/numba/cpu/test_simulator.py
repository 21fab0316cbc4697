"""What the engine cannot run, and hands over to Numba's simulator."""

import gc
import weakref

import numba.cuda.extending
import numpy as np
import pytest
from numba import cuda, types
from numba.extending import overload

import gridmagic

pytestmark = pytest.mark.no_gpu


def first(a):
    return a[0]


overload(first, target="generic")(lambda a: lambda a: a[0])


def test_the_simulator_takes_what_the_engine_cannot_and_says_so():
    @cuda.jit(device=True)
    def plus_one(x):
        return x + 1

    @cuda.jit
    def kernel(a, out):
        out[cuda.grid(1)] = plus_one(first(a))

    out = cuda.device_array(2)
    with pytest.warns(RuntimeWarning, match=r"cannot run first \(line \d+, `out.*simulator takes"):
        kernel[1, 2](np.ones(1), out)
    assert out.copy_to_host().tolist() == [2, 2]


@pytest.mark.filterwarnings("ignore:The CPU engine")
def test_an_extension_of_the_cuda_target_is_a_limit_and_no_typing_error(nvvm):
    extending = cuda.extending if hasattr(cuda.extending, "overload") else numba.extending
    extending.overload_attribute(types.Array, "middle", target="cuda")(
        lambda a: lambda a: a.size // 2
    )

    @cuda.jit
    def kernel(a):
        a[a.middle] = 1

    with pytest.raises(
        NotImplementedError, match=r"for GPUs only: .*'middle'.*`a\[a.middle\] = 1`"
    ):
        kernel[1, 1](np.ones(1))


@pytest.mark.filterwarnings("ignore:The CPU engine")
def test_linked_code_is_named_as_such():
    linked = cuda.declare_device("linked", "float32(float32)")

    @cuda.jit
    def kernel(a):
        a[0] = linked(a[0])

    with pytest.raises(NotImplementedError, match=r"cannot run linked, which is linked CUDA C\+"):
        kernel[1, 1](np.ones(1, np.float32))


@pytest.mark.filterwarnings("ignore:The CPU engine")
def test_a_bad_index_in_the_simulator_is_an_index_error():
    @cuda.jit
    def kernel(a):
        a[1] = first(a)

    with pytest.raises(IndexError, match="index 1 is out of bounds"):
        kernel[1, 1](np.ones(1))


def test_a_hand_over_keeps_no_array_alive():
    @cuda.jit
    def kernel(a):
        a[0] = first(a)

    a = np.ones(1)
    reference = weakref.ref(a)
    with gridmagic.check() as report:
        kernel[1, 1](a)
    del a
    gc.collect()
    assert reference() is None
    [launch] = report.launches
    assert "simulator takes this kernel over" in launch.remarks[0]


@pytest.mark.filterwarnings("ignore:The CPU engine")
def test_what_neither_can_run_is_named_with_its_line():
    @cuda.jit
    def kernel(a):
        a[0] = cuda.shfl_sync(1, first(a), 0)

    with pytest.raises(
        NotImplementedError, match=r"kernel: the CPU engine cannot run first \(line \d+, `a\[0\]"
    ):
        kernel[1, 1](np.ones(1))
