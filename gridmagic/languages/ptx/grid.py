"""The last word on a rewrite: what the compiled kernel really reads.

A rewriter compiles a variant of its kernel that takes the physical block index from a parameter.
If that variant still depends on the physical grid, the rewrite has missed something.
"""

from __future__ import annotations

import re

from gridmagic.model.errors import WAY_OUT, DeclinedError

RUNTIME_FUNCTIONS = frozenset({"vprintf", "malloc", "free", "__assertfail"})
"""The functions that the driver supplies. None of them returns anything of the grid."""

_NAME = r"[\w$]+"
_NO_CODE = re.compile(r'"(?:[^"\\\n]|\\.)*"|//[^\n]*|/\*.*?\*/', re.DOTALL)
_FUNCTION = re.compile(
    rf"\.(?:entry|func)\s*(?:\.attribute\s*\((?:[^()]|\([^()]*\))*\)\s*)?(?:\([^()]*\)\s*)?"
    rf"({_NAME})[^{{;]*([{{;])"
)
_TABLE = re.compile(rf"({_NAME})\s*(?:\[\d*\]\s*)*=([^;]*);")
_GRID_REGISTERS = {
    r"%ctaid": "blockIdx",
    r"%nctaid": "gridDim",
    r"%(?:n?cluster|is_explicit_cluster)|\bclusterlaunchcontrol": "its thread block cluster",
    r"%envreg|%gridid": "the state of a cooperative grid",
}


def verify(ptx: str, entry: str, trusted: re.Pattern[str] | None = None) -> None:
    """Raise ``DeclinedError`` unless an entry and all it reaches are blind to the physical grid.

    ``trusted`` matches the external functions that the library itself links in.
    """
    for name, body in reached(ptx, entry).items():
        if body is None:
            if name not in RUNTIME_FUNCTIONS and not (trusted and trusted.fullmatch(name)):
                raise DeclinedError(
                    f"it calls {name}, whose code is linked in later and may read blockIdx. "
                    + WAY_OUT
                )
            continue
        for register, meaning in _GRID_REGISTERS.items():
            if re.search(register, body):
                raise DeclinedError(
                    f"its compiled code reads {meaning} in a place that the rewrite cannot reach, "
                    f"such as a header, an intrinsic or inline PTX. {WAY_OUT}"
                )


def reached(ptx: str, entry: str) -> dict[str, str | None]:
    """Return the body of an entry and of each function that it reaches; ``None`` if external.

    A function is reached if it is mentioned, even by way of a table of function pointers. An
    indirect call reaches every function, since its target may have been stored by another kernel.
    """
    code = _NO_CODE.sub("", ptx)
    bodies: dict[str, str | None] = {}
    device_functions = set()
    for match in _FUNCTION.finditer(code):
        body = _block(code, match.end()) if match[2] == "{" else None
        # Modules that are read together may each have a private function of one name.
        bodies[match[1]] = (bodies.get(match[1]) or "") + (body or "") or None
        if match[0].startswith(".func"):
            device_functions.add(match[1])
    if not bodies.get(entry):
        raise LookupError(f"the PTX does not define {entry}")

    tables = dict(_TABLE.findall(code))
    seen, waiting = {entry}, [entry]
    while waiting:
        name = waiting.pop()
        words = set(re.findall(_NAME, bodies.get(name) or tables.get(name, "")))
        if words & {"callprototype", "calltargets"}:
            words |= device_functions
        found = sorted(word for word in words - seen if word in bodies or word in tables)
        seen.update(found)
        waiting += found
    return {name: body for name, body in bodies.items() if name in seen}


def _block(code: str, start: int) -> str:
    """Return the text up to the brace that closes the one just before ``start``."""
    depth = 1
    for brace in re.compile(r"[{}]").finditer(code, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return code[start : brace.end()]
    return code[start:]
