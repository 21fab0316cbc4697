"""The extension and the widget in a real JupyterLab and Notebook, each with a real kernel."""

import itertools
import re

import nbformat
import pytest

from gridmagic.notebook.bundle import MIME_TYPE
from tests.browser.jupyter import PANEL, Notebook, Server
from tests.kernels import ROOT

pytest.importorskip("jupyterlab", reason="JupyterLab is not installed")
expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect
expect.set_options(timeout=20_000)

SETUP = """%load_ext gridmagic
import gridmagic, numpy as np
from numba import cuda
a, runs = np.zeros(70_000), 0"""
KERNEL = "@cuda.jit\ndef mark(a):  # naïve 😀\n    a[cuda.blockIdx.y] += cuda.blockIdx.y"
LAUNCH = "mark[(1, 70_000), 1](a)"
CHECKED = f"%%gridcheck\n{LAUNCH}\nprint('right:', np.array_equal(a, np.arange(70_000)))"
SWAPPED = "%%gridcheck\nmark[32, 2048](a)"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("jupyter")) as started:
        yield started


@pytest.fixture(scope="module")
def server_without_extension(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("jupyter"), extension=False) as started:
        yield started


@pytest.fixture
def run(page, server):
    """Open a new notebook of cells and run them all, past any error."""
    opened = []

    def open_and_run(*cells, app="lab", server=server):
        opened.append(Notebook(page, server, server.write(cells), app))
        opened[-1].run_all()
        return opened[-1]

    yield open_and_run
    for notebook in opened:
        notebook.close()


def press(notebook, label="Fuse grid and rerun", cell=-1):
    notebook.cell(cell).get_by_role("button", name=label, exact=True).click()


def shows(notebook, text, cell=-1):
    output = notebook.cell(cell).locator(".jp-Cell-outputArea")
    expect(output.get_by_text(re.compile(re.escape(text))).filter(visible=True).first).to_be_visible()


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
    expect(notebook.cell(1).locator(".outcome")).to_contain_text("fused")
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


@pytest.mark.parametrize("cells", [(KERNEL, CHECKED), (KERNEL, SWAPPED)], ids=["insert", "replace"])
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


def test_a_reloaded_page_is_still_live(run):
    notebook = run(SETUP, KERNEL, CHECKED)
    notebook.save()
    notebook.open()
    press(notebook)
    shows(notebook, "right: True")


def test_a_notebook_reopened_without_its_kernel_shows_its_pictures_and_edits_nothing(run):
    notebook = run(SETUP, "gridmagic.explore(4, 32)", KERNEL, CHECKED)
    notebook.save()
    notebook.close()
    notebook.open()
    expect(notebook.cell(1).locator(".gridmagic canvas").first).to_be_visible()
    expect(notebook.cell(3).locator(".gridmagic canvas").first).to_be_visible()
    notebook.cell(1).get_by_label("block.x", exact=True).fill("64")
    shows(notebook, "from an earlier run of the kernel", cell=1)
    press(notebook)
    shows(notebook, "from an earlier run of the kernel")
    assert notebook.texts()[2:] == [KERNEL, CHECKED]


def test_an_untrusted_output_is_drawn_as_text_and_reaches_no_kernel(run, server):
    notebook = run(SETUP, KERNEL, CHECKED)
    notebook.save()
    # Its widget is live and its edit fits: only the lack of trust stands in the way.
    saved = nbformat.read(server.folder / notebook.name, 4)
    (output,) = [each for each in saved.cells[2].outputs if MIME_TYPE in each.get("data", ())]
    assert output.metadata[MIME_TYPE]["widget"]
    output.data[MIME_TYPE]["launches"][0]["kernel"] = "<img src=x onerror=alert(1)>"
    nbformat.write(saved, server.folder / notebook.name)
    notebook.open()
    shows(notebook, "<img src=x onerror=alert(1)>")
    press(notebook)
    shows(notebook, "This output is not trusted")
    assert (notebook.texts(), notebook.counts()) == ([SETUP, KERNEL, CHECKED], [1, 2, 3])


def test_an_edit_forged_into_an_output_is_never_used(run):
    notebook = run(SETUP, KERNEL, CHECKED)
    notebook.page.evaluate(
        f"""([type, before]) => {{
            const {{ outputs }} = {PANEL}.model.cells.get(2);
            const saved = outputs.toJSON();
            saved.find(o => o.data).data[type].launches[0].rewrite.edits = [
                {{ before, after: 'runs = 99', cell_id: {PANEL}.model.cells.get(1).id }}];
            outputs.fromJSON(saved);
        }}""",
        [MIME_TYPE, KERNEL],
    )
    press(notebook)
    shows(notebook, "right: True")
    assert notebook.value("runs") == 0


