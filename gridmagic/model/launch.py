"""What is recorded about a launch: plain data that holds no array and no kernel."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Literal, Protocol

from gridmagic.model.aspects import Aspect
from gridmagic.model.cells import CellSpan
from gridmagic.model.dimensions import Axis, Dim3
from gridmagic.model.finding import Finding
from gridmagic.model.fix import Fix

Outcome = Literal["ran", "fused", "skipped", "refused", "checked"]


@dataclass(slots=True)
class Launch:
    """The launches that share a call site, kernel, configuration, outcome and findings."""

    kernel: str
    library: str
    grid: Dim3
    block: Dim3
    shared_mem: int
    outcome: Outcome
    site: CallSite
    count: int = 1
    findings: tuple[Finding, ...] = ()
    remarks: tuple[str, ...] = ()
    """What gridmagic says of its own work: what it did not check, why it offers no rewrite."""
    arguments: tuple[Argument, ...] = ()
    """Those of the first of these launches."""
    resources: Resources | None = None
    rewrite: Fix | None = None
    """The fix that fuses an over-limit grid."""
    spans: tuple[CellSpan | None, ...] = field(default=(), repr=False)
    """For each finding, the text at fault, where that is in a cell. It is no part of the JSON."""
    trace: Trace | None = None
    on_cpu: bool = False
    summary: bool = False
    """Whether this stands for further configurations at its call site, the report being full."""
    checked: tuple[Aspect, ...] = ()
    """How far its configuration, arguments, bounds and races were checked."""

    def with_grid(self, grid: Dim3, arguments: tuple[Argument, ...]) -> Launch:
        """Return an entry that differs in its grid and arguments, and has counted no launch yet."""
        return Launch(
            self.kernel,
            self.library,
            grid,
            self.block,
            self.shared_mem,
            self.outcome,
            self.site,
            0,
            self.findings,
            self.remarks,
            arguments,
            self.resources,
            on_cpu=self.on_cpu,
            checked=self.checked,
        )

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


class LaunchError(RuntimeError):
    """A launch was stopped. ``launch`` is its entry in the report."""

    __module__ = "gridmagic"

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.launch = launch

    @property
    def pointer(self) -> str:
        """What to say in place of the message, where the report is about to give that."""
        launch, site = self.launch, self.launch.site
        place = f"cell [{site.cell}]" if site.cell else PurePath(site.file).name
        codes = "".join(f" [{code}]" for code in dict.fromkeys(one.code for one in launch.errors))
        stopped = f"{launch.kernel} was stopped at line {site.line} of {place}"
        return f"{stopped}{codes}. The report says why."

    def __str__(self) -> str:
        reasons = [*map(str, self.launch.errors), *self.launch.remarks]
        return f"{self.launch.kernel}: " + "\n".join(reasons)


@dataclass(frozen=True, slots=True)
class CallSite:
    """Where a launch is written. Lines count from 1."""

    file: str
    line: int
    cell: int | None = None
    """The execution count, if ``file`` is a notebook cell."""


@dataclass(slots=True)  # A frozen one takes a microsecond longer to make.
class Argument:
    """An argument as the kernel received it."""

    name: str
    type: str
    """An array's or NumPy scalar's dtype; otherwise the name of the Python type."""
    shape: tuple[int, ...] | None = None
    """``None`` for anything but an array."""
    axes: tuple[Axis | None, ...] | None = None
    """For each dimension, the axis whose global thread index the kernel indexes it with.

    ``None`` where the kernel's source does not settle that.
    """
    offsets: tuple[int, ...] | None = None
    """What is added to those indices, as in ``a[y + 1, x + 1]``; ``None`` if that is not known."""
    by_address: bool = False
    """Whether the kernel gets a bare pointer, and so works out a flat index itself."""


@dataclass(frozen=True, slots=True)
class Resources:
    """What a compiled kernel needs. ``None`` stands for a figure that is not known."""

    registers: int | None = None
    static_shared: int | None = None
    max_threads: int | None = None
    max_dynamic_shared: int | None = None
    blocks_per_multiprocessor: int | None = None
    """The driver's occupancy figure for this launch's block and shared memory."""


class Trace(Protocol):
    """Which thread touched which element in one launch."""

    def summary(self) -> dict[str, Any]:
        """Return the JSON data that is saved with the report."""

    def detail(self, query: dict[str, Any]) -> dict[str, Any]:
        """Answer a live view's question about one thread, warp or element."""
