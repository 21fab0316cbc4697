"""One kernel of a loaded module, and the jobs that launch it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from gridmagic.engine.arguments import Array
from gridmagic.engine.memory import Allocation
from gridmagic.engine.program import Program
from gridmagic.engine.ptx import elements
from gridmagic.engine.ptx.arguments import Buffer, whole
from gridmagic.engine.ptx.compiler import program
from gridmagic.engine.ptx.compiler.unit import Unit
from gridmagic.engine.run import Job
from gridmagic.languages.ptx.syntax import Function, Storage
from gridmagic.languages.ptx.variables import is_compilers_own, source_name
from gridmagic.model.dialect import Dialect
from gridmagic.model.dimensions import Dim3

if TYPE_CHECKING:
    from gridmagic.engine.ptx.module import LoadedModule

_Pointers = tuple[tuple[int, str], ...]
"""The parameters that are given arrays: each one's position and name."""


class LoadedKernel:
    """It is compiled at its first launch, and again if other parameters are given arrays."""

    def __init__(self, module: LoadedModule, function: Function) -> None:
        self._module, self._function = module, function
        self._compiled = cache(self._compile)
        self.parameter_sizes = tuple(parameter.size for parameter in function.parameters)
        bounds = function.directives.get("maxntid") or function.directives.get("reqntid")
        self.max_threads = math.prod(bounds) if bounds else None
        """What ``__launch_bounds__`` allows a block."""
        functions, variables = module.syntax.reached(function.name)
        declared = [*variables, *(one for each in functions for one in each.body or ())]
        self.shared_size, self.local_size = (
            sum(one.size for one in declared if isinstance(one, Storage) and one.space == space)
            for space in ("shared", "local")
        )

    def job(
        self,
        name: str,
        args: Sequence[Array | bytes],
        grid: Dim3,
        block: Dim3,
        dynamic_size: int,
        library: str,
        *,
        dialect: Dialect | None = None,
        names: Sequence[str | None] = (),
        owners: Sequence[object] = (),
        on_gpu: bool = False,
        bases: Mapping[str, Array] | None = None,
        variables: Mapping[str, int] | None = None,
    ) -> Job:
        """Compile if need be, and gather a launch. Raises ``UnsupportedPtxError``.

        ``names`` are those of the parameters, for the ones that are given bytes. For a replay of
        a launch ``on_gpu``, ``bases`` has the arrays that views are part of, and ``variables`` the
        addresses of the module's variables there.
        """
        parameters = self._function.parameters
        if len(args) != len(parameters):
            raise TypeError(f"{name} takes {len(parameters)} arguments, and got {len(args)}")
        arrays = {
            position: arg
            for position, (arg, parameter) in enumerate(zip(args, parameters, strict=True))
            if isinstance(arg, Array) and parameter.size == 8
        }
        pointers = tuple((position, array.name) for position, array in arrays.items())
        compiled, unit = self._compiled(pointers, in_step=False)

        on_gpu |= any(array.space == "device" for array in arrays.values())
        buffer = Buffer(self._module.layout, on_gpu=on_gpu)
        buffer.owners += [self._module, *owners]
        self._add_variables(buffer, unit, variables or {})
        for array in arrays.values():
            buffer.add_array(array, _base(array, bases or {}))
        for position, (arg, parameter) in enumerate(zip(args, parameters, strict=True)):
            value = arg if isinstance(arg, bytes) else arg.address.to_bytes(8, "little")
            given = names[position] if position < len(names) else None
            buffer.set_parameter(parameter, given or f"argument {position + 1}", value)
        if unit.follows_pointers and not on_gpu:
            buffer.add_what_is_pointed_to(unit.accessed.get(elements.UNKNOWN))
        launch = grid, block, dynamic_size, grid, library
        return Job(name, compiled, buffer.finished(), *launch, dialect=dialect or Dialect())

    def _add_variables(self, buffer: Buffer, unit: Unit, on_device: Mapping[str, int]) -> None:
        """Add the rows that come before those of the parameters."""
        buffer.add_bytes()
        if unit.facts.cooperative:
            (barrier := Allocation.new(8)).written()
            buffer.add_array(whole("(the grid's barrier)", barrier, np.dtype("u4")))
        else:
            buffer.add_bytes()
        for storage in self._module.layout.variables:
            allocation = self._module.variable(storage.name)
            if storage not in unit.variables:
                needed = is_compilers_own(storage.name)
                buffer.add_bytes(*((allocation.address, allocation.size) if needed else ()))
                continue
            dtype, shape = unit.variables[storage]
            strides = tuple(dtype.itemsize * math.prod(shape[i + 1 :]) for i in range(len(shape)))
            array = whole(source_name(storage.name), allocation, dtype)
            array = replace(array, shape=shape, strides=strides)
            if storage.name in on_device:
                array = replace(
                    array, address=on_device[storage.name], space="device", allocation=None
                )
            buffer.add_array(array)

    def _stepping(self, pointers: _Pointers) -> Program:
        return self._compiled(pointers, in_step=True)[0]

    def _compile(self, pointers: _Pointers, *, in_step: bool) -> tuple[Program, Unit]:
        module, parameters = self._module, self._function.parameters
        named = {parameters[position]: name for position, name in pointers}
        unit = Unit(
            module.syntax, module.layout, module.sources, self._function, named, in_step=in_step
        )
        stepping = None if in_step else partial(self._stepping, pointers)
        return program.compiled(unit, stepping), unit


def _base(array: Array, bases: Mapping[str, Array]) -> Array | None:
    """Return the array that a view is part of, unless it is all of that."""
    base, name = bases.get(array.name), f"{array.name}.base"
    if array.allocation and not base:
        base = whole(name, array.allocation, array.dtype)
    if base is None or base.extent == array.extent:
        return None
    return replace(base, name=name, indirect=True)
