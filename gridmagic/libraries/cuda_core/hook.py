"""Intercept ``cuda.core.launch``: the library's own, and in CPU mode the stand-in's."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from types import FrameType
from typing import Any

from gridmagic.libraries.cuda_core import addresses, origins
from gridmagic.libraries.cuda_core.cpu import modules
from gridmagic.model.kernel import Kernel
from gridmagic.model.library import Configuration, Gate, Hook, Request, Runner
from gridmagic.system.patching import replaced
from gridmagic.system.redirection import redirected


class _Arguments(list[Any]):
    """The arguments as the checks see them. cuda.core is quicker with them as they were given."""

    __slots__ = ("given",)
    given: tuple[Any, Any, Any, tuple[Any, ...]]
    """The stream, the configuration, the kernel and the arguments."""


class _CoreHook(Hook):
    """A request is a configuration, followed by the cluster and whether it is cooperative."""

    def __init__(self, launch: Callable[..., None]) -> None:
        def run(args: Any, request: Request) -> None:
            stream, config, kernel, given = args.given
            launch(stream, config, kernel, *given)

        self._run = run

    @staticmethod
    def configuration(request: Request) -> Configuration:
        kernel, grid, block, shared_mem, stream, cluster, cooperative = request
        if cluster and modules.grid_counts_clusters():
            grid = tuple(count * size for count, size in zip(grid, cluster, strict=True))
        return (kernel, cluster, cooperative), grid, block, shared_mem, stream

    def arguments(self, frame: FrameType, request: Request, args: Any) -> Sequence[Any]:
        args[:] = addresses.interpreted(frame, args)
        return args  # type: ignore[no-any-return]

    def kernel(self, request: Request) -> Kernel:
        from gridmagic.libraries.cuda_core.kernel import CoreKernel

        kernel, cluster, cooperative = self.configuration(request)[0]
        return CoreKernel(kernel, bool(cluster), bool(cooperative))

    def runner(self, request: Request) -> Runner:
        return self._run


@contextmanager
def intercept(gate: Gate) -> Iterator[None]:
    """Send every launch to the gate until the context ends."""
    with ExitStack() as stack:
        if modules.is_on():
            from gridmagic.libraries.cuda_core.cpu import launches

            stack.enter_context(
                redirected(launches.launch, partial(_checked, gate, stack, launches))
            )
        if core := modules.installed_api():  # In CPU mode too, since it may have been imported.
            stack.enter_context(origins.recording(core))
            stack.enter_context(redirected(core.launch, partial(_checked, gate, stack, core)))
        yield


def _checked(
    gate: Gate, undo: ExitStack, core: Any, launch: Callable[..., None], depth: int
) -> Callable[..., None]:
    enter, getframe = gate.entrance(_CoreHook(launch)), sys._getframe
    config_type, kernel_type, address_of = core.LaunchConfig, core.Kernel, addresses.known.get
    is_numbas = modules.BUILT_ON_IT.__getitem__
    old_name = hasattr(config_type, "cooperative_launch")

    def checked_launch(stream: Any, config: Any, kernel: Any, *args: Any) -> None:
        frame = getframe(depth)
        if is_numbas(frame.f_globals.get("__package__")):
            if frame.f_globals.get("launch") is core.launch:  # Spare its next ones the detour.
                undo.enter_context(
                    replaced(sys.modules[frame.f_globals["__name__"]], "launch", launch)
                )
            return launch(stream, config, kernel, *args)
        if not isinstance(kernel, kernel_type):
            return launch(stream, config, kernel, *args)
        if not isinstance(config, config_type):
            if not isinstance(config, dict):
                return launch(stream, config, kernel, *args)  # It says what is wrong.
            config = config_type(**config)
        together = config.cooperative_launch if old_name else config.is_cooperative
        request = (
            kernel,
            config.grid,
            config.block,
            config.shmem_size,
            stream,
            config.cluster,
            together,
        )
        try:
            seen = _Arguments(map(address_of, args, args))
        except TypeError:  # An argument cannot be hashed.
            seen = _Arguments(args)
        seen.given = stream, config, kernel, args
        return enter(frame, request, seen)

    return checked_launch
