"""``gridmagic.fuse`` and ``fuse=True`` on Numba kernels."""

import ast
import gc
import inspect
import math
import numbers
import pickle
import re
import textwrap
import weakref

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numba import cuda, float32, int64, typeof
from numba.cuda.cudadrv import nvvm

import gridmagic
from gridmagic.fusion import DeclinedError
from gridmagic.fusion.numba import SAMPLE_ARGUMENT
from gridmagic.fusion.numba_verify import compiler_is_installed
from tests.fusion import numba_kernels
from tests.fusion.numba_kernels import KERNELS, innermost, record

TALL = (1, 70_000)
needs_compiler = pytest.mark.skipif(
    not compiler_is_installed(), reason="no CUDA compiler is installed"
)


def result(kernel, grid=(3, 5, 4), block=(2, 2)):
    out = cuda.to_device(np.zeros(64, np.int64))
    kernel[grid, block](out)
    return out.copy_to_host()


def make_rows():
    @cuda.jit
    def rows(out):
        y = cuda.blockIdx.y
        if y < out.size:
            out[y] = y

    return rows


@pytest.mark.parametrize("name", KERNELS)
def test_the_fused_kernel_gives_the_originals_bytes(name):
    launcher = gridmagic.fuse(KERNELS[name])
    fused = result(launcher)
    assert fused.any()
    assert fused.tobytes() == result(KERNELS[name]).tobytes()
    assert gridmagic.fuse(KERNELS[name]) is launcher


@settings(max_examples=60)
@given(st.lists(st.integers(1, 40) | st.sampled_from([1, 2, 63, 64, 65]), min_size=1, max_size=3))
@example([1, 65_536])
@example([3, 65_537, 2])
@example([2, 1, 70_001])
@example([100_003, 2])
def test_each_block_runs_once_and_sees_its_own_index(grid):
    shape = (*grid, 1, 1)[2::-1]
    seen = cuda.to_device(np.zeros((*shape, 3), np.int64))
    gridmagic.fuse(record)[tuple(grid), 1](seen)
    runs, number, depth = seen.copy_to_host().reshape(-1, 3).T
    assert (runs == 1).all()
    assert (number == np.arange(math.prod(grid))).all()
    assert (depth == shape[0]).all()


def test_it_compiles_once_for_all_shapes():
    kernel, out = make_rows(), cuda.device_array(70_000)
    with gridmagic.check(fuse=True):
        for height in (70_000, 70_001, 80_000):
            kernel[(1, height), 1](out)
    assert (out.copy_to_host() == np.arange(70_000)).all()
    assert len(gridmagic.fuse(kernel).signatures) == 1


def test_a_fused_launcher_is_not_fused_again():
    launcher = gridmagic.fuse(record)
    assert gridmagic.fuse(launcher) is launcher


def test_an_empty_grid_compiles_nothing():
    launcher = gridmagic.fuse(make_rows())
    launcher[(0, 70_000), 1](cuda.device_array(1))
    assert launcher.signatures == []


def test_forall():
    out = cuda.to_device(np.zeros(64, np.int64))
    gridmagic.fuse(KERNELS["grids"]).forall(6, tpb=2)(out)
    assert (out.copy_to_host() == result(KERNELS["grids"], 3, 2)).all()


def test_stream_and_dynamic_shared_memory():
    @cuda.jit
    def sizes(out):
        out[cuda.blockIdx.y] = cuda.shared.array(0, np.int64).size

    stream, out = cuda.stream(), cuda.device_array(70_000)
    gridmagic.fuse(sizes)[TALL, 1, stream, 40](out)
    stream.synchronize()
    assert (out.copy_to_host() == 5).all()


def test_a_launcher_survives_pickling():
    launcher = pickle.loads(pickle.dumps(gridmagic.fuse(make_rows())))
    assert (result(launcher) == result(make_rows())).all()


def test_an_offer_leaves_a_called_kernel_launchable():
    @cuda.jit
    def mark(out):
        out[cuda.threadIdx.x] = 1

    @cuda.jit
    def kernel(out):
        if cuda.blockIdx.y == 0:
            mark(out)

    with pytest.raises(gridmagic.LaunchError, match="grid-limit"), gridmagic.check():
        kernel[TALL, 1](cuda.to_device(np.zeros(64, np.int64)))
    assert mark.signatures == []
    assert result(mark).sum() == 2


def test_a_kernel_is_freed_with_its_launcher():
    kernel = make_rows()
    launcher = weakref.ref(gridmagic.fuse(kernel))
    del kernel
    gc.collect()
    assert launcher() is None


def test_a_redefined_device_function_is_followed():
    source = cuda.jit(lambda: 1, device=True)

    @cuda.jit
    def kernel(out):
        out[cuda.blockIdx.y] = source()

    gridmagic.fuse(kernel)
    source = innermost
    assert (result(gridmagic.fuse(kernel))[:5] == np.arange(5)).all()


