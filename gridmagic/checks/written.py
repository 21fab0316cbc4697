"""A launch as the user wrote it: which expressions are its grid, block and arguments.

The kernel's dialect knows the library's syntax. The nodes belong to the tree of the cell or file
that made the launch, and know their ``parent``; ``assignments.followed`` leads back from a name.
"""

from __future__ import annotations

import ast
import sys
from itertools import islice
from operator import attrgetter
from types import FrameType

from gridmagic.languages.python.assignments import followed
from gridmagic.model.call import Call
from gridmagic.model.dialect import LaunchSyntax, unstarred

_POSITION = attrgetter("lineno", "end_lineno", "col_offset", "end_col_offset")


def launching_call(call: Call) -> ast.Call | None:
    """Return the expression that is making a launch, if its source can be had."""
    return expression_running_in(call.frame)


def expression_running_in(frame: FrameType) -> ast.Call | None:
    """Return the call that a frame is making, if its source can be had."""
    import executing

    running = executing.Source.executing(frame)
    if running.node or sys.version_info < (3, 11):
        return running.node if isinstance(running.node, ast.Call) else None
    # In a cell, `executing` gives up on a line of several statements. The columns tell them apart.
    at = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    for node in (node for statement in running.statements or () for node in ast.walk(statement)):
        if isinstance(node, ast.Call) and at == _POSITION(node):
            return node
    return None


def read_launch(call: Call) -> LaunchSyntax | None:
    """Return the parts of that expression, each as it stands there."""
    node = launching_call(call)
    return call.kernel.dialect.read_launch(node, followed) if node else None


def along(sizes: ast.expr | None, axis: int) -> ast.expr | None:
    """Return the expression for one axis of a grid or block.

    Where no tuple is in sight, as for a bare number, that is the expression for the whole.
    """
    if sizes is not None and isinstance(written := followed(sizes), ast.Tuple):
        known = unstarred(written.elts)
        return known[axis] if axis < len(known) else None
    return sizes


def argument_expression(call: Call, position: int) -> str:
    """Return an argument as the launch has it, fit to have a method called on it."""
    written = read_launch(call)
    if not written or not written.arguments or position >= len(written.arguments):
        return call.arguments[position].name
    return ast.unparse(ast.Attribute(written.arguments[position], "_")).removesuffix("._")


def kernel_expression(call: Call) -> str:
    """Return the name by which the launching code knows the kernel."""
    written = read_launch(call)
    return ast.unparse(written.kernel) if written else call.kernel.name
