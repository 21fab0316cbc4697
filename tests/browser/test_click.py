"""A click on a fix, in a real JupyterLab and Notebook, each with a real kernel."""

import itertools
import re

import nbformat
import pytest

from tests.browser.scenario import CHECKED, KERNEL, LAUNCH, SETUP, expect, press, shows
from tests.fixes import mistakes
from tests.kernels import ROOT

DOUBLE = f"@cuda.jit\ndef k(a, out):\n{mistakes.DOUBLE}"
REPLACED = DOUBLE, "%%gridcheck\nk[40, 2048](a, a.copy())"
KINDS = [
    mistakes.NUMBA["floor in an assignment"],
    mistakes.NUMBA["floor to zero"],
    mistakes.NUMBA["float"],
    mistakes.NUMBA["rows for columns"],
    mistakes.NUMBA["block for grid"],
    mistakes.NUMBA["large block"],
    mistakes.NUMBA["no guard"],
    mistakes.NUMBA["no atomic"],
    mistakes.NUMBA["no barrier after the load"],
    mistakes.CUPY["launch bounds"],
    mistakes.CUPY["Python float"],
    mistakes.CUPY["strided input"],
    mistakes.CUPY["no opt-in"],
    mistakes.CUPY["no dynamic shared memory"],
]
LARGER_BLOCK = """%%gridcheck --dry-run
@cuda.jit
def k(image):
    x, y = cuda.grid(2)
    if y < image.shape[0] and x < image.shape[1]:
        image[y, x] = 1
k[(1, 70_000), (32, 1)](np.empty((70_000, 32), np.uint8))"""
OVERFLOW = """%%gridcheck --dry-run
k = cp.RawKernel(r'''extern "C" __global__ void k(char* a, long long n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 1;
}''', "k")
k((2**22 + 1,), (512,), (np.empty(2**31 + 512, np.int8), 2**31 + 512))"""


def test_a_click_cures_one_finding_of_each_kind(run, cupy):
    notebook = run(f"{SETUP}\nimport math, cupy as cp", "")
    planted = [f"%%gridcheck --trace{case.plant(seed=0)[1]}" for case in KINDS]
    for wrong, which in [*((cell, 0) for cell in planted), (LARGER_BLOCK, 1), (OVERFLOW, 0)]:
        notebook.set_text(1, wrong)
        notebook.run(1)
        notebook.cell(1).locator(".fix").nth(which).locator(".buttons button").last.click()
        shows(notebook, "Edited 1 cell.")
        notebook.run(1)
        assert not notebook.value("gridmagic.last_report().needs_attention"), notebook.texts()[1]


@pytest.mark.parametrize("app", ["lab", "notebook"])
def test_one_click_gives_the_right_result_and_ctrl_z_undoes_its_edit(run, app):
    if app == "notebook":
        pytest.importorskip("notebook", reason="Notebook is not installed")
    notebook = run(SETUP, KERNEL, CHECKED, app=app)
    (edit,) = notebook.value("gridmagic.last_report().to_dict()['launches'][0]['rewrite']['edits']")
    press(notebook)
    shows(notebook, "right: True")
    assert notebook.texts() == [SETUP, edit["after"], CHECKED]
    assert notebook.counts() == [1, 2, 4]
    notebook.cell(1).locator(".cm-line").first.click()
    notebook.page.keyboard.press("ControlOrMeta+z")
    assert notebook.texts()[1] == KERNEL


def test_the_readmes_example_is_fixed_by_a_click(run):
    define, check = re.findall(r"(?s)```python\n(.*?)\n```", (ROOT / "README.md").read_text())[:2]
    notebook = run(define, check.replace(" --fuse", ""))
    press(notebook)
    expect(notebook.cell(1).locator(".outcome")).to_contain_text(re.compile(r"\bfused"))
    assert "@gridmagic.fuse\n@cuda.jit" in notebook.texts()[0]
    assert notebook.value("np.unique(image.copy_to_host()).tolist()") == [2]


def test_one_click_adds_the_option_where_the_kernel_is_imported(run, server):
    (server.folder / "library.py").write_text(f"from numba import cuda\n{KERNEL}", "utf-8")
    notebook = run(SETUP, "from library import mark", CHECKED)
    press(notebook)
    shows(notebook, "right: True")
    assert notebook.texts()[2] == CHECKED.replace("%%gridcheck", "%%gridcheck --fuse")


def test_one_click_rewrites_a_raw_kernel(run, cupy):
    source = 'source = """\nextern "C" __global__ void mark(double* a) { a[blockIdx.y] = 1; }\n"""'
    cells = [f"{SETUP}\nimport cupy", source, "mark = cupy.RawKernel(source, 'mark')"]
    notebook = run(*cells, "%%gridcheck --dry-run\nmark((1, 70_000), (1,), (a,))")
    assert notebook.value("gridmagic.last_report().needs_attention")
    press(notebook)
    expect(notebook.cell(3).get_by_role("button", name="Fuse grid")).to_have_count(0)
    assert not notebook.value("gridmagic.last_report().needs_attention")
    assert notebook.texts()[2] == "mark = gridmagic.fuse(cupy.RawKernel(source, 'mark'))"


