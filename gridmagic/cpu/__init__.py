"""Run Numba kernels without a GPU."""

from __future__ import annotations

import atexit
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from gridmagic import cudasim
from gridmagic.call import Call
from gridmagic.cpu import observation
from gridmagic.cpu.observation import Observation, StoppedError
from gridmagic.patching import when_imported

__all__ = ["Observation", "is_on", "observing", "replay", "runs", "stop", "use_cpu"]

_mode: ExitStack | None = None


def use_cpu() -> None:
    """Run Numba CUDA kernels on the CPU from now on, with device arrays in host memory."""
    global _mode
    if _mode is None:
        _mode = ExitStack()
        _mode.enter_context(when_imported("numba.cuda", _redirect))
        atexit.register(stop)


def stop() -> None:
    """Undo :func:`use_cpu`."""
    global _mode
    if _mode is not None:
        _mode.close()
        _mode = None
        atexit.unregister(stop)


def is_on() -> bool:
    """Whether CPU mode is on."""
    return _mode is not None


def runs(call: Call) -> bool:
    """Whether this launch will run on the CPU."""
    return call.kernel.library == "numba" and (is_on() or cudasim.made(call.kernel.native))


@contextmanager
def observing(call: Call) -> Iterator[Observation]:
    """Observe the launch that runs on the CPU inside this context."""
    seen = Observation(call.grid)
    if cudasim.made(call.kernel.native):
        seen.remarks.append("Not traced: NUMBA_ENABLE_CUDASIM hands it to Numba's simulator.")
    token = observation.current.set(seen)
    try:
        with suppress(StoppedError):
            yield seen
    finally:
        observation.current.reset(token)


def replay(call: Call) -> Observation:
    """Trace a GPU launch by running it on host copies of its arguments."""
    seen = Observation(call.grid)
    if call.kernel.library == "numba":
        from gridmagic.cpu import launcher

        launcher.replay(call.kernel.native, call.args, call.block, int(call.shared_mem), seen)
    else:
        seen.remarks.append("Not traced: --trace replays Numba kernels only.")
    return seen


@contextmanager
def _redirect() -> Iterator[None]:
    global _mode
    with ExitStack() as stack:
        try:
            if not cudasim.is_on():  # The user's choice.
                from gridmagic.cpu.mode import redirected

                stack.enter_context(redirected())
        except (ImportError, AttributeError) as fault:  # Raised, it would fail the user's import.
            _mode = None
            warnings.warn(
                f"CPU mode is off: gridmagic does not recognise this version of Numba ({fault}). "
                "Launches can still be checked in a dry run.",
                stacklevel=1,
            )
        yield
