"""Fuse a CuPy raw kernel: as it is launched, or by an edit to the cells that define it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import cupy
from cupy.cuda import runtime

from gridmagic import driver
from gridmagic.call import Call
from gridmagic.cells import Notebook
from gridmagic.devices import Device
from gridmagic.fusion import cupy_edit, cupy_source, cupy_variables, helper
from gridmagic.fusion.cupy_variables import Variable
from gridmagic.fusion.cupy_verify import Verified, variables_to_copy, verified
from gridmagic.fusion.errors import WAY_OUT, DeclinedError, NotEditableError
from gridmagic.hooks import nvrtc
from gridmagic.hooks.nvrtc import Program
from gridmagic.launch import Rewrite
from gridmagic.reading import cubin, cuda_source

_HELPER = helper.load("gridmagic.fusion.templates.cupy")
_FusedRawKernel: Any = _HELPER.run()["FusedRawKernel"]


def fuse(kernel: Any) -> Any:
    """Return a launcher for a ``RawKernel``. Its fused entry is in a module of its own."""
    job = _job(kernel)
    return _Launcher(kernel, verified(*job), variables_to_copy(*job))


def launcher_for(call: Call) -> Any:
    """Return the launcher for a call's kernel. Unlike Numba's, it suits any arguments."""
    return fuse(call.kernel.native)


def offer(call: Call, notebook: Notebook) -> Rewrite:
    """Return the cell edits that fuse a call's kernel."""
    program, name, compute_capability = job = _job(call.kernel.native)
    found = verified(*job)
    code = program.without_debug().ptx(compute_capability).text
    cells = "".join(cell.text for cell in notebook.history())
    fetched = re.findall(r"""get_global\(\s*(?:name=)?["'](\w+)""", cells)
    declared = {variable.symbol for variable in cupy_variables.every(code)}
    if cupy_variables.used(code) or not declared.isdisjoint(fetched):
        raise NotEditableError("a module made from edited text would lose its variables' values")
    rewrite, launcher = cupy_edit.edit(call, name, found, notebook, _HELPER)
    with suppress(DeclinedError):
        if _is_as_verified(launcher, found):
            return rewrite
    raise NotEditableError("the edited text does not build the verified kernel")


def recheck(launcher: Any) -> None:
    """Raise ``DeclinedError`` if an edit since the rewrite has broken a cell's fused kernel."""
    if not isinstance(launcher, _Launcher):
        program, name, compute_capability = _job(launcher.original)
        if cupy_source.grid_struct(cuda_source.parse(program.code)) is None:
            raise LookupError("its FusedGrid is not the one that this version of gridmagic writes")
        if verified(program, name, compute_capability).program.code != program.code:
            raise DeclinedError("its two entries no longer pass the same arguments to one body.")


def registers(launcher: Any, device: Device) -> int:
    """Return how many registers a thread of a launcher's fused entry uses on a device."""
    if not driver.why_no_gpu() and driver.has_architecture(device):
        return int(launcher.fused.num_regs)
    found = verified(*_job(launcher.original))
    compiled = found.program.cubin(device.compute_capability)
    return cubin.usage(compiled.data, compiled.symbol(found.name)).registers


class _Launcher(_FusedRawKernel):  # type: ignore[misc]
    """The launcher of an edited cell, made to keep up with an original in another module."""

    def __init__(self, original: Any, found: Verified, variables: list[Variable]) -> None:
        super().__init__(original, None)
        state: Any = vars(self)  # Setting an attribute would set it on the kernels.
        state.update(_found=found, _variables=variables)
        del state["fused"]  # It is loaded when it is first needed, which takes a GPU.

    @cached_property
    def fused(self) -> Any:
        return self._with_attributes(self._found.program.kernel(self._found.name))

    def launch_fused(self, grid: Any, block: Any, args: Sequence[Any], **options: Any) -> None:
        if options.get("shared_mem"):
            self._with_attributes(self.fused)
        if self._variables:
            self._copy_variables(args, options.get("stream") or cupy.cuda.get_current_stream())
        _FusedRawKernel.launch_fused(self, grid, block, args, **options)

    def _with_attributes(self, fused: Any) -> Any:
        for name in cupy_edit.ATTRIBUTES:
            if (value := getattr(self.original, name)) != getattr(fused, name):
                setattr(fused, name, value)
        return fused

    def _copy_variables(self, args: Sequence[Any], stream: Any) -> None:
        modules = self.original.kernel.module, self.fused.kernel.module  # The current device's.
        for variable in self._variables:
            source, target = (module.get_global_var(variable.symbol) for module in modules)
            _reject_alias(variable, source, args)
            runtime.memcpyAsync(target, source, variable.size, runtime.memcpyDefault, stream.ptr)

    def __reduce__(self) -> tuple[Any, ...]:
        return fuse, (self.original,)


def _job(kernel: Any) -> tuple[Program, str, tuple[int, int]]:
    """Return what verifying a kernel takes: its program, its name and the GPU to compile for."""
    if kernel.enable_cooperative_groups:
        raise DeclinedError(
            "it is launched cooperatively (enable_cooperative_groups), so all its blocks must fit "
            f"on the GPU at once. {WAY_OUT}"
        )
    program = Program.of(kernel)
    if program is None:
        raise DeclinedError(f"it was loaded from a cubin or PTX file, not from source. {WAY_OUT}")
    device = driver.default_device()
    return program, nvrtc.name_of(kernel), device.compute_capability


def _is_as_verified(launcher: Any, found: Verified) -> bool:
    """Whether an edit, which was made in Python text, has built the rewrite that was meant."""
    built, code = verified(*_job(launcher.original)), launcher.original.code
    # The string may have gained other kernels' fused entries since this kernel was made from it.
    meant = cupy_source.with_entries_of(code, found.program.code)
    return (
        built.program.code == code
        and "".join(code.split()) == "".join(meant.split())
        and built.program == replace(found.program, code=code)
        and nvrtc.name_of(launcher.fused) == built.name == found.name
    )


def _reject_alias(variable: Variable, address: int, args: Sequence[Any]) -> None:
    for arg in args:
        pointer = getattr(arg.data if isinstance(arg, cupy.ndarray) else arg, "ptr", 0)
        if not variable.constant and address <= pointer < address + variable.size:
            raise DeclinedError(
                f"an argument points into the module's variable {variable.name}, of which the "
                "fused kernel has its own copy. Use that data by way of the argument alone."
            )
