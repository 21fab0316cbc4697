"""What notebooks have stored still opens."""

import re
from html import escape

import numpy as np
import pytest

from gridmagic.core.report import FORMAT
from gridmagic.views import static, text
from tests import reports


def test_every_format_has_a_saved_report():
    assert [report["format"] for report in reports.saved()] == list(range(1, FORMAT + 1))


@pytest.mark.parametrize("report", reports.saved(), ids=lambda report: report["format"])
def test_the_text_and_static_views_show_every_finding(report):
    messages = [found["message"] for launch in report["launches"] for found in launch["findings"]]
    assert messages
    assert [message for message in messages if message not in text.render(report)] == []
    words = re.sub("</?code>", "`", static.render(report))
    assert [message for message in messages if escape(message) not in words] == []
    assert static.picture(report)


def test_a_new_report_has_every_field_of_the_saved_one():
    saved, new = reports.saved()[-1], reports.traced(reports.tally, 1, 4, np.zeros(4)).to_dict()
    for old_part, new_part in [
        (saved, new),
        (saved["device"], new["device"]),
        (saved["launches"][0], new["launches"][0]),
        (saved["launches"][0]["trace"], new["launches"][0]["trace"]),
    ]:
        assert old_part.keys() - {"caution", "kept"} <= new_part.keys()  # A notebook adds those.
