"""How the kernels of cupyx.jit are written and launched."""

from __future__ import annotations

import ast
from dataclasses import replace

from gridmagic.libraries.cupy.dialect import CUPY
from gridmagic.model.dialect import Follow, KernelLanguage, LaunchSyntax, bound, listed


def _read_launch(call: ast.Call, follow: Follow) -> LaunchSyntax | None:
    """Take ``kernel[grid, block](*args)`` apart, or else ``kernel(grid, block, args)``."""
    match follow(call.func):
        case ast.Subscript(value=kernel, slice=index):
            sizes = follow(index)
            written = listed(sizes.elts) if isinstance(sizes, ast.Tuple) else None
            grid, block = written if written and len(written) == 2 else (None, None)
            shared_mem = bound(call).get("shared_mem")
            return LaunchSyntax(kernel, grid, block, shared_mem, listed(call.args))
    return CUPY.read_launch(call, follow)


CUPYX_JIT = replace(
    CUPY,
    read_launch=_read_launch,
    opt_in=None,
    language=KernelLanguage(
        built_in="jit.{name}",
        global_index="jit.blockIdx.{axis} * jit.blockDim.{axis} + jit.threadIdx.{axis}",
        guard="if {index} < {length}:",
        loop="for j in range({start}, {stop}, {step}):",
        barrier="jit.syncthreads()",
        atomic_add="jit.atomic_add({array}, {index}, {value})",
        widened="np.int64({value})",
        wide_type="int64",
        widening="Compute it in 64 bits from the first factor on, as in np.int64(row) * columns.",
    ),
    modules={**CUPY.modules, "jit": "cupyx.jit"},
    unchecked={key: text for key, text in CUPY.unchecked.items() if key != "missing argument"},
)
