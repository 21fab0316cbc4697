"""Answers about a Numba kernel."""

from __future__ import annotations

import ast
import inspect
import math
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gridmagic.indexing import from_python
from gridmagic.indexing.reader import Body
from gridmagic.languages.python import source as python_source
from gridmagic.libraries.fused.launcher import FusedLauncher
from gridmagic.libraries.numba import cpu, simulation
from gridmagic.libraries.numba.dialect import NUMBA
from gridmagic.model.call import Call
from gridmagic.model.devices import Device
from gridmagic.model.dimensions import Dim3
from gridmagic.model.errors import gist
from gridmagic.model.guard import Guard
from gridmagic.model.indexing import Indexing
from gridmagic.model.kernel import Fused, Kernel
from gridmagic.model.launch import Resources
from gridmagic.model.observation import Observation
from gridmagic.model.signature import CType, Parameter
from gridmagic.model.stale import StaleGlobal
from gridmagic.system import driver


class NumbaKernel(Kernel):
    """A ``@cuda.jit`` function."""

    library = "numba"
    dialect = NUMBA

    def __init__(self, native: Any, tasks: int | None = None, config: Any = None) -> None:
        """``config`` is Numba's own object for this launch's configuration, if it made one."""
        super().__init__(native, native.py_func.__name__)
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

    def parameter_names(self) -> Sequence[str]:
        code = self.native.py_func.__code__
        return tuple(code.co_varnames[: code.co_argcount])

    def parameters(self) -> Sequence[Parameter] | None:
        function, names = self.native.py_func, self.parameter_names()
        optional = len(function.__defaults__ or ())
        if optional > 0 or function.__code__.co_flags & inspect.CO_VARARGS:
            return None
        # With one signature, Numba skips its dispatch and takes any array for the declared type.
        unconverted = self.ignores_surplus and not self.native.extensions
        declared = self.native.nopython_signatures[0].args if unconverted else ()
        types = map(_array_type, declared[: len(names)])
        return [Parameter(name, kind) for name, kind in zip_longest(names, types)]

    def indexing(self, block: Dim3) -> Indexing:
        return self._study.body.indexing(block)

    @staticmethod
    def copied_back(value: Any) -> Any:
        if type(value).__name__ in ("Out", "InOut"):  # Numba's hints on which way to copy.
            value = value.value
        return value if isinstance(value, np.ndarray) and value.flags.writeable else None

    def compile_error(self, call: Call, device: Device) -> str | None:
        if simulation.made(self.native) or not call.lists_arguments:
            return None
        for position in range(len(call.args)):
            call.premises.same(call.args, position, _kind)
        on_engine = self.on_cpu or driver.why_no_gpu()
        error = (self._error_on_engine if on_engine else self._error_on_gpu)(tuple(call.args))
        return None if error is None else _explained(error)

    def resources(self, call: Call, device: Device) -> Resources | None:
        if self.on_cpu or driver.why_no_gpu():
            return Resources(None, self._study.declared_shared, self._launch_bound())
        if call.dry_run or not device.present:  # No driver will object when the types change.
            for position in range(len(call.args)):
                call.premises.same(call.args, position, _kind)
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

    def body(self) -> FunctionType:
        return self.native.py_func  # type: ignore[no-any-return]

    def with_body(self, body: Any) -> Kernel:
        from numba import cuda

        native = self.native
        stated = [] if native._can_compile else [list(native.nopython_signatures)]
        return NumbaKernel(cuda.jit(*stated, **native.targetoptions)(body))

    def is_cooperative(self) -> bool:
        return bool(self._compiled.cooperative if self._compiled else self._study.syncs_grid)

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

    @cached_property
    def _study(self) -> _SourceFacts:
        function = self.native.py_func
        if function not in _studies:
            _studies[function] = _study(function, self.parameter_names())
        return _studies[function]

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


@dataclass(frozen=True)
class _SourceFacts:
    """What one function's source shows. It does not keep the function, or its globals, alive."""

    body: Body = field(default_factory=Body)
    syncs_grid: bool = False
    declared_shared: int | None = None
    """The bytes of the shared arrays that the kernel itself declares with a constant size."""


_compiling: WeakKeyDictionary[Any, set[tuple[Any, ...]]] = WeakKeyDictionary()
"""For each kernel, the types of arguments for which a dry run has seen it compile."""
_studies: WeakKeyDictionary[Any, _SourceFacts] = WeakKeyDictionary()


def _study(function: Any, parameter_names: Sequence[str]) -> _SourceFacts:
    try:
        source = python_source.read(function)
    except python_source.NoSourceError:
        return _SourceFacts()
    nodes = list(source.walk())
    calls = [(source.cuda_name(node.func), node) for node in nodes if isinstance(node, ast.Call)]
    syncs = any(isinstance(node, ast.Attribute) and node.attr == "sync" for node in nodes)
    arrays = (from_python.shared_array(source, node) for _, node in calls)
    return _SourceFacts(
        Body(from_python.translate(source).copy, parameter_names),
        syncs and any(name == "cg.this_grid" for name, _ in calls),
        sum(count * itemsize for count, itemsize in filter(None, arrays)) or None,
    )


def _explained(error: Exception) -> str:
    """Cut one of Numba's errors down to its line, its gist and the call that it cannot type."""
    line = getattr(getattr(error, "loc", None), "line", None)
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


def _kind(value: Any) -> tuple[object, ...]:
    return type(value), getattr(value, "dtype", None), getattr(value, "ndim", None)


def function_of(compiled: Any) -> int:
    """Return an overload's ``CUfunction``."""
    loaded = compiled._codelibrary.get_cufunc()
    handle = int(getattr(loaded.handle, "value", loaded.handle))
    return driver.function_of(handle) if hasattr(loaded, "kernel") else handle
