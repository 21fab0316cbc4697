"""CuPy's functions: NumPy's own, as strict about their arguments as CuPy's are."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridmagic.libraries.cupy.cpu import arrays
from gridmagic.libraries.cupy.cpu.arrays import COUNTERPARTS, copied, delegated, ndarray


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NUMPY_ONLY = {
    "numpy": _names("""
        False_ ScalarType True_ asmatrix block bmat busday_count busday_offset busdaycalendar
        bytes_ character clongdouble complex256 datetime64 datetime_as_string datetime_data
        einsum_path errstate flexible float128 frompyfunc fromregex geomspace get_include
        getbufsize geterr geterrcall histogram_bin_edges info insert is_busday isnat little_endian
        longdouble matrix matvec memmap nanpercentile nanquantile ndenumerate nditer nested_iters
        object_ polyder polydiv polyint recarray record sctypeDict setbufsize seterr seterrcall
        show_runtime spacing str_ test timedelta64 typecodes unstack vecdot vecmat void"""),
    "numpy.linalg": _names("""
        diagonal matrix_norm multi_dot outer svdvals tensordot test trace vecdot vector_norm"""),
    "numpy.fft": _names("test"),
}
_NOT_HERE = _names("""
    apply_along_axis apply_over_axes broadcast flatiter fromfunction piecewise poly1d show_config
    vectorize""")
"""These hand arrays to a callback or hold on to them, or describe the installation."""

# Most functions want a device array first, and take a NumPy array nowhere. These are the others.
_FROM_ANYTHING = _names("""
    allclose append arange around array2string array_repr array_str asarray_chkfinite atleast_1d
    atleast_2d atleast_3d average bartlett base_repr binary_repr blackman broadcast_arrays
    broadcast_shapes can_cast common_type diag diag_indices diff dstack einsum eye fftfreq
    format_float_positional format_float_scientific frombuffer fromfile fromiter fromstring
    genfromtxt gradient hamming hanning hstack identity imag indices isclose iscomplex iscomplexobj
    isfortran isreal isrealobj ix_ kaiser linspace load loadtxt logspace mask_indices
    min_scalar_type ndim real require result_type rfftfreq round save savetxt savez
    savez_compressed shape tri tril tril_indices triu triu_indices unwrap vander vstack""")
_FROM_NUMBERS = _names("angle diagflat fix i0 isneginf isposinf nan_to_num sinc where")
_FROM_NUMPY = _names("""
    corrcoef cov diagflat lexsort unique unique_all unique_counts unique_inverse unique_values""")
_WITH_NUMPY = _names("histogram percentile polyval quantile roll take")
"""Functions whose later arguments may be NumPy arrays."""

_FROM_TWO = _names("array_equal convolve correlate dot inner intersect1d isin outer union1d vdot")
"""Functions whose second argument has to be a device array too."""

_BY_METHOD = _names("""
    amax amin argsort copy flip flipud max mean min permute_dims prod ravel sort squeeze std sum
    transpose var""")
"""Functions that call a method of their argument, and so work on a NumPy array, on the host."""

_AS_IN_NUMPY = _names("""
    get_printoptions isdtype isscalar issubdtype iterable mintypecode printoptions promote_types
    set_printoptions typename""")
_GIVE_PYTHON_NUMBERS = _names("allclose array_equal array_equiv count_nonzero")


def counterparts(module: ModuleType) -> dict[str, Any]:
    """Return what CuPy has under the names of one of NumPy's modules."""
    names = {name for name in module.__all__ if not name.startswith("_")}
    found = {}
    for name in names - _NUMPY_ONLY[module.__name__] - _NOT_HERE:
        # Submodules are loaded on demand, and so may be missing from the dictionary.
        if not isinstance(value := vars(module).get(name, module), ModuleType):
            found[name] = _OWN.get(name) or _counterpart(name, value)
            if callable(value) and not isinstance(value, type):
                COUNTERPARTS[value] = found[name]
    return found


def _counterpart(name: str, value: Any) -> Any:
    if isinstance(value, np.ufunc):
        return Ufunc(value)
    if name in ("mgrid", "ogrid", "r_", "c_"):
        return _Indexed(value)
    if not callable(value) or isinstance(value, type) or name in _AS_IN_NUMPY:
        return value
    function = delegated(value, mixes=name in _FROM_ANYTHING | _FROM_NUMPY | _WITH_NUMPY)
    leading = 0 if name in _FROM_ANYTHING else 2 if name in _FROM_TWO else 1

    @wraps(value)
    def call(*args: Any, **kwargs: Any) -> Any:
        if name in _BY_METHOD and args and isinstance(args[0], np.ndarray):
            return value(*args, **kwargs)
        for given in args[:leading]:
            if not (
                _is_on_device(given)
                or (name in _FROM_NUMBERS and np.isscalar(given))
                or (name in _FROM_NUMPY and isinstance(given, np.ndarray))
            ):
                raise arrays.unsupported(given)
        result = function(*args, **kwargs)
        return asarray(result) if name in _GIVE_PYTHON_NUMBERS else result

    return call


