"""The compiler pass that swaps ``numba.cuda``'s names and device functions for their CPU forms."""

from __future__ import annotations

import math
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba import cuda, types
from numba.core import errors, ir, ir_utils
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.cuda import ufuncs
from numba.np.unsafe.ndarray import to_fixed_tuple

from gridmagic.libraries.numba.cpu import foreign
from gridmagic.libraries.numba.cpu.compiler import (
    atomics,  # noqa: F401 - they define primitives
    captured,
    maths,  # noqa: F401 - they define primitives
    overloads,
    vectors,  # noqa: F401 - they define primitives
)
from gridmagic.libraries.numba.cpu.compiler.flow import names_read
from gridmagic.libraries.numba.cpu.compiler.half import HALF
from gridmagic.libraries.numba.cpu.compiler.intrinsics import REGISTERS
from gridmagic.libraries.numba.cpu.compiler.libraries import FP16
from gridmagic.libraries.numba.cpu.compiler.primitives import TABLE, Primitive
from gridmagic.libraries.numba.cpu.compiler.refusal import UnsupportedError

_UNKNOWN = object()
_NAMESPACES = [cuda.shared, cuda.local, cuda.const, cuda.atomic]
_VENDORED = {
    each.__name__: each for each in (numba.literal_unroll, numba.literally, to_fixed_tuple)
}
"""Numba's functions of which numba-cuda has copies."""
_HOST_ONLY = ("random", "numpy.random", "numpy.linalg", "heapq", "time")
"""Modules that Numba compiles for a CPU and not for a GPU."""


@register_pass(mutates_CFG=False, analysis_only=False)
class Substitution(FunctionPass):  # type: ignore[misc]
    _name = "gridmagic_substitution"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        function = state.func_ir
        function._definitions = ir_utils.build_definitions(function.blocks)
        swapper = _Swapper(function, state.typingctx, state.pipeline.device_function)
        bodies = {
            block: [new for inst in block.body for new in swapper.swap(inst, block.scope)]
            for block in function.blocks.values()
        }
        used = {name for body in bodies.values() for inst in body for name in names_read(inst)}
        for block, body in bodies.items():
            block.body = [
                inst for inst in body if inst not in swapper.reads or inst.target.name in used
            ]
        ir_utils.replace_var_names(function.blocks, swapper.names)
        function._definitions = ir_utils.build_definitions(function.blocks)
        return True


