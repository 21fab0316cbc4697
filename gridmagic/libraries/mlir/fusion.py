"""Fuse a kernel of numba-cuda-mlir: Numba's rewrite, compiled and verified by this library."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from types import FunctionType, ModuleType
from typing import Any

from numba_cuda_mlir import cuda, descriptor

from gridmagic.languages.ptx import grid as ptx
from gridmagic.libraries.fused.grid import fused_launches
from gridmagic.libraries.fused.launcher import FusedLauncher
from gridmagic.libraries.mlir import unfuse
from gridmagic.libraries.mlir.kernel import MlirKernel
from gridmagic.libraries.numba.frozen import variables
from gridmagic.libraries.numba.fusion.copy import fused_copy
from gridmagic.libraries.numba.fusion.graph import CallGraph
from gridmagic.model.errors import WAY_OUT, DeclinedError, gist
from gridmagic.model.kernel import Kernel
from gridmagic.system import driver

_launches = lru_cache(fused_launches)


class FusedMlirLauncher(FusedLauncher):
    """A ``@cuda.jit`` kernel that takes any grid. Raises ``DeclinedError``."""

    def __init__(self, original: Any) -> None:
        self.original = original
        self._verified: set[tuple[Any, ...]] = set()
        _check(CallGraph(original))

    def __getitem__(self, configuration: tuple[Any, ...]) -> Callable[..., None]:
        if not 2 <= len(configuration) <= 4:
            raise ValueError("a fused kernel takes [grid, block], with a stream and shared memory")
        grid, block, stream, shared_mem = (*configuration, None, None)[:4]
        return partial(self._launch, (self, grid, block, shared_mem or 0, stream))

    def launch_fused(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int, stream: Any
    ) -> None:
        self.verify(args)
        for blocks, numbers in _launches(grid):
            configured = self._copy.configure(blocks, block, stream, shared_mem)
            configured._call_impl(*args, numbers)  # That lies below the hook.

    def verify(self, args: Sequence[Any]) -> None:
        """Decline if the rewrite, compiled for these arguments, still sees the physical grid."""
        if driver.why_no_gpu():  # The library compiles nothing without one.
            return
        if (argtypes := tuple(map(descriptor.typeof, args))) in self._verified:
            return
        numbers = descriptor.typeof(_launches(1)[0].numbers)
        variant = self._rewritten(unfuse.unfuse_blindly)
        try:
            code = cuda.compile_ptx(variant.py_func, (*argtypes, numbers), debug=False)[0]
        except Exception as error:
            raise DeclinedError(f"its rewrite does not compile ({gist(error)}).") from error
        entry: Any = re.search(r"\.entry\s+([\w$]+)", code)
        ptx.verify(code, entry[1])
        self._verified.add(argtypes)

    def as_kernel(self) -> Kernel:
        kernel = MlirKernel(self.original)
        kernel.fused = True
        return kernel

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "original"), name)

    @cached_property
    def _copy(self) -> Any:
        return self._rewritten(unfuse.unfuse)

    def _rewritten(self, helper: Any) -> Any:
        """Read the kernel again, since its names may have been bound after it was defined."""
        _check(graph := CallGraph(self.original))
        if graph.undefined:
            raise DeclinedError(graph.undefined[0])
        return fused_copy(graph, helper, _jit, unfuse.spelt)

    def _launch(self, configuration: tuple[Any, ...], *args: Any) -> None:
        if enter := FusedLauncher.entrance:
            enter(sys._getframe(1), configuration, args)
        else:
            _, grid, block, shared_mem, stream = configuration
            self.launch_fused(grid, block, args, shared_mem, stream)


def _check(graph: CallGraph) -> None:
    """Decline what a copy, which is compiled anew for its arguments, might compute otherwise."""
    for function in graph.functions:
        target, name = function.target, function.name
        if function in graph.rewritten and (
            not getattr(target, "_can_compile", True) or function.source.function.__annotations__
        ):
            raise DeclinedError(f"{name} has declared types, which a copy would lose. {WAY_OUT}")
        outer = variables(function.source.function)
        data = [one.path for one in outer if not _is_code(one.value)]
        if data and function in graph.rewritten and getattr(target, "signatures", None):
            raise DeclinedError(
                f"{name} has been compiled, and {data[0]} may have had another value then. "
                f"Define {name} again."
            )
    if graph.kernel.target.extensions:
        raise DeclinedError(f"its extensions may convert the argument that fusing adds. {WAY_OUT}")
    if graph.opaque and driver.why_no_gpu():
        raise DeclinedError(
            f"it calls {graph.opaque[0]}, and it takes a GPU to tell whether that reads the block "
            f"index. {WAY_OUT}"
        )


def _is_code(value: object) -> bool:
    return callable(value) or isinstance(value, ModuleType)


def _jit(function: FunctionType, **options: Any) -> Any:
    """Do as ``cuda.jit`` does, with options that it has completed already."""
    return descriptor.MLIRDispatcher(function, options)
