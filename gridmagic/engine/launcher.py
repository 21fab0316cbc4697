"""What a launch does in CPU mode, and what a replay does before a launch on a GPU.

A launch runs one thread at a time, which is quickest, and which any kernel without a race cannot
tell from a GPU. If its trace shows a race, it is undone and run again with its threads in step.
A launch that is too large to trace runs in step, until the schedule is seen to make no difference.
"""

from __future__ import annotations

import ctypes
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from types import FrameType

from gridmagic.engine import history, progress
from gridmagic.engine.run import Job, Run
from gridmagic.engine.tracing import coverage, findings, oversize, races, shadow, trace, tracer
from gridmagic.model.launch import CallSite, Launch, LaunchError
from gridmagic.model.observation import Observation, StoppedError, current
from gridmagic.model.wording import counted

MAX_HELD_LINES = 2**16
"""How much of a traced launch's output is held back, in case the launch is run again."""

_IN_STEP = (
    "The kernel races, so its threads were run in step, access by access. "
    "A GPU typically gives the same, but its warps may drift apart and give something else."
)
_UNPROVEN = "The kernel may race, so its threads were run in step, access by access, as on a GPU."


def launch(job: Job) -> None:
    """Run a job, for the observation in progress on this thread if there is one."""
    first = history.first_launch(job.program, job.grid, job.block)
    checked = current.get()
    if checked:
        job = replace(job, logical_grid=checked.logical_grid(job.grid))
    seen = checked or Observation(job.logical_grid, traces=first)
    stopped = _Launching(job, seen, thorough=bool(checked)).go()
    if stopped:
        raise StoppedError if checked else _refusal(job, seen)
    for finish in job.arguments.afterwards:
        finish()
    race = next((finding for finding in seen.findings if finding.code == "race"), None)
    if race and job.program not in history.announced:
        history.announced.add(job.program)
        if not checked:
            site = _call_site(job)
            message = " ".join([f"{job.name}: {race.message}", *seen.remarks])
            warnings.warn_explicit(message, RuntimeWarning, site.file, site.line)


def replay(job: Job, seen: Observation) -> None:
    """Trace a job on copies of its arguments, or of those that ``seen.inputs`` has kept."""
    if seen.inputs is not None:
        kept = seen.inputs.job if isinstance(seen.inputs, trace.RecordedTrace) else None
        if kept is None:
            seen.remarks.append("Not traced: the launch's arguments are no longer kept.")
            return
        job = replace(job, arguments=kept.arguments)
    if reason := tracer.why_too_large(Run(job)):
        seen.remarks.append(f"Not traced: {reason}.")
        return
    _Launching(job.on_copies(), seen, thorough=True, rehearsal=True).go()


