"""Which kernels have been traced in this cell, and which are known to race.

It imports no compiler, so a notebook can call ``new_cell`` before any kernel has run.
"""

from __future__ import annotations

import weakref

from gridmagic.engine.program import Program
from gridmagic.model.dimensions import Dim3

MAX_CONFIGURATIONS = 8
"""How many grids and blocks of one kernel an unchecked cell traces."""

racing: weakref.WeakSet[Program] = weakref.WeakSet()
unproven: weakref.WeakSet[Program] = weakref.WeakSet()
"""Programs that may race, in a launch that was too large to tell. They run in step too."""
announced: weakref.WeakSet[Program] = weakref.WeakSet()
"""Those of the racing programs that the user has been told of in this cell."""
_traced: weakref.WeakKeyDictionary[Program, set[tuple[Dim3, Dim3]]] = weakref.WeakKeyDictionary()


def new_cell() -> None:
    """Have each kernel's next launch traced, whether it is checked or not."""
    _traced.clear()
    announced.clear()


def first_launch(program: Program, grid: Dim3, block: Dim3) -> bool:
    """Take note of a launch, and return whether it is the first of its kind in this cell."""
    known = _traced.setdefault(program, set())
    if (grid, block) in known or len(known) >= MAX_CONFIGURATIONS:
        return False
    known.add((grid, block))
    return True
