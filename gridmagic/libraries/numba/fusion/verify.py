"""Check a Numba rewrite against what Numba compiles."""

from __future__ import annotations

import re
from typing import Any

from numba import cuda

from gridmagic.languages.ptx import grid as ptx
from gridmagic.libraries.numba import internals, simulation
from gridmagic.libraries.numba.fusion.copy import fused_copy
from gridmagic.libraries.numba.fusion.graph import CallGraph
from gridmagic.libraries.numba.fusion.unfuse import NUMBERS, unfuse_blindly
from gridmagic.libraries.numba.internals import Argtypes
from gridmagic.model.errors import WAY_OUT, DeclinedError, gist
from gridmagic.system import driver

_NUMBAS_OWN = re.compile(
    r"NRT_\w+|numba_attempt_nocopy_reshape|__numba_wrapper_\w+|\w*(half|bfloat16|fp8)\w*_nbst"
)
"""The functions that Numba links in by itself."""


class DoesNotCompileError(DeclinedError):
    """There is no code to verify. The original most likely does not compile either."""


def check_verifiable(graph: CallGraph) -> None:
    """Decline a kernel that only its compiled code could clear, where there is no compiler."""
    if graph.opaque and not _has_compiler():
        raise DeclinedError(
            f"it calls {graph.opaque[0]}, and it takes a CUDA compiler to tell whether that "
            f"reads the block index. {WAY_OUT}"
        )


def verify(graph: CallGraph, argtypes: Argtypes) -> None:
    """Decline if the rewrite, for these types of the kernel's own, still sees the physical grid."""
    if not _has_compiler():
        return
    capability = driver.default_device().compute_capability
    with internals.compiling_aside(function.target for function in graph.functions):
        try:
            variant = fused_copy(graph, unfuse_blindly, debug=False, opt=True, lineinfo=False)
            code = _ptx(variant, (*argtypes, NUMBERS), capability)
        except Exception as error:
            cause = gist(error) or type(error).__name__
            raise DoesNotCompileError(
                f"it does not compile for a GPU with these arguments ({cause})."
            ) from error
    entry: Any = re.search(r"\.entry\s+([\w$]+)", code)
    ptx.verify(code, entry[1], _NUMBAS_OWN)


def _ptx(kernel: Any, argument_types: Argtypes, cc: tuple[int, int]) -> str:
    """Return a kernel's PTX, followed by that of the linked code that comes as source."""
    if driver.why_no_gpu() or not hasattr(cuda, "compile_all"):  # Numba's NVRTC needs a driver.
        return str(cuda.compile_ptx(kernel.py_func, argument_types, debug=False, cc=cc)[0])
    from numba.cuda.cudadrv import linkable_code, nvrtc

    options = {"debug": False, "device": False, "abi": "numba", "output": "ptx", "cc": cc}
    modules, _ = cuda.compile_all(kernel.py_func, argument_types, **options)
    for link in map(linkable_code.LinkableCode.from_path_or_obj, kernel.targetoptions["link"]):
        is_source = isinstance(link, cuda.CUSource)
        modules.append(nvrtc.compile(link.data, link.name, cc)[0] if is_source else link)
    return "\n".join(map(_as_ptx, modules)).replace("\0", "")  # NVRTC ends its text with one.


def _as_ptx(module: Any) -> str:
    """Return a module's text. One that is binary has none, so its functions stay unresolved."""
    code = module.data if isinstance(module, cuda.PTXSource) else getattr(module, "code", module)
    return code.decode() if isinstance(code, bytes) else code if isinstance(code, str) else ""


def _has_compiler() -> bool:
    """Whether Numba finds NVVM, the library that it makes PTX with."""
    from numba.cuda.cudadrv import nvvm

    return not simulation.is_on() and bool(nvvm.is_available())
