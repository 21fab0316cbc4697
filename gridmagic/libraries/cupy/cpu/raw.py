"""``RawKernel`` and ``RawModule`` in CPU mode.

Their methods use only what CuPy's own classes have too, so that they can be lent to those.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from types import ModuleType
from typing import Any, TextIO

from gridmagic.engine.limits import LIMITS
from gridmagic.languages.cuda.compilers import NoCompilerError
from gridmagic.libraries.cupy.cpu import memory
from gridmagic.libraries.cupy.cpu.errors import CUDADriverError, needs_gpu, require
from gridmagic.libraries.cupy.cpu.programs import module_of
from gridmagic.libraries.cupy.kernel import CupyKernel
from gridmagic.libraries.cupy.nvrtc import unloaded_kernel
from gridmagic.model import devices
from gridmagic.model.launch import Resources
from gridmagic.system.immutable import replaced_on_type

_STATE = """
    code name options backend translate_cucomplex file_path name_expressions
    enable_cooperative_groups jitify"""


class RawKernel:
    """Stands in for ``cupy.RawKernel``."""

    __module__ = "cupy"

    def __init__(
        self,
        code: str | None,
        name: str,
        options: tuple[str, ...] = (),
        backend: str = "nvrtc",
        *,
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        jitify: bool | None = None,
    ) -> None:
        require(str, code="" if code is None else code, name=name, backend=backend)
        require(tuple, options=options)
        self.code, self.options, self.backend, self.jitify = code, options, backend, jitify
        self.name = self.__name__ = name
        self.translate_cucomplex = translate_cucomplex
        self.enable_cooperative_groups = enable_cooperative_groups
        self.file_path = self.name_expressions = None

    def __call__(
        self, grid: Any, block: Any, args: Any, *, shared_mem: int = 0, stream: Any = None
    ) -> None:
        self.kernel(grid, block, args, shared_mem, stream, self.enable_cooperative_groups)

    def __getstate__(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in _STATE.split()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, __name__=state["name"])

    @property
    def kernel(self) -> partial[None]:
        """What launches it with no check in between."""
        from gridmagic.libraries.cupy.cpu import launcher  # The engine takes a while to import.

        return partial(launcher.launch, CupyKernel(self))

    def compile(self, log_stream: TextIO | None = None) -> None:
        module = module_of(self)
        module.symbol(self.name)
        if log_stream:
            log_stream.write(module.compiled.log)

    @property
    def attributes(self) -> dict[str, int]:
        """Those of CuPy's that can be told without a GPU."""
        return {name: getattr(self, name) for name in _ATTRIBUTES.split() if hasattr(self, name)}

    @property
    def max_threads_per_block(self) -> int:
        return _needs(self).max_threads or LIMITS.threads_per_block

    @property
    def shared_size_bytes(self) -> int:
        return _needs(self).static_shared or 0

    @property
    def num_regs(self) -> int:
        if (registers := _needs(self).registers) is None:
            raise AttributeError(needs_gpu("Without NVRTC, num_regs"))
        return registers

    @property
    def local_size_bytes(self) -> int:
        return module_of(self).kernel(self.name).local_size

    @property
    def max_dynamic_shared_size_bytes(self) -> int:
        return CupyKernel(self).opted_in

    @max_dynamic_shared_size_bytes.setter
    def max_dynamic_shared_size_bytes(self, size: int) -> None:
        # Any GPU's limit will do here, since a check may name any of them.
        if not 0 <= size <= max(each.shared_per_block_optin for each in devices.TABLE.values()):
            raise CUDADriverError(f"CUDA_ERROR_INVALID_VALUE: no GPU gives a block {size:,} bytes")
        CupyKernel(self).opted_in = size

    @property
    def preferred_shared_memory_carveout(self) -> int:
        return -1

    @preferred_shared_memory_carveout.setter
    def preferred_shared_memory_carveout(self, percent: int) -> None:
        """Ignore it, as a GPU may."""


_ATTRIBUTES = """
    max_threads_per_block shared_size_bytes local_size_bytes num_regs
    max_dynamic_shared_size_bytes preferred_shared_memory_carveout"""


class RawModule:
    """Stands in for ``cupy.RawModule``."""

    __module__ = "cupy"

    def __init__(
        self,
        *,
        code: str | None = None,
        path: str | None = None,
        options: tuple[str, ...] = (),
        backend: str = "nvrtc",
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        name_expressions: Iterable[str] | None = None,
        jitify: bool | None = None,
    ) -> None:
        if (code is None) == (path is None):
            raise TypeError("Give exactly one of `code` and `path`.")
        if name_expressions is not None and (code is None or backend != "nvrtc"):
            raise ValueError("name_expressions need `code`, and the nvrtc backend.")
        require(str, code=code or "", path=path or "")
        require(tuple, options=options)
        self.code, self.file_path, self.options, self.backend = code, path, options, backend
        self.name_expressions = None if name_expressions is None else tuple(name_expressions)
        self.translate_cucomplex, self.jitify = translate_cucomplex, jitify
        self.enable_cooperative_groups = enable_cooperative_groups

    def compile(self, log_stream: TextIO | None = None) -> None:
        log = module_of(unloaded_kernel(self, "")).compiled.log
        if log_stream:
            log_stream.write(log)

    def get_function(self, name: str) -> Any:
        kernel = unloaded_kernel(self, name)
        with suppress(NoCompilerError):  # A dry run can do without one.
            if kernel.code is not None:
                kernel.compile()
        return kernel

    def get_global(self, name: str) -> memory.MemoryPointer:
        variable = module_of(unloaded_kernel(self, "")).variable(name)
        return memory.MemoryPointer(memory.Memory(variable), 0)


@contextmanager
def adopted(real: ModuleType) -> Iterator[None]:
    """Make the kernels and modules that CuPy itself has made behave like these."""
    with ExitStack() as stack:
        for stand_in in (RawKernel, RawModule):
            own = getattr(real, stand_in.__name__)
            for name, member in vars(stand_in).items():
                if not name.startswith("_"):
                    stack.enter_context(replaced_on_type(own, name, member))
        yield


def _needs(kernel: Any) -> Resources:
    kernel.compile()
    return CupyKernel(kernel).needs_on(LIMITS) or Resources()
