"""``cupyx.profiler``, by the host's clock."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(repr=False)
class Timings:
    """The seconds that each call took. The CPU is the device, so both times are the same."""

    name: str
    cpu_times: NDArray[np.float64]

    @property
    def gpu_times(self) -> NDArray[np.float64]:
        return self.cpu_times[np.newaxis]

    def to_str(self, show_gpu: bool = False) -> str:
        us = self.cpu_times * 1e6
        figures = f"{us.mean():9.3f} us   +/- {us.std():6.3f}"
        figures += f" (min: {us.min():9.3f} / max: {us.max():9.3f}) us"
        return (
            f"{self.name:<20}:    CPU: {figures}" + "     GPU-0: the same, in CPU mode" * show_gpu
        )

    def __repr__(self) -> str:
        return self.to_str(show_gpu=True)


def benchmark(
    func: Callable[..., object],
    args: tuple[Any, ...] = (),
    kwargs: dict[str, Any] | None = None,
    n_repeat: int = 10000,
    *,
    name: str | None = None,
    n_warmup: int = 10,
    max_duration: float = math.inf,
    devices: object = None,
) -> Timings:
    """Time the calls of a function."""
    if not isinstance(args, tuple):
        raise ValueError("`args` should be of tuple type.")
    for _ in range(n_warmup):
        func(*args, **kwargs or {})
    times: list[float] = []
    total = 0.0
    while len(times) < n_repeat and total <= max_duration:
        start = time.perf_counter()
        func(*args, **kwargs or {})
        times.append(time.perf_counter() - start)
        total += times[-1]
    return Timings(name or func.__name__, np.array(times))


@contextmanager
def marked(*args: object, **kwargs: object) -> Iterator[None]:
    """Stand in for a range that a profiler would show, as a context or a decorator."""
    yield
