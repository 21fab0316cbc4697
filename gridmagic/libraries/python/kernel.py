"""Answers about a kernel that its Python source gives."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from gridmagic.indexing import from_python
from gridmagic.indexing.reader import Body
from gridmagic.languages.python import source as python_source
from gridmagic.model.call import Call
from gridmagic.model.dimensions import Dim3
from gridmagic.model.indexing import Indexing
from gridmagic.model.kernel import Kernel
from gridmagic.model.signature import Parameter


class PythonKernel(Kernel):
    """A function that its library compiles for the types of each launch's arguments."""

    def __init__(self, native: Any, function: FunctionType) -> None:
        super().__init__(native, function.__name__)
        self._function = function

    def parameter_names(self) -> Sequence[str]:
        code = self._function.__code__
        return tuple(code.co_varnames[: code.co_argcount])

    def parameters(self) -> Sequence[Parameter] | None:
        if self._function.__defaults__ or self._function.__code__.co_flags & inspect.CO_VARARGS:
            return None
        return list(map(Parameter, self.parameter_names()))

    def indexing(self, block: Dim3) -> Indexing:
        return self.facts.body.indexing(block)

    def body(self) -> FunctionType:
        return self._function

    @cached_property
    def facts(self) -> SourceFacts:
        """What its source shows."""
        if self._function not in _facts:
            _facts[self._function] = _read(self._function, self.parameter_names())
        return _facts[self._function]


@dataclass(frozen=True)
class SourceFacts:
    """What one function's source shows. It does not keep the function, or its globals, alive."""

    body: Body = field(default_factory=Body)
    syncs_grid: bool = False
    declared_shared: int | None = None
    """The bytes of the shared arrays that the kernel itself declares with a constant size."""


_facts: WeakKeyDictionary[FunctionType, SourceFacts] = WeakKeyDictionary()


def rely_on_kinds(call: Call) -> None:
    """Rely on the arguments keeping what a kernel is compiled for."""
    for position in range(len(call.args)):
        call.premises.same(call.args, position, _kind)


def _kind(value: Any) -> tuple[object, ...]:
    return type(value), getattr(value, "dtype", None), getattr(value, "ndim", None)


def _read(function: FunctionType, parameter_names: Sequence[str]) -> SourceFacts:
    try:
        source = python_source.read(function)
    except python_source.NoSourceError:
        return SourceFacts()
    nodes = list(source.walk())
    calls = [(source.cuda_name(node.func), node) for node in nodes if isinstance(node, ast.Call)]
    syncs = any(isinstance(node, ast.Attribute) and node.attr == "sync" for node in nodes)
    arrays = (from_python.shared_array(source, node) for _, node in calls)
    return SourceFacts(
        Body(from_python.translate(source).copy, parameter_names),
        syncs and any(name == "cg.this_grid" for name, _ in calls),
        sum(count * itemsize for count, itemsize in filter(None, arrays)) or None,
    )
