"""The cells of a refused launch, and what a user does with its report."""

import re

import pytest

pytest.importorskip("jupyterlab", reason="JupyterLab is not installed")
expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect
expect.set_options(timeout=60_000)

SETUP = """%load_ext gridmagic
import gridmagic, numpy as np
from numba import cuda
a, runs = np.zeros(70_000), 0"""
KERNEL = "@cuda.jit\ndef mark(a):  # naïve 😀\n    a[cuda.blockIdx.y] += cuda.blockIdx.y"
LAUNCH = "mark[(1, 70_000), 1](a)"
CHECKED = f"%%gridcheck\n{LAUNCH}\nprint('right:', np.array_equal(a, np.arange(70_000)))"


def press(notebook, label="Fuse grid and rerun", cell=-1):
    notebook.cell(cell).get_by_role("button", name=label, exact=True).click()


def shows(notebook, text, cell=-1):
    output = notebook.cell(cell).locator(".jp-Cell-outputArea")
    expect(
        output.get_by_text(re.compile(re.escape(text))).filter(visible=True).first
    ).to_be_visible()
