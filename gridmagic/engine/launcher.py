"""What a launch does in CPU mode, and what a replay does before a launch on a GPU."""

from __future__ import annotations

import sys
from contextlib import suppress
from dataclasses import replace
from types import FrameType

from gridmagic.engine import progress
from gridmagic.engine.run import Job, OutOfBoundsError, Run, Stray
from gridmagic.engine.tracing import coverage, findings, trace, tracer
from gridmagic.model.launch import CallSite, Launch, LaunchError
from gridmagic.model.observation import Observation, StoppedError, current
from gridmagic.model.wording import counted


def launch(job: Job) -> None:
    """Run a job, for the observation in progress on this thread if there is one."""
    if seen := current.get():
        _observe(Run(replace(job, logical_grid=seen.logical_grid(job.grid))), seen)
    else:
        _run_unobserved(job)
    for finish in job.arguments.afterwards:
        finish()


def replay(job: Job, seen: Observation) -> None:
    """Trace a job whose arrays are on a GPU, on host copies of them."""
    if reason := tracer.why_too_large(Run(job)):
        seen.remarks.append(f"Not traced: {reason}.")
        return
    with suppress(StoppedError):
        _observe(Run(job.on_copies(), silent=True), seen)


def _observe(run: Run, seen: Observation) -> None:
    if reason := tracer.why_too_large(run):
        seen.remarks.append(f"Only indices were checked, and nothing traced: {reason}.")
        stray = _run_untraced(run)
    else:
        stray = _run_traced(run, seen)
    if run.threads_raised:
        seen.remarks.append(
            f"{counted(run.threads_raised, 'thread')} ended on an exception or a failed "
            "assert, silently as on a GPU. Use @cuda.jit(debug=True, opt=False) to see it."
        )
    if stray:
        seen.findings.insert(0, findings.out_of_bounds(run.job, stray))
        raise StoppedError


def _run_traced(run: Run, seen: Observation) -> Stray | None:
    before, traced = run.job.on_copies(), tracer.Tracer(run, trace.sample_watch(0, 0))
    try:
        stray = _run(run, traced)
    finally:
        traced.finish()
    try:
        marks, culprit = traced.marks(), findings.culprit(run, traced, stray)
        seen.findings += findings.from_run(run)
        if run.outran_clock:
            seen.remarks.append("Not checked for races: the launch has too many barriers.")
        else:
            seen.findings += findings.from_tracer(run.job, traced)
        seen.trace = trace.RecordedTrace(before, traced.log, marks, culprit, complete=not stray)
        if not stray:
            seen.findings += coverage.uncovered(run, marks, before.as_written)
    except Exception as fault:  # The launch has run, and a fault of ours must not undo that.
        seen.remarks.append(f"Not checked: memory accesses ({type(fault).__name__}: {fault}).")
    return stray


def _run_untraced(run: Run) -> Stray | None:
    for array in run.job.arguments.arrays:
        if array.allocation:
            array.allocation.written()
    return _run(run, None)


def _run(run: Run, traced: tracer.Tracer | None) -> Stray | None:
    """Run with progress shown, and return the index that was out of bounds, if one was."""
    try:
        with progress.shown(run.job.name, run.job.blocks) as heartbeat:
            run.go(traced, heartbeat=heartbeat)
    except OutOfBoundsError as error:
        return error.stray
    return None


def _run_unobserved(job: Job) -> None:
    if stray := _run_untraced(Run(job)):
        frame, _ = caller()
        site = CallSite(frame.f_code.co_filename, frame.f_lineno)
        record = Launch(
            job.name, job.library, job.grid, job.block, job.dynamic_size, "refused", site
        )
        record.findings, record.on_cpu = (findings.out_of_bounds(job, stray),), True
        raise LaunchError(record)


def caller() -> tuple[FrameType, int]:
    """Return the frame that made the launch, and how many frames down it is."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("gridmagic.", "numba.")):
        frame, depth = frame.f_back, depth + 1
    return frame, depth
