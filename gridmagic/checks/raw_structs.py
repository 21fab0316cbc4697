"""Vectors, complex numbers and structs that reach a kernel as bytes of another size or layout."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from gridmagic.checks import raw_numbers
from gridmagic.checks.raw_numbers import mistyped
from gridmagic.model.call import Call
from gridmagic.model.finding import Finding
from gridmagic.model.signature import CType, Parameter, StructLayout

_ADDRESS = np.dtype(np.uint64)
_MAX_MEMBERS_SHOWN = 8


def judge(call: Call, position: int, parameter: Parameter, subject: str) -> Iterator[Finding]:
    """Find what is wrong with an argument that is passed by value."""
    value, layout = call.args[position], parameter.type and parameter.type.layout
    if layout and len(layout.members) == 1 and isinstance(value, int | float | np.number):
        lone = parameter._replace(type=CType("", layout.members[0].dtype))
        raw_numbers.rely_on(call, position, lone)
        yield from raw_numbers.judge(subject, lone, value, call.kernel.dialect)
        return
    call.premises.same(call.args, position, _form)
    sent, size = _sent(value), layout.end if layout else parameter.size
    if sent is None or size is None:
        return
    if sent.itemsize >= size and (_is_zero(value) or not layout or _holds(sent, layout)):
        return
    facts = f"{subject}, but the argument is {_described(value, sent)}"
    cure = f" Pass {_example(layout)}." if layout else ""
    if sent.itemsize < size:
        message = f"{facts}: it has {sent.itemsize} bytes, and the kernel reads {size}.{cure}"
        # With no layout to go by, the rest may be padding.
        yield mistyped(message, "error" if layout else "warning")
    elif layout:
        message = f"{facts}: the kernel would misread its bytes.{cure}"
        yield mistyped(message, "warning" if sent.itemsize == layout.size else "error")


def judge_elements(array: Any, layout: StructLayout, subject: str) -> Iterator[Finding]:
    """Find an array whose elements are laid out unlike those that a pointer steps through."""
    given = array.dtype
    if given.names:
        fits = given.itemsize == layout.size and _holds(given, layout)
    else:  # An array of numbers may list the members one by one, or stand for raw memory.
        wanted = {np.dtype(member.dtype) for member in layout.members}
        numbers = {dtype for _, dtype in _members(given)}
        is_float = all(dtype.kind == "f" for dtype in wanted | numbers)
        fits = not is_float or len(wanted) > 1 or wanted == numbers
    if not fits:
        yield mistyped(
            f"{subject}, but the array's elements are {given}, of {given.itemsize} bytes: the "
            f"kernel would misread them. Create it with dtype={_dtype_text(layout)}.",
            "warning",
        )


def _sent(value: Any) -> np.dtype[Any] | None:
    """Return the type of the bytes that the kernel gets, where that is known."""
    if isinstance(value, int | float | complex | np.generic):
        return np.asarray(value).dtype
    if isinstance(value, np.ndarray):
        return value.dtype if value.size == 1 else None
    return _ADDRESS if hasattr(type(value), "__cuda_array_interface__") else None


def _form(value: Any) -> object:
    return type(value), _is_zero(value), (sent := _sent(value)) is None, sent


def _is_zero(value: Any) -> bool:
    return isinstance(value, int | float | complex) and not value


def _holds(sent: np.dtype[Any], layout: StructLayout) -> bool:
    """Whether each member finds a number of its kind at its offset, or the bytes are untyped."""
    if sent.names is None and sent.kind in "iuVS" and sent.itemsize == layout.size:
        return True  # The members have been packed by hand.
    given = {(offset, _kind(dtype)) for offset, dtype in _members(sent)}
    untyped = any(dtype.kind in "VS" for _, dtype in _members(sent))
    return untyped or all((at, _kind(np.dtype(code))) in given for at, code in layout.members)


def _members(dtype: np.dtype[Any], start: int = 0) -> Iterator[tuple[int, np.dtype[Any]]]:
    """Yield the offset and type of each number in a dtype."""
    if dtype.fields:
        for field, offset, *_ in dtype.fields.values():
            yield from _members(field, start + offset)
    elif dtype.subdtype or dtype.kind == "c":
        item = dtype.base if dtype.subdtype else np.dtype(dtype.char.lower())
        for offset in range(0, dtype.itemsize, item.itemsize):
            yield from _members(item, start + offset)
    else:
        yield start, dtype


def _kind(dtype: np.dtype[Any]) -> tuple[bool, int]:
    return dtype.kind == "f" and dtype.itemsize > 2, dtype.itemsize  # A half may go as its bits.


def _described(value: Any, sent: np.dtype[Any]) -> str:
    if isinstance(value, np.generic | np.ndarray):
        return f"of dtype {sent}"
    if isinstance(value, int | float | complex):
        return f"a Python {type(value).__name__}, which is passed as {sent}"
    return "an array, which is passed as an address"


def _example(layout: StructLayout) -> str:
    if [member.dtype for member in layout.members] in (["f", "f"], ["d", "d"]):
        return f"np.complex{layout.size * 8}(...), or np.array((x, y), {_dtype_text(layout)})"
    return f"np.array((...), {_dtype_text(layout)})"


def _dtype_text(layout: StructLayout) -> str:
    """Write a dtype with a field for each member."""
    if len(layout.members) > _MAX_MEMBERS_SHOWN:
        return "np.dtype([...], align=True)"
    formats = [np.dtype(member.dtype).str[1:] for member in layout.members]
    offsets = [member.offset for member in layout.members]
    aligned = np.dtype([("", code) for code in formats], align=True)
    natural = [offset for offset, _ in _members(aligned)]
    if len(formats) > 1 and (natural, aligned.itemsize) == (offsets, layout.size):
        return f'np.dtype("{",".join(formats)}", align=True)'
    names = [f"f{number}" for number in range(len(formats))]
    fields = {"names": names, "formats": formats, "offsets": offsets, "itemsize": layout.size}
    return f"np.dtype({fields})"
