"""Point ``numba.cuda`` at host memory and at the CPU, leaving its kernel objects as they are.

Only what lies under the public API is replaced: the context, the memory copies, and a
dispatcher's compilation and launch. Names that were imported earlier therefore follow too.
"""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

from numba import cuda, types
from numba.core import sigutils
from numba.cuda import dispatcher
from numba.cuda.cudadrv import devices, driver
from numba.cuda.dispatcher import CUDADispatcher

from gridmagic.engine.limits import resident_blocks
from gridmagic.libraries.numba.cpu import host, memory
from gridmagic.model.devices import FORALL_BLOCK
from gridmagic.model.dimensions import as_dim3
from gridmagic.system.patching import replaced

_stand_ins: weakref.WeakSet[Any] = weakref.WeakSet()
"""The dispatchers that have an ``_Overload``."""


@contextmanager
def redirected() -> Iterator[None]:
    """Hold every patch that CPU mode consists of."""
    with ExitStack() as stack:
        for owner, patches in [*_host_patches(), *_kernel_patches()]:
            for name, value in patches.items():
                stack.enter_context(replaced(owner, name, value))
        stack.enter_context(_rewritten(cuda.is_available, lambda: True))
        stack.enter_context(
            _rewritten(
                cuda.event_elapsed_time, lambda evtstart, evtend: evtstart.elapsed_time(evtend)
            )
        )
        stack.callback(_release_dispatchers)
        CUDADispatcher.configure.cache_clear()
        yield


def _host_patches() -> list[tuple[Any, dict[str, Any]]]:
    context = host.Context()

    def get_context(devnum: int | None) -> host.Context:
        return [context][devnum or 0]  # Any other device is an IndexError, as with one GPU.

    copies = ["host_to_device", "device_to_host", "device_to_device", "device_memset"]
    return [
        (devices._runtime, {"ensure_context": nullcontext, "get_or_create_context": get_context}),
        (devices._runtime, {"reset": context.reset}),
        (
            type(devices.gpus),
            {"lst": property(lambda _: [context.device]), "current": context.device},
        ),
        (driver, {name: getattr(memory, name) for name in copies}),
        (driver, {"_to_core_stream": lambda stream: stream}),
        (driver.driver, {"cuProfilerStart": context.reset, "cuProfilerStop": context.reset}),
        (driver.driver, {"get_device": lambda devnum=0: get_context(devnum).device}),
        (driver.driver, {"get_device_count": lambda: 1}),
        (dispatcher.config, {"CUDA_LOW_OCCUPANCY_WARNINGS": 0, "CUDA_WARN_ON_IMPLICIT_COPY": 0}),
    ]


def _kernel_patches() -> list[tuple[Any, dict[str, Any]]]:
    compile_for_gpu, call_template = CUDADispatcher.compile_device, CUDADispatcher.get_call_template

    def compile_device(function: Any, args: tuple[Any, ...], *restype: Any) -> Any:
        if not restype:  # Only the decorator gives one. This is `compile_ptx` at work.
            return compile_for_gpu(function, args)
        return _declare(function, args, *restype)

    def get_call_template(function: Any, *call: Any) -> Any:
        for signature in _withdraw(function):
            compile_for_gpu(function, signature.args, signature.return_type)
        return call_template(function, *call)

    def forall_block(tasks: Any, kernel: Any) -> int:
        return int(tasks.thread_per_block or FORALL_BLOCK)

    methods = {"compile_device": compile_device, "get_call_template": get_call_template}
    return [
        (CUDADispatcher, {"call": _call, "compile": _compile, **methods}),
        (dispatcher.ForAll, {"_compute_thread_per_block": forall_block}),
    ]


class _Overload:
    """Stands for a compiled kernel or device function among a dispatcher's ``overloads``."""

    entry_point = None
    objectmode = False

    def __init__(self, signature: Any, program: Any = None) -> None:
        self.signature, self._program = signature, program

    def inspect_types(self, file: Any = None) -> None:
        print(self._program.compiled.type_annotation, file=file)

    def max_cooperative_grid_blocks(self, blockdim: Any, dynsmemsize: int = 0) -> int:
        return resident_blocks(math.prod(as_dim3(blockdim)))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"{name} needs a kernel that is compiled for a GPU, and this one runs on the CPU. "
            "cuda.compile_ptx gives PTX without a GPU."
        )


# The compiler takes a while to import, so the next three functions wait until they are called.


def _call(kernel: Any, args: tuple[Any, ...], *config: Any) -> None:
    from gridmagic.libraries.numba.cpu import launcher, programs

    if len(config) == 1:
        config = config[0].griddim, config[0].blockdim, 0, config[0].sharedmem
    grid, block, _, shared_mem = config
    try:
        launcher.launch(kernel, args, grid, block, shared_mem)
    finally:
        for argtypes, program in list(programs.compiled(kernel).items()):
            if argtypes not in kernel.overloads:
                _add(kernel, _Overload(types.none(*argtypes), program))


def _compile(kernel: Any, signature: Any) -> Any:
    from gridmagic.libraries.numba.cpu import programs

    argtypes = tuple(sigutils.normalize_signature(signature)[0])
    if argtypes not in kernel.overloads:
        if not kernel._can_compile:
            raise RuntimeError("Compilation disabled")
        _add(kernel, _Overload(types.none(*argtypes), programs.program(kernel, argtypes)))
    return kernel.overloads[argtypes]


def _declare(function: Any, argtypes: tuple[Any, ...], restype: Any) -> None:
    from gridmagic.libraries.numba.cpu.compiler import pipeline

    _add(function, _Overload(pipeline.declare_device_function(function, argtypes, restype)))


def _add(function: Any, overload: _Overload) -> None:
    function.overloads[overload.signature.args] = overload
    _stand_ins.add(function)


def _withdraw(function: Any) -> list[Any]:
    """Take the stand-ins out of a dispatcher, and return their signatures."""
    found = [each.signature for each in function.overloads.values() if isinstance(each, _Overload)]
    for signature in found:
        del function.overloads[signature.args]
    return found


def _release_dispatchers() -> None:
    """Let what was compiled for the CPU alone be compiled for a GPU."""
    CUDADispatcher.configure.cache_clear()
    for function in list(_stand_ins):
        _withdraw(function)
        if not function.overloads:
            function._specialized, function._can_compile = False, True
    _stand_ins.clear()


@contextmanager
def _rewritten(function: Any, body: Callable[..., object]) -> Iterator[None]:
    """Change a function itself, so that it changes under every name it was imported by."""
    original, function.__code__ = function.__code__, body.__code__
    try:
        yield
    finally:
        function.__code__ = original
