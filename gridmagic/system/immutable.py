"""Replace a method of an extension type that forbids it.

Rebinding ``cupy.RawKernel`` would miss the kernels made earlier, and all that come from
``RawModule.get_function``. Only a change to the type itself reaches every instance.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

from gridmagic.system.patching import UnrecognisedError

_IMMUTABLE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
# tp_flags follows the object header, ob_size and 18 pointer-sized slots of PyTypeObject.
_FLAGS_OFFSET = object.__basicsize__ + 19 * ctypes.sizeof(ctypes.c_void_p)


@contextmanager
def replaced_on_type(cls: type, name: str, value: object) -> Iterator[None]:
    """Set an attribute of an immutable type for a while."""
    before = vars(cls)[name]
    _assign(cls, name, value)
    try:
        yield
    finally:
        _assign(cls, name, before)


def _assign(cls: type, name: str, value: object) -> None:
    flags = ctypes.c_ulong.from_address(id(cls) + _FLAGS_OFFSET)
    if flags.value != cls.__flags__:
        raise UnrecognisedError(f"this Python lays out the type {cls.__name__} in an unknown way")
    immutable = flags.value & _IMMUTABLE
    flags.value &= ~_IMMUTABLE
    try:
        setattr(cls, name, value)
    finally:
        flags.value |= immutable
