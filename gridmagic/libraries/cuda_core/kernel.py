"""Answers about a kernel of cuda.core."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

from gridmagic.checks.raw_numbers import is_address
from gridmagic.languages.cuda.compilers import CompileError, installed
from gridmagic.libraries.cpp.kernel import CppKernel
from gridmagic.libraries.cpp.study import Study, study_of
from gridmagic.libraries.cuda_core import loading, origins
from gridmagic.libraries.cuda_core.addresses import BareAddress
from gridmagic.libraries.cuda_core.dialect import CUDA_CORE
from gridmagic.libraries.cuda_core.origins import CoreProgram, KernelOrigin
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.guard import Guard
from gridmagic.model.kernel import Fused, Kernel
from gridmagic.model.observation import Observation
from gridmagic.system import driver

NO_SOURCE = "its source is unknown, as its Program was not compiled in a checked cell"


class CoreKernel(CppKernel):
    """A ``cuda.core.Kernel``, with what its ``LaunchConfig`` says beside the sizes."""

    library = "cuda.core"
    dialect = CUDA_CORE
    has_stand_in = False  # `launch` takes nothing but its own kernels.

    def __init__(
        self,
        native: Any,
        in_clusters: bool = False,
        cooperative: bool = False,
        origin: KernelOrigin | None = None,
    ) -> None:
        self.on_cpu, self.in_clusters, self.cooperative = (
            _is_stand_in(native),
            in_clusters,
            cooperative,
        )
        self.origin = origin or _origin_of(native)
        self._edited = origin is not None and origin != _origin_of(native)
        super().__init__(native, self.origin.name)

    @property
    def program(self) -> CoreProgram | None:
        return self.origin.program

    @property
    def on_gpu(self) -> bool:
        return super().on_gpu and not self._edited

    @cached_property
    def study(self) -> Study:
        return study_of(self.program or self.native, self.name)

    @cached_property
    def function(self) -> int | None:
        return driver.function_of(int(self.native._handle))

    def argument_gap(self, call: Call) -> str | None:
        if self.program is None:
            return NO_SOURCE
        unknown = [
            f"`{argument.name}`"
            for argument, parameter, value in zip(
                call.arguments, self.parameters() or (), call.args, strict=False
            )
            if parameter.type and parameter.type.pointers and _points_to_the_unknown(value)
        ]
        return f"no CuPy array was found at {', '.join(unknown)}" if unknown else None

    def compile_error(self, call: Call, device: Device) -> str | None:
        if not (self._edited and installed()):  # Any other has been compiled already.
            return None
        usage = self.study.usage(device.compute_capability)
        return str(usage) if isinstance(usage, CompileError) else None

    def with_body(self, body: Any) -> Kernel:
        assert self.program
        origin = KernelOrigin(self.name, replace(self.program, code=body))
        return CoreKernel(self.native, self.in_clusters, self.cooperative, origin)

    def is_cooperative(self) -> bool:
        return self.cooperative

    def fuse(self, call: Call | None = None) -> Fused:
        from gridmagic.libraries.cuda_core.fusion import FusedCoreLauncher

        return FusedCoreLauncher(self)

    def guard(self, call: Call, keep_going: bool) -> Guard:
        from gridmagic.libraries.cuda_core import guard

        return guard.prepared(self, call, keep_going)

    def replay(self, call: Call, seen: Observation) -> None:
        from gridmagic.libraries.cuda_core.cpu import running

        if self.in_clusters or (self.program is None and not self.on_cpu):
            reason = "its blocks run in clusters" if self.in_clusters else NO_SOURCE
            seen.remarks.append(f"Not traced: {reason}.")
        else:
            running.replay(self, call, seen)


def _is_stand_in(native: Any) -> bool:
    return hasattr(native, "origin")


def _origin_of(native: Any) -> KernelOrigin:
    if _is_stand_in(native):
        return native.origin  # type: ignore[no-any-return]
    return origins.kernels.get(native) or KernelOrigin(loading.name_of(native), None)


def _points_to_the_unknown(value: Any) -> bool:
    """Whether an argument is a ``Buffer``, or an address with no array."""
    return hasattr(value, "handle") or (is_address(value) and not isinstance(value, BareAddress))
