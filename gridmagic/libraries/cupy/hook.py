"""Intercept launches of CuPy's ``RawKernel``, which ``RawModule.get_function`` also returns."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import wraps
from operator import attrgetter
from typing import Any

import cupy

from gridmagic.libraries.cupy import cpu
from gridmagic.libraries.cupy.kernel import CupyKernel
from gridmagic.libraries.cupy.nvrtc import on_gpu, unloaded_kernel
from gridmagic.model.kernel import Kernel
from gridmagic.model.library import Gate, Hook, Request, Runner
from gridmagic.system.immutable import replaced_on_type

_OPT_IN = "max_dynamic_shared_size_bytes"
_UNLOADED_OPT_IN = property(
    lambda kernel: CupyKernel(kernel).opted_in,
    lambda kernel, size: setattr(CupyKernel(kernel), "opted_in", size),
)
_origin = attrgetter("code", "file_path", "name", "options", "backend", "enable_cooperative_groups")


class _RawKernelHook(Hook):
    """A request is a configuration."""

    def identity(self, native: Any) -> Hashable:
        return _origin(native)  # `get_function` makes a new object at each call.

    def kernel(self, request: Request) -> Kernel:
        return CupyKernel(request[0])

    def runner(self, request: Request) -> Runner:
        return _launch


@contextmanager
def intercept(gate: Gate) -> Iterator[None]:
    """Send every launch to the gate until the context ends."""
    enter, getframe = gate.entrance(_RawKernelHook()), sys._getframe

    @wraps(cupy.RawKernel.__call__)  # So that a TypeError names the method that was called.
    def checked_launch(
        kernel: Any, grid: Any, block: Any, args: Any, *, shared_mem: int = 0, stream: Any = None
    ) -> None:
        enter(getframe(1), (kernel, grid, block, shared_mem, stream), args)

    with ExitStack() as stack:
        driverless = not (on_gpu() or cpu.is_on())
        for kind in cpu.kernel_classes():
            own = _UNLOADED_OPT_IN if driverless else vars(kind)[_OPT_IN]
            stack.enter_context(replaced_on_type(kind, "__call__", checked_launch))
            stack.enter_context(replaced_on_type(kind, _OPT_IN, _watched(own, gate)))
        if driverless:
            stack.enter_context(replaced_on_type(cupy.RawModule, "get_function", unloaded_kernel))
        yield


def _launch(args: Sequence[Any], request: Request) -> None:
    """Do all that ``RawKernel.__call__`` does, by a shorter way."""
    kernel, grid, block, shared_mem, stream = request
    kernel.kernel(grid, block, args, shared_mem, stream, kernel.enable_cooperative_groups)


def _watched(own: Any, gate: Gate) -> property:
    """Make a change of a kernel's shared memory limit void the verdicts that knew the old one."""

    def write(kernel: Any, size: int) -> None:
        if size != own.__get__(kernel):
            gate.forget()
        own.__set__(kernel, size)

    return property(own.__get__, write, doc=own.__doc__)
