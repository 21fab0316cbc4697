"""How cuda.core's launches are written."""

from __future__ import annotations

import ast

from gridmagic.model.dialect import Dialect, Follow, LaunchSyntax, bound, listed, unstarred


def _read_launch(call: ast.Call, follow: Follow) -> LaunchSyntax | None:
    """Take ``launch(stream, LaunchConfig(grid=..., block=...), kernel, *args)`` apart."""
    if len(unstarred(call.args)) < 3:
        return None
    _, config, kernel, *args = call.args
    given = _configuration(follow(config))
    match args:
        case [ast.Starred(packed)] if isinstance(items := follow(packed), ast.Tuple | ast.List):
            args = items.elts
    grid, block, shared_mem = map(given.get, ("grid", "block", "shmem_size"))
    return LaunchSyntax(kernel, grid, block, shared_mem, listed(args))


def _add_shared_mem(call: ast.Call) -> tuple[ast.expr, str] | None:
    from gridmagic.languages.python.assignments import followed

    config = followed(call.args[1])
    if isinstance(config, ast.Call) and config.keywords and _configuration(config):
        return config.keywords[-1].value, ", shmem_size={size}"
    return None


def _configuration(node: ast.expr) -> dict[str, ast.expr]:
    match node:
        case ast.Call(func=ast.Name("LaunchConfig") | ast.Attribute(attr="LaunchConfig")):
            return bound(node, "grid", "cluster", "block", "shmem_size")
    return {}


CUDA_CORE = Dialect(
    name="cuda.core",
    launch="launch(stream, LaunchConfig(grid={grid}, block={block}), {kernel}, ...)",
    read_launch=_read_launch,
    shared_mem="shmem_size={size} to LaunchConfig",
    add_shared_mem=_add_shared_mem,
    cast="the address of a {dtype} copy, kept in a variable",
    contiguous="the address of a copy by cp.ascontiguousarray, kept in a variable",
    on_device="the .data.ptr of a CuPy array",
    unchecked={"missing argument": "crash the process"},
)
