"""How Numba's kernels are written and launched."""

from __future__ import annotations

import ast

from gridmagic.model.dialect import (
    Dialect,
    Follow,
    KernelLanguage,
    LaunchSyntax,
    bound,
    listed,
    unstarred,
)

_CONFIGURATION = ("griddim", "blockdim", "stream", "sharedmem")


def _read_launch(call: ast.Call, follow: Follow) -> LaunchSyntax | None:
    """Take ``kernel[grid, block, stream, size](*args)`` apart, or its longer spellings."""
    given: dict[str, ast.expr] = {}
    match follow(call.func):
        case ast.Subscript(value=kernel, slice=index):
            if isinstance(configuration := follow(index), ast.Tuple):
                given = dict(zip(_CONFIGURATION, unstarred(configuration.elts), strict=False))
        case ast.Call(func=ast.Attribute(value=kernel, attr="configure")) as configure:
            given = bound(configure, *_CONFIGURATION)
        case ast.Call(func=ast.Attribute(value=kernel, attr="forall")):
            pass
        case _:
            return None
    grid, block, _, shared_mem = map(given.get, _CONFIGURATION)
    return LaunchSyntax(kernel, grid, block, shared_mem, listed(call.args))


def _add_shared_mem(call: ast.Call) -> tuple[ast.expr, str] | None:
    match call.func:
        case ast.Subscript(slice=ast.Tuple([_, block])):
            return block, ", 0, {size}"
        case ast.Subscript(slice=ast.Tuple([_, _, stream])):
            return stream, ", {size}"
    return None


NUMBA = Dialect(
    name="Numba",
    launch="{kernel}[{grid}, {block}](...)",
    read_launch=_read_launch,
    shared_mem="{size} as the fourth value in the brackets, after the stream (0)",
    add_shared_mem=_add_shared_mem,
    on_device="cuda.to_device({array})",
    modules={"np": "numpy", "cuda": "numba.cuda"},
    language=KernelLanguage(
        built_in="cuda.{name}",
        global_index="cuda.blockIdx.{axis} * cuda.blockDim.{axis} + cuda.threadIdx.{axis}",
        guard="if {index} < {length}:",
        loop="for j in range({start}, {stop}, {step}):",
        barrier="cuda.syncthreads()",
        atomic_add="cuda.atomic.add({array}, {index}, {value})",
        widened="np.int64({value})",
        wide_type="int64",
        widening="Leave the index as the int64 that Numba computes.",
    ),
)
