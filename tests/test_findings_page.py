"""docs/findings.md says what the code does."""

import re

import pytest

from gridmagic.model import devices
from gridmagic.model.finding import CODES
from gridmagic.system import driver
from tests.kernels import ROOT

PAGE = (ROOT / "docs" / "findings.md").read_text("utf-8")
INTRODUCTION, *_PARTS = re.split(r"^## (.*)\n", PAGE, flags=re.MULTILINE)
SECTIONS = dict(zip(_PARTS[::2], _PARTS[1::2], strict=True))


def example(text):
    return re.search(r"```python\n(.*?)```", text, re.DOTALL)[1]


def device_rows():
    for name, device in devices.TABLE.items():
        if name.startswith("sm_"):
            models = ", ".join(
                f"`{model.name}` ({model.multiprocessors})"
                for model in devices.TABLE.values()
                if model.multiprocessors and model.compute_capability == device.compute_capability
            )
            yield (
                f"| `{name}` | {models} | {device.threads_per_multiprocessor:,} "
                f"| {device.blocks_per_multiprocessor} | {device.shared_per_block_optin // 1024} |"
            )


def test_every_code_is_listed():
    assert tuple(re.findall(r"^\| \[`(.*?)`\]\(#\1\)", INTRODUCTION, re.MULTILINE)) == CODES


def test_every_code_has_a_cause_and_a_cure():
    explained = [
        code for code, text in SECTIONS.items() if "**Cause.**" in text and "**Cure.**" in text
    ]
    assert tuple(explained) == CODES


def test_devices_are_those_of_the_table():
    assert re.findall(r"^\| `sm_.*", SECTIONS["Devices"], re.MULTILINE) == list(device_rows())


@pytest.fixture(scope="module")
def prepared(kernel, cupy):
    kernel.ok(example(INTRODUCTION))
    return kernel


@pytest.mark.parametrize("code", CODES)
def test_example_has_its_finding(prepared, code):
    if code == "divergent-barrier" and not driver.why_no_gpu():
        pytest.skip("the real launch that follows the replay may hang")
    prepared.ok(example(SECTIONS[code]))
    (launch,) = prepared.report()["launches"]
    (severity,) = {found["severity"] for found in launch["findings"] if found["code"] == code}
    assert severity in SECTIONS[code]
