"""The private names of Numba's dispatchers that fusing and the search for stale globals need."""

from __future__ import annotations

import ctypes
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from numba import cuda

from gridmagic.libraries.numba import simulation
from gridmagic.system import driver
from gridmagic.system.patching import replaced

Argtypes = tuple[Any, ...]

_NO_CODE = re.compile(
    r"(?m://.*|^\s*\.(?:loc|file)\s.*|^!.*)|(?s:\.section\s.*)|linkonce_odr|(?<=pickledata\.)\d+"
)
"""Comments and debug information, and what linking or an object's address puts into the code."""
_SERIAL = r"_cudapy_|conststring|\$L_|const_|\$\d+$"
"""What marks a name that Numba or NVVM numbers afresh at each compilation."""


def is_device_function(function: Any) -> bool:
    """Whether a function was declared with ``device=True``."""
    simulated = simulation.made(function)
    return bool(function._device if simulated else function.targetoptions.get("device"))


def declared_signatures(function: Any) -> list[Any]:
    """Return the signatures that a function was given, if it takes no others."""
    return [] if getattr(function, "_can_compile", True) else [*function.nopython_signatures]


def close_like(copy: Any, original: Any) -> None:
    """Let a function take no new signature, and convert its arguments as another does."""
    copy._specialized = getattr(original, "_specialized", False)
    copy._can_compile = False


def has_disk_cache(function: Any) -> bool:
    """Whether a function was declared with ``cache=True``."""
    return function._cache.cache_path is not None


def gpu_overloads(function: Any) -> dict[Argtypes, Any]:
    """Return what has been compiled of a ``@cuda.jit`` or ``@njit`` function for a GPU."""
    overloads = getattr(_for_gpu(function), "overloads", {})
    return {types: one for types, one in overloads.items() if hasattr(one, "type_annotation")}


def compiled_globals(overload: Any, function: Any) -> dict[str, object]:
    """Return the globals and closure variables in an overload's IR. The disk cache keeps none."""
    code = function.py_func.__code__
    lines = {line for _, _, line in code.co_lines()}  # The IR holds inlined functions too.
    blocks = overload.type_annotation.blocks.values() if overload.type_annotation else ()
    loads = (getattr(statement, "value", None) for block in blocks for statement in block.body)
    return {
        # A recursive function with a signature is compiled before its own name has a value.
        load.name: function if type(load.value).__name__ == "UndefinedType" else load.value
        for load in loads
        if load is not None
        and type(load).__name__ in ("Global", "FreeVar")
        and load.loc.filename == code.co_filename
        and load.loc.line in lines
    }


def compiles_to_the_same(overload: Any, function: Any) -> bool:
    """Compile a function again, for no dispatcher and no cache, and compare it with an overload."""
    function, argtypes = _for_gpu(function), overload.signature.args
    options = function.targetoptions
    if hasattr(overload, "launch"):  # A kernel. PTX is the same whichever process compiled it.
        link = list(options.get("link") or ())  # Numba appends to it.
        both = overload, type(overload)(function.py_func, argtypes, **options | {"link": link})
        capability = driver.default_device().compute_capability
        old, new = (_words(one.inspect_asm(capability), f"_ZN|{_SERIAL}") for one in both)
    else:  # A device function has no PTX of its own.
        twin = cuda.dispatcher.CUDADispatcher(function.py_func, targetoptions=options)
        declared = [overload.signature.return_type] if declared_signatures(function) else []
        both = overload, twin.compile_device(argtypes, *declared)
        own_names = "|".join(re.escape(one.fndesc.mangled_name[3:]) for one in both)
        old, new = (_words(str(one.library._module), f"{own_names}|{_SERIAL}") for one in both)
    return old == new


@contextmanager
def compiling_aside(callees: Iterable[Any]) -> Iterator[None]:
    """Compile with or without a GPU, without warnings, and leave these callees as they were.

    Compiling a callee would freeze its globals early, and Numba cannot launch a kernel with the
    types for which it has compiled it as a device function.
    """
    device = driver.default_device()
    open_ones = (one for one in callees if hasattr(one, "forall") and one._can_compile)
    before = [(one.overloads, set(one.overloads)) for one in open_ones]
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")  # The real compilation gives them.
        if not device.present:  # All that Numba asks of it is its compute capability.
            stack.enter_context(replaced(cuda.dispatcher, "get_current_device", lambda: device))
        try:
            yield
        finally:
            for overloads, known in before:
                for added in overloads.keys() - known:
                    del overloads[added]


class ReadyArgument(list[object]):
    """Some int32, in the form that Numba hands to the driver. See :func:`accept_ready_argument`."""

    def __init__(self, numbers: Sequence[Any]) -> None:
        takes_int = hasattr(cuda.dispatcher, "LaunchConfig")  # It launches through cuda.core.
        super().__init__(map(int if takes_int else ctypes.c_int32, numbers))
        self.numbers = numbers


def accept_ready_argument(overload: Any) -> None:
    """Let an overload take a :class:`ReadyArgument`. Converting nine numbers takes it 20 µs."""
    convert = overload._prepare_args

    def prepare(kind: Any, value: Any, stream: Any, afterwards: Any, out: list[object]) -> None:
        if type(value) is ReadyArgument:
            out += value
        else:
            convert(kind, value, stream, afterwards, out)

    overload._prepare_args = prepare


def _words(code: str, serial: str) -> list[str]:
    """Split code into words. Names that match ``serial`` become their order of first use."""
    order: dict[str, str] = {}
    is_serial = re.compile(serial).search
    words = re.findall(r"[\w$]+|\S", _NO_CODE.sub("", code))
    return [order.setdefault(word, f"@{len(order)}") if is_serial(word) else word for word in words]


def _for_gpu(function: Any) -> Any:
    """Return a ``@cuda.jit`` function itself, or the one that Numba has made of an ``@njit``."""
    if hasattr(function, "forall"):
        return function
    return getattr(function, "_CUDATypingContext__dispatcher", None)
