"""A traced launch as figures: a map of each array, and the sectors that one warp fetches."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from typing import Any

from gridmagic.model.wording import counted
from gridmagic.views.figure import WIDTH, Box, Figure, Lattice
from gridmagic.views.levels import leaves_uncovered

MAX_MAPS, MAX_REQUESTS = 6, 6

_READ, _WRITTEN, _CONFLICT, _UNTOUCHED = 1, 2, 4, 8
"""The bits of a map's digits."""
_SECTOR = 32
_THINNEST = {"work": 0, "written": 0, "updated": 0, "idle": 2, "missed": 4, "fault": 4}
"""The least thickness of each colour, in the order of painting: faults last."""


def figures(launch: dict[str, Any]) -> list[Figure]:
    """Draw the trace of one launch of a report's JSON data, if it has one."""
    if not (trace := launch["trace"]):
        return []
    arrays = [array for array in trace["arrays"] if all(array["shape"])][:MAX_MAPS]
    maps = [_map(array, leaves_uncovered(launch, array["name"])) for array in arrays]
    warp = trace["sample"] and trace["sample"]["warp"]
    return [_requests(warp, trace["arrays"]), *maps] if warp and warp["requests"] else maps


def _map(array: dict[str, Any], uncovered: bool) -> Figure:
    counts, shape = array["elements"], " x ".join(f"{size:,}" for size in array["shape"])
    untouched = "missed" if uncovered and counts["written"] else "idle"
    rows, columns = array["map"]["extent"]
    figure = Figure(f"{array['name']}: {array['space']} memory, {shape or 1}")
    # A power of two, so that a warp's share of a line starts at the edge of a row.
    lattice = Lattice(figure, columns, rows, wrap=max(32, 2 ** (columns.bit_length() // 2 + 1)))
    patches = _patches(array["map"], untouched)
    for colour, thinnest in _THINNEST.items():
        for box in patches[colour]:
            lattice.fill(box, colour, thinnest)
    lattice.rule()

    both = counts["read"] + counts["written"] + counts["untouched"] - math.prod(array["shape"])
    for count, meaning, colour in [
        (counts["read"] - both, "read", "work"),
        (counts["written"] - both, "written", "written"),
        (both, "read and written", "updated"),
        (counts["conflict"], "in conflict", "fault"),
        (counts["untouched"], "missed" if untouched == "missed" else "untouched", untouched),
    ]:
        if count and (patches[colour] or count > counts["conflict"]):
            figure.write(f"{count:,} {meaning}", colour)
    return figure


def _patches(array_map: dict[str, Any], untouched: str) -> dict[str, list[Box]]:
    """Turn a map into boxes of each colour, joining the neighbours in a row that look alike."""
    (down, across), (height, width) = array_map["cell"], array_map["extent"]
    colours = {f"{state:x}": _colour(state, untouched) for state in range(16)}
    patches: dict[str, list[Box]] = {colour: [] for colour in _THINNEST}
    columns = array_map["cols"]
    for row in range(array_map["rows"]):
        digits, left = array_map["states"][row * columns : (row + 1) * columns], 0
        for colour, run in itertools.groupby(digits, colours.__getitem__):
            right = min(left + across * len(list(run)), width)
            patches[colour].append((left, row * down, right, min((row + 1) * down, height)))
            left = right
    return patches


def _colour(state: int, untouched: str) -> str:
    if state & _CONFLICT:
        return "fault"
    if state & _UNTOUCHED:
        return untouched
    return {_WRITTEN: "written", _READ | _WRITTEN: "updated"}.get(state, "work")


def _requests(warp: dict[str, Any], arrays: list[dict[str, Any]]) -> Figure:
    """Show each kind of request that the warp makes; the turns of a loop are alike."""
    kinds: dict[str, dict[str, Any]] = {}
    for request in warp["requests"]:
        name = arrays[request["array"]]["name"]
        words = f"line {request['line']}, {request['op']} {name}: {_verdict(request)}"
        kinds.setdefault(words, request)
    figure = Figure(f"Warp {warp['warp']}: a box is a sector of {_SECTOR} bytes")
    for words, request in itertools.islice(kinds.items(), MAX_REQUESTS):
        figure.write(words)
        if request["sectors"] is not None:
            _sectors(figure, request, arrays[request["array"]]["itemsize"])
    if len(kinds) > MAX_REQUESTS:
        figure.write(f"... and {len(kinds) - MAX_REQUESTS:,} more")
    return figure


def _verdict(request: dict[str, Any]) -> str:
    sectors, ideal, ways = request["sectors"], request["ideal"], request["bank_ways"]
    if sectors is None:
        return f"{ways}-way bank conflict" if ways > 1 else "no bank conflict"
    fetched = counted(sectors, "sector")
    return f"{fetched} where {ideal} would do" if sectors > ideal else f"{fetched}, coalesced"


def _sectors(figure: Figure, request: dict[str, Any], itemsize: int) -> None:
    """Draw a box for each sector that is fetched, filled as far as the warp uses it."""
    used = Counter(offset // _SECTOR for offset in set(request["offsets"]) - {None})
    pitch, top = min(WIDTH / len(used), 26), figure.height
    for place, (_, elements) in enumerate(sorted(used.items())):
        left, width = place * pitch, pitch - 1.5
        figure.paint((left, top, left + width, top + 10), "idle")
        share = min(elements * itemsize / _SECTOR, 1)
        figure.paint((left, top, left + width * share, top + 10), "moved")
    figure.height += 14
