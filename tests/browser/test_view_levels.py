"""The three linked levels, and the array that is laid over them."""

import json
import random
import re

import pytest

from gridmagic.model.launch import Argument
from tests import reports
from tests.browser.view import View

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

LARGEST = 2**31 - 1


@pytest.fixture
def image(page):
    """7 x 3 blocks of 16 x 16 over an image of 40 rows and 100 columns."""
    return View(page, reports.plane((7, 3), (16, 16)))


def unsettled(grid, block):
    """A launch over the image whose source does not show its axes."""
    report = reports.report_of((reports.paint, grid, block, reports.shaped(40, 100)))
    (launch,) = report.launches
    launch.arguments = (Argument("image", "float32", (40, 100)),)
    return report.to_dict()


def test_it_opens_on_the_last_thread_that_has_work(image):
    expect(image.panel("Thread")).to_contain_text("image[39, 99] is its element")


def test_pointing_at_a_block_shows_it_until_the_pointer_leaves(image):
    image.canvas("Grid").hover(position=image.point("Grid", "work", 0.4, 0.6))
    expect(image.fact("blockIdx")).to_have_text("(2, 1)")
    image.page.mouse.move(0, 0)
    expect(image.fact("blockIdx")).to_have_text("(6, 2)")


def test_clicking_a_block_keeps_it(image):
    image.canvas("Grid").click(position=image.point("Grid", "work", 0.4, 0.6))
    image.page.mouse.move(0, 0)
    expect(image.index_box("blockIdx")).to_have_value("2, 1")


def test_pointing_at_a_thread_works_out_its_index(image):
    image.type_index("blockIdx", "2, 1")
    # The second colour is that of warps 1 and 5, which span rows 2 to 11.
    image.canvas("Block").hover(position=image.point("Block", "warp-1", 5.5 / 16, 1.5 / 10))
    expect(image.page.locator("dd")).to_have_text(["(2, 1)", "(5, 3)", "1", "21"])
    expect(image.page.locator(".working p")).to_have_text(
        ["x = 2 × 16 + 5 = 37", "y = 1 × 16 + 3 = 19"]
    )


def test_a_surplus_thread_says_why(image):
    image.type_index("threadIdx", "4, 0")
    expect(image.panel("Thread")).to_contain_text("a surplus thread, as x ≥ 100")


def test_surplus_threads_are_counted(image):
    expect(image.panel("Grid")).to_contain_text(f"{112 * 48 - 4000:,} surplus threads")
    expect(image.panel("Block")).to_contain_text(f"{256 - 4 * 8} surplus")


def test_the_array_is_drawn_to_scale(image):
    left, top, right, bottom = image.painted("Grid", "work")
    assert (right - left) / (bottom - top) == pytest.approx(100 / 40, rel=0.03)


def test_elements_beyond_the_grid_are_counted(page):
    view = View(page, reports.plane((6, 2), (16, 16)))
    expect(view.panel("Grid")).to_contain_text(f"{4000 - 96 * 32} elements beyond the grid")


def test_one_missed_column_of_a_large_image_shows(page):
    view = View(page, reports.plane((120, 68), (16, 16), (1080, 1921)))
    left, top, right, bottom = view.painted("Grid", "missed")
    assert right - left >= 5
    assert bottom - top > 100
    expect(page.locator(".reach")).to_have_text("x1,920 of 1,921: 1 short")


def test_a_short_z_shows_whichever_slice_is_drawn(page):
    launch = reports.paint_channels, (2, 2, 2), (16, 16), reports.shaped(32, 32, 3)
    View(page, reports.report_of(launch).to_dict())
    expect(page.locator(".reach.is-missed")).to_have_text("z2 of 3: 1 short")


def test_every_channel_of_a_missed_pixel_is_counted(page):
    launch = reports.paint_rgb, (6, 3), (16, 16), reports.shaped(40, 100, 3)
    view = View(page, reports.report_of(launch).to_dict())
    expect(view.panel("Grid")).to_contain_text("480 elements beyond the grid")
    expect(page.locator(".finding")).to_contain_text("480")