def _is_on_device(value: object) -> bool:
    return (
        all(map(_is_on_device, value))
        if isinstance(value, list | tuple)
        else (isinstance(value, ndarray))
    )


class Ufunc:
    """One of NumPy's ufuncs, for device arrays and numbers."""

    def __init__(self, ufunc: np.ufunc) -> None:
        self.__name__, self.__doc__ = ufunc.__name__, ufunc.__doc__
        self.name, self.nin, self.nout = f"cupy_{ufunc.__name__}", ufunc.nin, ufunc.nout
        self._call = delegated(ufunc)
        for method in ("accumulate", "at", "outer", "reduce", "reduceat"):
            setattr(self, method, delegated(getattr(ufunc, method)))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        operands = [each if np.isscalar(each) else arrays.shared(each) for each in args]
        for operand in operands[: self.nin]:
            if not isinstance(operand, ndarray | int | float | complex | np.number | np.bool_):
                raise arrays.unsupported(operand)
        return self._call(*operands, **kwargs)

    def __repr__(self) -> str:
        return f"<ufunc {self.name!r}>"


class _Indexed:
    """An object such as ``mgrid``, which makes arrays when it is indexed."""

    def __init__(self, maker: Any) -> None:
        self._make = delegated(maker.__getitem__)

    def __getitem__(self, key: Any) -> Any:
        return self._make(key)


def asarray(
    a: Any, dtype: Any = None, order: Any = None, *, copy: Any = None, blocking: bool = False
) -> ndarray:
    """Return an array on the device, copying only if need be."""
    return array(a, dtype, copy=copy, order=order or "K")


def array(
    obj: Any,
    dtype: Any = None,
    copy: Any = True,
    order: Any = "K",
    subok: bool = False,
    ndmin: int = 0,
    *,
    blocking: bool = False,
) -> ndarray:
    """Copy anything like an array to the device."""
    obj = arrays.shared(obj)
    copy = copy or None
    if _is_on_device(obj):
        return _array(obj, dtype, copy=copy, order=order, ndmin=ndmin)  # type: ignore[no-any-return]
    return copied(np.array(obj, dtype, copy=None, order=order, ndmin=ndmin))


_array = delegated(np.array)


def asnumpy(
    a: Any, stream: object = None, order: Any = "C", out: Any = None, *, blocking: bool = True
) -> NDArray[Any]:
    """Return an array in host memory."""
    a = arrays.shared(a)
    return a.get(stream, order, out) if isinstance(a, ndarray) else np.asarray(a, order=order)


def get_array_module(*args: object) -> ModuleType:
    return import_module("cupy") if any(isinstance(each, ndarray) for each in args) else np


def empty(shape: Any, dtype: Any = float, order: Any = "C") -> ndarray:
    """Return an array that counts as unwritten."""
    return ndarray(shape, dtype, order=order)


def zeros(shape: Any, dtype: Any = float, order: Any = "C") -> ndarray:
    made = empty(shape, dtype, order)
    made._allocation.written()  # New memory holds zeros.
    return made


def ones(shape: Any, dtype: Any = float, order: Any = "C") -> ndarray:
    return full(shape, 1, np.dtype(dtype), order)


def full(shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C") -> ndarray:
    value = asarray(fill_value, dtype)
    made = empty(shape, value.dtype, order)
    made.fill(value)
    return made


def copyto(dst: ndarray, src: Any, casting: Any = "same_kind", where: Any = None) -> None:
    def copy(target: Any, source: Any, mask: Any) -> None:
        np.copyto(target, source, casting, True if mask is None else mask)

    delegated(copy)(dst, src, where)


def _like(make: Callable[..., Any], *, unwritten: bool = False) -> Callable[..., ndarray]:
    """Wrap a function such as ``zeros_like``, which reads only its first argument's layout."""
    function = delegated(make, mixes=True)

    @wraps(make)
    def call(a: Any, *args: Any, **kwargs: Any) -> ndarray:
        if not isinstance(a, ndarray | np.ndarray | np.generic):
            raise arrays.unsupported(a)
        made: ndarray = function(a, *args, **kwargs)
        made._allocation.fresh = unwritten
        return made

    return call


_OWN: dict[str, Any] = {
    **{each.__name__: each for each in (array, asarray, copyto, empty, full, ones, zeros, ndarray)},
    **{each.__name__: _like(each) for each in (np.zeros_like, np.ones_like, np.full_like)},
    "empty_like": _like(np.zeros_like, unwritten=True),
    "asanyarray": asarray,
    "from_dlpack": lambda x, *, device=None, copy=None: asarray(x, copy=copy),
    "ufunc": Ufunc,
}
