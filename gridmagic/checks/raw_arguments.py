"""Arguments that reach a kernel unconverted: an array as an address, a number as its bytes."""

from __future__ import annotations

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

import numpy as np

from gridmagic.checks import raw_layout, raw_numbers, raw_structs
from gridmagic.checks.raw_numbers import mistyped
from gridmagic.checks.written import argument_expression
from gridmagic.model.call import Call
from gridmagic.model.dialect import Dialect
from gridmagic.model.finding import Finding
from gridmagic.model.signature import Parameter

_NUMBERS = (bool, int, float, complex, np.bool_, np.number)
_HOST_LAYOUT = attrgetter("dtype", "flags.c_contiguous")


def judge(call: Call, position: int, parameter: Parameter) -> Iterator[Finding]:
    """Find what is wrong with one argument."""
    value, kind = call.args[position], parameter.type
    if not parameter.used:
        return
    subject, dialect = _subject(position, parameter), call.kernel.dialect
    is_struct = kind and not kind.pointers and not kind.dtype
    if is_struct and type(value) not in (list, tuple):
        yield from raw_structs.judge(call, position, parameter, subject)
        return
    on_device = hasattr(type(value), "__cuda_array_interface__") and _is_own(call, value)
    if isinstance(value, _NUMBERS) and not on_device:  # An address may know its array.
        raw_numbers.rely_on(call, position, parameter)
        yield from raw_numbers.judge(subject, parameter, value, dialect)
        return
    if type(value) in (list, tuple):
        call.premises.same(call.args, position, type)
        yield _unsupported(subject, parameter, value, dialect)
        return
    on_host = isinstance(value, np.ndarray)
    takes_address = kind.pointers > 0 if kind else parameter.size in (8, None)
    if not (on_device and takes_address):  # Reading the layout tells the type as well.
        call.premises.same(call.args, position, type)
    stands_in = on_host and bool(call.dry_run or call.kernel.cannot_run)
    if takes_address and (on_device or stands_in):
        read = _HOST_LAYOUT if on_host else call.kernel.read_layout
        call.premises.same(call.args, position, read)
        yield from _element_type(call, position, parameter, subject)
        if not read(value)[1] and (kind or parameter.size):
            yield from raw_layout.judge(call, position, subject)
    elif on_device or (on_host and value.size != 1):
        call.premises.same(call.args, position, attrgetter("shape"))
        as_host = on_host and not stands_in
        yield from _misplaced_array(subject, parameter, value, dialect, as_host=as_host)
    elif on_host:  # A host array of one element is passed by value.
        call.premises.same(call.args, position, lambda a: a.size == 1 and (a.dtype, a.tobytes()))
        if isinstance(number := value.flat[0], _NUMBERS):
            if kind and kind.pointers and not raw_numbers.is_address(number):
                yield _on_host(subject, dialect)
            else:
                yield from raw_numbers.judge(subject, parameter, number, dialect)


def judge_elements(call: Call, position: int, parameter: Parameter) -> Iterator[Finding]:
    """Find an array of another dtype than the signature has, where nothing else is misread."""
    if parameter.type and hasattr(call.args[position], "dtype"):
        call.premises.same(call.args, position, attrgetter("dtype"))
        subject = f"`{parameter.name}` is an array of {parameter.type.name} in the signature"
        yield from _element_type(call, position, parameter, subject)


def _subject(position: int, parameter: Parameter) -> str:
    name = f"`{parameter.name}`" if parameter.name else f"Parameter {position + 1}"
    if parameter.type is None and parameter.size is None:
        return f"{name} is a parameter"
    return f"{name} is {parameter.type}" if parameter.type else f"{name} has {parameter.size} bytes"


def _is_own(call: Call, array: Any) -> bool:
    """Whether a device array is of the launching library, which rejects any other's."""
    try:
        call.kernel.read_layout(array)
    except AttributeError:
        return False
    return True


def _element_type(
    call: Call, position: int, parameter: Parameter, subject: str
) -> Iterator[Finding]:
    kind, given = parameter.type, call.args[position].dtype
    if kind and kind.layout and kind.pointers == 1:
        yield from raw_structs.judge_elements(call.args[position], kind.layout, subject)
    if kind is None or kind.dtype is None or kind.pointers != 1:
        return
    wanted = np.dtype(kind.dtype)
    kinds = {wanted.kind, given.kind}
    if (
        wanted == given
        or any(dtype.itemsize == 1 and dtype.kind in "iu" for dtype in (wanted, given))  # Bytes.
        or given.kind not in "biufc"
        or (wanted.itemsize == given.itemsize and (kinds <= {"i", "u"} or given.itemsize == 2))
        or (kinds == {"c", "f"} and wanted.char.lower() == given.char.lower())
    ):
        return
    call.premises.same(call.args, position, lambda array: array.size == 0)
    if call.args[position].size == 0:
        return  # A placeholder: there is nothing to misread.
    cast = call.kernel.dialect.cast.format(array=argument_expression(call, position), dtype=wanted)
    yield mistyped(
        f"{subject}, but the array is {given}: the kernel would read its bytes as {wanted}. "
        f"Create it as {wanted}, or pass {cast}.",
        "warning",
    )


def _misplaced_array(
    subject: str, parameter: Parameter, array: Any, dialect: Dialect, *, as_host: bool
) -> Iterator[Finding]:
    kind = parameter.type
    wanted = np.dtype(kind.dtype) if kind and kind.dtype and not kind.pointers else None
    if as_host and wanted is None:
        yield _on_host(subject, dialect)
        return
    # A 64-bit integer can hold an address, but one of no dimensions is the result of a reduction.
    fits = (parameter.size or 8) >= 8 and not as_host and (wanted is None or wanted.kind in "iu")
    if not fits or (wanted is not None and not array.shape):
        cast = (
            dialect.scalar.format(dtype=wanted, value="value.item()")
            if wanted is not None
            else "a scalar"
        )
        yield mistyped(
            f"{subject}, but the argument is an array of shape {array.shape}, which is passed as "
            + (f"an address. Write {cast}." if array.size == 1 else "an address. Check the order."),
            "warning" if fits else "error",
        )


def _unsupported(subject: str, parameter: Parameter, value: Any, dialect: Dialect) -> Finding:
    cure, kind = dialect.on_device.format(array="..."), parameter.type
    if kind and not kind.pointers:
        cure = "one number" if kind.dtype else "a NumPy scalar with a field for each member"
    return mistyped(
        f"{subject}, but the argument is a {type(value).__name__}, which {dialect.name} cannot "
        f"pass. Pass {cure}."
    )


def _on_host(subject: str, dialect: Dialect) -> Finding:
    cure = dialect.on_device.format(array="...")
    return mistyped(f"{subject}, but the argument is a NumPy array in host memory. Pass {cure}.")
