"""The list of launches, the gauges and the fixes, in a plain page."""

import dataclasses

import pytest

from gridmagic.core.report import FORMAT
from gridmagic.model.aspects import Aspect
from gridmagic.model.cells import Cell
from gridmagic.model.finding import Culprit, Finding
from gridmagic.model.fix import Edit, Fix
from gridmagic.model.launch import Resources
from gridmagic.model.splices import Splice
from tests import reports
from tests.browser.view import View

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

MARKUP = "<img src=x onerror='window.ran = true'><b>é</b>"


HOST = """{
    apply: async fix => ({message: `Edited ${fix}.`}),
    applyAndRerun: async fix => ({message: `Reran ${fix}.`}),
}"""


def fix(title, after, **more):
    return Fix(title, (Edit(Cell("a = 1\nb = 2"), (Splice(6, 11, after),)),), **more)


def with_rewrite(after="b = 3", entries=1):
    """Entries whose finding has the same two fixes, of which the first is their rewrite."""
    grids = [(4, 70_000 + more) for more in range(entries)]
    report = reports.report_of(
        *[(reports.paint, g, 32, reports.shaped(70_000, 100)) for g in grids]
    )
    fixes = [fix("Fuse grid", after, plain="plain()"), fix("Widen", "b = 4", trial="checked again")]
    for launch in report.launches:
        launch.rewrite, launch.findings[0].fixes[:] = fixes[0], fixes
    return report.to_dict()


def with_resources(block, *, present=False, device="T4", **resources):
    report = reports.report_of((reports.fill, 1000, block, reports.shaped(9)), device=device)
    report.launches[0].resources = Resources(**resources)
    report.device = dataclasses.replace(report.device, present=present)
    return report.to_dict()


def test_a_healthy_launch_is_one_closed_line(page):
    View(page, reports.plane((7, 3), (16, 16)), opened=False)
    line = page.get_by_role("button", expanded=False)
    expect(line).to_contain_text("paintgrid 7 × 3block 16 × 16×1○not run")
    assert line.bounding_box()["height"] < 40
    assert page.locator("canvas").count() == 0


def test_no_launch_is_said_in_one_line(page):
    View(page, reports.report_of().to_dict(), opened=False)
    expect(page.locator(".view")).to_contain_text("no launches")
    assert page.locator(".view").bounding_box()["height"] < 40


def test_the_launch_that_needs_attention_opens_however_late_it_comes(page):
    View(page, reports.many(40), opened=False)
    expect(page.get_by_role("button", expanded=True)).to_contain_text("block 2,000")
    expect(page.locator(".inspector")).to_have_count(1)
    expect(page.locator(".line")).to_have_count(11)


def test_a_long_report_can_be_listed_in_full(page):
    View(page, reports.many(40), opened=False)
    page.get_by_role("button", name="Show all 40 entries").click()
    expect(page.locator(".line")).to_have_count(40)
    expect(page.locator(".line").nth(24)).to_contain_text("grid 25")
    expect(page.locator(".line").nth(10)).to_be_in_viewport()
    expect(page.locator(".line").nth(10)).to_be_focused()


def test_the_header_counts_errors_and_warnings(page):
    short = [(reports.fill, blocks, 32, reports.shaped(1000)) for blocks in (30, 31)]
    View(page, reports.report_of(*short, (reports.fill, 1, 2000, reports.shaped(9))).to_dict())
    expect(page.locator(".title strong")).to_have_text(["1 error", "2 warnings"])


def test_an_entry_says_what_was_not_checked_and_why(page):
    report = reports.report_of((reports.fill, 4, 256, reports.shaped(1000)))
    report.launches[0].checked = (Aspect("bounds", "yes"), Aspect("races", "no", "use --trace"))
    View(page, report.to_dict())
    expect(page.locator(".line")).to_contain_text("not checked: races")
    expect(page.get_by_label("What was checked").get_by_role("listitem")).to_have_text(
        ["Checked: bounds", "Not checked: races (use --trace)"]
    )


