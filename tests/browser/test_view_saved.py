import pytest

from tests import reports
from tests.browser.view import View


@pytest.mark.parametrize("report", reports.saved(), ids=lambda report: report["format"])
def test_each_launch_of_a_saved_report_opens(page, report):
    View(page, report, opened=False)
    assert page.locator(".line").count() == len(report["launches"])
    for position, launch in enumerate(report["launches"]):
        line = page.locator(".line").nth(position)
        if line.get_attribute("aria-expanded") != "true":
            line.click()
        shown = page.locator(".inspector").all_inner_texts()
        if launch["rewrite"]:  # It stands in full where it first occurs.
            diff = next(each["rewrite"] for each in report["launches"] if each["rewrite"])["diff"]
            added = page.locator(".inspector").last.locator(".diff ins").count()
            assert added == diff.count("\n+") - 1
        for finding in launch["findings"]:
            assert any(finding["message"].replace("`", "") in text for text in shown)
