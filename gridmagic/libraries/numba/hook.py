"""Intercept Numba CUDA launches: numba-cuda, plain Numba's ``numba.cuda``, and the simulator."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import wraps
from operator import attrgetter
from types import MethodType
from typing import Any

from gridmagic.libraries.numba import cpu, simulation
from gridmagic.libraries.numba.kernel import NumbaKernel
from gridmagic.model import observation
from gridmagic.model.call import Call
from gridmagic.model.devices import FORALL_BLOCK
from gridmagic.model.kernel import Kernel
from gridmagic.model.library import Gate, Hook, Request, Runner
from gridmagic.system.patching import replaced

_GEOMETRY = attrgetter("griddim", "blockdim", "stream", "sharedmem")


def intercept(gate: Gate) -> AbstractContextManager[None]:
    """Send every launch to the gate until the context ends."""
    return _intercept_simulator(gate) if simulation.is_on() else _intercept_dispatcher(gate)


class _ConfiguredHook(Hook):
    """A request is Numba's own launch configuration, which it caches and is quick to hash."""

    configuration: Any = attrgetter("dispatcher", "griddim", "blockdim", "sharedmem", "stream")

    def __init__(self, dispatcher_type: Any) -> None:
        self._call = dispatcher_type.call
        self._takes_configuration = self._call.__code__.co_varnames[2:3] == ("launch_config",)
        self.forget_configurations = dispatcher_type.configure.cache_clear

    def kernel(self, request: Request) -> Kernel:
        if any(type(size) is not int for size in request.griddim + request.blockdim):
            # Numba takes 2 and np.int64(2) for one configuration, and only one of them launches.
            self.forget_configurations()
        return NumbaKernel(request.dispatcher, config=request)

    def runner(self, request: Request) -> Runner:
        call = MethodType(self._call, request.dispatcher)
        if self._takes_configuration or cpu.is_on():
            return call
        return lambda args, c: call(args, c.griddim, c.blockdim, c.stream, c.sharedmem)


class _IdleForAllHook(Hook):
    """A ``forall`` that launches nothing. The number of tasks stands beside the kernel."""

    def kernel(self, request: Request) -> Kernel:
        dispatcher, tasks = request[0]
        return NumbaKernel(dispatcher, tasks=tasks)

    def runner(self, request: Request) -> Runner:
        return lambda args, request: None


@contextmanager
def _intercept_dispatcher(gate: Gate) -> Iterator[None]:
    from numba.cuda.dispatcher import CUDADispatcher, ForAll, _LaunchConfiguration

    launch, call = _LaunchConfiguration.__call__, CUDADispatcher.call
    configure, forall = CUDADispatcher.__getitem__, ForAll.__call__
    hook, getframe = _ConfiguredHook(CUDADispatcher), sys._getframe
    enter, enter_idle = gate.entrance(hook), gate.entrance(_IdleForAllHook())
    forall_code, numba_globals = forall.__code__, launch.__globals__

    @wraps(launch)  # So that a TypeError names the method that was called.
    def checked_launch(config: Any, *args: Any) -> None:
        frame: Any = getframe(1)
        enter(frame.f_back.f_back if frame.f_code is forall_code else frame, config, args)

    @wraps(call)
    def checked_call(dispatcher: Any, args: Sequence[Any], *config: Any, **named: Any) -> None:
        """Catch a launch by ``dispatcher.call``, or by a ``__call__`` that was bound earlier."""
        frame: Any = getframe(1)
        if frame.f_code is launch.__code__:
            frame = frame.f_back
        elif frame.f_globals is numba_globals:  # Numba hands a launch on to another dispatcher.
            call(dispatcher, args, *config, **named)
            return
        given = (*config, *named.values())
        request = given[0] if len(given) == 1 else dispatcher.configure(*config, **named)
        if request.dispatcher is not dispatcher:
            request = dispatcher.configure(*_GEOMETRY(request))
        enter(frame, request, args)

    def checked_configure(dispatcher: Any, config: Any) -> Any:
        try:
            return dispatcher.configure(*config)  # As Numba does, with one call less.
        except (TypeError, ValueError):
            if not _is_configuration(config):
                return configure(dispatcher, config)
            return _rejected(gate, dispatcher, config, configure)

    def checked_forall(tasks: Any, *args: Any) -> None:
        if tasks.ntasks and not gate.dry_run:
            forall(tasks, *args)
            return
        block = tasks.thread_per_block or FORALL_BLOCK
        grid, kernel = -(-tasks.ntasks // block), (tasks.dispatcher, tasks.ntasks)
        enter_idle(getframe(1), (kernel, (grid,), (block,), tasks.sharedmem, None), args)

    hook.forget_configurations()
    with (
        replaced(_LaunchConfiguration, "__call__", checked_launch),
        replaced(CUDADispatcher, "call", checked_call),
        replaced(CUDADispatcher, "__getitem__", checked_configure),
        replaced(ForAll, "__call__", checked_forall),
    ):
        yield


@contextmanager
def _intercept_simulator(gate: Gate) -> Iterator[None]:
    from numba.cuda.simulator.kernel import FakeCUDAKernel, _get_kernel_context

    launch, configure = FakeCUDAKernel.__call__, FakeCUDAKernel.__getitem__

    def checked_launch(kernel: Any, *args: Any) -> Any:
        if kernel._device or _get_kernel_context() or kernel.grid_dim is None:
            return launch(kernel, *args)  # A device function's call, or no launch at all.

        def run() -> None:
            if seen := observation.current.get():
                seen.remarks.append(
                    "Not traced: NUMBA_ENABLE_CUDASIM hands it to Numba's simulator."
                )
            launch(kernel, *args)

        config = kernel.grid_dim, kernel.block_dim, kernel.dynshared_size, 0
        gate.submit(Call(NumbaKernel(kernel), *config, args, sys._getframe(1), run))
        return None

    def checked_configure(kernel: Any, config: Any) -> Any:
        try:
            return configure(kernel, config)
        except (TypeError, ValueError):
            if not _is_configuration(config):
                raise
            return _rejected(gate, kernel, config, configure)

    with (
        replaced(FakeCUDAKernel, "__call__", checked_launch),
        replaced(FakeCUDAKernel, "__getitem__", checked_configure),
    ):
        yield


def _is_configuration(config: object) -> bool:
    return isinstance(config, tuple) and 2 <= len(config) <= 4


def _rejected(
    gate: Gate, kernel: Any, config: tuple[Any, ...], configure: Callable[..., Any]
) -> Callable[..., None]:
    """Stand in for a configuration that Numba rejects, so that the launch can be told why."""
    grid, block, stream, shared_mem = (*config, 0, 0)[:4]

    def launch(*args: Any) -> None:
        def run() -> object:
            return configure(kernel, config)(*args)

        frame = sys._getframe(1)
        gate.submit(Call(NumbaKernel(kernel), grid, block, shared_mem, stream, args, frame, run))

    return launch
