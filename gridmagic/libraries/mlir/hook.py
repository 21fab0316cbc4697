"""Intercept the launches of numba-cuda-mlir."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from numba_cuda_mlir.descriptor import MLIRDispatcher, _ArgMarshaller, _ForAll

from gridmagic.model.call import Call
from gridmagic.model.kernel import Kernel
from gridmagic.model.library import Configuration, Gate, Hook, Request, Runner
from gridmagic.system.patching import replaced


class _MarshallerHook(Hook):
    """A request is the library's own object for a configured kernel, which it caches."""

    def __init__(self, launch: Callable[..., None]) -> None:
        self._run: Runner = lambda args, request: launch(request, *args)

    @staticmethod
    def configuration(request: Request) -> Configuration:
        given = request._available_launch_config
        native = request._dispatcher, bool(given["cluster"])
        return native, given["grid"], given["block"], given["sharedmem"] or 0, _stream(request)

    def kernel(self, request: Request) -> Kernel:
        return _described(*self.configuration(request)[0])

    def runner(self, request: Request) -> Runner:
        return self._run


@contextmanager
def intercept(gate: Gate) -> Iterator[None]:
    """Send every launch to the gate until the context ends."""
    launch, configure = _ArgMarshaller.__call__, MLIRDispatcher.__getitem__
    enter, getframe = gate.entrance(_MarshallerHook(launch)), sys._getframe
    forall_code, configured_for = _ForAll.__call__.__code__, MLIRDispatcher.configure

    @wraps(launch)
    def checked_launch(configured: Any, *args: Any) -> None:
        frame: Any = getframe(1)
        enter(frame.f_back if frame.f_code is forall_code else frame, configured, args)

    def checked_configure(dispatcher: Any, config: Any) -> Any:
        try:
            return configured_for(dispatcher, *config)  # As the library does, with two calls less.
        except (TypeError, ValueError, OverflowError):
            if not (isinstance(config, tuple) and 2 <= len(config) <= 5):
                return configure(dispatcher, config)
            grid, block, stream, shared_mem = (*config, 0, 0)[:4]

        def rejected(*args: Any) -> None:
            """Stand in for a configuration that is refused, so that the launch can be told why."""
            given = grid, block, shared_mem or 0, stream, args, getframe(1)
            kernel = _described(dispatcher, len(config) > 4)
            gate.submit(Call(kernel, *given, lambda: configure(dispatcher, config)(*args)))

        return rejected

    with (
        replaced(_ArgMarshaller, "__call__", checked_launch),
        replaced(MLIRDispatcher, "__getitem__", checked_configure),
    ):
        yield


def _described(dispatcher: Any, in_clusters: bool) -> Kernel:
    from gridmagic.libraries.mlir.kernel import MlirKernel

    return MlirKernel(dispatcher, in_clusters)


def _stream(configured: Any) -> Any:
    return configured._stream_ref or configured._launch_stream
