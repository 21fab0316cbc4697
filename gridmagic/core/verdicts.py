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
    pattern: Launch
    """What the entry of another grid is made from."""

    def for_entry(self, entry: Launch, grid: Dim3 | None) -> Verdict:
        """Return the same verdict for another entry; with its grid, one that may be filed."""
        premises = self.premises.for_grid(grid) if grid else self.premises
        return Verdict(
            self.run, entry, premises, self.kernel, self.code, self.number_types, self.pattern
        )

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

    def add(
        self, setting: Hashable, grid: Hashable, verdict: Verdict, *, for_similar: bool
    ) -> None:
        """File a verdict. ``for_similar`` says whether other grids are to find it too."""
        verdicts, key = self._verdicts, (setting, grid)
        if len(verdicts) >= MAX_KEYS:
            self.clear()
        verdicts[key] = (verdict, *verdicts.get(key, ()))[:MAX_PER_KEY]
        if for_similar:
            verdicts[setting] = (verdict, *verdicts.get(setting, ()))[:MAX_PER_KEY]

    def keep_at_hand(self, key: Hashable, verdict: Verdict) -> None:
        if verdict.run and verdict.premises.frame_tests:  # The fast path would not test those.
            return
        if len(self.latest) >= MAX_KEYS:
            self.latest.clear()
        self.latest[key] = verdict

    def clear(self) -> None:
        self._verdicts.clear()
        self.latest.clear()
