"""CuPy in CPU mode: a stand-in with arrays in host memory, and kernels that run on the engine.

CuPy itself is not imported for it, so it behaves the same whether CuPy is installed or not.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from gridmagic.libraries.cupy.cpu import modules

_REAL_KERNELS = "cupy._core.raw"

_on = False


def is_on() -> bool:
    """Whether ``import cupy`` gives the stand-in."""
    return _on


def kernel_classes() -> tuple[type, ...]:
    """Return CuPy's ``RawKernel`` and the stand-in's, as far as they are loaded."""
    homes = map(sys.modules.get, (_REAL_KERNELS, f"{__name__}.raw"))
    return tuple(home.RawKernel for home in homes if home)


@contextmanager
def standing_in() -> Iterator[None]:
    """Stand in for CuPy until the context ends, also in what was made of it earlier."""
    global _on
    with ExitStack() as stack:
        if real := sys.modules.get(_REAL_KERNELS):
            from gridmagic.libraries.cupy.cpu import raw

            stack.enter_context(raw.adopted(real))
        stack.enter_context(modules.replaced_modules())
        _on = True
        try:
            yield
        finally:
            _on = False
