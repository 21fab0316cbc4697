"""How CuPy's raw kernels are launched, and what CuPy does with a mistake."""

from __future__ import annotations

import ast

from gridmagic.model.dialect import Dialect, Follow, LaunchSyntax, bound, listed


def _read_launch(call: ast.Call, follow: Follow) -> LaunchSyntax | None:
    """Take ``kernel(grid, block, args, shared_mem=size)`` apart."""
    given = bound(call, "grid", "block", "args")
    if len(call.args) > 3 or not given.keys() >= {"grid", "block", "args"}:
        return None
    args = follow(given["args"])
    arguments = listed(args.elts) if isinstance(args, ast.Tuple | ast.List) else None
    return LaunchSyntax(
        call.func, given["grid"], given["block"], given.get("shared_mem"), arguments
    )


def _add_shared_mem(call: ast.Call) -> tuple[ast.expr, str]:
    return [*call.args, *(one.value for one in call.keywords)][-1], ", shared_mem={size}"


CUPY = Dialect(
    name="CuPy",
    launch="{kernel}({grid}, {block}, ...)",
    read_launch=_read_launch,
    shared_mem="shared_mem={size}",
    add_shared_mem=_add_shared_mem,
    opt_in="{kernel}.max_dynamic_shared_size_bytes = {size}",
    contiguous="cp.ascontiguousarray({array})",
    on_device="cp.asarray({array})",
    modules={"np": "numpy", "cp": "cupy"},
    unchecked={
        "dimension under 1": "run it as 1",
        "fourth dimension": "silently drop those past the third",
        "grid past 32 bits": "silently keep the low 32 bits of it",
        "missing argument": "crash the process",
        "cooperative grid too long": "shrink the grid to that",
    },
)
