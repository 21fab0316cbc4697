"""The fix for a grid over the y or z limit."""

from __future__ import annotations

from gridmagic.model.call import Call
from gridmagic.model.cells import Notebook
from gridmagic.model.fix import Edit, Fix


def fuse_grid(call: Call, notebook: Notebook) -> Fix:
    """Return the edit that makes a call's kernel take any grid."""
    edit = Edit(notebook.history()[-1], (notebook.fuse_option(),))
    return Fix("Fuse grid", (edit,), call.kernel.plain_fusion(call))
