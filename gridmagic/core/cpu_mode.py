"""CPU mode: run the kernels of every library without a GPU."""

from __future__ import annotations

import atexit
from contextlib import ExitStack

from gridmagic import libraries
from gridmagic.core.interception import hooks_lifted

_mode: ExitStack | None = None


def use_cpu() -> None:
    """Run CUDA kernels on the CPU from now on, with device arrays in host memory."""
    global _mode
    if _mode is None:
        with hooks_lifted():
            _mode = ExitStack()
            for library in libraries.LIBRARIES:
                _mode.enter_context(library.on_cpu())
        atexit.register(stop)


def stop() -> None:
    """Undo :func:`use_cpu`."""
    global _mode
    if _mode is not None:
        with hooks_lifted():
            _mode.close()
        _mode = None
        atexit.unregister(stop)


def is_on() -> bool:
    """Whether CPU mode is on."""
    return _mode is not None
