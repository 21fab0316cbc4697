"""Answers about a Numba kernel."""

from __future__ import annotations

import inspect
import math
import re
import sys
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gridmagic.libraries.fused.launcher import FusedLauncher
from gridmagic.libraries.numba import cpu, simulation
from gridmagic.libraries.numba.dialect import NUMBA
from gridmagic.libraries.python.kernel import PythonKernel, rely_on_kinds
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.errors import gist
from gridmagic.model.guard import Guard
from gridmagic.model.kernel import Fused, Kernel
from gridmagic.model.launch import Resources
from gridmagic.model.observation import Observation
from gridmagic.model.signature import CType, Parameter
from gridmagic.model.stale import StaleGlobal
from gridmagic.system import driver


class NumbaKernel(PythonKernel):
    """A ``@cuda.jit`` function."""

    library = "numba"
    dialect = NUMBA

    def __init__(self, native: Any, tasks: int | None = None, config: Any = None) -> None:
        """``config`` is Numba's own object for this launch's configuration, if it made one."""
        super().__init__(native, native.py_func)
        self.tasks = tasks
        self.derived = isinstance(native, FusedLauncher)
        self.ignores_surplus = getattr(native, "specialized", False)
        self._config = config
        self._compiled: Any = None
        modules = (base.__module__ for base in type(native).__mro__)
        dispatcher = sys.modules[next(name for name in modules if name.startswith("numba"))]
        self.on_cpu = cpu.is_on() or simulation.made(native)
        if self.on_cpu:
            self.numpy_dimensions = "rejected on a GPU"
        else:  # It is cuda.core's LaunchConfig that insists on int.
            self.numpy_dimensions = (
                "rejected" if hasattr(dispatcher, "LaunchConfig") else "accepted"
            )

    def parameters(self) -> Sequence[Parameter] | None:
        if super().parameters() is None:
            return None
        names = self.parameter_names()
        # With one signature, Numba skips its dispatch and takes any array for the declared type.
        unconverted = self.ignores_surplus and not self.native.extensions
        declared = self.native.nopython_signatures[0].args if unconverted else ()
        types = map(_array_type, declared[: len(names)])
        return [Parameter(name, kind) for name, kind in zip_longest(names, types)]

    @staticmethod
    def copied_back(value: Any) -> Any:
        if type(value).__name__ in ("Out", "InOut"):  # Numba's hints on which way to copy.
            value = value.value
        return value if isinstance(value, np.ndarray) and value.flags.writeable else None

    def compile_error(self, call: Call, device: Device) -> str | None:
        if simulation.made(self.native) or not call.lists_arguments:
            return None
        rely_on_kinds(call)
        on_engine = self.on_cpu or driver.why_no_gpu()
        error = (self._error_on_engine if on_engine else self._error_on_gpu)(tuple(call.args))
        return None if error is None else _explained(error)

    def resources(self, call: Call, device: Device) -> Resources | None:
        if self.on_cpu or driver.why_no_gpu():
            return Resources(None, self.facts.declared_shared, self._launch_bound())
        if call.dry_run or not device.present:  # No driver will object when the types change.
            rely_on_kinds(call)
        try:
            self._compiled = self._compile(tuple(call.args))
        except Exception:
            if call.dry_run:
                raise
            return None  # The launch will raise it, with the traceback that the user expects.
        here = driver.resources(function_of(self._compiled), math.prod(call.block), call.shared_mem)
        if driver.has_architecture(device):
            return here
        return Resources(None, here.static_shared, self._launch_bound(), here.max_dynamic_shared)

    def with_body(self, body: Any) -> Kernel:
        from numba import cuda

        native = self.native
        stated = [] if native._can_compile else [list(native.nopython_signatures)]
        return NumbaKernel(cuda.jit(*stated, **native.targetoptions)(body))

    def is_cooperative(self) -> bool:
        return bool(self._compiled.cooperative if self._compiled else self.facts.syncs_grid)

    def fuse(self, call: Call | None = None) -> Fused:
        from gridmagic.libraries.numba.fusion import launcher

        return launcher.fuse(self.native, call)

    def plain_fusion(self, call: Call) -> str | None:
        from gridmagic.libraries.numba.fusion import plain

        return plain.plain_fusion(self.native, call)

    def stale_globals(self, call: Call) -> list[StaleGlobal]:
        from gridmagic.libraries.numba import stale

        return stale.in_launch(self.native, call)

    def guard(self, call: Call, keep_going: bool) -> Guard:
        from gridmagic.libraries.numba import guard

        return guard.prepared(self._compiled, self._config, call, keep_going)

    def replay(self, call: Call, seen: Observation) -> None:
        from gridmagic.libraries.numba.cpu import launcher

        launcher.replay(self.native, call.args, call.block, call.shared_mem, seen)

    def _error_on_engine(self, args: tuple[Any, ...]) -> Exception | None:
        from gridmagic.libraries.numba.cpu import programs

        try:
            argtypes = programs.argtypes_for(self.native, args)
        except (TypeError, ValueError, AttributeError) as untyped:  # It varies with the version.
            return untyped
        # Only success is remembered: defining a missing name cures an error.
        passed = _compiling.setdefault(self.native, set())
        if argtypes not in passed and (error := programs.compile_error(self.native, args)):
            return error
        passed.add(argtypes)
        return None

    def _error_on_gpu(self, args: tuple[Any, ...]) -> Exception | None:
        try:
            self._compile(args)
        except Exception as error:
            # numba-cuda has its own copies of Numba's errors, in some versions.
            kinds = {kind.__name__ for kind in type(error).__mro__}
            if kinds.isdisjoint(
                ("NumbaError", "UnsupportedBytecodeError", "TypeError", "ValueError")
            ):
                raise  # The fault is not the kernel's.
            return error
        return None

    def _launch_bound(self) -> int | None:
        bounds = getattr(self.native, "targetoptions", {}).get("launch_bounds")
        return bounds[0] if isinstance(bounds, tuple) else bounds

    def _compile(self, args: tuple[Any, ...]) -> Any:
        """Return the overload that the launch would pick, compiled as it would compile it."""
        dispatcher = self.native
        if dispatcher.specialized:
            return next(iter(dispatcher.overloads.values()))
        if not hasattr(self._config, "pre_launch_callbacks"):
            return dispatcher._cuda_call(*args)
        # Here the compiler may consult the configuration, so go through a launch and stop short.
        rehearsal = object.__new__(type(self._config))
        vars(rehearsal).update(vars(self._config), pre_launch_callbacks=[_stop])
        try:
            inspect.unwrap(type(dispatcher).call)(dispatcher, args, rehearsal)  # Unhooked.
        except _Stop as stop:
            return stop.args[0]


