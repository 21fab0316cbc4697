"""Prepare the guarded launch of a Numba kernel."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from numba.cuda.cudadrv.driver import _stream_handle

from gridmagic.engine.places import unravel
from gridmagic.engine.strays import Stray
from gridmagic.languages.ptx.guard import record
from gridmagic.libraries.guarded.flight import (
    BusyError,
    Flight,
    LoadedCopy,
    loading,
    require_guardable,
)
from gridmagic.libraries.numba.guard.copy import guarded
from gridmagic.libraries.numba.guard.reporter import Reporter
from gridmagic.libraries.numba.kernel import function_of
from gridmagic.model.call import Call
from gridmagic.model.dimensions import Dim3
from gridmagic.model.guard import Guard, UnguardedError

_BUILT = "_gridmagic_guarded"
"""The attribute of an overload that keeps its copies, so that they are freed together."""


@dataclass(frozen=True)
class _NumbaCopy:
    kernel: Any
    reporter: Reporter
    copy: LoadedCopy


def prepared(
    overload: Any, config: Any, args: Sequence[Any], call: Call, keep_going: bool
) -> Guard:
    handle = _stream_handle(config.stream)
    stream = int(getattr(handle, "value", handle) or 0)
    require_guardable(call, stream)
    if getattr(config, "pre_launch_callbacks", None):
        raise UnguardedError("the launch has callbacks, which expect the original")
    copies, key = vars(overload).setdefault(_BUILT, {}), (function_of(overload), keep_going)
    if key not in copies:
        try:
            copies[key] = _build(overload, keep_going)
        except BusyError:
            raise
        except UnguardedError as reason:
            copies[key] = str(reason)
    if isinstance(built := copies[key], str):
        raise UnguardedError(built)
    geometry = config.griddim, config.blockdim, config.stream, config.sharedmem
    start = partial(built.kernel.launch, args, *geometry)
    read = partial(strays_in, built.reporter, call.grid, call.block, call.shared_mem)
    return Flight(built.copy, call, stream, start, read)


def strays_in(
    reporter: Reporter, grid: Dim3, block: Dim3, shared_mem: int, data: bytes
) -> Iterator[Stray]:
    """Read a record."""
    for slot, site in reporter.sites:
        if sighting := slot.read(data):
            threads = unravel(sighting.block, grid), unravel(sighting.thread, block)
            stray = site.stray(sighting.numbers, *threads)
            is_dynamic = site.array in reporter.dynamic or (reporter.dynamic and 0 in stray.shape)
            yield replace(stray, dynamic_size=shared_mem) if is_dynamic else stray


def _build(overload: Any, keep_going: bool) -> _NumbaCopy:
    waits = overload.cooperative or record.threads_may_wait(overload._codelibrary.get_asm_str())
    reporter = Reporter(carries_on=keep_going or waits)
    kernel = guarded(overload, reporter)
    kernel._codelibrary.get_cubin()
    with loading():
        kernel.bind()
    copy = LoadedCopy(function_of(kernel), function_of(overload), waits, reporter.gaps)
    return _NumbaCopy(kernel, reporter, copy)
