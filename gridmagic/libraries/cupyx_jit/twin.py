"""A kernel's twin: an ordinary ``RawKernel`` that does the same, for one set of argument types.

CuPy passes an array as one struct, with its address inside. The twin takes the address as a
pointer, in the array's place, and the structs after all else. That is the form in which the
engine and the guard can tell which array an access belongs to.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from gridmagic.libraries.cupy import cpu
from gridmagic.libraries.cupy.kernel import CupyKernel
from gridmagic.libraries.cupyx_jit.dialect import CUPYX_JIT
from gridmagic.libraries.cupyx_jit.transpiling import transpiled, types_of
from gridmagic.libraries.cupyx_jit.variables import variables
from gridmagic.model.kernel import Kernel
from gridmagic.model.stale import StaleGlobal

_Described = TypeVar("_Described", bound=Kernel)

LIBRARY = "cupyx.jit"
_HEADERS = "".join(
    f"#include <cupy/{name}>\n"
    for name in ("complex.cuh", "carray.cuh", "atomics.cuh", "math_constants.h")
)
"""What CuPy puts before the code that it generates."""

_twins: WeakKeyDictionary[Any, dict[tuple[str, bool], Twin]] = WeakKeyDictionary()


@dataclass
class Twin:
    """Get one from :func:`twin_of`."""

    result: Any
    """What CuPy has generated."""
    code: str
    """The same with ``#line`` directives, where the Python source still gives that code."""
    names: Sequence[str]
    types: tuple[Any, ...]
    frozen: set[tuple[str, str]]
    """What :func:`_spelt_variables` gave for that code; empty if they had changed by then."""

    @cached_property
    def raw(self) -> Any:
        """The ``RawKernel``."""
        result = self.result
        return import_module("cupy").RawKernel(
            _HEADERS + self._with_pointers(),
            result.func_name,
            self._options,
            result.backend,
            enable_cooperative_groups=result.enable_cooperative_groups,
            jitify=result.jitify or None,
        )

    @property
    def kernel(self) -> CupyKernel:
        """Its description."""
        return in_jits_name(CupyKernel(self.raw))

    @cached_property
    def fused(self) -> Any:
        """Its fused stand-in. Raises ``DeclinedError``."""
        return self.kernel.fuse()

    def original_function(self) -> int:
        """Load the original as its launch will, which CuPy caches; return the ``CUfunction``."""
        module = import_module("cupy._core.core").compile_with_cache(
            self.result.code, self._options, backend=self.result.backend, jitify=self.result.jitify
        )
        self._loaded = module.get_function(self.result.func_name)
        return int(self._loaded.ptr)

    def arguments(self, args: Sequence[Any]) -> tuple[Any, ...]:
        """Turn the kernel's arguments into the twin's."""
        values, layouts = [], []
        for value, kind in zip(args, self.types, strict=True):
            if _is_array(kind):
                values.append(value)
                fields = [0, value.size, *value.shape, *value.strides]
                layouts.append(np.void(np.array(fields, np.int64).tobytes()))
            else:
                values.append(np.float32(value) if kind.dtype == "f2" else kind.dtype.type(value))
        return *values, *layouts

    @property
    def _options(self) -> tuple[str, ...]:
        return *self.result.options, *["-DCUPY_JIT_NVCC"] * (self.result.backend == "nvcc")

    def _with_pointers(self) -> str:
        head = f'extern "C" __global__ void {self.result.func_name}'
        before, body = re.split(rf"{re.escape(head)}\(.*?\) {{", self.code, maxsplit=1)
        parameters, layouts, filling, naming = [], [], "", ""
        for name, kind in zip(self.names, self.types, strict=True):
            if _is_array(kind):
                parameters.append(f"void* {name}")
                layouts.append(f"{kind} gridmagic_{name}")
                filling += f" memcpy(&gridmagic_{name}, &{name}, 8);"
                naming += f" {kind} {name} = gridmagic_{name};"
            else:
                parameters.append(f"{kind} {name}")
        return f"{before}{head}({', '.join(parameters + layouts)}) {{{filling} {{{naming}{body}\n}}"


def twin_of(native: Any, args: Sequence[Any], dry_run: bool = False) -> Twin:
    """Return the twin for a launch. Raises what CuPy would, if the kernel does not transpile.

    As in CuPy, the first launch with some types freezes the globals. A dry run freezes nothing.
    """
    types, twins = types_of(native, args, dry_run), _twins.setdefault(native, {})
    result, with_lines = native._cached_codes.get(types), None
    if result is None:
        result, with_lines = transpiled(native, types)
    if (key := (result.code, cpu.is_on())) not in twins:
        with_lines = with_lines or _translated_again(native, types, result)
        names = native._func.__code__.co_varnames[: len(types)]
        frozen = _spelt_variables(native) if with_lines else set()
        twins.setdefault(key, Twin(result, with_lines or result.code, names, types, frozen))
    if not dry_run:
        native._cached_codes[types] = result
    return twins[key]


def stale_in(twin: Twin, native: Any) -> list[StaleGlobal]:
    """Return the variables that have changed, if the kernel would now be translated otherwise."""
    changed = sorted(_spelt_variables(native) - twin.frozen)
    if not changed or _translated_again(native, twin.types, twin.result):
        return []
    name = native._func.__name__
    return [StaleGlobal(path, name, certain=bool(twin.frozen)) for path, _ in changed]


def _translated_again(native: Any, types: tuple[Any, ...], result: Any) -> str | None:
    """Return a result's code with its lines, unless the globals now give other code, or none."""
    with suppress(Exception):
        fresh, with_lines = transpiled(native, types)
        if fresh.code == result.code:
            return with_lines
    return None


def _spelt_variables(native: Any) -> set[tuple[str, str]]:
    return {(variable.path, repr(variable.value)) for variable in variables(native)}


def in_jits_name(kernel: _Described) -> _Described:
    """Have the findings about a twin speak the language that the user wrote."""
    kernel.library, kernel.dialect = LIBRARY, CUPYX_JIT
    return kernel


def _is_array(kind: Any) -> bool:
    return hasattr(kind, "_ndim")
