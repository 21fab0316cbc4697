"""Try a proposal: judge the launch again as it would be, and trace it on copies of its data."""

from __future__ import annotations

import copy
import time
from dataclasses import dataclass, field, replace
from typing import Any

from gridmagic.checks import stages
from gridmagic.fixes.proposal import Proposal
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.finding import Finding
from gridmagic.model.fix import Edit
from gridmagic.model.judgement import Judgement
from gridmagic.model.kernel import Kernel
from gridmagic.model.launch import Launch, Resources
from gridmagic.model.observation import Observation
from gridmagic.model.options import Options

TRACE_SECONDS = 10
"""A changed kernel may never end, so its trace is given up after this long."""


@dataclass
class Trial:
    """Tries proposals on one launch. It runs none of the user's code, and changes no array."""

    call: Call
    launch: Launch
    device: Device
    options: Options
    cure_all: set[tuple[Edit, ...]] = field(default_factory=set)
    """The edits that were found to leave no finding."""

    def outcome(self, proposal: Proposal, finding: Finding) -> tuple[str, Kernel] | None:
        """Return what to say of a proposal, and its kernel, if it cures and harms nothing."""
        kernel = self._kernel(proposal)
        call = replace(self.call, kernel=kernel, resources=None, **proposal.call)
        judgement = stages.judge(call, self.device, replace(self.options, dry_run=True))
        if judgement.skips or not self._cures(finding, judgement.findings):
            return None
        must = proposal.needs_trace or bool(finding.culprits and self.launch.outcome != "checked")
        may = (kernel.on_cpu and not self.options.dry_run) or self.launch.trace is not None
        traced = (must or may) and "args" not in proposal.call and self._trace(call, judgement)
        stopped = traced and any(found.code == "out-of-bounds" for found in judgement.findings)
        if (must and not traced) or stopped or not self._cures(finding, judgement.findings):
            return None
        if not judgement.findings:
            self.cure_all.add(proposal.edits)
        others = any(found.code == finding.code for found in judgement.findings)
        result = f"one {finding.code} less" if others else f"no {finding.code}"
        return f"{'traced' if traced else 'checked'} again: {result}", kernel

    def _kernel(self, proposal: Proposal) -> Kernel:
        kernel = self.call.kernel
        if proposal.body is not None:
            changed = kernel.with_body(proposal.body)
            return changed.fuse().as_kernel() if kernel.fused else changed
        return _opted_in(kernel) if proposal.opts_in else kernel

    def _trace(self, call: Call, judgement: Judgement) -> bool:
        seen = Observation(call.grid, inputs=self.launch.trace)
        seen.deadline = time.monotonic() + TRACE_SECONDS
        call.kernel.replay(call, seen)
        judgement.add(seen.findings)
        return seen.trace is not None

    def _cures(self, finding: Finding, after: list[Finding]) -> bool:
        """Whether a finding is gone, and all that is left was there before."""
        others = {_subject(found) for found in self.launch.findings} - {_subject(finding)}
        return all(found.severity == "note" or _subject(found) in others for found in after)


def _subject(finding: Finding) -> tuple[object, ...]:
    """Identify a finding by what an edit leaves as it is, unlike the numbers in its message."""
    return finding.code, finding.array, finding.argument


def _opted_in(kernel: Kernel) -> Kernel:
    """Return a description of a kernel as it would be after opting in. The kernel is untouched."""

    def resources(call: Call, device: Device) -> Resources | None:
        needs = kernel.resources(call, device)
        return needs and replace(
            needs, max_dynamic_shared=call.shared_mem, blocks_per_multiprocessor=None
        )

    twin: Any = copy.copy(kernel)
    twin.resources = resources
    return twin  # type: ignore[no-any-return]
