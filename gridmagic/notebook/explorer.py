"""The widget of :func:`gridmagic.explore`: a launch with no kernel, under live controls."""

from __future__ import annotations

import ast
import operator
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import traitlets

from gridmagic.checks import stages
from gridmagic.core.report import Report
from gridmagic.indexing.reader import Body
from gridmagic.model import devices
from gridmagic.model.call import Call
from gridmagic.model.dimensions import AXES, Dim3, as_dim3, components
from gridmagic.model.indexing import Indexing
from gridmagic.model.kernel import Kernel
from gridmagic.model.launch import CallSite, Launch
from gridmagic.model.options import Options
from gridmagic.model.overlay import guess_axes
from gridmagic.notebook.widget import ReportWidget
from gridmagic.system import driver

Sizes = int | Sequence[int]


class Explorer(ReportWidget):
    """Draws a grid and block over an array, and checks them as it would a real launch.

    Each control is a trait, which can be read, set, observed and linked.

    Attributes:
        grid, block: one to three ints. A single int is taken too.
        shape: the shape of the array that is laid over the threads, or ``None``.
        axes: the axis that indexes each of its dimensions; ``"yx"`` stands for ``a[y, x]``.
            It is guessed whenever the number of dimensions changes.
        device: the name of the GPU whose limits apply.
    """

    controls = ("grid", "block", "shape", "axes", "device")

    grid = traitlets.Any((1,))
    block = traitlets.Any((1,))
    shape = traitlets.Any()
    axes = traitlets.Unicode()
    device = traitlets.Unicode()

    def __init__(self, grid: Sizes, block: Sizes, shape: Sizes | None = None) -> None:
        present = driver.current_device()
        self._devices = devices.TABLE | ({present.name: present} if present else {})
        # Bad sizes are refused before the widget opens its comm, which nothing would close.
        super().__init__(
            grid=_sizes("grid", grid),
            block=_sizes("block", block),
            shape=_shape(shape),
            device=present.name if present else devices.DEFAULT,
        )
        self.observe(self._judge, self.controls)
        self._judge()

    @traitlets.validate("grid", "block")
    def _valid_sizes(self, proposal: Any) -> tuple[int, ...]:
        return _sizes(proposal.trait.name, proposal.value)

    @traitlets.validate("shape")
    def _valid_shape(self, proposal: Any) -> tuple[int, ...] | None:
        return _shape(proposal.value)

    @traitlets.validate("axes")
    def _valid_axes(self, proposal: Any) -> str:
        if sorted(proposal.value) != sorted(self._used_axes):
            raise traitlets.TraitError(
                f"axes is {proposal.value!r}; for shape {self.shape} it must be "
                f"{self._used_axes!r} in some order"
            )
        return str(proposal.value)

    @traitlets.validate("device")
    def _valid_device(self, proposal: Any) -> str:
        try:
            return (self._devices.get(proposal.value) or devices.named(proposal.value)).name
        except ValueError as unknown:
            raise traitlets.TraitError(str(unknown)) from None

    @property
    def _used_axes(self) -> str:
        return "".join(AXES[: len(self.shape or ())])

    def _judge(self, change: object = None) -> None:
        if len(self.axes) != len(self._used_axes):
            self.axes = self._guessed_axes()
            return  # That change has been judged in its turn.
        report = Report(Options(dry_run=True))
        report.device = self._devices[self.device]
        args = (_Array(self.shape),) if self.shape else ()
        call = Call(
            _Textbook(self.axes), self.grid, self.block, 0, None, args, sys._getframe(), int
        )
        judgement = stages.judge(call, report.device, report.options)
        launch = Launch(
            "explore", "numba", call.grid, call.block, 0, "checked", CallSite("explore", 1)
        )
        launch.arguments, launch.findings = call.arguments, tuple(judgement.findings)
        report.add(launch)
        state = {name: getattr(self, name) for name in self.controls}
        self.report = report.to_dict() | {"explorer": state | {"devices": list(self._devices)}}

    def _guessed_axes(self) -> str:
        axes = guess_axes(self.shape or (), as_dim3(self.grid), as_dim3(self.block), every=True)
        return "".join(map(str, axes))


class _Textbook(Kernel):
    """The kernel that the explorer launches: each thread writes one element of ``a``."""

    library = "numba"

    def __init__(self, axes: str) -> None:
        super().__init__(None, "explore")
        lines = [f"{axis} = blockIdx_{axis} * blockDim_{axis} + threadIdx_{axis}" for axis in axes]
        guard = " and ".join(f"{axis} < a.shape[{place}]" for place, axis in enumerate(axes))
        self._source = "\n".join([*lines, f"if {guard}: a[{', '.join(axes)}] = 0"]) if axes else ""

    def parameter_names(self) -> Sequence[str]:
        return ["a"]

    def indexing(self, block: Dim3) -> Indexing:
        statements = ast.parse(self._source)
        for node in ast.walk(statements):
            if isinstance(node, ast.Name):  # The reader takes `threadIdx.x` as one name.
                node.id = node.id.replace("_", ".")
        return Body(lambda: statements.body, self.parameter_names()).indexing(block)


class _Array(NamedTuple):
    """All that the checks read of an array."""

    shape: tuple[int, ...]


def _sizes(name: str, given: Any) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, components(given)))
    except TypeError:
        sizes = ()
    if not 1 <= len(sizes) <= 3:
        raise traitlets.TraitError(f"{name} is {given!r}; it must be one to three ints")
    return sizes


def _shape(given: Any) -> tuple[int, ...] | None:
    shape = None if given is None else _sizes("shape", given)
    if shape and not all(0 <= length < 2**63 for length in shape):
        raise traitlets.TraitError(f"shape is {given!r}; a length runs from 0 to 2**63 - 1")
    return shape