def test_a_culprit_is_marked_where_there_is_no_trace(page):
    report = reports.report_of((reports.fill, 4, 256, reports.shaped(1024)))
    culprit = Culprit((2, 0, 0), (7, 0, 0), "cell", 5, (1031,))
    report.launches[0].findings = (Finding("out-of-bounds", "error", "", "out", None, (culprit,)),)
    view = View(page, report.to_dict())
    expect(view.panel("Thread")).to_contain_text("out[1031] out-of-bounds, on line 5")
    assert view.painted("Grid", "error")
    assert view.painted("Block", "error")
    view.type_index("blockIdx", "0")
    assert not view.painted("Block", "error")
    page.locator(".finding b").click()
    expect(page.locator("dd")).to_have_text(["2", "7", "0", "7"])


def test_a_line_opens_and_closes_from_the_keyboard(page):
    View(page, reports.line(4, 256, 1000), opened=False)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".inspector")).to_be_visible()
    page.keyboard.press("Space")
    expect(page.locator(".inspector")).to_be_hidden()


def test_a_newer_format_is_not_misread(page):
    View(page, {"format": FORMAT + 1}, opened=False)
    expect(page.locator(".view")).to_contain_text("A newer gridmagic saved this report")


def test_text_from_the_notebook_stays_text(page):
    report = with_rewrite(f"</textarea>{MARKUP}")
    launch = report["launches"][0]
    launch |= {"kernel": MARKUP, "remarks": [f"`{MARKUP}`"]}
    launch["findings"][0]["message"] = launch["arguments"][0]["name"] = MARKUP
    launch["site"]["file"] = report["device"]["name"] = MARKUP
    View(page, report)
    expect(page.locator(".kernel")).to_have_text(MARKUP)
    expect(page.locator(".finding.error p")).to_have_text(MARKUP)
    assert page.locator("img").count() == 0


@pytest.mark.parametrize(
    ("grid", "block", "blamed"),
    [
        ((4, 0), 32, "grid.y0zero"),
        (-3, 32, "grid.x-3negative"),
        (4, (8, 0), "block.y0zero"),
        (10**30, 32, "grid.x1.0e30too large"),
    ],
)
def test_a_launch_with_no_picture_shows_the_dimension_to_blame(page, grid, block, blamed):
    View(page, reports.plane(grid, block))
    expect(page.locator(".faulty")).to_have_text(blamed)


def test_a_limit_bar_is_as_long_as_its_share(page):
    View(page, reports.line(4, 256, 1000))
    row = page.get_by_role("row", name="threads 256 / 1,024")
    used, track = (row.locator(part).bounding_box()["width"] for part in (".used", ".track"))
    assert used / track == pytest.approx(0.25, abs=0.01)


def test_shared_memory_that_no_check_objects_to_is_not_marked_as_over(page):
    report = reports.plane((4, 70_000), 32, device="T4")
    report["launches"][0]["shared_mem"] = 60 * 1024
    View(page, report)
    expect(page.get_by_role("row", name="shared")).to_contain_text("60 KiB/ 64 KiB")


def test_a_broken_limit_is_told_without_colour(page):
    View(page, reports.plane((4, 70_000), 32))
    expect(page.get_by_role("row", name="grid.y")).to_contain_text("70,000> 65,535")


@pytest.mark.parametrize(
    ("block", "given", "told"),
    [
        (256, {}, "4 blocks (32 of 32 warps) at once on a multiprocessor, limited by threads"),
        (256, {}, "at most, from threads and shared memory alone"),
        (32, {}, "limited by block slots"),
        (100, {}, "28 idle lanes"),
        (256, {}, "7waves160 blocks a wave, over 40 multiprocessors; the last is 25% full"),
        (256, {"device": "sm_89"}, "sm_89 is an architecture"),
        (64, {"static_shared": 20_000}, "3 blocks (6 of 32 warps)"),
        (64, {"static_shared": 20_000}, "limited by shared memory"),
        (256, {"registers": 126}, "2 blocks (16 of 32 warps)"),
        (256, {"registers": 126}, "limited by registers"),
        (256, {"blocks_per_multiprocessor": 3, "present": True}, "from the driver75%"),
        (256, {"blocks_per_multiprocessor": 3}, "alone100%"),
    ],
)
def test_occupancy(page, block, given, told):
    view = View(page, with_resources(block, **given))
    expect(view.panel("Occupancy")).to_contain_text(told)


