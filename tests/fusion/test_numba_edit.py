"""The offered edit, in a real IPython kernel."""

import json
import subprocess
import sys
import uuid

import pytest

from tests.kernels import Kernel

ROWS = """@cuda.jit
def rows(out):
    out[cuda.blockIdx.y] = cuda.blockIdx.y
"""
LAUNCH = "out = np.zeros(70_000, np.int64)\nrows[(1, 70_000), 1](out)\n"
CHECKED = f"%%gridcheck\n{LAUNCH}"
RIGHT = "bool((out == np.arange(70_000)).all())"
REWRITE = "gridmagic.last_report().launches[-1].rewrite"

ROW = """@cuda.jit(device=True)
def row():
    return cuda.blockIdx.y
"""
USES_ROW = ROWS.replace("cuda.blockIdx.y", "row()")

FACTORY = """def make(step):
    @cuda.jit(device=True)
    def row():
        return cuda.blockIdx.y

    @cuda.jit
    def inner(out):
        out[row()] = step * row()

    return inner
"""


@pytest.fixture
def notebook(kernel):
    """The shared kernel, with no variables and no history."""
    kernel.ok("%unload_ext gridmagic")
    kernel.ok("get_ipython().reset(new_session=True)")
    kernel.ok("%load_ext gridmagic\nimport gridmagic, numpy as np\nfrom numba import cuda")
    return Notebook(kernel)


class Notebook:
    def __init__(self, kernel):
        self.kernel, self.ok, self.value = kernel, kernel.ok, kernel.value
        self.cells = {}

    def offer(self, *definitions, checked=CHECKED):
        """Run cells, the last of which is refused. Return the cells that the offer changes."""
        for cell in (*definitions, checked):
            self.cells[cell_id := str(uuid.uuid4())] = cell
            reply = self.kernel.run(cell, cell_id=cell_id)
            assert reply.status == ("error" if cell is checked else "ok"), reply.errors
        self.checked = cell_id
        launch = self.kernel.report()["launches"][-1]
        assert launch["rewrite"], launch["remarks"]
        self.edits = launch["rewrite"]["edits"]
        return [edit["after"] for edit in self.edits]

    def accept(self):
        """Apply the edits, run the edited cells, and run the checked cell again."""
        for edit in self.edits:
            assert self.cells[edit["cell_id"]] == edit["before"]
            self.cells[edit["cell_id"]] = edit["after"]
        for cell_id in dict.fromkeys([*(edit["cell_id"] for edit in self.edits), self.checked]):
            self.ok(self.cells[cell_id], cell_id=cell_id)
        self.assert_fused()

    def rebind(self):
        self.ok(
            "from gridmagic.reading import python_source\n"
            f"exec(python_source.compiled({REWRITE}.rebind, 'rebind'))"
        )
        self.ok(self.cells[self.checked])
        self.assert_fused()

    def assert_fused(self):
        launch = self.kernel.report()["launches"][-1]
        assert (launch["outcome"], launch["grid"]) == ("fused", [1, 70_000, 1])
        assert not launch["rewrite"]
        assert all(finding["severity"] == "note" for finding in launch["findings"])
        assert self.value(RIGHT)


def test_the_edit_touches_the_definition_and_not_the_call(notebook):
    (after,) = notebook.offer(f"size = 1  # kept\n\n# Above it.\n{ROWS}\n# The end.")
    assert after.startswith("size = 1  # kept\n\nimport ")
    assert after.endswith(
        "# Above it.\n@fused_kernel\n@cuda.jit\ndef rows(out, fused=None):\n"
        "    out[unfuse(fused).blockIdx.y] = unfuse(fused).blockIdx.y\n\n# The end."
    )
    notebook.accept()


def test_a_kernel_in_the_checked_cell(notebook):
    (after,) = notebook.offer(checked=f"%%gridcheck\n{ROWS}{LAUNCH}")
    assert after.startswith("%%gridcheck\nimport ")
    assert after.endswith(LAUNCH)
    notebook.accept()


