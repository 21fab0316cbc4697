"""Prepare the guarded launch of a kernel of cuda.core."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import Any

from gridmagic.languages.ptx.guard.transform import GuardedPtx
from gridmagic.libraries.cpp import fusing
from gridmagic.libraries.cpp.program import CppProgram
from gridmagic.libraries.cuda_core import loading
from gridmagic.libraries.cuda_core.addresses import array_of
from gridmagic.libraries.cuda_core.fusion import FusedCoreKernel
from gridmagic.libraries.cuda_core.kernel import NO_SOURCE, CoreKernel
from gridmagic.libraries.guarded import flight, raw
from gridmagic.libraries.guarded.arrays import reach_of
from gridmagic.libraries.guarded.flight import LoadedCopy
from gridmagic.model.call import Call
from gridmagic.model.guard import Guard, UnguardedError
from gridmagic.system import driver


def prepared(kernel: CoreKernel, call: Call, keep_going: bool) -> Guard:
    if kernel.program is None or kernel.in_clusters:
        raise UnguardedError("its blocks run in clusters" if kernel.in_clusters else NO_SOURCE)
    stream = loading.stream_handle(call.stream)
    flight.require_guardable(call, stream)
    for value in call.args:  # What cuda.core would refuse is left to it.
        loading.as_bytes(value)
    program: CppProgram = kernel.program
    name, original = kernel.name, kernel.function
    grid: tuple[int, ...] = call.grid
    added: list[Any] = []
    if isinstance(kernel, FusedCoreKernel):
        (grid, *added), *others = fusing.launches(call.grid)
        if others:
            raise UnguardedError("the fused grid takes several launches")
        fused = kernel.launcher
        fused.catch_up(call.args, call.shared_mem, stream)
        program, name, original = fused.rewrite.program, fused.rewrite.name, fused.entry
    arrays = {
        len(added) + position: reach_of(call.arguments[position].name, array)
        for position, array in enumerate(map(array_of, call.args))
        if array is not None
    }
    ptx, copy = _build(program, name, original, tuple(arrays), keep_going, kernel.cooperative)
    args = [*added, *call.args]
    given = grid, call.block, args, call.shared_mem, stream, kernel.cooperative
    launch = partial(loading.launch, copy.function, *given)
    return raw.flight(ptx, kernel.program.code, copy, call, stream, arrays, launch)


@lru_cache(maxsize=256)
def _build(
    program: CppProgram,
    name: str,
    original: int,
    arrays: tuple[int, ...],
    keep_going: bool,
    cooperative: bool,
) -> tuple[GuardedPtx, LoadedCopy]:
    ptx, symbol = raw.guarded_ptx(program, name, arrays, keep_going)
    image = raw.assembled(ptx.text, driver.default_device().compute_capability)
    with flight.loading():
        function = loading.load(image, symbol)
    return ptx, raw.loaded(ptx, function, original, cooperative)