def test_each_fix_is_drawn_once_with_its_diff_in_every_entry_that_has_it(page):
    View(page, with_rewrite(entries=2), HOST)
    page.locator(".line").nth(1).click()
    expect(page.locator(".diff del")).to_have_text(["-b = 2"] * 4)
    expect(page.locator(".diff ins")).to_have_text(["+b = 3", "+b = 4"] * 2)
    expect(page.get_by_role("status")).to_have_text(["", "✓ checked again"] * 2)


def test_a_late_fix_leaves_an_entry_as_open_or_closed_as_it_was(page):
    View(page, reports.plane((7, 3), (16, 16)), HOST)
    late = reports.plane((7, 3), (16, 16))
    late["launches"][0]["rewrite"] = with_rewrite()["launches"][0]["rewrite"]
    page.locator(".line").click()
    page.evaluate("report => view.update(report)", late)
    expect(page.locator(".inspector")).to_have_count(0)
    page.locator(".line").click()
    page.evaluate("report => view.update(report)", late)
    expect(page.get_by_role("button", name="Fuse grid and rerun")).to_be_visible()


@pytest.mark.parametrize(("key", "heard"), [("d", False), ("Shift+Enter", True)])
def test_only_commands_reach_the_notebook(page, key, heard):
    view = View(page, reports.line(4, 256, 1000))
    page.evaluate("window.keys = []; addEventListener('keydown', event => keys.push(event.key))")
    view.canvas("Grid").press(key)
    assert (key.split("+")[-1] in page.evaluate("keys")) == heard


@pytest.mark.parametrize(
    ("button", "answer"), [("Widen and rerun", "Reran 1."), ("Widen: edit only", "Edited 1.")]
)
def test_each_button_does_what_it_says(page, button, answer):
    View(page, with_rewrite(), HOST)
    page.get_by_role("button", name=button).click()
    expect(page.get_by_role("status").last).to_have_text(answer)


def test_after_a_caution_only_the_edit_is_offered(page):
    view = View(page, with_rewrite() | {"caution": "The cell stopped part-way."}, HOST)
    expect(page.locator(".buttons button")).to_have_text(["Fuse grid", "Widen"])
    expect(view.panel("Fix: Fuse grid")).to_contain_text("The cell stopped part-way.")


def test_the_button_can_be_pressed_again_after_a_failure(page):
    View(page, with_rewrite(), "{apply: async () => { throw new Error('The kernel is gone.') }}")
    page.get_by_role("button", name="Fuse grid").click()
    expect(page.get_by_role("status").first).to_have_text("The kernel is gone.")
    expect(page.get_by_role("button", name="Fuse grid")).to_be_enabled()


def test_with_no_kernel_the_button_is_disabled(page):
    View(page, with_rewrite())
    expect(page.get_by_role("button", name="Fuse grid")).to_be_disabled()


def test_kept_cells_and_the_plain_fusion_can_be_copied(page):
    View(page, with_rewrite() | {"kept": [{"name": "cell [2]", "text": "b = 3"}]})
    expect(page.locator("summary").first).to_have_text("New text of cell [2]")
    selected = "box => box.value.slice(box.selectionStart, box.selectionEnd)"
    for part, text in zip(page.locator(".copy").all(), ["b = 3", "plain()"], strict=True):
        part.get_by_role("button").click()  # A blank page has no clipboard.
        expect(part.get_by_role("button")).to_contain_text("Selected")
        assert part.locator("textarea").evaluate(selected) == text


def test_a_change_of_theme_repaints_the_pictures(page):
    view = View(page, reports.line(4, 256, 1000))
    light = view.painted("Grid", "work")
    page.evaluate("document.body.style.color = '#eee'")
    expect(page.locator(".gridmagic")).to_have_attribute("data-theme", "dark")
    assert view.painted("Grid", "work") == light


def test_nothing_overflows_a_narrow_panel(page):
    page.set_viewport_size({"width": 320, "height": 800})
    View(page, with_rewrite())
    assert page.locator(".card").evaluate("card => card.scrollWidth - card.clientWidth") == 0


def test_every_control_has_a_name(page):
    View(page, reports.plane((4, 70_000, 2), (8, 8, 2)))
    controls = ("- button", "- textbox", "- slider", "- application")
    lines = [line.strip() for line in page.locator("body").aria_snapshot().splitlines()]
    found = [line for line in lines if line.startswith(controls)]
    assert len(found) > 15
    assert [line for line in found if '"' not in line] == []
