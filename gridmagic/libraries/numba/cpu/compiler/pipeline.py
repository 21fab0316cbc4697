"""Compile a kernel into a program that the scheduler can run."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from llvmlite import ir as llvm
from numba import cuda, types
from numba.core import compiler, errors, typed_passes, typeinfer, untyped_passes
from numba.core.compiler_machinery import register_pass
from numba.core.registry import CPUDispatcher
from numba.core.typing import signature

from gridmagic.engine import interrupts
from gridmagic.engine.limits import LIMITS
from gridmagic.engine.program import Program
from gridmagic.libraries.numba.cpu.compiler.captured import captured_by
from gridmagic.libraries.numba.cpu.compiler.containment import ContainingEmitter
from gridmagic.libraries.numba.cpu.compiler.context import TYPING
from gridmagic.libraries.numba.cpu.compiler.emitter import INT32, WORD
from gridmagic.libraries.numba.cpu.compiler.half import HALF, with_half
from gridmagic.libraries.numba.cpu.compiler.optimising import SparingLibrary
from gridmagic.libraries.numba.cpu.compiler.overloads import INLINED, RESOLVED, OverloadCalls
from gridmagic.libraries.numba.cpu.compiler.refusal import UnsupportedError
from gridmagic.libraries.numba.cpu.compiler.substitution import Substitution
from gridmagic.libraries.numba.frozen import frozen_by
from gridmagic.model.errors import gist
from gridmagic.system.patching import replaced

_device_functions: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
_internal_functions: dict[Any, Any] = {}
_refusals: list[str] = []


def compile_kernel(kernel: Any, argtypes: Sequence[Any]) -> Program:
    """Compile a ``@cuda.jit`` function. Raises what a GPU would, or ``UnsupportedError``."""
    if kernel.targetoptions.get("device"):
        raise RuntimeError("Cannot compile a device function as a kernel")
    twin = _twin(kernel, _KernelCompiler)
    if kernel.extensions and not all(map(_is_plain, argtypes)):
        raise UnsupportedError("an argument of an extension type")
    try:
        compiled = _compile(twin, tuple(argtypes), None)
    except errors.TypingError as error:
        if _compiles_for_a_gpu(kernel, argtypes):  # It uses an extension of the CUDA target.
            raise UnsupportedError(
                f"what Numba has for GPUs only: {gist(error)}", error.loc
            ) from error
        raise
    return _program(compiled, lambda: _program(compiled.metadata["relowering"].in_step))


def _program(compiled: Any, in_step: Callable[[], Program] | None = None) -> Program:
    entry = compiled.library.get_pointer_to_function(_entry_name(compiled.fndesc))
    return Program(entry, compiled.metadata["facts"], compiled, in_step)


def declare_device_function(function: Any, argtypes: Sequence[Any], restype: Any) -> Any:
    """Compile a device function for one of its stated signatures, and return the full signature."""
    twin = device_function(function)
    twin._can_compile = True
    try:
        with typeinfer.register_dispatcher(twin):  # Its name is not bound yet, should it recurse.
            result = _compile(twin, tuple(argtypes), restype).signature.return_type
        return signature(types.float16 if result == HALF else result, *argtypes)
    except UnsupportedError:  # The kernels that call it are refused at their launch.
        del _device_functions[function]
        return signature(restype or types.none, *argtypes)
    finally:
        twin._can_compile = False


def device_function(function: Any) -> Any:
    """Return what a kernel calls in place of a ``@cuda.jit`` or ``@njit`` function."""
    if function not in _device_functions:
        twin = _twin(function, _DeviceCompiler)
        _device_functions[function] = twin
        if not function._can_compile:
            try:
                for stated in function.nopython_signatures:
                    _compile(twin, stated.args, stated.return_type)
            except BaseException:
                del _device_functions[function]
                raise
            twin.disable_compile()
    # Numba remembers a failure, which defining a missing global may have cured.
    _device_functions[function]._compiler._failed_cache.clear()
    return _device_functions[function]


@contextmanager
def compiling_aside() -> Iterator[None]:
    """Forget the device functions that are compiled inside, so that they freeze no globals."""
    known = {function: set(twin.overloads) for function, twin in _device_functions.items()}
    resolved = set(RESOLVED)
    try:
        yield
    finally:
        for call in RESOLVED.keys() - resolved:
            del RESOLVED[call]
        for function, twin in list(_device_functions.items()):
            if function not in known:
                del _device_functions[function]
            for argtypes in twin.overloads.keys() - known.get(function, ()):
                del twin.overloads[argtypes]


def compiled_as_device_function(function: Any) -> list[Any]:
    """Return Numba's result for each time that a function was compiled for a kernel to call."""
    twin = _device_functions.get(function)
    return list(twin.overloads.values()) if twin else []


