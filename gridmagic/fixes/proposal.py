"""A fix that has yet to be tried."""

from __future__ import annotations

from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from gridmagic.model.fix import Binding, Edit


@dataclass(frozen=True)
class Proposal:
    """Some edits, and how the launch would differ after them."""

    title: str
    edits: tuple[Edit, ...]
    call: dict[str, Any] = field(default_factory=dict)
    """New values for fields of the :class:`gridmagic.model.call.Call`."""
    body: FunctionType | str | None = None
    """The kernel's new function or text."""
    opts_in: bool = False
    """Whether the kernel is allowed as much dynamic shared memory as the launch asks for."""
    needs_trace: bool = False
    """Whether only a trace can tell that it is right."""
    bindings: tuple[Binding, ...] = ()
