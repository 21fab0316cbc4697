"""Recognise Numba's own simulator, which ``NUMBA_ENABLE_CUDASIM`` puts in place of its GPU code."""

from __future__ import annotations

import sys


def is_on() -> bool:
    """Whether ``numba.cuda``, which must have been imported, is the simulator."""
    return "simulator" in sys.modules["numba.cuda"].jit.__module__


def made(function: object) -> bool:
    """Whether a kernel or a device function is the simulator's."""
    return any(base.__name__ == "FakeCUDAKernel" for base in type(function).__mro__)