def is_kernel(value: object) -> bool:
    """Whether a value is a ``@cuda.jit`` function."""
    return simulation.made(value) or any(
        c.__name__ == "CUDADispatcher" for c in type(value).__mro__
    )


_compiling: WeakKeyDictionary[Any, set[tuple[Any, ...]]] = WeakKeyDictionary()
"""For each kernel, the types of arguments for which a dry run has seen it compile."""


def _explained(error: Exception) -> str:
    """Cut one of Numba's errors down to its line, its gist and the call that it cannot type."""
    line = getattr(getattr(error, "loc", None), "line", None)
    if not line and (place := re.search(r'File ".*", line (\d+)', str(error))):
        line = place[1]  # numba-cuda may raise a copy of the error, with the text alone.
    text = gist(error)
    if text.endswith(":") and (attempt := re.search(r">>> ([^\n\x1b]*)", str(error))):
        text += f" {attempt[1]}"
    return f"The kernel does not compile{f', at line {line}' if line else ''}: {text}"


def _array_type(declared: Any) -> CType | None:
    """Describe a Numba type, if it is an array of numbers."""
    name = str(getattr(declared, "dtype", "")) if hasattr(declared, "layout") else ""
    return CType(name, name, pointers=1) if name in np.sctypeDict else None


class _Stop(Exception):  # noqa: N818 - It is no error.
    """Carries the compiled kernel out of a launch that must not happen."""


def _stop(kernel: Any, config: Any) -> None:
    raise _Stop(kernel)


def function_of(compiled: Any) -> int:
    """Return an overload's ``CUfunction``."""
    loaded = compiled._codelibrary.get_cufunc()
    handle = int(getattr(loaded.handle, "value", loaded.handle))
    return driver.function_of(handle) if hasattr(loaded, "kernel") else handle
