"""Intercept Numba CUDA launches: numba-cuda, plain Numba's ``numba.cuda``, and the simulator."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import wraps
from types import FrameType
from typing import Any

from gridmagic import cudasim
from gridmagic.call import Call
from gridmagic.devices import FORALL_BLOCK
from gridmagic.hooks.numba_kernel import NumbaKernel
from gridmagic.hooks.watch import Key, Watch, do_nothing
from gridmagic.patching import replaced


def intercept(watch: Watch) -> AbstractContextManager[None]:
    """Send every launch to the watch until the context ends."""
    return _intercept_simulator(watch) if cudasim.is_on() else _intercept_dispatcher(watch)


@contextmanager
def _intercept_dispatcher(watch: Watch) -> Iterator[None]:
    from numba.cuda.dispatcher import CUDADispatcher, ForAll, _LaunchConfiguration

    launch, configure, forall = (
        _LaunchConfiguration.__call__,
        CUDADispatcher.__getitem__,
        ForAll.__call__,
    )
    forall_code, getframe, latest = forall.__code__, sys._getframe, watch.latest.get
    # Where launch is no more than `self.dispatcher.call(args, self)`, a repeat can skip it.
    only_forwards = launch.__code__.co_names == ("dispatcher", "call")
    # Numba's cache takes 2 and np.int64(2) for one configuration, and only one of them launches.
    forget_configurations = CUDADispatcher.configure.cache_clear

    @wraps(launch)  # So that a TypeError names the method that was called.
    def checked_launch(config: Any, *args: Any) -> None:
        frame: Any = getframe(1)
        if (code := frame.f_code) is forall_code:
            frame = frame.f_back.f_back
            code = frame.f_code
        # Numba hands out the same object for the same configuration, which is quicker to look up.
        quick = (id(code), frame.f_lasti, config)
        repeat = latest(quick)
        if repeat is None or not repeat.premises.hold(args):
            key = (*quick[:2], config.dispatcher, config.sharedmem, config.blockdim, config.griddim)
            if repeat := watch.find(key, args):
                watch.keep_at_hand(quick, repeat)
            elif (repeat := watch.find_for_other_grid(key, args)) is None:
                judge(key, config, args, frame)
                return
        try:
            repeat.run(args, config)
        except Exception as error:
            forget_configurations()
            watch.judge.explain(as_call(config, args, frame), error)
            raise
        repeat.entry.count += 1

    def judge(key: Key, config: Any, args: Sequence[Any], frame: FrameType) -> None:
        call = as_call(config, args, frame)
        if any(type(size) is not int for size in config.griddim + config.blockdim):
            forget_configurations()
            watch.submit(call)
        elif precedent := watch.submit(call):
            watch.remember(key, call, precedent, runner(config.dispatcher, precedent.target))

    def runner(dispatcher: Any, target: Any) -> Callable[..., object]:
        if target is None:
            return do_nothing
        if target is not dispatcher:
            return lambda args, c: target[c.griddim, c.blockdim, c.stream, c.sharedmem](*args)
        if only_forwards:
            return target.call  # type: ignore[no-any-return]
        return lambda args, config: launch(config, *args)

    def as_call(config: Any, args: Sequence[Any], frame: FrameType) -> Call:
        return Call(
            NumbaKernel(config.dispatcher, config=config),
            config.griddim,
            config.blockdim,
            config.sharedmem,
            args,
            frame,
            lambda target: runner(config.dispatcher, target)(args, config),
        )

    def checked_configure(dispatcher: Any, config: Any) -> Any:
        try:
            return dispatcher.configure(*config)  # As Numba does, with one call less.
        except (TypeError, ValueError):
            if not _is_configuration(config):
                return configure(dispatcher, config)
            return _rejected(watch, dispatcher, config, configure)

    def checked_forall(tasks: Any, *args: Any) -> None:
        if tasks.ntasks and not watch.judge.options.dry_run:
            forall(tasks, *args)
            return
        block = tasks.thread_per_block or FORALL_BLOCK
        kernel = NumbaKernel(tasks.dispatcher, tasks=tasks.ntasks)
        grid = -(-tasks.ntasks // block)
        watch.submit(Call(kernel, grid, block, tasks.sharedmem, args, getframe(1), do_nothing))

    forget_configurations()
    with (
        replaced(_LaunchConfiguration, "__call__", checked_launch),
        replaced(CUDADispatcher, "__getitem__", checked_configure),
        replaced(ForAll, "__call__", checked_forall),
    ):
        yield


@contextmanager
def _intercept_simulator(watch: Watch) -> Iterator[None]:
    from numba.cuda.simulator.kernel import FakeCUDAKernel, _get_kernel_context

    launch, configure = FakeCUDAKernel.__call__, FakeCUDAKernel.__getitem__

    def checked_launch(kernel: Any, *args: Any) -> Any:
        if kernel._device or _get_kernel_context() or kernel.grid_dim is None:
            return launch(kernel, *args)  # A device function's call, or no launch at all.
        config = (kernel.grid_dim, kernel.block_dim, 0, kernel.dynshared_size)

        def run(target: Any) -> object:
            return launch(kernel, *args) if target is kernel else target[config](*args)

        frame = sys._getframe(1)
        watch.submit(Call(NumbaKernel(kernel), *config[:2], config[3], args, frame, run))
        return None

    def checked_configure(kernel: Any, config: Any) -> Any:
        try:
            return configure(kernel, config)
        except (TypeError, ValueError):
            if not _is_configuration(config):
                raise
            return _rejected(watch, kernel, config, configure)

    with (
        replaced(FakeCUDAKernel, "__call__", checked_launch),
        replaced(FakeCUDAKernel, "__getitem__", checked_configure),
    ):
        yield


def _is_configuration(config: object) -> bool:
    return isinstance(config, tuple) and 2 <= len(config) <= 4


def _rejected(
    watch: Watch, kernel: Any, config: tuple[Any, ...], configure: Callable[..., Any]
) -> Callable[..., None]:
    """Stand in for a configuration that Numba rejects, so that the launch can be told why."""
    grid, block, _, shared_mem = (*config, 0, 0)[:4]

    def launch(*args: Any) -> None:
        def run(target: Any) -> object:
            return configure(kernel, config)(*args)

        watch.submit(
            Call(NumbaKernel(kernel), grid, block, shared_mem, args, sys._getframe(1), run)
        )

    return launch