def _compile(twin: Any, argtypes: tuple[Any, ...], restype: Any) -> Any:
    _refusals.clear()
    argtypes, restype = tuple(map(with_half, argtypes)), with_half(restype)
    for name, type_ in zip(twin.py_func.__code__.co_varnames, argtypes, strict=False):
        if _holds_foreign_float(type_):
            raise UnsupportedError(f"{name}, which holds bfloat16, or float16 in a record")
    try:
        with interrupts.between_passes():
            twin.compile(argtypes if restype is None else restype(*argtypes))
    except errors.NumbaError as error:
        if _refusals:  # Numba wraps what a device function raises in errors of its own.
            raise UnsupportedError(_refusals[0]) from None
        if isinstance(error, errors.NumbaNotImplementedError | errors.LoweringError):
            raise UnsupportedError(f"this kernel ({gist(error)})") from error
        raise error.with_traceback(None) from None
    except (LookupError, AttributeError, AssertionError) as fault:
        raise UnsupportedError(f"this kernel ({type(fault).__name__}: {fault})") from fault
    return twin.overloads[argtypes]


def _compiles_for_a_gpu(kernel: Any, argtypes: Sequence[Any]) -> bool:
    try:
        cuda.compile_ptx(kernel.py_func, types.none(*argtypes), cc=LIMITS.compute_capability)
    except Exception:  # The kernel is wrong, or there is no compiler to ask.
        return False
    return True


def _is_plain(type_: Any) -> bool:
    if isinstance(type_, types.BaseTuple):
        return all(map(_is_plain, type_))
    return isinstance(type_, types.Array | types.Record | types.Number | types.Boolean)


def _holds_foreign_float(type_: Any) -> bool:
    if isinstance(type_, types.BaseTuple):
        return any(map(_holds_foreign_float, type_))
    item = getattr(type_, "dtype", type_)
    return item != HALF and "float16" in str(item)


def _twin(function: Any, pipeline: type) -> Any:
    options = {
        "nopython": True,
        "_nrt": False,  # As on a GPU, nothing can be allocated.
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
        "error_model": "python" if function.targetoptions.get("debug") else "numpy",
    }
    return CPUDispatcher(function.py_func, {}, options, pipeline_class=pipeline)


