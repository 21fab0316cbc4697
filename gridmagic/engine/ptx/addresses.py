"""The addresses that a kernel sees, and the buffer that tells it where they are on the host.

A kernel sees an array at the address that it has for the user, even while it runs on a copy, so
pointers that are stored in memory stay true. Each origin of pointers has a number. *Near* origins
belong to the running thread, its block or the launch: each has a slot in a window that no host
memory lies in, and outside generic addresses the window's start is left off. *Far* origins are
global memory, and each has a row in the buffer.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable

from gridmagic.languages.ptx.syntax import BITS, Module, Storage

WINDOW = 1 << 62
SLOT_BITS = 20
NEAR_SPACES = frozenset({"shared", "local", "param"})
FUNCTIONS = 1 << 61
"""A function's address is this plus its position in the module."""

LOCAL, PARAMETERS, FIRST_SHARED = 1, 2, 3
FAR = 1 << 31 - SLOT_BITS
NOWHERE, GRID_BARRIER, FIRST_VARIABLE = range(FAR, FAR + 3)
"""``GRID_BARRIER`` is the memory that the driver gives a cooperative launch to synchronise in."""

HEADER = struct.Struct("4q")
ROWS, SEARCHED, CLOCK, ON_GPU = 0, 8, 16, 24
"""Where the header holds the number of rows, the number listed for searching, the clock, and
whether the addresses are a GPU's."""
ROW = struct.Struct("3Q")
"""The first address, the size, and where that memory is on the host."""


class Layout:
    """The buffer: a header, the parameters, the rows, and row numbers in order of address."""

    def __init__(self, module: Module) -> None:
        far = (one for one in module.variables if one.space in ("global", "const"))
        self.variables = {one: number for number, one in enumerate(far, FIRST_VARIABLE)}
        self.first_pointer = FIRST_VARIABLE + len(self.variables)
        """The number of the first parameter that is given an array."""
        self.offsets: dict[Storage, int] = {}
        """Of each kernel parameter, from the end of the header."""
        self.parameters_size = 0
        for function in module.functions:
            if function.is_entry:
                offsets, size = packed(function.parameters)
                self.offsets |= offsets
                self.parameters_size = max(self.parameters_size, size)
        self.rows_offset = HEADER.size + self.parameters_size
        self.functions = {one.name: FUNCTIONS + i for i, one in enumerate(module.functions)}
        self.functions |= {alias: self.functions[name] for alias, name in module.aliases.items()}


def slot(number: int) -> int:
    """Return where a near origin starts in the window."""
    return number << SLOT_BITS


def packed(items: Iterable[Storage], *, tagged: bool = False) -> tuple[dict[Storage, int], int]:
    """Place things one after another, and return their offsets and a size that is aligned.

    If ``tagged``, each parameter is followed by room for the tags of the pointers in it.
    """
    offsets, size, widest = {}, 0, 16
    for item in items:
        alignment = max(item.alignment or 1, item.lanes * BITS[item.type] // 8, 8)
        widest = max(widest, alignment)
        offsets[item] = rounded_up(size, alignment)
        size = offsets[item] + (tagged_size(item) if tagged else item.size)
    return offsets, rounded_up(size, widest)


def tagged_size(item: Storage) -> int:
    return 2 * rounded_up(item.size, 8) if item.space == "param" else item.size


def rounded_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple
