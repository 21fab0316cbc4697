"""Move bytes and wait, in the order of one CUDA stream and for that stream alone."""

from __future__ import annotations

import ctypes
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_int, c_size_t, c_void_p
from typing import Any

from gridmagic.system.driver import call, library

_NOT_READY = 600
_NON_BLOCKING, _UNTIMED, _RELAXED = 1, 2, 2
"""A flag of a stream, a flag of an event, and a mode of graph capture, as cuda.h numbers them."""


class Marker:
    """The work that a stream has been given so far; with no stream, that the context has."""

    def __init__(self, stream: int | None) -> None:
        self._context, self._event = c_void_p(), c_void_p()
        call("cuCtxGetCurrent", byref(self._context))
        call("cuEventCreate", byref(self._event), _UNTIMED)
        weakref.finalize(self, library().cuEventDestroy_v2, self._event).atexit = False
        if stream is None:
            call("cuCtxRecordEvent", self._context, self._event)
        else:
            call("cuEventRecord", self._event, c_void_p(stream))
            _markers.add(self)

    def wait(self, seconds: float) -> bool:
        """Return whether the stream gets there, or fails, in time. An interrupt gets through."""
        start = time.monotonic()
        with beside_captures():
            while library().cuEventQuery(self._event) == _NOT_READY:
                waited = time.monotonic() - start
                if waited >= seconds:
                    return False
                time.sleep(min(waited / 20, 0.01) if waited > 0.002 else 0)
        return True

    def download(self, memory: range) -> bytes:
        """Read memory once the marker is passed, without waiting for any later work."""
        data, stream = ctypes.create_string_buffer(len(memory)), c_void_p()
        call("cuCtxPushCurrent_v2", self._context)
        try:
            with beside_captures():
                call("cuStreamCreate", byref(stream), _NON_BLOCKING)
                call("cuMemcpyDtoHAsync_v2", data, *_place(memory), stream)
                call("cuStreamSynchronize", stream)
        finally:
            if stream:
                library().cuStreamDestroy_v2(stream)
            library().cuCtxPopCurrent_v2(byref(c_void_p()))
        return data.raw


_markers: weakref.WeakSet[Marker] = weakref.WeakSet()


def falls_idle(seconds: float) -> bool:
    """Wait for all of the context's work. Before CUDA 12.5, only what is marked can be seen."""
    markers = [Marker(None)] if hasattr(library(), "cuCtxRecordEvent") else list(_markers)
    return all(marker.wait(seconds) for marker in markers)


def is_capturing(stream: int) -> bool:
    """Whether work that is given to a stream goes into a graph, or would spoil one."""
    status = c_int()
    return bool(library().cuStreamIsCapturing(c_void_p(stream), byref(status)) or status.value)


@contextmanager
def beside_captures() -> Iterator[None]:
    """Keep this thread's calls from spoiling a graph that another stream is capturing."""
    mode = c_int(_RELAXED)
    library().cuThreadExchangeStreamCaptureMode(byref(mode))
    try:
        yield
    finally:
        library().cuThreadExchangeStreamCaptureMode(byref(mode))


def fill(memory: range, byte: int, stream: int) -> None:
    address, size = _place(memory)
    call("cuMemsetD8Async", address, byte, size, c_void_p(stream))


def upload(memory: range, data: bytes, stream: int) -> None:
    call("cuMemcpyHtoDAsync_v2", _place(memory)[0], data, c_size_t(len(data)), c_void_p(stream))


def copy(target: range, source: range, stream: int) -> None:
    call("cuMemcpyDtoDAsync_v2", _place(target)[0], *_place(source), c_void_p(stream))


def _place(memory: range) -> tuple[Any, Any]:
    return ctypes.c_uint64(memory.start), c_size_t(len(memory))
