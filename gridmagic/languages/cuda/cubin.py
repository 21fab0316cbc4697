"""Read what a kernel needs from its machine code, where there is no driver to ask.

A cubin is an ELF file. The compiler's notes on it are lists of attributes in ``.nv.info``
sections: one for the module, and one for each function.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

_MAX_THREADS, _REGISTER_COUNT = 0x05, 0x2F
_HAS_PAYLOAD = 4


class Usage(NamedTuple):
    registers: int
    static_shared: int
    launch_bound: int | None
    """The most threads that ``__launch_bounds__`` allows in a block."""


def usage(cubin: bytes, symbol: str) -> Usage:
    """Return one kernel's needs. Raises ``LookupError`` if the file has no such kernel."""
    sections = dict(_sections(cubin))
    if (code := sections.get(f".text.{symbol}")) is None:
        raise LookupError(f"the file has no kernel named {symbol}")
    counts = dict(_attributes(cubin, sections[".nv.info"], _REGISTER_COUNT, "<II"))
    bounds = _attributes(cubin, sections[f".nv.info.{symbol}"], _MAX_THREADS, "<III")
    shared = sections[name].size if (name := f".nv.shared.{symbol}") in sections else 0
    if shared and any(name.startswith(".nv.shared.reserved") for name in sections):
        shared -= 1024  # From sm_90 on, the section starts with what the system reserves.
    bound = next((x * y * z for x, y, z in bounds), None)
    return Usage(counts[code.info & 0xFFFFFF], shared, bound)


class _Section(NamedTuple):
    name: int
    start: int
    size: int
    info: int
    """For a function's code, the low bits are the number of its symbol."""


def _sections(cubin: bytes) -> Iterator[tuple[str, _Section]]:
    table, entry_size, count, names = struct.unpack_from("<40xQ10xHHH", cubin)
    sections = [
        _Section(*struct.unpack_from("<I20xQQ4xI", cubin, table + number * entry_size))
        for number in range(count)
    ]
    for section in sections:
        start = sections[names].start + section.name
        yield cubin[start : cubin.index(b"\0", start)].decode(), section


def _attributes(cubin: bytes, section: _Section, wanted: int, layout: str) -> Iterator[Any]:
    at = section.start
    while at < section.start + section.size:
        form, attribute, size = struct.unpack_from("<BBH", cubin, at)
        if attribute == wanted:
            yield struct.unpack_from(layout, cubin, at + 4)
        at += 4 + (size if form == _HAS_PAYLOAD else 0)
