"""The edit to the cells that define a CuPy kernel, in a real IPython kernel.

Without a GPU the launches are dry runs; with one, they run and their result is compared.
"""

import subprocess
import sys
import textwrap

import pytest

from gridmagic import driver

NO_GPU = bool(driver.why_no_gpu())
MAGIC = "%%gridcheck --dry-run\n" if NO_GPU else "%%gridcheck\n"
CODE = """
extern "C" __global__ void number(float* out) {
    out[blockIdx.y * gridDim.x + blockIdx.x] = blockIdx.y;  // Größe
}
"""
TEMPLATE = CODE.replace('extern "C"', "template <typename T>").replace("float", "T")
BRACES = CODE.replace("{", "{{").replace("}", "}}")
LAUNCH = "out = xp.zeros((70_000, 2), 'f')\nk((2, 70_000), (1,), (out,))"
LITERAL = f'k = cp.RawKernel(r"""{CODE}""", "number")  # Numbers the rows.'
MODULE = f'module = cp.RawModule(code=r"""{CODE}""")'

EDITED = {
    "literal": [LITERAL],
    "variable": [f"code = '''{CODE}'''\nk = cp.RawKernel(code=code, name='number'); n = 1"],
    "one line": [f"k = cp.RawKernel('{' '.join(CODE.split()[:-3])} }}', 'number')"],
    "three cells": [
        f"code = '''{CODE}'''",
        "module = cp.RawModule(code=code, options=('-std=c++14',))",
        "k = module.get_function('number')",
    ],
    "concatenation": [
        "head = '#define REAL float\\n'",
        f"k = cp.RawKernel(head + '''{CODE.replace('float', 'REAL')}''', 'number')",
    ],
    "appended": [
        f"code = 'using R = float;'\ncode += '''{CODE.replace('float', 'R')}'''",
        "k = cp.RawKernel(code, 'number')",
    ],
    "f-string": [
        "real, head = 'float', 'struct S {};'\n"
        f"k = cp.RawKernel(rf'''\n{{head}}{BRACES.replace('float', '{real}')}''', 'number')"
    ],
    "format": [
        f"k = cp.RawKernel('''{BRACES.replace('float', '{T}')}'''.format(T='float'), 'number')"
    ],
    "percent": [
        f"k = cp.RawKernel('''{CODE.replace('float', '%(T)s')}''' % dict(T='float'), 'number')"
    ],
    "string.Template": [
        f"import string\ntext = string.Template('''{CODE.replace('float', '${T}')}''')",
        "k = cp.RawKernel(text.substitute(T='float'), 'number')",
    ],
    "dedent": [
        "from textwrap import dedent\n"
        f"k = cp.RawKernel(dedent('''\\{textwrap.indent(CODE, '    ')}'''), 'number')"
    ],
    "C++ template": [
        f"module = cp.RawModule(code='''{TEMPLATE}''', name_expressions=['number<float>'])\n"
        "k = module.get_function('number<float>')"
    ],
    "C++ template, names computed": [
        f"names = [f'number<{{t}}>' for t in ('int', 'float')]\ncode = '''{TEMPLATE}'''",
        "module = cp.RawModule(code=code, name_expressions=names)",
        "k = module.get_function(names[1])",
    ],
    "CRLF, tabs and a magic": [
        f"%config Completer.greedy = False\nif True:\n\tpass\n{LITERAL}\n".replace("\n", "\r\n")
    ],
    "template with a sibling": [
        f"text = '''{CODE.replace('float', '%(T)s')}'''\nprint(text)",
        "j = cp.RawKernel(text % dict(T='int'), 'number')",
        "k = cp.RawKernel(text % dict(T='float'), 'number')",
    ],
    "names taken": [
        "with_fused_entry = FusedRawKernel = copy = numpy = type = 1",
        LITERAL.replace("extern", "void number_fused() {}\nextern"),
    ],
}
WITH_OPTION = {
    "file": [
        f"%%writefile number.cu\n{CODE}",
        "k = cp.RawKernel(open('number.cu', encoding='utf-8').read(), 'number')",
    ],
    "factory": [f"def make():\n    return cp.RawKernel('''{CODE}''', 'number')\nk = make()"],
    "second name": [LITERAL + "\nalias = k"],
    "sibling made by replacing": [
        *EDITED["variable"],
        "j = cp.RawKernel(code.replace('void number', 'void other'), 'other')",
    ],
    "sibling made by appending": [*EDITED["variable"], "more = code + 'void other() {}'"],
    "attribute set in another cell": [LITERAL, "k.max_dynamic_shared_size_bytes = 60_000"],
    "side effect": [LITERAL.replace('"number"', 'print("built") or "number"')],
    "fields by position": [
        f"k = cp.RawKernel('''{CODE.replace('float', '%s')}''' % 'float', 'number')"
    ],
    "module variable": [
        MODULE.replace("extern", "__constant__ float c;\nextern").replace(
            "= blockIdx", "= c + blockIdx"
        ),
        "k = module.get_function('number')",
    ],
    "module variable that only Python uses": [
        MODULE.replace("extern", "__device__ float spare[9];\nextern"),
        "k = module.get_function('number')\nspare = lambda: module.get_global('spare')",
    ],
    "sibling's module variable": [
        MODULE.replace("extern", "__device__ int n; __global__ void count() { n++; }\nextern"),
        "k = module.get_function('number')",
    ],
}