STYLES = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace("    ", "\t"),
    "margin": lambda text: "".join(f"  {line}" for line in text.splitlines(keepends=True)),
    "accents": lambda text: text.replace("out", "größe"),
    "indented comment": lambda text: f"  # A comment.\n{text}",
    "positional only": lambda text: text.replace("(out)", "(out, /)"),
    "time": lambda text: f"%%time\n{text}",
    "magics": lambda text: f"%precision 3\nhere = %pwd\nfor _ in ():\n    !echo don't (\n{text}",
    "docstring": lambda text: text.replace(":\n", ':\n    """A.\n    \n    % B\n    """\n'),
    "conditional": lambda text: "if True:\n" + STYLES["margin"](text),
    "signature": lambda text: text.replace("jit", "jit('void(int64[:])', fastmath=True)"),
    "signatures": lambda text: (
        "given = ['(i8[:],)', '(f4[:],)']\n" + text.replace("jit", "jit(given)")
    ),
}


@pytest.mark.parametrize("style", STYLES)
def test_a_cell_in_any_style(notebook, style):
    before = STYLES[style](ROWS)
    (after,) = notebook.offer(before)
    rewritten = ("def rows", "blockIdx", "cuda.jit(")
    for line in before.splitlines(keepends=True):
        assert line in after or any(part in line for part in rewritten)
    assert "@fused_kernel" in after
    notebook.accept()


@pytest.mark.parametrize("style", ["crlf", "tabs"])
def test_the_helper_takes_the_cells_style(notebook, style):
    (plain,) = notebook.offer(ROWS)
    assert notebook.offer(STYLES[style](ROWS)) == [STYLES[style](plain)]


def test_a_name_that_python_spells_in_another_way(notebook):
    name = "\N{MICRO SIGN}rows"
    (after,) = notebook.offer(ROWS.replace("rows", name), checked=CHECKED.replace("rows", name))
    assert f"def {name}(out, fused=None)" in after
    notebook.accept()


def test_the_users_names_are_left_alone(notebook):
    names = ["unfuse", "fused_kernel", "XYZ", "sys", "min", "type", "operator", "fused"]
    notebook.offer(" = ".join(names) + " = 7", ROWS.replace("= cuda", "= 0 * fused + cuda"))
    notebook.accept()
    assert notebook.value(f"[{', '.join(names)}]") == [7] * len(names)


@pytest.mark.parametrize("order", [("rows", "other"), ("other", "rows")])
def test_two_kernels_in_a_cell_share_one_helper(notebook, order):
    first, second = (CHECKED.replace("rows", name) for name in order)
    notebook.offer(ROWS + ROWS.replace("rows", "other"), checked=first)
    notebook.accept()
    (after,) = notebook.offer(checked=second)
    assert after.count("def unfuse") == after.count("def fused_kernel") == 1
    assert after.count("import sys") == 1
    assert after.index("def unfuse") < after.index("def rows")
    notebook.accept()


@pytest.mark.parametrize(
    "decorator", ["jit(device=True)", "jit('int32()', device=True)", "jit(inline='always')", "jit"]
)
def test_other_kernels_keep_a_shared_device_function(notebook, decorator):
    edited = notebook.offer(ROW.replace("jit(device=True)", decorator), USES_ROW)
    assert len(edited) == 2
    notebook.accept()
    notebook.ok(USES_ROW.replace("rows", "other") + "few = np.zeros(3)\nother[(1, 3), 1](few)")
    assert notebook.value("few.tolist()") == [0, 1, 2]


def test_a_device_function_is_rewritten_only_once(notebook):
    notebook.offer(ROW, USES_ROW)
    notebook.accept()
    (after,) = notebook.offer(USES_ROW)
    assert after.endswith("out[row(fused)] = row(fused)\n")
    notebook.accept()


def test_what_worked_on_the_kernel_still_works(notebook):
    notebook.offer(ROWS.replace(":\n", ':\n    "Its doc."\n'))
    notebook.accept()
    notebook.ok(
        "rows.note = 5\nfew = np.ones(3)\nrows.forall(1, tpb=1)(few)\n"
        "@cuda.jit\ndef outer(out):\n    rows(out)\nmore = np.ones(3)\nouter[(1, 3), 1](more)"
    )
    seen = notebook.value("[rows.note, rows.__name__, rows.__doc__, few.tolist(), more.tolist()]")
    assert seen == [5, "rows", "Its doc.", [0, 1, 1], [0, 1, 2]]


