"""The decision: run a launch, skip it, refuse it or fuse it, and record which."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from types import FrameType
from typing import TYPE_CHECKING, Any

from gridmagic.checks import stages
from gridmagic.core import aspects, fusing
from gridmagic.core.report import Report
from gridmagic.core.running import Running
from gridmagic.model import devices
from gridmagic.model.aspects import Aspect
from gridmagic.model.call import Call
from gridmagic.model.cells import Notebook
from gridmagic.model.devices import Device
from gridmagic.model.dimensions import Dim3
from gridmagic.model.errors import one_line
from gridmagic.model.judgement import Judgement
from gridmagic.model.kernel import Fused, Kernel
from gridmagic.model.launch import CallSite, Launch, LaunchError
from gridmagic.model.options import Options
from gridmagic.system import driver
from gridmagic.system.patching import one_at_a_time

if TYPE_CHECKING:  # It loads the parser of CUDA C++, which a script may never need.
    from gridmagic.fixes.offers import Offers


@dataclass(frozen=True)
class Decision:
    """What became of a launch that was not refused."""

    entry: Launch
    fused: Fused | None = None
    """What ran in the kernel's place, under ``--fuse``."""


def site_in_file(frame: FrameType) -> CallSite:
    return CallSite(frame.f_code.co_filename, frame.f_lineno)


class Checker:
    """Decides on the launches of one check, for every library alike."""

    def __init__(
        self,
        options: Options,
        notebook: Notebook | None = None,
        locate: Callable[[FrameType], CallSite] = site_in_file,
        offers: Offers | None = None,
    ) -> None:
        self.options = options
        self.report = Report(options)
        self._offers = offers
        self._fusing = fusing.FusingOffers(notebook)
        self._running = Running(options)
        self._locate = locate
        self._lock = threading.Lock()

    def submit(self, call: Call) -> Decision:
        """Judge a launch and act on it. Raises ``LaunchError`` if it is refused."""
        if call.kernel.derived:
            call.run()
            return Decision(self._describe(call))
        self._running.settle()
        launch, judgement, fused = self._decide(call)
        if launch.outcome in ("ran", "fused"):
            try:
                self._running.run(call, fused, launch, judgement)
            except BaseException as error:
                self._record_failure(launch, judgement, error)
                raise
        entry = self._record(launch, judgement)
        if self._offers and entry is launch and launch.findings:
            judged = replace(call, kernel=fused.as_kernel()) if fused else call
            self._offers.note(judged, launch, self._device())
        if launch.outcome == "refused":
            raise _refusal(launch, entry)
        self._running.recorded(call, launch, entry)
        return Decision(entry, fused)

    @property
    def awaits_verdict(self) -> bool:
        """Whether a guarded launch is still running, so that no repeat may bypass the checker."""
        return self._running.awaits_verdict

    def finish(self) -> None:
        """Wait for the guarded launches that still run. Raises ``LaunchError`` for a bad one."""
        self._running.settle(last=True)

    def explain(self, call: Call, error: Exception) -> None:
        """Record a repeat that the library rejected; raise ``LaunchError`` if a check knows why."""
        if call.kernel.derived:
            return
        launch, judgement, _ = self._decide(call)
        if isinstance(error, LaunchError):  # CPU mode checks indices in every launch.
            launch.on_cpu, launch.outcome = True, "refused"
            judgement.add(error.launch.findings)
            aspects.revise(launch, Aspect("bounds", "yes"), Aspect("races", "no", aspects.UNTRACED))
        if launch.outcome == "refused":
            raise _refusal(launch, self._record(launch, judgement)) from None
        self._record_failure(launch, judgement, error)

    def list_like(self, entry: Launch, grid: Dim3, kernel: Kernel, args: Sequence[Any]) -> Launch:
        """List a grid that gets the same verdict as an entry's. The caller counts its launch."""
        launch = entry.with_grid(grid, kernel.describe(args, entry.block))
        with self._lock:
            return self.report.add(launch)

    def take_over(self, inner: Report) -> None:
        """List the launches of a check that has ended inside this one."""
        self.report.device = self.report.device or inner.device
        with self._lock:
            for launch in inner.launches:
                self.report.add(replace(launch))

    def _decide(self, call: Call) -> tuple[Launch, Judgement, Fused | None]:
        device, launch = self._device(), self._describe(call)
        with one_at_a_time:
            judgement, fused = stages.judge(call, device, self.options), None
            if fusing.would_help(call, device, judgement):
                if self.options.fuse:
                    judgement, fused = fusing.judge_fused(call, device, judgement)
                else:
                    launch.rewrite = self._fusing.make(call, judgement)
            launch.resources = call.resources
            launch.checked = aspects.before_running(call, judgement)
            with judgement.checking("arguments"):
                launch.arguments = call.arguments

        if judgement.skips:
            launch.outcome = "skipped"
        elif self.options.dry_run:
            launch.outcome = "checked"
        elif judgement.errors:
            launch.outcome = "refused"
        elif reason := call.kernel.cannot_run:
            launch.outcome = "refused"
            judgement.remarks.append(reason)
        elif fused or call.kernel.fused:
            launch.outcome = "fused"
        return launch, judgement, fused

    def _device(self) -> Device:
        name = self.options.device
        device = devices.named(name) if name else driver.default_device()
        self.report.device = device
        return device

    def _describe(self, call: Call) -> Launch:
        kernel, site = call.kernel, self._locate(call.frame)
        return Launch(
            kernel.name, kernel.library, call.grid, call.block, call.shared_mem, "ran", site
        )

    def _record(self, launch: Launch, judgement: Judgement) -> Launch:
        launch.findings, launch.remarks = tuple(judgement.findings), tuple(judgement.remarks)
        with self._lock:
            return self.report.add(launch)

    def _record_failure(self, launch: Launch, judgement: Judgement, error: BaseException) -> None:
        launch.outcome = "refused"
        judgement.remarks.append(f"The launch ended in {one_line(error)}")
        self._record(launch, judgement)


def _refusal(launch: Launch, entry: Launch) -> LaunchError:
    return LaunchError(launch if entry.summary else entry)  # A summary shows other numbers.