def test_one_click_fixes_two_kernels_and_is_undone_in_one_step(run):
    both = f"%%gridcheck --dry-run\n{LAUNCH}\n{LAUNCH.replace('mark', 'other')}"
    cells = [SETUP, KERNEL, KERNEL.replace("mark", "other"), both]
    notebook = run(*cells)
    press(notebook, "Fuse grid: edit only")
    shows(notebook, "Edited 2 cells.")
    assert ["@gridmagic.fuse" in text for text in notebook.texts()] == [False, True, True, False]
    assert notebook.counts() == [1, 2, 3, 4]
    notebook.command("notebook:undo-cell-action")
    assert notebook.texts() == cells


@pytest.mark.parametrize("cells", [(KERNEL, CHECKED), REPLACED], ids=["insert", "replace"])
def test_no_mix_of_undo_and_redo_leaves_anything_but_the_old_text_or_the_new(run, cells):
    notebook = run(SETUP, *cells)
    before = notebook.texts()
    notebook.cell(2).get_by_role("button", name="edit only").first.click()
    shows(notebook, "Edited 1 cell.")
    after = notebook.texts()
    (edited,) = (at for at in range(3) if before[at] != after[at])
    editor, keyboard = notebook.cell(edited).locator(".cm-content"), notebook.page.keyboard

    def key(name):
        editor.focus()
        if "+" not in name.removeprefix("Shift+"):
            keyboard.press("Escape")
        keyboard.press(name)
        return notebook.texts()

    undo, redo = "ControlOrMeta+z", "ControlOrMeta+Shift+z"
    assert [key(name) for name in ("z", "Shift+z", undo)] == [before, after, before]
    assert [key(name) for name in (redo, undo, redo, "z")] == [after, before, after, before]
    for name in itertools.chain(*itertools.permutations(["z", "Shift+z", undo, redo], 3)):
        assert key(name) in (before, after)


def test_z_leaves_a_cell_alone_that_was_typed_in_since_the_fix(run):
    notebook = run(SETUP, KERNEL, CHECKED)
    press(notebook, "Fuse grid: edit only")
    shows(notebook, "Edited 1 cell.")
    notebook.set_text(1, typed := f"# mine\n{notebook.texts()[1]}")
    notebook.command("notebook:undo-cell-action")
    expect(notebook.page.get_by_text("Undo within the cell instead")).to_be_visible()
    assert notebook.texts()[1] == typed


def test_an_edit_lands_in_its_place_after_emoji_and_windows_line_endings(run):
    text = "# 😀😀\r\nunused = 1\r\n" + KERNEL.replace("\n", "\r\n")
    notebook = run(SETUP, text, CHECKED)
    press(notebook)
    shows(notebook, "right: True")
    assert notebook.texts()[1] == text.replace("@cuda", "@gridmagic.fuse\r\n@cuda")


def test_a_defining_cell_that_does_other_work_is_not_run(run):
    notebook = run(SETUP, f"{KERNEL}\nruns += 1", CHECKED)
    press(notebook)
    shows(notebook, "right: True")
    assert notebook.value("runs") == 1
    assert notebook.counts() == [1, 2, 4]


def test_a_cell_that_stopped_in_a_loop_is_edited_and_not_rerun(run):
    loop = f"%%gridcheck\nfor _ in batches:\n    {LAUNCH}"
    notebook = run(SETUP, f"{KERNEL}\nbatches = iter(range(3))", loop)
    shows(notebook, "The cell stopped part-way")
    expect(notebook.cell(2).get_by_role("button", name="rerun")).to_have_count(0)
    press(notebook, "Fuse grid")
    shows(notebook, "Edited 1 cell.")
    assert notebook.value("list(batches)") == [1, 2]


def test_a_cell_that_changed_or_is_gone_stops_the_click(run):
    notebook = run(SETUP, KERNEL, CHECKED)
    for index, original in [(1, KERNEL), (2, CHECKED)]:
        notebook.set_text(index, f"{original}\n# mine")
        texts = notebook.texts()
        press(notebook)
        shows(notebook, f"Nothing was changed: cell [{index + 1}] has changed")
        assert notebook.texts() == texts
        notebook.set_text(index, original)
    notebook.select(1)
    notebook.command("notebook:delete-cell")
    press(notebook)
    shows(notebook, "the cell to edit is gone")
    assert (notebook.texts(), notebook.counts()) == ([SETUP, CHECKED], [1, 3])


def test_a_read_only_cell_stops_the_click(run):
    locked = nbformat.v4.new_code_cell(KERNEL, metadata={"editable": False})
    notebook = run(SETUP, locked, CHECKED)
    press(notebook)
    shows(notebook, "Nothing was changed: cell [2] is read-only")
    assert notebook.texts()[1] == KERNEL


def test_a_cell_from_before_the_extension_was_loaded_is_found_by_its_text(run):
    notebook = run("from numba import cuda", f"{KERNEL}\n\n", SETUP, CHECKED)
    press(notebook)
    shows(notebook, "right: True")
