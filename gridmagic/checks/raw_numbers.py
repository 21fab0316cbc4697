"""Numbers that reach a kernel as their bytes, whatever type the parameter has."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from gridmagic.model.call import Call
from gridmagic.model.dialect import Dialect
from gridmagic.model.finding import Finding, Severity
from gridmagic.model.signature import Parameter

_ADDRESSES = 2**32, 2**64 - 1
"""No array lies below this range, and few sizes lie in it."""


def judge(subject: str, parameter: Parameter, value: Any, dialect: Dialect) -> Iterator[Finding]:
    """Find a number that the kernel would receive as another. ``subject`` names the parameter."""
    sent, kind = np.asarray(value), parameter.type
    if sent.dtype.kind not in "biufc":
        return  # No integer type holds it, as the library will say.
    origin = (
        f"np.{sent.dtype}" if isinstance(value, np.generic) else f"Python {type(value).__name__}"
    )
    facts = f"{subject}, but the argument is the {origin} {value}"
    if kind and kind.pointers:
        if value and not is_address(value):
            message = f"{facts}, which is no address. Check the order of the arguments."
            yield mistyped(message, "warning" if sent.dtype.kind in "iu" else "error")
    elif kind and kind.dtype:
        wanted = np.dtype(kind.dtype)
        received = np.frombuffer(sent.tobytes().ljust(wanted.itemsize, b"\0"), wanted, count=1)[0]
        if not _is_meant(sent, received):
            yield _misread(facts, sent, received, dialect)
    elif parameter.size and sent.itemsize > parameter.size and not _survives(sent, parameter.size):
        examples = (dialect.scalar.format(dtype=name, value="...") for name in ("float32", "int32"))
        yield mistyped(
            f"{facts}, which has {sent.itemsize}: the kernel would get only a part of it. "
            f"Pass a scalar of the parameter's type, such as {' or '.join(examples)}."
        )


def rely_on(call: Call, position: int, parameter: Parameter) -> None:
    """Rely on a number's type, and on its value no more than the verdict does."""
    value, kind, premises = call.args[position], parameter.type, call.premises
    sent = np.asarray(value).dtype
    if kind is None:
        always_fits = sent.itemsize <= (parameter.size or sent.itemsize)
    else:
        always_fits = not kind.pointers and sent == kind.dtype and type(value) is not int
    safe = None if always_fits else _safe_range(parameter, sent)
    if safe and safe[0] <= value <= safe[1]:
        if type(value) is int:
            premises.between(position, int.__index__, *safe)  # That takes no other type.
            return
        premises.between(position, int, *safe)
    elif not always_fits:
        premises.same(call.args, position, repr)
    premises.same(call.args, position, type)


def is_address(value: Any) -> bool:
    return isinstance(value, int | np.integer) and bool(_ADDRESSES[0] <= value <= _ADDRESSES[1])


def mistyped(message: str, severity: Severity = "error") -> Finding:
    return Finding("argument-type", severity, message)


def _safe_range(parameter: Parameter, sent: np.dtype[Any]) -> tuple[int, int] | None:
    """Return the values of an integer type that arrive unchanged."""
    kind = parameter.type
    if sent.kind not in "iub":
        return None
    if kind and kind.pointers:
        return _ADDRESSES
    if kind is None and parameter.size not in (1, 2, 4):
        return None
    wanted = np.dtype(kind.dtype if kind else f"i{parameter.size}")
    if wanted.kind not in "iub":
        return None
    least, most = _range(wanted)
    return least if sent.itemsize >= wanted.itemsize else 0, most  # Padding loses the sign.


def _is_meant(sent: Any, received: Any) -> bool:
    if received.dtype.kind == "b":
        return bool(received) == bool(sent)
    if {sent.dtype.name, received.dtype.name} == {"float16", "uint16"}:
        return True  # The usual way to pass a half.
    meant, got = sent.item(), received.item()
    return bool(got == meant or (got != got and meant != meant))


def _survives(sent: Any, size: int) -> bool:
    """Whether a number's first bytes could be that number."""
    if sent.dtype.kind in "iu":
        return bool(-(2 ** (8 * size - 1)) <= sent.item() < 2 ** (8 * size))
    return not any(sent.tobytes()[size:])


def _misread(facts: str, sent: Any, received: Any, dialect: Dialect) -> Finding:
    wanted, value = received.dtype, sent.item()
    outcome = f"{facts}: the kernel would receive {received!s}."
    bounded = wanted.kind in "iu" and sent.dtype.kind in "iuf" and np.isfinite(sent)
    if not bounded or _range(wanted)[0] <= value <= _range(wanted)[1]:
        return mistyped(f"{outcome} Write {dialect.scalar.format(dtype=wanted, value='...')}.")
    # All ones for a mask, or a seed with its top bit set, may well be meant as a bit pattern.
    only_sign_differs = sent.itemsize == wanted.itemsize or (wanted.kind == "u" and value < 0)
    if only_sign_differs and sent.dtype.kind != "f" and _survives(sent, wanted.itemsize):
        cure = (
            f"If those bits are meant, write {dialect.scalar.format(dtype=wanted, value=received)}."
        )
        return mistyped(f"{outcome} {cure}", "warning")
    wide = dialect.scalar.format(dtype="int64", value="...")
    cure = (
        f"It does not fit: declare the parameter as {dialect.language.wide_type}, and pass {wide}."
    )
    return mistyped(f"{outcome} {cure}")


@cache
def _range(dtype: np.dtype[Any]) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
