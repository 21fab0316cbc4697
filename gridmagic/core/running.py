"""Run a launch that has passed its checks, and watch it where that is due."""

from __future__ import annotations

from contextlib import suppress

from gridmagic.model import observation
from gridmagic.model.call import Call
from gridmagic.model.judgement import Judgement
from gridmagic.model.kernel import Fused
from gridmagic.model.launch import Launch
from gridmagic.model.observation import Observation, StoppedError
from gridmagic.model.options import Options

TRACED_REPEATS = 8
"""How often CPU mode traces one launch unasked, so that a long loop runs at full speed."""

_REPEATS_UNTRACED = (
    f"Repeats after the first {TRACED_REPEATS} are checked for bad indices only; "
    "--trace traces them all."
)


class Running:
    """Runs the launches of one check."""

    def __init__(self, options: Options) -> None:
        self._options = options

    def run(self, call: Call, fused: Fused | None, launch: Launch, judgement: Judgement) -> None:
        """Make a launch, unless a replay finds an error. What is seen joins the judgement."""
        seen = Observation(call.grid, self._options.keep_going)
        launch.on_cpu = call.kernel.on_cpu
        if launch.on_cpu:
            token = observation.current.set(seen)
            try:
                with suppress(StoppedError):
                    _launch(call, fused)
            finally:
                observation.current.reset(token)
            _take_in(seen, launch, judgement)
            return
        if self._options.trace:
            with judgement.checking("memory accesses"):
                call.kernel.replay(call, seen)
                _take_in(seen, launch, judgement)
        if not judgement.errors:
            _launch(call, fused)

    def limit_repeats(self, call: Call, entry: Launch) -> None:
        """Keep the repeats of a launch off the fast path while they are to be watched too."""
        if entry.outcome not in ("ran", "fused"):
            return
        if self._options.trace or (entry.on_cpu and entry.count < TRACED_REPEATS):
            call.premises.complete = False
        elif entry.on_cpu:
            if not entry.summary:
                call.premises.same_grid()
            if _REPEATS_UNTRACED not in entry.remarks:
                entry.remarks += (_REPEATS_UNTRACED,)


def _launch(call: Call, fused: Fused | None) -> None:
    if fused is None:
        call.run()
    else:
        fused.launch_fused(call.grid, call.given_block, call.args, call.shared_mem, call.stream)


def _take_in(seen: Observation, launch: Launch, judgement: Judgement) -> None:
    # What a trace saw is surer than what a check inferred from the source.
    codes = {finding.code for finding in seen.findings}
    judgement.findings = [found for found in judgement.findings if found.code not in codes]
    judgement.add(seen.findings)
    judgement.remarks += seen.remarks
    launch.trace = seen.trace
