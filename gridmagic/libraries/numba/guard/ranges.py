"""Let the compiler see which values thread indices and the counters of loops can have.

To it, Numba's are integers of any sign. Once it knows that an index is not negative, it drops the
wrapping, and tests the index with one comparison.
"""

from __future__ import annotations

from typing import Any

from llvmlite import ir

_LIMITS = {
    "llvm.nvvm.read.ptx.sreg.tid": 1024,
    "llvm.nvvm.read.ptx.sreg.ntid": 1025,
    "llvm.nvvm.read.ptx.sreg.ctaid": 2**31 - 1,
    "llvm.nvvm.read.ptx.sreg.nctaid": 2**31,
}
"""What each register stays under. A size's range starts at 0 too: from 1, NVVM makes worse code."""


def state_in(function: Any) -> None:
    """Mark each read of such a register in an LLVM function with the values that it can have."""
    for block in function.blocks:
        for call in block.instructions:
            name = getattr(call.callee, "name", "") if isinstance(call, ir.CallInstr) else ""
            if limit := _LIMITS.get(name.rpartition(".")[0]):
                ends = [call.type(0), call.type(limit)]
                call.set_metadata("range", function.module.add_metadata(ends))


def advanced(lower: Any, kind: Any, value: Any, pair_type: Any) -> Any:
    """Advance a ``range``'s iterator. Return its next number, paired with whether it has one.

    Numba advances it only if it has, which hides from the compiler that the loop simply counts.
    Past the end the number is not used, and the count of those that are left stays under 1.
    """
    context, builder = lower.context, lower.builder
    state, pair = context.make_helper(builder, kind, value), context.make_helper(builder, pair_type)
    number, left = builder.load(state.iter), builder.load(state.count)
    no_overflow = ["nsw"] if kind.yield_type.signed else []
    builder.store(builder.add(number, state.step, flags=no_overflow), state.iter)
    builder.store(builder.sub(left, left.type(1)), state.count)
    pair.first, pair.second = number, builder.icmp_signed(">", left, left.type(0))
    return pair._getvalue()
