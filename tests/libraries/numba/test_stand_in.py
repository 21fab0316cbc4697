"""A fused Numba kernel does all else that its original does."""

import copy
import inspect
import io
import pickle

import numpy as np
import pytest
from numba import cuda, float32, int64, typeof

import gridmagic
from tests.kernels import Kernel
from tests.libraries.numba.kernels import TALL, make_rows

ROWS = np.arange(70_000)
DEFINITION = """
import gridmagic, pickle, numpy as np
from numba import cuda

@gridmagic.fuse
@cuda.jit
def rows(out):
    out[row()] = row() * STEP

@cuda.jit(device=True)
def row():
    return cuda.grid(NDIM)[1]

STEP, NDIM = 2, 2
"""


def launched(configured, dtype=np.int64):
    out = cuda.to_device(np.zeros(70_000, dtype))
    configured(out)
    return out.copy_to_host()


@pytest.fixture
def rows():
    return gridmagic.fuse(make_rows())


def test_names_may_be_defined_after_the_kernel(run_file):
    kernel = run_file(f"{DEFINITION}out = np.zeros(70_000)\nrows[{TALL}, 1](out)")
    assert (kernel["out"] == 2 * ROWS).all()


@pytest.mark.parametrize("body", ["later()", "out.nothing"])
def test_a_kernel_that_does_not_compile_raises_numbas_own_error(body, run_file):
    kernel = run_file(f"def kernel(out):\n    {body}")["kernel"]
    with pytest.raises(Exception, match=r"later|nothing") as caught:
        launched(gridmagic.fuse(cuda.jit(kernel))[TALL, 1])
    assert caught.typename == "TypingError"  # numba-cuda has a class of its own.


@pytest.mark.parametrize(
    "signatures", ["void(int64[::1], uint8)", ["(float32[:], uint8)", "(int64[:], uint8)"]]
)
def test_declared_signatures_convert_arguments(signatures):
    @gridmagic.fuse
    @cuda.jit(signatures)
    def fill(out, value):
        out[cuda.blockIdx.y] = value

    assert (launched(lambda out: fill[TALL, 1](out, 300)) == 44).all()
    assert fill.signatures == fill.original.signatures
    assert fill.nopython_signatures == fill.original.nopython_signatures
    assert fill.specialized == fill.original.specialized


def test_other_types_than_those_declared_are_refused():
    kernel = gridmagic.fuse(cuda.jit(["(int64[:],)", "(int32[:],)"])(make_rows().py_func))
    with pytest.raises(TypeError, match="No matching definition"):
        launched(kernel[TALL, 1], np.float32)


def test_a_kernel_that_asks_for_the_disk_cache(run_file):
    text = DEFINITION.replace("@cuda.jit\n", "@cuda.jit(cache=True)\n")
    assert (
        run_file(f"{text}out = np.zeros(70_000)\nrows[{TALL}, 1](out)")["out"] == 2 * ROWS
    ).all()


@pytest.mark.parametrize("count", [0, 2])
def test_a_wrong_number_of_arguments(rows, count):
    with pytest.raises(TypeError, match=f"rows takes 1 argument, but the launch gives {count}"):
        rows[TALL, 1](*[np.zeros(1)] * count)


@pytest.mark.parametrize("fused_caller", [False, True])
def test_another_kernel_calls_it(rows, fused_caller):
    @cuda.jit
    def caller(out):
        rows(out)

    height = 70_000 if fused_caller else 100
    kernel = gridmagic.fuse(caller) if fused_caller else caller
    assert (launched(kernel[(1, height), 1])[:height] == ROWS[:height]).all()
    assert (launched(rows[TALL, 1], np.float64) == ROWS).all()


def test_specialize(rows):
    special = rows.specialize(cuda.to_device(ROWS))
    assert special.specialized
    assert (launched(special[TALL, 1]) == ROWS).all()
    assert rows.specialize(cuda.to_device(ROWS)) is special


def test_compile(rows):
    rows.compile((float32[::1],))
    assert rows.signatures == [(float32[::1],)]


