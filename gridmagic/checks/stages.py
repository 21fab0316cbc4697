"""The order of the checks. A stage runs only if those before it found no error."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from gridmagic.checks import (
    aliasing,
    arguments,
    block,
    compilation,
    coverage,
    dimensions,
    dynamic_shared,
    empty,
    grid,
    overflow,
    overrun,
    resources,
    stale,
)
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.finding import Finding
from gridmagic.model.judgement import Judgement
from gridmagic.model.options import Options

Check = Callable[[Call, Device], Iterable[Finding]]

FORM: tuple[Check, ...] = (dimensions.dimensions,)
"""Whether the grid and block are well formed. Empty launches are settled after this stage."""

LIMITS: tuple[Check, ...] = (grid.grid_limits, block.block_limits, resources.dynamic_shared_memory)
"""What the numbers alone settle, before anything is compiled."""

ARGUMENTS: tuple[Check, ...] = (arguments.argument_list,)
"""Whether the arguments suit the kernel's parameters."""

COMPILATION: tuple[Check, ...] = (compilation.compilation,)
"""Whether the kernel compiles for those arguments."""

KERNEL: tuple[Check, ...] = (
    resources.threads_per_block,
    resources.shared_memory,
    dynamic_shared.missing_shared_memory,
    dynamic_shared.overlapping_shared_arrays,
    resources.cooperative_grid,
    aliasing.aliased_arguments,
    stale.stale_globals,
    coverage.coverage,
    overrun.spare_threads,
    overflow.index_overflow,
)
"""What takes the kernel's body or ``call.resources``."""


def judge(call: Call, device: Device, options: Options) -> Judgement:
    """Put a launch through the checks. This runs nothing, and a fault in a check is a remark."""
    judgement = Judgement(options)

    def passes(stage: Iterable[Check]) -> bool:
        for check in stage:
            call.premises.complete &= hasattr(check, "notes_premises")
            with judgement.checking(check.__name__.replace("_", " ")):
                judgement.add(check(call, device))
        return not judgement.errors

    call.dry_run = options.dry_run
    if not passes(FORM):
        return judgement
    if emptiness := empty.judge(call, options.empty):
        judgement.add([emptiness.finding])
        judgement.skips = not judgement.errors and not emptiness.left_to_library
    elif passes(LIMITS) and passes(ARGUMENTS) and passes(COMPILATION):
        with judgement.checking("resources"):
            call.resources = call.kernel.resources(call, device)
        passes(KERNEL)
    return judgement
