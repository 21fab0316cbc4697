"""CPU mode: run the kernels of every library without a GPU."""

from __future__ import annotations

import atexit
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gridmagic import libraries
from gridmagic.core.interception import hooks_lifted
from gridmagic.system import driver

_STARTUP = Path(__file__).parent / "startup"
"""The folder of the ``sitecustomize`` that brings CPU mode to a child process."""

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


@contextmanager
def where_there_is_no_gpu() -> Iterator[str | None]:
    """With no GPU, hold CPU mode here and in child processes, and yield a notice of that."""
    if (reason := driver.why_no_gpu()) is None:
        yield None
        return
    notice = (
        f"gridmagic: CUDA kernels will run on the CPU, because {reason}.\n"
        "`cupy` is a stand-in with its arrays in host memory."
    )
    with ExitStack() as stack:
        if not is_on():
            use_cpu()
            stack.callback(stop)
        stack.enter_context(_inherited())
        yield notice


@contextmanager
def _inherited() -> Iterator[None]:
    """Put the startup folder on the path of child processes. Other changes to that path stay."""

    def set_path(*first: str) -> None:
        paths = os.environ.pop("PYTHONPATH", "").split(os.pathsep)
        if kept := [*first, *(path for path in paths if path not in ("", str(_STARTUP)))]:
            os.environ["PYTHONPATH"] = os.pathsep.join(kept)

    os.environ["GRIDMAGIC_CPU_MODULES"] = ",".join(one.module for one in libraries.LIBRARIES)
    set_path(str(_STARTUP))
    try:
        yield
    finally:
        set_path()
        os.environ.pop("GRIDMAGIC_CPU_MODULES", None)
