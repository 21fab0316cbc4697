"""Changes to other people's code that undo themselves exactly."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from typing import Any

Patch = Callable[[], AbstractContextManager[object]]

one_at_a_time = threading.RLock()
"""Held for work that patches a library for a moment, or that such a patch would mislead."""


class UnrecognisedError(RuntimeError):
    """A library's internals are not those that a patch was written for."""


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Set an attribute for a while. One that the owner only inherited is inherited again."""
    own = vars(owner)
    had, before = name in own, own.get(name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if had:
            setattr(owner, name, before)
        else:
            delattr(owner, name)


@contextmanager
def when_imported(module: str, patch: Patch) -> Iterator[None]:
    """Hold a patch on a module, from now if it is loaded, or else from its first import."""
    with ExitStack() as stack:

        def apply() -> None:
            stack.enter_context(patch())

        if sys.modules.get(module):
            apply()
        else:
            sys.meta_path.insert(0, watcher := _ImportWatcher(module, apply))
            stack.callback(sys.meta_path.remove, watcher)
        yield


class _ImportWatcher(MetaPathFinder, Loader):
    """Calls a function once a module has been imported.

    wrapt's hook of this kind misses a module that changes its ``__name__``, as cuda.core does.
    """

    def __init__(self, module: str, then: Callable[[], None]) -> None:
        self._module, self._then = module, then
        self._waits = True
        self._loader: Any = None

    def find_spec(self, name: str, *where: object) -> ModuleSpec | None:
        if name != self._module or not self._waits:
            return None
        self._waits = False  # So that the other finders answer.
        try:
            spec = find_spec(name)
        finally:
            self._waits = True
        if spec and spec.loader:
            self._loader, spec.loader = spec.loader, self
        return spec

    def create_module(self, spec: ModuleSpec) -> Any:
        return self._loader.create_module(spec)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._waits = False
        self._then()
