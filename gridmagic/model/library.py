"""What a launcher's folder gives the core, and what it gets from it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from types import FrameType
from typing import Any, Protocol

from gridmagic.model.call import Call
from gridmagic.model.kernel import Kernel

Request = Any
"""A hashable value that stands for a kernel and a configuration, in whatever form is at hand."""

Configuration = tuple[Any, Any, Any, int, Any]
"""A library's kernel, and the grid, block, shared memory and stream as the user gave them."""

Runner = Callable[[Sequence[Any], Request], object]
Entrance = Callable[[FrameType, Request, Sequence[Any]], None]
"""Takes a launch, with the frame that makes it, and runs, skips or refuses it."""


class Library(ABC):
    """A way to launch kernels. Making one imports nothing of it."""

    module: str
    """The module whose import is the cue to intercept it."""

    @abstractmethod
    def intercept(self, gate: Gate) -> AbstractContextManager[object]:
        """Send every launch to the gate until the context ends."""

    def kernel_of(self, native: object) -> Kernel | None:
        """Describe an object for the checks, if it is one of this library's kernels."""
        return None

    def on_cpu(self) -> AbstractContextManager[object]:
        """Run its kernels on the CPU until the context ends. It may not be imported yet."""
        return nullcontext()


class Hook(ABC):
    """Tells the gate what one kind of request means."""

    configuration: Callable[[Request], Configuration] = tuple
    """Takes a request apart. By default a request is a configuration already."""

    def identity(self, native: Any) -> Hashable:
        """Return a value that is equal for kernels that get the same verdicts."""
        return native  # type: ignore[no-any-return]

    def arguments(self, frame: FrameType, request: Request, args: Sequence[Any]) -> Sequence[Any]:
        """Return the arguments as the checks are to see them. A plain repeat does not ask."""
        return args

    @abstractmethod
    def kernel(self, request: Request) -> Kernel:
        """Describe a request's kernel for the checks."""

    @abstractmethod
    def runner(self, request: Request) -> Runner:
        """Return the quickest way to make launches of that kernel, unchecked."""


class Gate(Protocol):
    """Where the hooks send launches."""

    dry_run: bool
    """Whether the check in charge launches nothing."""

    def entrance(self, hook: Hook) -> Entrance:
        """Return the function to call with each of a hook's launches."""

    def submit(self, call: Call) -> None:
        """Judge a launch and act on it, without the cache of verdicts."""

    def forget(self) -> None:
        """Drop the cached verdicts, as when something has changed that no premise covers."""