class Notebook:
    """Cells that keep their ids, so that one can be edited and run again."""

    def __init__(self, kernel):
        self.kernel = kernel
        self.cells = {}

    def define(self, cells):
        for text in cells:
            self.run(f"{id(self)}-{len(self.cells)}", text)

    def run(self, cell_id, text):
        self.cells[cell_id] = text
        self.kernel.ok(text, cell_id=cell_id)

    def offer(self, launch=LAUNCH):
        self.kernel.run(MAGIC + launch, cell_id=f"{id(self)}-launch")
        (entry,) = self.kernel.report()["launches"]
        assert entry["rewrite"], entry["remarks"]
        return entry["rewrite"]["edits"]

    def rebind(self):
        self.kernel.ok("exec(gridmagic.last_report().launches[0].rewrite.rebind)")

    def apply(self, edits):
        """Make the edits, and run every cell again."""
        for edit in edits:
            assert self.cells[edit["cell_id"]] == edit["before"]
            self.cells[edit["cell_id"]] = edit["after"]
        for cell_id, text in self.cells.items():
            self.run(cell_id, text)

    def assert_launch_works(self, cell=MAGIC + LAUNCH):
        self.kernel.ok(cell)
        (entry,) = self.kernel.report()["launches"]
        assert (entry["grid"], entry["outcome"]) == (
            [2, 70_000, 1],
            "checked" if NO_GPU else "fused",
        )
        assert all(finding["severity"] == "note" for finding in entry["findings"])
        assert NO_GPU or self.kernel.value("bool((out.T == cp.arange(70_000)).all())")


@pytest.fixture
def notebook(cupy, kernel, tmp_path):
    kernel.ok(f"%reset -f\n%reset -f in\n%cd -q {tmp_path}\n%reload_ext gridmagic")
    kernel.ok(f"import gridmagic, cupy as cp, {'numpy' if NO_GPU else 'cupy'} as xp")
    kernel.ok("%gridcheck on")  # Without a GPU, get_function works only under a check.
    return Notebook(kernel)


@pytest.mark.parametrize("cells", EDITED.values(), ids=EDITED)
def test_edited_cells_take_the_grid(cells, notebook):
    notebook.define(cells)
    notebook.apply(notebook.offer())
    notebook.assert_launch_works()


@pytest.mark.parametrize("cells", EDITED.values(), ids=EDITED)
def test_rebinding_takes_the_grid(cells, notebook):
    notebook.define(cells)
    notebook.offer()
    notebook.rebind()
    notebook.assert_launch_works()


@pytest.mark.parametrize("cells", WITH_OPTION.values(), ids=WITH_OPTION)
def test_option_is_offered_where_an_edit_would_not_do(cells, notebook):
    notebook.define(cells)
    (edit,) = notebook.offer()
    assert "--fuse" in edit["after"].splitlines()[0]
    notebook.assert_launch_works(edit["after"])


def test_launcher_follows_the_definition_and_its_comment(notebook):
    notebook.define([LITERAL])
    (edit,) = notebook.offer()
    assert edit["after"].endswith('"number")  # Numbers the rows.\nk = with_fused_entry(k)')


def test_fields_stay_fields(notebook):
    notebook.define(EDITED["f-string"])
    (edit,) = notebook.offer()
    assert "number_fused(const FusedGrid grid, {real}* out) {{" in edit["after"]


