"""A copy of a kernel that checks its own indices on a GPU, as the core sees it."""

from __future__ import annotations

from typing import Protocol

from gridmagic.model.observation import Observation


class UnguardedError(Exception):
    """No guarded copy can take a launch's place. The message is a clause that says why."""


class Guard(Protocol):
    """One launch of a guarded copy. Once it is made, it holds none of the arguments."""

    def launch(self) -> None:
        """Make the launch, on its own stream. If it raises ``UnguardedError``, nothing has run."""

    def wait(self, seconds: float) -> bool:
        """Wait for that launch alone, and return whether it has ended."""

    def collect(self, seen: Observation) -> None:
        """Add what the launch found, and what it could not check. It must have ended."""
