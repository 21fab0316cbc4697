"""Changes to other people's code that undo themselves exactly."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from types import ModuleType

import wrapt

Patch = Callable[[], AbstractContextManager[object]]

_waiting: dict[str, list[Callable[[], object]]] = {}
_lock = threading.RLock()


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
            with _lock:
                if module not in _waiting:  # wrapt cannot take a hook back, so it gets only one.
                    _waiting[module] = []
                    wrapt.register_post_import_hook(_imported, module)
                _waiting[module].append(apply)
                stack.callback(_waiting[module].remove, apply)
        yield


def _imported(module: ModuleType) -> None:
    with _lock:
        waiting = list(_waiting.pop(module.__name__))
    for apply in waiting:
        apply()
