"""The language that both kinds of kernel are reduced to: Python's syntax tree, and a little more.

A name such as ``threadIdx.x`` is CUDA's variable. A call of ``<int32>``, ``<uint32>`` or
``<int64>`` converts to that type, and one of ``<offset>`` points at the element that it is given.
Arithmetic follows C's conversions. The constants below name three more calls.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence

MAX_INLINED = 24
"""How many calls and macros of one kernel are followed, which bounds the work."""

COOPERATION = "<cooperation>"
"""Something that a block's or a warp's threads do together, such as a barrier."""
UNSEEN = "<unseen>"
"""A function or a macro of the user's that is not followed, and so may do anything."""
SHARED = "<shared>"
"""An array in dynamic shared memory. Build it with :func:`shared`."""


class UnreadableError(Exception):
    """The kernel uses a construct that could make any reading of its indices wrong."""


class Inlined(ast.Call):
    """The call of a device function whose statements are known."""

    parameters: Sequence[str]
    body: list[ast.stmt]


def unreadable() -> list[ast.stmt]:
    """Stand for the translation of a kernel that has no source."""
    raise UnreadableError("no source")


def call(name: str, *arguments: ast.expr) -> ast.Call:
    """Build the call of a conversion, or of a function that the reader cannot see."""
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


def shared(name: str, itemsize: int | None) -> ast.Call:
    """Build an array in dynamic shared memory."""
    return call(SHARED, ast.Constant(name), ast.Constant(itemsize))


def inlined(parameters: Sequence[str], body: list[ast.stmt], *arguments: ast.expr) -> Inlined:
    """Build the call of a function that the reader can follow."""
    node = Inlined(ast.Name("<function>", ast.Load()), list(arguments), [])
    node.parameters, node.body = parameters, body
    return node