def test_a_thread_names_the_element_that_an_offset_takes_it_to(page):
    launch = reports.inset, (7, 3), (16, 16), reports.shaped(40, 100)
    view = View(page, reports.report_of(launch).to_dict())
    view.type_index("blockIdx", "0, 0")
    view.type_index("threadIdx", "5, 2")
    expect(page.locator(".axes")).to_contain_text("image[y + 1, x + 1]")
    expect(view.panel("Thread")).to_contain_text("image[3, 6] is its element")


def test_the_array_can_be_taken_off(image):
    image.page.get_by_role("button", name="None").click()
    image.settle()
    assert image.painted("Grid", "surplus") is None


def test_axes_that_the_source_settles_are_not_called_assumed(page):
    View(page, reports.plane((3, 7), (16, 16)))
    expect(page.locator(".axes")).to_have_text("image[y, x]as the kernel indexes it")


def test_other_axes_are_assumed_by_fit(page):
    View(page, unsettled((7, 3), (16, 16)))
    expect(page.locator(".axes")).to_contain_text("image[y, x]assumed")


def test_assumed_axes_can_be_swapped_without_losing_the_chosen_block(page):
    view = View(page, unsettled((7, 3), (16, 16)))
    view.type_index("blockIdx", "1, 2")
    page.get_by_role("button", name="Swap axes").click()
    expect(view.panel("Thread")).to_contain_text("image[19, 39]")


def test_a_matrix_under_a_line_of_threads_is_assumed_flat(page):
    View(page, unsettled(16, 256))
    expect(page.locator(".axes")).to_contain_text("image.flat[x]")


def test_arrow_keys_walk_a_wrapped_grid(page):
    view = View(page, reports.line(95, 32, 95 * 32))
    for key in ("Home", "ArrowDown", "ArrowDown", "ArrowLeft"):
        view.canvas("Grid").press(key)
    expect(view.fact("blockIdx")).to_have_text("19")
    expect(page.locator("[aria-live]")).to_have_text("Block 19, thread 31, global index 639")


def test_arrow_keys_stop_at_the_edge(image):
    image.canvas("Grid").press("ArrowRight")
    expect(image.fact("blockIdx")).to_have_text("(6, 2)")


def test_the_slider_moves_through_z(page):
    view = View(page, reports.plane((7, 3, 5), (16, 16)))
    page.get_by_role("slider", name="blockIdx.z").fill("2")
    expect(view.fact("blockIdx")).to_have_text("(6, 2, 2)")


@pytest.mark.parametrize("typed", ["7, 0", "-1", "two", "1, 1, 1, 1", "", "1.5", "1,000"])
def test_a_bad_index_is_refused_with_the_range(image, typed):
    image.type_index("blockIdx", typed)
    expect(image.panel("Grid").get_by_role("alert")).to_have_text(
        "Type an index from 0, 0 to 6, 2."
    )
    expect(image.fact("blockIdx")).to_have_text("(6, 2)")


def test_a_typed_index_brings_one_block_of_two_billion_under_the_pointer(page):
    view = View(page, reports.line(LARGEST, 1024, LARGEST * 1024))
    view.type_index("blockIdx", "1,234,567,890")
    middle = view.point("Grid", "work", 0.5, 0.5)
    view.canvas("Grid").hover(position=middle)
    expect(view.panel("Thread")).to_contain_text(f"= {1_234_567_890 * 1024 + 1023:,}")
    view.canvas("Grid").hover(position=middle | {"x": middle["x"] + 28})
    expect(view.fact("blockIdx")).to_have_text("1234567891")


def test_zooming_reaches_one_block_of_two_billion(page):
    view = View(page, reports.line(LARGEST, 1024, LARGEST * 1024))
    view.canvas("Grid").press("Home")
    for _ in range(6):
        view.panel("Grid").get_by_role("button", name="Zoom in").click()
    view.canvas("Grid").click(position=view.point("Grid", "work", 0.5, 0.05))
    assert 0 < int(view.index_box("blockIdx").input_value()) < 4


