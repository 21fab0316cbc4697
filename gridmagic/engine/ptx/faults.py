"""What Python does when a running kernel has gone wrong."""

from __future__ import annotations

import ctypes
import math
from typing import TYPE_CHECKING, NoReturn

from gridmagic.engine.arguments import Array
from gridmagic.engine.machine import STATE
from gridmagic.engine.places import unravel
from gridmagic.engine.program import Site
from gridmagic.engine.ptx import addresses, printing
from gridmagic.engine.ptx.arguments import Row
from gridmagic.engine.ptx.errors import KernelTrapError, UnfollowedPointerError
from gridmagic.engine.run import Run
from gridmagic.languages.ptx.origins import number_of
from gridmagic.model.wording import counted

if TYPE_CHECKING:
    from gridmagic.engine.ptx.compiler.unit import Unit

_NEARBY = 1 << 16
"""A pointer of unknown origin is taken to belong to an array that ends this close before it."""


def report(unit: Unit, site: Site, run: Run, address: int, size: int, number: int, tag: int) -> str:
    """Describe an access that is outside the origin with this number, or is misaligned."""
    array, known = _origin(unit, run, number), number_of(tag) is not None or number < addresses.FAR
    offset = (address - (array.address if array else 0) + 2**63) % 2**64 - 2**63
    length = math.prod(array.shape) * array.dtype.itemsize if array else 0
    advice = ""
    if not known and not 0 <= offset <= length - size and _is_on_gpu():
        raise UnfollowedPointerError(
            f"{site.where} follows a pointer to memory that is no argument"
        )
    if number == addresses.LOCAL and not address % size:
        fault = "An index is outside this thread's local arrays."
    elif array is None or not (known or -_NEARBY < offset < length + _NEARBY):
        fault, advice = _wild(address, size, number)
    elif address % size and 0 <= offset <= length - size:
        fault = f"An access of {size} bytes at byte {offset:,} of {array.name} is misaligned."
        advice = f"Its address has to be a multiple of {size}: check the cast of the pointer."
    else:
        count, itemsize = math.prod(array.shape), array.dtype.itemsize
        index = offset // itemsize if offset < 0 else max(offset // itemsize, count)
        run.strayed(site, array.name, (index,), (count,), flat=True)
        return ""
    run.strayed(site, array.name if array and known else "", (), (), fault=fault, advice=advice)
    return ""


def trap(site: Site, run: Run) -> NoReturn:
    raise KernelTrapError(f"{_thread(run)} traps at {site.where}.", assertion=False)


def bad_function(site: Site, run: Run) -> NoReturn:
    message = f"{_thread(run)} calls through a pointer that leads to no such function"
    raise KernelTrapError(f"{message}, at {site.where}.", assertion=False)


def failed_assert(unit: Unit, site: Site, run: Run, condition: int) -> NoReturn:
    text = printing.string(unit, condition).decode(errors="replace")
    message = f"{_thread(run)}: Assertion `{text}` failed, at {site.where}."
    raise KernelTrapError(message, assertion=True)


def too_deep(limit: int, site: Site, run: Run) -> NoReturn:
    raise RecursionError(f"{site.where} recurses more than {limit:,} deep")


def _wild(address: int, size: int, number: int) -> tuple[str, str]:
    if number == addresses.PARAMETERS:
        return "An index is outside a struct that is passed by value.", ""
    if address % size and number < addresses.FAR:
        return f"An access of {size} bytes to a local array is misaligned.", ""
    if address < _NEARBY:
        return "A null pointer is followed.", "Check what was passed or stored for it."
    return (
        f"An access of {counted(size, 'byte')} at {address:#x} is in no array.",
        "Its pointer may be unset, or that of an array which has been freed, or of host memory.",
    )


def _origin(unit: Unit, run: Run, number: int) -> Array | None:
    """Return the array that an origin is, at the address which the kernel sees."""
    if declared := unit.shared.get(number):
        shape = declared.shape or (run.job.dynamic_size // declared.dtype.itemsize,)
        address = addresses.WINDOW + addresses.slot(number)
        return Array(declared.name, address, shape, (), declared.dtype)
    return next((row.named for row in _rows(run) if row.number == number), None)


def _is_on_gpu() -> bool:
    return bool(ctypes.c_int64.from_address(STATE.arguments + addresses.ON_GPU).value)


def _rows(run: Run) -> list[Row]:
    packers = (leaf[0] for leaf in run.job.arguments.leaves if not isinstance(leaf, bytes))
    return [packer for packer in packers if isinstance(packer, Row)]


def _thread(run: Run) -> str:
    block, thread = unravel(STATE.block, run.job.logical_grid), unravel(STATE.thread, run.job.block)
    return f"Thread {thread} of block {block}"
