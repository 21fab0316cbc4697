"""What stands in for a Numba kernel, whether it runs on a GPU, the engine or Numba's simulator."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

from gridmagic.languages.python import source as python_source
from gridmagic.libraries.fused.grid import FusedLaunch, fused_launches
from gridmagic.libraries.fused.launcher import FusedLauncher
from gridmagic.libraries.numba import simulation
from gridmagic.libraries.numba.fusion.rewrite import Rewrite
from gridmagic.libraries.numba.stale import Change
from gridmagic.model.call import Call
from gridmagic.model.dimensions import Dim3, as_dim3, components
from gridmagic.model.kernel import Kernel

MAX_CONFIGURATIONS = 128
"""How many a launcher keeps ready, which is as many as Numba does."""

_LAUNCHER = "_gridmagic_launcher"
"""A kernel holds its launcher in this attribute, so that the two are freed together."""


def fuse(kernel: Any, call: Call | None = None) -> NumbaLauncher:
    """Return a kernel's stand-in. With a call, decline now what its launch would decline."""
    launcher: NumbaLauncher | None = vars(kernel).get(_LAUNCHER)
    if launcher is None or not launcher.is_up_to_date():
        if simulation.made(kernel):
            from gridmagic.libraries.numba.fusion.simulated import FusedSimulatorKernel

            launcher = FusedSimulatorKernel(kernel)
        else:
            from gridmagic.libraries.numba.fusion.dispatcher import FusedDispatcher

            launcher = FusedDispatcher(kernel)
        vars(kernel)[_LAUNCHER] = launcher
    if call:
        launcher.check_arguments(call.args)
    return launcher


class NumbaLauncher(FusedLauncher):
    """Takes ``kernel[grid, block](...)`` with any grid. Subclasses are kernels of Numba's too."""

    def __init__(self, original: Any) -> None:
        self.original = original
        self._rewrite = Rewrite(original)
        self._configurations: dict[Any, Configuration] = {}

    def __getitem__(self, given: Any) -> Configuration:
        try:
            return self._configurations[given]
        except (KeyError, TypeError):  # A list as a grid is for the launch to reject.
            pass
        if not isinstance(given, tuple) or not 2 <= len(given) <= 4:
            raise ValueError("must specify at least the griddim and blockdim")
        configuration = self._configured(*given)
        if all(map(_is_whole, given[:2])):  # Or else 2.0 would be found in place of 2.
            if len(self._configurations) >= MAX_CONFIGURATIONS:
                self._configurations.clear()
            self._configurations[given] = configuration
        return configuration

    def configure(
        self, griddim: Any, blockdim: Any, stream: Any = 0, sharedmem: int = 0
    ) -> Configuration:
        return self[griddim, blockdim, stream, sharedmem]

    def launch_fused(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int, stream: Any
    ) -> None:
        self[grid, block, stream, shared_mem].run(tuple(args))

    def as_kernel(self) -> Kernel:
        from gridmagic.libraries.numba.fusion.kernel import FusedNumbaKernel

        return FusedNumbaKernel(self)

    def rewrite(self) -> Rewrite:
        """Return the rewrite for the values of now, since a new signature would get those."""
        if not self._rewrite.is_current():
            self._rewrite = Rewrite(self.original)
        return self._rewrite

    def is_up_to_date(self) -> bool:
        """Whether it computes what the original would, if that were launched now."""
        return self._rewrite.is_current()

    def check_arguments(self, args: Sequence[Any]) -> None:
        """Raise the ``DeclinedError`` that a launch with these arguments would."""

    def changes(self, args: Sequence[Any]) -> list[Change]:
        """Return what has changed since it was compiled for these arguments."""
        return []

    def _configured(self, *given: Any) -> Configuration:
        raise NotImplementedError

    def __getattr__(self, name: str) -> Any:
        """Find an attribute that was set on the original."""
        if name == "original":
            raise AttributeError(name)
        return getattr(self.original, name)

    def __reduce__(self) -> tuple[Any, ...]:
        texts = {function.source.text for function in self.rewrite().graph.functions}
        return _unpickled, (self.original, sorted(texts))


class Configuration:
    """What ``kernel[grid, block]`` returns. It has the attributes of Numba's own."""

    def __init__(
        self, launcher: Any, grid: Any, block: Any, stream: Any = 0, sharedmem: int = 0
    ) -> None:
        self.dispatcher, self.stream, self.sharedmem = launcher, stream, sharedmem
        self._grid, self._block = grid, block
        self._request = launcher, grid, block, sharedmem, stream

    def __call__(self, *args: Any) -> None:
        if enter := FusedLauncher.entrance:
            enter(sys._getframe(1), self._request, args)
        else:
            self.run(args)

    def run(self, args: tuple[Any, ...]) -> None:
        """Launch, past every hook."""
        raise NotImplementedError

    @cached_property
    def launches(self) -> list[FusedLaunch]:
        return fused_launches(self._grid)

    @cached_property
    def griddim(self) -> Dim3:
        return _three(self._grid)

    @cached_property
    def blockdim(self) -> Dim3:
        return _three(self._block)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.dispatcher.configure, (self._grid, self._block, self.stream, self.sharedmem)


def _is_whole(sizes: Any) -> bool:
    given = sizes if isinstance(sizes, tuple) else (sizes,)
    return all(isinstance(size, Integral) for size in given)


def _three(sizes: Any) -> Dim3:
    """Return a grid or block as three Python ints, which every version of Numba takes."""
    if not _is_whole(sizes) or not 1 <= len(components(sizes)) <= 3:
        raise TypeError(f"a grid or block is an integer, or a tuple of 1 to 3, and not {sizes!r}")
    return as_dim3(sizes)


def _unpickled(kernel: Any, texts: list[str]) -> NumbaLauncher:
    """Fuse a kernel in a process that may not have the cells that defined it."""
    for text in texts:  # A function's source is also found in a string of generated code.
        python_source.compiled(repr(text), "unpickled")
    return fuse(kernel)
