"""Reopening, trust, underlines and the widget, in a real JupyterLab with a real kernel."""

import nbformat
import pytest

from gridmagic.notebook.bundle import MIME_TYPE
from tests import reports
from tests.browser.jupyter import PANEL, Notebook
from tests.browser.scenario import CHECKED, KERNEL, LAUNCH, SETUP, expect, press, shows
from tests.notebook.live import WIDGET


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


def test_an_output_of_format_1_opens(page, server):
    report = reports.saved()[0]
    underlines = [{"launch": 0, "elsewhere": False, "line": 2, "text": LAUNCH}]
    output = nbformat.v4.new_output(
        "display_data",
        {MIME_TYPE: report, WIDGET: {"model_id": "gone"}},
        metadata={MIME_TYPE: {"underlines": underlines}},
    )
    cell = nbformat.v4.new_code_cell(CHECKED, outputs=[output])
    notebook = Notebook(page, server, server.write([cell]))
    expect(notebook.cell(0).locator(".line")).to_have_count(len(report["launches"]))
    shows(notebook, "+@fused_kernel")
    notebook.close()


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
