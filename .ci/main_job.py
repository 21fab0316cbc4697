"""Do the main job with an installed gridmagic: refuse a grid, rewrite the cell, get it right."""

import re
import sys
from pathlib import Path

from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

JOB = """%%gridcheck
import numpy as np
from numba import cuda

@cuda.jit
def number_rows(out):
    out[cuda.blockIdx.y] = cuda.blockIdx.y

out = np.zeros(70_000)
number_rows[(1, 70_000), 1](out)
print(np.array_equal(out, np.arange(70_000)))
"""


def run(*sources):
    notebook = new_notebook(cells=list(map(new_code_cell, ["%load_ext gridmagic", *sources])))
    NotebookClient(notebook, allow_errors=True).execute()
    return [cell.outputs for cell in notebook.cells[1:]]


def printed(outputs):
    return "".join(output.text for output in outputs if output.get("name") == "stdout")


refused, offer, widget = run(JOB, "%gridfix", "import gridmagic; gridmagic.explore(4, 32)")
assert refused[0].ename == "LaunchError", refused
assert "image/png" in refused[2].data, refused
assert [output.output_type for output in widget] == ["display_data"] * 2, widget
edited, plain = re.split(r"(?m)^# ---- .* ----\n", printed(offer))[1:]
(fused,) = run(edited)
assert "gridmagic" not in plain, plain
assert printed(fused) == "True\n", fused
assert any(Path(sys.prefix, "share/jupyter/labextensions").glob("gridmagic*/static/remoteEntry*"))
print("The installed package does the main job.")