def test_a_factory(notebook):
    (after,) = notebook.offer(f"{FACTORY}rows = make(1)")
    assert "    @fused_kernel\n    @cuda.jit\n    def inner(out, fused=None):" in after
    notebook.accept()


@pytest.mark.parametrize(
    "cells",
    [
        [f"loads += 1\n{ROW}", f"{USES_ROW}loads += 1"],
        [f"loads += 2\n{ROWS.replace('rows', 'other')}", "rows = other"],
        [f"loads += 2\n{ROW}", "other = row", USES_ROW.replace("row()", "other()")],
        [f"loads += 2\n{FACTORY}", "step = 1\nrows = make(step)\nstep = 2"],
    ],
    ids=["device function", "alias", "device function's alias", "factory"],
)
def test_rebind_does_none_of_the_cells_other_work(notebook, cells):
    notebook.offer("loads = 0", *cells)
    notebook.rebind()
    assert notebook.value("loads") == 2


@pytest.mark.parametrize(
    "definition",
    [
        f"{ROWS}text = {ROWS!r}\nexec(text)",
        ROWS.replace("@cuda.jit\ndef rows", "def plain") + "rows = cuda.jit(plain)",
        "n = 2\n" + ROWS.replace("= cuda.blockIdx.y", "= cuda.grid(n)[1]"),
        f"{ROW}def make(row):\n{STYLES['margin'](USES_ROW)}  return rows\nrows = make(row)",
        "from tests.hooks.test_fused import rows",
        f"s = 1\n{FACTORY.replace('(step)', '(step=s)')}rows = make()\ns = 0",
        f"given = '(i8[:],)'\n{ROWS.replace('jit', 'jit(given)')}given = '(f4[:],)'",
        ROWS.replace("= cuda.blockIdx.y", "= cuda.grid(  # Kept.\n2)[1]"),
        ROWS.replace("jit", "jit('(i8[:],)')") + "@cuda.jit\ndef outer(out):\n    rows(out)",
        f"{ROWS}rows.threads = 1",
    ],
    ids=[
        *("generated", "no decorator", "variable ndim", "function as a parameter", "imported"),
        *("default since changed", "signature since changed", "comment in a read"),
        *("called kernel with a signature", "attribute set"),
    ],
)
def test_what_no_edit_makes_right_for_good_gets_the_option(notebook, definition):
    assert notebook.offer(definition) == [CHECKED.replace("gridcheck", "gridcheck --fuse")]
    notebook.accept()


@pytest.mark.parametrize(
    ("holder", "launch"),
    [
        ("saved = rows[(1, 70_000), 1]", "saved"),
        ("table = {'a': rows}", "table['a'][(1, 70_000), 1]"),
        ("def run(out, kernel=rows):\n    kernel[(1, 70_000), 1](out)", "run"),
        (f"{FACTORY}made = [make(1)]", "made[0][(1, 70_000), 1]"),
    ],
    ids=["saved configuration", "dict", "default", "factory's earlier kernel"],
)
def test_a_launch_that_would_still_find_the_old_kernel_gets_the_option(notebook, holder, launch):
    checked = CHECKED.replace("rows[(1, 70_000), 1]", launch)
    edited = notebook.offer(ROWS, holder, checked=checked)
    assert edited == [checked.replace("gridcheck", "gridcheck --fuse")]
    notebook.accept()


def test_configure_fuses_as_brackets_do(notebook):
    notebook.offer(ROWS, checked=CHECKED.replace("[(1, 70_000), 1]", ".configure((1, 70_000), 1)"))
    notebook.accept()


SMALL_LAUNCH = "other[(1, 3), 1](np.zeros(3, np.int64))"


