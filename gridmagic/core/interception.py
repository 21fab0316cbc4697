"""Put the libraries' hooks on while a check is in progress, and take them off after it."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from gridmagic import libraries
from gridmagic.core.checker import Checker
from gridmagic.core.gate import LaunchGate
from gridmagic.core.report import Report
from gridmagic.libraries.fused import hook as fused_hook
from gridmagic.model.library import Library
from gridmagic.system.patching import UnrecognisedError, when_imported

_gate = LaunchGate()
_hooks = ExitStack()
_lock = threading.RLock()


@contextmanager
def in_charge(checker: Checker) -> Iterator[Report]:
    """Send all launches to a checker. A check around this one gets its entries afterwards."""
    checkers = _gate.checkers
    try:
        with _lock:
            checkers.append(checker)
            _gate.forget()
            if len(checkers) == 1:
                _put_hooks_on()
        yield checker.report
        checker.finish()
    finally:
        checker.report.remarks += _unseen_launchers()
        with _lock:
            position = checkers.index(checker)  # Checks on different threads end in any order.
            del checkers[position]
            _gate.forget()
            if position:
                checkers[position - 1].take_over(checker.report)
            if not checkers:
                _hooks.close()


@contextmanager
def hooks_lifted() -> Iterator[None]:
    """Take the hooks off for a moment, so that what lies under them can be replaced."""
    with _lock:
        _hooks.close()
        try:
            yield
        finally:
            _gate.forget()
            if _gate.checkers:
                _put_hooks_on()


def _unseen_launchers() -> list[str]:
    return [
        f"{name} is imported. Its launches are neither checked nor held back by a dry run."
        for module, name in libraries.UNSEEN.items()
        if module in sys.modules
    ]


def _put_hooks_on() -> None:
    _hooks.enter_context(fused_hook.intercept(_gate))
    for library in libraries.LIBRARIES:
        _hooks.enter_context(when_imported(library.module, partial(_hooked, library)))


@contextmanager
def _hooked(library: Library) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(library.intercept(_gate))
        except (ImportError, AttributeError, UnrecognisedError) as fault:
            report = _gate.checkers[-1].report
            report.hook_failed = True
            report.remarks.append(
                f"Launches through {library.module} were NOT checked: gridmagic does not "
                f"recognise this version of it ({fault})."
            )
        yield
