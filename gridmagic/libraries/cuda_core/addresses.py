"""cuda.core is given ``array.data.ptr``, so find the CuPy array again, near the launch."""

from __future__ import annotations

import ast
import ctypes
import sys
import traceback
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import CodeType, FrameType
from typing import Any

import numpy as np

from gridmagic.checks.raw_numbers import is_address
from gridmagic.checks.written import expression_running_in
from gridmagic.languages.python.assignments import followed
from gridmagic.languages.python.lookups import Lookup, lookup
from gridmagic.libraries.cuda_core.dialect import CUDA_CORE
from gridmagic.system.frames import locals_of

_MAX_ITEMS = 64
"""How far into a list or a dict the search for arrays goes."""
_MAX_SITES = 256

known: dict[object, BareAddress] = {}
"""The addresses that have been found, for as long as their arrays live."""
_finders: dict[tuple[CodeType, int], list[Lookup]] = {}


class BareAddress(int):
    """An address that tells the checks about its array. cuda.core takes it for the int it is."""

    __cuda_array_interface__ = None
    """The mark by which the checks know an array on the device."""

    array: Callable[[], Any]
    """A weak reference."""

    @classmethod
    def of(cls, array: Any) -> BareAddress:
        address = cls(key := array.data.ptr)
        for name in ("shape", "strides", "ndim", "size", "dtype", "itemsize", "_c_contiguous"):
            setattr(address, name, getattr(array, name))
        address.array = weakref.ref(array, lambda _: known.pop(key, None))
        return address

    @property
    def flags(self) -> Any:
        return self.array().flags

    @property
    def base(self) -> Any:
        return self.array().base


def interpreted(frame: FrameType, args: Sequence[Any]) -> tuple[Any, ...]:
    """Replace the addresses of arrays by ``BareAddress``, and the numbers of ctypes by NumPy's."""
    wanted = {int(value) for value in args if isinstance(value, int) and is_address(value)}
    found = _starting_at(wanted, _written(frame))
    if missing := wanted - found.keys():
        found |= _starting_at(missing, _in_scope(frame))
    for address, array in found.items():
        if (had := known.get(address)) is None or had.array() is not array:
            known[address] = BareAddress.of(array)
    return tuple(
        known.get(value, value) if isinstance(value, int) else as_number(value) for value in args
    )


def array_of(value: Any) -> Any:
    """Return the array that an argument is the address of, or ``None``."""
    return value.array() if isinstance(value, BareAddress) else None


def as_number(value: Any) -> Any:
    """Return a number of ctypes as NumPy's, which has the same bytes; anything else as it is."""
    is_number = isinstance(value, ctypes._SimpleCData) and value._type_ in "?bBhHiIlLqQfd"  # type: ignore[attr-defined]
    return np.dtype(type(value)).type(value.value) if is_number else value


def _starting_at(addresses: set[int], values: Iterable[Any]) -> dict[int, Any]:
    """Return the CuPy array at each address; of several views that start there, the largest."""
    found: dict[int, Any] = {}
    if addresses and (kind := getattr(sys.modules.get("cupy"), "ndarray", None)):
        for array in values:
            if issubclass(type(array), kind) and (address := array.data.ptr) in addresses:
                found[address] = max(found.get(address, array), array, key=lambda one: one.nbytes)
    return found


def _written(frame: FrameType) -> Iterator[Any]:
    """Yield each ``array`` of an ``array.data.ptr`` among the launch's arguments."""
    site = frame.f_code, frame.f_lasti
    if (finders := _finders.get(site)) is None:
        if len(_finders) >= _MAX_SITES:
            _finders.clear()
        finders = _finders[site] = list(_read_finders(frame))
    local, outer = locals_of(frame), frame.f_globals
    return (find(local, outer) for find in finders)


def _read_finders(frame: FrameType) -> Iterator[Lookup]:
    node = expression_running_in(frame)
    launch = node and CUDA_CORE.read_launch(node, followed)
    for argument in (launch and launch.arguments) or ():
        match followed(argument):
            case ast.Attribute(ast.Attribute(array, "data"), "ptr"):
                yield lookup(array)


def _in_scope(frame: FrameType) -> Iterator[Any]:
    """Yield the variables of the calls that led to the launch, and what their containers hold."""
    scopes = {
        id(scope): scope
        for caller, _ in traceback.walk_stack(frame)
        if caller is frame or "-packages" not in caller.f_code.co_filename
        for scope in (locals_of(caller), caller.f_globals)
    }
    for value in (value for scope in scopes.values() for value in list(scope.values())):
        yield value
        if type(value) in (list, tuple, dict) and len(value) <= _MAX_ITEMS:
            yield from list(value.values() if type(value) is dict else value)
