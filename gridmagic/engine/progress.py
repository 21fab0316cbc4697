"""A line on standard error that shows how far a long launch has come."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 2.0
SECONDS_PER_UPDATE = 0.5


@contextmanager
def shown(kernel: str, blocks: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the running block's number. The line is erased at the end."""
    start = due = 0.0
    width = 0

    def update(block: int) -> None:
        nonlocal start, due, width
        now = time.monotonic()
        if not start:  # Only now is all compilation over.
            start, due = now, now + QUIET_SECONDS
        if now < due:
            return
        line = f"{kernel} on the CPU: block {block + 1:,} of {blocks:,}, {now - start:.0f} s so far"
        if block:
            line += f", about {(now - start) * (blocks - block) / block:,.0f} s to go"
        due, width = now + SECONDS_PER_UPDATE, max(width, len(line))
        print(f"\r{line:{width}}", end="", file=sys.stderr, flush=True)

    try:
        yield update
    finally:
        if width:
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)
