"""What a ``@cuda.jit`` function compiles and launches in CPU mode, and what it keeps afterwards.

The compiler takes a while to import, so each function here imports it only when it is called.
"""

from __future__ import annotations

import math
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from numba import types
from numba.core import sigutils
from numba.cuda.dispatcher import CUDADispatcher, ForAll

from gridmagic.engine.limits import LIMITS
from gridmagic.libraries.numba.cpu import foreign
from gridmagic.libraries.numba.cpu.host import HostFunction
from gridmagic.model.devices import FORALL_BLOCK
from gridmagic.model.dimensions import as_dim3
from gridmagic.system.patching import replaced

_FIRST_USES = ("configure", "call", "forall", "get_call_template")
"""The methods by which a dispatcher is launched, or is called from a kernel."""

_stand_ins: weakref.WeakSet[Any] = weakref.WeakSet()
"""The dispatchers that have an ``_Overload``."""


@contextmanager
def redirected() -> Iterator[None]:
    """Compile for the engine, and launch on it."""
    compile_for_gpu, call_template = CUDADispatcher.compile_device, CUDADispatcher.get_call_template
    typeof = CUDADispatcher.typeof_pyval

    def compile_device(function: Any, args: tuple[Any, ...], *restype: Any) -> Any:
        if not restype:  # Only the decorator gives one. This is `compile_ptx` at work.
            return compile_for_gpu(function, args)
        return _declare(function, args, *restype)

    def get_call_template(function: Any, *call: Any) -> Any:
        for signature in _withdraw(function):
            compile_for_gpu(function, signature.args, signature.return_type)
        return call_template(function, *call)

    def typeof_pyval(kernel: Any, value: object) -> Any:
        return typeof(kernel, foreign.adopted(value))

    def forall_block(tasks: Any, kernel: Any) -> int:
        return int(tasks.thread_per_block or FORALL_BLOCK)

    methods: dict[str, object] = {
        "call": _call,
        "compile": _compile,
        "compile_device": compile_device,
        "get_call_template": get_call_template,
        "typeof_pyval": typeof_pyval,
    }
    with ExitStack() as stack:
        for name, method in methods.items():
            stack.enter_context(replaced(CUDADispatcher, name, method))
        stack.enter_context(replaced(ForAll, "_compute_thread_per_block", forall_block))
        stack.callback(_release)
        CUDADispatcher.configure.cache_clear()
        for function in _stand_ins:
            _stop_waiting(function)
        yield


class _Overload:
    """Stands for a compiled kernel or device function among a dispatcher's ``overloads``."""

    entry_point = None
    objectmode = False

    def __init__(self, signature: Any, program: Any = None) -> None:
        self.signature, self._program = signature, program

    def inspect_types(self, file: Any = None) -> None:
        print(self._program.compiled.type_annotation, file=file)

    @property
    def shared_mem_per_block(self) -> int:
        return int(self._program.facts.size_of("shared"))

    @property
    def cooperative(self) -> bool:
        return bool(self._program.facts.cooperative)

    @property
    def library(self) -> HostFunction:
        return HostFunction(self.shared_mem_per_block)

    _codelibrary = library

    def max_cooperative_grid_blocks(self, blockdim: Any, dynsmemsize: int = 0) -> int:
        each = self.library.active_blocks(math.prod(as_dim3(blockdim)), dynsmemsize)
        return each * (LIMITS.multiprocessors or 1)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"{name} needs a kernel that is compiled for a GPU, and this one runs on the CPU. "
            "cuda.compile_ptx gives PTX without a GPU."
        )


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
    _stand_ins.discard(function)
    return found


def _release() -> None:
    """Let what was compiled for the CPU alone be compiled for a GPU.

    A function with stated signatures must keep them. It holds on to its stand-ins, for CPU mode to
    find again, and swaps them for a GPU's code if it is used before that.
    """
    CUDADispatcher.configure.cache_clear()
    for function in list(_stand_ins):
        if function._can_compile:
            _withdraw(function)
        else:
            _wait_for_use(function)


def _use_on_gpu(function: Any, method: str, *args: Any, **kwargs: Any) -> Any:
    """Compile a function's stated signatures as its decorator would have, then call the method."""
    overloads, specialized = dict(function.overloads), function._specialized
    signatures = _withdraw(function)
    _stop_waiting(function)
    function._can_compile, function._specialized = True, False
    try:
        for signature in signatures:
            if function.targetoptions.get("device"):
                function.compile_device(signature.args, signature.return_type)
            else:
                function.compile(signature.args)
    except BaseException:  # As with no GPU. CPU mode may yet come back.
        function.overloads.update(overloads)
        _stand_ins.add(function)
        _wait_for_use(function)
        raise
    finally:
        function._can_compile, function._specialized = False, specialized
    return getattr(function, method)(*args, **kwargs)


def _wait_for_use(function: Any) -> None:
    for name in _FIRST_USES:
        setattr(function, name, partial(_use_on_gpu, function, name))


def _stop_waiting(function: Any) -> None:
    for name in _FIRST_USES:
        vars(function).pop(name, None)
