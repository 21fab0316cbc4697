"""The last word on a rewrite: what the compiled kernel really reads.

A rewriter compiles a variant of its kernel that takes the physical block index from a parameter.
If that variant still depends on the physical grid, the rewrite has missed something.
"""

from __future__ import annotations

import re

from gridmagic.languages.ptx.parser import parse
from gridmagic.model.errors import WAY_OUT, DeclinedError

RUNTIME_FUNCTIONS = frozenset({"vprintf", "malloc", "free", "__assertfail"})
"""The functions that the driver supplies. None of them returns anything of the grid."""

_GRID_REGISTERS = {
    ("%ctaid",): "blockIdx",
    ("%nctaid",): "gridDim",
    ("%cluster", "%ncluster", "%is_explicit_cluster", "clusterlaunchcontrol"): (
        "its thread block cluster"
    ),
    ("%envreg", "%gridid"): "the state of a cooperative grid",
}


def verify(ptx: str, entry: str, trusted: re.Pattern[str] | None = None) -> None:
    """Raise ``DeclinedError`` unless an entry and all it reaches are blind to the physical grid.

    ``trusted`` matches the external functions that the library itself links in.
    """
    module = parse(ptx)
    functions, _ = module.reached(entry)
    known = {one.name for one in functions if one.body} | {*module.aliases, *RUNTIME_FUNCTIONS}
    for function in functions:
        if function.name not in known and not (trusted and trusted.fullmatch(function.name)):
            raise DeclinedError(
                f"it calls {function.name}, whose code is linked in later and may read blockIdx. "
                + WAY_OUT
            )
        words = {*function.mentions(), *(one.operation for one in function.instructions)}
        for prefixes, meaning in _GRID_REGISTERS.items():
            if any(word.startswith(prefixes) for word in words):
                raise DeclinedError(
                    f"its compiled code reads {meaning} in a place that the rewrite cannot reach, "
                    f"such as a header, an intrinsic or inline PTX. {WAY_OUT}"
                )


def reached(ptx: str, entry: str) -> dict[str, str | None]:
    """Return the body of an entry and of each function that it reaches; ``None`` if external."""
    bodies: dict[str, str | None] = {}
    for function in parse(ptx).reached(entry)[0]:
        # Modules that are read together may each have a private function of one name.
        body = "".join(ptx[statement.span] + "\n" for statement in function.body or ())
        bodies[function.name] = (bodies.get(function.name) or "") + body or None
    return bodies
