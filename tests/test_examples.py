"""The lessons run from top to bottom, and their exercises can tell right from wrong."""

import nbformat
import numpy as np
import pytest
from numba import cuda

import gridmagic
from tests.answers import ANSWERS
from tests.kernels import ROOT, Kernel

LESSONS = sorted((ROOT / "examples").glob("*.ipynb"))


def verdict(kernel, cell):
    return kernel.ok(cell).stdout


@pytest.mark.usefixtures("cupy")
@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_lesson(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    tags = [tag for cell in cells for tag in cell.metadata.get("tags", ())]
    assert tags == ["exercise", "solution"] * max(len(tags) // 2, 1)
    with Kernel() as kernel:
        for cell in cells:
            reply, tags = kernel.ok(cell.source), cell.metadata.get("tags", ())
            assert "Not checked:" not in reply.shown
            if "exercise" in tags:
                assert reply.stdout.startswith("Not yet")
                assert "\nHint: " in reply.stdout
            elif "solution" in tags:
                assert reply.stdout == "Correct.\n"
                solution, right, wrong = ANSWERS[cell.source.rpartition("print(")[2][:-1]]
                assert cell.source.count(solution) == 1
                assert verdict(kernel, cell.source.replace(solution, right)) == "Correct.\n"
                for answer in wrong:
                    said = verdict(kernel, cell.source.replace(solution, answer))
                    assert said.startswith("Not yet"), answer


@cuda.jit
def off_by_one(out):
    i = cuda.grid(1)
    if i < 70:
        out[i] = i + (i == 37)


@pytest.mark.parametrize(
    ("size", "said"),
    [
        (70, "is out[37], which is 38 and should be 37. It was written by thread 5 of block 1, at"),
        (72, "is out[70], which is 0 and should be 70. No thread wrote it."),
    ],
)
def test_a_failure_names_the_first_wrong_element_and_its_thread(size, said):
    def attempt(random, n):
        out, expected = np.zeros(n), np.arange(n, dtype=float)
        expected[37] += n == 72
        off_by_one[3, 32](out)
        return out, expected

    assert said in gridmagic.grade(attempt, [size])
