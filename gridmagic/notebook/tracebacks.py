"""Keep the interception's own workings out of the tracebacks that users see."""

from __future__ import annotations

import linecache
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from traceback import walk_tb
from types import TracebackType
from typing import Any

from gridmagic.model.launch import Launch, LaunchError
from gridmagic.notebook import header
from gridmagic.system.patching import replaced

_PASSED_THROUGH = ("gridmagic.core", "gridmagic.libraries", "gridmagic.engine")


@contextmanager
def trimmed(shell: Any, is_reported: Callable[[Launch], bool]) -> Iterator[None]:
    """Make a shell show a ``LaunchError`` as raised by the user's line.

    Where the cell's report is about to give the message, the traceback only points to it.
    """
    show, send = shell.showtraceback, shell._showtraceback

    def show_trimmed(exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        _, error, traceback = exc_tuple or sys.exc_info()
        _unlink(traceback, ("gridmagic.",) if isinstance(error, LaunchError) else _PASSED_THROUGH)
        for frame, _ in walk_tb(traceback):
            if lines := linecache.getlines(frame.f_code.co_filename):
                lines[0] = header.as_comment(lines[0])
        show(exc_tuple, *args, **kwargs)

    def send_short(kind: type, error: BaseException, parts: list[str]) -> None:
        if isinstance(error, LaunchError) and is_reported(error.launch):
            parts = [part.replace(str(error), error.pointer) for part in parts]
        send(kind, error, parts)

    with (
        replaced(shell, "showtraceback", show_trimmed),
        replaced(shell, "_showtraceback", send_short),
    ):
        yield


def _unlink(traceback: TracebackType | None, modules: tuple[str, ...]) -> None:
    while traceback and (following := traceback.tb_next):
        if str(following.tb_frame.f_globals.get("__name__")).startswith(modules):
            traceback.tb_next = following.tb_next
        else:
            traceback = following