def test_a_global_that_changed_since_compilation_is_declined():
    factor = 2

    @cuda.jit
    def kernel(out):
        out[cuda.blockIdx.y] = factor

    result(kernel)
    factor = 3
    with pytest.raises(DeclinedError, match="factor has changed since"):
        gridmagic.fuse(kernel)


def test_the_copy_follows_a_global_that_the_original_has_not_frozen():
    factor = 2

    @cuda.jit
    def kernel(out):
        out[cuda.blockIdx.y] = factor

    assert result(gridmagic.fuse(kernel))[0] == 2
    factor = 3
    assert result(gridmagic.fuse(kernel))[0] == result(kernel)[0] == 3
    factor = 4
    assert result(gridmagic.fuse(kernel))[0] == result(kernel)[0] == 3


@pytest.mark.gpu
def test_the_copy_follows_a_recompilation():
    factor = 2

    @cuda.jit
    def kernel(out):
        out[cuda.blockIdx.y] = factor

    assert result(kernel)[0] == result(gridmagic.fuse(kernel))[0] == 2
    factor = 3
    kernel.recompile()
    assert result(gridmagic.fuse(kernel))[0] == result(kernel)[0] == 3


def test_a_debug_kernel_with_a_long_docstring():
    @cuda.jit(debug=True, opt=False)
    def kernel(out):
        """Numba parses this function's text again,

        to find its first line.
        """
        out[cuda.blockIdx.y] = 1

    fused = gridmagic.fuse(kernel)
    assert ast.parse(textwrap.dedent(inspect.getsource(fused.py_func))).body[0].name == "kernel"
    assert fused.py_func.__doc__ == kernel.py_func.__doc__
    assert result(fused).sum() == 5


@pytest.mark.parametrize(
    "table",
    [np.arange(6), np.asfortranarray(np.arange(6.0).reshape(2, 3)), np.arange(12)[::-2]],
    ids=["plain", "Fortran", "strided"],
)
@pytest.mark.parametrize("ran", [False, True], ids=["compiled for a GPU", "launched"])
def test_an_array_is_declined_only_once_it_has_been_overwritten(table, ran):
    if not (ran or compiler_is_installed()):
        pytest.skip("no CUDA compiler is installed")

    @cuda.jit(device=True)
    def entry():
        return table.flat[cuda.blockIdx.y]

    def kernel(out):
        out[cuda.blockIdx.y] = entry()

    if ran:
        result(cuda.jit(kernel))
    else:
        cuda.compile_ptx(kernel, (int64[:],), cc=(7, 5))
    gridmagic.fuse(cuda.jit(kernel))
    table += 1
    with pytest.raises(DeclinedError, match="table has changed since"):
        gridmagic.fuse(cuda.jit(kernel))


@cuda.jit(device=True)
def apply(function):
    return function()


@cuda.jit(device=True)
def row_of(module):
    return module.blockIdx.y


TABLE = (innermost, innermost)
BY_NAME = {"row": innermost}


@cuda.jit(device=True)
def by_default(function=innermost):
    return function()


@cuda.jit(device=True)
def scaled(factor, spare=0):
    return factor * cuda.blockIdx.y


def alias_of_nothing(out):
    alias = later  # noqa: F821
    alias()


def plain_function():
    return cuda.blockIdx.y


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (lambda out: cuda.cg.this_grid().sync(), "uses a grid group"),
        (lambda out: row_of(cuda), "uses the module cuda as a value"),
        (lambda out: getattr(cuda, "blockIdx").y, "module cuda as a value"),  # noqa: B009
        (lambda out: apply(cuda.grid), r"uses cuda\.grid as a value"),
        (lambda out: apply(innermost), "reaches innermost, which reads the block index"),
        (lambda out: TABLE[0](), "reaches innermost"),
        (lambda out: BY_NAME["row"](), "reaches innermost"),
        (lambda out: by_default(), "reaches innermost"),
        (lambda function: function(), "calls its argument function"),
        (alias_of_nothing, "uses later, which is not defined"),
        (lambda out: math.later(), r"uses math\.later, which is not defined"),
        (lambda out: plain_function(), "reaches plain_function"),
        (lambda out: cuda.grid(out.ndim), "where 1, 2 or 3 is needed"),
        (lambda out: later(), "uses later, which is not defined"),  # noqa: F821
        (lambda out: scaled(*(1,)), r"calls scaled, which has defaults, with a \*"),
        (lambda *out: cuda.grid(2), r"has a \* in its parameters"),
    ],
)
def test_what_cannot_be_followed_is_declined(body, reason):
    with pytest.raises(DeclinedError, match=reason):
        gridmagic.fuse(cuda.jit(body))


