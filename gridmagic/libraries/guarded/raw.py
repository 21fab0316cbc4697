"""Guard a kernel that takes bare pointers, given its PTX. It serves any launcher of CUDA C++."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gridmagic.engine.places import unravel
from gridmagic.engine.strays import Stray
from gridmagic.languages.cuda.arrays import declared
from gridmagic.languages.cuda.compilers import FILE
from gridmagic.languages.ptx.guard.plan import TABLE, Origin
from gridmagic.languages.ptx.guard.transform import GuardedPtx, guarded
from gridmagic.languages.ptx.syntax import BITS, Instruction
from gridmagic.languages.ptx.variables import source_name
from gridmagic.libraries.guarded.arrays import Reach
from gridmagic.libraries.guarded.flight import Flight, LoadedCopy, or_the_original
from gridmagic.model.call import Call
from gridmagic.model.dimensions import Dim3
from gridmagic.model.finding import Culprit
from gridmagic.model.guard import UnguardedError
from gridmagic.system import driver, streams

_ASSEMBLER_OPTIONS = re.compile(r"-G$|--device-debug|-Xptxas|--ptxas-options|--?dlto|-Ofc|--Ofast")
"""Options that decide what is made of the PTX, and so what a kernel computes."""
_LOCAL_FAULT = "An index is outside this thread's local arrays."


def guarded_ptx(
    program: Any, name: str, arrays: Collection[int], keep_going: bool
) -> tuple[GuardedPtx, str]:
    """Compile a program with line numbers and guard one kernel. Return its symbol too."""
    if option := next(filter(_ASSEMBLER_OPTIONS.match, program.options), None):
        raise UnguardedError(f"a copy cannot be compiled with {option}")
    with_lines = replace(program, options=(*program.options, "-lineinfo"))
    compiled = with_lines.ptx(driver.default_device().compute_capability)
    symbol = compiled.symbol(name)
    return guarded(compiled.text, symbol, arrays, keep_going), symbol


def assembled(code: str, compute_capability: tuple[int, int]) -> bytes:
    """Return what to load. The driver takes PTX too, but none from a toolkit newer than itself."""
    text = code.encode().rstrip(b"\0")
    with suppress(ImportError, RuntimeError):  # Either the bindings or the library is missing.
        from cuda.bindings import nvjitlink

        linker = nvjitlink.create(1, ["-arch=sm_{}{}".format(*compute_capability)])
        try:
            nvjitlink.add_data(linker, nvjitlink.InputType.PTX, text, len(text), "guarded")
            nvjitlink.complete(linker)
            cubin = bytearray(nvjitlink.get_linked_cubin_size(linker))
            nvjitlink.get_linked_cubin(linker, cubin)
            return bytes(cubin)
        finally:
            nvjitlink.destroy(linker)
    return text


def loaded(ptx: GuardedPtx, function: int, original: int, cooperative: bool) -> LoadedCopy:
    lines = (_place(ptx, instruction)[1] for instruction in ptx.plan.untested)
    gaps = [f"an access at line {line} that cannot be traced to an array" for line in lines]
    return LoadedCopy(function, original, cooperative or ptx.threads_may_wait, gaps)


def flight(
    ptx: GuardedPtx,
    source: str,
    copy: LoadedCopy,
    call: Call,
    stream: int,
    arrays: Mapping[int, Reach],
    launch: Callable[[], object],
) -> Flight:
    """Prepare a launch, given what each array among the kernel's parameters may reach."""
    variable = partial(_variable, copy.original)
    reaches = reaches_of(ptx, arrays, variable, call.shared_mem)
    table = ptx.plan.table({number: reach.addresses for number, reach in reaches.items()})
    table_memory = driver.variable(copy.function, TABLE)
    constants = [
        (_variable(copy.function, each.symbol), variable(each.symbol)) for each in ptx.constants
    ]

    @or_the_original()
    def start() -> None:
        streams.upload(table_memory, table, stream)
        for own, original in constants:
            streams.copy(own, original, stream)
        launch()

    read = partial(strays_in, ptx, source, reaches, call.grid, call.block)
    return Flight(copy, call, stream, start, read)


def reaches_of(
    ptx: GuardedPtx, arrays: Mapping[int, Reach], variable: Callable[[str], range], shared_mem: int
) -> dict[int, Reach]:
    """Describe each origin, by its number."""

    def reach(origin: Origin) -> Reach:
        if origin.position is not None:
            return arrays[origin.position]
        name = source_name(origin.storage.name)
        size = shared_mem if origin.is_dynamic else origin.storage.size
        addresses = variable(origin.storage.name) if origin.from_host else range(size)
        return Reach(name, addresses, addresses)

    return {origin.number: reach(origin) for origin in ptx.plan.origins}


def strays_in(
    ptx: GuardedPtx, source: str, reaches: Mapping[int, Reach], grid: Dim3, block: Dim3, data: bytes
) -> Iterator[Stray]:
    """Read a record."""
    for test in ptx.plan.tests:
        if not (sighting := test.slot.read(data)):
            continue
        number, distance = sighting.numbers
        origin, reach = ptx.plan.origins[number], reaches[number]
        access = test.first_outside(distance, len(reach.addresses))
        threads = unravel(sighting.block, grid), unravel(sighting.thread, block)
        file, line = _place(ptx, access.instruction)
        lines = re.split(r"\r\n?|\n", source) if file == FILE else []
        quoted = "".join(lines[line - 1 : line]).strip()
        if origin.space == "local":
            yield Stray("", (), Culprit(*threads, file, line), fault=_LOCAL_FAULT, source=quoted)
            continue
        itemsize = reach.itemsize or _itemsize(source, origin, access.instruction)
        offset = reach.addresses.start + distance + access.offset - reach.own.start
        index, length = offset // itemsize, len(reach.own) // itemsize
        index = index if offset < 0 else max(index, length)  # A vector may start inside.
        culprit = Culprit(*threads, file, line, (index,))
        dynamic_size = len(reach.own) if origin.is_dynamic else None
        yield Stray(reach.name, (length,), culprit, True, dynamic_size, source=quoted)


def _itemsize(source: str, origin: Origin, instruction: Instruction) -> int:
    """Return the size of a variable's elements, which PTX does not declare."""
    accessed = np.dtype(f"V{BITS[instruction.types[-1]] // 8}")
    found = declared(source, source_name(origin.storage.name), origin.storage.size, accessed)
    return int((found[0] if found else accessed).itemsize)


def _place(ptx: GuardedPtx, instruction: Instruction) -> tuple[str, int]:
    """Return the innermost line of the user's own source that an instruction comes from."""
    places = instruction.location.outwards() if instruction.location else ()
    lines = [(ptx.files.get(each.file, FILE), each.line) for each in places]
    own = ((FILE, line) for file, line in lines if file.endswith(".cu"))
    return next(own, lines[-1] if lines else (FILE, 0))


def _variable(function: int, symbol: str) -> range:
    try:
        return driver.variable(function, symbol)
    except RuntimeError:
        raise UnguardedError(f"a copy could not share its variable {source_name(symbol)}") from None
