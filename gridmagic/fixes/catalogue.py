"""Which fixes are proposed for which finding. To add one, write its function and list it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from gridmagic.fixes import arguments, block, grid, guard, overflow, race, shared_memory
from gridmagic.fixes.proposal import Proposal
from gridmagic.fixes.scene import Scene
from gridmagic.model.finding import Code, Finding

Proposer = Callable[[Scene, Finding], Iterator[Proposal]]
"""Yields ways to make one kind of fix, the best first. The first to pass its trial is offered."""

PROPOSERS: dict[Code, tuple[Proposer, ...]] = {
    "empty-grid": (grid.round_up,),
    "bad-dimension": (grid.round_up,),
    "uncovered": (grid.round_up, grid.swap_axes),
    "swapped-config": (grid.swap_with_block,),
    "grid-limit": (block.use_advised_block,),
    "block-limit": (block.use_advised_block,),
    "kernel-resources": (block.use_advised_block,),
    "argument-type": (arguments.cast,),
    "argument-layout": (arguments.make_contiguous,),
    "shared-memory": (shared_memory.opt_in, shared_memory.ask_for_it),
    "index-overflow": (overflow.widen,),
    "out-of-bounds": (grid.swap_axes, shared_memory.ask_for_it, guard.add_guard),
    "race": (race.use_atomic, race.add_barrier),
}