class _Swapper:
    def __init__(self, function: Any, typing: Any, device_function: Callable[[Any], Any]) -> None:
        self._function, self._typing, self._device_function = function, typing, device_function
        self.reads: set[Any] = set()
        """The statements that read a register. Most reads of a whole ``blockIdx`` end up unused."""
        self.names: dict[str, str] = {}
        """New names for the temporaries that hold a global array, by which messages call it."""

    def swap(self, inst: Any, scope: Any) -> list[Any]:
        """Return the statements that take this one's place."""
        if not isinstance(inst, ir.Assign) or isinstance(inst.value, ir.Var):
            return [inst]
        node, loc = inst.value, inst.loc
        value = self._value(node)
        register = REGISTERS.get((id(value), None))
        if isinstance(node, ir.Expr) and node.op == "getattr":
            register = REGISTERS.get((id(self._value(node.value)), node.attr), register)
        if isinstance(node, ir.Expr) and node.op in ("getitem", "static_getitem", "exhaust_iter"):
            if whole := REGISTERS.get((id(self._value(node.value)), "x")):
                message = f"cuda.{whole.name} is no tuple on a GPU. Use its x, y and z."
                raise errors.TypingError(message, loc=loc)
        elif register:
            return self._read(register, inst, scope)
        if value is _UNKNOWN:
            return [inst]
        name = node.attr if isinstance(node, ir.Expr) else node.name
        if reader := _reader(name, value):
            if inst.target.is_temp:
                self.names[inst.target.name] = scope.redefine(f"{name}.global", loc).name
            return self._read(reader, inst, scope)
        twin = self._twin(name, value, loc)
        if twin is value and not isinstance(value, Primitive):
            return [inst]
        return [ir.Assign(ir.Global(name, twin, loc), inst.target, loc)]

    def _read(self, primitive: Primitive, inst: Any, scope: Any) -> list[Any]:
        """Return statements that assign what a primitive with no arguments gives."""
        loc = inst.loc
        callee = scope.redefine("$register", loc)
        self.reads.add(read := ir.Assign(ir.Expr.call(callee, [], (), loc), inst.target, loc))
        return [ir.Assign(ir.Global(primitive.name, primitive, loc), callee, loc), read]

    def _twin(self, name: str, value: Any, loc: Any) -> Any:
        if id(value) in TABLE:
            return TABLE[id(value)]
        if _is_fp16(value) or any(value is namespace for namespace in _NAMESPACES):
            return None
        if value is np.float16 or value is types.float16:
            return HALF
        if isinstance(value, np.ndarray | np.generic) and _holds_half(value.dtype):
            raise UnsupportedError(f"the float16 field of the constant {name}", loc)
        if str(getattr(value, "__module__", "")).startswith("numba.cuda."):
            value = _VENDORED.get(getattr(value, "__name__", ""), value)
        if isinstance(value, ModuleType):
            if value.__name__ in _HOST_ONLY:
                raise errors.TypingError(f"A kernel cannot use {value.__name__}.", loc=loc)
            return value
        if hasattr(value, "py_func") and hasattr(value, "targetoptions"):
            return self._device_function(value)
        if type(value) is tuple and any(hasattr(item, "py_func") for item in value):
            return tuple(self._twin(name, item, loc) for item in value)
        if isinstance(value, tuple) and any(map(foreign.is_on_device, value)):
            raise UnsupportedError(f"{name}, a global tuple of device arrays", loc)
        if type(value).__name__ == "ExternFunction":
            raise UnsupportedError(f"{name}, which is linked CUDA C++ or PTX", loc)
        if overloads.is_overloaded(value) and (
            overloads.is_users(value) or not _type_of(value, self._typing)
        ):
            return overloads.Overloaded(value)
        if overloads.is_overloaded(value):
            return value
        missing = isinstance(value, np.ufunc) and value not in ufuncs.ufunc_db()
        if missing or value is np.dot or value is np.vdot:
            hint = f" Use math.{name}." if hasattr(math, name) else ""
            raise errors.TypingError(f"Numba has no np.{name} for a GPU.{hint}", loc=loc)
        if isinstance(value, Primitive) or not callable(value):
            return value
        if type(value).__name__ == "_Intrinsic" and overloads.is_users(value):
            value = numba.extending.intrinsic(value._defn)  # For the CPU, whatever its own target.
            self._typing.refresh()
        on_cpu = _type_of(value, self._typing)
        on_gpu = None if on_cpu else _type_of(value, _gpu_typing())
        if isinstance(value, FunctionType) and _is_jitable(on_cpu or on_gpu):
            return self._device_function(overloads.jitted(value))
        if isinstance(on_cpu, types.ExternalFunctionPointer | types.FunctionType):
            raise errors.TypingError(f"A kernel cannot call {name}, a host function.", loc=loc)
        if on_gpu:
            raise UnsupportedError(name, loc)
        return value

    def _value(self, node: Any) -> Any:
        """Return the Python object that a global, or a chain of attributes of one, stands for."""
        if isinstance(node, ir.Var):
            node = ir_utils.guard(ir_utils.get_definition, self._function, node)
        if isinstance(node, ir.Global | ir.FreeVar):
            return node.value
        if isinstance(node, ir.Expr) and node.op == "getattr":
            owner = self._value(node.value)
            if owner is cuda and node.attr == "fp16":
                return FP16
            if _is_fp16(owner):
                if not hasattr(FP16, node.attr):
                    raise UnsupportedError(f"fp16.{node.attr}", node.loc)
                return getattr(FP16, node.attr)
            if isinstance(owner, ModuleType) or any(owner is each for each in _NAMESPACES):
                if not hasattr(owner, node.attr):
                    message = f"Unknown attribute '{node.attr}' of {owner.__name__}"
                    raise errors.TypingError(message, loc=node.loc)
                return getattr(owner, node.attr)
        return _UNKNOWN


def _reader(name: str, value: Any) -> Primitive | None:
    """Return a primitive for a global that Numba's CPU pipeline has no constant for."""
    if foreign.is_on_device(value):
        return captured.device_array_reader(name, value)
    if isinstance(value, np.ndarray | np.generic) and value.dtype == np.float16:
        return captured.half_reader(name, value)
    return None


def _is_fp16(value: object) -> bool:
    return value is FP16 or value is vars(cuda).get("fp16", FP16)


def _holds_half(dtype: Any) -> bool:
    return dtype.base == np.float16 or any(
        _holds_half(dtype.base[name]) for name in dtype.base.names or ()
    )


def _gpu_typing() -> Any:
    from numba.cuda.descriptor import cuda_target

    cuda_target.typing_context.refresh()
    return cuda_target.typing_context


def _type_of(value: Any, typing: Any) -> Any:
    try:
        return typing.resolve_value_type(value)
    except (ValueError, errors.NumbaError):
        return None


def _is_jitable(function_type: Any) -> bool:
    """Whether a function was given to ``register_jitable``, and so is its own implementation."""
    typers = (
        getattr(each, "_overload_func", None) for each in getattr(function_type, "templates", ())
    )
    return any("register_jitable" in getattr(each, "__qualname__", "") for each in typers)
