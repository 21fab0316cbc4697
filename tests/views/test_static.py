"""The static picture: well formed, small, true to the launch, and never anything but text."""

import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridmagic.views import static
from tests import reports

MARKUP = "<script>alert('é')</script>&"
sizes = st.sampled_from([-1, 0, 1, 2, 7, 32, 33, 1024, 65_536, 2**31 - 1, 2**40, 10**400])


def parsed(report):
    return ElementTree.fromstring(f"<body>{static.render(report)}</body>")


def words(report):
    return " ".join(parsed(report).itertext())


def over_the_image(grid):
    report = reports.plane(grid, (16, 16))
    report["launches"][0]["arguments"][0]["axes"] = ("y", "x")
    return report


def test_a_launch_has_a_grid_and_a_block():
    titles = parsed(reports.plane((7, 3), (16, 16))).findall(".//svg/title")
    assert [title.text for title in titles] == [
        "Grid: 7 × 3 = 21 blocks",
        "Block: 16 × 16 = 256 threads",
    ]


def test_surplus_threads_are_counted():
    assert "4,000 threads on image 1,376 surplus threads" in words(over_the_image((7, 3)))


def test_an_array_longer_than_the_grid_is_pointed_out():
    assert "image goes on beyond the grid" in words(over_the_image((6, 3)))


def test_the_limit_cuts_the_grid_where_it_falls():
    grid = parsed(reports.plane((4, 131_070), 32, (131_070, 128))).find(".//svg")
    whole, over = (float(re.search(r"v([\d.]+)", path.get("d"))[1]) for path in grid[2:4])
    assert over == pytest.approx(whole / 2)


def test_an_empty_grid_rings_its_zero():
    boxes = parsed(reports.plane((4, 0), 32)).findall(".//rect")
    assert [box.get("stroke") is not None for box in boxes] == [False, True, False]


def test_no_launch_is_said():
    assert "no launches" in words(reports.report_of().to_dict())


def test_a_long_report_keeps_its_error_and_stays_small():
    report = reports.many(300)
    assert "block.x is 2,000" in words(report)
    assert "279 more entries" in words(report)
    assert len(static.render(report)) < 10_000


def test_text_from_the_notebook_stays_text():
    report = over_the_image((7, 70_000))
    launch = report["launches"][0]
    launch |= {"kernel": MARKUP, "remarks": [MARKUP]}
    launch["findings"][0]["message"] = launch["arguments"][0]["name"] = MARKUP
    report["device"]["name"], report["remarks"] = MARKUP, [MARKUP]
    assert words(report).count(MARKUP) >= 6
    assert parsed(report).find(".//script") is None


@given(grid=st.tuples(sizes, sizes, sizes), block=st.tuples(sizes, sizes, sizes))
def test_any_configuration_is_small_and_well_formed(grid, block):
    report = over_the_image((7, 3))
    report["launches"][0] |= {"grid": grid, "block": block}
    assert parsed(report).find(".//svg") is not None
    assert len(static.render(report)) < 6000
    assert not re.search(r"\b(nan|inf)\b|http|url\(", static.render(report))
