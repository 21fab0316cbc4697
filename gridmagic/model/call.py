"""A launch that is about to happen: what a hook hands to the checker, and a check reads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from types import FrameType
from typing import Any

from gridmagic.model.dimensions import Dim3, as_dim3, as_int
from gridmagic.model.kernel import Kernel
from gridmagic.model.launch import Argument, Resources
from gridmagic.model.premises import Premises


@dataclass
class Call:
    """One intercepted launch. It holds the live arguments, so nothing may keep it."""

    kernel: Kernel
    given_grid: object
    given_block: object
    shared_mem: int
    stream: object
    args: Sequence[Any]
    frame: FrameType
    """The frame that made the launch."""
    run: Callable[[], object]
    """Make this very call, unchecked."""
    grid: Dim3 = field(init=False)
    block: Dim3 = field(init=False)
    dry_run: bool = False
    resources: Resources | None = None
    """What the kernel needs, once the checker has asked it."""
    premises: Premises = field(init=False)
    """Where the checks note what their verdicts rest on."""

    def __post_init__(self) -> None:
        self.grid = as_dim3(self.given_grid)
        self.block = as_dim3(self.given_block)
        self.shared_mem = as_int(self.shared_mem)
        self.premises = Premises(self.grid, len(self.args) if self.lists_arguments else -1)

    @property
    def lists_arguments(self) -> bool:
        """Whether ``args`` is a list of arguments, and not, say, one array in place of that."""
        return isinstance(self.args, tuple | list)

    @property
    def in_installed_package(self) -> bool:
        """Whether the launch is a library's own, and not written by the user."""
        folders = PurePath(self.frame.f_code.co_filename).parts
        return "site-packages" in folders or "dist-packages" in folders

    @cached_property
    def arguments(self) -> tuple[Argument, ...]:
        return self.kernel.describe(self.args, self.block) if self.lists_arguments else ()
