"""The explorer's controls, wired to a real `gridmagic.explore`."""

import pytest

import gridmagic
from tests.browser.view import View

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect


@pytest.fixture
def explorer(page):
    widget = gridmagic.explore((6, 2), (16, 16), (40, 100))

    def change(traits):
        if widget.comm is None:
            raise ValueError("Run the cell again.")
        for name, value in traits.items():
            setattr(widget, name, value)
        return widget.report

    page.expose_function("change", change)
    View(page, widget.report, "{explore: async traits => view.update(await change(traits))}")
    yield widget
    widget.close()


def test_typing_a_size_brings_its_finding_and_keeps_the_focus(page, explorer):
    field = page.get_by_role("spinbutton", name="grid.y")
    field.clear()
    field.press_sequentially("70000")
    expect(page.locator(".findings")).to_contain_text("grid.y is 70,000")
    expect(field).to_be_focused()
    expect(field).to_have_value("70000")
    assert explorer.grid == (6, 70_000)


def test_cover_rounds_the_grid_up(page, explorer):
    page.get_by_role("button", name="Cover").click()
    expect(page.get_by_role("region", name="Grid")).to_contain_text("7 × 3 = 21 blocks")


def test_the_axes_can_be_swapped(page, explorer):
    page.get_by_role("button", name="Swap axes").click()
    expect(page.locator(".controls")).to_contain_text("assumed:each thread writesa[x, y]")
    assert explorer.axes == "xy"


def test_another_device_changes_the_waves(page, explorer):
    page.get_by_role("combobox", name="device").select_option("A100")
    expect(page.get_by_role("region", name="Occupancy")).to_contain_text("108 multiprocessors")


def test_a_shape_can_be_typed(page, explorer):
    page.get_by_role("textbox", name="shape").fill("(32, 96)")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Grid")).to_contain_text("3,072 threads on a")


@pytest.mark.parametrize(
    ("typed", "shape"),
    [
        ("1,000,000", (1_000_000,)),
        ("1,080 × 1,920", (1080, 1920)),
        ("1,080, 1,920, 3", (1080, 1920, 3)),
        ("600,800", (600, 800)),
        ("(1_000,)", (1000,)),
    ],
)
def test_thousands_can_be_grouped(page, explorer, typed, shape):
    page.get_by_role("textbox", name="shape").fill(typed)
    page.keyboard.press("Enter")
    expect(page.get_by_role("textbox", name="shape")).to_have_value(", ".join(map(str, shape)))
    assert explorer.shape == shape


def test_cover_uses_a_shape_that_was_just_typed(page, explorer):
    page.get_by_role("textbox", name="shape").fill("160, 320")
    page.get_by_role("button", name="Cover").click()
    expect(page.get_by_role("region", name="Grid")).to_contain_text("20 × 10 = 200 blocks")


def test_swapping_reaches_all_six_orders(page, explorer):
    explorer.shape = (4, 5, 6)
    page.evaluate("report => view.update(report)", explorer.report)
    seen = set()
    for _ in range(6):
        shown = page.locator(".controls .axes").text_content()
        page.get_by_role("button", name="Swap axes").click()
        expect(page.locator(".controls .axes")).not_to_have_text(shown)
        seen.add(explorer.axes)
    assert len(seen) == 6


def test_a_fraction_is_refused_and_does_not_stay(page, explorer):
    field = page.get_by_role("spinbutton", name="grid.x")
    field.clear()
    field.press_sequentially("1.5")
    expect(page.locator(".controls").get_by_role("alert")).to_contain_text("whole numbers")
    field.blur()
    expect(field).to_have_value("1")


def test_a_long_number_is_not_cut(page, explorer):
    field = page.get_by_role("spinbutton", name="grid.x")
    field.fill(str(2**31 - 1))
    assert field.evaluate("field => field.scrollWidth - field.clientWidth") == 0


def test_a_change_that_reaches_no_kernel_is_said_and_taken_back(page, explorer):
    explorer.close()
    page.get_by_role("combobox", name="device").select_option("A100")
    expect(page.locator(".controls").get_by_role("alert")).to_contain_text("Run the cell again")
    expect(page.get_by_role("combobox", name="device")).to_have_value(explorer.device)


@pytest.mark.parametrize("typed", ["wide", "1.5"])
def test_a_bad_shape_is_refused(page, explorer, typed):
    page.get_by_role("textbox", name="shape").fill(typed)
    page.keyboard.press("Enter")
    expect(page.locator(".controls").get_by_role("alert")).to_contain_text("three whole numbers")
    assert explorer.shape == (40, 100)


def test_a_trait_set_in_python_moves_its_control(page, explorer):
    explorer.block = (8, 4)
    page.evaluate("report => view.update(report)", explorer.report)
    expect(page.get_by_role("spinbutton", name="block.y")).to_have_value("4")
