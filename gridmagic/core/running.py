"""Run a launch that has passed its checks, and watch it where that is due."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace

from gridmagic.checks.coverage import works_on_a_part
from gridmagic.core import aspects
from gridmagic.core.guarding import Guarding
from gridmagic.model import observation
from gridmagic.model.aspects import Aspect
from gridmagic.model.call import Call
from gridmagic.model.errors import one_line
from gridmagic.model.guard import Guard, UnguardedError
from gridmagic.model.judgement import Judgement
from gridmagic.model.kernel import Fused
from gridmagic.model.launch import Launch, LaunchError
from gridmagic.model.observation import Observation, StoppedError
from gridmagic.model.options import Options

TRACED_REPEATS = 8
"""How often CPU mode traces one launch unasked, so that a long loop runs at full speed."""

WAIT_AT_LAUNCH = 1.0
"""The seconds that a guarded launch is waited for. It may itself be waiting for a later one."""

WAIT_AT_END = 30.0
"""The seconds that the end of a check waits for the guarded launches that are still running."""

_REPEATS_UNTRACED = (
    f"Repeats after the first {TRACED_REPEATS} are checked for bad indices only; "
    "--trace traces them all."
)
_LATE = "The launch outlasted the wait for it, so the program had gone on when this was found."
_STILL_RUNNING = "the launch was still running when the check ended"
_BAD_INDICES = ("out-of-bounds", "negative-index")
_FROM_SOURCE = ("uncovered", "missing-axis")


@dataclass
class _Late:
    """A guarded launch that outlasted the wait for it."""

    guard: Guard
    entry: Launch
    note: str
    recorded: bool = False
    """Whether ``entry`` is the report's yet, and not the launch that is on its way there."""


