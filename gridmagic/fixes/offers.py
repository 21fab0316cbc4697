"""Collect proposals as findings arise, and try them once the cell has ended."""

from __future__ import annotations

import ast
import logging
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice

from gridmagic.fixes.catalogue import PROPOSERS
from gridmagic.fixes.definitions import definition_of
from gridmagic.fixes.nesting import is_nested
from gridmagic.fixes.proposal import Proposal
from gridmagic.fixes.scene import Scene, constant
from gridmagic.fixes.spans import span_at_fault
from gridmagic.fixes.trees import in_function
from gridmagic.fixes.trial import Trial
from gridmagic.model.call import Call
from gridmagic.model.cells import Cell, Notebook
from gridmagic.model.devices import Device
from gridmagic.model.finding import Finding
from gridmagic.model.fix import Binding, Fix
from gridmagic.model.kernel import Kernel
from gridmagic.model.launch import Launch
from gridmagic.model.options import Options
from gridmagic.system.frames import locals_of

MAX_LAUNCHES = 8
"""How many launches of a cell get fixes. Their arguments are held until the cell ends."""
MAX_PROPOSALS = 6
"""How many ways to make one fix are tried."""

_log = logging.getLogger("gridmagic")


@dataclass
class _Waiting:
    """The ways to make one fix."""

    trial: Trial
    finding: Finding
    proposals: list[Proposal]
    nested: bool
    holder: tuple[str, Cell] | None
    """The global by which the launch found its kernel, and the cell that defines it."""

    def offered_already(self, proposal: Proposal) -> Fix | None:
        """Return the same fix, if it is on offer for another finding and leaves none at all."""
        fixes = (fix for finding in self.trial.launch.findings for fix in finding.fixes)
        cures = (fix for fix in fixes if fix.edits == proposal.edits)
        return next(cures, None) if proposal.edits in self.trial.cure_all else None


class Offers:
    """The fixes of one checked cell, other than fusing."""

    def __init__(self, notebook: Notebook, options: Options) -> None:
        self._notebook, self._options = notebook, options
        self._seen: set[Hashable] = set()
        self._launches = 0
        self._waiting: list[_Waiting] = []

    def note(self, call: Call, launch: Launch, device: Device) -> None:
        """Find where a new entry's findings lie, and what might cure them."""
        key = (launch.site, launch.kernel, *(finding.code for finding in launch.findings))
        if key in self._seen:  # One edit serves for all the grids of a loop.
            return
        self._seen.add(key)
        with _failing_quietly():
            scene = Scene(call, launch.site, self._notebook)
            launch.spans = tuple(span_at_fault(scene, finding) for finding in launch.findings)
            if self._options.fixes and self._launches < MAX_LAUNCHES:
                before = len(self._waiting)
                self._propose(scene, Trial(call, launch, device, self._options))
                self._launches += len(self._waiting) > before

    def try_all(self, before_slow: Callable[[], object] | None) -> None:
        """Give each finding the fixes that pass. Call ``before_slow`` before compiling."""
        waiting, self._waiting = self._waiting, []
        for each in waiting:
            for proposal in each.proposals:
                if (same := each.offered_already(proposal)) is not None:
                    each.finding.fixes.append(same)
                    break
                if before_slow and proposal.body is not None:
                    before_slow()
                with _failing_quietly():
                    if outcome := each.trial.outcome(proposal, each.finding):
                        each.finding.fixes.append(_fix(each, proposal, *outcome))
                        break

    def _propose(self, scene: Scene, trial: Trial) -> None:
        findings = [finding for finding in trial.launch.findings if finding.severity != "note"]
        swapped = [finding for finding in findings if finding.code == "swapped-config"]
        for finding in swapped or findings:  # A swapped launch's block is not too large.
            for proposer in PROPOSERS.get(finding.code, ()):
                with _failing_quietly():
                    if proposals := list(islice(proposer(scene, finding), MAX_PROPOSALS)):
                        nested = is_nested(scene.call.frame, self._notebook)
                        holder = _holder(scene)
                        self._waiting.append(_Waiting(trial, finding, proposals, nested, holder))


def _holder(scene: Scene) -> tuple[str, Cell] | None:
    """Return the name to bind to a changed kernel, if that would put the change into effect."""
    name = scene.launch and scene.launch.kernel
    if not isinstance(name, ast.Name) or scene.kernel is None or scene.kernel.has_state:
        return None
    if scene.call.shared_mem:  # A new kernel would not have opted in to much of it.
        return None
    is_local = in_function(name) and name.id in locals_of(scene.call.frame)
    found = None if is_local else definition_of(name.id, scene.notebook)
    return (name.id, found.cell) if found and found.cell == scene.kernel.cell else None


def _fix(waiting: _Waiting, proposal: Proposal, trial: str, kernel: Kernel) -> Fix:
    bindings = proposal.bindings
    if proposal.body is not None and waiting.holder:
        name, cell = waiting.holder
        native = kernel.fuse() if waiting.trial.call.kernel.fused else kernel.native
        bindings += (Binding(name, partial(constant, native), cell),)
    return Fix(
        proposal.title, proposal.edits, trial=trial, bindings=bindings, nested=waiting.nested
    )


@contextmanager
def _failing_quietly() -> Iterator[None]:
    """A fix that cannot be made or tried, as when it does not compile, is just not offered."""
    try:
        yield
    except Exception:
        _log.debug("A fix was not offered.", exc_info=True)