def test_dragging_pans_and_chooses_nothing(page):
    view = View(page, reports.plane((1000, 1000), (16, 16), (16_000, 16_000)))
    view.type_index("blockIdx", "500, 500")
    canvas, middle = view.canvas("Grid"), view.point("Grid", "work", 0.5, 0.5)
    canvas.drag_to(canvas, source_position=middle, target_position=middle | {"x": middle["x"] - 84})
    canvas.hover(position=middle)
    expect(view.fact("blockIdx")).to_have_text("(503, 500)")
    expect(view.index_box("blockIdx")).to_have_value("500, 500")


def test_the_limit_cuts_the_grid_where_it_falls(page):
    view = View(page, reports.plane((4, 131_070), 32, (131_070, 128)))
    legal, over = view.painted("Grid", "work"), view.painted("Grid", "over")
    assert over[3] - over[1] == pytest.approx(legal[3] - legal[1], abs=3)
    assert over[1] >= legal[3]


def test_one_row_too_many_still_shows(page):
    view = View(page, reports.plane((4, 65_536), 32, (65_536, 128)))
    assert view.painted("Grid", "over") is not None


def test_pointing_at_the_fused_layout_finds_the_logical_block(page):
    view = View(page, reports.plane((4, 70_000), 32, (70_000, 128)))
    view.canvas("Fused into x").hover(position=view.point("Fused into x", "work", 0.3, 0.5))
    x, y = map(int, view.fact("blockIdx").inner_text().strip("()").split(","))
    assert y == pytest.approx(65_535 / 2, rel=0.05)
    expect(page.locator(".sum")).to_have_text(f"{x} + 4 × {y:,} = {x + 4 * y:,}")
    assert view.painted("Grid", "accent") is not None


def test_fused_indices_are_exact_past_the_range_of_a_double(page):
    view = View(page, reports.plane((LARGEST, 70_000, 70_000), 1))
    view.type_index("blockIdx", f"{LARGEST - 2}, 69999, 69999")
    expect(page.locator(".sum b")).to_have_text(f"{LARGEST * 70_000**2 - 2:,}")
    expect(view.panel("Fused into x")).to_contain_text("in several launches")


@pytest.mark.parametrize("block", [(40, 40), 10**9, (10**6, 10**6, 10**6), (1, 1, 65)])
def test_an_oversized_block_shows_its_excess(page, block):
    view = View(page, reports.plane(1, block))
    expect(view.panel("Block")).to_contain_text("past the limit")
    assert view.painted("Block", "over") is not None


def test_any_launch_can_be_drawn_walked_and_zoomed(page):
    sizes = [1] * 6 + [2, 3, 16, 33, 1000, 65_536, LARGEST, 2**40] * 2 + [0, -1, 2**64, 10**400]
    choose = random.Random(0).choices
    report = reports.plane((4, 70_000), 32)
    view = View(page, report)
    for _ in range(60):
        launch = report["launches"][0]
        launch |= {"grid": choose(sizes, k=3), "block": choose(sizes, k=3)}
        shape = choose([0, 1, 7, 1000, 2**40], k=choose([1, 2, 3, 6])[0])
        launch["arguments"][0] |= {"shape": shape, "offsets": None}
        launch["overlays"][0] |= {"axes": [*"yxz", None, None, None][: len(shape)], "guessed": True}
        page.evaluate("json => view.update(JSON.parse(json))", json.dumps(report))
        view.settle()
        page.locator("canvas").evaluate_all(
            """canvases => canvases.forEach(canvas => {
                for (const key of ['+', 'ArrowDown', '+', '+', '+', '+', '+', 'ArrowLeft', 'Home'])
                    canvas.dispatchEvent(new KeyboardEvent('keydown', { key }));
            })"""
        )
        text = page.locator(".inspector").inner_text()
        assert not {"NaN", "undefined", "Infinity"} & set(re.findall(r"[A-Za-z]+", text)), launch