class _Launching:
    """One launch in progress.

    Unless it is ``thorough``, a trace looks for races alone. A ``rehearsal`` shows nothing.
    """

    def __init__(
        self, job: Job, seen: Observation, *, thorough: bool, rehearsal: bool = False
    ) -> None:
        self._job, self._seen, self._thorough, self._rehearsal = job, seen, thorough, rehearsal
        self._held: list[str] | None = None
        """What the kernel has printed, while that is held back."""
        self._muted = rehearsal

    def go(self) -> bool:
        """Run it, and return whether an index that was out of bounds has stopped it."""
        job, seen = self._job, self._seen
        run = Run(job, self._print, keep_going=seen.keep_going)
        if seen.traces and (reason := tracer.why_too_large(run)):
            seen.remarks.append(f"Too large to trace whole: {reason}.")
            seen.unchecked["races"] = reason
            run = self._compared(run)
        elif seen.traces:
            run = self._traced(run)
        else:
            run = (self._in_step() if self._why_in_step else None) or run
            self._untraced(run)
        if run.in_step and self._why_in_step and not self._rehearsal:
            seen.remarks.append(self._why_in_step)
        if self._thorough or run.stopped:
            seen.findings[:0] = findings.from_run(run)
        if run.threads_raised:
            seen.remarks.append(
                f"{counted(run.threads_raised, 'thread')} ended on an exception or a failed "
                "assert, silently as on a GPU. Compile with debug=True and opt=False to see it."
            )
        return run.stopped

    @property
    def _why_in_step(self) -> str | None:
        program = self._job.program
        if program in history.racing:
            return _IN_STEP
        return _UNPROVEN if program in history.unproven else None

    def _traced(self, run: Run) -> Run:
        """Trace a run and judge it. Return the run whose results the arrays hold."""
        before, traced = run.job.on_copies(), tracer.Tracer(run, trace.sample_watch(0, 0))
        final = run
        with self._holding_output():
            try:
                self._run(run, traced)
            finally:
                traced.finish()
            # A rehearsal's results are of no use, but a race must not be the cause of its error.
            if races.incidents(traced) or run.outran_clock:
                if not self._rehearsal:
                    (history.unproven if run.outran_clock else history.racing).add(run.job.program)
                if (run.strays or not self._rehearsal) and (again := self._in_step()):
                    self._undo(before, traced)
                    self._untraced(final := again)
        with self._judging():
            self._judge(run, final, traced, before)
        return final

    def _compared(self, run: Run) -> Run:
        """Run an oversize launch in step, and find out whether later ones have to be."""
        job, final = run.job, self._in_step() or run
        if job.arguments.nbytes > oversize.MAX_COPIED_BYTES:
            history.unproven.add(job.program)
            self._untraced(final)
            return final
        in_turn, before = self._results_in_turn(), job.on_copies()
        self._untraced(final)
        if in_turn != (in_step := oversize.checksums(job)):
            with self._judging():
                self._explain(before, in_turn, in_step)
        return final

    def _results_in_turn(self) -> oversize.Checksums:
        """Run the job on copies, one thread at a time."""
        trial = Run(self._job.on_copies(), keep_going=self._seen.keep_going)
        with suppress(Exception):  # The real run raises it, unless a race is the cause.
            self._run(trial, None)
        return oversize.checksums(trial.job)

    def _explain(self, before: Job, *results: oversize.Checksums) -> None:
        """Trace where two schedules' results differ. The order of atomics may be all it is."""
        program = before.program
        # A flag outside the windows would order threads unseen.
        if program.facts.fences or before.blocks * before.threads > tracer.MAX_THREADS:
            history.unproven.add(program)
            return
        run = Run(before.on_copies(), keep_going=self._seen.keep_going)
        differing = oversize.differences(run.job, *results)
        windows = oversize.windows(run, differing)
        traced = tracer.Tracer(run, windows=windows)
        with suppress(Exception):
            self._run(run, traced)
        traced.finish()
        if races.incidents(traced) and not run.outran_clock:
            history.racing.add(program)
            self._seen.findings += races.findings(before, traced)
        elif not all(any(oversize.holds(span, one) for span in windows) for one in differing):
            history.unproven.add(program)

    @contextmanager
    def _judging(self) -> Iterator[None]:
        try:
            yield
        except Exception as fault:  # The launch has run, and a fault of ours must not undo that.
            reason = f"{type(fault).__name__}: {fault}"
            self._seen.remarks.append(f"Not checked: memory accesses ({reason}).")
            self._seen.unchecked["races"] = f"the trace failed ({reason})"

    def _judge(self, run: Run, final: Run, traced: tracer.Tracer, before: Job) -> None:
        seen = self._seen
        if run.outran_clock:
            seen.remarks.append("Not checked for races: the launch has too many barriers.")
            seen.unchecked["races"] = "the launch has too many barriers"
        else:
            seen.findings += races.findings(before, traced)
        if not self._thorough:
            return
        if not run.outran_clock:
            seen.findings += findings.unwritten_reads(run.job, traced)
        marks = traced.marks()
        shown = findings.first_culprit(run.job, [*findings.from_run(final), *seen.findings])
        seen.trace = trace.RecordedTrace(
            before, traced.log, marks, shown, complete=not run.stopped, keep_going=run.keep_going
        )
        if not any(stray.outside for stray in run.strays):
            seen.findings += coverage.uncovered(run, marks, before.as_written)

    def _in_step(self) -> Run | None:
        """Return a run of the job with its threads in step, or say why there is none."""
        job, seen = self._job, self._seen
        try:
            if job.program.in_step is None:
                raise NotImplementedError("its compiler cannot run them in step")
            job = replace(job, program=job.program.in_step())
        except Exception as reason:  # The usual schedule is still a legal one.
            seen.remarks.append(
                f"The kernel's threads ran one at a time ({reason}). "
                "Where they race, a GPU is likely to give other results."
            )
            return None
        return Run(job, self._print, keep_going=seen.keep_going, in_step=True)

    def _undo(self, before: Job, traced: tracer.Tracer) -> None:
        """Take back what a traced run has written and printed."""
        arrays = zip(self._job.arguments.arrays, before.arguments.arrays, strict=True)
        for (array, copy), marks in zip(arrays, traced.marks(), strict=False):
            if (marks & shadow.WAS_WRITTEN).any():
                start, end = array.extent
                ctypes.memmove(start, copy.extent[0], end - start)
        self._muted |= self._held is None  # It has been shown already.
        self._held = None

    def _untraced(self, run: Run) -> None:
        for array in run.job.arguments.arrays:
            if array.allocation:
                array.allocation.written()
        self._run(run, None)

    def _run(self, run: Run, traced: tracer.Tracer | None) -> None:
        if self._rehearsal:
            run.go(traced, heartbeat=self._check_deadline)
            return
        with progress.shown(run.job.name, run.job.blocks) as heartbeat:
            run.go(traced, heartbeat=heartbeat)

    def _check_deadline(self, block: int) -> None:
        if self._seen.deadline is not None and time.monotonic() > self._seen.deadline:
            raise TimeoutError(f"the replay of {self._job.name} was still at block {block:,}")

    @contextmanager
    def _holding_output(self) -> Iterator[None]:
        self._held = []
        try:
            yield
        finally:
            self._release_output()

    def _print(self, text: str) -> None:
        if self._muted:
            return
        if self._held is None:
            sys.stdout.write(text)
            return
        self._held.append(text)
        if len(self._held) > MAX_HELD_LINES:
            self._release_output()

    def _release_output(self) -> None:
        held, self._held = self._held, None
        if held:
            sys.stdout.write("".join(held))


def _refusal(job: Job, seen: Observation) -> LaunchError:
    configuration = job.logical_grid, job.block, job.dynamic_size
    record = Launch(job.name, job.library, *configuration, "refused", _call_site(job), on_cpu=True)
    record.findings = tuple(finding for finding in seen.findings if finding.severity == "error")
    return LaunchError(record)


def _call_site(job: Job) -> CallSite:
    frame, _ = caller(job.library.partition(".")[0])
    return CallSite(frame.f_code.co_filename, frame.f_lineno)


def caller(*packages: str) -> tuple[FrameType, int]:
    """Return the innermost frame outside gridmagic and these packages, and how far down it is."""
    frame, depth, inner = sys._getframe(1), 1, ("gridmagic", *packages)
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in inner:
        frame, depth = frame.f_back, depth + 1
    return frame, depth
