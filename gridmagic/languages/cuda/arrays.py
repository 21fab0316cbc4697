"""The type and shape of a ``__shared__``, ``__constant__`` or ``__device__`` array, as written.

They only serve to name elements as the source does, and are kept only if they come to the size that
the compiler has given the array.
"""

from __future__ import annotations

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gridmagic.model.signature import NUMBERS

_COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/")
_SPACE = re.compile(r"\b__(?:shared|constant|device)__\b")
_CONSTANT = re.compile(
    r"#\s*define[ \t]+(\w+)[ \t]+(.*)|\bconst(?:expr)?\s[\w\s]*?(\w+)\s*=([^;]*)"
)
_NOISE = re.compile(r"\b(?:__\w+__|alignas)\b(?:\([^)]*\))?|\b(?:extern|static|volatile|const)\b")
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
}
_MAX_GUESS, _MAX_DEPTH = 256, 8


def declared(
    code: str, name: str, size: int, likely: np.dtype[Any]
) -> tuple[np.dtype[Any], tuple[int, ...]] | None:
    """Return the type and shape of an array of ``size`` bytes, which is 0 for a dynamic one.

    ``likely`` stands in for a type that is not a plain number.
    """
    code = _COMMENT.sub(" ", code)
    constants = {one or other: text or value for one, text, other, value in _CONSTANT.findall(code)}
    for statement in re.split(r"[;{}]|#.*", code):
        found = _SPACE.search(statement) and re.search(
            rf"(?<!\w){re.escape(name)}\s*((?:\[[^\]]*\]\s*)+)", statement
        )
        if not found:
            continue
        words = re.split(r"\w+\s*[\[,]", _NOISE.sub(" ", statement))[0].split()
        dtype = np.dtype(NUMBERS.get(" ".join(words), likely))
        lengths = re.findall(r"\[([^\]]*)\]", found[1])
        if len(lengths) == 1 and not size % dtype.itemsize:
            return dtype, (size // dtype.itemsize,)
        # A name that the text does not define, such as a template's parameter, is solved for.
        for guess in range(1, _MAX_GUESS + 1):
            shape = tuple(_value(length, constants, guess) for length in lengths)
            if min(shape) > 0 and math.prod(shape) * dtype.itemsize == size:
                return dtype, shape
    return None


def _value(text: str, constants: Mapping[str, str], guess: int, depth: int = 0) -> int:
    """Evaluate a length; 0 if it is more than arithmetic."""

    def of(node: ast.expr) -> int:
        match node:
            case ast.Constant(value=int(number)):
                return number
            case ast.Name(id=name) if name in constants and depth < _MAX_DEPTH:
                return _value(constants[name], constants, guess, depth + 1)
            case ast.Name():
                return guess
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](of(left), of(right))
        raise SyntaxError

    try:
        return of(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ZeroDivisionError):
        return 0
