"""Make the modules of ``cupy`` and ``cupyx`` hold the stand-in's names, and undo that.

A module that is loaded already has its contents exchanged, so that names bound to it follow.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from gridmagic.libraries.cupy.cpu.errors import needs_gpu

_PACKAGES = ("cupy", "cupyx")

_JIT = "cupyx.jit"
"""The one part of CuPy itself that CPU mode uses. It turns Python into C++, and needs no GPU."""

_undo = ExitStack()


@contextmanager
def replaced_modules() -> Iterator[None]:
    """Replace the modules that are loaded, and those that get imported, until the context ends."""
    with _undo:
        _replace()
        yield


@contextmanager
def set_aside() -> Iterator[None]:
    """Let CuPy's own modules through for a moment."""
    _undo.close()
    try:
        yield
    finally:
        _replace()


def _replace() -> None:
    loaded = {name: module for name, module in sys.modules.copy().items() if _is_replaced(name)}
    _undo.callback(sys.modules.update, loaded)
    for name, module in loaded.items():
        # CuPy loads some modules lazily, when they are first touched. Those are left out.
        if type(module) is ModuleType and name in _contents():
            _undo.enter_context(_exchanged(module))
        else:
            del sys.modules[name]
    importer = _Importer()
    # Finders that only watch imports come first, and have to see these too.
    sys.meta_path.insert(sys.meta_path.index(PathFinder), importer)
    _undo.callback(sys.meta_path.remove, importer)


class _Importer(MetaPathFinder, Loader):
    """Makes the stand-in's modules, and refuses the rest of CuPy's."""

    def find_spec(self, name: str, *where: object) -> ModuleSpec | None:
        if name == _JIT:
            return _installed_jit()
        if not _is_replaced(name):
            return None
        if name not in _contents():
            raise ImportError(needs_gpu(name), name=name)
        return ModuleSpec(name, self, origin="gridmagic's CPU mode", is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        # Once CPU mode has ended, names that are still bound to this module lead to CuPy's own.
        vars(module)["__getattr__"] = partial(_forwarded, module.__name__)
        _undo.callback(sys.modules.pop, module.__name__, None)
        _undo.enter_context(_exchanged(module))


def _installed_jit() -> ModuleSpec | None:
    if PathFinder.find_spec("cupy") is None:
        raise ImportError(f"{_JIT} needs CuPy itself to be installed, but no GPU.", name=_JIT)
    import_module("cupy")  # What waits for that import has to meet the stand-in.
    with set_aside():
        return import_module(_JIT).__spec__


@contextmanager
def _exchanged(module: ModuleType) -> Iterator[None]:
    own, before = vars(module), vars(module).copy()
    names = _contents()[module.__name__]
    for name, value in before.items():
        if not name.startswith("_") and not _is_foreign_module(value):
            del own[name]
    public = [name for name in names if not name.startswith("_")]
    own.update(names, __all__=public, __getattr__=partial(_missing, module.__name__))
    try:
        yield
    finally:
        own.clear()
        own.update(before)


def _missing(module: str, name: str) -> ModuleType:
    if (path := f"{module}.{name}") in (*_contents(), _JIT):
        return import_module(path)
    raise AttributeError(needs_gpu(path))


def _forwarded(module: str, name: str) -> Any:
    if name.startswith("__"):  # Tools ask every module for these, and expect no import of it.
        raise AttributeError(name)
    return getattr(import_module(module), name)


def _is_replaced(module: str) -> bool:
    is_public = module.partition(".")[0] in _PACKAGES and "._" not in module
    return is_public and not module.startswith(_JIT)


def _is_foreign_module(value: object) -> bool:
    return type(value) is ModuleType and not value.__name__.startswith("cupy")


def _contents() -> dict[str, dict[str, Any]]:
    from gridmagic.libraries.cupy.cpu.names import MODULES  # Not before CuPy is asked for.

    return MODULES
