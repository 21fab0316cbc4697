"""Check a Numba rewrite against what Numba compiles."""

from __future__ import annotations

import functools
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from numba import cuda

from gridmagic.languages.ptx import grid as ptx
from gridmagic.libraries.numba import simulation
from gridmagic.libraries.numba.fusion.copy import Copy
from gridmagic.libraries.numba.fusion.graph import CallGraph
from gridmagic.libraries.numba.fusion.template import XYZ, Unfused
from gridmagic.model.errors import WAY_OUT, DeclinedError, gist
from gridmagic.system import driver
from gridmagic.system.patching import replaced

_NUMBAS_OWN = re.compile(
    r"NRT_\w+|numba_attempt_nocopy_reshape|__numba_wrapper_\w+|\w*(half|bfloat16|fp8)\w*_nbst"
)
"""The functions that Numba links in by itself."""


class Verifier:
    """Verifies one kernel's rewrite, once for each signature."""

    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph
        self._verified: set[tuple[Any, ...]] = set()
        self.has_compiler = not simulation.made(graph.kernel.target) and compiler_is_installed()
        if graph.opaque and not self.has_compiler:
            raise DeclinedError(
                f"it calls {graph.opaque[0]}, and it takes a CUDA compiler to tell whether that "
                f"reads the block index. {WAY_OUT}"
            )

    def verify(self, argument_types: tuple[Any, ...]) -> None:
        """Raise ``DeclinedError`` if the rewrite, for these types, still sees the physical grid.

        The types include that of the added parameter.
        """
        if self.has_compiler and argument_types not in self._verified:
            code = self._compile(argument_types)
            entry: Any = re.search(r"\.entry\s+([\w$]+)", code)
            ptx.verify(code, entry[1], _NUMBAS_OWN)
            self._verified.add(argument_types)

    def _compile(self, argument_types: tuple[Any, ...]) -> str:
        from numba.cuda import dispatcher

        device = driver.default_device()
        with ExitStack() as stack:
            stack.enter_context(_leaving_no_overloads(self._graph))
            stack.enter_context(warnings.catch_warnings())
            warnings.simplefilter("ignore")  # The real compilation gives them.
            if not device.present:  # All that Numba asks of it is its compute capability.
                stack.enter_context(replaced(dispatcher, "get_current_device", lambda: device))
            try:
                return _ptx(self._variant.kernel, argument_types, device.compute_capability)
            except Exception as error:
                cause = gist(error) or type(error).__name__
                raise DeclinedError(
                    f"it does not compile for a GPU with these arguments ({cause})."
                ) from error

    @functools.cached_property
    def _variant(self) -> Copy:
        return Copy(self._graph, _blind_unfuse, debug=False, opt=True, lineinfo=False)


@contextmanager
def _leaving_no_overloads(graph: CallGraph) -> Iterator[None]:
    """Undo the compilation of the functions that a variant shares with the original.

    It would freeze their globals early, and Numba cannot launch a kernel with the types for which
    it has compiled it as a device function.
    """
    shared = (one.target for one in graph.kernel.reachable() if hasattr(one.target, "forall"))
    before = [(one.overloads, set(one.overloads)) for one in shared if one._can_compile]
    try:
        yield
    finally:
        for overloads, known in before:
            for added in overloads.keys() - known:
                del overloads[added]


@cuda.jit(device=True)  # type: ignore[untyped-decorator]
def _blind_unfuse(fused: Any) -> Any:
    """Stand in for ``unfuse``, with values of its types that the compiler knows nothing of."""
    thread, size = cuda.threadIdx, cuda.blockDim
    if fused is None:  # The real one returns the physical grid then.
        at = of = XYZ(cuda.blockIdx.x, cuda.blockIdx.y, cuda.blockIdx.z)
    else:
        at, of = XYZ(fused[0], fused[1], fused[2]), XYZ(fused[3], fused[4], fused[5])
    grid = at.x * size.x + thread.x, at.y * size.y + thread.y, at.z * size.z + thread.z
    return Unfused(at, of, grid, (of.x * size.x, of.y * size.y, of.z * size.z))


def _ptx(kernel: Any, argument_types: tuple[Any, ...], cc: tuple[int, int]) -> str:
    """Return a kernel's PTX, followed by that of the linked code that comes as source."""
    if driver.why_no_gpu() or not hasattr(cuda, "compile_all"):  # Numba's NVRTC needs a driver.
        return str(cuda.compile_ptx(kernel.py_func, argument_types, debug=False, cc=cc)[0])
    from numba.cuda.cudadrv import linkable_code, nvrtc

    options = {"debug": False, "device": False, "abi": "numba", "output": "ptx", "cc": cc}
    modules, _ = cuda.compile_all(kernel.py_func, argument_types, **options)
    for link in map(linkable_code.LinkableCode.from_path_or_obj, kernel.targetoptions["link"]):
        is_source = isinstance(link, cuda.CUSource)
        modules.append(nvrtc.compile(link.data, link.name, cc)[0] if is_source else link)
    return "\n".join(map(_as_ptx, modules))


def _as_ptx(module: Any) -> str:
    """Return a module's text. One that is binary has none, so its functions stay unresolved."""
    code = module.data if isinstance(module, cuda.PTXSource) else getattr(module, "code", module)
    return code.decode() if isinstance(code, bytes) else code if isinstance(code, str) else ""


def compiler_is_installed() -> bool:
    """Whether Numba finds NVVM, the library that it makes PTX with."""
    from numba.cuda.cudadrv import nvvm

    return bool(nvvm.is_available())
