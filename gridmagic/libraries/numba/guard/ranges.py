"""Tell the compiler the limits of a thread's index and of a launch's dimensions.

Numba reads them as integers of any sign. Given the limits, the compiler drops the wrapping of an
index that is made of them, and tests it with one comparison.
"""

from __future__ import annotations

from typing import Any

from llvmlite import ir

_READ = "llvm.nvvm.read.ptx.sreg."
_RANGES = {
    "tid": range(1024),
    "ntid": range(1, 1025),
    "ctaid": range(2**31 - 1),
    "nctaid": range(1, 2**31),
}


def state_in(function: Any) -> None:
    """Mark each read of such a register in an LLVM function with the values that it can have."""
    for block in function.blocks:
        for call in block.instructions:
            name = getattr(call.callee, "name", "") if isinstance(call, ir.CallInstr) else ""
            if values := _RANGES.get(name.removeprefix(_READ)[:-2] if _READ in name else ""):
                ends = [call.type(values.start), call.type(values.stop)]
                call.set_metadata("range", function.module.add_metadata(ends))