class Running:
    """Runs the launches of one check."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._guarding = Guarding(options.bounds)
        self._cpu_launches: Counter[Hashable] = Counter()
        self._late: list[_Late] = []
        self._wait_at_end = WAIT_AT_END

    @property
    def awaits_verdict(self) -> bool:
        """Whether :meth:`settle` has to be called before each launch, repeats included."""
        return bool(self._late)

    def run(self, call: Call, fused: Fused | None, launch: Launch, judgement: Judgement) -> None:
        """Make a launch. What is seen joins the judgement, and an error makes it "refused"."""
        if fused:
            call = _as_fused(call, fused)
        launch.on_cpu = call.kernel.on_cpu
        if launch.on_cpu:
            self._run_on_cpu(call, launch, judgement)
        else:
            self._run_on_gpu(call, launch, judgement)
        if self._stops(judgement):
            launch.outcome = "refused"

    def recorded(self, call: Call, launch: Launch, entry: Launch) -> None:
        """Note the entry that counts a launch, and keep watched repeats off the fast path."""
        for late in self._late:
            if late.entry is launch:
                late.entry, late.recorded = entry, True
        if self._late:
            call.premises.complete = False
        if entry.outcome not in ("ran", "fused"):
            return
        entry.checked = aspects.of_both(entry.checked, launch.checked)
        if self._options.trace or (entry.on_cpu and entry.count < TRACED_REPEATS):
            call.premises.complete = False
        elif entry.on_cpu:
            if self._options.keep_going:  # A launch that nobody observes raises at a bad index.
                call.premises.complete = False
            if not entry.summary:
                call.premises.same_grid()
            if _REPEATS_UNTRACED not in entry.remarks:
                entry.remarks += (_REPEATS_UNTRACED,)

    def settle(self, last: bool = False) -> None:
        """Take in the late launches that have ended, and raise ``LaunchError`` for a bad one."""
        if last:  # However often it is asked for, the wait at the end is made once.
            seconds, self._wait_at_end = self._wait_at_end, 0.0
        deadline, refused = time.monotonic() + (seconds if last else 0), []
        for late in [late for late in self._late if late.recorded]:
            if not late.guard.wait(max(0.0, deadline - time.monotonic())):
                continue
            try:
                self._late.remove(late)
            except ValueError:  # Another thread has taken it.
                continue
            entry = late.entry
            judgement = Judgement(self._options, list(entry.findings), list(entry.remarks))
            self._collect(late.guard, late.note, entry, judgement)
            if self._stops(judgement):
                entry.outcome = "refused"
                judgement.remarks.append(_LATE)
                refused.append(entry)
            entry.findings = tuple(judgement.findings)
            entry.remarks = tuple(dict.fromkeys(judgement.remarks))
        if refused:
            raise LaunchError(refused[0])

    def _run_on_cpu(self, call: Call, launch: Launch, judgement: Judgement) -> None:
        seen = Observation(call.grid, self._options.keep_going)
        if self._options.keep_going and not self._options.trace:
            key = (launch.site, launch.kernel, launch.grid, launch.block)
            self._cpu_launches[key] += 1
            seen.traces = self._cpu_launches[key] <= TRACED_REPEATS
        token = observation.current.set(seen)
        try:
            with suppress(StoppedError):
                call.run()
        finally:
            observation.current.reset(token)
        _take_in_trace(seen, call, launch, judgement)
        aspects.revise(launch, aspects.bounds(seen), aspects.races(seen))

    def _run_on_gpu(self, call: Call, launch: Launch, judgement: Judgement) -> None:
        aspects.revise(launch, Aspect("races", "no", "on a GPU that takes --trace"))
        if self._options.trace:
            seen = Observation(call.grid, self._options.keep_going)
            with judgement.checking("memory accesses"):
                call.kernel.replay(call, seen)
            _take_in_trace(seen, call, launch, judgement)
            aspects.revise(launch, aspects.races(seen))
            if seen.trace:
                aspects.revise(launch, aspects.bounds(seen))
            if self._stops(judgement):
                return
        try:
            turn = self._guarding.turn(call, launch)
            guard = self._guard(call)
            guard.launch()
        except UnguardedError as reason:
            if judgement.errors:  # The replay saw a bad index, which the original would follow.
                launch.outcome = "refused"
                judgement.remarks.append(f"--keep-going takes a guarded copy, but {reason}.")
                return
            if not launch.trace:
                aspects.revise(launch, Aspect("bounds", "no", str(reason)))
        else:
            judgement.remarks += turn.remarks
            if guard.wait(WAIT_AT_LAUNCH):
                self._collect(guard, turn.note, launch, judgement)
            else:
                self._late.append(_Late(guard, launch, turn.note))
                aspects.revise(launch, Aspect("bounds", "no", _STILL_RUNNING))
            if judgement.errors:
                call.premises.complete = False
            return
        call.run()

    def _guard(self, call: Call) -> Guard:
        try:
            return call.kernel.guard(call, self._options.keep_going)
        except UnguardedError:
            raise
        except Exception as fault:
            raise UnguardedError(f"no guarded copy could be built ({one_line(fault)})") from fault

    def _collect(self, guard: Guard, note: str, launch: Launch, judgement: Judgement) -> None:
        seen = Observation(launch.grid, self._options.keep_going)
        try:
            guard.collect(seen)
        except Exception as fault:  # Such as an access that was not guarded, and was illegal.
            aspects.revise(launch, Aspect("bounds", "no", f"the launch ended in {one_line(fault)}"))
            return
        _take_in(seen, judgement)
        aspects.revise(launch, aspects.bounds(seen, note))
        if judgement.errors:
            self._guarding.distrust(launch)

    def _stops(self, judgement: Judgement) -> bool:
        excused = _BAD_INDICES if self._options.keep_going else ()
        return any(error.code not in excused for error in judgement.errors)


def _as_fused(call: Call, fused: Fused) -> Call:
    """Return the same call, made of the kernel's fused stand-in."""

    def run() -> None:
        fused.launch_fused(call.grid, call.given_block, call.args, call.shared_mem, call.stream)

    other = replace(call, kernel=fused.as_kernel(), run=run)
    other.premises = call.premises
    return other


def _take_in_trace(seen: Observation, call: Call, launch: Launch, judgement: Judgement) -> None:
    """A trace sees that elements go unwritten. The source may tell why, or that it is meant."""
    if any(found.code == "uncovered" for found in seen.findings):
        with judgement.checking("coverage"):
            if any(found.code in _FROM_SOURCE for found in judgement.findings) or works_on_a_part(
                call
            ):
                seen.findings = [found for found in seen.findings if found.code != "uncovered"]
    _take_in(seen, judgement)
    launch.trace = seen.trace


def _take_in(seen: Observation, judgement: Judgement) -> None:
    """Let what was seen replace what was inferred."""
    codes = {finding.code for finding in seen.findings}
    judgement.findings = [found for found in judgement.findings if found.code not in codes]
    judgement.add(seen.findings)
    judgement.remarks += seen.remarks
