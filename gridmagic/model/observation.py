"""What the checker learns from a launch as it runs."""

from __future__ import annotations

import math
from contextvars import ContextVar
from dataclasses import dataclass, field

from gridmagic.model.dimensions import Dim3
from gridmagic.model.finding import Finding
from gridmagic.model.launch import Trace


@dataclass
class Observation:
    """What was seen while a launch ran."""

    grid: Dim3
    """The grid as the user wrote it."""
    keep_going: bool = False
    """Whether a bad index is recorded and its access dropped, where it would end the launch."""
    traces: bool = True
    """Whether to trace the launch. If not, only its indices are checked."""
    inputs: Trace | None = None
    """For a replay: the trace whose kept arguments it runs on, in place of the call's."""
    deadline: float | None = None
    """For a replay: the ``time.monotonic()`` past which it raises ``TimeoutError``."""
    findings: list[Finding] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    unchecked: dict[str, str] = field(default_factory=dict)
    """Why ``"bounds"`` or ``"races"`` were not wholly checked, as a clause."""
    trace: Trace | None = None

    def logical_grid(self, physical: Dim3) -> Dim3:
        """Return the grid by which to name the blocks of a launch that may have been fused."""
        return self.grid if math.prod(self.grid) == math.prod(physical) else physical


class StoppedError(Exception):
    """Ends an observed launch. The reason is among the observation's findings."""


current: ContextVar[Observation | None] = ContextVar("observation", default=None)
