"""How a library's launches and kernels are written, and what the bare library does with a mistake.

A check or a fix takes every piece of code that it quotes from here, and so knows no library.
Fields that hold ``{names}`` are templates for ``str.format``.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Mistake = Literal[
    "dimension under 1",
    "fourth dimension",
    "grid past 32 bits",
    "missing argument",
    "cooperative grid too long",
]

Follow = Callable[[ast.expr], ast.expr]
"""Replaces a name by the expression that was assigned to it, for as long as that is certain."""


class LaunchSyntax(NamedTuple):
    """The parts of a launch's expression. ``None`` stands for one that is not written out."""

    kernel: ast.expr
    grid: ast.expr | None = None
    block: ast.expr | None = None
    shared_mem: ast.expr | None = None
    arguments: tuple[ast.expr, ...] | None = None


@dataclass(frozen=True)
class KernelLanguage:
    """How the body of a kernel is written. The defaults are CUDA C++."""

    built_in: str = "{name}"
    """One of CUDA's variables, such as ``threadIdx.x``."""
    global_index: str = "blockIdx.{axis} * blockDim.{axis} + threadIdx.{axis}"
    guard: str = "if ({index} < {length})"
    loop: str = "for (int j = {start}; j < {stop}; j += {step})"
    barrier: str = "__syncthreads();"
    atomic_add: str = "atomicAdd(&{array}[{index}], {value});"
    widened: str = "(long long){value}"
    """An integer as one of 64 bits."""
    wide_type: str = "long long"
    widening: str = (
        "Compute it in 64 bits from the first factor on, as in "
        "(long long)row * columns, or (long long)blockIdx.x * blockDim.x + threadIdx.x."
    )
    """The cure for an index that overflows, as a sentence."""


@dataclass(frozen=True)
class Dialect:
    """How a library is written. The defaults are CUDA C++ for launches, and NumPy for values."""

    name: str = "CUDA"
    """As a sentence has it."""
    launch: str = "{kernel}<<<{grid}, {block}>>>(...)"
    read_launch: Callable[[ast.Call, Follow], LaunchSyntax | None] = lambda call, follow: None
    """Takes apart the call that made a launch, unless it has no form that the library knows."""
    shared_mem: str = "{size} as the third value of the configuration"
    """How a launch is given dynamic shared memory, as the object of "pass"."""
    add_shared_mem: Callable[[ast.Call], tuple[ast.expr, str] | None] = lambda call: None
    """For a launch with none: the node after which to write it, and a template with ``{size}``."""
    opt_in: str | None = None
    """The statement that lets ``{kernel}`` have ``{size}`` bytes of dynamic shared memory."""
    scalar: str = "np.{dtype}({value})"
    cast: str = "{array}.astype(np.{dtype})"
    contiguous: str = "np.ascontiguousarray({array})"
    on_device: str = "a device copy of {array}"
    modules: Mapping[str, str] = field(default_factory=lambda: {"np": "numpy"})
    """The module behind each prefix that the templates use."""
    language: KernelLanguage = KernelLanguage()
    unchecked: Mapping[Mistake, str] = field(default_factory=dict)
    """What the bare library does in place of raising, as the words after "would"."""

    def alone(self, mistake: Mistake) -> str:
        """Return a sentence, after a space, on what the bare library would do; or nothing."""
        outcome = self.unchecked.get(mistake)
        return f" {self.name} alone would {outcome}." if outcome else ""


def bound(call: ast.Call, *names: str) -> dict[str, ast.expr]:
    """Return a call's arguments by the names of its parameters, up to the first ``*star``."""
    given = dict(zip(names, unstarred(call.args), strict=False))
    return given | {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}


def unstarred(items: list[ast.expr]) -> list[ast.expr]:
    """Return the items before the first ``*star``, past which no position is known."""
    stars = (place for place, item in enumerate(items) if isinstance(item, ast.Starred))
    return items[: next(stars, None)]


def listed(items: list[ast.expr]) -> tuple[ast.expr, ...] | None:
    """Return a list of arguments, if each of them is written out."""
    return tuple(items) if unstarred(items) == items else None