def test_a_kernel_without_source_is_declined():
    kernel = cuda.jit(eval(" ".join(["lambda", "unseen: None"])))
    with pytest.raises(DeclinedError, match=r"source of .* is not available"):
        gridmagic.fuse(kernel)


def test_an_extension_that_would_change_the_added_argument_is_declined():
    class Doubling:
        def prepare_args(self, kind, value, **options):
            return kind, 2 * int(value) if isinstance(value, numbers.Integral) else value

    with pytest.raises(DeclinedError, match="extension Doubling would convert"):
        gridmagic.fuse(cuda.jit(make_rows().py_func, extensions=[Doubling()]))


def test_a_device_function_is_declined():
    with pytest.raises(DeclinedError, match="is a device function"):
        gridmagic.fuse(numba_kernels.note)


def test_what_is_no_kernel_is_a_type_error():
    with pytest.raises(TypeError, match="not a function"):
        gridmagic.fuse(plain_function)


def calling_cuda_c(expression):
    code = f'extern "C" __device__ int far(int* r) {{ *r = {expression}; return 0; }}'
    far = cuda.declare_device("far", "int32()", link=cuda.CUSource(code))

    @cuda.jit
    def kernel(out):
        out[cuda.blockIdx.y] = far()

    return kernel


def dry_run(kernel, shape=70_000):
    with gridmagic.check(fuse=True, dry_run=True) as report:
        kernel[TALL, 1](np.zeros(shape))
    return report.launches[0]


@pytest.mark.gpu
def test_linked_code_that_reads_the_block_index_is_declined():
    assert "compiled code reads blockIdx" in dry_run(calling_cuda_c("blockIdx.y")).remarks[0]


@pytest.mark.gpu
def test_linked_code_that_does_not_is_fused():
    assert not dry_run(calling_cuda_c("threadIdx.x")).errors


@pytest.fixture
def reads_the_grid_for_2d():
    pytest.importorskip("numba_cuda", reason="numba-cuda is not installed")
    from numba.cuda.extending import overload

    def by_type(out):
        raise NotImplementedError

    @overload(by_type, target="cuda")
    def choose(out):
        return (lambda out: 1) if out.ndim == 1 else (lambda out: cuda.blockIdx.y)

    @cuda.jit
    def kernel(out):
        out[cuda.blockIdx.y] = by_type(out)

    return kernel


@needs_compiler
def test_an_overload_is_verified_for_each_signature(reads_the_grid_for_2d):
    assert not dry_run(reads_the_grid_for_2d).errors
    assert "compiled code reads blockIdx" in dry_run(reads_the_grid_for_2d, (70_000, 1)).remarks[0]


@pytest.mark.gpu
def test_a_launcher_verifies_each_signature_by_itself(reads_the_grid_for_2d):
    launcher = gridmagic.fuse(reads_the_grid_for_2d)
    launcher[TALL, 1](np.zeros(70_000))
    with pytest.raises(DeclinedError, match="compiled code reads blockIdx"):
        launcher[TALL, 1](np.zeros((70_000, 1)))


@needs_compiler
def test_numbas_own_float16_functions_are_no_obstacle():
    @cuda.jit
    def kernel(out):
        out[cuda.blockIdx.y] = cuda.fp16.hsin(np.float16(1))

    assert not dry_run(kernel).errors


def test_a_grid_too_tall_for_an_int32_is_declined():
    with gridmagic.check(fuse=True, dry_run=True) as report:
        make_rows()[(1, 2**31), 1](np.zeros(1))
    assert "even fused" in report.launches[0].remarks[0]


@pytest.fixture
def no_compiler(monkeypatch):
    monkeypatch.setattr(nvvm, "is_available", lambda: False)


def test_without_a_compiler_the_call_graph_is_enough(no_compiler):
    assert not dry_run(make_rows()).errors


def test_without_a_compiler_external_code_is_declined(no_compiler):
    far = cuda.declare_device("far", "int32()")
    with pytest.raises(DeclinedError, match="it takes a CUDA compiler"):
        gridmagic.fuse(cuda.jit(lambda out: far()))


@cuda.jit
def copy(a, out):
    x, y = cuda.grid(2)
    out[y, x] = a[y, x]


@cuda.jit
def difference(a, out):
    x, y = cuda.grid(2)
    if x > 0 and y > 0:
        out[y, x] = a[y, x - 1] - a[y - 1, x]


@needs_compiler
@pytest.mark.parametrize("kernel", [copy, difference])
def test_a_fused_kernel_has_no_code_to_wrap_negative_indices(kernel):
    def wraps(kernel, *added):
        code, _ = cuda.compile_ptx(kernel.py_func, (float32[:, ::1],) * 2 + added, cc=(7, 5))
        return re.findall(r"selp\.b64|shr\.s64.*63", code)

    assert wraps(copy)
    assert not wraps(gridmagic.fuse(kernel), typeof(SAMPLE_ARGUMENT))