def test_comments_in_get_function_are_kept(notebook):
    fetch = "(  # Before.\n    'number<float>',  # After.\n)"
    notebook.define([EDITED["C++ template"][0].replace("('number<float>')", fetch)])
    (edit,) = notebook.offer()
    assert edit["after"].endswith(f"get_fused_function(module,{fetch[2:]}")


def test_launcher_can_be_sent_to_another_process(notebook, tmp_path):
    notebook.define([LITERAL])
    notebook.apply(notebook.offer())
    notebook.kernel.ok("from numba import cloudpickle\nopen('k', 'wb').write(cloudpickle.dumps(k))")
    script = "import pickle; print(pickle.load(open('k', 'rb')).fused.name)"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert printed.strip() == b"number_fused"


def test_line_endings_are_kept(notebook):
    notebook.define(EDITED["CRLF, tabs and a magic"])
    (edit,) = notebook.offer()
    assert edit["after"].count("\n") == edit["after"].count("\r\n")


def test_rebinding_leaves_a_reused_variable_alone(notebook):
    notebook.define([*EDITED["variable"], "code = 'another kernel'"])
    notebook.offer()
    notebook.rebind()
    assert notebook.kernel.value("[code, type(k).__name__]") == ["another kernel", "FusedRawKernel"]


def test_two_kernels_share_one_helper(notebook):
    code = CODE + CODE.replace("number", "other")
    notebook.define(
        [f"code = '''{code}'''\nj = cp.RawKernel(code, 'other')\nk = cp.RawKernel(code, 'number')"]
    )
    notebook.apply(notebook.offer(LAUNCH.replace("k(", "j(")))
    notebook.apply(notebook.offer())
    (text,) = notebook.cells.values()
    assert [text.count(part) for part in ("class Fused", "struct Fused", "_fused(const")] == [
        1,
        1,
        2,
    ]
    notebook.assert_launch_works()


def test_kernel_made_before_its_siblings_rewrite_is_edited_too(notebook):
    code = CODE + CODE.replace("number", "other")
    first = f"code = '''{code}'''\nj = cp.RawKernel(code, 'other')"
    notebook.define([first, "k = cp.RawKernel(code, 'number')"])
    (edit,) = notebook.offer(LAUNCH.replace("k(", "j("))
    notebook.run(edit["cell_id"], edit["after"])
    assert {edit["cell_id"] for edit in notebook.offer()} == notebook.cells.keys()
    notebook.rebind()
    notebook.assert_launch_works()


def launch_after_editing(notebook, old, new):
    notebook.define([LITERAL])
    (edit,) = notebook.offer()
    assert old in edit["after"]
    notebook.run(edit["cell_id"], edit["after"].replace(old, new))
    notebook.kernel.ok(MAGIC + LAUNCH)
    return notebook.kernel.report()["launches"][0]


def test_a_later_edit_that_reads_the_physical_grid_is_a_warning(notebook):
    launch = launch_after_editing(notebook, "= blockIdx.y;", "= ::blockIdx.y;")
    assert any("edited after it was fused" in found["message"] for found in launch["findings"])


def test_a_struct_of_other_wording_is_left_unchecked(notebook):
    launch = launch_after_editing(notebook, "planes + z0}", "z0 + planes}")
    assert not launch["findings"]
    assert "Not checked: physical indices" in launch["remarks"][0]


def test_edited_cell_runs_without_gridmagic(notebook, tmp_path):
    notebook.define(["import cupy as cp\n" + LITERAL])
    (edit,) = notebook.offer()
    script = (
        f"import sys\nsys.modules['gridmagic'] = None\n{edit['after']}\nk((0, 70_000), (1,), ())"
    )
    (tmp_path / "cell.py").write_text(script + "\nprint(k.fused.name)", encoding="utf-8")
    assert (
        subprocess.check_output([sys.executable, tmp_path / "cell.py"]).strip() == b"number_fused"
    )


@pytest.mark.gpu
def test_rebinding_keeps_attributes(notebook):
    notebook.define([f"{LITERAL}\nk.max_dynamic_shared_size_bytes = 60_000"])
    notebook.offer()
    notebook.rebind()
    notebook.assert_launch_works(MAGIC + LAUNCH.replace("(out,)", "(out,), shared_mem=60_000"))
