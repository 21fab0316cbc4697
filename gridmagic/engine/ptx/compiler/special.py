"""The special registers, such as ``%tid.x``."""

from __future__ import annotations

from gridmagic.engine.ptx import addresses
from gridmagic.engine.ptx.compiler import places
from gridmagic.engine.ptx.compiler.builder import WORD, Builder, Value
from gridmagic.engine.ptx.compiler.unit import Unit
from gridmagic.engine.scheduler import WARP
from gridmagic.model.dimensions import AXES

_FIELDS = {
    f"%{register}.{axis}": f"{field}_{axis}"
    for register, field in zip(
        ("tid", "ntid", "ctaid", "nctaid"),
        ("threadIdx", "blockDim", "blockIdx", "gridDim"),
        strict=True,
    )
    for axis in AXES
} | {"%dynamic_smem_size": "dynamic_size", "%total_smem_size": "shared_size"}
_CONSTANTS = {"%smid": 0, "%nsmid": 1, "%nwarpid": 32, "%gridid": 0}
_CLOCKS = frozenset({"%clock", "%clock64", "%globaltimer", "%globaltimer_lo"})
_TICKS_PER_READING = 64
"""The clocks count their readings and not the time, so that a launch can be repeated exactly."""


def special_register(unit: Unit, b: Builder, name: str) -> Value | None:
    """Read a special register, as 64 bits; ``None`` if the engine has no such register."""
    if name.startswith("%ctaid.") and name in _FIELDS:
        unit.facts.axes.add(AXES.index(name[-1]))
    if name in _FIELDS:
        return b.field(_FIELDS[name], fixed=True)
    if name in _CONSTANTS:
        return WORD(_CONSTANTS[name])
    if name in _CLOCKS:
        clock = b.at(b.field("arguments", fixed=True), addresses.CLOCK)
        b.put(clock, now := b.at(b.get(clock), _TICKS_PER_READING))
        return now
    if name in ("%envreg1", "%envreg2"):  # The halves of the address that `grid.sync()` uses.
        unit.facts.cooperative = True
        start = places.of_origin(unit, b, addresses.GRID_BARRIER).start
        return b.part(start, name == "%envreg1", 32)
    if name == "%warpid":
        return b.udiv(b.field("thread", fixed=True), WORD(WARP))
    if name == "%laneid":
        return lane(b)
    if name.startswith("%lanemask_"):
        own = b.shl(WORD(1), lane(b))
        below, upto = b.at(own, -1), b.at(b.add(own, own), -1)
        masks = {"eq": own, "lt": below, "le": upto, "ge": b.not_(below), "gt": b.not_(upto)}
        return masks.get(name.removeprefix("%lanemask_"))
    return None


def lane(b: Builder) -> Value:
    return b.masked(b.field("thread", fixed=True), WARP - 1)
