"""The static words and picture: small, true to the launch, and never anything but text."""

import io
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbconvert.filters import clean_html
from PIL import Image

from gridmagic.views import figure, static
from tests import reports

MARKUP = "<script>alert('é')</script>&"
sizes = st.sampled_from([-1, 0, 1, 2, 7, 32, 33, 1024, 65_536, 2**31 - 1, 2**40, 10**400])


def words(html):
    return "".join(ElementTree.fromstring(html).itertext())


def painted(report, colour):
    """The height and width, in CSS pixels, of what the first figure's lattice has in a colour."""
    pixels = np.array(Image.open(io.BytesIO(static.picture(report).png)))
    lattice = pixels[:, : figure.WIDTH * figure.DENSITY]
    rows, columns = np.nonzero(lattice == figure._INDEX[colour])
    (gaps,) = np.nonzero(np.diff(rows) > 4)  # The legend's swatch comes after a gap.
    end = gaps[0] + 1 if len(gaps) else len(rows)
    return [(np.ptp(part[:end]) + 1) / figure.DENSITY for part in (rows, columns)]


def test_a_launch_has_a_grid_and_a_block():
    assert static.picture(reports.plane((7, 3), (16, 16))).alt == (
        "Grid of paint: 7 x 3 = 21 blocks; 4,000 threads on image; 1,376 surplus threads. "
        "Block: 16 x 16 = 256 threads; 8 warps, one band each"
    )


def test_one_missed_column_of_a_large_image_shows():
    report = reports.plane((120, 68), (16, 16), (1080, 1921))
    assert "x reaches 1,920 of image's 1,921" in static.picture(report).alt
    height, width = painted(report, "missed")
    assert height > 100
    assert width >= 4


def test_the_limit_cuts_the_grid_where_it_falls():
    report = reports.plane((4, 131_070), 32, (131_070, 128))
    assert painted(report, "fault")[0] == pytest.approx(painted(report, "work")[0], abs=1)


def test_an_empty_grid_names_its_zero():
    assert "grid.y is 0" in static.picture(reports.plane((4, 0), 32)).alt


def test_a_trace_adds_its_maps_and_its_warps_sectors():
    square = np.zeros((32, 32), np.float32)
    report = reports.traced(reports.transpose, 1, (32, 32), square, square.copy()).to_dict()
    picture = static.picture(report)
    assert "tile: shared memory, 32 x 32; 1,024 read and written" in picture.alt
    assert "read source: 4 sectors, coalesced" in picture.alt
    assert "write out: 32 sectors where 4 would do" in picture.alt
    assert "read tile: 32-way bank conflict" in picture.alt
    assert len(picture.png) < 20_000


def test_no_launch_is_said_and_has_no_picture():
    report = reports.report_of().to_dict()
    assert "no launches" in static.render(report)
    assert static.picture(report) is None


def test_a_long_report_keeps_its_error_and_stays_small():
    html = static.render(reports.many(300))
    assert "block.x is 2,000" in html
    assert "279 more entries" in html
    assert len(html) < 10_000


def test_code_is_set_without_backticks():
    html = static.render(reports.plane((6, 3), (16, 16)))
    assert "<code>image</code>" in html
    assert "`" not in html


def test_text_from_the_notebook_stays_text_and_survives_the_sanitizer():
    report = reports.plane((7, 70_000), (16, 16))
    launch = report["launches"][0]
    launch |= {"kernel": MARKUP, "remarks": [f"`{MARKUP}`"]}
    launch["findings"][0]["message"] = launch["arguments"][0]["name"] = MARKUP
    report["device"]["name"], report["remarks"] = MARKUP, [MARKUP]
    html = static.render(report)
    assert words(html).count(MARKUP) == 5
    assert words(clean_html(html)) == words(html)


@settings(max_examples=40)
@given(grid=st.tuples(sizes, sizes, sizes), block=st.tuples(sizes, sizes, sizes))
def test_any_configuration_has_a_small_picture(grid, block):
    report = reports.plane((7, 3), (16, 16))
    report["launches"][0] |= {"grid": grid, "block": block}
    assert len(static.picture(report).png) < 12_000
