"""Let one press of the interrupt button stop a compilation, and leave the compiler intact."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from numba.core import event


@contextmanager
def between_passes() -> Iterator[None]:
    """Hold an interrupt back until Numba starts its next pass, or the context ends.

    Python would raise it in the first code that it runs. After a long step of LLVM that is a
    callback or a finaliser, where exceptions are dropped.
    """
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    held = _Held(handler)
    signal.signal(signal.SIGINT, held.arrive)
    try:
        with event.install_listener("numba:run_pass", held):
            yield
    finally:
        signal.signal(signal.SIGINT, handler)
        held.deliver()


class _Held(event.Listener):  # type: ignore[misc]
    def __init__(self, handler: Any) -> None:
        self._handler, self._waiting = handler, False

    def arrive(self, number: int, frame: FrameType | None) -> None:
        self.deliver()  # A second press does not wait: the user's own typing code may be stuck.
        self._waiting = True

    def deliver(self) -> None:
        if self._waiting:
            self._waiting = False
            self._handler(signal.SIGINT, None)

    def on_start(self, _: object) -> None:
        if threading.current_thread() is threading.main_thread():
            self.deliver()

    def on_end(self, _: object) -> None:
        pass
