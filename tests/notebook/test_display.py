"""What a report's output holds, and for how long the kernel keeps it live."""

import json

import nbclient
import nbconvert
import nbformat
import pytest

from gridmagic.notebook.bundle import MIME_TYPE, SPARE_TYPE
from gridmagic.notebook.display import MAX_LIVE
from tests.kernels import Kernel
from tests.notebook.live import WIDGET, RefusedError, ask, run, saved_bytes

KERNEL = """@cuda.jit
def scale(a):
    x, y = cuda.grid(2)
    if y < a.shape[0] and x < a.shape[1]:
        a[y, x] *= 2
"""
LAUNCH = "%%gridcheck\nscale[1, (2, 2)](np.ones((2, 2)))"
DRY = "%%gridcheck --dry-run\nscale[{}, (16, 16)](np.ones((40, 40)))"
STILL = {MIME_TYPE, SPARE_TYPE, "text/html", "image/png", "text/plain"}
COUNT_WIDGETS = (
    "__import__('gc').collect() * 0 + sum(issubclass(type(o), __import__('ipywidgets').Widget)"
    " for o in __import__('gc').get_objects())"
)


@pytest.fixture(scope="module", autouse=True)
def _define(kernel):
    kernel.ok(KERNEL)


def test_an_output_has_a_form_for_every_front_end(kernel):
    (forms,) = kernel.ok(LAUNCH).displays
    assert set(forms) == {WIDGET, *STILL}
    assert forms[MIME_TYPE].items() >= kernel.report().items()


def test_the_explorer_has_the_same_forms(kernel):
    (forms,) = kernel.ok("gridmagic.explore(4, 32)").displays
    assert set(forms) == {WIDGET, *STILL}


def test_a_closed_explorer_still_shows_its_picture(kernel):
    (forms,) = kernel.ok("closed = gridmagic.explore(4, 32)\nclosed.close()\nclosed").displays
    assert set(forms) == STILL


@pytest.mark.parametrize(
    "grid", [(3, 3), (2**31 - 1, 65_535, 65_535), (3, 70_000), (0, 3)], ids=str
)
def test_a_launch_adds_at_most_20_kb_to_a_notebook_with_its_widget_state(kernel, grid):
    kernel.ok(KERNEL + "\n\nLONG_CELL = True\n" * 2000)
    said = run(kernel, DRY.format(grid), cellId="size")
    assert 5_000 < saved_bytes(said) <= 20_000


def test_the_script_travels_once_to_a_page(kernel):
    reply = kernel.ok(LAUNCH)
    first = ask(kernel, reply, "view", loaded=[])
    assert "mountLive" in first["script"]
    assert not ask(kernel, reply, "view", loaded=[first["version"]])["script"]


@pytest.mark.parametrize("metadata", [{"cellId": "same"}, {}], ids=["with an id", "with none"])
def test_running_a_cell_500_times_leaks_no_widgets(kernel, metadata):
    cell = DRY.format(1)
    run(kernel, cell, **metadata)
    before = kernel.value(COUNT_WIDGETS)
    said = [kind for _ in range(500) for kind, _ in run(kernel, cell, **metadata)]
    assert said.count("comm_open") == said.count("comm_close") > 0
    assert kernel.value(COUNT_WIDGETS) == before


def test_the_oldest_report_becomes_a_still_picture(kernel):
    oldest = kernel.ok(DRY.format(12345))
    said = [m for n in range(MAX_LIVE) for m in run(kernel, DRY.format(1), cellId=f"cell {n}")]
    updates = [content["data"] for kind, content in said if kind == "update_display_data"]
    words, widget = updates[-2:]
    assert words[MIME_TYPE] == oldest.displays[0][MIME_TYPE]
    assert WIDGET not in widget
    with pytest.raises(RefusedError, match="no widget"):
        ask(kernel, oldest, "view")


def test_unloading_leaves_pictures_and_no_widgets():
    with Kernel() as kernel:
        kernel.ok("%load_ext gridmagic")
        kernel.ok("%%gridcheck\npass")
        said = [kind for kind, _ in run(kernel, "%unload_ext gridmagic")]
        assert "update_display_data" in said
        assert kernel.value(COUNT_WIDGETS) == 0


def test_a_trace_answers_through_the_widget(kernel):
    reply = kernel.ok(LAUNCH.replace("%%gridcheck", "%%gridcheck --trace"))
    query = {"kind": "thread", "block": [0, 0, 0], "thread": [1, 1, 0]}
    detail = ask(kernel, reply, "detail", launch=0, query=query)
    assert {access["element"] for access in detail["accesses"]} == {3}


def test_a_bad_request_is_answered_with_its_fault(kernel):
    with pytest.raises(RefusedError, match="KeyError: 'exec'"):
        ask(kernel, kernel.ok(LAUNCH), "exec")


@pytest.mark.parametrize(
    ("cells", "span"),
    [
        (["%%gridcheck\n\n  scale[0, 1](empty)"], "0"),
        (["%%gridcheck\r\n%time scale[0, 1](empty)\r\n"], "%time scale[0, 1](empty)"),
        (["\n\ndef go():  # 😀\n\tscale[0, 1](empty)", "%%gridcheck\ngo()"], "0"),
    ],
    ids=["indented", "timed", "in another cell"],
)
def test_a_finding_is_placed_on_its_span(kernel, cells, span):
    kernel.ok("empty = np.ones((0, 0))")
    said = [message for cell in cells for message in run(kernel, cell, cellId=cell)]
    metadata, *_ = [content["metadata"] for kind, content in said if kind == "display_data"]
    (underline,) = metadata[MIME_TYPE]["underlines"]
    assert underline["cell_id"] == cells[0]
    assert cells[0][underline["start"] : underline["end"]] == span


@pytest.mark.parametrize("sanitize", [False, True])
def test_nbconvert_shows_the_words_and_pictures_of_a_notebook_that_it_ran(sanitize):
    cells = ["%load_ext gridmagic\nimport gridmagic, numpy as np\nfrom numba import cuda", KERNEL]
    cells += [DRY.format(3), "gridmagic.explore(4, 2048)"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    with Kernel() as kernel:
        client = nbclient.NotebookClient(notebook, km=kernel.manager)
        client.execute()
        client.kc.stop_channels()
    page, _ = nbconvert.HTMLExporter(sanitize_html=sanitize).from_notebook_node(notebook)
    assert WIDGET not in json.dumps([cell.outputs for cell in notebook.cells])
    assert page.count('src="data:image/png') == 2
    assert "<b>error:</b> block.x is 2,048" in page
    assert "&lt;" not in page.partition("gridcheck: 1 launch")[2].partition("<img")[0]
