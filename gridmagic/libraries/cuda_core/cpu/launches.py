"""``LaunchConfig`` and ``launch`` in CPU mode."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from gridmagic.libraries.cuda_core.cpu import modules
from gridmagic.libraries.cuda_core.cpu.errors import CUDAError
from gridmagic.libraries.cuda_core.cpu.host import CoreDevice, as_options
from gridmagic.libraries.cuda_core.cpu.programs import Kernel
from gridmagic.model.dimensions import Dim3, as_dim3

__all__ = ["Kernel", "LaunchConfig", "launch"]


@dataclass(init=False)
class LaunchConfig:
    """As in ``cuda.core``, whose versions have two names for a cooperative launch."""

    grid: Dim3
    block: Dim3
    shmem_size: int
    is_cooperative: bool
    cluster = None

    def __init__(
        self,
        grid: Any = None,
        cluster: Any = None,
        block: Any = None,
        shmem_size: int | None = None,
        is_cooperative: bool = False,
        *,
        cooperative_launch: bool = False,
        priority: int | None = None,
    ) -> None:
        self.grid, self.block = _sizes("grid", grid), _sizes("block", block)
        self.shmem_size, self.is_cooperative = shmem_size or 0, is_cooperative or cooperative_launch
        if cluster is not None:
            raise CUDAError(
                f"Clusters need compute capability 9.0, and this is the {CoreDevice.name}."
            )


def launch(stream: Any, config: Any, kernel: Any, *kernel_args: Any) -> None:
    """Run a kernel on the CPU."""
    from gridmagic.engine import limits  # The engine takes a while to import.
    from gridmagic.libraries.cuda_core import loading
    from gridmagic.libraries.cuda_core.cpu import running
    from gridmagic.libraries.cuda_core.kernel import CoreKernel

    if not modules.is_on():
        raise RuntimeError("This `launch` is that of CPU mode, which is off. Import it again.")
    loading.stream_handle(stream)
    if not isinstance(kernel, Kernel):
        raise TypeError(f"Expected a Kernel made in CPU mode, but got {type(kernel).__name__}.")
    config = as_options(LaunchConfig, config)
    most = limits.resident_blocks(math.prod(config.block), config.shmem_size)
    if config.is_cooperative and math.prod(config.grid) > most:
        raise ValueError(f"The cooperative grid {config.grid} exceeds the limit ({most} blocks).")
    described = CoreKernel(kernel, cooperative=config.is_cooperative)
    running.run(described, config.grid, config.block, kernel_args, config.shmem_size)


def _sizes(name: str, given: Any) -> Dim3:
    sizes = given if isinstance(given, tuple) else (given,)
    if len(sizes) > 3 or not all(isinstance(size, int) for size in sizes):
        raise ValueError(
            f"LaunchConfig.{name} must be an int, or a tuple with up to 3 ints (got {given!r})"
        )
    if min(sizes, default=1) < 1:
        raise ValueError(f"LaunchConfig.{name} values must be >= 1 (got {given})")
    return as_dim3(sizes)
