"""What one block does to its shared memory between two barriers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gridmagic.engine.run import Run
from gridmagic.engine.scheduler import WARP
from gridmagic.engine.tracing import requests
from gridmagic.engine.tracing.log import LoggedAccess, Watch
from gridmagic.engine.tracing.requests import Request

MAX_ACCESSES = 2**16
"""Enough for a phase of a matrix product with tiles of 32 x 32."""


def watch(run: Run, block: int, phase: int) -> Watch:
    start = run.shared_addresses.start + block % run.resident_blocks * run.shared_size
    return Watch(MAX_ACCESSES, block, addresses=range(start, start + run.shared_size), phase=phase)


def statements(accesses: Sequence[LoggedAccess]) -> list[dict[str, Any]]:
    """Return, for each place in the kernel, which threads touch which elements there."""
    places: dict[object, list[Request]] = {}
    for request in requests.grouped(accesses):
        places.setdefault((request[0].site, request[0].array, request[0].op), []).append(request)
    return sorted(map(_statement, places.values()), key=lambda statement: statement["line"])


def _statement(made: Sequence[Request]) -> dict[str, Any]:
    worst = max(made, key=requests.bank_ways)
    pairs = dict.fromkeys((each.thread, each.element) for request in made for each in request)
    return {
        "phase": worst[0].phase,
        "op": worst[0].op,
        "line": worst[0].site.line,
        "array": worst[0].array,
        "threads": [thread for thread, _ in pairs],
        "elements": [element for _, element in pairs],
        "bank_ways": requests.bank_ways(worst),
        "warp": worst[0].thread // WARP,
        "banks": requests.bank_words(worst),
    }
