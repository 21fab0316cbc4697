"""Turn CPU mode on in a Python process that was started from one in CPU mode.

Python imports this at start-up, since the parent has put its folder on ``PYTHONPATH``. It does
nothing until the process imports a GPU library. It may run on a Python that has no gridmagic.
"""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

_MODULES = os.environ.get("GRIDMAGIC_CPU_MODULES", "").split(",")


class _FirstImport:
    """Waits among the import system's finders for a GPU library to be asked for."""

    started = False

    def __init__(self, names: list[str]) -> None:
        self._names = names

    def find_spec(self, name: str, *where: object) -> ModuleSpec | None:
        if self.started or name not in self._names:
            return None
        _FirstImport.started = True
        if importlib.util.find_spec("gridmagic") is None:
            notice = f"{sys.executable} does not have gridmagic, so CPU mode is off in it."
        else:
            importlib.import_module("gridmagic").use_cpu()
            notice = "CUDA kernels run on the CPU in this process, as in the one that started it."
        print(f"gridmagic: {notice}", file=sys.stderr)
        return importlib.util.find_spec(name)


sys.meta_path.insert(0, _FirstImport(_MODULES))
# The last finder is asked for a package that is not installed, which CPU mode may stand in for.
sys.meta_path.append(_FirstImport([name.partition(".")[0] for name in _MODULES]))

# This file hides the installation's own sitecustomize, if it has one.
_others = [path for path in sys.path if Path(path) != Path(__file__).parent]
if (_hidden := PathFinder.find_spec(__name__, _others)) and _hidden.loader:
    _hidden.loader.exec_module(importlib.util.module_from_spec(_hidden))
