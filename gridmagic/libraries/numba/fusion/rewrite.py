"""Decide whether a Numba kernel, with the values that its names have now, can be fused."""

from __future__ import annotations

from typing import Any

from numba import typeof

from gridmagic.libraries.fused.grid import fused_launches
from gridmagic.libraries.numba import internals, simulation, stale
from gridmagic.libraries.numba.frozen import Frozen, frozen_by, is_jitted
from gridmagic.libraries.numba.fusion import verify
from gridmagic.libraries.numba.fusion.graph import CallGraph
from gridmagic.libraries.numba.internals import Argtypes
from gridmagic.model.errors import DeclinedError
from gridmagic.model.stale import what_changed


class Rewrite:
    """A kernel's call graph, and the values that it was read with. Raises ``DeclinedError``."""

    def __init__(self, kernel: Any) -> None:
        if internals.is_device_function(kernel):
            raise DeclinedError(f"{kernel.__name__} is a device function; fuse its kernel.")
        _check_extensions(kernel)
        self._kernel = kernel
        self.graph = graph = CallGraph(kernel)
        verify.check_verifiable(graph)
        self._values = {one.target: frozen_by(one.source.function) for one in graph.functions}
        self._rewritten = {one.target for one in graph.rewritten}
        self._verified: set[Argtypes] = set()

    def is_current(self) -> bool:
        """Whether reading the kernel again would find the same."""
        return all(
            _is_unchanged(self._values[one.target], frozen_by(one.source.function))
            for one in self.graph.functions
        )

    def check(self, argtypes: Argtypes, *, compiled_code: bool = True) -> None:
        """Decline unless a copy for these types would compute what the original does."""
        if self.graph.undefined:
            raise verify.DoesNotCompileError(self.graph.undefined[0])
        self.check_not_stale(argtypes)
        if (compiled_code or self.graph.opaque) and argtypes not in self._verified:
            verify.verify(self.graph, argtypes)
            self._verified.add(argtypes)

    def check_not_stale(self, argtypes: Argtypes | None = None) -> None:
        """Decline if Numba has compiled other values into the original than a copy would get."""
        if simulation.made(self._kernel):
            return
        own = stale.records(self._kernel, argtypes)
        if changed := stale.changes(self._kernel, own, self._records_not_shared, max):
            described = [change.described() for change in changed]
            functions = dict.fromkeys([*(one.function for one in described), self._kernel.__name__])
            raise DeclinedError(
                f"{what_changed(described)}, so a fused copy might compute something else. "
                f"Define {' and '.join(functions)} again."
            )

    def changes_since(self) -> list[stale.Change]:
        """Return what has changed since a copy was compiled from this rewrite."""
        return stale.changes(self._kernel, [self._values[self._kernel]], self._records_of_copy)

    def _records_not_shared(self, callee: Any) -> list[Frozen]:
        """A callee that is not rewritten runs the same code for the copy as for the original."""
        is_shared = callee in self._values and callee not in self._rewritten
        return [] if is_shared else stale.records(callee)

    def _records_of_copy(self, callee: Any) -> list[Frozen]:
        return [self._values[callee]] if callee in self._rewritten else stale.records(callee)


def _is_unchanged(then: Frozen, now: Frozen) -> bool:
    return then.keys() == now.keys() and all(
        old is now[path] if is_jitted(old) else stale.is_same(old, now[path])
        for path, old in then.items()
    )


def _check_extensions(kernel: Any) -> None:
    """Decline a kernel whose argument extensions would also convert the added argument."""
    numbers = fused_launches(1)[0].numbers
    for extension in kernel.extensions or ():
        for value in (numbers, *numbers):  # Numba passes a tuple member by member.
            kind = typeof(value)
            new_kind, new_value = extension.prepare_args(kind, value, stream=0, retr=[])
            if new_kind != kind or new_value is not value:
                raise DeclinedError(
                    f"its extension {type(extension).__name__} would convert the tuple of int32 "
                    "that fusing adds to its arguments. Let it pass other types unchanged."
                )
