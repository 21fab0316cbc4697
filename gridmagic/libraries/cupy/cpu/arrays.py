"""CuPy's array: a NumPy array in the engine's memory, which does not pass for a NumPy array."""

from __future__ import annotations

import ctypes
import math
import operator
from collections.abc import Callable, Iterator
from functools import partial, wraps
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from gridmagic.engine.arguments import Array
from gridmagic.libraries.cupy.cpu import memory
from gridmagic.libraries.cupy.cpu.errors import needs_gpu
from gridmagic.libraries.cupy.cpu.host import CupyDevice

COUNTERPARTS: dict[object, Callable[..., Any]] = {}
"""The stand-in for each of NumPy's functions and ufuncs that CuPy has too."""

_COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)
_LAYOUT = "shape strides dtype size ndim itemsize nbytes flags"
_METHODS = (
    "all any argmax argmin argpartition argsort astype byteswap choose clip compress conj "
    "conjugate copy cumprod cumsum diagonal dot dump dumps flatten max mean min nonzero partition "
    "prod put ravel repeat reshape round searchsorted sort squeeze std sum swapaxes take tobytes "
    "tofile tolist trace transpose var view"
)


class ndarray(NDArrayOperatorsMixin):  # noqa: N801
    """Stands in for ``cupy.ndarray``. Its methods are NumPy's, added at the end of this file."""

    __module__ = "cupy"
    __array_priority__ = 100
    __hash__ = None  # type: ignore[assignment]
    device = CupyDevice()
    base: ndarray | None = None

    def __init__(
        self,
        shape: Any,
        dtype: Any = float,
        memptr: memory.MemoryPointer | None = None,
        strides: tuple[int, ...] | None = None,
        order: Any = "C",
    ) -> None:
        shape = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
        if min(shape, default=0) < 0:
            raise ValueError("Negative dimensions are not allowed")
        dtype = _supported(dtype)
        if strides is None:
            before = [shape[:i] if order in "Ff" else shape[i + 1 :] for i in range(len(shape))]
            strides = tuple(dtype.itemsize * math.prod(sizes) for sizes in before)
        start, end = Array("", 0, shape, tuple(strides), dtype).extent
        memptr = memptr or memory.alloc(end)
        address = (memptr + start).checked(end - start)
        buffer: Any = (ctypes.c_char * (end - start)).from_address(address or id(self))
        buffer.allocation = self._allocation = memptr.mem.allocation  # NumPy's views keep it too.
        self._host: NDArray[Any] = np.ndarray(shape, dtype, buffer, -start, strides)

    @property
    def data(self) -> memory.MemoryPointer:
        offset = self._host.ctypes.data - self._allocation.address if self._host.size else 0
        return memory.MemoryPointer(memory.Memory(self._allocation), offset)

    @property
    def _c_contiguous(self) -> bool:
        return self._host.flags.c_contiguous

    @property
    def flat(self) -> _Flat:
        return _Flat(self)

    def get(
        self, stream: object = None, order: Any = "C", out: Any = None, blocking: bool = True
    ) -> NDArray[Any]:
        """Return a copy as a NumPy array."""
        if out is None:
            return self._host.copy(order)
        _copy_like_for_like(out, self._host, out)
        return out  # type: ignore[no-any-return]

    def set(self, arr: NDArray[Any], stream: object = None) -> None:
        """Copy a NumPy array of the same shape and dtype into this one."""
        _copy_like_for_like(self._host, arr, arr)
        self._allocation.written()

    def fill(self, value: Any) -> None:
        self[...] = value

    def item(self) -> Any:
        return self._host.item()

    def __getitem__(self, key: Any) -> ndarray:
        key = key if isinstance(key, tuple) else (key,)
        if not any(part is ... for part in key):
            key += (...,)  # So that one element is a view too, and no scalar.
        return _adopted(self._host[_to_host(key, [])], [self], as_view=True)  # type: ignore[no-any-return]

    def __setitem__(self, key: Any, value: Any) -> None:
        parts = key if isinstance(key, tuple) else (key,)
        scatters = any(isinstance(part, list) or getattr(part, "ndim", 0) for part in parts)
        if not (scatters or isinstance(value, ndarray)) and np.ndim(value):
            raise ValueError("non-scalar numpy.ndarray cannot be used for fill")
        self._host[_to_host(key, [])] = _to_host(value, [])
        self._allocation.written()

    def __iter__(self) -> Iterator[ndarray]:
        if not self._host.ndim:
            raise TypeError("iteration over a 0-d array")
        return map(self.__getitem__, range(len(self._host)))

    def __eq__(self, other: object) -> Any:
        return copied(np.zeros(self._host.shape, bool)) if other is None else super().__eq__(other)

    def __ne__(self, other: object) -> Any:
        return ~(self == other)

    def __array__(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError(
            "Implicit conversion to a NumPy array is not allowed. Please use `.get()` to "
            "construct a NumPy array explicitly."
        )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if ufunc not in COUNTERPARTS:
            return NotImplemented
        if ufunc in _COMPARISONS and isinstance(inputs[0], np.ndarray) and not inputs[0].ndim:
            inputs = inputs[0][()], *inputs[1:]  # A NumPy scalar makes an array of itself here.
        return getattr(COUNTERPARTS[ufunc], method)(*inputs, **kwargs)

    def __array_function__(self, function: object, types: object, args: Any, kwargs: Any) -> Any:
        if function not in COUNTERPARTS:
            return NotImplemented
        return COUNTERPARTS[function](*args, **kwargs)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        shared = ("shape", "typestr", "descr", "strides")
        layout = {key: self._host.__array_interface__[key] for key in shared}
        return layout | {"data": (self.data.ptr, False), "stream": None, "version": 3}

    def __dlpack__(self, *, stream: object = None, **options: Any) -> Any:
        self._allocation.written()  # Whoever takes it may write it unseen.
        return self._host.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._host.__dlpack_device__()

    def __reduce__(self) -> tuple[Any, ...]:
        return copied, (self._host,)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(needs_gpu(f"cupy.ndarray.{name}"))


class _Flat:
    """An array's elements in C order."""

    def __init__(self, base: ndarray) -> None:
        self.base = base

    def __len__(self) -> int:
        return self.base._host.size

    def __getitem__(self, key: int | slice) -> ndarray:
        return copied(self.base._host.flat[key])

    def __setitem__(self, key: int | slice, value: Any) -> None:
        self.base._host.flat[key] = _to_host(value, [])
        self.base._allocation.written()


def copied(values: Any) -> ndarray:
    """Copy NumPy's array or scalar to the device, with its axes in the same order in memory."""
    values = np.asarray(values)
    array = ndarray(values.shape, values.dtype, strides=np.empty_like(values).strides)
    array._host[...] = values
    array._allocation.written()
    return array


def shared(value: Any) -> Any:
    """Return another library's device array as one of these, on the same memory.

    Anything else is returned as it is. In CPU mode, PyTorch's CPU tensors count as device arrays.
    """
    if isinstance(value, ndarray | np.ndarray):
        return value
    if interface := getattr(value, "__cuda_array_interface__", None):
        dtype = getattr(value, "dtype", interface["typestr"])
        layout = interface["data"][0], interface["shape"], interface.get("strides"), dtype
        return _over(value, *layout)
    if hasattr(value, "__dlpack__"):
        host = np.from_dlpack(value)
        return _over(host, host.ctypes.data, host.shape, host.strides, host.dtype)
    return value


def delegated(function: Callable[..., Any], *, mixes: bool = False) -> Callable[..., Any]:
    """Make a function of NumPy's take and return device arrays; if ``mixes``, also take its own."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if lacking := kwargs.keys() & {"where", "initial", "like"}:
            raise TypeError(f"CuPy's {function.__name__}() has no argument {min(lacking)!r}")
        operands: list[ndarray] = []
        to_host = partial(_to_host, operands=operands, mixes=mixes)
        with np.errstate(all="ignore"):  # A GPU does not warn of a division by zero.
            result = function(*to_host(args), **{key: to_host(kwargs[key]) for key in kwargs})
        result = _adopted(result, operands)
        # A function that writes to an array returns that, its `out`, or else returns nothing.
        outputs = result if isinstance(result, tuple) else (result,)
        for position, operand in enumerate(operands):
            returned = any(output is operand for output in outputs)
            if (result is None and not position) or (returned and (position or "out" in kwargs)):
                operand._allocation.written()
        return result

    return call


def unsupported(value: object) -> TypeError:
    """Return what CuPy raises for a value that cannot go to a kernel."""
    advice = ". Convert it with cp.asarray(...)." if isinstance(value, np.ndarray | list) else ""
    return TypeError(f"Unsupported type {type(value)}{advice}")


def _to_host(value: Any, operands: list[ndarray], *, mixes: bool = True) -> Any:
    """Replace the device arrays in an argument by NumPy's views of them, and list them."""
    if isinstance(value, ndarray):
        operands.append(value)
        return value._host
    if type(value) in (list, tuple):
        return type(value)(_to_host(item, operands, mixes=mixes) for item in value)
    if isinstance(value, slice):
        return slice(*_to_host((value.start, value.stop, value.step), []))
    if isinstance(value, np.ndarray) and not mixes:
        raise unsupported(value)
    return value


def _adopted(result: Any, operands: list[ndarray], *, as_view: bool = False) -> Any:
    """Turn NumPy's result into device arrays: operands, views of them, or copies."""
    if (
        isinstance(result, list | tuple)
        and result
        and isinstance(result[0], np.ndarray | np.generic)
    ):
        make = getattr(result, "_make", type(result))
        return make(_adopted(item, operands) for item in result)
    if not isinstance(result, np.ndarray | np.generic):
        return result
    for operand in operands:
        if result is operand._host and not as_view:
            return operand
    for operand in operands:
        if np.may_share_memory(result, operand._host):
            view = ndarray.__new__(ndarray)
            view._host, view._allocation = np.asarray(result), operand._allocation
            view.base = operand if operand.base is None else operand.base
            return view
    return copied(result)


def _over(owner: object, address: int, shape: Any, strides: Any, dtype: Any) -> ndarray:
    dtype = np.dtype(dtype)
    steps = (strides, shape) if strides else ((dtype.itemsize,), (math.prod(shape),))
    start, end = Array("", address, tuple(steps[1]), tuple(steps[0]), dtype).extent
    held = memory.Memory(memory.adopt(start, end, owner))
    return ndarray(shape, dtype, memory.MemoryPointer(held, address - held.ptr), strides)


def _supported(dtype: Any) -> np.dtype[Any]:
    found: np.dtype[Any] = np.dtype(dtype)
    if found.char not in "?bhilqBHILQefdFDV" or found.hasobject:
        raise ValueError(f"Unsupported dtype {found}")
    return found if found.isnative else found.newbyteorder("=")


def _copy_like_for_like(target: NDArray[Any], source: NDArray[Any], given: object) -> None:
    if not isinstance(given, np.ndarray):
        raise TypeError(f"A NumPy array is needed, not {type(given)}")
    if source.dtype != target.dtype:
        raise TypeError(f"A {source.dtype} array cannot be copied to a {target.dtype} array")
    if source.shape != target.shape:
        raise ValueError(f"Shape mismatch: {source.shape} cannot be copied to {target.shape}")
    target[...] = source


def _of_host(name: str) -> Callable[..., Any]:
    return lambda array, *args: getattr(array._host, name)(*args)


def _as_number(kind: type) -> Callable[[ndarray], Any]:
    def convert(array: ndarray) -> Any:
        if array._host.ndim:
            raise TypeError("only 0-dimensional arrays can be converted to Python scalars")
        return kind(array._host)

    return convert


def _part(name: str) -> property:
    def write(array: ndarray, value: Any) -> None:
        getattr(array, name)[...] = value

    return property(lambda array: _adopted(getattr(array._host, name), [array]), write)


def _layout(name: str) -> property:
    def write(array: ndarray, value: Any) -> None:
        setattr(array._host, name, value)

    return property(operator.attrgetter(f"_host.{name}"), write if name == "shape" else None)


_MEMBERS = {
    **{name: delegated(getattr(np.ndarray, name)) for name in _METHODS.split()},
    **{name: _part(name) for name in ("T", "mT", "real", "imag")},
    **{name: _layout(name) for name in _LAYOUT.split()},
    **{
        name: _of_host(name)
        for name in ("__len__", "__bool__", "__repr__", "__str__", "__format__")
    },
    **{f"__{kind.__name__}__": _as_number(kind) for kind in (int, float, complex)},
    "ptp": delegated(np.ptp),
    "take": delegated(np.ndarray.take, mixes=True),
}
for _name, _member in _MEMBERS.items():
    setattr(ndarray, _name, _member)