def test_it_reports_on_what_it_has_compiled(rows):
    launched(rows[TALL, 1])
    assert rows.signatures == [(typeof(ROWS),)]
    rows.inspect_types(file=(printed := io.StringIO()))
    assert "y = cuda.blockIdx.y" in printed.getvalue()


@pytest.mark.gpu
def test_it_reports_on_its_machine_code(rows):
    launched(rows[TALL, 1])
    assert "%ctaid.y" not in rows.inspect_asm((int64[::1],))
    assert rows.get_regs_per_thread()[int64[::1],] > 0


def test_attributes():
    original = make_rows()
    original.unit = "rows"
    fused = gridmagic.fuse(original)
    fused.note = 1
    assert (fused.unit, fused.note, fused.__name__) == ("rows", 1, "rows")
    assert fused.py_func is original.py_func
    assert isinstance(fused, type(original))
    assert not hasattr(fused, "nothing")


def test_saved_configurations(rows):
    saved = rows.configure(TALL, np.int64(1))
    assert (saved.griddim, saved.blockdim) == ((1, 70_000, 1), (1, 1, 1))
    for each in (saved, saved.__call__, copy.copy(saved)):
        assert (launched(each) == ROWS).all()
    assert (launched(lambda out: rows.call((out,), TALL, 1, 0, 0)) == ROWS).all()


def test_a_bad_configuration_does_not_spoil_an_equal_good_one(rows):
    with pytest.raises(TypeError, match="integer"):
        launched(rows[(1, 70_000.0), 1])
    assert (launched(rows[TALL, 1]) == ROWS).all()


def test_it_survives_pickling(rows):
    assert (launched(pickle.loads(pickle.dumps(rows))[TALL, 1]) == ROWS).all()


def test_it_can_be_sent_from_a_notebook_to_another_process(kernel, tmp_path):
    kernel.ok(DEFINITION)
    kernel.ok(f"open({str(tmp_path / 'rows')!r}, 'wb').write(pickle.dumps(rows))")
    with Kernel(cwd=tmp_path) as other:
        other.ok("%load_ext gridmagic\nimport pickle, numpy as np\nout = np.zeros(70_000)")
        other.ok(f"pickle.load(open('rows', 'rb'))[{TALL}, 1](out)")
        assert other.value("out[-1]") == 139_998


def test_on_numbas_simulator():
    with Kernel(NUMBA_ENABLE_CUDASIM="1") as kernel:
        kernel.ok(f"%load_ext gridmagic\n{DEFINITION}out = np.zeros((3, 3))")
        kernel.ok("rows.specialize(out[0])[(1, 3), 1](out[0])")
        kernel.ok("rows[(1, 3), 1](out[1])")
        kernel.ok("%%gridcheck\nrows[(1, 3), 1](out[2])")
        (launch,) = kernel.report()["launches"]
        assert (launch["outcome"], launch["grid"]) == ("fused", [1, 3, 1])
        assert kernel.value("out.tolist()") == [[0, 2, 4]] * 3


def test_an_exception_names_the_block_as_written_and_the_users_line():
    @gridmagic.fuse
    @cuda.jit(debug=True, opt=False)
    def picky(out):
        if cuda.blockIdx.y == 69_000 and cuda.blockIdx.x == 1:
            raise ValueError("not this one")

    line = inspect.currentframe().f_lineno - 2
    with pytest.raises(ValueError, match=r"ctaid=\[[01], 69000, [01]\].*not this one") as caught:
        launched(picky[(2, 70_000), 1])
    message = str(caught.value)
    assert "line" not in message or f"{__file__}, line {line}," in message


@pytest.mark.no_gpu
def test_a_bad_index_names_the_block_as_written_and_the_users_line():
    @gridmagic.fuse
    @cuda.jit
    def past(out):
        out[cuda.blockIdx.y + 1] = 1

    line = inspect.currentframe().f_lineno - 2
    with pytest.raises(gridmagic.LaunchError) as caught:
        launched(past[TALL, 1])
    assert "block (0, 69999" in str(caught.value)
    assert f"line {line}, `out[cuda.blockIdx.y + 1] = 1`" in str(caught.value)
    assert caught.value.launch.grid == (1, 70_000, 1)