def test_a_kernel_compiled_before_its_device_functions_rewrite_is_edited_too(notebook):
    notebook.offer(ROW, USES_ROW, USES_ROW.replace("rows", "other") + SMALL_LAUNCH)
    notebook.accept()
    (after,) = notebook.offer(checked=CHECKED.replace("rows", "other"))
    assert "def other(out, fused=None)" in after
    notebook.accept()


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ("step = 2", "step"),
        ("steps = 2 * steps", "steps"),
        ("steps *= 2", "steps"),
        (ROW.replace("return", "return 2 *"), "row"),
    ],
    ids=["number in a device function", "array", "array in place", "device function"],
)
def test_a_global_that_changed_since_compilation_is_declined(notebook, change, name):
    notebook.ok(f"step, steps = 1, np.ones(1)\n{ROW.replace('return', 'return step *')}")
    notebook.ok(USES_ROW.replace("rows", "other").replace("= row", "= steps[0] * row"))
    notebook.ok(f"{SMALL_LAUNCH}\n{change}")
    notebook.kernel.run(CHECKED.replace("rows", "other"))
    (launch,) = notebook.kernel.report()["launches"]
    assert launch["rewrite"] is None
    assert f"cannot be fused: {name} has changed since" in launch["remarks"][0]


def test_later_cells_may_reuse_common_built_ins(notebook):
    notebook.offer(ROWS)
    notebook.accept()
    notebook.ok(
        "min = max = all = len = map = 0\nfew = np.zeros(3, np.int64)\nrows[(1, 3), 1](few)"
    )
    assert notebook.value("few.tolist()") == [0, 1, 2]


def test_a_rewritten_kernel_can_be_sent_to_another_process(notebook, tmp_path):
    notebook.offer(ROW + USES_ROW)
    notebook.accept()
    notebook.ok(f"import pickle\nopen({str(tmp_path / 'rows')!r}, 'wb').write(pickle.dumps(rows))")
    with Kernel(cwd=tmp_path) as other:
        other.ok("%load_ext gridmagic\nimport pickle, numpy as np")
        other.ok(f"rows = pickle.load(open('rows', 'rb'))\n{LAUNCH}")
        assert other.value(RIGHT)


def test_a_dry_run_of_many_grids_works_out_one_offer(notebook):
    notebook.ok(ROWS)
    notebook.ok(
        "%%gridcheck --dry-run\nfor y in range(70_000, 70_005):\n    rows[(1, y), 1](np.zeros(y))"
    )
    rewrites = notebook.value("[id(one.rewrite) for one in gridmagic.last_report().launches]")
    assert rewrites == [notebook.value(f"id({REWRITE})")] * 5
    assert notebook.value(f"len({REWRITE}.edits)") == 1


def test_a_declined_kernel_says_why(notebook):
    notebook.kernel.run(f"%%gridcheck\n{ROWS}    cuda.cg.this_grid().sync()\n{LAUNCH}")
    (launch,) = notebook.kernel.report()["launches"]
    assert launch["rewrite"] is None
    assert "cannot be fused: rows uses a grid group" in launch["remarks"][0]


def test_the_new_cell_runs_on_numbas_simulator_without_gridmagic(notebook, tmp_path):
    (after,) = notebook.offer(f"from numba import cuda\n{ROW}{USES_ROW}")
    script = f"{after}import numpy\nout = numpy.zeros(4)\nrows[(2, 3), 1](out)\nprint(out.tolist())"
    printed = subprocess.check_output(
        [sys.executable, "-I", "-c", script], cwd=tmp_path, env={"NUMBA_ENABLE_CUDASIM": "1"}
    )
    assert "gridmagic" not in after
    assert json.loads(printed) == [0, 1, 2, 0]


def test_a_check_on_numbas_simulator():
    with Kernel(NUMBA_ENABLE_CUDASIM="1") as kernel:
        kernel.ok("%load_ext gridmagic\nimport gridmagic, numpy as np\nfrom numba import cuda")
        kernel.ok(ROW + USES_ROW + "copy = gridmagic.fuse(rows)")
        (after,) = Notebook(kernel).offer(ROW + USES_ROW)
        kernel.ok(after)
        kernel.ok(
            "%%gridcheck\nout = np.ones((2, 3))\nrows[(1, 3), 1](out[0])\ncopy[(1, 3), 1](out[1])"
        )
        assert [launch["outcome"] for launch in kernel.report()["launches"]] == ["fused"] * 2
        assert kernel.value("out.tolist()") == [[0, 1, 2]] * 2
