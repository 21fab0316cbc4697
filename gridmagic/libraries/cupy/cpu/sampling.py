"""``cupy.random``: NumPy's generators, with CuPy's ``dtype`` argument."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from gridmagic.libraries.cupy.cpu.arrays import copied, delegated, ndarray
from gridmagic.libraries.cupy.cpu.errors import needs_gpu

_BELOW_ONE = ("rand", "random", "random_sample")
_OF_BOTH = """
    beta binomial chisquare dirichlet exponential f gamma geometric hypergeometric logseries
    poisson power standard_exponential standard_gamma standard_normal uniform"""
_OF_STATE = f"""
    {_OF_BOTH} choice gumbel laplace logistic lognormal multivariate_normal negative_binomial
    noncentral_chisquare noncentral_f normal pareto permutation rand randint randn random_sample
    rayleigh shuffle standard_cauchy standard_t triangular vonmises wald weibull zipf"""


class _Sampler:
    """Has those methods of a NumPy generator that CuPy's has too."""

    def __init__(self, generator: object, names: str) -> None:
        for name in names.split():
            setattr(self, name, _with_dtype(getattr(generator, name)))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(needs_gpu(f"cupy.random.{type(self).__name__}.{name}"))


class RandomState(_Sampler):
    def __init__(self, seed: Any = None, method: object = None) -> None:
        self._state = np.random.RandomState()
        super().__init__(self._state, _OF_STATE)
        self.seed(seed)

    def seed(self, seed: Any = None) -> None:
        self._state.set_state(np.random.MT19937(seed).state)  # type: ignore[arg-type]


class Generator(_Sampler):
    def __init__(self, seed: Any = None) -> None:
        super().__init__(np.random.default_rng(seed), f"{_OF_BOTH} integers random")


def _with_dtype(draw: Callable[..., Any]) -> Callable[..., ndarray | None]:
    name, on_device = draw.__name__, delegated(draw, mixes=True)

    def sample(*args: Any, dtype: Any = None, **kwargs: Any) -> ndarray | None:
        if args and isinstance(args[-1], type | np.dtype | str):
            args, dtype = args[:-1], args[-1]
        if name in ("randint", "integers"):
            kwargs["dtype"], dtype = np.int64 if dtype in (None, int) else dtype, None
        if name == "choice" and len(args) < 2 and kwargs.get("size") is None:
            raise NotImplementedError("CuPy's choice() needs a size")
        if (drawn := on_device(*args, **kwargs)) is None:
            return None
        values = drawn.get() if isinstance(drawn, ndarray) else np.asarray(drawn)
        if dtype is not None:
            if values.dtype.kind == "f" and np.dtype(dtype).char not in "fd":
                raise TypeError("cupy.random only supports float32 and float64")
            values = values.astype(dtype)
        if name in _BELOW_ONE:  # Rounding to float32 can give 1.
            values = np.minimum(values, 1 - np.finfo(values.dtype).epsneg)
        return copied(values)

    sample.__name__, sample.__doc__ = name, draw.__doc__
    return sample


_state = RandomState()

NAMES: dict[str, Any] = {
    **{name: getattr(_state, name) for name in f"{_OF_STATE} seed".split()},
    **dict.fromkeys(("random", "ranf", "sample"), _state.random_sample),
    "RandomState": RandomState,
    "Generator": Generator,
    "default_rng": Generator,
    "get_random_state": lambda: _state,
}
