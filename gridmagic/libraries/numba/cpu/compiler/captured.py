"""Arrays that a function names as globals or closure variables.

A host array is a constant: the code points to a copy of it. A device array stays live. Each launch
passes it ahead of the kernel's own arguments, so that it is traced and copied like any of them.
"""

from __future__ import annotations

import ctypes
import weakref
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from numba import cuda, types
from numba.core.typing import signature
from numba.np import arrayobj

from gridmagic.libraries.numba.cpu.compiler.half import HALF, with_half
from gridmagic.libraries.numba.cpu.compiler.primitives import Primitive

_WORD = llvm.IntType(64)


@dataclass(eq=False)
class Captured:
    """A device array that compiled code uses without being passed it."""

    name: str
    array: Any
    type: Any
    place: ctypes.c_int64 = field(default_factory=ctypes.c_int64)
    """Where the running launch's arguments describe it. The kernel's entry sets this."""

    def emit(self, code: Any) -> Any:
        code.metadata["captured"][self] = None
        stored = code.context.get_data_type(self.type)
        pointer = code.builder.inttoptr(
            code.builder.load(code.cell(self.place)), stored.as_pointer()
        )
        return code.context.unpack_value(code.builder, self.type, pointer)


_captured: weakref.WeakValueDictionary[int, Captured] = weakref.WeakValueDictionary()
"""By the ``id`` of the array, which each keeps alive."""


def captured_by(compiled: Any) -> list[Captured]:
    """Return the device arrays that a function and its callees use, in the order of passing."""
    return sorted(compiled.metadata["captured"], key=id)


def device_array_reader(name: str, value: Any) -> Primitive:
    """Return a primitive that gives a device array."""
    if (found := _captured.get(id(value))) is None:
        array = value if hasattr(value, "_numba_type_") else cuda.as_cuda_array(value)
        found = _captured[id(value)] = Captured(name, value, with_half(array._numba_type_))
    return Primitive(name, lambda: (signature(found.type), found.emit), stable=True)


def half_reader(name: str, value: Any) -> Primitive:
    """Return a primitive that gives a float16 constant, for which Numba's CPU typing has none."""
    if isinstance(value, np.generic):
        number = llvm.FloatType()(float(value))
        return Primitive(name, lambda: (HALF(), lambda code: number), stable=True)
    copy = value.copy("C")
    type_ = types.Array(HALF, copy.ndim, "C", readonly=True)

    def emit(code: Any) -> Any:
        return code.context.make_constant_array(code.builder, type_, copy)

    return Primitive(name, lambda: (signature(type_), emit), stable=True)


def constant_array(code: Any, builder: Any, type_: Any, value: Any) -> Any:
    """Emit a constant array. In LLVM's read-only data, a write through a view would be a crash."""
    copy = value.copy("F" if type_.layout == "F" else "C")
    code.library.constants.append(copy)
    array = code.context.make_array(type_)(code.context, builder)
    arrayobj.populate_array(
        array,
        data=_WORD(copy.ctypes.data).inttoptr(array.data.type),
        shape=list(map(_WORD, copy.shape)),
        strides=list(map(_WORD, copy.strides)),
        itemsize=_WORD(copy.itemsize),
        meminfo=None,
    )
    return array._getvalue()
