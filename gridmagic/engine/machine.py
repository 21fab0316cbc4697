"""The one record that Python, the scheduler, the tracer and compiled kernels all share.

It sits at a fixed address, so a device function reads ``threadIdx`` without being passed it.
Launches take turns with it.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import numba
import numba.extending
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import compiler, lowering, typed_passes
from numba.core.ccallback import CFunc
from numba.core.compiler_machinery import register_pass

from gridmagic.engine import interrupts

_Function = TypeVar("_Function", bound=Callable[..., Any])

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.extending.intrinsic


def record(*fields: str, **narrower: str) -> np.dtype[np.void]:
    """Lay out a record. Fields are 64-bit integers unless a keyword gives another type."""
    names = [name for group in fields for name in group.split()]
    return np.dtype([*((name, "i8") for name in names), *narrower.items()], align=True)


MACHINE = record(
    # The launch. Blocks first_block to end_block run, except those inside the box skip_*.
    "blockDim_x blockDim_y blockDim_z gridDim_x gridDim_y gridDim_z threads",
    "first_block end_block skip_x skip_y skip_z entry arguments release_lanes",
    # The running thread; `block` and `thread` count x-fastest, and `phase` counts barriers.
    # `caller` is the site at which the user's code has called a function of the library.
    "threadIdx_x threadIdx_y threadIdx_z blockIdx_x blockIdx_y blockIdx_z block thread phase",
    "shared local stack depth caller",
    # Where each resident thread and block keeps its state, and how many bytes each takes.
    "slots stacks stack_size locals local_size shareds shared_size dynamic_size",
    "residents resident_count cooperative",
    # What a thread that pauses waits for, at which of the program's stops, and what it is told
    # when it goes on. A thread that ends sets `ran_out`, unless it returns early.
    "paused operation mask value operand position result ran_out",
    # How often this block has polled memory in vain, and whether a thread gave way because of it.
    "polls gave_way",
    # Calls to Python: the callable, the site that calls it (0 for none), and that site's values.
    # `serial` numbers the runs. `work` is what has been done since the last heartbeat, in turns
    # of a loop.
    "host event values serial work",
    # Threads that ended on an exception (-1: one has ended the launch).
    "raised",
    # Two threads that did not meet at a barrier, and their positions (-1: the kernel's end).
    "diverged diverged_block diverged_first diverged_second diverged_at diverged_other_at",
    # Tracing. The clock ticks whenever threads are ordered. The other fields hold its reading when
    # the running block started, and when the grid, that block and that warp last met.
    "tracer shadow clock block_start grid_sync phase_start warp_sync",
    # For a kernel with fences: what flags have ordered, and the answer to a question about that.
    "parties answer",
)
MACHINE_TYPE = numba.from_dtype(MACHINE)

STATE: Any = np.ctypeslib.as_ctypes_type(MACHINE)()  # type: ignore[arg-type]
ADDRESS = ctypes.addressof(STATE)


def native(*parameters: Any) -> Callable[[Callable[..., Any]], Callable[[], int]]:
    """Turn a function of the machine into a getter of its compiled form's address.

    It is compiled on first use and cached on disk. Numba checks that cache against the
    function's own file and signature only, so the layouts and helpers it uses belong there too.
    """

    def decorate(function: Callable[..., Any]) -> Callable[[], int]:
        def build(*, cached: bool) -> Any:
            signature = (MACHINE_TYPE, *parameters), types.none
            options = {**_OPTIONS, "forceinline": True}
            compiled = CFunc(function, signature, {}, options, _NativeCompiler)
            if cached:
                compiled.enable_caching()
            with interrupts.between_passes():
                compiled.compile()
            return compiled

        @cache
        def built() -> Any:
            with suppress(RuntimeError, OSError):  # No folder may be written, or it is full.
                return build(cached=True)
            return build(cached=False)

        return lambda: int(built().address)

    return decorate


class _NativeEmitter(lowering.Lower):  # type: ignore[misc]
    def create_cfunc_wrapper(self) -> None:
        """Emit the C entry. Numba's own forbids inlining, which costs a call at every access."""
        fndesc, module = self.fndesc, self.context.create_module("entry")
        inner_type = self.call_conv.get_function_type(fndesc.restype, fndesc.argtypes)
        inner = ir.Function(module, inner_type, fndesc.llvm_func_name)
        parameters = map(self.context.get_value_type, fndesc.argtypes)
        entry_type = ir.FunctionType(ir.VoidType(), parameters)
        entry = ir.Function(module, entry_type, fndesc.llvm_cfunc_wrapper_name)
        builder = ir.IRBuilder(entry.append_basic_block())
        self.call_conv.call_function(builder, inner, fndesc.restype, fndesc.argtypes, entry.args)
        builder.ret_void()
        self.library.add_ir_module(module)


@register_pass(mutates_CFG=True, analysis_only=False)
class _NativeLowering(typed_passes.BaseNativeLowering):  # type: ignore[misc]
    _name = "gridmagic_native_lowering"
    lowering_class = _NativeEmitter


class _NativeCompiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        steps = [step for step, _ in passes.passes]
        passes.passes[steps.index(typed_passes.NativeLowering)] = _NativeLowering, "lowering"
        passes.finalize()
        return [passes]


_OPTIONS = {"nopython": True, "error_model": "numpy"}

helper: Callable[[_Function], _Function] = numba.jit(
    **_OPTIONS, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True
)
"""Compiles a function that only native functions call."""

subroutine: Callable[[_Function], _Function] = numba.jit(
    **_OPTIONS, no_cpython_wrapper=True, no_cfunc_wrapper=True
)
"""Compiles a helper that need not be inlined."""


def table(dtype: np.dtype[np.void]) -> Any:
    """Return a function for native code, ``(address, index)``, that gives one record of a table."""
    record_type = numba.from_dtype(dtype)

    def row(typingctx: Any, address: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            start, number = args
            offset = builder.mul(number, number.type(dtype.itemsize))
            return builder.inttoptr(builder.add(start, offset), context.get_value_type(record_type))

        return record_type(types.int64, types.int64), emit

    return intrinsic(row)


@intrinsic
def call(typingctx: Any, address: Any) -> Any:
    """Call the ``int32 (void)`` function at an address."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer_type = ir.FunctionType(ir.IntType(32), []).as_pointer()
        return builder.call(builder.inttoptr(args[0], pointer_type), [])

    return types.int32(types.int64), emit


@intrinsic
def call_native(typingctx: Any, address: Any, machine: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Call the native function at an address, which takes the machine and four integers."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        function_type = ir.FunctionType(ir.VoidType(), [arg.type for arg in args[1:]])
        builder.call(builder.inttoptr(args[0], function_type.as_pointer()), args[1:])

    return types.none(types.int64, machine, *[types.int64] * 4), emit


@intrinsic
def host_raises(typingctx: Any, address: Any) -> Any:
    """Call the Python callable at an address, and return whether it raised."""
    return types.boolean(types.int64), lambda context, builder, _, args: emit_host_call(
        context, builder, args[0]
    )


def emit_host_call(context: Any, builder: Any, address: Any) -> Any:
    """Emit :func:`host_raises`. Launches hold the GIL, so an exception just stays set."""
    python = context.get_python_api(builder)
    result = python.call_function_objargs(builder.inttoptr(address, python.pyobj), [])
    python.decref(result)
    return builder.icmp_unsigned("==", result, result.type(None))
