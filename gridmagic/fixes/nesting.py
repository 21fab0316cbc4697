"""Whether a launch was made from a cell's top level."""

from __future__ import annotations

import ast
from inspect import CO_NEWLOCALS
from types import FrameType
from typing import Any

from gridmagic.model.cells import Notebook

_REPEATING = (
    ast.For
    | ast.AsyncFor
    | ast.While
    | ast.ListComp
    | ast.SetComp
    | ast.DictComp
    | ast.GeneratorExp
)


def is_nested(frame: FrameType, notebook: Notebook) -> bool:
    """Whether the call that a frame is making is inside a loop, a function or a magic."""
    import executing

    code = frame.f_code
    cell = notebook.cell_of(code.co_filename)
    if cell is None or cell.text != notebook.history()[-1].text or code.co_flags & CO_NEWLOCALS:
        return True
    node: Any = executing.Source.executing(frame).node
    while node is not None and not isinstance(node, _REPEATING | ast.Module):
        node = node.parent
    return not isinstance(node, ast.Module)