def test_a_span_is_underlined_until_it_or_its_report_goes(run):
    helper = f"def go():  # 😀\n    {LAUNCH}"
    notebook = run(SETUP, KERNEL, helper, "%%gridcheck\ngo()")
    underline = notebook.cell(2).locator(".gridmagic-error")
    expect(underline).to_contain_text("70_000")
    span = underline.inner_text()
    underline.hover()
    expect(notebook.page.locator(".gridmagic-tooltip")).to_contain_text("grid.y is 70,000")
    notebook.set_text(2, helper.replace("70_000", "7"))
    expect(underline).to_have_count(0)
    notebook.set_text(2, f"\n\n{helper}")
    expect(underline).to_have_text(span)
    notebook.command("notebook:clear-all-cell-outputs")
    expect(underline).to_have_count(0)


def test_an_underline_follows_typing_and_never_jumps_to_an_identical_line(run):
    notebook = run(SETUP, KERNEL, f"%%gridcheck\n{LAUNCH}\n{LAUNCH}")
    lines, keyboard = notebook.cell(2).locator(".cm-line"), notebook.page.keyboard
    marked = "lines => lines.map(line => !!line.querySelector('.gridmagic-error'))"
    expect(notebook.cell(2).locator(".gridmagic-error")).to_have_count(1)
    lines.first.click()
    for keys in (["ControlOrMeta+End", "Enter", "x"], ["ControlOrMeta+Home", "End", "Enter"]):
        for key in keys:
            keyboard.press(key)
    assert lines.evaluate_all(marked) == [False, False, True, False, False]
    for key in ("ArrowDown", "Shift+ArrowDown", "Delete"):
        keyboard.press(key)
    assert notebook.texts()[2] == f"%%gridcheck\n\n{LAUNCH}\nx"
    assert not any(lines.evaluate_all(marked))


def test_the_palette_toggles_the_magic(run):
    notebook = run("x = 1", "%%gridcheck --strict\nx = 2")
    notebook.select(0)
    notebook.command("apputils:activate-command-palette")
    notebook.page.keyboard.type("Toggle %%gridcheck")
    notebook.page.locator("[data-command='gridmagic:toggle-check']").click()
    notebook.select(1)
    notebook.command("gridmagic:toggle-check")
    assert notebook.texts() == ["%%gridcheck\nx = 1", "x = 2"]


@pytest.mark.parametrize("which", ["server", "server_without_extension"])
def test_the_explorer_and_its_traits_follow_each_other(run, request, which):
    cells = [SETUP, "explorer = gridmagic.explore(4, 32)\nexplorer", "explorer.block = 96"]
    notebook = run(*cells, server=request.getfixturevalue(which))
    block = notebook.cell(1).get_by_label("block.x", exact=True)
    expect(block).to_have_value("96")
    block.fill("2048")
    block.press("Enter")
    shows(notebook, "block-limit", cell=1)
    assert notebook.value("explorer.block[0]") == 2048
    expect(block).to_be_focused()
    notebook.save()
    words, picture, _ = nbformat.read(notebook.server.folder / notebook.name, 4).cells[1].outputs
    assert "block.x is 2,048" in words.data["text/html"]
    assert "Block: 2,048 threads" in picture.metadata["image/png"]["alt"]


@pytest.mark.parametrize("which", ["server", "server_without_extension"])
def test_a_trace_is_asked_about_a_thread_that_was_not_saved(run, request, which):
    cells = [SETUP, KERNEL, "%%gridcheck --trace\nmark[(1, 500), 1](a[:500])"]
    notebook = run(*cells, server=request.getfixturevalue(which))
    notebook.cell(2).locator(".line").click()
    block = notebook.cell(2).get_by_role("textbox", name="blockIdx")
    block.fill("0, 321")
    block.press("Enter")
    expect(notebook.cell(2).get_by_label("Accesses of the thread")).to_contain_text("a[321]")


@pytest.mark.parametrize("which", ["server", "server_without_extension"])
def test_with_neither_extension_nor_kernel_the_words_and_pictures_show(
    run, request, which, server_without_extension
):
    notebook = run(SETUP, KERNEL, CHECKED, server=request.getfixturevalue(which))
    expect(notebook.cell(2).locator(".gridmagic canvas").first).to_be_visible()
    expect(notebook.cell(2).locator("img:visible, .jp-RenderedHTML:visible")).to_have_count(0)
    notebook.save()
    notebook.close()
    cells = nbformat.read(notebook.server.folder / notebook.name, 4).cells
    if which == "server":  # No widget is saved whose model could be missed.
        assert "widget-view" not in str(cells)
    notebook.server, notebook.name = server_without_extension, server_without_extension.write(cells)
    notebook.open()  # As a new file, it is not trusted either.
    expect(notebook.cell(2).locator(".jp-RenderedHTML")).to_contain_text("grid.y is 70,000")
    expect(notebook.cell(2).locator("img")).to_be_visible()


def test_without_the_extension_a_click_fuses_the_kernel_and_leaves_the_text(
    run, server_without_extension
):
    notebook = run(SETUP, KERNEL, CHECKED, server=server_without_extension)
    press(notebook, "Fuse grid")
    shows(notebook, "New text of cell [2]")
    assert notebook.texts() == [SETUP, KERNEL, CHECKED]
    notebook.run(2)
    shows(notebook, "right: True")
    kept = notebook.cell(2).get_by_label("Fixes to keep").locator("textarea")
    expect(kept).to_have_value(f"@gridmagic.fuse\n{KERNEL}")
