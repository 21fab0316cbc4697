"""Answers about a kernel in CUDA C++, from its source and from the driver."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from operator import attrgetter

from gridmagic.languages.cuda import compilers
from gridmagic.libraries.cpp.study import Study
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.dimensions import Dim3
from gridmagic.model.indexing import Indexing
from gridmagic.model.kernel import Kernel
from gridmagic.model.launch import Resources
from gridmagic.model.signature import Parameter
from gridmagic.system import driver


class CppKernel(Kernel):
    """A kernel that takes numbers as their bytes, and CuPy's arrays as their addresses."""

    passes_raw_bytes = True
    ignores_surplus = True
    read_layout = attrgetter("dtype", "_c_contiguous")  # `flags` builds an object each time.

    @property
    @abstractmethod
    def study(self) -> Study:
        """What its source shows."""

    @property
    @abstractmethod
    def function(self) -> int | None:
        """Its ``CUfunction`` on the GPU; ``None`` if it does not compile."""

    @property
    def on_gpu(self) -> bool:
        """Whether it is loaded on a GPU, where the driver can be asked about it."""
        return not (self.on_cpu or driver.why_no_gpu())

    @property
    def cannot_run(self) -> str | None:
        if not self.on_cpu and (reason := driver.why_no_gpu()):
            return (
                f"A {self.dialect.name} kernel needs a GPU or CPU mode, and {reason}. Call "
                "gridmagic.use_cpu(), or use a dry run (--dry-run) to check and draw it without "
                "running it."
            )
        if self.on_cpu and self.study.program and not compilers.installed():
            return f"This kernel cannot run on the CPU: {compilers.NOT_INSTALLED}"
        return None

    def parameter_names(self) -> Sequence[str]:
        return self.study.parameter_names

    def parameters(self) -> Sequence[Parameter] | None:
        if not self.on_gpu:
            return self.study.parameters(None)
        return self.study.parameters(self.function) if self.function else None

    def indexing(self, block: Dim3) -> Indexing:
        return self.study.body.indexing(block)

    def resources(self, call: Call, device: Device) -> Resources | None:
        if not self.on_gpu:
            return self.needs_on(device)
        if not self.function:
            return None
        here = driver.resources(self.function, math.prod(call.block), call.shared_mem)
        if driver.has_architecture(device):
            return here
        untouched = (here.max_dynamic_shared or 0) + (here.static_shared or 0)
        opted_in = None if untouched == device.shared_per_block else here.max_dynamic_shared
        return self.study.resources(device, opted_in)

    def needs_on(self, device: Device) -> Resources | None:
        """Return what the kernel needs on a device, by the compiler alone."""
        return self.study.resources(device, self.study.opted_in)

    def dynamic_shared_limit(self, static_shared: int) -> int:
        """Return the most dynamic shared memory that a launch with no driver may ask for."""
        size = self.study.opted_in
        return 48 * 1024 - static_shared if size is None else size

    def body(self) -> str | None:
        return self.study.program.code if self.study.program else None
