"""The host's mathematical functions. Without NVIDIA's library, clang leaves calls to these."""

from __future__ import annotations

import ctypes
import sys
from functools import cache
from typing import Any, NamedTuple

_TYPES = {
    "x x": "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor "
    "lgamma log log10 log1p log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma trunc",
    "x x x": "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder",
    "x x s32": "ldexp scalbn",
    "s32 x": "ilogb",
}
"""The result and parameters of each, with ``x`` for the floating-point type."""


class Signature(NamedTuple):
    """Most functions for floats are computed by that for doubles, which every platform has."""

    name: str
    computed_in: str
    types: list[str]
    """The result's and the parameters', as PTX has them."""


def signature(name: str) -> Signature | None:
    if name == "nextafterf":
        return Signature(name, "f32", ["f32"] * 3)
    for types, names in _TYPES.items():
        for double, type_ in ((name, "f64"), (name.removesuffix("f"), "f32")):
            if double in names.split():
                return Signature(double, "f64", types.replace("x", type_).split())
    return None


def function(name: str) -> Any:
    return _library()[name]


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)  # Python links libm.