class _KernelEmitter(ContainingEmitter):
    """Adds the entry that the scheduler calls, which takes the arguments from the machine."""

    is_kernel = True

    def lower_normal_function(self, fndesc: Any) -> None:
        if fndesc.restype != types.none:
            raise errors.TypingError(
                f"CUDA kernel must have void return type but got {fndesc.restype}.",
                loc=self.func_ir.loc,
            )
        super().lower_normal_function(fndesc)
        self.function.linkage = "internal"
        entry = llvm.Function(self.module, llvm.FunctionType(INT32, []), _entry_name(fndesc))
        self.builder = builder = llvm.IRBuilder(entry.append_basic_block())
        self._cursor = self.read("arguments")
        for each in captured_by(self):
            builder.store(self._cursor, self.cell(each.place))
            self._unpack(each.type)
        args = [self._unpack(type_) for type_ in fndesc.argtypes]
        status, _ = self.call_conv.call_function(
            builder, self.function, types.none, fndesc.argtypes, args
        )
        with self.rarely(status.is_user_exc):
            if self.flags.error_model == "python":
                python = self.context.get_python_api(builder)
                python.raise_object(python.unserialize(status.excinfoptr))
                self.write("raised", -1)
                builder.ret(INT32(1))
            else:  # Without debug=True, a GPU just ends the thread.
                self.add("raised", 1)
                self.write("depth", 0)
        builder.ret(builder.zext(status.is_python_exc, INT32))

    def _unpack(self, type_: Any) -> Any:
        """Load the next argument, as ``Arguments.packed`` laid it out."""
        if isinstance(type_, types.BaseTuple):
            return self.context.make_tuple(self.builder, type_, list(map(self._unpack, type_)))
        if isinstance(type_, types.EnumMember):
            return self._unpack(type_.dtype)
        if isinstance(type_, types.Omitted):
            return None
        by_reference = isinstance(type_, types.Record)
        model = self.context.data_model_manager[type_]
        stored = model.get_value_type() if by_reference else model.get_data_type()
        pointer = self.builder.inttoptr(self._cursor, stored.as_pointer())
        size = -(-self.context.get_abi_sizeof(stored) // 8) * 8
        self._cursor = self.builder.add(self._cursor, WORD(size))
        if by_reference:
            return self.builder.load(pointer)
        return self.context.unpack_value(self.builder, type_, pointer)


@register_pass(mutates_CFG=True, analysis_only=False)
class _DeviceLowering(typed_passes.BaseNativeLowering):  # type: ignore[misc]
    _name = "gridmagic_device_lowering"
    lowering_class = ContainingEmitter


@register_pass(mutates_CFG=True, analysis_only=False)
class _KernelLowering(typed_passes.BaseNativeLowering):  # type: ignore[misc]
    _name = "gridmagic_kernel_lowering"
    lowering_class = _KernelEmitter


@register_pass(mutates_CFG=True, analysis_only=False)
class _InlinedInference(typed_passes.NopythonTypeInference):  # type: ignore[misc]
    """Lets a function return a view, which Numba allows only where it counts references."""

    _name = "gridmagic_inlined_inference"

    def run_pass(self, state: Any) -> Any:
        with replaced(state.targetctx, "enable_nrt", True):
            return super().run_pass(state)


class _DeviceCompiler(compiler.CompilerBase):  # type: ignore[misc]
    lowering: type = _DeviceLowering

    device_function = staticmethod(device_function)

    def define_pipelines(self) -> list[Any]:
        self.state.typingctx = TYPING
        # Numba would share helpers that count no references with the user's own @njit code.
        self.state.targetctx.cached_internal_func = _internal_functions
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        steps = [step for step, _ in passes.passes]
        passes.passes[steps.index(typed_passes.NativeLowering)] = self.lowering, "native lowering"
        typed = steps.index(typed_passes.NopythonTypeInference) + 1
        if self.state.func_id.func in INLINED:
            passes.passes[typed - 1] = _InlinedInference, "nopython frontend"
        passes.passes.insert(typed, (OverloadCalls, "call the user's overloads"))
        position = steps.index(untyped_passes.InlineInlinables) + 1
        passes.passes.insert(position, (Substitution, "resolve CUDA names"))
        passes.finalize()
        return [passes]

    def compile_extra(self, func: Any) -> Any:
        self.state.metadata["frozen"] = frozen_by(func)
        self.state.library = SparingLibrary(self.state.targetctx.codegen(), func.__qualname__)
        try:
            return super().compile_extra(func)
        except UnsupportedError as refusal:
            _refusals.append(refusal.construct)
            raise


class _KernelCompiler(_DeviceCompiler):
    lowering = _KernelLowering


def _entry_name(fndesc: Any) -> str:
    return f"entry{fndesc.mangled_name}"
