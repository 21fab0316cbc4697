"""The cache of verdicts, which spares a repeated launch its checks."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any

from gridmagic.model.dimensions import Dim3
from gridmagic.model.kernel import Kernel
from gridmagic.model.launch import Launch
from gridmagic.model.library import Runner
from gridmagic.model.premises import Premises

MAX_KEYS = 4096
"""How many configurations are remembered; a loop of ever new ones must not fill the memory."""
MAX_PER_KEY = 3
"""How many kinds of arguments may take turns in one configuration."""


@dataclass(slots=True)
class Verdict:
    """What to do with the repeats of a launch, for as long as its premises hold."""

    run: Runner | None
    """``None`` to launch nothing."""
    entry: Launch
    """Where to count them."""
    premises: Premises
    kernel: Kernel
    code: CodeType
    """The launching code, kept alive because its ``id`` is part of the key."""
    number_types: object
    """Those of the grid and the block, since a key takes 4.0 for 4."""

    def holds_in(self, frame: FrameType) -> bool:
        """Whether the variables that a skipped launch was judged by are as they were."""
        try:
            for test in self.premises.frame_tests:
                if not test(frame):
                    return False
        except Exception:  # A variable is no longer of the kind that a premise reads.
            return False
        return True


class VerdictCache:
    """Verdicts by *setting*, which is a call site, kernel, block and shared memory, and by grid."""

    def __init__(self) -> None:
        self.latest: dict[Hashable, Verdict] = {}
        """The last verdict for each call site and request, which the fast path tries first."""
        self._verdicts: dict[Hashable, tuple[Verdict, ...]] = {}

    def find(
        self, setting: Hashable, grid: Hashable, frame: FrameType, args: Sequence[Any]
    ) -> Verdict | None:
        """Return a verdict on this very grid whose premises still hold."""
        for verdict in self._verdicts.get((setting, grid), ()):
            if verdict.premises.hold(args) and verdict.holds_in(frame):
                return verdict
        return None

    def find_similar(self, setting: Hashable, grid: Dim3, args: Sequence[Any]) -> Verdict | None:
        """Return a verdict on another grid whose premises hold for this one too."""
        for verdict in self._verdicts.get(setting, ()):
            if verdict.premises.hold(args, grid):
                return verdict
        return None

    def add(self, setting: Hashable, grid: Hashable, verdict: Verdict) -> None:
        if len(self._verdicts) >= MAX_KEYS:
            self.clear()
        for key in ((setting, grid), setting) if verdict.premises.any_grid else ((setting, grid),):
            others = (one for one in self._verdicts.get(key, ()) if not _replaces(verdict, one))
            self._verdicts[key] = (verdict, *others)[:MAX_PER_KEY]

    def keep_at_hand(self, key: Hashable, verdict: Verdict) -> None:
        if len(self.latest) >= MAX_KEYS:
            self.latest.clear()
        self.latest[key] = verdict

    def clear(self) -> None:
        self._verdicts.clear()
        self.latest.clear()


def _replaces(new: Verdict, old: Verdict) -> bool:
    """Whether one verdict was extended from the other, and so serves wherever that did."""
    return new.premises.readings is old.premises.readings
