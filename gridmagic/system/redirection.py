"""Send the calls of a function elsewhere, under whatever names it has been imported.

Rebinding a module's attribute would miss ``from module import function`` in an earlier cell, and
any alias or ``partial`` of it. Only a change to the function itself reaches every caller.
"""

from __future__ import annotations

import copy
import ctypes
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from ctypes import c_char_p, c_int, c_void_p, py_object
from types import FunctionType
from typing import Any

from gridmagic.system.patching import UnrecognisedError

Wrap = Callable[[Callable[..., Any], int], Callable[..., Any]]
"""Takes a function as it was, and how many frames up its caller will be. Returns a Python one."""

_VECTOR_CALL, _TUPLE_CALL = 0x82, 0x03  # METH_FASTCALL and METH_VARARGS, each with METH_KEYWORDS.
_new_function = ctypes.PYFUNCTYPE(py_object, c_void_p, py_object, c_void_p)(
    ("PyCFunction_NewEx", ctypes.pythonapi)
)


class _MethodDef(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("call", c_void_p), ("flags", c_int), ("doc", c_void_p))


def redirected(function: Any, wrap: Wrap) -> AbstractContextManager[None]:
    """Have a function in Python or Cython call its wrapper, until the context ends."""
    return (_in_python if isinstance(function, FunctionType) else _in_cython)(function, wrap)


@contextmanager
def _in_python(function: Any, wrap: Wrap) -> Iterator[None]:
    code, keywords = function.__code__, function.__kwdefaults__
    original = FunctionType(code, function.__globals__, None, function.__defaults__)
    original.__kwdefaults__ = copy.copy(keywords)
    function.__kwdefaults__ = {"_wrapper": wrap(original, 2)}
    function.__code__ = _forward.__code__
    try:
        yield
    finally:
        function.__code__, function.__kwdefaults__ = code, keywords


def _forward(*args: Any, _wrapper: Callable[..., Any], **named: Any) -> Any:
    return _wrapper(*args, **named)


@contextmanager
def _in_cython(function: Any, wrap: Wrap) -> Iterator[None]:
    """A call ends in ``definition.call(self, ...)``, so make that CPython's "call ``self``"."""
    # A Cython function starts as CPython's PyCFunctionObject does: with its definition and self.
    fields: Any = (c_void_p * 2).from_address(id(function) + object.__basicsize__)
    is_cython = type(function).__name__ == "cython_function_or_method"
    if not is_cython or fields[1] != id(function):
        raise UnrecognisedError(f"{function.__name__} is no plain Python or Cython function")
    before = fields[:]
    definition = _MethodDef.from_buffer_copy(_MethodDef.from_address(before[0]))
    definition.call = _call_of_self(definition.flags)
    wrapper = wrap(_new_function(before[0], function, None), 1)
    fields[:] = ctypes.addressof(definition), id(wrapper)
    try:
        yield
    finally:
        fields[:] = before


def _call_of_self(flags: int) -> int | None:
    """Return the C function that calls its first argument with the rest, in one convention."""
    api = ctypes.pythonapi
    if flags == _TUPLE_CALL:
        found = api.PyObject_Call
    elif flags == _VECTOR_CALL:  # Python 3.10 has only the one for functions in Python.
        found = getattr(api, "PyObject_Vectorcall", None) or api._PyFunction_Vectorcall
    else:
        raise UnrecognisedError(f"a compiled function has the calling convention {flags:#x}")
    return ctypes.cast(found, c_void_p).value
