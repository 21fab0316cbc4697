"""What a compiler hands the engine: the code, its places in the source, and what it needs."""

from __future__ import annotations

import ctypes
import linecache
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from gridmagic.engine.places import line_named

SITES: list[Site] = []
"""Every site by its number. Compiled code is never freed, so neither are these."""


@dataclass(frozen=True, eq=False)
class Program:
    """A kernel that is compiled for the engine."""

    entry: int
    """The address of a function that runs the current thread until it ends or pauses."""
    facts: Facts
    compiled: Any
    """The compiler's result, which owns the code."""
    in_step: Callable[[], Program] | None = None
    """Gives the same kernel with a stop before each access, and after each turn of a loop."""


@dataclass(eq=False)
class Site:
    """A place in a kernel's source that a running thread may have to name."""

    file: str
    line: int
    kind: Literal["index", "flat", "print", "recursion", "other"] = "other"
    """What it tells Python. ``index`` and ``flat`` give a stray's index and then the shape."""
    subject: str = ""
    """The array that is indexed, or the format that is printed."""
    layout: str = ""
    """The ``struct`` format of the values that the site hands to Python."""
    handler: Callable[..., str] | None = None
    """Takes the run and those values, in the engine's place. It returns what to print."""
    in_library: bool = False
    """Whether it is in the library's own code, so that the machine's ``caller`` is named."""
    waits: bool = False
    """Whether it reads a flag in order to wait for it, and so does not race with its setting."""
    advice: str = ""
    """The cure for a race or a stray here, where the compiler knows one."""
    reported: ctypes.c_int64 = field(default_factory=ctypes.c_int64)
    """The serial number of the last run that was told of a negative index here."""
    dropped: ctypes.c_int64 = field(default_factory=ctypes.c_int64)
    """The serial number of the last run that was told of an access here, and went on without it."""
    number: int = field(init=False)

    def __post_init__(self) -> None:
        self.number = len(SITES)
        SITES.append(self)
        self.source = linecache.getline(self.file, self.line).strip()

    @classmethod
    def at(cls, loc: Any, *details: Any, **named: Any) -> Site:
        return cls(loc.filename, loc.line, *details, **named)

    @property
    def where(self) -> str:
        """The line as a message names it."""
        return line_named(self.file, self.line, self.source)


@dataclass(eq=False)
class Declaration:
    """A ``cuda.shared.array`` or ``cuda.local.array``. Dynamic shared memory has no shape."""

    name: str
    space: Literal["shared", "local"]
    dtype: Any
    shape: tuple[int, ...] | None
    size: int
    offset: ctypes.c_int64 = field(default_factory=ctypes.c_int64)
    """Set for each launch, since kernels that share a device function place it differently."""


@dataclass
class Facts:
    """What a function and all that it calls need from a launch."""

    declarations: dict[Declaration, None] = field(default_factory=dict)
    axes: set[int] = field(default_factory=set)
    """The axes along which it reads its block's index."""
    pauses: bool = False
    uses_warps: bool = False
    cooperative: bool = False
    polls: bool = False
    """Whether it looks at memory in a way that shows what other threads write meanwhile."""
    spins: bool = False
    """Whether it does that in a ``while`` loop."""
    fences: bool = False
    """Whether it has a fence or a swap, with which threads can order their accesses."""
    stack_size: int = 0
    """The bytes that a paused thread needs."""
    stops: list[tuple[Site, ...]] = field(default_factory=list)
    """The places where it may pause, in the program's order, each as its chain of calls."""
    float64: Site | None = None
    """The first place where it computes in ``float64``."""

    def include(self, callee: Facts) -> None:
        self.declarations |= callee.declarations
        self.axes |= callee.axes
        self.pauses |= callee.pauses
        self.uses_warps |= callee.uses_warps
        self.cooperative |= callee.cooperative
        self.polls |= callee.polls
        self.spins |= callee.spins
        self.fences |= callee.fences
        self.float64 = self.float64 or callee.float64

    def size_of(self, space: str) -> int:
        """Return the bytes that its arrays of fixed size take in one space."""
        return sum(each.size for each in self.declarations if each.space == space)


Site("", 0)  # Number 0 stands for no site.
