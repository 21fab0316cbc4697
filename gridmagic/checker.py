"""The decision: run a launch, skip it, refuse it or fuse it, and record which."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from types import FrameType
from typing import Any

from gridmagic import checks, cpu, devices, driver, fusion, hooks
from gridmagic.call import Call
from gridmagic.cells import Notebook
from gridmagic.checks import empty
from gridmagic.devices import Device
from gridmagic.hooks import Precedent
from gridmagic.launch import Finding, Launch, LaunchError, Site
from gridmagic.options import Empty, Options
from gridmagic.reading.exceptions import gist
from gridmagic.report import Report

TRACED_REPEATS = 8
"""How often CPU mode traces one launch unasked, so that a long loop runs at full speed."""

_REPEATS_UNTRACED = (
    f"Repeats after the first {TRACED_REPEATS} are checked for bad indices only; "
    "--trace traces them all."
)
_log = logging.getLogger("gridmagic")


@contextmanager
def check(
    *,
    empty: Empty = "skip",
    fuse: bool = False,
    trace: bool = False,
    dry_run: bool = False,
    strict: bool = False,
    device: str | None = None,
    ignore: Iterable[str] = (),
) -> Iterator[Report]:
    """Check every Numba CUDA and CuPy raw-kernel launch in a ``with`` block, on any thread.

    An error raises :class:`LaunchError` at the launch. When the block ends, a report that holds
    a warning is logged to the ``gridmagic`` logger, which by default writes to standard error.

    Args:
        empty: whether a zero grid dimension skips the launch or is an error.
        fuse: run an over-limit grid fused into x.
        trace: on a GPU, first replay Numba launches on host copies to trace them.
        dry_run: launch nothing, and record errors without raising them.
        strict: treat warnings as errors.
        device: judge against a named GPU, such as ``"T4"`` or ``"sm_89"``.
        ignore: codes of warnings and notes to drop.
    """
    codes = (ignore,) if isinstance(ignore, str) else tuple(ignore)
    with Checker(Options(empty, fuse, trace, dry_run, strict, device, codes)).active() as report:
        yield report
    found = (finding for launch in report.launches for finding in launch.findings)
    if report.remarks or any(finding.severity == "warning" for finding in found):
        _log.warning("%s", report)


class Checker:
    """Decides on the launches that the hooks hand it, for every library alike."""

    def __init__(
        self,
        options: Options,
        notebook: Notebook | None = None,
        locate: Callable[[FrameType], Site] = lambda at: Site(at.f_code.co_filename, at.f_lineno),
    ) -> None:
        self.options = options
        self.report = Report(options)
        self._notebook = notebook
        self._locate = locate
        self._lock = threading.Lock()
        self._outer: Checker | None = None
        self._ended = False

    @contextmanager
    def active(self) -> Iterator[Report]:
        """Take charge of all launches. A check around this one gets its entries afterwards."""
        with hooks.installed(self) as outer:
            self._outer = outer if isinstance(outer, Checker) else None
            try:
                yield self.report
            finally:
                self._hand_over()

    def unchecked(self, reason: str) -> None:
        """Note that a whole library's launches pass unseen."""
        self.report.remarks.append(reason)

    def submit(self, call: Call) -> Precedent | None:
        """Judge a launch and act on it. Return a precedent if its repeats need no judging."""
        if fusion.is_physical(call):  # Its launcher's call has been judged and counted already.
            call.run(call.kernel.native)
            return Precedent(self._describe(call), call.kernel.native)
        launch, target = self._decide(call)
        if launch.outcome == "refused":
            raise self._refusal(launch)
        if launch.outcome == "skipped":
            self._record(launch)
            return None  # What made the grid zero may differ next time.
        if target is None:
            return Precedent(self._record(launch), None)
        self._run(call, launch, target)
        if launch.errors:
            raise self._refusal(launch)
        entry = self._record(launch)
        if 0 in call.grid or self.options.trace or (launch.on_cpu and entry.count < TRACED_REPEATS):
            return None
        if launch.on_cpu and _REPEATS_UNTRACED not in entry.remarks:
            entry.remarks += (_REPEATS_UNTRACED,)
        return Precedent(entry, target)

    def explain(self, call: Call, error: Exception) -> None:
        """Record a repeat that the library rejected; raise ``LaunchError`` if a check knows why."""
        if fusion.is_physical(call):
            return
        launch, _ = self._decide(call)
        if isinstance(error, LaunchError):  # CPU mode checks indices in every launch.
            launch.on_cpu, launch.outcome = True, "refused"
            self._add(launch, error.launch.findings)
        if launch.outcome == "refused":
            raise self._refusal(launch) from None
        self._record_failure(launch, error)

    def _hand_over(self) -> None:
        self._ended, outer = True, self._outer
        while outer and outer._ended:  # Checks on different threads end in any order.
            outer = outer._outer
        if outer:
            outer.report.device = outer.report.device or self.report.device
            for launch in self.report.launches:
                outer._record(replace(launch))

    def _decide(self, call: Call) -> tuple[Launch, Any]:
        """Return the launch's record, and the kernel or launcher to run, if any."""
        kernel, device, launch = call.kernel, self._device(), self._describe(call)
        call.dry_run = self.options.dry_run
        with _guarded(launch, "arguments"):
            launch.arguments = call.arguments

        self._apply(checks.FORM, call, device, launch)
        if not launch.errors and (verdict := empty.judge(call, self.options.empty)):
            self._add(launch, [verdict.finding])
            if not launch.errors and not verdict.left_to_library:
                launch.outcome = "skipped"
                return launch, None

        target = kernel.native
        if not launch.errors and 0 not in call.grid:
            self._apply(checks.LIMITS, call, device, launch)
            if [error.code for error in launch.errors] == ["grid-limit"]:
                target = self._fuse(call, device, launch)
            if not launch.errors:
                self._apply(checks.ARGUMENTS, call, device, launch)
            if not launch.errors:
                with _guarded(launch, "resources"):
                    launch.resources = call.resources = kernel.resources(call, device)
                self._apply(checks.KERNEL, call, device, launch)

        if self.options.dry_run:
            launch.outcome = "checked"
            return launch, None
        if not launch.errors and kernel.cannot_run:
            launch.remarks += (kernel.cannot_run,)
        if launch.errors or kernel.cannot_run:
            launch.outcome = "refused"
        elif kernel.fused or target is not kernel.native:
            launch.outcome = "fused"
        return launch, target

    def _fuse(self, call: Call, device: Device, launch: Launch) -> Any:
        """Fuse an over-limit grid or offer to, as the options say. Return what to run."""
        if call.grid[0] > device.max_grid[0]:
            return call.kernel.native
        try:
            if self.options.fuse:
                launcher = fusion.launcher_for(call)
                launch.findings = tuple(
                    checks.fused_note(call, device) if found.code == "grid-limit" else found
                    for found in launch.findings
                    if found.code != "grid-limit" or found.code not in self.options.ignore
                )
                return launcher
            if self._notebook:
                launch.rewrite = fusion.offer(call, self._notebook)
            else:
                fusion.launcher_for(call)
                launch.remarks += ("To fuse it, use check(fuse=True) or gridmagic.fuse(kernel).",)
        except fusion.DeclinedError as reason:
            launch.remarks += (f"This kernel cannot be fused: {reason}",)
        except Exception as fault:
            launch.remarks += (f"gridmagic failed to fuse this kernel ({_one_line(fault)}).",)
        return call.kernel.native

    def _run(self, call: Call, launch: Launch, target: Any) -> None:
        """Run a launch that has passed its checks, tracing it where that is due."""
        launch.on_cpu = cpu.runs(call)
        if self.options.trace and not launch.on_cpu:
            with _guarded(launch, "memory accesses"):
                self._observe(launch, cpu.replay(call))
        try:
            if launch.on_cpu:
                with cpu.observing(call) as observation:
                    call.run(target)
                self._observe(launch, observation)
            elif not launch.errors:
                call.run(target)
        except BaseException as error:
            self._record_failure(launch, error)
            raise
        if launch.errors:
            launch.outcome = "refused"

    def _observe(self, launch: Launch, observation: cpu.Observation) -> None:
        # What a trace saw is surer than what a check inferred from the source.
        seen = {finding.code for finding in observation.findings}
        launch.findings = tuple(found for found in launch.findings if found.code not in seen)
        self._add(launch, observation.findings)
        launch.remarks += tuple(observation.remarks)
        launch.trace = observation.trace

    def _apply(
        self, family: Iterable[checks.Check], call: Call, device: Device, launch: Launch
    ) -> None:
        for rule in family:
            try:
                self._add(launch, rule(call, device))
            except Exception as fault:
                launch.remarks += (_not_checked(rule.__name__.replace("_", " "), fault),)

    def _add(self, launch: Launch, findings: Iterable[Finding]) -> None:
        for finding in findings:
            if finding.severity != "error" and finding.code in self.options.ignore:
                continue
            promote = self.options.strict and finding.severity == "warning"
            launch.findings += (replace(finding, severity="error") if promote else finding,)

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

    def _record(self, launch: Launch) -> Launch:
        with self._lock:
            return self.report.add(launch)

    def _refusal(self, launch: Launch) -> LaunchError:
        entry = self._record(launch)
        return LaunchError(launch if entry.summary else entry)  # A summary shows other numbers.

    def _record_failure(self, launch: Launch, error: BaseException) -> None:
        launch.outcome = "refused"
        launch.remarks += (f"The launch ended in {_one_line(error)}",)
        self._record(launch)


@contextmanager
def _guarded(launch: Launch, subject: str) -> Iterator[None]:
    """Turn a fault of gridmagic's own into a remark, so that it never costs the user a launch."""
    try:
        yield
    except Exception as fault:
        launch.remarks += (_not_checked(subject, fault),)


def _not_checked(subject: str, fault: Exception) -> str:
    return f"Not checked: {subject} ({_one_line(fault)})."


def _one_line(error: BaseException) -> str:
    return ": ".join(filter(None, [type(error).__name__, gist(error)]))
