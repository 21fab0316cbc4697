"""Numba in CPU mode: its compiler for the engine, and stand-ins under its host API."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from gridmagic.libraries.numba import simulation

_redirected = False


def is_on() -> bool:
    """Whether Numba's kernels run on the engine."""
    return _redirected


@contextmanager
def redirect() -> Iterator[None]:
    """Run Numba's kernels on the engine, unless the user has chosen Numba's simulator."""
    global _redirected
    with ExitStack() as stack:
        try:
            if not simulation.is_on():
                from gridmagic.libraries.numba.cpu.mode import redirected

                stack.enter_context(redirected())
                _redirected = True
        except (ImportError, AttributeError) as fault:  # Raised, it would fail the user's import.
            warnings.warn(
                f"CPU mode is off: gridmagic does not recognise this version of Numba ({fault}). "
                "Launches can still be checked in a dry run.",
                stacklevel=1,
            )
        try:
            yield
        finally:
            _redirected = False
