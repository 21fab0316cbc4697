"""``printf``."""

from __future__ import annotations

import ctypes
import math
import re
import struct
from typing import TYPE_CHECKING

from gridmagic.engine.machine import STATE
from gridmagic.engine.program import Site
from gridmagic.engine.ptx.addresses import rounded_up
from gridmagic.engine.run import Run

if TYPE_CHECKING:
    from gridmagic.engine.ptx.compiler.unit import Unit

_MAX_LENGTH = 2**20
"""Of a string or a field. A GPU's whole buffer for printing is of this size."""
_CONVERSION = re.compile(
    rb"%(?P<flags>[-+ #0]*)(?P<width>\*|\d*)(?:\.(?P<precision>\*|\d*))?"
    rb"(?P<length>hh|h|ll|l|z|j|t)?(?P<kind>[diuoxXcpeEfFgGaAs%])"
)
_INTEGERS = {None: "i", b"h": "h", b"hh": "b"}


def printf(unit: Unit, site: Site, run: Run, template: int, values: int) -> str:
    """Return what a call prints. A conversion that has no value is printed as it stands."""
    data, offset, count = read(unit, values), 0, 0

    def take(code: str) -> int | float:
        nonlocal offset, count
        size = max(4, struct.calcsize(code))
        start = rounded_up(offset, size)
        offset, count = start + size, count + 1
        return struct.unpack_from(code, data, start)[0]  # type: ignore[no-any-return]

    def convert(found: re.Match[bytes]) -> bytes:
        flags, kind = found["flags"], found["kind"]
        if kind == b"%":
            return kind
        try:
            width, precision = (
                int(take("i") if part == b"*" else part or 0) if part is not None else -1
                for part in found.group("width", "precision")
            )
            code = _INTEGERS.get(found["length"], "q")
            codes = {b"di": code, b"uoxX": code.upper(), b"c": "B", b"ps": "Q"}
            value = take(next((codes[kinds] for kinds in codes if kind in kinds), "d"))
        except struct.error:
            return found[0]
        flags += b"-" * (width < 0)
        limits = min(abs(width), _MAX_LENGTH), min(precision, _MAX_LENGTH)
        if kind == b"s":
            return _padded(
                string(unit, int(value))[: None if precision < 0 else precision], flags, limits[0]
            )
        return _formatted(value, kind, flags, *limits)

    text = _CONVERSION.sub(convert, string(unit, template))
    STATE.result = count
    return text.decode(errors="replace")


def string(unit: Unit, address: int) -> bytes:
    return read(unit, address).partition(b"\0")[0] if address else b"(null)"


def read(unit: Unit, address: int) -> bytes:
    """Return the bytes from one of the running kernel's addresses on, as far as its array goes."""
    size = ctypes.c_uint64()
    host = unit.locate(address, ctypes.byref(size))
    return ctypes.string_at(host, min(size.value, _MAX_LENGTH)) if size.value else b""


def _formatted(value: float, kind: bytes, flags: bytes, width: int, precision: int) -> bytes:
    """Format a number by Python's ``%``, but as C does where the two differ."""
    if kind == b"p":
        return _padded(b"%#x" % int(value) if value else b"(nil)", flags, width)
    if kind in b"aA":
        text = re.sub(r"\.?0*p", "p", float(value).hex()).encode()
        return _padded(text.upper() if kind == b"A" else text, flags, width)
    if not math.isfinite(value) or (kind in b"diuoxX" and precision >= 0):
        flags = flags.replace(b"0", b"")
    if kind in b"uoxX":
        flags = flags.translate(None, b"+ #" if not value else b"+ ")
    digits = b".%d" % precision if precision >= 0 else b""
    if kind == b"o" and b"#" in flags:
        return _padded(b"0%o" % int(value), flags, width)
    return (b"%" + flags + (b"%d" % width if width else b"") + digits + kind) % value


def _padded(text: bytes, flags: bytes, width: int) -> bytes:
    return text.ljust(width) if b"-" in flags else text.rjust(width)
