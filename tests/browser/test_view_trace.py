"""The pictures of a trace, with real traces answering the view's questions."""

import re

import numpy as np
import pytest

from gridmagic.model.finding import Culprit, Finding
from tests import reports
from tests.browser.view import View

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect


def live(page, report):
    page.expose_function(
        "detail", lambda launch, query: report.launches[launch].trace.detail(query)
    )
    return View(page, report.to_dict(), "{detail}")


def zeros(*shape):
    return np.zeros(shape, np.float32)


@pytest.fixture(scope="module")
def transposed():
    return reports.traced(reports.transpose, 1, (32, 32), zeros(32, 32), zeros(32, 32))


@pytest.fixture(scope="module")
def summed():
    return reports.traced(reports.total, 4, 128, zeros(512), zeros(4))


@pytest.mark.parametrize(
    ("array", "fill", "told"),
    [
        ("source", "read", "1,024 read"),
        ("out", "written", "1,024 written"),
        ("tile", "updated", "1,024 read and written"),
    ],
)
def test_each_array_has_a_map(page, transposed, array, fill, told):
    view = live(page, transposed)
    expect(view.panel(f"Map of {array}").get_by_role("listitem")).to_have_text([told])
    assert view.painted(f"Map of {array}", fill) is not None


def test_missed_elements_lie_where_the_grid_stops(page):
    view = live(page, reports.traced(reports.paint, (1, 2), (16, 16), zeros(32, 32)))
    written, missed = (view.painted("Map of image", fill) for fill in ("written", "missed"))
    assert missed[0] >= written[2]
    assert missed[2] - missed[0] == pytest.approx(written[2] - written[0], abs=2)


def test_a_race_is_marked_and_its_element_lists_the_threads(page):
    view = live(page, reports.traced(reports.tally, 1, 2, zeros(8)))
    view.canvas("Map of out").click(position=view.point("Map of out", "conflict", 0.5, 0.5))
    element = view.panel("Accesses of the element")
    expect(element).to_contain_text("Threads that touch out[3]4 accesses")
    expect(element.get_by_role("button", name="thread 1 of block 0")).to_have_count(2)


def test_one_missed_column_of_a_large_image_shows(page):
    view = live(page, reports.traced(reports.paint, (120, 68), (16, 16), zeros(1080, 1921)))
    left, _, right, _ = view.painted("Map of image", "missed")
    assert right - left >= 5


def test_a_missed_element_is_shown_without_the_thread_that_was_never_launched(page):
    report = reports.traced(reports.paint, (1, 2), (16, 16), zeros(32, 32))
    culprit = Culprit((1, 0, 0), (0, 0, 0), "cell", 4, (0, 16))
    report.launches[0].findings = (Finding("uncovered", "warning", "", "image", "x", (culprit,)),)
    view = live(page, report)
    page.get_by_role("button", name="image[0, 16]", exact=True).click()
    expect(view.panel("Accesses of the element")).to_contain_text("No thread touches this element")
    expect(view.fact("blockIdx")).to_have_text("(0, 0)")


def test_a_missed_colour_channel_shows(page):
    launch = reports.paint_channels, (20, 15, 2), (16, 16), zeros(240, 320, 3)
    view = live(page, reports.traced(*launch))
    left, top, right, bottom = view.painted("Map of image", "missed")
    assert min(right - left, bottom - top) > 15


def test_the_racing_pair_is_marked_and_a_click_on_the_finding_goes_to_it(page):
    view = live(page, reports.traced(reports.tally, 1, 2, zeros(8)))
    expect(view.panel("Map of out")).to_contain_text(
        re.compile(r"race at out\[3\]: thread \d of block 0 and thread \d of block 0")
    )
    assert view.painted("Map of out", "error")
    for thread in "01":
        page.get_by_role("button", name=f"thread {thread} of block 0 at out[3]").click()
        expect(view.fact("threadIdx")).to_have_text(thread)
    expect(view.panel("Accesses of the element")).to_contain_text("Threads that touch out[3]")


def test_the_map_names_the_element_under_the_pointer_and_takes_an_index(page, transposed):
    view = live(page, transposed)
    view.canvas("Map of out").hover(position=view.point("Map of out", "written", 0.17, 0.08))
    expect(view.panel("Map of out")).to_contain_text("out[2, 5] written")
    view.type_index("Index into out", "7, 9")
    expect(view.panel("Accesses of the element")).to_contain_text("thread (7, 9) of block 0")


def test_the_threads_of_a_shared_element_follow_the_chosen_block(page, summed):
    view = live(page, summed)
    view.type_index("Index into sums", "3")
    view.type_index("blockIdx", "2")
    expect(view.panel("Accesses of the element")).to_contain_text("thread 3 of block 2")


def test_a_block_is_stepped_through_barrier_by_barrier(page, summed):
    view = live(page, summed)
    stepper = view.panel("Shared memory, barrier by barrier")
    expect(stepper).to_contain_text("Phase 0, before any barrier (the last is 7)")
    expect(stepper).to_contain_text("128 threads, 128 elementsno bank conflict")
    view.type_index("threadIdx", "3")
    for _ in range(2):
        page.get_by_role("button", name="Next phase").click()
    expect(stepper.locator(".wasteful")).to_have_text(["4-way bank conflict"] * 3)
    assert set(stepper.locator(".reading").all_inner_texts()) == {
        "thread 3: sums[12]",
        "thread 3: sums[14]",
    }


def test_float64_arithmetic_on_float32_arrays_gets_a_hint(page, summed):
    expect(live(page, summed).panel("Memory")).to_contain_text(
        re.compile(r"line \d+ computes in float64.*\* 0\.5")
    )


def test_a_chosen_thread_shows_its_elements_phase_by_phase(page, transposed):
    view = live(page, transposed)
    view.type_index("threadIdx", "5, 2")
    thread = view.panel("Accesses of the thread")
    expect(thread.locator(".phase, .link")).to_have_text(
        [
            *("Phase 0, before any barrier", "source[2, 5]", "tile[2, 5]"),
            *("Phase 1, after barrier 1", "tile[5, 2]", "out[5, 2]"),
        ]
    )


def test_one_phase_can_be_picked_out(page, transposed):
    view = live(page, transposed)
    page.get_by_role("combobox", name="Phase").select_option("Phase 1")
    expect(page.locator(".of-thread .link")).to_have_text(["tile[0, 0]", "out[0, 0]"])
    expect(view.panel("Accesses of the warp")).not_to_contain_text("source")


def test_an_element_leads_to_the_thread_that_wrote_it(page, transposed):
    view = live(page, transposed)
    for key in ("Home", "ArrowRight", "ArrowRight", "ArrowDown"):
        view.canvas("Map of out").press(key)
    page.get_by_role("button", name="thread (1, 2) of block 0").click()
    expect(view.fact("threadIdx")).to_have_text("(1, 2)")


def test_sectors_show_coalescing(page, transposed):
    warp = live(page, transposed).panel("Accesses of the warp")
    expect(warp).to_contain_text("source4 sectors, coalesced")
    expect(warp).to_contain_text("out32 sectors where 4 would do")
    expect(warp).to_contain_text("32-way bank conflict")
    assert [boxes.locator("i").count() for boxes in warp.locator(".sectors").all()] == [4, 32]


def test_accesses_per_thread_are_counted(page):
    live(page, reports.traced(reports.fill, 1, 8, zeros(6)))
    expect(page.get_by_role("row", name="mean").get_by_role("cell")).to_have_text(["0", "0.75"])


def test_zooming_into_a_large_array_fetches_a_finer_map(page):
    view = live(page, reports.traced(reports.paint, (32, 32), (16, 16), zeros(512, 512)))
    expect(view.panel("Map of image")).to_contain_text("In patches of")
    for _ in range(4):
        view.canvas("Map of image").press("+")
    expect(view.panel("Map of image")).not_to_contain_text("In patches of")


def test_a_saved_trace_shows_its_sample_and_says_what_it_lacks(page, transposed):
    view = View(page, transposed.to_dict())
    expect(view.panel("Accesses of the thread")).to_contain_text("source[0, 0]")
    view.type_index("threadIdx", "5, 2")
    expect(view.panel("Accesses of the thread")).to_contain_text("Run this cell again")


def test_a_slow_answer_does_not_replace_a_later_one(page, transposed):
    page.expose_function("detail", lambda launch, query: transposed.launches[0].trace.detail(query))
    held = "{detail: async (...query) => (await window.gate, detail(...query))}"
    view = View(page, transposed.to_dict(), held)
    page.evaluate("void (window.gate = new Promise(open => window.openGate = open))")
    view.type_index("threadIdx", "5, 2")
    view.type_index("threadIdx", "0, 0")
    page.evaluate(
        "async () => { openGate(); await detail(0, {kind: 'element', array: 0, element: 0}) }"
    )
    view.settle()
    expect(view.panel("Accesses of the thread")).to_contain_text("source[0, 0]")
