"""Make ``cuda.core`` give the stand-in's names, whether it is installed or not, and undo that.

Numba is built on the installed cuda.core, so Numba alone still gets the library's own names.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any

from gridmagic.system.patching import replaced, when_imported

_HOMES = ("cuda.core", "cuda.core.experimental")
"""Before version 0.5, all names were in the second."""
_NAMES = {
    "host": "Buffer Device DeviceMemoryResource Event EventOptions LegacyPinnedMemoryResource "
    "Stream StreamOptions",
    "launches": "LaunchConfig launch",
    "programs": "Kernel ObjectCode Program ProgramOptions",
    "errors": "CUDAError NVRTCError",
}
_STAND_INS = {name: f"{__package__}.{home}" for home in _NAMES for name in _NAMES[home].split()}

_on = False
_set_aside: dict[str, dict[str, Any]] = {}
"""What the stand-ins have taken the place of, in each module."""


class _Packages(dict[str | None, bool]):
    def __missing__(self, package: str | None) -> bool:
        top = (package or "").partition(".")[0]
        return self.setdefault(package, top in ("numba", "numba_cuda", "numba_cuda_mlir", "cuda"))


BUILT_ON_IT = _Packages()
"""Whether a package uses cuda.core for launches of its own, which are checked there."""


def is_on() -> bool:
    """Whether ``cuda.core`` gives the stand-in."""
    return _on


def installed_api() -> SimpleNamespace | None:
    """Return the installed library's own names, if there is one."""
    for home in _HOMES:
        names = vars(import_module(home)) | _set_aside.get(home, {})
        if "launch" in names:
            return SimpleNamespace(**names)
    return None


def grid_counts_clusters() -> bool:
    """Whether the grid of a launch in clusters counts those, as it does since version 0.4."""
    return not import_module(_HOMES[0]).__version__.startswith(("0.1.", "0.2.", "0.3."))


@contextmanager
def standing_in() -> Iterator[None]:
    """Stand in for cuda.core until the context ends."""
    global _on
    with ExitStack() as stack:
        sys.meta_path.append(importer := _MissingModules(stack))
        stack.callback(sys.meta_path.remove, importer)
        for name in _HOMES:
            stack.enter_context(when_imported(name, partial(_served, name)))
        _on = True
        try:
            yield
        finally:
            _on = False


class _MissingModules(MetaPathFinder, Loader):
    """The last of the finders: it makes an empty module for each one that is not installed."""

    def __init__(self, undo: ExitStack) -> None:
        self._undo = undo

    def find_spec(self, name: str, *where: object) -> ModuleSpec | None:
        if name not in ("cuda", *_HOMES):
            return None
        return ModuleSpec(name, self, origin="gridmagic's CPU mode", is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ != "cuda":
            vars(module).update(__version__="1.0.0+cpu", __all__=list(_STAND_INS))
        self._undo.callback(_unload, module.__name__)


def _unload(name: str) -> None:
    package, _, child = name.rpartition(".")
    sys.modules.pop(name, None)
    getattr(sys.modules.get(package), "__dict__", {}).pop(child, None)


@contextmanager
def _served(name: str) -> Iterator[None]:
    """Take the names out of a module, so that it can answer by who asks for them."""
    module = sys.modules[name]
    own = _set_aside[name] = {
        key: vars(module).pop(key) for key in _STAND_INS if key in vars(module)
    }

    def serve(key: str) -> Any:
        if key in _STAND_INS and not BUILT_ON_IT[sys._getframe(1).f_globals.get("__package__")]:
            return getattr(import_module(_STAND_INS[key]), key)
        if key in own:
            return own[key]
        raise AttributeError(f"{name}.{key} is not in gridmagic's CPU mode.")

    try:
        with replaced(module, "__getattr__", serve):
            yield
    finally:
        vars(module).update(_set_aside.pop(name))
